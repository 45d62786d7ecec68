//! Shows that a long run is alive.

use std::cell::{Cell, OnceCell};
use std::io::{self, IsTerminal};
use std::time::{self, Instant};

use cumulo_model::Time;
use cumulo_model::units::Duration;
use indicatif::{HumanCount, ProgressBar, ProgressFinish};

use crate::terminal;

const QUIET_ON_TERMINAL: time::Duration = time::Duration::from_secs(1);
const FIRST_LOG_LINE: time::Duration = time::Duration::from_secs(5);

/// On a terminal, a line that is redrawn and at last removed. In a log, a line each time the wait doubles.
pub(crate) struct ProgressLine {
    started: Instant,
    on_terminal: bool,
    spinner: OnceCell<ProgressBar>,
    next_line: Cell<time::Duration>,
}

impl ProgressLine {
    pub fn start() -> ProgressLine {
        let on_terminal = io::stderr().is_terminal();
        ProgressLine {
            started: Instant::now(),
            on_terminal,
            spinner: OnceCell::new(),
            next_line: Cell::new(FIRST_LOG_LINE),
        }
    }

    pub fn update(&self, clock: Time, events: u64) {
        self.show(|seconds| {
            format!("simulated {} in {seconds} s: {} events", Duration(clock.nanos()), HumanCount(events))
        });
    }

    /// Shows what `words` makes of the seconds so far, if that is due.
    pub fn show(&self, words: impl Fn(u64) -> String) {
        let waited = self.started.elapsed();
        let text = || words(waited.as_secs());
        if self.on_terminal && waited >= QUIET_ON_TERMINAL {
            self.spinner
                .get_or_init(|| ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear))
                .set_message(text());
        } else if waited >= self.next_line.get() {
            self.next_line.set(2 * waited);
            terminal::note(&text());
        }
    }
}
