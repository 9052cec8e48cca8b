//! Text from files, cases and models: reading it, and keeping it inert wherever it is shown.

mod fingerprint;
mod inert;
mod markdown;
mod phrasing;
mod reading;
mod words;

pub use fingerprint::{fingerprint, significant_lines};
pub use inert::{excerpt, inert, inert_code, one_line, steers, unusual};
pub use markdown::{escape, unescape};
pub use phrasing::{count, first_few, quoted, rounded, seconds, sentence};
pub use reading::{FILE_LIMIT, decode, glimpse, read, read_from};
pub use words::{base_name, lines, one_spaced, pattern, slug, spaced_words, words};
