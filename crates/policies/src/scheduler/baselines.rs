//! Schedulers that take ready tasks in order of arrival and know nothing of their cost.

use cumulo_model::Stream;
use cumulo_model::platform::VmId;
use cumulo_sim::workflow::{FreeVms, ReadyTask, Scheduler};

/// The trait's own behaviour: the fastest free VM.
#[derive(Clone)]
pub(super) struct Fifo;

impl Scheduler for Fifo {}

/// The turn passes from the VM last chosen among those that may run the task, so other VMs do not move it.
#[derive(Clone, Default)]
pub(super) struct RoundRobin {
    last: VmId,
    /// For each VM, the number of the turn at which it was last chosen, or 0.
    turns: Vec<u64>,
    turn: u64,
}

impl Scheduler for RoundRobin {
    fn assign(&mut self, task: &ReadyTask, free: &FreeVms, _: &mut Stream) -> Option<VmId> {
        self.turns.resize(task.platform().vms().len(), 0);
        let turn_of = |vm: VmId| self.turns[vm.0 as usize];
        let last = match free.eligible().binary_search(&self.last) {
            Ok(_) => self.last,
            Err(_) => free.eligible().iter().copied().max_by_key(|&vm| turn_of(vm))?,
        };
        let next = if turn_of(last) == 0 { VmId(0) } else { VmId(last.0 + 1) };
        let in_turn = Some(next).filter(|&vm| free.contains(vm));
        self.last = in_turn.or_else(|| free.iter().min_by_key(|vm| vm.0.wrapping_sub(next.0)))?;
        self.turn += 1;
        self.turns[self.last.0 as usize] = self.turn;
        Some(self.last)
    }
}

#[derive(Clone)]
pub(super) struct Random;

impl Scheduler for Random {
    fn assign(&mut self, _: &ReadyTask, free: &FreeVms, random: &mut Stream) -> Option<VmId> {
        free.iter().nth(random.below(free.iter().count()))
    }
}
