//! What a throwaway copy of a project needs of git: its files, a history of its own, and patches.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use git2::{Repository, RepositoryInitOptions};

use super::command::Git;
use super::plumbing;
use crate::disk;

const AUTHOR: (&str, &str) = ("Developer", "developer@example.invalid");
/// Files go into the history byte for byte, so no attribute may make them look changed.
const ATTRIBUTES: &str = "* -text -filter -ident -working-tree-encoding\n";
const HOUR: Duration = Duration::from_secs(3600);

pub struct Listed {
    /// From the folder that was listed. The file may have been deleted.
    pub path: PathBuf,
    /// In a repository, but not yet added to it.
    pub is_untracked: bool,
}

/// The files and links under `folder` that are not ignored, those of submodules included.
pub fn working_files(folder: &Path) -> Result<Vec<Listed>> {
    let list = |git: Git| {
        let git = git.args(["ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"]);
        git.run().with_context(|| format!("cannot list the files in {}", folder.display()))
    };
    let is_held = folder.ancestors().any(|up| up.join(".git").exists());
    let mut listing = if is_held { list(Git::at(folder))? } else { Vec::new() };
    // In no repository, or ignored as a whole by the one around it, it goes by its own ignore
    // files.
    let is_alone = listing.is_empty();
    if is_alone {
        let empty = tempfile::tempdir()?;
        Repository::init_bare(empty.path())?;
        listing = list(Git::at(folder).env("GIT_DIR", empty.path()).env("GIT_WORK_TREE", folder))?;
    }
    let mut files = Vec::new();
    for entry in listing.split(|&byte| byte == 0).filter(|entry| entry.len() > 2) {
        let path = PathBuf::from(OsStr::from_bytes(&entry[2..]));
        let inner = folder.join(&path);
        if inner.join(".git").exists() && !inner.is_symlink() {
            let nested = working_files(&inner)?.into_iter();
            files.extend(nested.map(|file| Listed { path: path.join(&file.path), ..file }));
        } else {
            files.push(Listed { path, is_untracked: entry[0] == b'?' && !is_alone });
        }
    }
    Ok(files)
}

/// The other folders through which the files of `folder` can be read: the history of the repository
/// around it, and each of its working trees.
pub fn other_views(folder: &Path) -> Vec<PathBuf> {
    let Ok(repository) = Repository::discover(folder) else { return Vec::new() };
    let history = repository.commondir();
    let linked = disk::entries(&history.join("worktrees"));
    let linked = linked.filter_map(|tree| fs::read_to_string(tree.path().join("gitdir")).ok());
    let marks = linked.map(|mark| PathBuf::from(mark.trim_end())).chain([history.to_owned()]);
    let trees =
        marks.filter_map(|mark| Some(mark.parent().filter(|_| mark.ends_with(".git"))?.into()));
    trees.chain([history.to_owned()]).filter_map(|view: PathBuf| view.canonicalize().ok()).collect()
}

/// Makes `folder` a repository whose whole history is one commit: of `files`, and of what its last
/// such commit held. They go into one pack, so a copy of the history is a copy of few files.
pub fn commit_afresh(folder: &Path, files: &[PathBuf]) -> Result<()> {
    let history = folder.join(".git");
    let repository = if history.exists() { Repository::open(folder)? } else { create(folder)? };
    let mut stream = BufWriter::new(tempfile::tempfile()?);
    let ((name, email), now) = (AUTHOR, chrono::Utc::now().timestamp());
    writeln!(stream, "commit refs/heads/main\ncommitter {name} <{email}> {now} +0000")?;
    writeln!(stream, "data <<END\nInitial commit\nEND")?;
    if let Ok(tree) = repository.head().and_then(|head| head.peel_to_tree()) {
        writeln!(stream, "M 040000 {} \"\"", tree.id())?;
    }
    files.iter().try_for_each(|path| import(&mut stream, folder, path))?;
    let mut stream = stream.into_inner()?;
    stream.rewind()?;

    let git = || Git::at(folder).anonymous(&history).timeout(HOUR);
    let quickly = ["pack.compression=1", "fastimport.unpackLimit=0", "core.fsync=none"]
        .map(|it| ["-c", it])
        .concat();
    let import = ["fast-import", "--quiet", "--force", "--depth=0"];
    // With no room to spare, glibc grows and shrinks the heap around the compression of every file.
    let importer = git().env("MALLOC_TOP_PAD_", "4194304");
    importer.args(quickly).args(import).holding(Some(stream)).run()?;
    git().args(["read-tree", "HEAD"]).run().map(drop)
}

fn create(folder: &Path) -> Result<Repository> {
    let mut options = RepositoryInitOptions::new();
    let options = options.external_template(false).initial_head("main")?;
    let repository = Repository::init_opts(folder, options)?;
    let mut config = git2::Config::open(&repository.path().join("config"))?;
    config.set_str("user.name", AUTHOR.0)?;
    config.set_str("user.email", AUTHOR.1)?;
    fs::create_dir_all(repository.path().join("info"))?;
    fs::write(repository.path().join("info/attributes"), ATTRIBUTES)?;
    Ok(repository)
}

/// One file, in the form that git-fast-import(1) reads.
fn import(stream: &mut impl Write, folder: &Path, path: &Path) -> io::Result<()> {
    let file = folder.join(path);
    let metadata = file.symlink_metadata()?;
    let (mode, mut content): (_, Box<dyn Read>) = if metadata.is_symlink() {
        ("120000", Box::new(io::Cursor::new(fs::read_link(file)?.into_os_string().into_vec())))
    } else {
        let is_executable = metadata.permissions().mode() & 0o100 != 0;
        (if is_executable { "100755" } else { "100644" }, Box::new(File::open(file)?))
    };
    write!(stream, "M {mode} inline \"")?;
    for &byte in path.as_os_str().as_bytes() {
        match byte {
            b'"' | b'\\' | ..b' ' => write!(stream, "\\{byte:03o}")?,
            _ => stream.write_all(&[byte])?,
        }
    }
    writeln!(stream, "\"\ndata {}", metadata.len())?;
    io::copy(&mut content, stream)?;
    writeln!(stream)
}

/// Whether the ignore files of the repository at `folder` would ignore a path.
/// A folder's ends in `/`.
pub fn ignorer(folder: &Path) -> impl Fn(&Path) -> bool + use<> {
    let repository = Repository::open(folder).ok();
    move |path| repository.as_ref().is_some_and(|it| it.is_path_ignored(path).unwrap_or(false))
}

/// The hunks that lead from `old` to `new`. `None` when either is not text.
pub fn hunks(old: &[u8], new: &[u8]) -> Option<String> {
    let is_text = !old.contains(&0) && !new.contains(&0);
    is_text.then(|| plumbing::hunks(old, new).ok())?
}
