//! Groups that lease VMs as they are needed, and the autoscalers that size them.

mod bins;
mod churn;
mod counts;
mod demand;
mod fleet;
mod group;
mod provisioning;
mod scope;
mod vacancies;
mod wanted;

use cumulo_model::Time;
use cumulo_model::timetable::Timetable;
use cumulo_model::units::Duration;
use dyn_clone::DynClone;

pub(crate) use fleet::Fleet;

/// An elastic group, as its autoscaler sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GroupView {
    /// The clock.
    pub now: Time,
    /// The VMs that take work.
    pub open: u32,
    /// The VMs that will once they have booted.
    pub booting: u32,
    /// The VMs that hold work or data, or that work has been planned for.
    pub in_use: u32,
    /// How many of the VMs that are booting or empty the waiting work could fill.
    pub awaited: u32,
    /// How many VMs beyond those the waiting work could fill.
    pub lacking: u32,
    /// Each VM's slots.
    pub slots_per_vm: u32,
    /// The slots that work holds.
    pub held_slots: u64,
    /// The slots that waiting work wants of this group, booting VMs included.
    pub waiting_slots: u64,
    /// How many VMs' worth of slots were held, or awaited a ready task's inputs, on average since the last check.
    pub mean_load: f64,
}

impl GroupView {
    /// The size at which every request, running or waiting, has its place.
    pub fn vms_for_all_work(&self) -> u32 {
        (self.in_use + self.awaited).min(self.open + self.booting) + self.lacking
    }
}

/// When an autoscaler is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NextCheck {
    /// At this time.
    At(Time),
    /// After every instant. Planners may then choose any VM of the group, and it is leased for them.
    Always,
    /// Never again: the size that it last asked for stands.
    Never,
}

/// Decides how many VMs a group should have.
///
/// The cloud keeps the answer within the group's bounds, counts booting VMs towards it, replaces those that
/// are lost, and releases none that holds work or the only copy of needed data.
pub trait Autoscaler: DynClone + Send {
    /// The VMs that the group should have, booting ones included. It is first asked at time 0.
    fn target(&mut self, group: &GroupView) -> u32;

    /// When to ask next, after a check at `now`.
    fn next_check(&self, now: Time) -> NextCheck;

    /// How long a VM that is not wanted must be idle before it is released. Without such a time, busy VMs
    /// that are not wanted drain.
    fn linger(&self) -> Duration {
        Duration::ZERO
    }

    /// The most VMs that it would add to a group of this size because work waits. Work beyond what they could
    /// take is left to other groups.
    fn max_growth(&self, _size: u32) -> u32 {
        u32::MAX
    }

    /// Whether its target stays as it is while the group's VMs and waiting work do. If so, [`NextCheck::Always`] passes over
    /// the instants that change neither.
    fn is_steady(&self) -> bool {
        false
    }

    /// Its sizes, if they depend on the clock alone. Planners then see them, and they bind all work.
    fn timetable(&self) -> Option<&Timetable> {
        None
    }

    /// Why it can no longer be trusted, as when code that it calls has failed. That ends the run without results.
    fn failure(&self) -> Option<String> {
        None
    }
}

dyn_clone::clone_trait_object!(Autoscaler);

impl Autoscaler for Timetable {
    fn target(&mut self, group: &GroupView) -> u32 {
        self.size_at(group.now)
    }

    fn next_check(&self, now: Time) -> NextCheck {
        self.next_step(now).map_or(NextCheck::Never, NextCheck::At)
    }

    fn timetable(&self) -> Option<&Timetable> {
        Some(self)
    }
}

/// Starts a VM when work waits for one, and releases it when it has been idle for a while.
#[derive(Clone, Copy, Debug, Default)]
pub struct OnDemand {
    /// How long a VM may be idle.
    pub idle: Duration,
}

impl Autoscaler for OnDemand {
    fn target(&mut self, group: &GroupView) -> u32 {
        group.vms_for_all_work()
    }

    fn next_check(&self, _: Time) -> NextCheck {
        NextCheck::Always
    }

    fn linger(&self) -> Duration {
        self.idle
    }

    fn is_steady(&self) -> bool {
        true
    }
}
