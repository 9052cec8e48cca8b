//! `evals case add`

use anyhow::Result;

use super::CaseArgs;
use super::interview::Interview;
use super::proposal::Proposal;
use crate::cases::{Case, Kind};
use crate::cli::Exit;
use crate::git::source::Source;
use crate::seed::{self, Change};

/// Deposit a defect that a writer or reviewer let through
///
/// The diff is the change as it shipped, and the clean twin is that change with the fix applied.
/// On a terminal it asks for what is missing.
#[derive(clap::Args)]
pub struct Add {
    /// The later commit that mends the defect, or a range of them [default: no twin]
    #[arg(long, value_name = "REV")]
    fix: Option<String>,

    /// The model that let it through
    #[arg(long, value_name = "MODEL")]
    missed_by: Option<String>,

    #[command(flatten)]
    case: CaseArgs,
}

impl Add {
    pub fn run(self) -> Result<Exit> {
        Interview::hold(|interview| self.deposit(interview))
    }

    fn deposit(&self, interview: &mut Interview) -> Result<Exit> {
        let args = &self.case;
        let (set, source) = (args.set.load()?, Source::open(&args.repo)?);
        let needed = [
            ("--range BASE..HEAD", args.range.is_some()),
            ("--topic T", args.topic.is_some()),
            ("--title TEXT", args.title.is_some()),
            ("--context FILE", args.context.is_some()),
            ("--must-name LINE", !args.must_name.is_empty()),
        ];
        interview.needs(&needed)?;
        interview.read_context(args)?;
        // Someone who gave all that is needed has left out the rest on purpose.
        let asks_all = needed.iter().any(|(_, is_given)| !is_given);

        let question = "The change that let the defect in (BASE..HEAD, or one commit):";
        let change = interview.answer("--range", args.range.as_deref(), question, |range| {
            Change::read(&source, range, &args.paths)
        })?;
        let mut proposal = Proposal::new(&set, &source, &change, Kind::Missed);
        proposal.ensure_welcome(args)?;
        args.topic.iter().try_for_each(|topic| proposal.name(topic))?;

        let question = "The commit that mends it (Enter if there is none):";
        proposal.case.twin = interview.answer(
            "--fix",
            self.fix.as_deref().or((!asks_all).then_some("")),
            question,
            |fix| (!fix.is_empty()).then(|| seed::twin(&source, &change, fix)).transpose(),
        )?;
        let Case { diff, twin, .. } = &proposal.case;
        if twin.as_ref().is_some_and(|twin| seed::is_mended_elsewhere(diff, twin)) {
            let doubt = "the fix changes no file of the diff, so the twin may hold the defect too; \
                         check that --fix names the commit that mends it";
            proposal.warnings.push(doubt.into());
        }
        let question = "The model that missed it (Enter if unknown):";
        let missed_by = self.missed_by.as_deref().or((!asks_all).then_some(""));
        proposal.case.credit = interview.answer("--missed-by", missed_by, question, |model| {
            Ok(format!("missed by {}", if model.is_empty() { "unknown" } else { model }))
        })?;
        proposal.case.title = interview.title(args.title.as_deref())?;
        proposal.case.defects = interview.defects(&args.defects())?;
        let suggested = proposal.free_topic(&proposal.case.title);
        let question = format!("A topic for its file name [{suggested}]:");
        interview.answer("--topic", args.topic.as_deref(), &question, |topic| {
            proposal.name(if topic.is_empty() { &suggested } else { topic })
        })?;
        proposal.settle(args, interview)
    }
}
