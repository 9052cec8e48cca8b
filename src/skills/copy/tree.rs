//! Walking and writing folders that an agent may have rigged: no link is ever followed.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::disk;

/// All but the folders under `root`, by their paths from it. `enters` is asked about each folder,
/// and a `.git` is passed over. What cannot be read is as if it were not there.
pub fn walk(root: &Path, mut enters: impl FnMut(&Path) -> bool) -> Vec<PathBuf> {
    let (mut files, mut folders) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(folder) = folders.pop() {
        for entry in disk::entries(&root.join(&folder)) {
            let path = folder.join(entry.file_name());
            match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                _ if entry.file_name() == ".git" => {}
                true if enters(&path) => folders.push(path),
                true => {}
                false => files.push(path),
            }
        }
    }
    files
}

/// The files of as many whole levels under `root` as have `most` entries between them, and whether
/// those are all. It takes no longer for a huge folder.
pub fn shallowest(root: &Path, most: usize) -> (Vec<PathBuf>, bool) {
    let (mut files, mut level, mut room) = (Vec::new(), vec![PathBuf::new()], most);
    while !level.is_empty() {
        let entries = level.iter().flat_map(|folder| {
            let entries = disk::entries(&root.join(folder));
            entries
                .map(|it| (folder.join(it.file_name()), it.file_type().is_ok_and(|it| it.is_dir())))
        });
        let entries: Vec<_> = entries.take(room + 1).collect();
        let Some(left) = room.checked_sub(entries.len()) else { return (files, false) };
        (room, level) = (left, Vec::new());
        for (path, is_folder) in entries {
            if is_folder { level.push(path) } else { files.push(path) }
        }
    }
    (files, true)
}

/// Makes `root` a copy of `layer`, with its empty folders, on every core. `root` must be new.
pub fn duplicate(layer: &Path, root: &Path) -> io::Result<()> {
    let mut folders = vec![root.to_owned()];
    let paths = walk(layer, |folder| {
        folders.push(root.join(folder));
        true
    });
    folders.iter().try_for_each(fs::create_dir)?;
    paths.par_iter().try_for_each(|path| copy(&layer.join(path), &root.join(path)))
}

/// Copies all that `layer` holds over `root`, and returns its paths.
pub fn overlay(layer: &Path, root: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = walk(layer, |_| true);
    paths.iter().try_for_each(|path| copy(&layer.join(path), &clear_way(root, path)?))?;
    Ok(paths)
}

fn copy(source: &Path, place: &Path) -> io::Result<()> {
    match fs::read_link(source) {
        Ok(target) => symlink(target, place),
        // A copy, or a clone where the file system has them. A hard link could be written through.
        Err(_) => fs::copy(source, place).map(drop),
    }
}

/// Makes real folders down to `path`, removes whatever is there, and returns the free place.
pub fn clear_way(root: &Path, path: &Path) -> io::Result<PathBuf> {
    let mut place = root.to_owned();
    for name in path {
        match place.symlink_metadata() {
            Ok(found) if found.is_dir() => {}
            _ => remove(&place).and_then(|()| fs::create_dir(&place))?,
        }
        place.push(name);
    }
    remove(&place).map(|()| place)
}

fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}
