//! The state of one VM.

use cumulo_engine::EventId;
use cumulo_model::Time;
use cumulo_model::platform::VmGroup;
use cumulo_model::units::Bytes;

use super::HoldId;
use super::faults::Outages;
use super::resource::{Resource, WHOLE, billionths};
use crate::record::Cause;

/// Slots and memory, which are taken together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Claim {
    /// How many slots.
    pub slots: u32,
    /// How much memory.
    pub memory: Bytes,
}

impl Claim {
    /// One slot and no memory.
    pub const SLOT: Claim = Claim { slots: 1, memory: Bytes::ZERO };

    /// Whether an empty VM of this group has room for it.
    pub fn fits(self, group: &VmGroup) -> bool {
        self.slots <= group.slots && self.memory <= group.memory
    }

    /// Whether `room` is enough for it.
    #[inline]
    pub fn is_within(self, room: Claim) -> bool {
        self.slots <= room.slots && self.memory <= room.memory
    }

    /// What is left after `taken`, and no less than nothing.
    #[inline]
    pub fn less(self, taken: Claim) -> Claim {
        Claim { slots: self.slots.saturating_sub(taken.slots), memory: self.memory - taken.memory }
    }
}

/// How far a lease has come.
#[derive(Clone, Copy, Debug)]
pub(super) enum Stage {
    Unleased,
    Booting {
        until: Time,
        event: EventId,
    },
    Running,
    /// Its autoscaler wants it gone, and may change its mind.
    Draining,
    /// The provider is taking it back.
    UnderNotice,
}

/// A VM as it is now.
#[derive(Clone, Debug)]
pub struct Vm {
    pub(super) free: Claim,
    /// What it has when nothing holds any of it.
    pub(super) capacity: Claim,
    pub(super) open: bool,
    pub(super) unseen_by: u8,
    pub(super) holds: Vec<HoldId>,
    pub(super) transfers: u32,
    pub(super) incarnation: u32,

    pub(super) processor: Resource,
    pub(super) disk: Resource,

    pub(super) stage: Stage,
    pub(super) leased_at: Time,
    pub(super) last_change: Cause,
    pub(super) outages: Outages,
}

impl Vm {
    pub(super) fn new(group: &VmGroup) -> Vm {
        Vm {
            free: Claim { slots: group.slots, memory: group.memory },
            capacity: Claim { slots: group.slots, memory: group.memory },
            open: false,
            unseen_by: 0,
            holds: Vec::new(),
            transfers: 0,
            incarnation: 0,
            processor: Resource::new(billionths(group.cores)),
            disk: Resource::new(WHOLE),
            stage: Stage::Unleased,
            leased_at: Time::ZERO,
            last_change: Cause::START,
            outages: Outages::default(),
        }
    }

    /// Whether it takes new work.
    #[inline]
    pub fn is_open(&self) -> bool {
        self.open
    }

    /// Whether it can send and receive: it is open, or closing.
    #[inline]
    pub fn is_up(&self) -> bool {
        self.open || (matches!(self.stage, Stage::Draining | Stage::UnderNotice) && !self.outages.is_down())
    }

    /// Whether it is being paid for.
    pub fn is_leased(&self) -> bool {
        !matches!(self.stage, Stage::Unleased)
    }

    /// Whether it has crashed, been taken back or found no room on a host, and is not yet there to be had again.
    pub fn is_faulty(&self) -> bool {
        self.outages.is_down()
    }

    /// When its latest lease began. It booted from then on, for its group's `boot`.
    pub fn leased_at(&self) -> Time {
        self.leased_at
    }

    /// When its boot will end, if it is booting.
    pub fn booting_until(&self) -> Option<Time> {
        match self.stage {
            Stage::Booting { until, .. } => Some(until),
            _ => None,
        }
    }

    /// Whether it is open and has room for `claim`.
    #[inline]
    pub fn can_hold(&self, claim: Claim) -> bool {
        self.open && claim.slots <= self.free.slots && claim.memory <= self.free.memory
    }

    /// The slots and memory that nothing holds, whether or not it is open.
    #[inline]
    pub fn free(&self) -> Claim {
        self.free
    }

    /// The slots and memory that work can hold: all but the memory that is set aside for the whole run.
    pub fn capacity(&self) -> Claim {
        self.capacity
    }

    /// Whether it has no hold and no transfer.
    pub fn is_idle(&self) -> bool {
        self.holds.is_empty() && self.transfers == 0
    }

    /// How often it has lost its contents. Data put there in an earlier life is gone.
    #[inline]
    pub fn incarnation(&self) -> u32 {
        self.incarnation
    }

    /// Whether it is not open now but may open, unless a further fault prevents it.
    pub fn may_open(&self) -> bool {
        !self.open && !self.outages.is_for_good()
    }

    pub(crate) fn has_holds(&self) -> bool {
        !self.holds.is_empty()
    }

    pub(crate) fn is_draining(&self) -> bool {
        matches!(self.stage, Stage::Draining)
    }
}
