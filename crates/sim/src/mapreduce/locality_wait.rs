//! A job's wait for a slot nearer to its data, as in delay scheduling.

use cumulo_model::Time;
use cumulo_model::mapreduce::JobId;
use cumulo_model::units::Duration;

use super::policy::Locality;
use super::tags::Subject;
use crate::record::Cause;
use crate::{Cloud, TimerId};

/// A job that has declined a slot has one timer, for the end of its wait.
#[derive(Clone, Debug, Default)]
pub(super) struct LocalityWait {
    job: JobId,
    last_locality: Locality,
    /// When it first declined a slot, since its latest map started.
    since: Option<Time>,
    timer: Option<(Time, TimerId)>,
}

impl LocalityWait {
    pub fn new(job: JobId) -> LocalityWait {
        LocalityWait { job, ..LocalityWait::default() }
    }

    /// How near the job's latest map started.
    pub fn last_locality(&self) -> Locality {
        self.last_locality
    }

    /// Whether the job takes a slot that the scheduler would have it decline for `wait`.
    pub fn accept(&mut self, offered: Locality, wait: Duration, cause: Cause, cloud: &mut Cloud) -> bool {
        let until = *self.since.get_or_insert(cloud.now()) + wait;
        if until <= cloud.now() {
            self.last_locality = offered;
            self.reset(cloud);
            return true;
        }
        if self.timer.is_none_or(|(at, _)| at != until) {
            let timer = cloud.set_timer(until, Subject::LocalityWait(self.job).tag(), cause);
            if let Some((_, old)) = self.timer.replace((until, timer)) {
                cloud.cancel_timer(old);
            }
        }
        false
    }

    pub fn reset(&mut self, cloud: &mut Cloud) {
        self.since = None;
        if let Some((_, timer)) = self.timer.take() {
            cloud.cancel_timer(timer);
        }
    }
}
