//! Ctrl-C, SIGTERM and a closed terminal, as something that any task can wait for.

use std::io;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

#[derive(Clone, Debug)]
pub struct Interrupt(watch::Receiver<bool>);

impl Interrupt {
    /// Takes over the signals that would end the program. Needs a tokio runtime.
    pub fn on_signals() -> io::Result<Self> {
        let (raise, raised) = watch::channel(false);
        for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
            let (mut signal, raise) = (signal(kind)?, raise.clone());
            tokio::spawn(async move {
                signal.recv().await;
                raise.send_replace(true);
            });
        }
        Ok(Self(raised))
    }

    pub fn is_raised(&self) -> bool {
        *self.0.borrow()
    }

    /// Returns once the user has interrupted, at once if they already have.
    pub async fn raised(&self) {
        if self.0.clone().wait_for(|&raised| raised).await.is_err() {
            std::future::pending().await
        }
    }
}
