//! HEFT's ranks without its plan: decisions wait until a task is ready, so they follow what really happened.

use cumulo_model::Stream;
use cumulo_model::platform::VmId;
use cumulo_sim::workflow::{FreeVms, PlanView, ReadyTask, Scheduler};

use super::planning::{MeanCosts, Pools};

#[derive(Clone)]
pub(super) struct Dynamic;

impl Scheduler for Dynamic {
    fn priorities(&mut self, view: &PlanView) -> Option<Vec<f64>> {
        Some(MeanCosts::new(view, &Pools::new(view)).upward().into_vec())
    }

    fn assign(&mut self, task: &ReadyTask, free: &FreeVms, _: &mut Stream) -> Option<VmId> {
        free.iter().min_by_key(|&vm| task.fetch_time(vm) + task.runtime(vm))
    }
}
