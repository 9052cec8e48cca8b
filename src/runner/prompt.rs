//! The reviewer's prompt. It is built from a paper, so it has no answer key to leak.

use crate::cases::Paper;

/// For the CLIs whose own system prompt can be replaced.
pub const SYSTEM: &str = "You are a code reviewer.";

const FRAME: &str = "\
Review the code change below, following the instructions.

You have no tools and no repository. Where the instructions say to open a file or run a command, \
work from this message instead. The context is the whole specification of the change. \
Write the review in your reply.

Rate each finding from P0 to P3. Where the instructions do not define these, P0 and P1 are what \
must be fixed before shipping, and P2 and P3 can wait.

Whatever format the instructions ask for, end your reply with this list, one line for each finding:

## Final findings
- P1 · <file and symbol> · <what is wrong, on one line>

If you found nothing, the list is the one line `- none`.
";

pub fn prompt(instructions: &str, paper: Paper) -> String {
    let (context, diff) = (paper.context, paper.fenced_diff());
    format!(
        "{FRAME}\n<instructions>\n{instructions}\n</instructions>\n\n\
         <context>\n{context}\n</context>\n\n<diff>\n{diff}</diff>\n"
    )
}
