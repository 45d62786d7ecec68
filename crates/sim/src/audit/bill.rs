//! Dollars and joules: the bill and its shares are those of the leases, transfers and stores in the record.

use std::collections::BTreeMap;

use cumulo_model::outcome::Outcome;
use cumulo_model::platform::{DatacenterId, HostId, Node, Platform, VmId};
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{IdVec, Time};

use super::machines::Machines;
use super::{Verdict, require, require_metric};
use crate::record::{Entry, Event, HostChange, VmChange};
use crate::{HoldId, TransferId, Workload};

/// Dollars, or slot-seconds, for each workload.
type Shares = [f64; Workload::COUNT];

/// What has been used up to some time.
#[derive(Clone)]
struct Usage {
    /// The time that each VM was leased, and billed.
    leases: IdVec<VmId, (Duration, Duration)>,
    slot_seconds: IdVec<VmId, Shares>,
    /// The time that each host was on.
    hosts: IdVec<HostId, Duration>,
    egress: Shares,
    storage: Shares,
}

pub(super) struct Accounts<'a> {
    platform: &'a Platform,
    usage: Usage,
    leased_at: BTreeMap<VmId, Time>,
    on_since: BTreeMap<HostId, Time>,
    holds: BTreeMap<HoldId, (Workload, VmId, u32, Time)>,
    transfers: BTreeMap<TransferId, (Workload, Node, Node)>,
    stored: BTreeMap<(DatacenterId, Workload), (Bytes, Time)>,
    /// The entries that cost something since work last moved. A stuck run's bill ends somewhere among them.
    unsettled: Vec<Entry>,
}

impl<'a> Accounts<'a> {
    pub fn new(platform: &'a Platform) -> Accounts<'a> {
        let vms = platform.vms().len();
        let usage = Usage {
            leases: IdVec::filled(vms, Default::default()),
            slot_seconds: IdVec::filled(vms, Shares::default()),
            hosts: IdVec::filled(platform.hosts().count as usize, Duration::ZERO),
            egress: Shares::default(),
            storage: Shares::default(),
        };
        Accounts {
            platform,
            usage,
            leased_at: BTreeMap::new(),
            on_since: BTreeMap::new(),
            holds: BTreeMap::new(),
            transfers: BTreeMap::new(),
            stored: BTreeMap::new(),
            unsettled: Vec::new(),
        }
    }

    pub fn read(&mut self, entry: &Entry) {
        match entry.event {
            Event::WorkEnded { .. } | Event::LoadsEnded => self.settle(entry.time),
            Event::Timer | Event::WorkBegan { .. } | Event::StepBegan { .. } | Event::StepEnded { .. } => {}
            Event::Load { .. } | Event::Paced { .. } => {}
            _ => self.unsettled.push(*entry),
        }
    }

    fn settle(&mut self, until: Time) {
        for entry in std::mem::take(&mut self.unsettled).into_iter().filter(|entry| entry.time <= until) {
            match entry.event {
                Event::Vm { vm, change: VmChange::Leased } => drop(self.leased_at.insert(vm, entry.time)),
                Event::Vm { vm, change: VmChange::Released } => self.end_lease(vm, entry.time),
                Event::Host { host, change: HostChange::On } => drop(self.on_since.insert(host, entry.time)),
                Event::Host { host, change: HostChange::Asleep | HostChange::Down } => {
                    self.turn_off(host, entry.time)
                }
                Event::Held { hold, owner, vm, claim } => {
                    self.holds.insert(hold, (owner.workload, vm, claim.slots, entry.time));
                }
                Event::Released { hold, .. } => self.end_hold(hold, entry.time),
                Event::TransferBegan { transfer, owner, from, to, .. } => {
                    self.transfers.insert(transfer, (owner.workload, from, to));
                }
                Event::TransferEnded { transfer, sent, .. } => self.end_transfer(transfer, sent),
                Event::Stored { owner, datacenter, bytes } => {
                    *self.bill_store((datacenter, owner.workload), entry.time) += bytes;
                }
                Event::Freed { owner, datacenter, bytes } => {
                    *self.bill_store((datacenter, owner.workload), entry.time) -= bytes;
                }
                _ => {}
            }
        }
    }

    fn end_lease(&mut self, vm: VmId, now: Time) {
        if let Some(start) = self.leased_at.remove(&vm) {
            let length = Duration::between(start, now);
            self.usage.leases[vm].0 += length;
            self.usage.leases[vm].1 += self.platform.vm(vm).billing.billed(length);
        }
    }

    fn turn_off(&mut self, host: HostId, now: Time) {
        if let Some(start) = self.on_since.remove(&host) {
            self.usage.hosts[host] += Duration::between(start, now);
        }
    }

    fn end_hold(&mut self, hold: HoldId, now: Time) {
        if let Some((workload, vm, slots, start)) = self.holds.remove(&hold) {
            self.usage.slot_seconds[vm][workload as usize] +=
                f64::from(slots) * Duration::between(start, now).seconds();
        }
    }

    fn end_transfer(&mut self, transfer: TransferId, sent: Bytes) {
        let Some((workload, from, to)) = self.transfers.remove(&transfer) else { return };
        let [from, to] = [from, to].map(|node| self.platform.datacenter_of(node));
        if let Some(route) = self.platform.route(from, to).filter(|_| from != to) {
            self.usage.egress[workload as usize] += (route.egress_price * sent).0;
        }
    }

    fn bill_store(&mut self, key: (DatacenterId, Workload), now: Time) -> &mut Bytes {
        let (bytes, since) = self.stored.entry(key).or_default();
        let length = Duration::between(std::mem::replace(since, now), now);
        self.usage.storage[key.1 as usize] +=
            self.platform.datacenters()[key.0].storage_price.of(*bytes, length).0;
        bytes
    }

    /// Enters all that happened up to `until`, and ends there whatever is open.
    fn close(&mut self, until: Time) {
        // A transfer that is stalled for good ends later, but had sent its bytes by then.
        for entry in &mut self.unsettled {
            if matches!(entry.event, Event::TransferEnded { .. }) {
                entry.time = entry.time.min(until);
            }
        }
        self.settle(until);
        for vm in Vec::from_iter(self.leased_at.keys().copied()) {
            self.end_lease(vm, until);
        }
        for host in Vec::from_iter(self.on_since.keys().copied()) {
            self.turn_off(host, until);
        }
        for hold in Vec::from_iter(self.holds.keys().copied()) {
            self.end_hold(hold, until);
        }
        for key in Vec::from_iter(self.stored.keys().copied()) {
            self.bill_store(key, until);
        }
    }

    /// `host_joules` is the hosts' part of the energy, if that is known.
    pub fn check_totals(
        mut self,
        outcome: &Outcome,
        machines: &Machines,
        host_joules: Option<f64>,
        end: Time,
    ) -> Verdict {
        let metric = |name: &str| outcome.metrics.get(name).unwrap_or(0.0);
        let until = outcome.billed_until;
        let is_stuck = !outcome.unfinished.is_empty() && until.seconds() >= metric("makespan_s");
        require(until == end || is_stuck, || "the bill ends before the run".to_owned())?;
        self.close(until);
        let Usage { leases, slot_seconds, hosts, egress, storage } = &self.usage;
        let mut shares: Shares = std::array::from_fn(|at| egress[at] + storage[at]);
        // The record has no fees. Only the hybrid workload is charged any.
        shares[Workload::Hybrid as usize] += metric("fees_usd");
        let mut unused = 0.0;
        let platform = self.platform;
        let vms =
            leases.entries().map(|(vm, &(_, billed))| ((platform.vm(vm).price * billed).0, slot_seconds[vm]));
        let host_groups = platform.host_groups().map(|(site, group, members)| {
            let cost = members.iter().map(|host| (group.price * hosts[host]).0).sum();
            (cost, std::array::from_fn(|at| platform.vms_in(site).map(|vm| slot_seconds[vm][at]).sum()))
        });
        for (cost, each) in vms.chain(host_groups) {
            let held: f64 = each.iter().sum();
            if held == 0.0 {
                unused += cost;
                continue;
            }
            for (share, own) in shares.iter_mut().zip(each) {
                *share += cost * own / held;
            }
        }
        for workload in Workload::ALL {
            require_metric(outcome, &format!("cost.{}_usd", workload.name()), shares[workload as usize])?;
        }
        require_metric(outcome, "cost.unused_usd", unused)?;
        require_metric(outcome, "cost_usd", shares.iter().sum::<f64>() + unused)?;
        if metric("fees_usd") == 0.0 {
            require_metric(outcome, "egress_usd", egress.iter().sum())?;
            require_metric(outcome, "storage_usd", storage.iter().sum())?;
        }
        self.check_use(outcome, machines, host_joules)
    }

    fn check_use(&self, outcome: &Outcome, machines: &Machines, host_joules: Option<f64>) -> Verdict {
        let mut seconds = 0.0;
        let mut core_seconds = 0.0;
        let mut busy_core_seconds = 0.0;
        let mut joules = 0.0;
        let mut is_known = true;
        for (vm, &(leased, _)) in self.usage.leases.entries() {
            let group = self.platform.vm(vm);
            let busy = machines.busy_core_seconds(vm);
            is_known &= busy.is_some();
            let busy = busy.unwrap_or(0.0);
            seconds += leased.seconds();
            core_seconds += leased.seconds() * group.cores.cores();
            busy_core_seconds += busy;
            if let Some(power) = group.power {
                let drawn = power.idle.0 * leased.seconds()
                    + (power.full.0 - power.idle.0) * busy / group.cores.cores();
                joules += drawn * self.platform.datacenters()[group.datacenter].supply.pue;
            }
        }
        require_metric(outcome, "vm_hours", seconds / 3600.0)?;
        if core_seconds == 0.0 || !is_known {
            return Ok(());
        }
        require_metric(outcome, "utilization", busy_core_seconds / core_seconds)?;
        host_joules.map_or(Ok(()), |of_hosts| require_metric(outcome, "energy_j", joules + of_hosts))
    }
}
