//! Dynamic provisioning, dynamic scheduling, after Malawski, Juve, Deelman and Nabrzyski (2012).

use std::collections::BTreeMap;

use cumulo_model::platform::{GroupId, VmGroup, VmId};
use cumulo_model::units::{Duration, Money};
use cumulo_model::{Problem, Time};
use cumulo_sim::workflow::{Controls, News, PlanView, ReadyTask, Scheduler};

use super::ensemble::{Ensemble, Parameters};

/// Below this share of busy slots VMs are released, and above the other they are leased back.
const LOW: f64 = 0.7;
const HIGH: f64 = 0.9;
/// VMs are paid for in steps of at least this, and leased back no more often.
const MINUTE: Duration = Duration(60_000_000_000);

#[derive(Clone, Copy)]
struct Lease {
    start: Time,
    paid: Duration,
}

impl Lease {
    /// When it must be renewed or ended. Work that fills the paid time may end a little after it, by rounding.
    fn end(self) -> Time {
        self.start + self.paid + self.paid.rounding()
    }
}

#[derive(Clone)]
pub(super) struct Dpds {
    ensemble: Ensemble,
    /// The group that it leases from, if there is one on demand.
    group: Option<(GroupId, VmGroup)>,
    /// How many VMs it began with, once it has.
    size: Option<usize>,
    leases: BTreeMap<VmId, Lease>,
    spent: Money,
    next_growth: Time,
    next_wake: Time,
}

pub(super) fn build(parameters: Parameters) -> Result<Box<dyn Scheduler>, Problem> {
    Ok(Box::new(Dpds::new(parameters)))
}

/// The paid time of a lease after one more step.
fn renewed(group: &VmGroup, paid: Duration) -> Duration {
    group.billing.billed(paid + MINUTE)
}

impl Dpds {
    pub fn new(parameters: Parameters) -> Dpds {
        Dpds {
            ensemble: Ensemble::new(parameters),
            group: None,
            size: None,
            leases: BTreeMap::new(),
            spent: Money::default(),
            next_growth: Time::ZERO,
            next_wake: Time::ZERO,
        }
    }

    pub fn group(&self) -> Option<&(GroupId, VmGroup)> {
        self.group.as_ref()
    }

    /// The unspent budget, and the worth of the time that is paid for and yet to come.
    pub fn money_left(&self, now: Time) -> Money {
        let unused = self.leases.values().map(|lease| Duration::between(now, lease.start + lease.paid)).sum();
        self.ensemble.limits.budget - self.spent + self.price_of(unused)
    }

    fn price_of(&self, time: Duration) -> Money {
        self.group.as_ref().map_or(Money::default(), |(_, group)| group.price * time)
    }

    fn can_pay(&self, time: Duration) -> bool {
        !(self.spent + self.price_of(time)).exceeds(self.ensemble.limits.budget)
    }

    fn lease(&mut self, id: GroupId, group: &VmGroup, controls: &mut Controls) -> bool {
        let paid = renewed(group, Duration::ZERO);
        let Some(vm) = self.can_pay(paid).then(|| controls.lease(id)).flatten() else { return false };
        self.spent += self.price_of(paid);
        self.leases.insert(vm, Lease { start: controls.now(), paid });
        true
    }

    /// Takes a lease that has ended off the books. It may have been billed for less than was set aside.
    fn forget(&mut self, vm: VmId, group: &VmGroup, now: Time) {
        if let Some(Lease { start, paid }) = self.leases.remove(&vm) {
            self.spent -= self.price_of(paid - group.billing.billed(Duration::between(start, now)));
        }
    }

    fn provision(&mut self, id: GroupId, group: &VmGroup, controls: &mut Controls) {
        let now = controls.now();
        let is_lost = |&(&vm, lease): &(&VmId, &Lease)| controls.vm(vm).leased_at != Some(lease.start);
        for vm in Vec::from_iter(self.leases.iter().filter(is_lost).map(|(&vm, _)| vm)) {
            self.forget(vm, group, now);
        }
        let held: u64 =
            self.leases.keys().map(|&vm| u64::from(group.slots - controls.vm(vm).free.slots)).sum();
        let slots = self.leases.len() as f64 * f64::from(group.slots);
        let busy = if self.leases.is_empty() { 1.0 } else { held as f64 / slots };
        self.renew(group, busy < LOW, controls);
        let has_work = self.ensemble.has_work() && now < self.ensemble.due();
        let wants_more =
            has_work && (busy > HIGH || self.leases.is_empty()) && Some(self.leases.len()) < self.size;
        if wants_more && now >= self.next_growth && self.lease(id, group, controls) {
            self.next_growth = now + MINUTE;
        }
        let growth = Some(self.next_growth).filter(|&time| wants_more && time > now);
        let wake = self.leases.values().map(|lease| lease.end()).chain(growth).min();
        if let Some(wake) = wake.filter(|&wake| self.next_wake <= now || wake < self.next_wake) {
            self.next_wake = wake;
            controls.wake_at(wake);
        }
    }

    /// Pays on for the VMs whose time is up, the busy ones first, or ends their leases.
    fn renew(&mut self, group: &VmGroup, is_slack: bool, controls: &mut Controls) {
        let now = controls.now();
        let ending = self.leases.iter().filter(|(_, lease)| lease.end() <= now);
        let mut ending: Vec<_> = ending.map(|(&vm, &lease)| (controls.vm(vm).is_idle, vm, lease)).collect();
        if ending.is_empty() {
            return;
        }
        ending.sort_by_key(|&(is_idle, vm, _)| (is_idle, vm));
        let idle = self.leases.keys().filter(|&&vm| controls.vm(vm).is_idle).count();
        let kept = ending.len().saturating_sub(if is_slack { idle.div_ceil(2) } else { 0 });
        for (position, (is_idle, vm, lease)) in ending.into_iter().enumerate() {
            let paid = renewed(group, lease.paid);
            if now < self.ensemble.due() && (position < kept || !is_idle) && self.can_pay(paid - lease.paid) {
                self.spent += self.price_of(paid - lease.paid);
                self.leases.insert(vm, Lease { paid, ..lease });
            } else {
                controls.terminate(vm);
                self.forget(vm, group, now);
            }
        }
    }
}

impl Scheduler for Dpds {
    fn admit(&mut self, view: &PlanView) -> Result<bool, Problem> {
        let platform = view.platform();
        if self.size.is_none() {
            let on_demand = view.common_groups().filter(|&id| view.is_on_demand(platform.members(id).first));
            let price_of_work =
                |group: &VmGroup| (group.price.0 / group.speed / group.cores.cores()).to_bits();
            let best = on_demand.min_by_key(|&id| price_of_work(&platform.groups()[id]));
            self.group = best.map(|id| (id, platform.groups()[id].clone()));
        }
        Ok(self.ensemble.admit(view))
    }

    fn priority(&mut self, task: &ReadyTask) -> Option<f64> {
        Some(-f64::from(task.terms().priority))
    }

    fn leases_vms(&self) -> bool {
        true
    }

    fn hear(&mut self, news: News, controls: &mut Controls) {
        self.ensemble.hear(news, controls);
        if !matches!(news, News::WorkflowBegan(_) | News::Dealt) {
            return;
        }
        let Some((id, group)) = self.group.clone() else { return };
        if self.size.is_none() && news != News::Dealt {
            let Parameters { deadline, budget } = self.ensemble.limits;
            let each = group.price * deadline;
            let needed = (1..group.count).find(|&count| !budget.exceeds(Money(each.0 * f64::from(count))));
            let size = needed.filter(|_| each.0 > 0.0).unwrap_or(group.count) as usize;
            self.size = Some(size);
            while self.leases.len() < size && self.lease(id, &group, controls) {}
        } else if news == News::Dealt {
            self.provision(id, &group, controls);
        }
    }
}
