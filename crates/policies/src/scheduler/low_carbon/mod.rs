//! HEFT in the datacenter and at the time that emit least within the deadline, with the carbon series as a forecast.

mod emissions;

use std::collections::BTreeSet;

use cumulo_model::metric::workflows as metric;
use cumulo_model::outcome::Metrics;
use cumulo_model::platform::{DatacenterId, GroupId, Platform, VmId};
use cumulo_model::units::Duration;
use cumulo_model::workflow::{Submission, TaskId};
use cumulo_model::{Problem, Time, interrupt};
use cumulo_sim::workflow::{Plan, PlanView, Rehearsal, Repair, Scheduler, Terms};
use schemars::JsonSchema;
use serde::Deserialize;

use super::heft;
use super::limits::{Aim, KEEP_TO_PLAN};
use super::planning::{PartialSchedule, Placing, Pools, comparable};
use emissions::{Draws, vm_draw};

/// The delays that are estimated: this many evenly spaced, and those that align with as many of a series' changes.
const DELAYS: u32 = 48;
/// The most delays that are rehearsed for each datacenter. All but the first are for when other work is in the way.
const REHEARSALS: usize = 8;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Parameters {
    /// The longest that each workflow may take from its start, such as `12 h`. Default: the workflow's own `deadline`.
    deadline: Option<Duration>,
    /// The share of a plan's length that it keeps in hand before the deadline, beside twice the workflow's `noise`.
    margin: f64,
    /// Counts what idle hosts and fixed VMs emit while it waits. Turn it off if other work keeps the run going anyway.
    count_idle: bool,
}

impl Default for Parameters {
    fn default() -> Parameters {
        Parameters { deadline: None, margin: 0.1, count_idle: true }
    }
}

#[derive(Clone)]
struct LowCarbon(Parameters);

pub(super) fn build(parameters: Parameters) -> Result<Box<dyn Scheduler>, Problem> {
    if !(0.0..=100.0).contains(&parameters.margin) {
        return Err(Problem::new("`margin` must be from 0 to 100"));
    }
    Ok(Box::new(LowCarbon(parameters)))
}

/// A plan that has been rehearsed and is in time.
struct Trial {
    plan: Plan,
    rehearsal: Rehearsal,
    grams: f64,
}

struct Search<'a> {
    view: &'a PlanView<'a>,
    pools: Pools,
    order: Vec<TaskId>,
    draws: Draws<'a>,
    terms: Terms,
    margin: f64,
}

/// What no rehearsal sees: how many times as long hosts may make a plan, by sharing their cores or by lacking room
/// for its VMs, and how long one may take to wake.
fn hold_ups(plan: &Plan, platform: &Platform) -> (f64, Duration) {
    let vms: BTreeSet<VmId> = plan.assignments.iter().map(|step| step.vm).collect();
    let mut stretch = 1.0_f64;
    let mut wake = Duration::ZERO;
    for (id, site) in platform.datacenters().entries() {
        let hosting = &site.hosting;
        let here = vms.iter().map(|&vm| platform.vm(vm)).filter(|group| group.datacenter == id);
        let asked: f64 = here.map(|group| group.size()).sum();
        let mut room = 0.0_f64;
        for group in hosting.groups.iter().filter(|group| group.count > 0 && asked > 0.0) {
            room += f64::from(group.count) * group.size() * hosting.cpu_overcommit.min(1.0);
            stretch = stretch.max(hosting.cpu_overcommit.min(asked / group.size()));
            if group.sleep().is_some() {
                wake = wake.max(group.wake);
            }
        }
        if room > 0.0 {
            stretch = stretch.max((asked / room - 1e-9).ceil());
        }
    }
    (stretch, wake)
}

impl Search<'_> {
    /// HEFT's plan from `start` on, within `site` as far as the tasks may run there.
    fn plan(&self, site: Option<DatacenterId>, start: Time) -> Plan {
        let platform = self.view.platform();
        let is_held = start > self.view.now();
        let mut schedule = PartialSchedule::new(self.view, &self.pools, Placing::Insert);
        for vm in platform.vms().iter().filter(|_| is_held) {
            schedule.hold_until(vm, self.view.vm_up_if_leased_at(vm, start));
        }
        let mut plan = heft::plan_on(schedule, &self.order, |vm| {
            site.is_none_or(|site| platform.vm(vm).datacenter == site)
        });
        if is_held {
            // The other tasks wait for these, and their VMs are still leased just in time.
            let first =
                plan.assignments.iter().filter(|step| self.view.workflow().dag.parents(step.task).is_empty());
            plan.lease_times = first.map(|step| (step.vm, start)).collect();
        }
        plan
    }

    /// When a plan that begins at `start` should have ended, with the margin.
    fn safe_finish(&self, start: Time, plan: &Plan, rehearsal: &Rehearsal) -> Time {
        let length = Duration::between(start, rehearsal.finish);
        let (stretch, wake) = hold_ups(plan, self.view.platform());
        rehearsal.finish + length * (stretch - 1.0) + (length * self.margin).max(wake)
    }

    fn trial(&self, site: Option<DatacenterId>, start: Time) -> Option<Trial> {
        interrupt::poll();
        let plan = self.plan(site, start);
        let rehearsal = self.view.rehearse(&plan).ok()?;
        let grams = self.draws.profile(&plan, &rehearsal).grams(Duration::ZERO);
        let is_in_time = self.terms.lateness(self.safe_finish(start, &plan, &rehearsal)) == Duration::ZERO;
        is_in_time.then_some(Trial { plan, rehearsal, grams })
    }

    /// The delays that a plan for now could bear, with what it would then emit, the least first.
    fn delays(&self, prompt: &Trial) -> Vec<(Duration, f64)> {
        let platform = self.view.platform();
        let now = self.view.now();
        let finish = prompt.rehearsal.finish;
        let slack =
            Duration::between(self.safe_finish(now, &prompt.plan, &prompt.rehearsal), self.terms.due());
        let mut delays: BTreeSet<Duration> =
            (1..=DELAYS).map(|step| slack * (f64::from(step) / f64::from(DELAYS))).collect();
        let sites: BTreeSet<_> =
            prompt.plan.assignments.iter().map(|step| platform.vm(step.vm).datacenter).collect();
        for series in sites.into_iter().filter_map(|site| platform.datacenters()[site].supply.carbon.as_ref())
        {
            for edge in [now, finish] {
                let changes = std::iter::successors(Some(edge), |&time| {
                    (time < Time::NEVER).then(|| series.step_at(time).1)
                });
                delays.extend(changes.take(DELAYS as usize).map(|change| Duration::between(edge, change)));
            }
        }
        let profile = self.draws.profile(&prompt.plan, &prompt.rehearsal);
        let bearable = delays.into_iter().filter(|&delay| delay > Duration::ZERO && delay <= slack);
        let mut delays: Vec<_> = bearable.map(|delay| (delay, profile.grams(delay))).collect();
        delays.sort_by_key(|&(_, grams)| comparable(grams));
        delays
    }

    /// Of those that emit least, the one that was found first: HEFT's own plan, if none beats it.
    fn best(&self, sites: &BTreeSet<DatacenterId>) -> Option<Trial> {
        let now = self.view.now();
        let mut best: Option<Trial> = None;
        let beats = |grams: f64, best: &Option<Trial>| {
            best.as_ref().is_none_or(|best| grams < best.grams * (1.0 - 1e-9))
        };
        let single_sites = sites.iter().copied().map(Some).filter(|_| sites.len() > 1);
        for site in [None].into_iter().chain(single_sites) {
            let Some(prompt) = self.trial(site, now) else { continue };
            let delays = if self.terms.deadline.is_some() { self.delays(&prompt) } else { Vec::new() };
            if beats(prompt.grams, &best) {
                best = Some(prompt);
            }
            for (delay, estimate) in delays.into_iter().take(REHEARSALS) {
                if !beats(estimate, &best) {
                    break;
                }
                best = self.trial(site, now + delay).filter(|trial| beats(trial.grams, &best)).or(best);
            }
        }
        best
    }
}

/// The datacenters that the workflow may run in. One whose emissions were not known would look clean.
fn sites(view: &PlanView) -> Result<BTreeSet<DatacenterId>, Problem> {
    let platform = view.platform();
    let groups: BTreeSet<GroupId> =
        view.workflow().tasks.ids().flat_map(|task| view.eligible_groups(task)).copied().collect();
    let site_of = |id: GroupId| {
        let group = &platform.groups()[id];
        let site = &platform.datacenters()[group.datacenter];
        if site.supply.carbon.is_none() {
            return Err(Problem::new(format!(
                "`low-carbon` needs the `carbon` of the datacenter `{}`",
                site.name
            )));
        }
        match vm_draw(id, platform) {
            Some(_) => Ok(group.datacenter),
            None => Err(Problem::new(format!(
                "`low-carbon` needs the `power` of `{}`, or of a host that it fits",
                group.name
            ))),
        }
    };
    groups.into_iter().map(site_of).collect()
}

impl Scheduler for LowCarbon {
    fn plan(&mut self, view: &PlanView) -> Result<Option<Plan>, Problem> {
        let Parameters { deadline, margin, count_idle } = self.0;
        let sites = sites(view)?;
        let pools = Pools::new(view);
        let search = Search {
            view,
            order: heft::order(view, &pools),
            pools,
            draws: Draws::new(view, count_idle),
            terms: Aim { deadline }.terms(view),
            margin: margin + 2.0 * view.submission().noise,
        };
        Ok(Some(match search.best(&sites) {
            Some(Trial { plan, rehearsal, .. }) => Plan { finish: rehearsal.finish, ..plan },
            None => search.plan(None, view.now()),
        }))
    }

    fn repair(&self, _: &Submission) -> Repair {
        KEEP_TO_PLAN
    }

    fn verdict(&self, metrics: &Metrics) -> Option<String> {
        (self.0.deadline.is_none() && metrics.value(&metric::DEADLINES_MET).is_none()).then(|| {
            "no workflow has a `deadline`, so `low-carbon` let none wait; give one such as `deadline: 12 h`".to_owned()
        })
    }
}
