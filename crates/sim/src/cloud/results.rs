//! The metrics that every run has, whatever its workloads.

use cumulo_model::metric::{cloud as metric, hosts};
use cumulo_model::outcome::{Outcome, Table};
use cumulo_model::platform::{DatacenterId, GroupId};
use cumulo_model::units::{Duration, Money};
use cumulo_model::{IdVec, Time};

use super::hosts::HostTotals;
use super::ledger::Ledger;
use super::resource::WHOLE;
use super::{Bill, ChargeKind, Cloud, Leasing};
use crate::Workload;
use crate::record::Event;

/// A group's core-seconds.
struct Use {
    busy: f64,
    leased: f64,
    billed: f64,
}

/// How things stood when the last thing was under way. Finding out that a run is stuck takes time on the clock,
/// which must not show in its results.
#[derive(Clone, Debug)]
pub(super) struct Stall {
    pub since: Time,
    pub ledger: Ledger,
    pub hosts: HostTotals,
    crashes: u64,
    reclaims: u64,
}

impl Cloud {
    /// Notes that nothing is under way. Returns whether that is new.
    pub(crate) fn begin_stall(&mut self) -> bool {
        let is_new = self.stall.is_none();
        if is_new {
            let stall = Stall {
                since: self.now,
                ledger: self.settled_ledger(),
                hosts: self.host_totals(),
                crashes: self.faults.crashes,
                reclaims: self.faults.reclaims,
            };
            self.stall = Some(Box::new(stall));
        }
        is_new
    }

    #[inline]
    pub(crate) fn end_stall(&mut self) {
        self.stall = None;
    }

    /// When the last thing was under way, if nothing is.
    pub(crate) fn stalled_since(&self) -> Option<Time> {
        self.stall.as_ref().map(|stall| stall.since)
    }

    /// From time 0 to the last completion of any work or transfer.
    pub fn makespan(&self) -> Duration {
        Duration::between(Time::ZERO, self.last_completion.0)
    }

    /// Stops whatever is left, ends every lease and closes the record.
    pub(crate) fn shut_down(&mut self) {
        self.has_ended = true;
        self.release_all_holds();
        self.cancel_all_transfers();
        self.bill_late_egress();
        self.close_hosts();
        for vm in self.platform.vms().iter() {
            self.end_lease(vm);
        }
        let makespan = self.makespan();
        self.note(self.last_completion.1, || Event::End { makespan });
    }

    pub(crate) fn report(&self, outcome: &mut Outcome) {
        outcome.metrics.set(&metric::MAKESPAN, self.makespan().seconds());
        let bill = self.bill();
        outcome.billed_until = bill.until;
        self.report_bill(&bill, outcome);
        outcome.metrics.set(&metric::NETWORK_BYTES, (self.network.bytes + self.migration_bytes()).0 as f64);
        outcome.metrics.set(&metric::WAN_BYTES, self.network.wan_bytes.0 as f64);
        self.report_use(&bill, outcome);
        self.report_faults(outcome);
        outcome.metrics.set(&metric::EVENTS, self.events as f64);
        outcome.unlimited = self.platform.unlimited();
        outcome.warnings.extend(self.platform.egress_warning(|site| self.ledger.has_sent_for_free(site)));
        if self.details {
            outcome.tables.push(self.lease_table(bill.until));
            outcome.figures.extend(self.store_figure());
        }
    }

    fn report_bill(&self, bill: &Bill, outcome: &mut Outcome) {
        let kinds = [ChargeKind::Compute, ChargeKind::Egress, ChargeKind::Storage];
        let total: Money = kinds.into_iter().map(|kind| bill.part(kind)).sum();
        outcome.metrics.set(&metric::COST, total.0);
        outcome.metrics.set(&metric::COMPUTE, bill.part(ChargeKind::Compute).0);
        outcome.metrics.set(&metric::EGRESS, bill.part(ChargeKind::Egress).0);
        outcome.metrics.set(&metric::STORAGE, bill.part(ChargeKind::Storage).0);
        if bill.fees.0 > 0.0 {
            outcome.metrics.set(&metric::FEES, bill.fees.0);
        }
        for workload in Workload::ALL {
            let share = match workload {
                Workload::Workflows => &metric::COST_WORKFLOWS,
                Workload::Tenants => &metric::COST_TENANTS,
                Workload::Hybrid => &metric::COST_HYBRID,
                Workload::MapReduce => &metric::COST_MAPREDUCE,
                Workload::Index => &metric::COST_INDEX,
            };
            outcome.metrics.set(share, bill.share(workload).0);
        }
        outcome.metrics.set(&metric::COST_UNUSED, bill.unused.0);
        if self.is_shared() {
            let share = |&workload: &Workload| (workload.name(), bill.share(workload));
            outcome.summary.bill_shares = self.workloads.iter().map(share).collect();
        }
        if self.details {
            let mut table = Table::new("bill", &["kind", "item", "usd"]);
            for line in &bill.charges {
                table.push([line.kind.name().into(), line.item.as_str().into(), line.amount.0.into()]);
            }
            outcome.tables.push(table);
        }
    }

    fn use_of(&self, id: GroupId, bill: &Bill) -> Use {
        let cores = self.platform.groups()[id].cores;
        let busy: u128 =
            self.platform.members(id).iter().map(|vm| self.vms[vm].processor.busy_until(self.now)).sum();
        let core_seconds = |nanos: u128| (nanos * u128::from(cores.0)) as f64 / 1e12;
        let leased = core_seconds(bill.group_nanos(id, &self.platform, |account| account.leased));
        let billed = core_seconds(bill.group_nanos(id, &self.platform, |account| account.billed));
        Use { busy: (busy / u128::from(WHOLE / 1000)) as f64 / 1e12, leased, billed }
    }

    fn report_use(&self, bill: &Bill, outcome: &mut Outcome) {
        let mut busy = 0.0;
        let mut leased = 0.0;
        let mut idle_cost = 0.0;
        let mut energy: IdVec<_, _> =
            self.platform.datacenters().ids().map(|site| self.host_energy(site)).collect();
        let mut hours = [&metric::VM_HOURS_RESERVED, &metric::VM_HOURS_ON_DEMAND, &metric::VM_HOURS_SPOT]
            .map(|kind| (kind, None));
        for (id, group) in self.platform.groups().entries() {
            let used = self.use_of(id, bill);
            busy += used.busy;
            leased += used.leased;
            if used.billed > 0.0 {
                idle_cost += bill.lease_cost(id, &self.platform).0 * (1.0 - used.busy / used.billed).max(0.0);
            }
            if let Some(power) = group.power {
                let core_joules = power.idle.0 * used.leased + (power.full.0 - power.idle.0) * used.busy;
                *energy[group.datacenter].get_or_insert(0.0) += core_joules / group.cores.cores();
            }
            let kind =
                if group.spot.is_some() { 2 } else { usize::from(self.leasing(id) != Leasing::Always) };
            let nanos = bill.group_nanos(id, &self.platform, |account| account.leased);
            *hours[kind].1.get_or_insert(0.0) += nanos as f64 / 3.6e12;
        }
        let utilization = if leased > 0.0 { busy / leased } else { 0.0 };
        outcome.metrics.set(&metric::UTILIZATION, utilization);
        outcome.metrics.set(&metric::IDLE, idle_cost);
        let total_hours: f64 = hours.iter().filter_map(|kind| kind.1).sum();
        outcome.metrics.set(&metric::VM_HOURS, total_hours);
        if hours[1..].iter().any(|kind| kind.1.is_some()) {
            for (kind, hours) in hours {
                outcome.metrics.set(kind, hours.unwrap_or(0.0));
            }
            outcome
                .metrics
                .set(&metric::LEASES, bill.vms.iter().map(|account| account.leases).sum::<u64>() as f64);
        }
        let joules = self.report_energy(&energy, outcome);
        self.report_hosts(joules, outcome);
    }

    /// Takes what the equipment of each datacenter drew, and returns `energy_j`, if any has `power`.
    fn report_energy(&self, drawn: &IdVec<DatacenterId, Option<f64>>, outcome: &mut Outcome) -> Option<f64> {
        let platform = &self.platform;
        let pues = platform.datacenters().iter().map(|site| site.supply.pue);
        let joules = drawn
            .iter()
            .zip(pues.clone())
            .filter_map(|(joules, pue)| Some((*joules)? * pue))
            .reduce(|a, b| a + b)?;
        outcome.metrics.set(&metric::ENERGY, joules);
        if self.hosts.is_active || pues.clone().any(|pue| pue != 1.0) {
            outcome.metrics.set(&hosts::IT_ENERGY, drawn.iter().flatten().sum());
        }
        let vms = platform.groups().iter().filter(|group| !platform.has_hosts(group.datacenter));
        let vms = vms.map(|group| (&group.name, group.count, group.power.is_some()));
        let hosts =
            platform.host_groups().map(|(_, group, _)| (&group.name, group.count, group.power.is_some()));
        if let Some((name, ..)) = vms.chain(hosts).find(|&(_, count, has_power)| count > 0 && !has_power) {
            outcome.warnings.push(format!("the energy leaves out groups without `power`, such as `{name}`"));
        }
        Some(joules)
    }

    fn report_faults(&self, outcome: &mut Outcome) {
        let crashes = self.stall.as_ref().map_or(self.faults.crashes, |stall| stall.crashes);
        let reclaims = self.stall.as_ref().map_or(self.faults.reclaims, |stall| stall.reclaims);
        if self.faults.exist() {
            outcome.metrics.set(&metric::VM_CRASHES, crashes as f64);
        }
        if self.platform.groups().iter().any(|group| group.spot.is_some()) {
            outcome.metrics.set(&metric::SPOT_RECLAIMS, reclaims as f64);
        }
    }
}
