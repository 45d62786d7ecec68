//! When the tasks of any planner's plan should run, by the estimates that the planner had.

use std::collections::BTreeMap;

use cumulo_model::platform::{Contention, VmId};
use cumulo_model::scenario::Cache;
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::workflow::{DatasetId, TaskId};
use cumulo_model::{IdVec, Time};
use rustc_hash::FxHashSet;

use super::PlanView;
use super::calendar::Booking;
use super::downlink::Fetching;
use super::plan::{Order, feasible_sequence};

#[derive(Clone, Debug, Default)]
pub(super) struct Forecast {
    pub bookings: IdVec<TaskId, Booking>,
    pub finish: Time,
    /// See [`Plan::lease_times`](super::Plan::lease_times).
    pub lease_times: LeaseTimes,
}

pub(super) type LeaseTimes = BTreeMap<VmId, Time>;

impl Forecast {
    /// For a plan whose times nothing will ask about.
    pub fn untimed(lease_times: &LeaseTimes) -> Forecast {
        Forecast { lease_times: lease_times.clone(), ..Forecast::default() }
    }
}

/// How a task's inputs reach its VM.
#[derive(Default)]
struct Inputs {
    arrived: Time,
    /// The longest that one takes from its home.
    longest: Duration,
    fetching: Fetching,
}

impl PlanView<'_> {
    pub(super) fn forecast(&self, order: &Order, lease_times: &LeaseTimes) -> Forecast {
        let dag = self.prepared.dag();
        let mut timelines = self.timelines().clone();
        let mut bookings = IdVec::<TaskId, Booking>::filled(order.len(), Booking::default());
        let mut finish = self.now();
        let mut cached = FxHashSet::default();
        for task in feasible_sequence(order, self.prepared) {
            let Some((vm, _)) = order[task] else { continue };
            let end = |other: TaskId| bookings[other].start + bookings[other].length;
            let released = dag
                .parents(task)
                .iter()
                .map(|&parent| end(parent))
                .fold(self.earliest_start(task), Time::max);
            let written = |writer| Some((order[writer]?.0, end(writer)));
            let given = lease_times.get(&vm).copied();
            let up = given.map_or(self.vm_up(vm), |time| self.vm_up_if_leased_at(vm, time));
            let Inputs { arrived, longest, fetching } = self.inputs(task, vm, up, written, &mut cached);
            let length = self.runtime(task, self.platform().group_of(vm));
            let start =
                timelines[vm].book_earliest(released.max(arrived).max(up), length, self.prepared.claim(task));
            timelines[vm].close_before(start);
            let lead = longest + self.platform().vm(vm).boot;
            let lease_from = given.unwrap_or(start - lead);
            bookings[task] = Booking { start, length, lease_from, fetching };
            finish = finish.max(start + length + self.delivery_time(task, vm));
        }
        Forecast { bookings, finish, lease_times: lease_times.clone() }
    }

    /// The VM is `up` from then, and `cached` holds what the plan's earlier tasks bring to their VMs.
    fn inputs(
        &self,
        task: TaskId,
        vm: VmId,
        up: Time,
        written: impl Fn(TaskId) -> Option<(VmId, Time)>,
        cached: &mut FxHashSet<(DatasetId, VmId)>,
    ) -> Inputs {
        let platform = self.platform();
        let mut inputs = Inputs::default();
        let mut largest = Bytes::ZERO;
        for &input in self.prepared.dag().inputs(task) {
            let writer = self.prepared.dag().writer(input).and_then(&written);
            let Some((home, since)) = self.source(input, writer) else { continue };
            let size = self.prepared.size(input);
            let moving = self.prepared.fetch_time(input, home, vm, self.cloud).unwrap_or(Duration::FOREVER);
            inputs.longest = inputs.longest.max(moving);
            let mut from = since.max(up);
            let mut on_link = size / platform.vm(vm).bandwidth;
            let arrival =
                match self.copies(task, input, writer.map(|(vm, _)| vm), since).find(|copy| copy.0 == vm) {
                    Some((_, due)) => {
                        from = self.now();
                        on_link = on_link.min(Duration::between(since.max(from), due.max(since)));
                        due.max(since)
                    }
                    None => (from + moving).max(self.downlink(vm).end_of(from, on_link)),
                };
            inputs.arrived = inputs.arrived.max(arrival);
            let takes_link = on_link > Duration::ZERO && platform.contention() != Contention::None;
            if takes_link && (self.cache == Cache::None || cached.insert((input, vm))) {
                inputs.fetching.length += on_link;
                if size > largest {
                    largest = size;
                    inputs.fetching.from = from;
                }
            }
        }
        inputs
    }

    /// For each task whose initial inputs must share a downlink with other plans' fetches, when they should be there.
    pub(super) fn crowded_arrivals(&self, order: &Order) -> BTreeMap<TaskId, Time> {
        let mut arrivals = BTreeMap::new();
        for (task, place) in order.entries() {
            if let Some((vm, _)) = *place
                && self.downlink(vm).sharers > 0
            {
                let inputs = self.inputs(task, vm, self.vm_up(vm), |_| None, &mut FxHashSet::default());
                arrivals.insert(task, inputs.arrived);
            }
        }
        arrivals
    }
}
