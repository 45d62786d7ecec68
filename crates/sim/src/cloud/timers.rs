//! The drivers' timers.

use cumulo_engine::EventId;
use cumulo_model::Time;

use super::{Cloud, QueuedEvent};
use crate::Tag;
use crate::record::Cause;

/// A timer that can be cancelled.
#[derive(Clone, Copy, Debug)]
pub struct TimerId(EventId);

impl Cloud {
    /// Asks for [`Notification::Timer`](crate::Notification::Timer) at a time, or at once if that has passed. It keeps the run alive.
    #[inline]
    pub fn set_timer(&mut self, at: Time, tag: Tag, cause: Cause) -> TimerId {
        self.cause = cause;
        self.under_way += 1;
        self.push_timer(at, tag, false)
    }

    /// As [`set_timer`](Self::set_timer), for periodic checks: it does not keep the run alive.
    pub fn set_monitor(&mut self, at: Time, tag: Tag, cause: Cause) -> TimerId {
        self.cause = cause;
        self.push_timer(at, tag, true)
    }

    #[inline]
    fn push_timer(&mut self, at: Time, tag: Tag, monitor: bool) -> TimerId {
        let due = QueuedEvent::Timer { owner: self.owner(tag), cause: self.cause, monitor };
        TimerId(self.queue.push(at.max(self.now), due))
    }

    /// Cancels a timer or a monitor, unless it has gone off.
    #[inline]
    pub fn cancel_timer(&mut self, timer: TimerId) {
        if let Some(QueuedEvent::Timer { monitor: false, .. }) = self.queue.cancel(timer.0) {
            self.under_way -= 1;
        }
    }
}
