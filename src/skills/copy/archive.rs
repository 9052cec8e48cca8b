//! The names of the files in an archive, without unpacking it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::disk;

const PLAIN: [&str; 4] = [".plugin", ".skill", ".tar", ".zip"];
const COMPRESSED: [&str; 2] = [".tar.gz", ".tgz"];
/// How much of one is read, once it is decompressed.
const LIMIT: u64 = 16 << 20;

/// An archive's bytes, among which zip and tar spell out the names of their files.
pub struct Archive(Vec<u8>);

impl Archive {
    /// `None` unless `path` is an archive's. `file` is where it really is.
    pub fn read(path: &Path, file: &Path) -> Option<Self> {
        let is_of = |kinds: &[&str]| kinds.iter().any(|kind| disk::name(path).ends_with(kind));
        let file = (is_of(&PLAIN) || is_of(&COMPRESSED)).then(|| File::open(file).ok())??;
        let source: Box<dyn Read> =
            if is_of(&COMPRESSED) { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        let mut bytes = Vec::new();
        // What was read before any damage still tells.
        let _ = source.take(LIMIT).read_to_end(&mut bytes);
        Some(Self(bytes))
    }

    pub fn names(&self, path: &str) -> bool {
        memchr::memmem::find(&self.0, path.as_bytes()).is_some()
    }
}
