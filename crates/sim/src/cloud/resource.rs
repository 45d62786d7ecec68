//! A VM's processor or disk, shared equally by the work on it.

use cumulo_engine::{EqualShare, EventId, EventQueue};
use cumulo_model::Time;
use cumulo_model::units::{Duration, Millicores};

use super::{HoldId, QueuedEvent};

/// Amounts of a resource count in billionths of a core, or of a disk, so that thin slices still add up.
pub(super) const WHOLE: u64 = 1_000_000_000;

pub(super) fn billionths(cores: Millicores) -> u64 {
    cores.0.saturating_mul(WHOLE / 1000)
}

/// A reserved part of a VM's processor and disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SliceId(pub(super) u32);

impl SliceId {
    /// No slice: work may use all of the VM.
    pub const WHOLE_VM: SliceId = SliceId(0);
}

/// The work in one slice, or all work outside slices.
#[derive(Clone, Debug)]
struct Lane {
    jobs: EqualShare<HoldId>,
    event: Option<EventId>,
    demand: u64,
    limit: u64,
}

impl Lane {
    fn new(limit: u64) -> Lane {
        Lane { jobs: EqualShare::default(), event: None, demand: 0, limit }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Resource {
    capacity: u64,
    /// The lanes' demands, each cut to its limit, and the load.
    wanted: u64,
    load: u64,
    /// The share of full speed that is left after overload and slow spells.
    share: f64,
    /// The share of full speed that its own slow spells leave, that its host leaves, and that both do.
    own_health: f64,
    pace: f64,
    health: f64,
    /// The amount in use times nanoseconds, up to `metered`.
    busy: u128,
    metered: Time,
    whole: Lane,
    slices: Vec<Lane>,
}

#[inline]
fn share_of(supply: u64, demand: u64) -> f64 {
    if demand <= supply { 1.0 } else { supply as f64 / demand as f64 }
}

impl Resource {
    pub fn new(capacity: u64) -> Resource {
        let whole = Lane::new(u64::MAX);
        let slices = Vec::new();
        Resource {
            capacity,
            wanted: 0,
            load: 0,
            share: 1.0,
            own_health: 1.0,
            pace: 1.0,
            health: 1.0,
            busy: 0,
            metered: Time::ZERO,
            whole,
            slices,
        }
    }

    pub fn add_slice(&mut self, share: f64) -> SliceId {
        self.slices.push(Lane::new(((self.capacity as f64 * share.min(1.0)) as u64).max(1)));
        SliceId(self.slices.len() as u32)
    }

    #[inline]
    fn lane(&mut self, slice: SliceId) -> &mut Lane {
        match slice.0.checked_sub(1) {
            None => &mut self.whole,
            Some(position) => &mut self.slices[position as usize],
        }
    }

    /// The amount in use times nanoseconds, so far.
    #[inline]
    pub fn busy_until(&self, now: Time) -> u128 {
        self.busy + u128::from(self.wanted.min(self.capacity)) * u128::from(now.nanos_since(self.metered))
    }

    #[inline]
    fn change_demand(&mut self, now: Time, slice: SliceId, change: impl FnOnce(u64) -> u64) {
        self.busy = self.busy_until(now);
        self.metered = now;
        let lane = self.lane(slice);
        let before = lane.demand.min(lane.limit);
        lane.demand = change(lane.demand);
        let after = lane.demand.min(lane.limit);
        self.wanted = self.wanted - before + after;
    }

    /// Adds a job that wants `amount` for `length`. Call [`reshare`](Self::reshare) after any change.
    #[inline]
    pub fn add(&mut self, now: Time, slice: SliceId, job: HoldId, length: Duration, amount: u64) {
        self.lane(slice).jobs.add(now, length.0, job);
        self.change_demand(now, slice, |demand| demand + amount);
    }

    /// Takes off a job that has ended, once the lane's event has come. Its amount must be given back.
    #[inline(always)]
    pub fn pop_ended(&mut self, now: Time, slice: SliceId) -> Option<HoldId> {
        self.lane(slice).jobs.pop_ended(now)
    }

    pub fn end_of(&mut self, slice: SliceId, job: HoldId) -> Option<Time> {
        self.lane(slice).jobs.end_of(job)
    }

    /// Takes off a job that has not ended. Its amount must be given back.
    pub fn remove(&mut self, now: Time, slice: SliceId, job: HoldId) {
        self.lane(slice).jobs.remove(now, job);
    }

    #[inline]
    pub fn give_back(&mut self, now: Time, slice: SliceId, amount: u64) {
        self.change_demand(now, slice, |demand| demand - amount);
    }

    /// Notes that a lane's event has left the queue.
    #[inline]
    pub fn event_came(&mut self, slice: SliceId) {
        self.lane(slice).event = None;
    }

    pub fn set_slowdown(&mut self, slowdown: f64) {
        self.own_health = 1.0 / slowdown;
        self.health = self.own_health * self.pace;
    }

    pub fn own_health(&self) -> f64 {
        self.own_health
    }

    pub fn set_pace(&mut self, pace: f64) {
        self.pace = pace;
        self.health = self.own_health * pace;
    }

    /// Sets the amount that is wanted beside the jobs. Returns whether that is a change.
    pub fn set_load(&mut self, now: Time, load: u64) -> bool {
        let before = std::mem::replace(&mut self.load, load);
        self.busy = self.busy_until(now);
        self.metered = now;
        self.wanted = self.wanted - before + load;
        before != load
    }

    /// What the jobs and the load want, as far as there is that much.
    pub fn in_use(&self) -> u64 {
        self.wanted.min(self.capacity)
    }

    /// The same for the jobs alone.
    pub fn wanted_by_jobs(&self) -> u64 {
        (self.wanted - self.load).min(self.capacity)
    }

    /// Without any, [`reshare`](Self::reshare) can wait until the first is added.
    pub fn has_jobs(&self) -> bool {
        !self.whole.jobs.is_empty() || self.slices.iter().any(|lane| !lane.jobs.is_empty())
    }

    /// Sets the rates after a change in one lane, and queues each affected lane's next end as `due`.
    #[inline]
    pub fn reshare(
        &mut self,
        now: Time,
        slice: SliceId,
        queue: &mut EventQueue<QueuedEvent>,
        due: impl Fn(SliceId) -> QueuedEvent,
    ) {
        let share = share_of(self.capacity, self.wanted) * self.health;
        let changed = std::mem::replace(&mut self.share, share) != share;
        let lanes = if changed { 0..self.slices.len() as u32 + 1 } else { slice.0..slice.0 + 1 };
        for slice in lanes.map(SliceId) {
            let lane = self.lane(slice);
            lane.jobs.set_share(now, share * share_of(lane.limit, lane.demand));
            match (lane.event, lane.jobs.next_end()) {
                (Some(event), Some(end)) => {
                    queue.reschedule(event, end);
                }
                (None, Some(end)) => lane.event = Some(queue.push(end, due(slice))),
                (Some(event), None) => {
                    queue.cancel(event);
                    lane.event = None;
                }
                (None, None) => {}
            }
        }
    }
}
