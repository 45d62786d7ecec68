//! Fixes a random share of the initial datasets, without ever making a task impossible.

use std::sync::Arc;

use super::can_run_in;
use crate::platform::{DatacenterId, Platform};
use crate::units::Bytes;
use crate::workflow::{DatasetId, Submission, TaskId, Workflow};
use crate::{IdVec, Stream};

/// Where a task's fixed data holds it.
#[derive(Clone, Copy, PartialEq)]
enum Bond {
    Free,
    To(DatacenterId),
    /// By fixed data whose datacenter is not known yet.
    Unknown,
}

/// Fixes datasets until `share` of the initial ones, rounded up, are fixed. Warns if it falls short.
pub(super) fn fix(
    platform: &Platform,
    submissions: &mut [Submission],
    share: f64,
    seed: u64,
) -> Option<String> {
    if share == 0.0 {
        return None;
    }
    let mut held = IdVec::<DatacenterId, _>::filled(platform.datacenters().len(), Bytes::ZERO);
    let mut initial = 0;
    let mut fixed = 0;
    let mut candidates = Vec::new();
    for (position, Submission { workflow, .. }) in submissions.iter().enumerate() {
        for (id, dataset) in workflow.datasets.entries().filter(|&(id, _)| workflow.dag.writer(id).is_none())
        {
            initial += 1;
            fixed += usize::from(dataset.fixed);
            match dataset.at.or(dataset.from) {
                Some(store) => held[store] += dataset.size,
                None if dataset.fixed => {}
                None => candidates.push((position, id)),
            }
        }
    }
    // 10% of 30 is 3, although 0.1 * 30.0 is a little more.
    let wanted = (share * initial as f64 * (1.0 - 1e-12)).ceil() as usize;
    let sites: Vec<_> = held.ids().filter(|&site| platform.vms_in(site).next().is_some()).collect();
    let mut bonds: Vec<_> = submissions.iter().map(|submission| bonds(&submission.workflow)).collect();
    let mut stream = Stream::new(seed, "data.fixed_share");
    stream.shuffle(&mut candidates);
    for (position, id) in candidates {
        if fixed >= wanted {
            break;
        }
        let workflow = &mut submissions[position].workflow;
        let bonds = &mut bonds[position];
        let drawn = sites.get(stream.below(sites.len())).copied();
        let Some(site) = site_for(platform, workflow, bonds, id, drawn) else { continue };
        let filled = held[site] + workflow.datasets[id].size;
        if filled.0 <= platform.datacenters()[site].storage.0 / 2 {
            held[site] = filled;
            fixed += 1;
            for &task in workflow.dag.readers(id).iter() {
                bonds[task] = Bond::To(site);
            }
            let dataset = &mut Arc::make_mut(&mut workflow.datasets)[id];
            dataset.at = Some(site);
            dataset.fixed = true;
        }
    }
    (fixed < wanted).then(|| {
        format!(
            "data.fixed_share asks for {wanted} fixed datasets, but only {fixed} could be fixed: the others \
             have `at` or `from`, would leave a task nowhere to run, or would fill over half a store"
        )
    })
}

fn bonds(workflow: &Workflow) -> IdVec<TaskId, Bond> {
    let bond = |task| {
        let touched = workflow.dag.inputs(task).iter().chain(workflow.dag.outputs(task));
        match touched.map(|&id| &workflow.datasets[id]).find(|dataset| dataset.fixed) {
            Some(dataset) => dataset.at.or(dataset.from).map_or(Bond::Unknown, Bond::To),
            None => Bond::Free,
        }
    };
    workflow.tasks.ids().map(bond).collect()
}

/// The site of a fixed co-input, or else the one drawn, if every reader can run there.
fn site_for(
    platform: &Platform,
    workflow: &Workflow,
    bonds: &IdVec<TaskId, Bond>,
    dataset: DatasetId,
    drawn: Option<DatacenterId>,
) -> Option<DatacenterId> {
    let readers = workflow.dag.readers(dataset);
    let bound =
        readers.iter().find_map(|&task| if let Bond::To(site) = bonds[task] { Some(site) } else { None });
    let site = bound.or(drawn)?;
    let suits = |&task: &TaskId| {
        [Bond::Free, Bond::To(site)].contains(&bonds[task])
            && can_run_in(platform, &workflow.tasks[task], site)
            && workflow.lets_run(task, site)
    };
    (workflow.whereabouts.allows(dataset, site) && readers.iter().all(suits)).then_some(site)
}
