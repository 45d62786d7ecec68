//! Simulating a hybrid plan before it is run, and planning again until one holds.

use std::sync::Arc;

use cumulo_model::hybrid::{Hybrid, Instance, Overheads, Plan, PlanFailure, QueryId};
use cumulo_model::metric::hybrid as metric;
use cumulo_model::platform::{Platform, VmGroup};
use cumulo_model::scenario::Scenario;
use cumulo_model::units::{Duration, Money};
use cumulo_sim::RunError;
use cumulo_sim::hybrid::{Partition, Partitioner, Rehearsed, may_split};

use crate::RunOptions;
use crate::run::simulate;
use crate::workloads::Setting;

/// Each attempt after the first allows the public side three quarters of the last one's work.
const MAX_REPLANS: usize = 8;

/// What a rehearsed plan took.
pub(super) struct Trial {
    pub seconds: f64,
    money: Money,
    pub is_over_budget: bool,
    has_public: bool,
}

/// The hybrid workload by itself, without the faults and reclaimed VMs that no planner can foresee.
fn alone(scenario: &Scenario) -> Scenario {
    let platform = &scenario.platform;
    let groups = platform.groups().iter().map(|group| VmGroup { spot: None, ..group.clone() }).collect();
    let calm = Platform::new(
        platform.contention(),
        platform.datacenters().to_vec(),
        groups,
        platform.links().to_vec(),
    );
    Scenario {
        hybrid: scenario.hybrid.clone(),
        policies: scenario.policies.clone(),
        ..Scenario::new(&scenario.name, Arc::new(calm))
    }
}

fn sending(public: &[QueryId]) -> Rehearsed {
    Rehearsed { partition: public.iter().copied().collect(), ..Rehearsed::default() }
}

/// `None` if the plan cannot be carried out. Only a partitioner that breaks a rule is an error.
pub(super) fn rehearse(setting: Setting, plan: &Rehearsed) -> Result<Option<Trial>, RunError> {
    let metrics = match simulate(Setting { hybrid_plan: Some(plan), ..setting }, RunOptions::default()) {
        Ok(outcome) => outcome.metrics,
        Err(error @ RunError::Policy(_)) => return Err(error),
        Err(_) => return Ok(None),
    };
    Ok(metrics.value(&metric::TIME).map(|seconds| Trial {
        seconds,
        money: Money(metrics.value(&metric::MONEY).unwrap_or(0.0)),
        is_over_budget: metrics.value(&metric::BUDGET_OVERRUN) != Some(0.0),
        has_public: super::has_public_work(&metrics),
    }))
}

/// Why a plan does not hold. One that only ties with staying private would disclose and pay for nothing.
fn failure(setting: Setting, instance: &Instance, plan: &Rehearsed) -> Result<Option<PlanFailure>, RunError> {
    let Some(trial) = rehearse(setting, plan)? else {
        return Ok(Some(PlanFailure::Infeasible));
    };
    if trial.is_over_budget {
        return Ok(Some(PlanFailure::OverBudget(trial.money)));
    }
    // Staying private takes at least its runs, so a clear win needs no second simulation.
    let runs = instance.queries.iter().map(|query| Duration(query.private_time.0 * query.frequency));
    if trial.seconds < runs.sum::<Duration>().seconds() {
        return Ok(None);
    }
    match rehearse(setting, &sending(&[]))? {
        Some(private) if private.seconds <= trial.seconds => {
            let [time, all_private] = [trial.seconds, private.seconds].map(Duration::from_seconds);
            Ok(Some(PlanFailure::NoGain { time, all_private }))
        }
        _ => Ok(None),
    }
}

/// The forecast by which arriving queries are placed knows nothing of autoscalers. Beside one, what it may spend is
/// halved until the run holds.
fn allowance(setting: Setting, instance: &Instance) -> Result<Option<Rehearsed>, RunError> {
    if setting.scenario.platform.groups().iter().all(|group| group.autoscale.is_none()) {
        return Ok(None);
    }
    let mut plan = Rehearsed { allowance: u64::MAX, ..sending(&[]) };
    let Some(first) = rehearse(setting, &plan)?.filter(|trial| trial.has_public) else { return Ok(None) };
    plan.first_failure = failure(setting, instance, &plan)?;
    if plan.first_failure.is_none() {
        return Ok(None);
    }
    plan.allowance = ((first.money.0 * 1e6) as u64).min(instance.limits.micro_dollars);
    for _ in 0..MAX_REPLANS {
        plan.allowance /= 2;
        if failure(setting, instance, &plan)?.is_none() {
            return Ok(Some(plan));
        }
    }
    Ok(Some(Rehearsed { allowance: 0, ..plan }))
}

/// The plan that holds when it is simulated, if the partitioner counts overheads.
pub(crate) fn plan(setting: Setting) -> Result<Option<Rehearsed>, RunError> {
    let Setting { scenario, registry, .. } = setting;
    let Some(hybrid) = &scenario.hybrid else { return Ok(None) };
    let mut partitioner = super::partitioner(&scenario.policies.partitioner, registry)?;
    if !partitioner.counts_overheads() {
        return Ok(None);
    }
    let alone = alone(scenario);
    let setting = Setting { scenario: &alone, details: false, is_trial: true, ..setting };
    if hybrid.arrivals.is_some() {
        return allowance(setting, &hybrid.instance);
    }
    let first = partitioner.partition(&hybrid.instance).map_err(|problem| problem.or_at(super::path()))?;
    let whole = whole_queries(setting, hybrid, &mut *partitioner, first.clone())?;
    if !may_split(&*partitioner, &hybrid.instance) {
        return Ok(Some(whole));
    }
    super::splits::plan(setting, hybrid, &mut *partitioner, first, whole).map(Some)
}

/// The partitioner's first plan if it holds, or else another of whole queries that does.
fn whole_queries(
    setting: Setting,
    hybrid: &Hybrid,
    partitioner: &mut dyn Partitioner,
    first: Partition,
) -> Result<Rehearsed, RunError> {
    if first.public.is_empty() {
        return Ok(Rehearsed { partition: first, ..Rehearsed::default() });
    }
    let first_failure = failure(setting, &hybrid.instance, &sending(&first.public))?;
    if first_failure.is_none() {
        return Ok(Rehearsed { partition: first, ..Rehearsed::default() });
    }
    let mut overheads = Overheads::new(hybrid, &setting.scenario.platform);
    let mut public = Vec::new();
    for _ in 0..MAX_REPLANS {
        let next = partitioner.replan(&hybrid.instance, &overheads);
        if next.is_empty() || failure(setting, &hybrid.instance, &sending(&next))?.is_none() {
            public = next;
            break;
        }
        // Something that the overheads leave out, such as an autoscaler, stands in the way.
        overheads.max_run_ms = Plan::with_public(&hybrid.instance, next).loads().public_ms / 4 * 3;
    }
    // The first search's bound holds for every plan within the limits.
    Ok(Rehearsed {
        partition: Partition { public, proof: first.proof },
        first_failure,
        ..Rehearsed::default()
    })
}
