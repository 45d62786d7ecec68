//! Proofs that data cannot fit, with messages that name the culprits.

use std::cmp::Reverse;

use cumulo_model::platform::{DatacenterId, Platform};
use cumulo_model::units::Bytes;
use cumulo_model::workflow::{DatasetId, Submission};
use cumulo_model::{KeyPath, Problem};

use super::request::{Initial, Request, dataset_path};

/// The largest few of `sized`, as "`a` (4 GB), `b` (2 GB) and 7 more".
pub(super) fn largest<'a>(sized: impl Iterator<Item = (&'a str, Bytes)>) -> String {
    const SHOWN: usize = 5;
    let mut sized: Vec<_> = sized.collect();
    sized.sort_by_key(|&(_, size)| Reverse(size));
    let shown = sized.iter().take(SHOWN).map(|&(name, size)| match size {
        Bytes::UNLIMITED => format!("`{name}` (unlimited)"),
        _ => format!("`{name}` ({size})"),
    });
    let shown = shown.collect::<Vec<_>>().join(", ");
    if sized.len() > SHOWN { format!("{shown} and {} more", sized.len() - SHOWN) } else { shown }
}

/// The largest stores with their capacities.
pub(super) fn stores(platform: &Platform) -> String {
    largest(platform.datacenters().iter().map(|store| (store.name.as_str(), store.storage)))
}

/// The largest of the initial datasets that `wanted` picks.
pub(super) fn datasets(request: &Request, wanted: impl Fn(&Initial) -> bool) -> String {
    let picked = request.datasets.entries().filter(|(_, dataset)| wanted(dataset));
    largest(picked.map(|(id, dataset)| (request.names(id).1, dataset.size)))
}

/// Counts the datasets that have a home or a `from` against those stores.
pub(super) fn reserve(request: &mut Request) -> Result<(), Problem> {
    let platform = request.platform;
    let mut held = super::Room::filled(request.room.len(), Bytes::ZERO);
    for (id, dataset) in request.datasets.entries() {
        dataset.from.inspect(|&from| held[from] += dataset.size);
        dataset.home.inspect(|&home| held[home] += dataset.need(home));
        request.replicas(id).iter().for_each(|&store| held[store] += dataset.size);
        if let (Some(from), Some(home)) = (dataset.from, dataset.home)
            && platform.route(from, home).is_none()
        {
            let [from, home] = [from, home].map(|store| &platform.datacenters()[store].name);
            let name = request.names(id).1;
            let message = format!("there is no route for `{name}` from `{from}` to its home `{home}`");
            return Err(Problem::at(request.path(id), message).help("add a link between them"));
        }
    }
    for (store, &held) in held.entries() {
        if held > platform.datacenters()[store].storage {
            return Err(overflow(request, store, held));
        }
        request.room[store] -= held;
    }
    Ok(())
}

fn overflow(request: &Request, store: DatacenterId, held: Bytes) -> Problem {
    let datacenter = &request.platform.datacenters()[store];
    let culprits = datasets(request, |dataset| {
        let replicas =
            request.submissions[dataset.submission].workflow.whereabouts.replicas_of(dataset.dataset);
        dataset.home == Some(store) || dataset.from == Some(store) || replicas.contains(&store)
    });
    let name = &datacenter.name;
    let storage = datacenter.storage;
    let message = format!(
        "the store of `{name}` holds {storage}, but the datasets that must be there take {held}, \
         which is {} too much: {culprits}",
        held - storage
    );
    Problem::at(KeyPath::new("platform").key("datacenters").key(name).key("storage"), message)
        .help("raise its `storage`, or let some of them live elsewhere")
}

/// Which outputs take space in a store.
#[derive(Clone, Copy)]
pub(super) struct Outputs {
    /// Whether all go to a store, and not just those with `at`.
    pub stored: bool,
    /// Whether those that a task reads give their space back.
    pub freed: bool,
}

/// Refuses a dataset that is larger than every store it may use, and more data than all stores hold.
pub(super) fn check_sizes(request: &Request, outputs: Outputs) -> Result<(), Problem> {
    let capacities = request.platform.datacenters().iter().map(|store| store.storage);
    let widest = capacities.clone().max().unwrap_or_default();
    let capacity = capacities.sum::<Bytes>();
    let mut total = Bytes::ZERO;
    for (submission, id, lasting) in stored(request.submissions, outputs) {
        let dataset = &submission.workflow.datasets[id];
        let storage = |&store: &DatacenterId| request.platform.datacenters()[store].storage;
        let within = submission
            .workflow
            .whereabouts
            .residency
            .get(&id)
            .and_then(|sites| sites.iter().map(storage).max());
        if dataset.size > dataset.at.as_ref().map(storage).or(within).unwrap_or(widest) {
            return Err(too_large(request.platform, submission, id));
        }
        total += if lasting { dataset.size } else { Bytes::ZERO };
    }
    if total <= capacity {
        return Ok(());
    }
    let lasting = stored(request.submissions, outputs).filter(|&(_, _, lasting)| lasting);
    let culprits = largest(lasting.map(|(Submission { workflow, .. }, id, _)| {
        (&workflow.dag.dataset_names()[id], workflow.datasets[id].size)
    }));
    let message = format!(
        "the datasets take {total}, which is {} more than the {capacity} that all stores hold; \
         the datasets are {culprits}; the stores are {}",
        total - capacity,
        stores(request.platform)
    );
    let initial: Bytes = request.datasets.iter().map(|dataset| dataset.size).sum();
    let help = if initial <= capacity && !outputs.freed {
        "outputs count too: raise `storage`, or set `data.free_intermediate: true`"
    } else {
        "raise `storage`, or size the stores with `data.slack`"
    };
    Err(Problem::at(KeyPath::new("platform").key("datacenters"), message).help(help))
}

/// Each dataset that will be in a store, and whether it stays there to the end.
fn stored(
    submissions: &[Submission],
    outputs: Outputs,
) -> impl Iterator<Item = (&Submission, DatasetId, bool)> {
    submissions.iter().flat_map(move |submission| {
        let dag = &submission.workflow.dag;
        submission.workflow.datasets.entries().filter_map(move |(id, dataset)| {
            let initial = dag.writer(id).is_none();
            (initial || outputs.stored || dataset.at.is_some())
                .then(|| (submission, id, initial || !outputs.freed || dag.readers(id).is_empty()))
        })
    })
}

fn too_large(platform: &Platform, submission: &Submission, id: DatasetId) -> Problem {
    let name = &submission.workflow.dag.dataset_names()[id];
    let dataset = &submission.workflow.datasets[id];
    let limit = match dataset.at.map(|at| &platform.datacenters()[at]) {
        Some(store) => format!("its store `{}` ({})", store.name, store.storage),
        None => match submission.workflow.whereabouts.residency.get(&id) {
            Some(sites) => {
                let stores = sites.iter().map(|&site| &platform.datacenters()[site]);
                format!(
                    "every store of its residency: {}",
                    largest(stores.map(|store| (&*store.name, store.storage)))
                )
            }
            None => format!("every store: {}", stores(platform)),
        },
    };
    let message = format!("the dataset `{name}` ({}) is larger than {limit}", dataset.size);
    Problem::at(dataset_path(submission, id), message)
        .help("a dataset lives whole in one store: raise `storage`, or split the dataset")
}
