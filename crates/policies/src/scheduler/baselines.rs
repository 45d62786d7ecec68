//! Schedulers that take ready tasks in order of arrival and know nothing of their cost.

use cumulo_model::Stream;
use cumulo_model::platform::VmId;
use cumulo_sim::workflow::{FreeVms, ReadyTask, Scheduler};

/// The trait's own behaviour: the fastest free VM.
pub(super) struct Fifo;

impl Scheduler for Fifo {}

#[derive(Default)]
pub(super) struct RoundRobin {
    next: VmId,
}

impl Scheduler for RoundRobin {
    fn assign(&mut self, _: &ReadyTask, free: &FreeVms, _: &mut Stream) -> Option<VmId> {
        let in_turn = Some(self.next).filter(|&vm| free.contains(vm));
        let vm = in_turn.or_else(|| free.iter().min_by_key(|vm| vm.0.wrapping_sub(self.next.0)))?;
        self.next = VmId(vm.0 + 1);
        Some(vm)
    }
}

pub(super) struct Random;

impl Scheduler for Random {
    fn assign(&mut self, _: &ReadyTask, free: &FreeVms, random: &mut Stream) -> Option<VmId> {
        free.iter().nth(random.below(free.iter().count()))
    }
}
