//! Asks a policy, and validates what it answers.

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::outcome::Figure;
use cumulo_model::platform::{DatacenterId, Platform};
use cumulo_model::workflow::{DatasetId, Submission};
use cumulo_model::{Id, IdVec, KeyPath, Problem, Stream};

use super::capacity::{self, Outputs};
use super::{Choice, Layout, Output, OutputHome, Placement, Request, Room, fixed, residency};

/// The settings of a run that bear on placement.
#[derive(Clone, Copy, Debug)]
pub struct PlacerOptions {
    /// The run's seed.
    pub seed: u64,
    /// Whether figures are wanted.
    pub details: bool,
    /// Whether an output gives its space back after its last reader.
    pub free_intermediate: bool,
}

/// Where the initial data of a run lives.
#[derive(Clone, Debug)]
pub struct InitialPlacement {
    /// For each submission, the home of each initial dataset, and `None` for each output.
    pub homes: Vec<IdVec<DatasetId, Option<DatacenterId>>>,
    /// The copies that the policy adds, by submission and dataset.
    pub replicas: BTreeMap<(usize, DatasetId), Vec<DatacenterId>>,
    /// What the user should know.
    pub warnings: Vec<String>,
    /// Charts for the report.
    pub figures: Vec<Figure>,
}

/// A policy at work in one run. Whatever the policy does, no answer of a placer overfills a store,
/// moves a fixed dataset or breaks a residency.
#[derive(Clone)]
pub struct Placer {
    policy: Box<dyn Placement>,
    stream: Stream,
    options: PlacerOptions,
    /// Kept between outputs to save an allocation for each.
    stores: Vec<DatacenterId>,
}

impl Placer {
    /// A policy that has placed nothing yet.
    pub fn new(policy: Box<dyn Placement>, options: PlacerOptions) -> Placer {
        Placer { policy, stream: Stream::new(options.seed, "placement"), options, stores: Vec::new() }
    }

    /// As [`Placement::places_each_alone`].
    pub fn places_each_alone(&self) -> bool {
        self.policy.places_each_alone()
    }

    /// Places the initial data of these workflows in empty stores.
    pub fn place(
        &mut self,
        platform: &Platform,
        submissions: &[Submission],
    ) -> Result<InitialPlacement, Problem> {
        let Placer { policy, stream, options, .. } = self;
        submissions.iter().try_for_each(|submission| residency::check(platform, submission))?;
        let mut request = Request::new(platform, submissions, options.details);
        let outputs = Outputs { stored: policy.stores_outputs(), freed: options.free_intermediate };
        let unsettled = fixed::settle_forced(&mut request)?;
        capacity::check_sizes(&request, outputs)?;
        capacity::reserve(&mut request)?;
        fixed::settle_rest(&mut request, unsettled, &mut **policy, stream)?;
        let layout = policy.place(&request, stream).ok_or_else(|| no_packing(&request))?;
        validate(&request, &layout)?;

        let unplaced = |submission: &Submission| IdVec::filled(submission.workflow.datasets.len(), None);
        let mut homes: Vec<IdVec<DatasetId, _>> = submissions.iter().map(unplaced).collect();
        for (id, initial) in request.datasets.entries() {
            homes[initial.submission][initial.dataset] = Some(layout.homes[id]);
        }
        let mut replicas = BTreeMap::<_, Vec<_>>::new();
        for &(id, store) in &layout.replicas {
            let initial = &request.datasets[id];
            replicas.entry((initial.submission, initial.dataset)).or_default().push(store);
        }
        Ok(InitialPlacement { homes, replicas, warnings: layout.warnings, figures: layout.figures })
    }

    /// Why the policy has failed, if it has.
    pub fn failure(&self) -> Option<String> {
        self.policy.failure()
    }

    /// Whether an output gives its space back after its last reader.
    pub fn frees_intermediate(&self) -> bool {
        self.options.free_intermediate
    }

    /// Whether every output goes to a store, and not just those with `at`.
    pub fn stores_outputs(&self) -> bool {
        self.policy.stores_outputs()
    }

    /// The home of an output: its `at`, or else the policy's choice. `free` leaves out the space that is
    /// promised to uploads under way. Fails only on a policy that breaks the rules.
    pub fn place_output(&mut self, output: &Output, free: &Room) -> Result<OutputHome, Problem> {
        let Output { platform, submission, written_in, .. } = *output;
        let dataset = &submission.workflow.datasets[output.dataset];
        let allowed = |&store: &DatacenterId| {
            (!dataset.fixed || store == written_in)
                && submission.workflow.whereabouts.allows(output.dataset, store)
                && platform.route(written_in, store).is_some()
                // Without a way back, its readers might not get it at all.
                && dataset.at.map_or_else(|| platform.route(store, written_in).is_some(), |at| at == store)
        };
        self.stores.clear();
        self.stores.extend(free.ids().filter(|&store| dataset.size <= free[store]).filter(allowed));
        let name = &submission.workflow.dag.dataset_names()[output.dataset];
        match (self.stores.is_empty(), dataset.at) {
            (false, Some(at)) => Ok(OutputHome::Store(at)),
            (false, None) => {
                let choice = Choice {
                    platform,
                    workflow: &submission.name,
                    dataset: name,
                    stores: &self.stores,
                    free,
                };
                match self.policy.place_output(output, &choice, &mut self.stream) {
                    None => Ok(OutputHome::Vm),
                    Some(store) if self.stores.contains(&store) => Ok(OutputHome::Store(store)),
                    Some(_) => Err(invalid(format!("chose a store that `{name}` cannot use"))),
                }
            }
            (true, None) if !self.policy.stores_outputs() => Ok(OutputHome::Vm),
            (true, _) => {
                let named = |store| (platform.datacenters()[store].name.as_str(), free[store]);
                let space = capacity::largest(free.ids().filter(allowed).map(named));
                let cause = if space.is_empty() {
                    format!("it cannot get from `{}` to its store", platform.datacenters()[written_in].name)
                } else {
                    format!("the free space that it may use is {space}")
                };
                Ok(OutputHome::Nowhere(format!(
                    "the output `{name}` ({}) fits no store: {cause}",
                    dataset.size
                )))
            }
        }
    }
}

fn policy_path() -> KeyPath {
    KeyPath::new("policies").key("placement")
}

/// A policy's breach of the rules.
pub(super) fn invalid(what: String) -> Problem {
    Problem::at(policy_path(), format!("the placement policy {what}"))
}

fn no_packing(request: &Request) -> Problem {
    let stores = request.platform.datacenters();
    let free = capacity::largest(request.room.entries().map(|(id, &free)| (stores[id].name.as_str(), free)));
    let datasets = capacity::datasets(request, |dataset| dataset.home.is_none());
    Problem::at(
        policy_path(),
        format!("no packing found for the datasets {datasets}; the free space is {free}"),
    )
    .help("one may still exist: raise `storage`, try another policy, or place the largest with `at`")
}

fn validate(request: &Request, layout: &Layout) -> Result<(), Problem> {
    if layout.homes.len() != request.datasets.len() {
        return Err(invalid(format!("placed {} of {} datasets", layout.homes.len(), request.datasets.len())));
    }
    let mut room = request.room.clone();
    for (id, dataset) in request.datasets.entries() {
        let home = layout.homes[id];
        let breach = match dataset.home {
            Some(given) if given == home => continue,
            Some(_) => "away from the store that it must have",
            None if home.index() >= room.len() => "in a datacenter that does not exist",
            None if !request.fits(id, home, &room) => {
                "in a store that is too full, or out of its reach or residency"
            }
            None => {
                room[home] -= dataset.need(home);
                continue;
            }
        };
        return Err(invalid(format!("put `{}` ({}) {breach}", request.names(id).1, dataset.size)));
    }
    let mut seen = BTreeSet::new();
    for &(id, store) in &layout.replicas {
        let is_allowed = request.datasets.get(id.index()).is_some_and(|dataset| {
            dataset.home.is_none()
                && store.index() < room.len()
                && ![Some(layout.homes[id]), dataset.from].contains(&Some(store))
                && request.fits(id, store, &room)
                && request.platform.route(layout.homes[id], store).is_some()
        });
        if !(is_allowed && seen.insert((id, store))) {
            return Err(invalid(
                "made a copy that does not fit, is there already or may not be made".to_owned(),
            ));
        }
        room[store] -= request.datasets[id].size;
    }
    Ok(())
}
