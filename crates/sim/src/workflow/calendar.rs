//! What lies ahead for each VM by the estimates: the work that runs, the tasks of plans, and timetables.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use cumulo_model::platform::{GroupId, VmId};
use cumulo_model::timetable::OpeningHours;
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{IdVec, Time};
use rustc_hash::FxHashMap;

use super::downlink::{Downlink, Fetching};
use super::prepared::PreparedWorkflow;
use super::{Leases, TaskRef, Timeline};
use crate::{Claim, Cloud, Leasing, Occupant};

/// A planner sees this many tasks of other plans on each VM one by one, and the rest as one block of work.
/// Otherwise a long backlog would cost the square of its length to plan.
const MAX_SEEN: usize = 64;

/// When a planned task should run.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Booking {
    pub start: Time,
    pub length: Duration,
    /// From when its VM must be leased, for it to boot and fetch in time.
    pub lease_from: Time,
    pub fetching: Fetching,
}

/// Sums over some bookings of one VM.
#[derive(Clone, Copy, Debug, Default)]
struct PlannedWork {
    /// The VM's.
    memory: Bytes,
    slots: i128,
    slot_nanos: i128,
    byte_nanos: i128,
    /// How long they take if each runs beside as many of its like as the memory holds.
    nanos_by_memory: i128,
}

impl PlannedWork {
    /// Counts a booking in or, with a `sign` of -1, out.
    fn count(&mut self, sign: i128, length: Duration, claim: Claim) {
        let nanos = sign * i128::from(length.0);
        self.slots += sign * i128::from(claim.slots);
        self.slot_nanos += i128::from(claim.slots) * nanos;
        if claim.memory > Bytes::ZERO && self.memory != Bytes::UNLIMITED {
            // What wraps is undone as the booking leaves.
            self.byte_nanos = self.byte_nanos.wrapping_add(i128::from(claim.memory.0).wrapping_mul(nanos));
            self.nanos_by_memory += sign * i128::from(length.0 / (self.memory.0 / claim.memory.0).max(1));
        }
    }

    /// They as one booking, on a VM with so many slots.
    fn block(self, slots: u32) -> (Duration, Claim) {
        let widest = self.slots.min(slots.into());
        let duration = |nanos: i128| Duration(nanos.try_into().unwrap_or(u64::MAX));
        let nanos = self.nanos_by_memory;
        if nanos <= self.slot_nanos / widest {
            return (duration(self.slot_nanos / widest), Claim { slots: widest as u32, memory: Bytes::ZERO });
        }
        let slots = (self.slot_nanos / nanos).clamp(1, widest) as u32;
        (duration(nanos), Claim { slots, memory: Bytes((self.byte_nanos / nanos) as u64) })
    }
}

#[derive(Clone, Debug, Default)]
struct Page {
    bookings: BTreeMap<(Time, TaskRef), (Booking, Claim)>,
    work: PlannedWork,
    /// The first task in its line, if other workloads hold its place, and when they should first have made way.
    passed_over: Option<(TaskRef, Time)>,
    /// Until when their queues are taken to last.
    backlog_until: Time,
}

/// The planned tasks that have yet to start.
#[derive(Clone, Debug, Default)]
pub(super) struct Calendar {
    /// It is empty if plans are not followed.
    pages: IdVec<VmId, Page>,
    /// How long after its planned start each workflow's latest task began.
    lateness: FxHashMap<u32, Duration>,
    /// For each timetabled group, the hours of the VM that it keeps longest, next longest and so on.
    hours: BTreeMap<GroupId, Vec<Option<Arc<OpeningHours>>>>,
}

impl Calendar {
    pub fn new(cloud: &Cloud) -> Calendar {
        let platform = cloud.platform();
        let mut hours = BTreeMap::new();
        for (id, group) in platform.groups().entries().filter(|(_, group)| group.count > 0) {
            let terms = cloud.terms(id);
            let Some(timetable) = &terms.timetable else { continue };
            let mut by_size = BTreeMap::new();
            let of_rank = |rank: u32| {
                let sizes = timetable.steps.iter().map(|step| step.1).filter(|&size| size > rank);
                let size = sizes.min().unwrap_or(u32::MAX);
                let hours =
                    by_size.entry(size).or_insert_with(|| Arc::new(timetable.hours(size, group.boot)));
                (rank >= terms.min).then(|| hours.clone())
            };
            hours.insert(id, (0..group.count).map(of_rank).collect());
        }
        let none = |vm| PlannedWork { memory: cloud.vm(vm).capacity().memory, ..PlannedWork::default() };
        let pages = platform.vms().iter().map(|vm| Page { work: none(vm), ..Page::default() }).collect();
        Calendar { pages, lateness: FxHashMap::default(), hours }
    }

    /// Whether plans are followed. Without other work or autoscalers nothing needs their times.
    #[inline]
    pub fn is_kept(&self) -> bool {
        !self.pages.is_empty()
    }

    pub fn add(&mut self, vm: VmId, task: TaskRef, booking: Booking, claim: Claim) {
        let page = &mut self.pages[vm];
        page.bookings.insert((booking.start, task), (booking, claim));
        page.work.count(1, booking.length, claim);
    }

    pub fn remove(&mut self, vm: VmId, task: TaskRef, booking: Booking) {
        let page = &mut self.pages[vm];
        if let Some((Booking { length, .. }, claim)) = page.bookings.remove(&(booking.start, task)) {
            page.work.count(-1, length, claim);
        }
    }

    /// A VM's tasks, by their planned starts.
    pub fn tasks_on(&self, vm: VmId) -> impl Iterator<Item = TaskRef> {
        self.pages[vm].bookings.keys().map(|&(_, task)| task)
    }

    /// Other workloads' queues cannot be seen, only that they take the slots which a task was to have. So they are
    /// taken to last as long again as they have put it off. `way` is the task, and when what runs now makes way for it.
    pub fn note_way(&mut self, vm: VmId, way: Option<(TaskRef, Time)>) {
        let page = &mut self.pages[vm];
        match (page.passed_over, way) {
            (Some((known, promised)), Some((task, time))) if known == task => {
                if time > promised {
                    page.backlog_until = time + Duration::between(promised, time);
                }
            }
            _ => page.passed_over = way,
        }
    }

    /// Until when other workloads' queues are taken to hold a VM.
    pub fn backlog_until(&self, vm: VmId) -> Time {
        self.pages.get(vm.0 as usize).map_or(Time::ZERO, |page| page.backlog_until)
    }

    /// A VM has taken a planned task, or has nothing to do, so no queue stands in the way.
    pub fn clear_backlog(&mut self, vm: VmId) {
        self.pages[vm].passed_over = None;
        self.pages[vm].backlog_until = Time::ZERO;
    }

    /// When the last planned task on a VM should end, if it has one.
    pub fn booked_until(&self, vm: VmId) -> Option<Time> {
        let page = self.pages.get(vm.0 as usize)?;
        let (&(start, task), &(Booking { length, .. }, _)) = page.bookings.last_key_value()?;
        Some(start + length + self.lateness(task.workflow))
    }

    /// The slots of the planned tasks on a VM, times their lengths in nanoseconds.
    pub fn slot_nanos(&self, vm: VmId) -> u128 {
        self.pages.get(vm.0 as usize).map_or(0, |page| page.work.slot_nanos.unsigned_abs())
    }

    pub fn lateness(&self, workflow: u32) -> Duration {
        self.lateness.get(&workflow).copied().unwrap_or_default()
    }

    pub fn set_lateness(&mut self, workflow: u32, lateness: Duration) {
        if lateness == Duration::ZERO {
            self.lateness.remove(&workflow);
        } else {
            self.lateness.insert(workflow, lateness);
        }
    }

    /// The VMs as a workflow's planner finds them now. It hears only of the timetables that bear on it.
    pub fn availability<'a>(&'a self, cloud: &'a Cloud, workflow: &PreparedWorkflow) -> Availability<'a> {
        let mut hours = BTreeMap::new();
        let timetables = workflow.groups().filter_map(|group| Some((group, self.hours.get(&group)?)));
        for (group, by_rank) in timetables.collect::<BTreeMap<_, _>>() {
            // The reverse of the order in which the group would let them go.
            let rank = |&vm: &VmId| {
                let state = cloud.vm(vm);
                let stage = [state.is_open(), state.booting_until().is_some(), state.is_draining()];
                Reverse((stage, cloud.expected_empty(vm)))
            };
            let members = cloud.platform().members(group).iter();
            let mut members: Vec<VmId> = members.filter(|&vm| !cloud.vm(vm).is_faulty()).collect();
            members.sort_by_cached_key(rank);
            for (vm, open) in members.into_iter().zip(by_rank) {
                // One that is open out of hours has been required by a workload, and stays.
                let is_bound =
                    |open: &&Arc<OpeningHours>| !cloud.vm(vm).is_open() || open.is_leased_at(cloud.now());
                hours.extend(open.as_ref().filter(is_bound).map(|open| (vm, open.clone())));
            }
        }
        Availability { cloud, calendar: self, hours }
    }
}

/// When each VM can take the tasks of a new plan.
pub(super) struct Availability<'a> {
    cloud: &'a Cloud,
    pub calendar: &'a Calendar,
    hours: BTreeMap<VmId, Arc<OpeningHours>>,
}

impl Availability<'_> {
    pub fn hours(&self, vm: VmId) -> Option<&Arc<OpeningHours>> {
        self.hours.get(&vm)
    }

    /// Whether it is open or booting, can be leased on demand, or has hours to come.
    pub fn is_on_offer(&self, vm: VmId) -> bool {
        let state = self.cloud.vm(vm);
        if state.is_open() || state.is_faulty() {
            return state.is_open();
        }
        let is_unwanted = state.is_draining() || !state.is_leased();
        match self.cloud.leasing_of(vm) {
            _ if state.booting_until().is_some() => true,
            Leasing::OnDemand => !state.is_leased(),
            Leasing::Timetabled if is_unwanted => self.hours.contains_key(&vm) && self.up(vm) < Time::NEVER,
            _ => false,
        }
    }

    /// From when it can receive inputs.
    pub fn up(&self, vm: VmId) -> Time {
        let state = self.cloud.vm(vm);
        let now = self.cloud.now();
        match (state.booting_until(), self.hours.get(&vm)) {
            (Some(booted), _) => booted,
            (None, Some(hours)) if !state.is_open() => hours.next_open(now),
            (None, _) if state.is_leased() => now,
            (None, _) => now + self.cloud.platform().vm(vm).boot,
        }
    }

    /// The room that running work and the plans in the calendar leave on it.
    pub fn timeline(&self, vm: VmId) -> Timeline {
        let mut timeline =
            Timeline::new(plannable_room(vm, self.cloud), self.up(vm), self.hours(vm).cloned());
        if self.cloud.vm(vm).has_holds() {
            let backlog_until = self.calendar.backlog_until(vm);
            let lasting =
                |occupant: Occupant| Occupant { until: occupant.until.max(backlog_until), ..occupant };
            timeline.occupy(self.cloud.occupants(vm).map(lasting).collect());
        }
        let Some(page) = self.calendar.pages.get(vm.0 as usize) else { return timeline };
        let mut unseen = page.work;
        for (seen, (&(start, task), &(Booking { length, .. }, claim))) in page.bookings.iter().enumerate() {
            let start = (start + self.calendar.lateness(task.workflow)).max(self.cloud.now());
            if seen == MAX_SEEN {
                let (length, block) = unseen.block(plannable_room(vm, self.cloud).slots);
                timeline.book_earliest(start, length, block);
                break;
            }
            timeline.book_earliest(start, length, claim);
            unseen.count(-1, length, claim);
        }
        timeline
    }

    /// Its lease, if it has one, and those that the plans in the calendar will need.
    pub fn leases(&self, vm: VmId) -> Leases {
        let state = self.cloud.vm(vm);
        let mut leases = Leases::new(self.cloud.platform().vm(vm).billing);
        if state.is_leased() {
            leases.add((state.leased_at(), self.cloud.expected_empty(vm).max(self.up(vm))));
        }
        let bookings = self.calendar.pages.get(vm.0 as usize).into_iter().flat_map(|page| &page.bookings);
        for (seen, (&(_, task), &(booking, _))) in bookings.take(MAX_SEEN + 1).enumerate() {
            let from = booking.lease_from.max(self.cloud.now());
            let end = booking.start + booking.length + self.calendar.lateness(task.workflow);
            let rest = self.calendar.booked_until(vm).filter(|_| seen == MAX_SEEN);
            leases.add((from, rest.unwrap_or(end).max(from)));
        }
        leases
    }

    /// What the plans in the calendar leave of its downlink.
    pub fn downlink(&self, vm: VmId) -> Downlink {
        let Some(page) = self.calendar.pages.get(vm.0 as usize) else { return Downlink::default() };
        let fetches = page.bookings.values().take(MAX_SEEN).map(|(booking, _)| booking.fetching);
        Downlink::carrying(fetches.filter(|fetching| fetching.length > Duration::ZERO).collect(), self.up(vm))
    }
}

/// What a plan may book on a VM.
pub(super) fn plannable_room(vm: VmId, cloud: &Cloud) -> Claim {
    Claim { slots: cloud.platform().vm(vm).plannable_slots(), ..cloud.vm(vm).capacity() }
}
