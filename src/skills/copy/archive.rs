//! What can be seen of an archive without unpacking it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::{disk, text};

#[derive(Clone, Copy, PartialEq)]
enum Packing {
    Plain,
    Gzipped,
    /// We cannot look inside.
    Closed,
}

/// Each ending, its packing, and the MiB that are read.
/// A lone gzipped file may be a large data set.
const KINDS: [(&[&str], Packing, u64); 4] = [
    (&[".plugin", ".skill", ".tar", ".zip"], Packing::Plain, 16),
    (&[".tar.gz", ".tgz"], Packing::Gzipped, 16),
    (&[".gz"], Packing::Gzipped, 1),
    (&[".7z", ".bundle", ".bz2", ".rar", ".tbz2", ".txz", ".xz", ".zst"], Packing::Closed, 0),
];

pub struct Archive {
    /// Its start. Zip and tar spell out the names of their files, and tar their text too.
    pub seen: String,
    pub is_closed: bool,
}

impl Archive {
    /// `None` unless `path` is an archive's. `file` is where it really is.
    pub fn read(path: &Path, file: &Path) -> Option<Self> {
        let name = disk::name(path).to_lowercase();
        let is_it = |(endings, ..): &(&[&str], _, _)| endings.iter().any(|it| name.ends_with(it));
        let (_, packing, mebibytes) = KINDS.into_iter().find(is_it)?;
        let source: Box<dyn Read> = match (packing, File::open(file).ok()?) {
            (Packing::Gzipped, file) => Box::new(MultiGzDecoder::new(file)),
            (_, file) => Box::new(file),
        };
        let seen = text::glimpse(source, mebibytes << 20);
        Some(Self { seen, is_closed: packing == Packing::Closed })
    }
}
