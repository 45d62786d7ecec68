//! What would help: the same run again, with one resource doubled or with another scheduler.

use std::collections::BTreeMap;
use std::sync::Arc;

use cumulo_formats::yaml::Override;
use cumulo_model::metric::{cloud, index, tenants};
use cumulo_model::outcome::{Cell, Outcome};
use cumulo_model::platform::{Datacenter, GroupId, HostGroup, Platform, VmGroup, WanLink, WanLinkId};
use cumulo_model::scenario::Scenario;
use cumulo_model::units::Money;
use cumulo_model::{KeyPath, PolicyChoice};
use cumulo_policies::Registry;
use rayon::prelude::*;

use super::{Explanation, Source};
use crate::RunOptions;
use crate::stats::NEGLIGIBLE;

/// The scheduler that tries its plans in the simulator, and so foresees contention.
const REHEARSING: &str = "refine";

/// How a run changes when one thing does.
#[derive(Clone, Debug, PartialEq)]
pub struct WhatIf {
    /// "twice the east-west bandwidth".
    pub change: String,
    /// The new makespan, in seconds.
    pub makespan: f64,
    /// The share by which the makespan falls. It is negative if the run takes longer.
    pub sooner: f64,
    /// The same for the tenants' mean latency, if there are tenants.
    pub latency_cut: Option<f64>,
    /// The same for the mean latency of the index's queries.
    pub index_latency_cut: Option<f64>,
    /// The share of queries that is lost before and after, if it changes. A latency leaves those out.
    pub lost_shares: Option<[f64; 2]>,
    /// Whether the planner gave some task another VM, so that the effect is not the change's alone.
    pub has_other_plan: bool,
    /// The new cost.
    pub cost: Money,
    /// The old cost minus the new.
    pub saved: Money,
}

struct Hardware {
    datacenters: Vec<Datacenter>,
    groups: Vec<VmGroup>,
    links: Vec<WanLink>,
}

/// The scenario with its hardware changed, or `None` if `change` changes nothing. Ids stay as they are.
fn with_hardware(scenario: &Scenario, change: impl FnOnce(&mut Hardware)) -> Option<Scenario> {
    let old = &scenario.platform;
    let mut new = Hardware {
        datacenters: old.datacenters().to_vec(),
        groups: old.groups().to_vec(),
        links: old.links().to_vec(),
    };
    change(&mut new);
    let is_same =
        new.datacenters == **old.datacenters() && new.groups == **old.groups() && new.links == **old.links();
    if is_same {
        return None;
    }
    let platform = Arc::new(Platform::new(old.contention(), new.datacenters, new.groups, new.links));
    Some(Scenario { platform, ..scenario.clone() })
}

fn wider_link(scenario: &Scenario, link: WanLinkId) -> (String, Option<Scenario>) {
    let platform = &scenario.platform;
    let WanLink { from, to, .. } = &scenario.platform.links()[link];
    let widen = |hardware: &mut Hardware| {
        for link in &mut hardware.links {
            if [(*from, *to), (*to, *from)].contains(&(link.from, link.to)) {
                link.bandwidth.0 *= 2.0;
            }
        }
    };
    let [one, other] = [from.min(to), from.max(to)].map(|&end| &platform.datacenters()[end].name);
    (format!("twice the {one}-{other} bandwidth"), with_hardware(scenario, widen))
}

/// More VMs change the ids that the other sections hold, so this goes back to the document.
fn more_vms(Source { document, files, scenario }: Source, groups: &[GroupId]) -> Option<Scenario> {
    let mut document = document.clone();
    let platform = &scenario.platform;
    for group in groups.iter().map(|&group| &platform.groups()[group]) {
        let site =
            KeyPath::new("platform").key("datacenters").key(&platform.datacenters()[group.datacenter].name);
        let path = site.key("vms").key(&group.name);
        let max = path.key("autoscale").key("max");
        let count = if document.tree().find(&max).is_some() { max } else { path.key("count") };
        document
            .set(&Override::new(count, document.tree().with_text(&(2 * u64::from(group.count)).to_string())))
            .ok()?;
    }
    Some(Scenario { seed: scenario.seed, ..document.resolve(files).ok()?.scenario })
}

fn with_hosts(
    scenario: &Scenario,
    change: fn(&mut HostGroup),
    overcommit: fn(f64) -> f64,
) -> Option<Scenario> {
    with_hardware(scenario, |new| {
        for site in new.datacenters.iter_mut().filter(|site| !site.hosting.groups.is_empty()) {
            site.hosting.cpu_overcommit = overcommit(site.hosting.cpu_overcommit);
            for group in &mut site.hosting.groups {
                change(Arc::make_mut(group));
            }
        }
    })
}

fn variants(explanation: &Explanation, source: Source) -> Vec<(String, Option<Scenario>)> {
    let scenario = source.scenario;
    let platform = &source.scenario.platform;
    let each_group = |change: fn(&mut VmGroup)| {
        with_hardware(scenario, |new| {
            for group in &mut new.groups {
                change(group);
            }
        })
    };
    let stores = |new: &mut Hardware| {
        for site in &mut new.datacenters {
            site.bandwidth.0 *= 2.0;
        }
    };
    // Hybrid queries take the times that their own section gives, whatever a VM's speed.
    let Scenario { workflows, tenancy, mapreduce, index, .. } = scenario;
    let feels_speed = !workflows.is_empty() || tenancy.is_some() || mapreduce.is_some() || index.is_some();
    let faster = if feels_speed { each_group(|group| group.speed *= 2.0) } else { None };
    // With the same `overcommit`, a host would only be given twice as many VMs.
    let larger_hosts = with_hosts(scenario, |group| group.cores.0 *= 2, |old| (old / 2.0).max(old.min(1.0)));
    let wider_hosts = with_hosts(scenario, |group| group.bandwidth.0 *= 2.0, |old| old);
    let mut variants = vec![
        ("twice as many VMs".to_owned(), more_vms(source, &Vec::from_iter(platform.groups().ids()))),
        ("twice the VMs' speed".to_owned(), faster),
        ("twice the VMs' bandwidth".to_owned(), each_group(|group| group.bandwidth.0 *= 2.0)),
        ("twice the disk bandwidth".to_owned(), each_group(|group| group.disk_bandwidth.0 *= 2.0)),
        ("twice the stores' bandwidth".to_owned(), with_hardware(scenario, stores)),
        ("twice the hosts' cores".to_owned(), larger_hosts),
        ("twice the hosts' bandwidth".to_owned(), wider_hosts),
    ];
    if workflows.iter().any(|workflow| workflow.dispatch_time.0 > 0) {
        let mut other = scenario.clone();
        for workflow in &mut other.workflows {
            workflow.dispatch_time.0 = workflow.dispatch_time.0.div_ceil(2);
        }
        variants.push(("twice the dispatch rate".to_owned(), Some(other)));
    }
    if let Some(vm) = &explanation.busiest_vm
        && platform.groups().len() > 1
    {
        let label = format!("twice as many {} VMs", platform.vm(vm.id).name);
        variants.push((label, more_vms(source, &[platform.group_of(vm.id)])));
    }
    if let Some(link) = explanation.busiest_link.as_ref().and_then(|link| link.busiest_wan) {
        variants.push(wider_link(scenario, link));
    }
    if explanation.planned.is_some() && !scenario.policies.scheduler.name.eq_ignore_ascii_case(REHEARSING) {
        let mut other = scenario.clone();
        other.policies.scheduler = PolicyChoice::named(REHEARSING);
        variants.push((format!("the `{REHEARSING}` scheduler"), Some(other)));
    }
    variants
}

/// The VM that the first plans gave each task of each workflow.
fn plan(outcome: &Outcome) -> BTreeMap<[&str; 2], &str> {
    let rows = outcome.table("plan").into_iter().flat_map(|table| table.rows());
    rows.filter_map(|row| match row {
        [Cell::Text(workflow), Cell::Text(task), Cell::Text(vm)] => Some(([&**workflow, &**task], &**vm)),
        _ => None,
    })
    .collect()
}

/// A variant that cannot run, or that leaves work unfinished, is left out: losing work is not finishing sooner.
pub(super) fn try_all(
    explanation: &Explanation,
    source: Source,
    registry: &Registry,
    base: &Outcome,
) -> Vec<WhatIf> {
    if !base.unfinished.is_empty() {
        return Vec::new();
    }
    let old_plan = plan(base);
    let attempt = |(change, scenario): (String, Option<Scenario>)| {
        let outcome = crate::run(
            &scenario?,
            registry,
            RunOptions { details: !old_plan.is_empty(), ..RunOptions::default() },
        )
        .ok()?;
        if !outcome.unfinished.is_empty() {
            return None;
        }
        let both = |metric| base.metrics.value(metric).zip(outcome.metrics.value(metric));
        let cut = |(old, new): (f64, f64)| if old > 0.0 { 1.0 - new / old } else { 0.0 };
        let makespan = both(&cloud::MAKESPAN)?;
        let cost = both(&cloud::COST)?;
        Some(WhatIf {
            change,
            makespan: makespan.1,
            sooner: cut(makespan),
            latency_cut: both(&tenants::LATENCY_MEAN).map(cut),
            index_latency_cut: both(&index::LATENCY_MEAN).map(cut),
            lost_shares: [&tenants::QUERIES_LOST_SHARE, &index::LOST_SHARE]
                .into_iter()
                .find_map(|metric| both(metric).filter(|(old, new)| (old - new).abs() >= NEGLIGIBLE))
                .map(<[f64; 2]>::from),
            has_other_plan: plan(&outcome) != old_plan,
            cost: Money(cost.1),
            saved: Money(cost.0 - cost.1),
        })
    };
    let mut what_ifs: Vec<WhatIf> =
        variants(explanation, source).into_par_iter().filter_map(attempt).collect();
    let gain = |what_if: &WhatIf| {
        what_if.lost_shares.map_or(0.0, |[old, new]| (old - new) / old.max(new))
            + what_if.sooner
            + what_if.latency_cut.unwrap_or(0.0)
            + what_if.index_latency_cut.unwrap_or(0.0)
    };
    what_ifs.sort_by(|a, b| gain(b).total_cmp(&gain(a)));
    what_ifs
}
