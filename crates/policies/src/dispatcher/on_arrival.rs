//! Each query is given a worker when it arrives, and waits in that worker's own queue.

use cumulo_model::{Id, IdVec, Stream};
use cumulo_sim::Claim;
use cumulo_sim::tenancy::{Cluster, Decision, Dispatcher, PoolId, Query, QueryId, WorkerId};

use super::least_loaded::LeastLoaded;
use super::queues::{Backlog, Place, QueueRanking};

/// How the worker is chosen among those that are up and large enough.
#[derive(Clone, Copy, Debug)]
pub(super) enum Rule {
    RoundRobin,
    Random,
    /// Of two, the one with fewer slots in use or waited for, for each slot that it has.
    PowerOfTwo,
}

/// The workers of one pool that are up.
#[derive(Clone, Debug, Default)]
struct Roster {
    /// For each size that a query has needed, ascending: the workers that are at least as large, ascending.
    tiers: Vec<(Claim, Vec<WorkerId>)>,
    /// Round robin goes on from here.
    next: WorkerId,
    stranded: Backlog,
}

/// Where a query waits.
#[derive(Clone, Copy, Debug)]
enum Queue {
    Worker(WorkerId),
    /// No worker is up for it. It is dealt when one is.
    Stranded,
    /// No worker was up for it in an elastic pool. It takes the first with room, or else the first VM to boot
    /// would get all the queries that the others were leased for.
    Shared,
}

#[derive(Clone, Debug)]
pub(super) struct OnArrival {
    rule: Rule,
    stream: Stream,
    rosters: IdVec<PoolId, Roster>,
    backlogs: IdVec<WorkerId, Backlog>,
    waiting_slots: IdVec<WorkerId, u64>,
    /// Serves [`Queue::Shared`], if any pool is elastic.
    shared: Option<LeastLoaded>,
    up: IdVec<WorkerId, bool>,
    /// Workers that have come up or gone down. Their queries are dealt once all such changes are known.
    turned: Vec<WorkerId>,
    /// Where each query waits, and its ticket there.
    places: IdVec<QueryId, (Queue, u64)>,
    tickets: u64,
    bindings: Vec<(QueryId, bool)>,
    queue_ranking: QueueRanking<Decision>,
}

impl OnArrival {
    pub fn new(rule: Rule) -> OnArrival {
        OnArrival {
            rule,
            stream: Stream::new(0, ""),
            rosters: IdVec::default(),
            backlogs: IdVec::default(),
            waiting_slots: IdVec::default(),
            shared: None,
            up: IdVec::default(),
            turned: Vec::new(),
            places: IdVec::default(),
            tickets: 0,
            bindings: Vec::new(),
            queue_ranking: QueueRanking::default(),
        }
    }

    fn choose(&mut self, query: &Query, cluster: &Cluster) -> Option<WorkerId> {
        let Roster { tiers, next, .. } = &mut self.rosters[query.pool];
        let pool = &cluster.pools[query.pool];
        let size = pool.round_up(query.claim());
        let tier = tiers.binary_search_by_key(&size, |tier| tier.0).unwrap_or_else(|position| {
            let suits = |&id: &WorkerId| self.up[id] && cluster.workers[id].capacity.holds(size);
            tiers.insert(position, (size, pool.workers.iter().copied().filter(suits).collect()));
            position
        });
        let workers = &tiers[tier].1;
        let chosen = match self.rule {
            _ if workers.len() < 2 => *workers.first()?,
            Rule::RoundRobin => workers[workers.partition_point(|worker| worker < next) % workers.len()],
            Rule::Random => workers[self.stream.below(workers.len())],
            Rule::PowerOfTwo => {
                let first = self.stream.below(workers.len());
                let second = (first + 1 + self.stream.below(workers.len() - 1)) % workers.len();
                let load = |id: WorkerId| {
                    let worker = &cluster.workers[id];
                    (self.waiting_slots[id] as f64 + f64::from(worker.busy_slots))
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
        self.tickets += 1;
        let place = Place { ticket: self.tickets, query: id };
        let queue = match (self.choose(query, cluster), &mut self.shared) {
            (Some(worker), _) => {
                self.backlogs[worker].push(place, query.claim());
                self.waiting_slots[worker] += u64::from(query.slots);
                self.queue_ranking.touch(worker.index());
                Queue::Worker(worker)
            }
            (None, Some(shared)) if cluster.pools[query.pool].elastic => {
                shared.admit(id, cluster);
                Queue::Shared
            }
            (None, _) => {
                self.rosters[query.pool].stranded.push(place, query.claim());
                Queue::Stranded
            }
        };
        while self.places.len() <= id.index() {
            self.places.push((queue, 0));
        }
        self.places[id] = (queue, self.tickets);
        self.bindings.push((id, matches!(queue, Queue::Worker(_))));
    }

    /// Finds other workers for the queries of those that went down, and for those that had none.
    fn deal_again(&mut self, cluster: &Cluster) {
        while let Some(id) = self.turned.pop() {
            let worker = &cluster.workers[id];
            let room = |slots| (slots <= worker.capacity.slots).then_some(worker.capacity.memory);
            let next = |all: &OnArrival| {
                if worker.up {
                    worker.seats.iter().find_map(|seat| all.rosters[seat.pool].stranded.first_within(room))
                } else {
                    all.backlogs[id].first()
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
        self.rosters = IdVec::filled(cluster.pools.len(), Roster::default());
        self.backlogs = IdVec::filled(cluster.workers.len(), Backlog::default());
        self.waiting_slots = IdVec::filled(cluster.workers.len(), 0);
        self.up = IdVec::filled(cluster.workers.len(), false);
        self.queue_ranking = QueueRanking::new(cluster.workers.len());
        if cluster.pools.iter().any(|pool| pool.elastic) {
            self.shared.insert(LeastLoaded::default()).prepare(cluster, seed);
        }
    }

    fn worker_changed(&mut self, id: WorkerId, cluster: &Cluster) {
        let worker = &cluster.workers[id];
        self.queue_ranking.touch(id.index());
        if let Some(shared) = &mut self.shared {
            shared.worker_changed(id, cluster);
        }
        if std::mem::replace(&mut self.up[id], worker.up) == worker.up {
            return;
        }
        self.turned.push(id);
        for seat in &worker.seats {
            let tiers = self.rosters[seat.pool].tiers.iter_mut();
            for (_, workers) in tiers.filter(|tier| worker.capacity.holds(tier.0)) {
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

    fn withdraw(&mut self, id: QueryId, cluster: &Cluster) {
        let query = &cluster.queries[id];
        let (queue, ticket) = self.places[id];
        match queue {
            Queue::Worker(worker) => {
                self.backlogs[worker].remove(ticket, query.slots);
                self.waiting_slots[worker] -= u64::from(query.slots);
                self.queue_ranking.touch(worker.index());
            }
            Queue::Stranded => self.rosters[query.pool].stranded.remove(ticket, query.slots),
            Queue::Shared => self.shared.as_mut().expect("the query waits there").withdraw(id, cluster),
        }
    }

    fn propose(&mut self, cluster: &Cluster) -> Option<Decision> {
        self.deal_again(cluster);
        if let Some(decision) = self.shared.as_mut().and_then(|shared| shared.propose(cluster)) {
            return Some(decision);
        }
        self.queue_ranking.best(|worker| {
            let worker = WorkerId::new(worker);
            let place =
                self.backlogs[worker].first_within(|slots| cluster.workers[worker].room_for(slots))?;
            Some(((place.ticket, 0), Decision::Start(place.query, worker)))
        })
    }

    fn started(&mut self, query: QueryId, _worker: WorkerId, cluster: &Cluster) {
        self.withdraw(query, cluster);
    }

    fn drain_bindings(&mut self, report: &mut dyn FnMut(QueryId, bool)) {
        for (query, is_bound) in self.bindings.drain(..) {
            report(query, is_bound);
        }
    }
}
