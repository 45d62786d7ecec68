//! Dynamic provisioning, dynamic scheduling, after Malawski, Juve, Deelman and Nabrzyski (2012).

use std::collections::BTreeMap;

use cumulo_model::outcome::Metrics;
use cumulo_model::platform::{GroupId, VmGroup, VmId};
use cumulo_model::units::{Duration, Money};
use cumulo_model::{Problem, Time};
use cumulo_sim::workflow::{Controls, News, PlanView, ReadyTask, Scheduler};

use super::ensemble::{Ensemble, Parameters};
use super::planning::comparable;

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
    /// The on-demand groups that suit all workflows so far, each with the price of their work, until the cheapest is chosen.
    candidates: Option<Vec<(GroupId, Money)>>,
    /// The first workflow that did not suit them.
    misfit: Option<String>,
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

/// How long a lease may last after one more step, without costing more than that step does.
fn renewed(group: &VmGroup, paid: Duration) -> Duration {
    let increment = group.billing.increment.0.max(1);
    let steps = (paid + MINUTE).0.div_ceil(increment).max(group.billing.minimum.0 / increment);
    Duration(steps.saturating_mul(increment))
}

/// The time of whole VMs of a group that a workflow's tasks take, of those that the group may run.
pub(super) fn work_on(id: GroupId, view: &PlanView) -> Duration {
    let slots = view.platform().groups()[id].plannable_slots();
    let tasks = view.workflow().tasks.entries().filter(|&(task, _)| view.eligible_groups(task).contains(&id));
    tasks.map(|(task, asked)| view.runtime(task, id) * share(asked.cores, slots)).sum()
}

/// The part of a VM that a task takes.
pub(super) fn share(cores: u32, slots: u32) -> f64 {
    f64::from(cores.min(slots)) / f64::from(slots)
}

fn is_on_demand(id: GroupId, view: &PlanView) -> bool {
    view.platform().members(id).iter().next().is_some_and(|vm| view.is_on_demand(vm))
}

/// Whether each task has a VM in this group, or one that needs no lease of the scheduler's.
fn can_run(leased: Option<GroupId>, view: &PlanView) -> bool {
    let serves = |&id: &GroupId| Some(id) == leased || !is_on_demand(id, view);
    view.workflow().tasks.ids().all(|task| view.eligible_groups(task).iter().any(serves))
}

impl Dpds {
    pub fn new(parameters: Parameters) -> Dpds {
        Dpds {
            ensemble: Ensemble::new(parameters),
            candidates: None,
            misfit: None,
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

    /// The groups that it may yet choose, or the one that it has.
    pub fn candidates(&self) -> impl Iterator<Item = GroupId> {
        self.candidates.iter().flatten().map(|&(id, _)| id)
    }

    pub fn due(&self) -> Time {
        self.ensemble.due()
    }

    /// The unspent budget, and the worth of the time that is paid for and yet to come.
    pub fn money_left(&self, now: Time) -> Money {
        let unused = self.leases.values().map(|lease| Duration::between(now, lease.start + lease.paid)).sum();
        self.ensemble.limits.budget - self.spent + self.price_of(unused)
    }

    fn price_of(&self, time: Duration) -> Money {
        self.group.as_ref().map_or(Money::default(), |(_, group)| group.price * time)
    }

    /// Sets the money aside, if there is enough.
    fn pay(&mut self, amount: Money) -> bool {
        let can_pay = !(self.spent + amount).exceeds(self.ensemble.limits.budget);
        self.spent += if can_pay { amount } else { Money::default() };
        can_pay
    }

    fn lease(&mut self, id: GroupId, group: &VmGroup, controls: &mut Controls) -> bool {
        let paid = renewed(group, Duration::ZERO);
        let is_paid = controls.spare_vms(id).next().is_some() && self.pay(group.lease_cost(paid));
        let vm = is_paid.then(|| controls.lease(id)).flatten();
        self.leases.extend(vm.map(|vm| (vm, Lease { start: controls.now(), paid })));
        vm.is_some()
    }

    /// Chooses the group, and leases as many of its VMs as the budget pays for until the deadline.
    fn begin(&mut self, controls: &mut Controls) {
        self.size = Some(0);
        let cheapest = self.candidates.iter().flatten().min_by_key(|(_, price)| comparable(price.0));
        let Some(&(id, _)) = cheapest else { return };
        let group = controls.platform().groups()[id].clone();
        let Parameters { deadline, budget } = self.ensemble.limits;
        let each = group.price * deadline;
        let needed = (1..group.count).find(|&count| !budget.exceeds(Money(each.0 * f64::from(count))));
        let size = needed.filter(|_| each.0 > 0.0).unwrap_or(group.count) as usize;
        while self.leases.len() < size && self.lease(id, &group, controls) {}
        self.size = Some(size);
        self.candidates = Some(vec![(id, Money::default())]);
        self.group = Some((id, group));
    }

    /// Takes a lease that has ended off the books. It may have been billed for less than was set aside.
    fn forget(&mut self, vm: VmId, group: &VmGroup, now: Time) {
        if let Some(Lease { start, paid }) = self.leases.remove(&vm) {
            self.spent -= group.lease_cost(paid) - group.lease_cost(Duration::between(start, now).min(paid));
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
            if now < self.ensemble.due()
                && (position < kept || !is_idle)
                && self.pay(group.lease_cost(paid) - group.lease_cost(lease.paid))
            {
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
        if !self.ensemble.admit(view) {
            return Ok(false);
        }
        let groups = view.platform().groups();
        let on_demand =
            || groups.ids().filter(|&id| is_on_demand(id, view)).map(|id| (id, Money::default())).collect();
        let mut candidates: Vec<_> = self.candidates.clone().unwrap_or_else(on_demand);
        candidates.retain(|&(id, _)| can_run(Some(id), view));
        if candidates.is_empty() && !can_run(None, view) {
            self.misfit.get_or_insert_with(|| view.submission().name.clone());
            return Ok(false);
        }
        // A group that could run none of it is not the cheapest for that.
        let is_of_use = |id| view.workflow().tasks.ids().any(|task| view.eligible_groups(task).contains(&id));
        if self.candidates.is_none() && candidates.iter().any(|&(id, _)| is_of_use(id)) {
            candidates.retain(|&(id, _)| is_of_use(id));
        }
        for (id, price) in &mut candidates {
            *price += groups[*id].price * work_on(*id, view);
        }
        self.candidates = Some(candidates);
        Ok(true)
    }

    fn verdict(&self, _: &Metrics) -> Option<String> {
        self.misfit.as_ref().map(|name| {
            format!(
                "the scheduler leases from one group, which the first workflows decide, and so rejected `{name}`, whose \
                 tasks need another; `spss` and `epsm` lease from any"
            )
        })
    }

    fn priority(&mut self, task: &ReadyTask) -> Option<f64> {
        Some(-f64::from(task.terms().priority))
    }

    fn leases_vms(&self) -> bool {
        true
    }

    fn hear(&mut self, news: News, controls: &mut Controls) {
        self.ensemble.hear(news, controls);
        match news {
            News::WorkflowBegan(_) if self.size.is_none() => self.begin(controls),
            News::Dealt => {
                if let Some((id, group)) = self.group.clone() {
                    self.provision(id, &group, controls);
                }
            }
            _ => {}
        }
    }
}
