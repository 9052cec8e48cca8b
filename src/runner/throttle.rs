//! How many calls may run, and when: halved and paused by a rate limit, widened by each reply.

use std::time::Duration;

use tokio::time::Instant;

/// How long trouble that may pass is waited out.
pub const PATIENCE: Duration = Duration::from_secs(600);
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub struct Throttle {
    pub width: usize,
    /// No call starts before this.
    pub opens: Instant,
    /// Counts the slow-downs. Calls that started together are refused together, and count as one.
    pub round: u32,
    full_width: usize,
    pause: Duration,
    limited_since: Option<Instant>,
}

impl Throttle {
    pub fn new(width: usize) -> Self {
        let opens = Instant::now();
        Self { width, opens, round: 0, full_width: width, pause: FIRST_PAUSE, limited_since: None }
    }

    pub fn replied(&mut self) {
        self.width = self.full_width.min(self.width + 1);
        self.pause = FIRST_PAUSE;
        self.limited_since = None;
    }

    /// Takes in a rate limit on a call that started in `round`, and returns the pause that it
    /// causes.
    pub fn limited(&mut self, round: u32) -> Option<Duration> {
        self.limited_since.get_or_insert_with(Instant::now);
        if round != self.round {
            return None;
        }
        let pause = self.pause.mul_f64(rand::random_range(0.75..1.25));
        self.round += 1;
        self.width = self.width.div_ceil(2);
        self.opens = Instant::now() + pause;
        self.pause = LONGEST_PAUSE.min(self.pause * 2);
        Some(pause)
    }

    pub fn is_out_of_patience(&self) -> bool {
        self.limited_since.is_some_and(|since| since.elapsed() >= PATIENCE)
    }
}
