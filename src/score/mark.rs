//! Marks: what the human decides about each defect and alarm, and the words for typing them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Something to be marked, numbered from 1 within its run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum ItemId {
    Defect(usize),
    Alarm(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Mark {
    /// The finding with this number names the defect.
    Finding(usize),
    /// This line of the reply names the defect. On an alarm: it is real, and this line tells of it.
    Line(usize),
    /// Nothing names the defect. On an alarm: there is no P0 or P1 there after all.
    None,
    False,
    Real,
}

/// The number in a word such as `F4`.
fn numbered(word: &str, letter: char) -> Option<usize> {
    let digits = word.strip_prefix([letter, letter.to_ascii_lowercase()])?;
    digits.parse().ok().filter(|&number| number > 0 && !digits.starts_with('+'))
}

impl FromStr for ItemId {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let id = numbered(word, 'D').map(Self::Defect).or(numbered(word, 'A').map(Self::Alarm));
        id.ok_or_else(|| format!("{word:?} is neither a defect (D1) nor an alarm (A1)"))
    }
}

impl FromStr for Mark {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let mark = match word.to_lowercase().as_str() {
            "none" => Some(Self::None),
            "false" => Some(Self::False),
            "real" => Some(Self::Real),
            _ => numbered(word, 'F').map(Self::Finding).or(numbered(word, 'L').map(Self::Line)),
        };
        let marks = "a defect takes F4, L12 or none, and an alarm false, real or none";
        mark.ok_or_else(|| format!("{word:?} is no mark: {marks}"))
    }
}

impl fmt::Display for ItemId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Defect(number) => write!(f, "D{number}"),
            Self::Alarm(number) => write!(f, "A{number}"),
        }
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Finding(number) => write!(f, "F{number}"),
            Self::Line(number) => write!(f, "L{number}"),
            Self::None => f.write_str("none"),
            Self::False => f.write_str("false"),
            Self::Real => f.write_str("real"),
        }
    }
}

/// Journals and JSON spell these as people type them.
macro_rules! stored_as_typed {
    ($($name:ty),*) => {$(
        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.to_string()
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(word: String) -> Result<Self, String> {
                word.parse()
            }
        }
    )*};
}
stored_as_typed!(ItemId, Mark);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_read_in_any_case_and_print_in_one() {
        let marks = ["f4", "L12", "None", "FALSE", "real"]
            .map(|word| word.parse::<Mark>().unwrap().to_string());
        assert_eq!(marks, ["F4", "L12", "none", "false", "real"]);
        assert_eq!(
            ["d1", "A20"].map(|word| word.parse::<ItemId>().unwrap().to_string()),
            ["D1", "A20"]
        );
    }

    #[test]
    fn other_words_are_no_marks() {
        for word in ["", "F", "F0", "F+1", "L-1", "F1x", "true", "D1"] {
            assert!(word.parse::<Mark>().is_err(), "{word}");
        }
        assert!("F1".parse::<ItemId>().is_err());
    }
}
