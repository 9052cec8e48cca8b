//! Ctrl-C, SIGTERM and a closed terminal.
//!
//! While calls run, a signal asks them to end, so that no child is left behind. While a person is
//! asked, it ends the question, so that the terminal is put back. At any other time the journal
//! already holds everything, and the program exits at once.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use libc::{SIGHUP, SIGINT, SIGTERM, c_int};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{oneshot, watch};

static IS_IDLE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(AtomicBool::new(true)));

/// Under `nohup` the user has asked us to outlive the terminal.
static SIGNALS: LazyLock<Vec<c_int>> = LazyLock::new(|| {
    [SIGINT, SIGTERM].into_iter().chain((!is_ignored(SIGHUP)).then_some(SIGHUP)).collect()
});

/// Something that any task can wait for.
#[derive(Clone, Debug)]
pub struct Interrupt(watch::Receiver<bool>);

impl Interrupt {
    /// Makes a signal exit with `code`, except during [`Interrupt::during`].
    pub fn exit_when_idle(code: u8) -> io::Result<()> {
        SIGNALS.iter().try_for_each(|&number| {
            signal_hook::flag::register_conditional_shutdown(number, code.into(), IS_IDLE.clone())
                .map(drop)
        })
    }

    /// Runs `work` to its end, which is its own to bring about once it is interrupted.
    pub fn during<T>(work: impl AsyncFnOnce(&Interrupt) -> T) -> io::Result<T> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let done = runtime.block_on(async {
            let interrupt = Self::on_signals()?;
            IS_IDLE.store(false, Ordering::SeqCst);
            Ok(work(&interrupt).await)
        });
        IS_IDLE.store(true, Ordering::SeqCst);
        done
    }

    /// What `work` comes to. `None` when a signal comes first, which drops it.
    pub fn unless_raised<T>(work: impl Future<Output = T>) -> io::Result<Option<T>> {
        Self::during(async |interrupt| {
            tokio::select! {
                biased;
                () = interrupt.raised() => None,
                done = work => Some(done),
            }
        })
    }

    /// [`Self::unless_raised`], for a read that blocks.
    /// A signal leaves it blocked, on its own thread.
    pub fn unless_raised_in<T: Send + 'static>(
        read: impl FnOnce() -> T + Send + 'static,
    ) -> io::Result<Option<T>> {
        let done = Self::unless_raised(async {
            let (tell, told) = oneshot::channel();
            // Not `spawn_blocking`: a runtime waits for those threads as it ends.
            std::thread::spawn(move || drop(tell.send(read())));
            told.await.ok()
        });
        Ok(done?.flatten())
    }

    /// Needs a tokio runtime.
    pub fn on_signals() -> io::Result<Self> {
        let (raise, raised) = watch::channel(false);
        for &number in SIGNALS.iter() {
            let (mut signal, raise) = (signal(SignalKind::from_raw(number))?, raise.clone());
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

#[expect(unsafe_code, reason = "no safe interface reads a signal's disposition")]
fn is_ignored(number: c_int) -> bool {
    // SAFETY: a zeroed `sigaction` is valid, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(number, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
