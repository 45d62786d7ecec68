//! The choice of VMs. Fewer VMs or datacenters move less data and cost less, which HEFT cannot see.
//! It is also asked to plan as though the links between datacenters were crowded.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use cumulo_model::IdVec;
use cumulo_model::platform::{DatacenterId, Node, VmId};
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::workflow::TaskId;
use cumulo_sim::workflow::{Plan, PlanView};

use super::Search;
use crate::scheduler::heft;
use crate::scheduler::planning::{PartialSchedule, Placing, PoolId, Pools};

/// How many datacenters are tried as the centre of a fleet.
const CENTRES: usize = 8;
/// Datacenters are near each other if a transfer of this size between them is quick.
const PROBE: Bytes = Bytes(100_000_000);
/// How many transfers are supposed to share each route between datacenters.
const CROWDS: [u32; 5] = [1, 4, 16, 2, 8];
/// For each pool, how many changes to the best fleet may fail in a row before it is taken as final.
const MAX_FAILURES: usize = 8;

/// For each pool, how many of its VMs are used.
type Fleet = IdVec<PoolId, usize>;

pub(super) struct Fleets<'a> {
    view: &'a PlanView<'a>,
    pools: Pools,
    usable: Vec<PoolId>,
    order: Vec<TaskId>,
}

impl<'a> Fleets<'a> {
    pub fn new(view: &'a PlanView<'a>) -> Fleets<'a> {
        let pools = Pools::new(view);
        Fleets { view, usable: pools.usable(), order: heft::order(view, &pools), pools }
    }

    pub fn whole(&self) -> Fleet {
        self.first_vms(&self.usable, usize::MAX)
    }

    /// HEFT's plan on a fleet, if each transfer between datacenters shared its route with `crowd - 1` others.
    pub fn plan(&self, fleet: &Fleet, crowd: u32) -> Plan {
        let mut allowed = IdVec::filled(self.pools.of_vm.len(), false);
        for (pool, &count) in self.pools.all.iter().zip(fleet.iter()) {
            for &vm in pool.vms[..count].iter() {
                allowed[vm] = true;
            }
        }
        let schedule = PartialSchedule::new(self.view, &self.pools, Placing::Insert)
            .with_wan_share(1.0 / f64::from(crowd));
        heft::plan_on(schedule, &self.order, |vm| allowed[vm])
    }

    /// Tries a spread of fleets, and then small changes to the best. It leaves at least a quarter of the evaluations.
    pub fn explore(&self, search: &mut Search) {
        let for_changes = search.evaluations_left / 2;
        let for_moves = search.evaluations_left / 4;
        let crowds = if self.centres().len() > 1 { &CROWDS[..] } else { &CROWDS[..1] };
        let mut tried = BTreeSet::from([(self.whole().into_vec(), 1)]);
        let mut try_fleet = |fleet: Fleet, crowd, search: &mut Search| {
            tried.insert((fleet.to_vec(), crowd)) && search.try_plan(self.plan(&fleet, crowd))
        };
        let crowded = crowds.iter().map(|&crowd| (self.whole(), crowd));
        let smaller = self.spread().map(|fleet| (fleet, 1));
        for (fleet, crowd) in crowded.chain(smaller) {
            if search.evaluations_left <= for_changes {
                break;
            }
            try_fleet(fleet, crowd, search);
        }
        let mut failures = 0;
        while search.evaluations_left > for_moves && failures < MAX_FAILURES * self.usable.len() {
            let fleet = self.changed(self.used_by(&search.best.plan), search);
            let crowd = crowds[search.random.below(crowds.len())];
            failures = if try_fleet(fleet, crowd, search) { 0 } else { failures + 1 };
        }
    }

    /// The first so many VMs of several orderings, coarse steps first.
    fn spread(&self) -> impl Iterator<Item = Fleet> {
        let total = self.whole().iter().sum::<usize>();
        let halvings =
            std::iter::successors(Some(total / 2), |size| Some(size / 2)).take_while(|&size| size > 0);
        let between = halvings.clone().map(|size| size + size.div_ceil(2));
        let sizes: Vec<usize> = [1].into_iter().chain(halvings).chain(between).collect();

        let by_speed = self.usable.clone();
        let mut by_value = self.usable.clone();
        by_value.sort_by(|&a, &b| self.price_of_speed(a).total_cmp(&self.price_of_speed(b)));
        let mut orderings = vec![by_speed.clone(), by_value.clone()];
        let mut single_sites = Vec::new();
        for centre in self.centres() {
            let local: Vec<PoolId> =
                by_speed.iter().copied().filter(|&pool| self.site(pool) == centre).collect();
            single_sites.push(self.first_vms(&local, usize::MAX));
            for mut ordering in [by_speed.clone(), by_value.clone()] {
                ordering.sort_by_key(|&pool| self.distance(centre, self.site(pool)));
                orderings.push(ordering);
            }
        }
        let prefixes = (0..sizes.len() * orderings.len()).map(move |number| {
            self.first_vms(&orderings[number % orderings.len()], sizes[number / orderings.len()])
        });
        single_sites.into_iter().chain(prefixes)
    }

    /// The datacenters with the most initial data, and then with the most computing power.
    fn centres(&self) -> Vec<DatacenterId> {
        let platform = self.view.platform();
        let datasets = &self.view.workflow().datasets;
        let mut weights = IdVec::<DatacenterId, _>::filled(platform.datacenters().len(), (Bytes::ZERO, 0.0));
        for (id, dataset) in datasets.entries() {
            if let Some((home, _)) = self.view.origin(id) {
                weights[platform.datacenter_of(home)].0 += dataset.size;
            }
        }
        for &pool in &self.usable {
            weights[self.site(pool)].1 += self.pools.all[pool].vms.len() as f64 * self.power(pool);
        }
        let mut centres: Vec<DatacenterId> = weights.ids().filter(|&site| weights[site].1 > 0.0).collect();
        centres.sort_by_key(|&site| Reverse((weights[site].0, weights[site].1.to_bits())));
        centres.truncate(CENTRES);
        centres
    }

    fn distance(&self, from: DatacenterId, to: DatacenterId) -> (bool, Duration, DatacenterId) {
        let time = self.view.platform().transfer_time(Node::Store(from), Node::Store(to), PROBE);
        (from != to, time.unwrap_or(Duration::FOREVER), to)
    }

    /// A fleet with some VMs more in one pool, or fewer, or both.
    fn changed(&self, mut fleet: Fleet, search: &mut Search) -> Fleet {
        let random = &mut search.random;
        let kind = random.below(3);
        let step = 1 + random.below(fleet.iter().sum::<usize>().div_ceil(8));
        let used: Vec<PoolId> = fleet.ids().filter(|&pool| fleet[pool] > 0).collect();
        if kind != 0 {
            let pool = used[random.below(used.len())];
            fleet[pool] = fleet[pool].saturating_sub(step);
        }
        if kind != 1 {
            let pool = self.usable[random.below(self.usable.len())];
            fleet[pool] = (fleet[pool] + step).min(self.pools.all[pool].vms.len());
        }
        fleet
    }

    fn used_by(&self, plan: &Plan) -> Fleet {
        let mut fleet = Fleet::filled(self.pools.all.len(), 0);
        let vms: BTreeSet<VmId> = plan.assignments.iter().map(|assignment| assignment.vm).collect();
        for vm in vms {
            fleet[self.pools.of_vm[vm]] += 1;
        }
        fleet
    }

    fn first_vms(&self, ordering: &[PoolId], mut count: usize) -> Fleet {
        let mut fleet = Fleet::filled(self.pools.all.len(), 0);
        for &pool in ordering {
            fleet[pool] = count.min(self.pools.all[pool].vms.len());
            count -= fleet[pool];
        }
        fleet
    }

    fn site(&self, pool: PoolId) -> DatacenterId {
        self.pools.ports[self.pools.all[pool].port].datacenter
    }

    fn power(&self, pool: PoolId) -> f64 {
        let group = self.view.platform().vm(self.pools.all[pool].vms[0]);
        group.speed * group.cores.cores()
    }

    /// What using a VM adds to the bill, over its computing power. One that is leased anyway adds nothing.
    fn price_of_speed(&self, pool: PoolId) -> f64 {
        let vm = self.pools.all[pool].vms[0];
        if self.view.is_on_demand(vm) { self.view.platform().vm(vm).price.0 / self.power(pool) } else { 0.0 }
    }
}
