//! The appender: the block that a run adds to RESULTS.md, and reading that ledger back.

mod block;
mod ledger;
mod recorded;

pub use block::{ArmResult, Block, Cited, Deposit, Identity};
pub use ledger::{Entry, Ledger};
pub use recorded::{CaseResult, Recorded, RecordedArm};

/// What parts one case's name from the next in a block, and so is escaped within one.
const NAME_DELIMITERS: &str = ",()@×·";

fn has_year(text: &str) -> bool {
    text.as_bytes()
        .windows(4)
        .any(|four| four.starts_with(b"20") && four.iter().all(u8::is_ascii_digit))
}
