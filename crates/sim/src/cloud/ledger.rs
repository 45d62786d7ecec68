//! The one bill: what has been used, what it costs, and each workload's share of that.

use std::ops::Range;

use cumulo_model::platform::{DatacenterId, GroupId, HostId, Platform, VmId};
use cumulo_model::units::{Bytes, Duration, Money};
use cumulo_model::{IdVec, Time};

use super::Cloud;
use crate::Workload;

/// An amount for each workload.
type Shares<T> = [T; Workload::COUNT];

/// The three parts of the bill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChargeKind {
    /// Leases of VMs, and hosts that are on.
    Compute,
    /// Bytes that left their datacenter.
    Egress,
    /// Room in stores.
    Storage,
}

impl ChargeKind {
    /// Its name in tables.
    pub fn name(self) -> &'static str {
        ["compute", "egress", "storage"][self as usize]
    }
}

/// One line of the bill.
#[derive(Clone, Debug, PartialEq)]
pub struct Charge {
    /// The part that it counts towards.
    pub kind: ChargeKind,
    /// What it is for: a group of VMs or hosts, a datacenter or a fee.
    pub item: String,
    /// How much.
    pub amount: Money,
}

/// What one VM has been leased and used for.
#[derive(Clone, Copy, Debug, Default)]
pub struct VmAccount {
    /// How many leases it has had.
    pub leases: u64,
    /// Their length.
    pub leased: Duration,
    /// Their length as it is billed.
    pub billed: Duration,
    /// The part of that within the time that a workload has asked to be metered.
    pub metered: Duration,
    /// When what was paid for its last lease runs out.
    pub paid_until: Time,
    slot_nanos: Shares<u128>,
}

impl VmAccount {
    /// A workload's part of the slot time that was held on the VM.
    pub fn share(&self, workload: Workload) -> f64 {
        let all: u128 = self.slot_nanos.iter().sum();
        if all == 0 { 0.0 } else { self.slot_nanos[workload as usize] as f64 / all as f64 }
    }
}

#[derive(Clone, Debug, Default)]
struct SiteAccount {
    egress: Money,
    has_sent_for_free: bool,
    storage: Money,
    /// What the store holds since `storage` was brought up to date.
    stored: Shares<Bytes>,
    stored_since: Time,
}

/// Every charge is entered here, and nowhere else.
#[derive(Clone, Debug)]
pub(super) struct Ledger {
    vms: IdVec<VmId, VmAccount>,
    sites: IdVec<DatacenterId, SiteAccount>,
    /// The seconds that each host has been on, once it is settled.
    hosts: IdVec<HostId, f64>,
    fees: Vec<Charge>,
    pub metered: Range<Time>,
    /// What has one payer: egress, and then storage and fees.
    egress: Shares<Money>,
    direct: Shares<Money>,
}

impl Ledger {
    pub fn new(platform: &Platform) -> Ledger {
        Ledger {
            vms: IdVec::filled(platform.vms().len(), VmAccount::default()),
            sites: IdVec::filled(platform.datacenters().len(), SiteAccount::default()),
            hosts: IdVec::default(),
            fees: Vec::new(),
            metered: Time::ZERO..Time::ZERO,
            egress: Shares::default(),
            direct: Shares::default(),
        }
    }

    pub fn add_lease(&mut self, vm: VmId, lease: Range<Time>, platform: &Platform) {
        let length = Duration::between(lease.start, lease.end);
        let billed = platform.vm(vm).billing.billed(length);
        let account = &mut self.vms[vm];
        account.leases += 1;
        account.leased += length;
        account.billed += billed;
        account.paid_until = lease.start + billed;
        account.metered +=
            Duration::between(lease.start.max(self.metered.start), account.paid_until.min(self.metered.end));
    }

    #[inline]
    pub fn add_hold(&mut self, vm: VmId, workload: Workload, slots: u32, length: Duration) {
        self.vms[vm].slot_nanos[workload as usize] += u128::from(slots) * u128::from(length.0);
    }

    #[inline]
    pub fn add_egress(&mut self, from: DatacenterId, workload: Workload, amount: Money) {
        self.sites[from].egress += amount;
        self.egress[workload as usize] += amount;
        // A hybrid workload has prices of its own for its data.
        self.sites[from].has_sent_for_free |= amount.0 == 0.0 && workload != Workload::Hybrid;
    }

    pub fn has_sent_for_free(&self, site: DatacenterId) -> bool {
        self.sites[site].has_sent_for_free
    }

    /// Bills a store up to `now`, and returns what each workload holds there, to be changed.
    pub fn stored(&mut self, datacenter: DatacenterId, now: Time, platform: &Platform) -> &mut Shares<Bytes> {
        let price = platform.datacenters()[datacenter].storage_price;
        let site = &mut self.sites[datacenter];
        let length = Duration::between(std::mem::replace(&mut site.stored_since, now), now);
        site.storage += price.of(site.stored.iter().copied().sum(), length);
        for (paid, &bytes) in self.direct.iter_mut().zip(&site.stored) {
            *paid += price.of(bytes, length);
        }
        &mut site.stored
    }
}

/// The bill as it would be if every lease ended at one time.
#[derive(Clone, Debug)]
pub struct Bill {
    /// That time.
    pub until: Time,
    /// The lines that are not 0.
    pub charges: Vec<Charge>,
    /// The part of them that is fees.
    pub fees: Money,
    /// Every VM.
    pub vms: IdVec<VmId, VmAccount>,
    /// The VMs on which nothing held a slot.
    pub unused: Money,
    shares: Shares<Money>,
}

impl Bill {
    /// The sum of its three parts.
    pub fn total(&self) -> Money {
        [ChargeKind::Compute, ChargeKind::Egress, ChargeKind::Storage]
            .map(|kind| self.part(kind))
            .into_iter()
            .sum()
    }

    /// The sum of one kind of line.
    pub fn part(&self, kind: ChargeKind) -> Money {
        self.charges.iter().filter(|line| line.kind == kind).map(|line| line.amount).sum()
    }

    /// A workload's share of the VMs, with its egress, storage and fees.
    pub fn share(&self, workload: Workload) -> Money {
        self.shares[workload as usize]
    }

    /// Shares each group of hosts out by the slot time held in its datacenter, and returns their lines.
    fn add_hosts<'a>(
        &mut self,
        seconds: &IdVec<HostId, f64>,
        platform: &'a Platform,
    ) -> Vec<(ChargeKind, &'a String, Money)> {
        let mut lines = Vec::new();
        // A rehearsal has no hosts.
        for (site, group, members) in
            platform.host_groups().filter(|entry| entry.1.price.0 > 0.0 && !seconds.is_empty())
        {
            let cost = Money(group.price.0 * members.iter().map(|host| seconds[host]).sum::<f64>() / 3600.0);
            let mut together = VmAccount::default();
            for vm in platform.vms_in(site) {
                for (sum, own) in together.slot_nanos.iter_mut().zip(self.vms[vm].slot_nanos) {
                    *sum += own;
                }
            }
            self.share_out(cost, &together);
            lines.push((ChargeKind::Compute, &group.name, cost));
        }
        lines
    }

    fn share_out(&mut self, cost: Money, account: &VmAccount) {
        if account.slot_nanos == [0; Workload::COUNT] {
            self.unused += cost;
        }
        for workload in Workload::ALL {
            self.shares[workload as usize] += Money(cost.0 * account.share(workload));
        }
    }

    /// The nanoseconds of a group's VMs, summed.
    pub(super) fn group_nanos(
        &self,
        group: GroupId,
        platform: &Platform,
        of: fn(&VmAccount) -> Duration,
    ) -> u128 {
        platform.members(group).iter().map(|vm| u128::from(of(&self.vms[vm]).0)).sum()
    }

    pub(super) fn lease_cost(&self, group: GroupId, platform: &Platform) -> Money {
        let billed = self.group_nanos(group, platform, |account| account.billed);
        Money(platform.groups()[group].price.0 * (billed as f64 / 3.6e12))
    }
}

impl Cloud {
    /// Adds a fee that no lease, transfer or store accounts for. Fees for the same item share a line.
    pub fn charge(&mut self, kind: ChargeKind, item: &str, amount: Money) {
        self.ledger.direct[self.caller as usize] += amount;
        match self.ledger.fees.iter_mut().find(|fee| fee.kind == kind && fee.item == item) {
            Some(fee) => fee.amount += amount,
            None => self.ledger.fees.push(Charge { kind, item: item.to_owned(), amount }),
        }
    }

    /// Has the bill say how much of each VM's paid time falls within `window`.
    pub(crate) fn meter_leases(&mut self, window: Range<Time>) {
        self.ledger.metered = window;
    }

    /// The bill so far. For a run that has ended stuck, it is the bill from when the last thing was under way.
    pub fn bill(&self) -> Bill {
        match &self.stall {
            Some(stall) if self.has_ended => self.draw_up(stall.ledger.clone(), stall.since),
            _ => self.draw_up(self.settled_ledger(), self.now),
        }
    }

    /// A transfer that is stalled for good is billed as the run ends, for the bytes that it sent before.
    pub(super) fn bill_late_egress(&mut self) {
        let Some(stall) = &mut self.stall else { return };
        stall.ledger.egress = self.ledger.egress;
        for (then, now) in stall.ledger.sites.iter_mut().zip(self.ledger.sites.iter()) {
            then.egress = now.egress;
        }
    }

    /// The ledger with the leases, holds and stores that are still open entered up to now.
    pub(super) fn settled_ledger(&self) -> Ledger {
        let mut ledger = self.ledger.clone();
        for (vm, state) in self.vms.entries().filter(|(_, state)| state.is_leased()) {
            ledger.add_lease(vm, state.leased_at..self.now, &self.platform);
            for occupant in self.occupants(vm) {
                let length = Duration::between(occupant.since, self.now);
                ledger.add_hold(vm, occupant.owner.workload, occupant.claim.slots, length);
            }
        }
        for datacenter in self.platform.datacenters().ids() {
            ledger.stored(datacenter, self.now, &self.platform);
        }
        ledger.hosts = self.host_seconds().collect();
        ledger
    }

    fn draw_up(&self, ledger: Ledger, until: Time) -> Bill {
        let platform = &*self.platform;
        let mut bill = Bill {
            until,
            charges: Vec::new(),
            fees: ledger.fees.iter().map(|fee| fee.amount).sum(),
            vms: ledger.vms,
            unused: Money::default(),
            shares: std::array::from_fn(|at| ledger.egress[at] + ledger.direct[at]),
        };
        for vm in platform.vms().iter() {
            let account = bill.vms[vm];
            if account.leases > 0 {
                bill.share_out(platform.vm(vm).price * account.billed, &account);
            }
        }
        let hosts = bill.add_hosts(&ledger.hosts, platform);
        let groups = platform.groups().entries();
        let leases =
            groups.map(|(id, group)| (ChargeKind::Compute, &group.name, bill.lease_cost(id, platform)));
        let sites = platform.datacenters().iter().zip(ledger.sites.iter());
        let egress = sites.clone().map(|(site, account)| (ChargeKind::Egress, &site.name, account.egress));
        let storage = sites.map(|(site, account)| (ChargeKind::Storage, &site.name, account.storage));
        let fees = ledger.fees.iter().map(|fee| (fee.kind, &fee.item, fee.amount));
        let lines =
            leases.chain(hosts).chain(egress).chain(storage).chain(fees).filter(|line| line.2.0 != 0.0);
        bill.charges =
            lines.map(|(kind, item, amount)| Charge { kind, item: item.clone(), amount }).collect();
        bill
    }
}
