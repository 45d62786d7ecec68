//! Draws arrivals and demands. Nothing here depends on what becomes of a query, but a closed client's next time.

use std::sync::Arc;

use cumulo_model::arrivals::Arrivals;
use cumulo_model::tenancy::{ClassId, Cohort, CohortId, Demand, Tenancy, TenantId, apportion};
use cumulo_model::{Id, IdVec, Steps, Stream, Time, define_id};

define_id! {
    /// Something that submits queries: a cohort, one of its tenants, or one closed client.
    /// They are numbered in the order listed, which orders the arrivals of one instant.
    pub(super) struct SourceId;
}

/// A query as drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Submission {
    pub tenant: TenantId,
    pub class: ClassId,
    pub demand: Demand,
    /// The closed client that waits for it to end.
    pub client: Option<SourceId>,
}

/// Picks a position with a chance in proportion to its weight.
#[derive(Clone, Debug)]
struct WeightedChoice {
    /// The running totals of the weights.
    totals: Vec<f64>,
    is_even: bool,
}

impl WeightedChoice {
    fn new(weights: impl Iterator<Item = f64>) -> WeightedChoice {
        let mut total = 0.0;
        let mut is_even = true;
        let add = |weight| {
            is_even &= weight == 1.0;
            total += weight;
            total
        };
        WeightedChoice { totals: weights.map(add).collect(), is_even }
    }

    #[inline]
    fn draw(&self, stream: &mut Stream) -> u32 {
        match &self.totals[..] {
            [] | [_] => 0,
            // Each weighs 1, as tenants do without skew, so the search would only round the ticket down.
            &[.., total] if self.is_even => ((stream.uniform() * total) as u32).min(total as u32 - 1),
            [bounds @ .., total] => {
                let ticket = stream.uniform() * total;
                bounds.partition_point(|&bound| bound <= ticket) as u32
            }
        }
    }
}

#[derive(Clone, Debug)]
struct Streams {
    timing: Stream,
    demands: Stream,
}

#[derive(Clone, Debug)]
struct QuerySource {
    cohort: CohortId,
    /// Its tenant, or the first of its cohort if it stands for them all.
    tenant: TenantId,
    /// A position in `Sources::streams`.
    streams: u32,
    /// The next row of a list or a log, or which of its tenant's clients it is.
    position: u32,
    /// What its rate is multiplied by.
    load: f64,
}

/// Every source of a run.
#[derive(Clone, Debug)]
pub(super) struct Sources {
    tenancy: Arc<Tenancy>,
    sources: IdVec<SourceId, QuerySource>,
    streams: Vec<Streams>,
    /// For tenants, and for classes.
    choices: IdVec<CohortId, (WeightedChoice, WeightedChoice)>,
    /// How many clients each tenant has.
    clients: IdVec<TenantId, Option<Steps<u32>>>,
}

impl Sources {
    pub fn new(tenancy: &Arc<Tenancy>, seed: u64) -> Sources {
        let mut all = Sources {
            tenancy: Arc::clone(tenancy),
            sources: IdVec::default(),
            streams: Vec::new(),
            choices: IdVec::default(),
            clients: IdVec::filled(tenancy.tenants.len(), None),
        };
        for (id, cohort) in tenancy.cohorts.entries() {
            let loads: Vec<f64> = cohort.tenant_ids().map(|tenant| tenancy.tenants[tenant].load).collect();
            let shares = cohort.class_ids().map(|class| tenancy.classes[class].share);
            all.choices.push((WeightedChoice::new(loads.iter().copied()), WeightedChoice::new(shares)));
            match &cohort.arrivals {
                Arrivals::Bursts { .. } => {
                    cohort.tenant_ids().for_each(|tenant| all.add(id, tenant, 1, seed))
                }
                Arrivals::Clients { count, .. } => {
                    for (start, _, &each) in count.spans_from(Time::ZERO) {
                        for (tenant, count) in cohort.tenant_ids().zip(apportion(each, &loads)) {
                            all.clients[tenant]
                                .get_or_insert_with(|| Steps::constant(0))
                                .set_from(start, count);
                        }
                    }
                    for tenant in cohort.tenant_ids() {
                        let most = all.clients[tenant].iter().flat_map(Steps::values).copied().max();
                        all.add(id, tenant, most.unwrap_or(0), seed);
                    }
                }
                // Poisson streams merge into one, so ten thousand tenants cost one timer.
                _ => all.add(id, TenantId(cohort.tenants.start), 1, seed),
            }
        }
        all
    }

    /// Adds `count` sources that share their streams.
    fn add(&mut self, cohort: CohortId, tenant: TenantId, count: u32, seed: u64) {
        let Cohort { name, tenants, arrivals, .. } = &self.tenancy.cohorts[cohort];
        let stream = |what| {
            Stream::numbered(seed, &format!("tenants.{name}.{what}"), (tenant.0 - tenants.start).into())
        };
        let streams = self.streams.len() as u32;
        self.streams.push(Streams { timing: stream("arrivals"), demands: stream("demands") });
        let load = match arrivals {
            Arrivals::Poisson { .. } => tenants.len() as f64,
            _ => self.tenancy.tenants[tenant].load,
        };
        for position in 0..count {
            self.sources.push(QuerySource { cohort, tenant, streams, position, load });
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = SourceId> + use<> {
        self.sources.ids()
    }

    /// When a source first submits, if ever.
    pub fn first_time(&mut self, id: SourceId) -> Option<Time> {
        let source = &self.sources[id];
        let cohort = &self.tenancy.cohorts[source.cohort];
        let timing = &mut self.streams[source.streams as usize].timing;
        let time = cohort.arrivals.first(source.load, cohort.until, timing)?;
        self.settle(id, cohort, time)
    }

    /// When a source submits again, having submitted at `now` or, for a client, having had its answer.
    #[inline]
    pub fn next_time(&mut self, id: SourceId, now: Time) -> Option<Time> {
        let source = &self.sources[id];
        let cohort = &self.tenancy.cohorts[source.cohort];
        let timing = &mut self.streams[source.streams as usize].timing;
        let time = cohort.arrivals.after(now, source.position as usize, source.load, cohort.until, timing)?;
        self.settle(id, cohort, time)
    }

    /// When a source that is ready at `time` submits, unless arrivals have stopped by then.
    #[inline]
    fn settle(&self, id: SourceId, cohort: &Cohort, time: Time) -> Option<Time> {
        let time = if cohort.arrivals.is_closed() { self.active_from(id, time) } else { time };
        (time < cohort.until).then_some(time)
    }

    /// The first time from `time` on at which its tenant has this client.
    fn active_from(&self, client: SourceId, time: Time) -> Time {
        let QuerySource { tenant, position, .. } = self.sources[client];
        let mut spans = self.clients[tenant].iter().flat_map(|counts| counts.spans_from(time));
        spans.find(|&(_, _, &count)| position < count).map_or(Time::NEVER, |(start, ..)| start)
    }

    /// Hands over the queries that a source submits now that its time has come. Returns its next time.
    #[inline]
    pub fn submit(&mut self, id: SourceId, now: Time, mut accept: impl FnMut(Submission)) -> Option<Time> {
        let source = &mut self.sources[id];
        let cohort = &self.tenancy.cohorts[source.cohort];
        let (tenants, classes) = &self.choices[source.cohort];
        let Streams { timing, demands } = &mut self.streams[source.streams as usize];
        let mut draw = |tenant: TenantId, class: Option<u32>, demand: Option<Demand>| {
            let class = ClassId(cohort.classes.start + class.unwrap_or_else(|| classes.draw(demands)));
            let demand = demand.unwrap_or_else(|| {
                let class = &self.tenancy.classes[class];
                let cpu = class.cpu.sample(demands);
                let io = class.io.sample(demands);
                Demand { cpu, io, memory: class.memory.sample(demands), cores: class.cores }
            });
            Submission { tenant, class, demand, client: None }
        };
        let nth = |position: u32| TenantId::new(source.tenant.index() + position as usize);
        match &cohort.arrivals {
            Arrivals::Poisson { .. } => accept(draw(nth(tenants.draw(timing)), None, None)),
            Arrivals::Bursts { size, .. } => (0..*size).for_each(|_| accept(draw(source.tenant, None, None))),
            Arrivals::Clients { .. } => {
                accept(Submission { client: Some(id), ..draw(source.tenant, None, None) });
                return None;
            }
            Arrivals::Listed(_) => {
                if let Some(log) = &cohort.log {
                    let row = log[source.position as usize];
                    for _ in 0..row.copies {
                        accept(draw(nth(row.tenant), row.class, row.demand));
                    }
                } else {
                    for tenant in cohort.tenant_ids() {
                        accept(draw(tenant, None, None));
                    }
                }
                source.position += 1;
            }
        }
        self.next_time(id, now)
    }
}
