//! Getting a journal onto the disk itself, without making any call wait for that.

use std::fs::File;
use std::path::Path;
use std::sync::mpsc::{self, Sender, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::log::{EVENTS, PLAN};

/// One sync covers every write before it, and holds up the whole file system while it lasts.
const BETWEEN_SYNCS: Duration = Duration::from_millis(100);

/// Dropping it waits for the last sync.
pub struct Syncer(Option<Running>);

struct Running {
    wake: SyncSender<()>,
    /// Never sent on: closing it ends the pauses.
    alive: Sender<()>,
    thread: JoinHandle<()>,
}

impl Syncer {
    /// A new run's plan and folder are synced too.
    pub fn start(folder: &Path, is_new: bool) -> Self {
        let (wake, woken) = mpsc::sync_channel(1);
        let (alive, pause) = mpsc::channel::<()>();
        let folder = folder.to_owned();
        let thread = thread::spawn(move || {
            let sync = |name| drop(File::open(folder.join(name)).and_then(|file| file.sync_data()));
            if is_new {
                [PLAN, ".", ".."].into_iter().for_each(sync);
            }
            for () in woken {
                sync(EVENTS);
                let _ = pause.recv_timeout(BETWEEN_SYNCS);
            }
        });
        Self(Some(Running { wake, alive, thread }))
    }

    pub fn wake(&self) {
        if let Some(Running { wake, .. }) = &self.0 {
            // A full channel means that a sync is due already.
            let _ = wake.try_send(());
        }
    }
}

impl Drop for Syncer {
    fn drop(&mut self) {
        if let Some(Running { wake, alive, thread }) = self.0.take() {
            drop((wake, alive));
            let _ = thread.join();
        }
    }
}
