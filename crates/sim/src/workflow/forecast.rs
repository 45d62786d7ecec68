//! When the tasks of any planner's plan should run, by the estimates that the planner had.

use cumulo_model::platform::{Node, VmId};
use cumulo_model::units::Duration;
use cumulo_model::workflow::TaskId;
use cumulo_model::{IdVec, Time};

use super::PlanView;
use super::calendar::Booking;
use super::plan::{Order, feasible_sequence};

#[derive(Clone, Debug, Default)]
pub(super) struct Forecast {
    pub bookings: IdVec<TaskId, Booking>,
    pub finish: Time,
}

impl PlanView<'_> {
    pub(super) fn forecast(&self, order: &Order) -> Forecast {
        let dag = self.prepared.dag();
        let mut timelines = self.timelines().clone();
        let mut bookings = IdVec::<TaskId, Booking>::filled(order.len(), Booking::default());
        let mut finish = self.now();
        for task in feasible_sequence(order, self.prepared) {
            let Some((vm, _)) = order[task] else { continue };
            let end = |other: TaskId| bookings[other].start + bookings[other].length;
            let released = dag
                .parents(task)
                .iter()
                .map(|&parent| end(parent))
                .fold(self.earliest_start(task), Time::max);
            let (arrived, longest_fetch) =
                self.fetches(task, vm, |writer| Some((order[writer]?.0, end(writer))));
            let length = self.runtime(task, self.platform().group_of(vm));
            let start = timelines[vm].book_earliest(released.max(arrived), length, self.prepared.claim(task));
            timelines[vm].close_before(start);
            let lead = longest_fetch + self.platform().vm(vm).boot;
            let lease_from = Time::from_nanos(start.nanos().saturating_sub(lead.0));
            bookings[task] = Booking { start, length, lease_from };
            finish = finish.max(start + length + self.delivery_time(task, vm));
        }
        Forecast { bookings, finish }
    }

    /// When a task's last input is on a VM, and the longest that one takes to get there from its home.
    fn fetches(
        &self,
        task: TaskId,
        vm: VmId,
        written: impl Fn(TaskId) -> Option<(VmId, Time)>,
    ) -> (Time, Duration) {
        let mut arrived = Time::ZERO;
        let mut longest = Duration::ZERO;
        for &input in self.prepared.dag().inputs(task) {
            let writer = self.prepared.dag().writer(input).and_then(&written);
            let Some((home, since)) = self.source(input, writer) else { continue };
            let moving = self.platform().transfer_time(home, Node::Vm(vm), self.prepared.size(input));
            let moving = moving.unwrap_or(Duration::FOREVER);
            let copy = self.copies(task, input, writer.map(|(vm, _)| vm), since).find(|copy| copy.0 == vm);
            arrived = arrived.max(copy.map_or(since.max(self.vm_up(vm)) + moving, |copy| copy.1.max(since)));
            longest = longest.max(moving);
        }
        (arrived, longest)
    }
}
