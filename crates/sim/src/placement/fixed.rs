//! Settles the datacenter of fixed datasets. A task runs where its fixed inputs and outputs are, so
//! those that share a task share a datacenter.

use std::cmp::Reverse;

use cumulo_model::platform::{DatacenterId, Platform};
use cumulo_model::units::Bytes;
use cumulo_model::workflow::{DatasetId, Submission, TaskId};
use cumulo_model::{IdVec, Problem, Stream};

use super::capacity::largest;
use super::request::{InitialId, Request, dataset_path};
use super::{Choice, Placement};

/// Fixed initial datasets that must share a datacenter, which nothing in the scenario names.
pub(super) struct Unsettled {
    members: Vec<InitialId>,
    /// Where all their tasks can run.
    allowed: Vec<DatacenterId>,
}

/// Fixed datasets that tasks tie together, and those tasks.
struct Cohort {
    datasets: Vec<DatasetId>,
    tasks: Vec<TaskId>,
}

/// Gives a home to the fixed datasets for which the scenario leaves no choice, and returns the others.
pub(super) fn settle_forced(request: &mut Request) -> Result<Vec<Unsettled>, Problem> {
    let mut unsettled = Vec::new();
    for (position, submission) in request.submissions.iter().enumerate() {
        for cohort in cohorts(submission) {
            let named = named_site(request.platform, submission, &cohort)?;
            let allowed = allowed_sites(request.platform, submission, &cohort, named)?;
            let initial = cohort.datasets.iter().filter_map(|&dataset| {
                let key = (position, dataset);
                request.datasets.binary_search_by_key(&key, |known| (known.submission, known.dataset)).ok()
            });
            let members: Vec<InitialId> = initial.map(|index| InitialId(index as u32)).collect();
            match allowed[..] {
                [only] => members.iter().for_each(|&id| request.datasets[id].home = Some(only)),
                _ if members.is_empty() => {}
                _ => unsettled.push(Unsettled { members, allowed }),
            }
        }
    }
    Ok(unsettled)
}

/// Lets the policy choose for each set, the largest first.
pub(super) fn settle_rest(
    request: &mut Request,
    mut unsettled: Vec<Unsettled>,
    policy: &mut dyn Placement,
    stream: &mut Stream,
) -> Result<(), Problem> {
    let size_of = |request: &Request, set: &Unsettled| -> Bytes {
        set.members.iter().map(|&id| request.datasets[id].size).sum()
    };
    unsettled.sort_by_cached_key(|set| Reverse(size_of(request, set)));
    for set in unsettled {
        let size = size_of(request, &set);
        let first = set.members[0];
        let stores: Vec<_> = set.allowed.iter().copied().filter(|&at| size <= request.room[at]).collect();
        if stores.is_empty() {
            return Err(no_room(request, &set, size));
        }
        let (workflow, dataset) = request.names(first);
        let choice =
            Choice { platform: request.platform, workflow, dataset, stores: &stores, free: &request.room };
        let home = policy.place_fixed(&choice, stream);
        if !stores.contains(&home) {
            return Err(super::placer::invalid(format!("chose a store that `{dataset}` cannot use")));
        }
        request.room[home] -= size;
        for &id in set.members.iter() {
            request.datasets[id].home = Some(home);
        }
    }
    Ok(())
}

fn no_room(request: &Request, set: &Unsettled, size: Bytes) -> Problem {
    let names = largest(set.members.iter().map(|&id| (request.names(id).1, request.datasets[id].size)));
    let stores = request.platform.datacenters();
    let free = largest(set.allowed.iter().map(|&at| (stores[at].name.as_str(), request.room[at])));
    let message = format!(
        "no packing found: the fixed data {names} needs {size} in one datacenter where its readers can run, \
         and the free space there is {free}"
    );
    Problem::at(request.path(set.members[0]), message).help("raise `storage`, or choose the stores with `at`")
}

fn cohorts(submission: &Submission) -> Vec<Cohort> {
    let dag = &submission.workflow.dag;
    let datasets = &submission.workflow.datasets;
    if !datasets.iter().any(|dataset| dataset.fixed) {
        return Vec::new();
    }
    let mut waiting: IdVec<DatasetId, bool> = datasets.iter().map(|dataset| dataset.fixed).collect();
    let mut seen = IdVec::<TaskId, _>::filled(submission.workflow.tasks.len(), false);
    let mut cohorts = Vec::new();
    for start in datasets.ids() {
        if !std::mem::take(&mut waiting[start]) {
            continue;
        }
        let mut cohort = Cohort { datasets: vec![start], tasks: Vec::new() };
        let mut visited = 0;
        while let Some(&dataset) = cohort.datasets.get(visited) {
            visited += 1;
            for task in dag.readers(dataset).iter().copied().chain(dag.writer(dataset)) {
                if !std::mem::replace(&mut seen[task], true) {
                    cohort.tasks.push(task);
                    let touched = dag.inputs(task).iter().chain(dag.outputs(task));
                    cohort.datasets.extend(touched.filter(|&&other| std::mem::take(&mut waiting[other])));
                }
            }
        }
        cohorts.push(cohort);
    }
    cohorts
}

/// The one datacenter that `at` and `from` name in a cohort, with a dataset that names it.
fn named_site(
    platform: &Platform,
    submission: &Submission,
    cohort: &Cohort,
) -> Result<Option<(DatasetId, DatacenterId)>, Problem> {
    let dag = &submission.workflow.dag;
    let datasets = &submission.workflow.datasets;
    let site_name = |site: DatacenterId| &platform.datacenters()[site].name;
    let site_of = |id: DatasetId| Some((id, datasets[id].at.or(datasets[id].from)?));
    for &id in &cohort.datasets {
        if let (Some(from), Some(at)) = (datasets[id].from, datasets[id].at)
            && from != at
        {
            let name = &dag.dataset_names()[id];
            let from = site_name(from);
            let at = site_name(at);
            let message = format!("the dataset `{name}` is fixed, so it cannot move from `{from}` to `{at}`");
            return Err(Problem::at(dataset_path(submission, id), message).help("remove `fixed`, or `at`"));
        }
    }
    let clash = |among: &mut dyn Iterator<Item = &DatasetId>| {
        let mut sited = among.filter(|&&id| datasets[id].fixed).filter_map(|&id| site_of(id));
        let first = sited.next()?;
        let second = sited.find(|other| other.1 != first.1)?;
        Some([first, second].map(|(id, site)| {
            format!("`{}` ({}) in `{}`", &dag.dataset_names()[id], datasets[id].size, site_name(site))
        }))
    };
    let Some([first, second]) = clash(&mut cohort.datasets.iter()) else {
        return Ok(cohort.datasets.iter().find_map(|&id| site_of(id)));
    };
    let help = "a task runs where its fixed data is: fix them in one datacenter, or let one of them move";
    for &task in &cohort.tasks {
        if let Some([first, second]) = clash(&mut dag.inputs(task).iter().chain(dag.outputs(task))) {
            let name = &dag.task_names()[task];
            let message =
                format!("the task `{name}` uses datasets that are fixed apart: {first} and {second}");
            return Err(Problem::at(submission.path.key("tasks").key(name), message).help(help));
        }
    }
    let message = format!(
        "{first} and {second} are fixed apart, but the tasks {} tie them together through other fixed datasets",
        task_list(submission, &cohort.tasks)
    );
    Err(Problem::at(dataset_path(submission, cohort.datasets[0]), message).help(help))
}

/// The datacenters, or just the named one, in which every task of a cohort has a VM.
fn allowed_sites(
    platform: &Platform,
    submission: &Submission,
    cohort: &Cohort,
    named: Option<(DatasetId, DatacenterId)>,
) -> Result<Vec<DatacenterId>, Problem> {
    let workflow = &submission.workflow;
    let mut allowed = named.map_or_else(|| platform.datacenters().ids().collect(), |(_, site)| vec![site]);
    allowed.retain(|&site| cohort.datasets.iter().all(|&dataset| workflow.whereabouts.allows(dataset, site)));
    for (position, &task) in cohort.tasks.iter().enumerate() {
        allowed.retain(|&site| {
            cumulo_model::placement::can_run_in(platform, &workflow.tasks[task], site)
                && workflow.lets_run(task, site)
        });
        if allowed.is_empty() {
            let name = &workflow.dag.task_names()[task];
            let dataset = &workflow.dag.dataset_names()[named.map_or(cohort.datasets[0], |(id, _)| id)];
            let message = match named {
                Some((_, site)) => format!(
                    "the task `{name}` must run in `{}`, where `{dataset}` is fixed, but no VM there can run it",
                    platform.datacenters()[site].name
                ),
                None => format!(
                    "the dataset `{dataset}` is fixed, but no one datacenter has VMs that can run {}",
                    task_list(submission, &cohort.tasks[..=position])
                ),
            };
            let help = "check the task's `cores`, `memory`, `vm` and `runtimes` and its data's `residency`, or let the dataset move";
            return Err(Problem::at(submission.path.key("tasks").key(name), message).help(help));
        }
    }
    Ok(allowed)
}

/// The last few of `tasks`, by name.
fn task_list(submission: &Submission, tasks: &[TaskId]) -> String {
    const SHOWN: usize = 5;
    let hidden = tasks.len().saturating_sub(SHOWN);
    let names =
        tasks[hidden..].iter().map(|&task| format!("`{}`", &submission.workflow.dag.task_names()[task]));
    let names = names.collect::<Vec<_>>().join(", ");
    if hidden > 0 { format!("{names} and {hidden} more") } else { names }
}
