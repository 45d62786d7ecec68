//! Each query is given a worker when it arrives, and waits in that worker's own queue.

use cumulo_model::units::Bytes;
use cumulo_model::{Id, IdVec, Stream};
use cumulo_sim::tenancy::{Cluster, Decision, Dispatcher, PoolId, QueryId, WorkerId};

use super::queues::{Agenda, Backlog, Place};

/// How the worker is chosen among those that are up and large enough.
#[derive(Clone, Copy, Debug)]
pub(super) enum Rule {
    RoundRobin,
    Random,
    /// Of two, the one with fewer queries running or waiting for each slot.
    PowerOfTwo,
}

/// The workers of one pool that are up.
#[derive(Debug)]
struct Roster {
    /// For each size of memory in the pool, ascending: the workers with at least that much, ascending.
    tiers: Vec<(Bytes, Vec<WorkerId>)>,
    /// Round robin goes on from here.
    next: WorkerId,
    /// Queries for which no worker is up.
    stranded: Backlog,
}

#[derive(Debug)]
pub(super) struct OnArrival {
    rule: Rule,
    stream: Stream,
    rosters: IdVec<PoolId, Roster>,
    backlogs: IdVec<WorkerId, Backlog>,
    up: IdVec<WorkerId, bool>,
    /// Workers that have come up or gone down. Their queries are dealt once all such changes are known.
    turned: Vec<WorkerId>,
    /// Where each query waits, and its ticket there.
    places: IdVec<QueryId, (Option<WorkerId>, u64)>,
    tickets: u64,
    agenda: Agenda<Decision>,
}

impl OnArrival {
    pub fn new(rule: Rule) -> OnArrival {
        OnArrival {
            rule,
            stream: Stream::new(0, ""),
            rosters: IdVec::default(),
            backlogs: IdVec::default(),
            up: IdVec::default(),
            turned: Vec::new(),
            places: IdVec::default(),
            tickets: 0,
            agenda: Agenda::default(),
        }
    }

    fn choose(&mut self, pool: PoolId, memory: Bytes, cluster: &Cluster) -> Option<WorkerId> {
        let Roster { tiers, next, .. } = &mut self.rosters[pool];
        let (_, workers) = tiers.get(tiers.partition_point(|tier| tier.0 < memory))?;
        let chosen = match self.rule {
            _ if workers.len() < 2 => *workers.first()?,
            Rule::RoundRobin => workers[workers.partition_point(|worker| worker < next) % workers.len()],
            Rule::Random => workers[self.stream.below(workers.len())],
            Rule::PowerOfTwo => {
                let first = self.stream.below(workers.len());
                let second = (first + 1 + self.stream.below(workers.len() - 1)) % workers.len();
                let load = |id: WorkerId| {
                    let worker = &cluster.workers[id];
                    (self.backlogs[id].len() as f64 + f64::from(worker.busy_slots))
                        / f64::from(worker.capacity.slots)
                };
                workers[if load(workers[second]) < load(workers[first]) { second } else { first }]
            }
        };
        *next = WorkerId(chosen.0 + 1);
        Some(chosen)
    }

    fn enqueue(&mut self, id: QueryId, cluster: &Cluster) {
        let query = &cluster.queries[id];
        let worker = self.choose(query.pool, query.memory, cluster);
        self.tickets += 1;
        while self.places.len() <= id.index() {
            self.places.push((None, 0));
        }
        self.places[id] = (worker, self.tickets);
        let place = Place { ticket: self.tickets, query: id };
        self.backlog_of(id, cluster).push(place, query.memory);
    }

    /// The queue that a query is in, which is about to change.
    fn backlog_of(&mut self, query: QueryId, cluster: &Cluster) -> &mut Backlog {
        match self.places[query].0 {
            Some(worker) => {
                self.agenda.touch(worker.index());
                &mut self.backlogs[worker]
            }
            None => &mut self.rosters[cluster.queries[query].pool].stranded,
        }
    }

    /// Finds other workers for the queries of those that went down, and for those that had none.
    fn deal_again(&mut self, cluster: &Cluster) {
        while let Some(id) = self.turned.pop() {
            let worker = &cluster.workers[id];
            let next = |all: &OnArrival| {
                if worker.up {
                    let mut stranded = worker.seats.iter().map(|seat| &all.rosters[seat.pool].stranded);
                    stranded.find_map(|backlog| backlog.first_within(worker.capacity.memory))
                } else {
                    all.backlogs[id].first_within(Bytes::UNLIMITED)
                }
            };
            while let Some(place) = next(self) {
                self.withdraw(place.query, cluster);
                self.enqueue(place.query, cluster);
            }
        }
    }
}

impl Dispatcher for OnArrival {
    fn prepare(&mut self, cluster: &Cluster, seed: u64) {
        self.stream = Stream::new(seed, "policies.dispatcher");
        for pool in cluster.pools.iter() {
            let sizes = pool.workers.iter().map(|&worker| cluster.workers[worker].capacity.memory);
            let sizes: std::collections::BTreeSet<Bytes> = sizes.collect();
            let tiers = sizes.into_iter().map(|size| (size, Vec::new())).collect();
            self.rosters.push(Roster { tiers, next: WorkerId(0), stranded: Backlog::default() });
        }
        self.backlogs = IdVec::filled(cluster.workers.len(), Backlog::default());
        self.up = IdVec::filled(cluster.workers.len(), false);
        self.agenda = Agenda::new(cluster.workers.len());
    }

    fn worker_changed(&mut self, id: WorkerId, cluster: &Cluster) {
        let worker = &cluster.workers[id];
        self.agenda.touch(id.index());
        if std::mem::replace(&mut self.up[id], worker.up) == worker.up {
            return;
        }
        self.turned.push(id);
        for seat in &worker.seats {
            let tiers = self.rosters[seat.pool].tiers.iter_mut();
            for (_, workers) in tiers.take_while(|tier| tier.0 <= worker.capacity.memory) {
                match workers.binary_search(&id) {
                    Ok(at) => drop(workers.remove(at)),
                    Err(at) => workers.insert(at, id),
                }
            }
        }
    }

    fn admit(&mut self, query: QueryId, cluster: &Cluster) {
        self.deal_again(cluster);
        self.enqueue(query, cluster);
    }

    fn withdraw(&mut self, query: QueryId, cluster: &Cluster) {
        let ticket = self.places[query].1;
        self.backlog_of(query, cluster).remove(ticket);
    }

    fn propose(&mut self, cluster: &Cluster) -> Option<Decision> {
        self.deal_again(cluster);
        self.agenda.best(|worker| {
            let worker = WorkerId::new(worker);
            let place = self.backlogs[worker].first_within(cluster.workers[worker].room()?)?;
            Some(((place.ticket, 0), Decision::Start(place.query, worker)))
        })
    }

    fn started(&mut self, query: QueryId, _worker: WorkerId, cluster: &Cluster) {
        self.withdraw(query, cluster);
    }
}
