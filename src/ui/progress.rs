//! How far the calls are: a live bar on a terminal, and plain lines elsewhere.

use std::collections::HashSet;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::terminal;
use crate::runner::Notice;
use crate::text::{self, count, seconds};

/// Off a terminal, a long run reports this many times.
const PLAIN_REPORTS: u64 = 20;

pub struct Progress {
    bar: ProgressBar,
    total: u64,
    said: HashSet<String>,
}

impl Progress {
    pub fn new(finished: usize, total: usize) -> Self {
        let bar = ProgressBar::new(total as u64).with_position(finished as u64);
        if !bar.is_hidden() {
            let style = ProgressStyle::with_template(
                "{spinner:.cyan} {bar:24.cyan/dim} {pos}/{len} calls · {elapsed} {wide_msg}",
            );
            bar.set_style(style.expect("the template is valid").progress_chars("━╸─"));
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        Self { bar, total: total as u64, said: HashSet::new() }
    }

    pub fn show(&mut self, notice: Notice) {
        let brief = |why| text::excerpt(why, 200);
        match notice {
            Notice::Running(0) => self.bar.set_message(""),
            Notice::Running(running) => self.bar.set_message(format!("· {running} under way")),
            Notice::Replied { latency_ms } => {
                self.advance(1, &format!(" (the last took {})", seconds(latency_ms)));
            }
            Notice::Retrying(why) => {
                self.say_once(format!("A call failed, and is tried once more: {}", brief(why)));
            }
            Notice::FailedTwice(why) => {
                self.say_once(format!("A call failed twice: {}", brief(why)));
                self.advance(1, " (the last failed)");
            }
            Notice::Waiting { reason, pause, width } => {
                let (pause, reason) = (seconds(pause.as_millis() as u64), brief(reason));
                self.say(&format!(
                    "Rate-limited: waiting {pause}, then {width} at once ({reason})"
                ));
            }
            Notice::Draining { running: 0 } => {}
            Notice::Draining { running } => {
                let running = count(running, "call");
                self.say(&format!("Stopping, once the {running} under way can be kept."));
            }
            Notice::DiskFull { unsaved } => self.say_once(format!(
                "The disk is full, with {} not yet saved. Make room now: evals waits up to 10 \
                 minutes.",
                count(unsaved, "finished call")
            )),
        }
    }

    /// For calls that another process is making.
    pub fn set_finished(&mut self, finished: usize) {
        self.advance((finished as u64).saturating_sub(self.bar.position()), "");
    }

    fn advance(&self, calls: u64, remark: &str) {
        let step = |position| position * PLAIN_REPORTS / self.total.max(1);
        let before = self.bar.position();
        self.bar.inc(calls);
        if self.bar.is_hidden() && step(before + calls) > step(before) {
            terminal::note(&format!("{}/{} calls finished{remark}", before + calls, self.total));
        }
    }

    fn say_once(&mut self, message: String) {
        if self.said.insert(message.clone()) {
            self.say(&message);
        }
    }

    fn say(&self, message: &str) {
        self.bar.suspend(|| terminal::say(message));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
