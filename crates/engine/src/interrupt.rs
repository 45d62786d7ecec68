//! Lets a program that embeds the simulator leave a long computation at any depth, by unwinding.

use std::cell::RefCell;
use std::panic::resume_unwind;

type Check = Box<dyn Fn() -> bool>;

thread_local! {
    static CHECK: RefCell<Option<Check>> = const { RefCell::new(None) };
}

/// What a computation unwinds with when it is left. It is no panic, and nothing is printed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unwind {
    /// The user has asked to stop, so there is nothing to record.
    Interrupted,
    /// Code that a policy calls has failed, and this run with it.
    Failed(String),
}

impl Unwind {
    /// Leaves the computation.
    pub fn raise(self) -> ! {
        resume_unwind(Box::new(self))
    }
}

/// From now on, [`poll`] on this thread asks `should_stop`. Returns what it asked before.
pub fn set_check(should_stop: Option<Check>) -> Option<Check> {
    CHECK.replace(should_stop)
}

/// Long loops call this at least every few milliseconds. Without a check it does nothing.
pub fn poll() {
    // The check may run code that starts a run of its own.
    let Some(should_stop) = CHECK.take() else { return };
    let stops = should_stop();
    CHECK.set(Some(should_stop));
    if stops {
        Unwind::Interrupted.raise();
    }
}
