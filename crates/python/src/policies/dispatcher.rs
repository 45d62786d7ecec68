//! `cumulo.Dispatcher`: one queue by priority, and a choice of worker for each query.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::{IdVec, Time};
use cumulo_sim::tenancy::{Cluster, Decision, Dispatcher, PoolId, QueryId, WorkerId};
use pyo3::intern;
use pyo3::prelude::*;

use super::hosted::{Hosted, returned};
use crate::errors::PolicyError;
use crate::views;

/// The workers that could start a query now, ascending.
pub(crate) fn free_workers(id: QueryId, cluster: &Cluster) -> impl Iterator<Item = WorkerId> {
    let query = &cluster.queries[id];
    cluster.pools[query.pool].workers.iter().copied().filter(|&worker| cluster.workers[worker].fits(query))
}

/// The one of them that `least-loaded` takes.
pub(crate) fn least_loaded(id: QueryId, cluster: &Cluster) -> Option<WorkerId> {
    let load = |&worker: &WorkerId| {
        f64::from(cluster.workers[worker].busy_slots) / f64::from(cluster.workers[worker].capacity.slots)
    };
    free_workers(id, cluster).min_by(|one, other| load(one).total_cmp(&load(other)))
}

/// A place in the queue. The least goes first.
#[derive(Clone, Copy, Debug)]
struct Place {
    priority: f64,
    order: u64,
    query: QueryId,
}

impl Ord for Place {
    fn cmp(&self, other: &Place) -> Ordering {
        other.priority.total_cmp(&self.priority).then(self.order.cmp(&other.order))
    }
}

impl PartialOrd for Place {
    fn partial_cmp(&self, other: &Place) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Place) -> bool {
        self.order == other.order
    }
}

impl Eq for Place {}

#[derive(Clone)]
pub(super) struct Queue {
    hosted: Hosted,
    lines: IdVec<PoolId, BTreeSet<Place>>,
    /// Kept after a query has started, since one that loses its worker keeps its priority.
    places: BTreeMap<QueryId, Place>,
    /// The queries that were told to wait at this instant.
    declined: (Time, Vec<QueryId>),
    /// It stands until something changes, so that the policy is not asked twice when other work goes first.
    proposal: Option<Decision>,
}

impl Queue {
    pub fn new(hosted: Hosted) -> Queue {
        Queue {
            hosted,
            lines: IdVec::default(),
            places: BTreeMap::new(),
            declined: Default::default(),
            proposal: None,
        }
    }

    fn first_that_can_start(&self, cluster: &Cluster) -> Option<QueryId> {
        let first_of = |(pool, line): (PoolId, &BTreeSet<Place>)| {
            let mut workers = cluster.pools[pool].workers.iter();
            if line.is_empty() || workers.all(|&worker| cluster.workers[worker].vacancy().is_none()) {
                return None;
            }
            line.iter().copied().find(|place| free_workers(place.query, cluster).next().is_some())
        };
        self.lines.entries().filter_map(first_of).min().map(|place| place.query)
    }

    fn choose(&mut self, id: QueryId, cluster: &Cluster) -> Option<WorkerId> {
        if !self.hosted.overrides("choose") {
            return least_loaded(id, cluster);
        }
        let free: Vec<u32> = free_workers(id, cluster).map(|worker| worker.0).collect();
        self.hosted.call(|policy, names| {
            let query = views::Query::new(id, cluster, names);
            let name = query.name.clone();
            let chosen = policy
                .call_method1(intern!(policy.py(), "choose"), (query, &free, views::Worker::all(cluster)))?;
            match returned::<Option<u32>>(&chosen, "choose", "a worker of `free`, or None")? {
                Some(worker) if !free.contains(&worker) => Err(PolicyError::new_err(format!(
                    "`choose` gave `{name}` worker {worker}, which is not among the free ones"
                ))),
                chosen => Ok(chosen.map(WorkerId)),
            }
        })
    }

    fn priority(&mut self, id: QueryId, cluster: &Cluster) -> f64 {
        if !self.hosted.overrides("priority") {
            return 0.0;
        }
        self.hosted.call(|policy, names| {
            let given = policy
                .call_method1(intern!(policy.py(), "priority"), (views::Query::new(id, cluster, names),))?;
            let priority: f64 = returned(&given, "priority", "a number")?;
            // Adding 0 makes -0 equal to 0.
            if priority.is_nan() {
                Err(PolicyError::new_err("`priority` returned NaN"))
            } else {
                Ok(priority + 0.0)
            }
        })
    }
}

impl Dispatcher for Queue {
    fn prepare(&mut self, cluster: &Cluster, _: u64) {
        self.lines = IdVec::filled(cluster.pools.len(), BTreeSet::new());
    }

    fn worker_changed(&mut self, _: WorkerId, _: &Cluster) {
        self.proposal = None;
    }

    fn admit(&mut self, id: QueryId, cluster: &Cluster) {
        let query = &cluster.queries[id];
        let known = self.places.get(&id).copied().filter(|place| place.order == query.order);
        let place = known.unwrap_or_else(|| Place {
            priority: self.priority(id, cluster),
            order: query.order,
            query: id,
        });
        self.places.insert(id, place);
        self.lines[query.pool].insert(place);
        self.proposal = None;
    }

    fn withdraw(&mut self, id: QueryId, cluster: &Cluster) {
        if !self.lines[cluster.queries[id].pool].remove(&self.places[&id]) {
            self.declined.1.retain(|&other| other != id);
        }
        self.proposal = None;
    }

    fn propose(&mut self, cluster: &Cluster) -> Option<Decision> {
        if std::mem::replace(&mut self.declined.0, cluster.now) != cluster.now {
            for id in std::mem::take(&mut self.declined.1) {
                self.admit(id, cluster);
            }
        }
        while self.proposal.is_none() {
            let id = self.first_that_can_start(cluster)?;
            self.proposal = self.choose(id, cluster).map(|worker| Decision::Start(id, worker));
            if self.proposal.is_none() {
                self.withdraw(id, cluster);
                self.declined.1.push(id);
            }
        }
        self.proposal
    }

    fn started(&mut self, id: QueryId, _: WorkerId, cluster: &Cluster) {
        self.withdraw(id, cluster);
    }
}
