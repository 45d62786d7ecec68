//! What single workflows have cost: each lease is split by the slot time that was held on it.

use std::collections::BTreeMap;

use cumulo_model::outcome::Table;
use cumulo_model::platform::VmId;
use cumulo_model::units::{Duration, Money};
use cumulo_model::{IdVec, Time};

use super::Cloud;
use crate::Workload;
use crate::record::Owner;

/// One way to share the bill among workflows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SplitId(usize);

#[derive(Clone, Debug)]
struct Split {
    /// The first workflow of each payer, who pays for all up to the next one's.
    firsts: Vec<u32>,
    paid: Vec<Money>,
    /// Each payer's slot-nanoseconds in each VM's current lease.
    held: IdVec<VmId, BTreeMap<usize, u128>>,
}

impl Split {
    #[inline]
    fn payer(&self, workflow: u32) -> usize {
        self.firsts.partition_point(|&first| first <= workflow) - 1
    }
}

/// It stands apart from the ledger, which is copied whenever a bill is drawn up.
#[derive(Clone, Debug, Default)]
pub(super) struct Tabs {
    splits: Vec<Split>,
    /// All workloads' slot-nanoseconds in each VM's current lease, if there is a split.
    held: IdVec<VmId, u128>,
    /// The leases that have ended, if tables are wanted or this is a rehearsal.
    leases: Vec<(Time, VmId, Time)>,
}

impl Tabs {
    #[inline]
    pub fn add_hold(&mut self, vm: VmId, owner: Owner, slots: u32, length: Duration) {
        if self.splits.is_empty() {
            return;
        }
        let nanos = u128::from(slots) * u128::from(length.0);
        self.held[vm] += nanos;
        if owner.workload == Workload::Workflows {
            for split in &mut self.splits {
                let payer = split.payer(owner.tag.id);
                *split.held[vm].entry(payer).or_default() += nanos;
            }
        }
    }

    #[inline]
    pub fn add_egress(&mut self, owner: Owner, amount: Money) {
        if owner.workload == Workload::Workflows {
            for split in &mut self.splits {
                let payer = split.payer(owner.tag.id);
                split.paid[payer] += amount;
            }
        }
    }
}

impl Cloud {
    /// Shares the bill among payers, each of whom is known by the first of its workflows. Call it at the start.
    pub(crate) fn split_bill(&mut self, firsts: Vec<u32>) -> SplitId {
        let vms = self.platform.vms().len();
        let paid = vec![Money::default(); firsts.len()];
        self.tabs.held = IdVec::filled(vms, 0);
        self.tabs.splits.push(Split { firsts, paid, held: IdVec::filled(vms, BTreeMap::new()) });
        SplitId(self.tabs.splits.len() - 1)
    }

    /// What each payer owes for its egress, and for the leases that have ended.
    pub(crate) fn paid(&self, split: SplitId) -> &[Money] {
        &self.tabs.splits[split.0].paid
    }

    /// Each lease that has ended, with its start and end, in a rehearsal.
    pub(crate) fn ended_leases(&self) -> impl Iterator<Item = (VmId, (Time, Time))> {
        self.tabs.leases.iter().map(|&(start, vm, end)| (vm, (start, end)))
    }

    /// The slot-nanoseconds that have been held in a VM's current lease, and that the work on it should yet hold.
    pub(crate) fn slot_nanos(&self, vm: VmId) -> u128 {
        let running = self
            .occupants(vm)
            .map(|each| u128::from(each.claim.slots) * u128::from(each.until.nanos_since(each.since)));
        self.tabs.held.get(vm.0 as usize).copied().unwrap_or(0) + running.sum::<u128>()
    }

    /// Shares out a lease that ends now.
    pub(super) fn close_tab(&mut self, vm: VmId) {
        let start = self.vms[vm].leased_at;
        if self.details || self.rehearsing {
            self.tabs.leases.push((start, vm, self.now));
        }
        if self.tabs.splits.is_empty() {
            return;
        }
        let end = self.stalled_since().filter(|_| self.has_ended).unwrap_or(self.now);
        let cost = self.platform.vm(vm).lease_cost(Duration::between(start, end));
        let all = std::mem::take(&mut self.tabs.held[vm]).max(1) as f64;
        for split in &mut self.tabs.splits {
            for (payer, nanos) in std::mem::take(&mut split.held[vm]) {
                split.paid[payer] += Money(cost.0 * (nanos as f64 / all));
            }
        }
    }

    /// Every lease up to the end of the bill, by its start.
    pub(super) fn lease_table(&self, until: Time) -> Table {
        let mut leases = self.tabs.leases.clone();
        leases.sort_unstable();
        let mut table = Table::new("leases", &["vm", "start_s", "end_s", "usd"]);
        for (start, vm, end) in leases.into_iter().filter(|lease| lease.0 <= until) {
            let end = end.min(until);
            let cost = self.platform.vm(vm).lease_cost(Duration::between(start, end));
            table.push([self.platform.vm_name(vm).into(), start.into(), end.into(), cost.0.into()]);
        }
        table
    }
}
