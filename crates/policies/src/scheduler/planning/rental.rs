//! A plan under construction that knows what its leases cost.
//!
//! An on-demand VM is taken to be leased for its boot and from its first start to its last finish.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cumulo_model::platform::VmId;
use cumulo_model::units::{Duration, Money};
use cumulo_model::workflow::TaskId;
use cumulo_model::{IdVec, Time, define_id};
use cumulo_sim::Claim;
use cumulo_sim::workflow::{Assignment, Leases, MIN_BOOKING, Plan, SiteBindings, Span, Timeline};

use super::{Candidate, Frontier, Market, Placing, PoolId, comparable};

define_id! {
    /// A VM that one plan can choose.
    pub struct Place;
}

/// A way to run one task.
#[derive(Clone, Copy, Debug)]
pub struct Offer {
    /// Its VM in the plan.
    pub place: Place,
    /// That VM, and the times.
    pub candidate: Candidate,
    /// What it adds to leases and egress.
    pub cost: Money,
}

/// Which on-demand VM wins among equals. One that is paid for anyway beats both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tie {
    /// The first listed of those without a lease.
    Fresh,
    /// The one that was leased first.
    Used,
}

#[derive(Clone)]
struct Rental {
    vm: VmId,
    pool: PoolId,
    is_on_demand: bool,
    /// Its shelf and its position there, until it has a task.
    shelf: Option<(usize, usize)>,
    /// How many VMs were in use before it.
    seniority: usize,
    /// The leases that it has anyway, and the span that this plan needs it for.
    others: Leases,
    own: Option<Span>,
    timeline: Timeline,
}

/// It offers every VM that is in use, and one fresh VM of each kind.
#[derive(Clone)]
pub struct RentalPlan<'a> {
    market: &'a Market<'a>,
    placing: Placing,
    rentals: IdVec<Place, Rental>,
    /// The fresh VM of each shelf that has one left.
    fresh: Vec<Option<Place>>,
    in_use: usize,
    sites: SiteBindings,
    booked: IdVec<TaskId, Candidate>,
    cost: Money,
    finish: Time,
}

/// How far `finish` is past `due`, on a clock that starts `now`. Rounding to nanoseconds makes nothing late.
pub fn lateness(now: Time, finish: Time, due: Time) -> Duration {
    let is_late = Duration::between(now, finish).exceeds(Duration::between(now, due)) || due < now;
    if is_late { Duration::between(due, finish) } else { Duration::ZERO }
}

impl<'a> RentalPlan<'a> {
    /// With no task booked, around the other work that the view shows.
    pub fn new(market: &'a Market<'a>, placing: Placing) -> RentalPlan<'a> {
        let view = market.view;
        let mut plan = RentalPlan {
            market,
            placing,
            rentals: IdVec::default(),
            fresh: vec![None; market.shelves.len()],
            in_use: market.taken.len(),
            sites: view.site_bindings(),
            booked: IdVec::filled(market.least.len(), Candidate::default()),
            cost: Money::default(),
            finish: view.now(),
        };
        for &vm in &market.taken {
            plan.add(vm, None);
        }
        for shelf in 0..market.shelves.len() {
            plan.restock(shelf, 0);
        }
        plan
    }

    fn add(&mut self, vm: VmId, shelf: Option<(usize, usize)>) -> Place {
        let view = self.market.view;
        let mut timeline = view.timelines()[vm].clone();
        if shelf.is_some() && self.placing == Placing::Append {
            // Its gaps will never be used, and a plan without them is quick to copy.
            timeline.set_shortest_task(Duration::FOREVER);
        }
        self.rentals.push(Rental {
            vm,
            pool: self.market.pools.of_vm[vm],
            is_on_demand: view.is_on_demand(vm),
            shelf,
            seniority: self.rentals.len(),
            others: if shelf.is_some() {
                Leases::new(view.platform().vm(vm).billing)
            } else {
                view.leases(vm)
            },
            own: None,
            timeline,
        })
    }

    fn restock(&mut self, shelf: usize, position: usize) {
        let vm = self.market.shelves[shelf].get(position).copied();
        self.fresh[shelf] = vm.map(|vm| self.add(vm, Some((shelf, position))));
    }

    /// What its tasks add to leases and egress.
    pub fn cost(&self) -> Money {
        self.cost
    }

    /// When its last task is done.
    pub fn finish(&self) -> Time {
        self.finish
    }

    /// The VMs that it can choose. At first, those that have a lease come before the fresh ones.
    pub fn places(&self) -> impl ExactSizeIterator<Item = Place> + Clone + use<> {
        self.rentals.ids()
    }

    /// The VM in a place.
    pub fn vm(&self, place: Place) -> VmId {
        self.rentals[place].vm
    }

    /// For a VM that would be leased for this plan, its kind and how many of that kind there are.
    pub fn fresh_kind(&self, place: Place) -> Option<(usize, usize)> {
        self.rentals[place].shelf.map(|(shelf, _)| (shelf, self.market.shelves[shelf].len()))
    }

    /// The fresh VM of a [kind](Self::fresh_kind), if one is left.
    pub fn fresh(&self, kind: usize) -> Option<Place> {
        self.fresh[kind]
    }

    /// Whether a task may run in a place, given the tasks booked so far.
    #[inline]
    pub fn may_run(&self, task: TaskId, place: Place) -> bool {
        self.market.pools_of(task)[self.rentals[place].pool] && self.is_in_site(task, place)
    }

    #[inline]
    fn is_in_site(&self, task: TaskId, place: Place) -> bool {
        let site = || self.market.view.platform().vm(self.vm(place)).datacenter;
        self.sites.site(task).is_none_or(|bound| bound == site())
    }

    fn claim(&self, task: TaskId, place: Place) -> Claim {
        let task = &self.market.view.workflow().tasks[task];
        self.rentals[place].timeline.fit(Claim { slots: task.cores, memory: task.memory })
    }

    /// When a task would run in a place if it were `ready` then.
    #[inline]
    pub fn fit(&self, task: TaskId, place: Place, ready: Time, delivery: Duration) -> Candidate {
        let Rental { vm, ref timeline, .. } = self.rentals[place];
        let view = self.market.view;
        let runtime = view.runtime(task, view.platform().group_of(vm));
        let start = timeline.earliest(ready, runtime.max(MIN_BOOKING), self.claim(task, place));
        Candidate { vm, start, finish: start + runtime, done: start + runtime + delivery }
    }

    /// The span for which it would need a place that also had work from `start` to `finish`.
    #[inline]
    fn cover(&self, place: Place, start: Time, finish: Time) -> Span {
        let rental = &self.rentals[place];
        let from = start - self.market.view.platform().vm(rental.vm).boot;
        let until = finish.max(start + MIN_BOOKING);
        rental.own.map_or((from, until), |own| (own.0.min(from), own.1.max(finish)))
    }

    /// What work from `start` to `finish` in a place would add to its leases.
    #[inline]
    pub fn added_cost(&self, place: Place, start: Time, finish: Time) -> Money {
        let Rental { vm, is_on_demand, ref others, own, .. } = self.rentals[place];
        if !is_on_demand {
            return Money::default();
        }
        let added = others.added(self.cover(place, start, finish))
            - own.map_or(Duration::ZERO, |own| others.added(own));
        self.market.view.platform().vm(vm).price * added
    }

    /// The ways to run a task whose parents are booked, in those of the `places` that may run it.
    pub fn offers(&self, task: TaskId, places: impl Iterator<Item = Place>) -> impl Iterator<Item = Offer> {
        let market = self.market;
        let allowed = market.pools_of(task);
        let mut ready_times = market.ready_times.borrow_mut();
        ready_times.turn_to(task, &self.booked);
        let places =
            places.filter(move |&place| allowed[self.rentals[place].pool] && self.is_in_site(task, place));
        places.map(move |place| {
            let Rental { vm, pool, .. } = self.rentals[place];
            let pool = &market.pools.all[pool];
            let reach = ready_times.reach(pool);
            let has_last_input = ready_times.better_placed(reach).iter().any(|holder| holder.0 == vm);
            let ready = if has_last_input { ready_times.ready_on(vm, pool.port) } else { reach.ready };
            let candidate = self.fit(task, place, ready, reach.delivery);
            let egress = if market.has_egress_prices { ready_times.egress(vm) } else { Money::default() };
            Offer {
                place,
                candidate,
                cost: self.added_cost(place, candidate.start, candidate.finish) + egress,
            }
        })
    }

    /// What sorts choices: the least late, then the cheapest, and then by `tie`.
    pub fn rank(&self, offer: Offer, late: Duration, tie: Tie) -> impl Ord + use<> {
        let rental = &self.rentals[offer.place];
        let among_equals = match (rental.is_on_demand, rental.shelf) {
            (false, _) => (0, offer.candidate.done.nanos()),
            (true, Some(_)) => (1 + u8::from(tie == Tie::Used), rental.vm.0.into()),
            (true, None) => (1 + u8::from(tie == Tie::Fresh), rental.seniority as u64),
        };
        (late, comparable(offer.cost.0), among_equals)
    }

    /// The best of a task's offers on any VM, by `key`.
    pub fn best_offer<K: Ord>(&self, task: TaskId, key: impl FnMut(&Offer) -> K) -> Offer {
        let best = self.offers(task, self.places()).min_by_key(key);
        best.expect("a task has an eligible VM in the site that it is bound to")
    }

    /// Accepts an offer. Nothing may have been booked over its time since it was made.
    pub fn book(&mut self, task: TaskId, Offer { place, candidate, cost }: Offer) {
        let claim = self.claim(task, place);
        let span = self.cover(place, candidate.start, candidate.finish);
        let rental = &mut self.rentals[place];
        let length = Duration::between(candidate.start, candidate.finish);
        rental.timeline.book(candidate.start, length.max(MIN_BOOKING), claim);
        if self.placing == Placing::Append {
            rental.timeline.close_before(candidate.start);
        }
        rental.own = Some(span);
        if let Some((shelf, position)) = rental.shelf.take() {
            rental.seniority = self.in_use;
            self.in_use += 1;
            self.restock(shelf, position + 1);
        }
        self.sites.bind(task, self.market.view.platform().vm(candidate.vm).datacenter);
        self.booked[task] = candidate;
        self.cost += cost;
        self.finish = self.finish.max(candidate.done);
    }

    /// The plan, once every task is booked. Tasks go by their starts, but never before a parent.
    pub fn to_plan(&self) -> Plan {
        let entry = |task: TaskId| Reverse((self.booked[task].start, task));
        let mut frontier = Frontier::new(self.market.dag());
        let mut ready: BinaryHeap<_> = frontier.entry_tasks().map(entry).collect();
        let mut assignments = Vec::with_capacity(self.booked.len());
        while let Some(Reverse((_, task))) = ready.pop() {
            assignments.push(Assignment { task, vm: self.booked[task].vm });
            frontier.take(task, |child| ready.push(entry(child)));
        }
        let cost = self.cost + self.market.view.standing_cost(self.finish);
        Plan { cost: Some(cost), ..Plan::new(assignments, self.finish) }
    }
}
