//! Earliest deadline first.

use cumulo_sim::workflow::{ReadyTask, Scheduler};

#[derive(Clone)]
pub(super) struct Edf;

impl Scheduler for Edf {
    fn priority(&mut self, task: &ReadyTask) -> Option<f64> {
        Some(-(task.terms().due().nanos() as f64))
    }
}
