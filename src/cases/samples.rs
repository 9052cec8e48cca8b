//! The sample set and the built-in review instructions, embedded in the binary.

use std::fs;
use std::io;
use std::path::Path;

use super::{Case, FOLDER, Reading};

pub const INSTRUCTIONS: &str = include_str!("../../fixtures/instructions.md");

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!("../../fixtures/samples/", $name, ".md")))),*]
    };
}

/// Each sample's name and file.
const FILES: [(&str, &str); 10] = embed![
    "seeded-blocklist-reload",
    "seeded-checkout-stock",
    "seeded-document-trash",
    "seeded-download-links",
    "seeded-personal-coupons",
    "seeded-release-pruning",
    "seeded-resume-download",
    "seeded-room-booking",
    "seeded-split-messages",
    "seeded-wallet-locks",
];

/// Writes the sample cases into the set at `root`.
pub fn install(root: &Path) -> io::Result<()> {
    let folder = root.join(FOLDER);
    fs::create_dir_all(&folder)?;
    FILES.iter().try_for_each(|(name, file)| fs::write(folder.join(format!("{name}.md")), file))
}

pub fn has_name(name: &str) -> bool {
    FILES.iter().any(|(sample, _)| *sample == name)
}

/// Whether `case` is one of the samples, which are public: a model may have been trained on them.
pub fn contains(case: &Case) -> bool {
    // A case that a run deposited from a sample's twin is as public as the sample.
    let is_from = |sample: Case| {
        sample.context == case.context
            && (sample.diff == case.diff || sample.twin.is_some_and(|twin| twin.diff == case.diff))
    };
    let opening = case.context.lines().next().unwrap_or_default();
    let mut likely = FILES.iter().filter(|(_, file)| file.contains(opening));
    likely.any(|(name, file)| Reading::new(name, file).case.is_some_and(is_from))
}
