use cumulo_model::Stream;
use cumulo_model::hybrid::{
    Hybrid, Instance, Item, ItemId, Obstacle, Overheads, Plan, Query, QueryId, Spend,
};
use cumulo_model::platform::{Billing, Contention, Datacenter, DatacenterId, Platform, VmGroup, WanLink};
use cumulo_model::units::{Bandwidth, Bytes, Duration, TimePrice};
use cumulo_sim::hybrid::{Partition, Partitioner};

use super::baselines::{AllPrivate, AllPublic};
use super::dynamic_programme::DynamicProgramme;
use super::exact::Exact;
use super::greedy::Greedy;

const PROVING: Exact = Exact { tolerance: 0.0, nodes: None };

fn item(micro_dollars: u64, cells: u64) -> Item {
    Item { spend: Spend { micro_dollars, cells }, ..Item::default() }
}

fn query(private_ms: u64, public_ms: u64, micro_dollars: u64, needs: &[u32]) -> Query {
    Query {
        frequency: 1,
        private_time: Duration(private_ms * 1_000_000),
        public_time: Duration(public_ms * 1_000_000),
        micro_dollars,
        needs: needs.iter().copied().map(ItemId).collect(),
        ..Query::default()
    }
}

fn worked_example(micro_dollars: u64, cells: u64) -> Instance {
    Instance {
        items: vec![item(10, 20), item(10, 20)].into(),
        queries: vec![query(100, 20, 10, &[0]), query(80, 16, 10, &[1]), query(70, 14, 15, &[1])].into(),
        limits: Spend { micro_dollars, cells },
    }
}

fn public_queries(mut partitioner: impl Partitioner, instance: &Instance) -> Vec<u32> {
    partitioner.partition(instance).unwrap().public.iter().map(|query| query.0).collect()
}

/// Small numbers make ties, twins and limits that are met exactly; large ones try the bounds' floats.
fn random_instance(seed: u64, most_queries: usize) -> Instance {
    let mut stream = Stream::new(seed, "instance");
    let mut below = |count: u64| stream.below(count as usize) as u64;
    let range = [3, 40, 2_000, 50_000_000_000][seed as usize % 4];
    let items: Vec<Item> = (0..below(7))
        .map(|_| Item { never_public: below(12) == 0, ..item(below(range), below(2) * below(range)) })
        .collect();
    let mut queries: Vec<Query> = Vec::new();
    for _ in 0..below(most_queries as u64 + 1) {
        let needs: Vec<u32> = (0..items.len() as u32).filter(|_| below(3) == 0).collect();
        let fresh = Query {
            frequency: below(5),
            ..query(below(range), below(range) / (1 + below(5)), below(range) / 4, &needs)
        };
        queries.push(queries.last().filter(|_| below(6) == 0).cloned().unwrap_or(fresh));
    }
    let mut instance = Instance { items: items.into(), queries: queries.into(), limits: Spend::UNLIMITED };
    let most = Plan::all_public(&instance).spend();
    let mut limit = |most: u64| if below(5) == 0 { u64::MAX } else { below(most + 1) };
    instance.limits = Spend { micro_dollars: limit(most.micro_dollars), cells: limit(most.cells) };
    instance
}

/// The time of a set of public queries, or `None` if it is not allowed. It shares no code with `Plan`.
fn evaluate(instance: &Instance, is_public: impl Fn(QueryId) -> bool) -> Option<u64> {
    rank(instance, is_public).map(|[time, ..]| time)
}

/// As [`evaluate`], with the disclosure and the money that break ties.
fn rank(instance: &Instance, is_public: impl Fn(QueryId) -> bool) -> Option<[u64; 3]> {
    let mut private = 0;
    let mut public = 0;
    let mut money = 0;
    let mut cells = 0;
    let mut needed = 0_u32;
    for (id, query) in instance.queries.entries() {
        if is_public(id) {
            public += query.frequency * (query.public_time.0 / 1_000_000);
            money += query.frequency * query.micro_dollars;
            for item in query.needs.iter() {
                needed |= 1 << item.0;
            }
        } else {
            private += query.frequency * (query.private_time.0 / 1_000_000);
        }
    }
    for (_, item) in instance.items.entries().filter(|(id, _)| needed >> id.0 & 1 == 1) {
        if item.never_public {
            return None;
        }
        money += item.spend.micro_dollars;
        cells += item.spend.cells;
    }
    (money <= instance.limits.micro_dollars && cells <= instance.limits.cells).then_some([
        private.max(public),
        cells,
        money,
    ])
}

fn time_of(instance: &Instance, partition: &Partition) -> Option<u64> {
    evaluate(instance, |query| partition.public.contains(&query))
}

fn enumerated_optimum(instance: &Instance) -> u64 {
    let sets = 0..1_u32 << instance.queries.len();
    sets.filter_map(|set| evaluate(instance, |query| set >> query.0 & 1 == 1)).min().unwrap()
}

#[test]
fn the_dynamic_programme_misses_the_shared_item_that_exact_finds() {
    assert_eq!(public_queries(DynamicProgramme::default(), &worked_example(45, 40)), [0, 1]);
    assert_eq!(public_queries(DynamicProgramme::default(), &worked_example(45, 20)), [0]);
    assert_eq!(public_queries(PROVING, &worked_example(45, 20)), [1, 2]);
}

#[test]
fn exact_equals_enumeration() {
    for seed in 0..1_500 {
        let instance = random_instance(seed, 10);
        let partition = { PROVING }.partition(&instance).unwrap();
        let optimum = enumerated_optimum(&instance);
        let proof = partition.proof.unwrap();
        assert_eq!(time_of(&instance, &partition), Some(optimum), "seed {seed}");
        assert_eq!((proof.lower_bound_ms, proof.complete), (optimum, true), "seed {seed}");
    }
}

#[test]
fn among_equally_fast_plans_exact_discloses_least_and_then_pays_least() {
    for seed in 0..1_500 {
        let instance = random_instance(seed, 10);
        let public = { PROVING }.partition(&instance).unwrap().public;
        let sets = 0..1_u32 << instance.queries.len();
        let best = sets.filter_map(|set| rank(&instance, |query| set >> query.0 & 1 == 1)).min();
        assert_eq!(rank(&instance, |query| public.contains(&query)), best, "seed {seed}");
    }
}

#[test]
fn planning_again_equals_enumeration_with_uploads_boots_and_rounded_leases() {
    const BOOT_MS: u64 = 20;
    const INCREMENT_MS: u64 = 50;
    const CAPACITY: u64 = 60;
    // A byte takes a millisecond to upload, and a millisecond of the VM costs a micro-dollar.
    let milliseconds = |count: u64| Duration(count * 1_000_000);
    let [office, cloud] = [0, 1].map(DatacenterId);
    let rented = VmGroup {
        boot: milliseconds(BOOT_MS),
        price: TimePrice(3.6),
        billing: Billing { increment: milliseconds(INCREMENT_MS), ..Billing::default() },
        ..VmGroup::new("rented", cloud)
    };
    let link = WanLink {
        basis: Default::default(),
        from: office,
        to: cloud,
        bandwidth: Bandwidth(1e3),
        latency: Duration::ZERO,
        egress_price: None,
    };
    let sites =
        vec![Datacenter::new("office"), Datacenter { storage: Bytes(CAPACITY), ..Datacenter::new("cloud") }];
    let platform =
        Platform::new(Contention::MaxMin, sites, vec![VmGroup::new("own", office), rented], vec![link]);
    let mut went_public = 0;
    for seed in (1..4_000).step_by(4) {
        let mut instance = random_instance(seed, 10);
        for item in instance.items.iter_mut() {
            item.size = Bytes(item.spend.micro_dollars * 7 % 41);
        }
        instance.limits.micro_dollars = instance.limits.micro_dollars.saturating_mul(3);
        let counted = |is_public: &dyn Fn(QueryId) -> bool| {
            evaluate(&instance, is_public)?;
            let plan = Plan::with_public(&instance, instance.queries.ids().filter(|&query| is_public(query)));
            let loads = plan.loads();
            if plan.public_queries().next().is_none() {
                return Some(loads.private_ms);
            }
            let items = || plan.public_items().map(|item| &instance.items[item]);
            let bytes: u64 = items().map(|item| item.size.0).sum();
            let lease = BOOT_MS + loads.public_ms;
            let bill = lease.next_multiple_of(INCREMENT_MS)
                + items().map(|item| item.spend.micro_dollars).sum::<u64>();
            (bytes <= CAPACITY && bill <= instance.limits.micro_dollars)
                .then_some(loads.private_ms.max(bytes + lease))
        };
        let hybrid = Hybrid {
            private: office,
            public: cloud,
            instance: instance.clone(),
            arrivals: None,
            arrival_order: Vec::new(),
            retries: Default::default(),
        };
        let public = { PROVING }.replan(&instance, &Overheads::new(&hybrid, &platform));
        let sets = 0..1_u32 << instance.queries.len();
        let best = sets.filter_map(|set| counted(&|query| set >> query.0 & 1 == 1)).min();
        assert_eq!(counted(&|query| public.contains(&query)), best, "seed {seed}");
        went_public += usize::from(!public.is_empty());
    }
    assert!(went_public > 300, "{went_public}");
}

#[test]
fn a_search_that_is_cut_short_or_tolerant_still_bounds_the_optimum() {
    let mut cut_short = 0;
    let mut tolerated = 0;
    for seed in 0..600 {
        let instance = random_instance(seed, 11);
        let optimum = enumerated_optimum(&instance);
        for (tolerance, nodes) in [(0.0, 1), (0.0, 3), (0.2, 1_000)] {
            let partition = Exact { tolerance, nodes: Some(nodes) }.partition(&instance).unwrap();
            let time = time_of(&instance, &partition).unwrap();
            let proof = partition.proof.unwrap();
            assert!(proof.lower_bound_ms <= optimum && proof.nodes <= nodes, "seed {seed}");
            assert!(
                !proof.complete || proof.lower_bound_ms as f64 >= time as f64 * (1.0 - tolerance),
                "seed {seed}"
            );
            cut_short += usize::from(!proof.complete);
            tolerated += usize::from(proof.complete && time > optimum);
        }
    }
    assert!(cut_short > 20 && tolerated > 5, "{cut_short} cut short, {tolerated} within the tolerance");
}

#[test]
fn only_all_public_breaks_a_limit() {
    let mut broken = 0;
    for seed in 0..300 {
        let instance = random_instance(seed, 20);
        let partitioners: [&mut dyn Partitioner; 4] =
            [&mut Exact::default(), &mut DynamicProgramme { grid: 8 }, &mut Greedy, &mut AllPrivate];
        for (position, partitioner) in partitioners.into_iter().enumerate() {
            let partition = partitioner.partition(&instance).unwrap();
            assert!(time_of(&instance, &partition).is_some(), "seed {seed}, partitioner {position}");
            assert!(partition.public.iter().all(|&query| instance.queries[query].frequency > 0));
        }
        let everything = AllPublic.partition(&instance).unwrap();
        broken += usize::from(time_of(&instance, &everything).is_none());
        let unlimited = Instance { limits: Spend::UNLIMITED, ..instance };
        assert!(time_of(&unlimited, &everything).is_some(), "seed {seed}: a barred item left");
    }
    assert!(broken > 150, "{broken}");
}

#[test]
fn greedy_counts_an_item_once_it_is_paid_for() {
    // Alone, the last query is the worst buy. After the first has paid for its item, it is the best.
    let instance = Instance {
        items: vec![item(10, 0), item(6, 0)].into(),
        queries: vec![query(100, 1, 1, &[0]), query(50, 1, 1, &[1]), query(60, 1, 1, &[0])].into(),
        limits: Spend { micro_dollars: 18, cells: 0 },
    };
    assert_eq!(public_queries(Greedy, &instance), [0, 2]);
}

#[test]
fn a_plan_names_what_keeps_each_query_private() {
    let obstacle = |money, cells, public: &[u32], query| {
        Plan::with_public(&worked_example(money, cells), public.iter().copied().map(QueryId))
            .obstacle(QueryId(query))
    };
    assert_eq!(obstacle(45, 20, &[1, 2], 1), None);
    assert_eq!(obstacle(45, 20, &[1, 2], 0), Some(Obstacle::BothLimits));
    assert_eq!(obstacle(54, 40, &[1, 2], 0), Some(Obstacle::Money));
    assert_eq!(obstacle(55, 39, &[1, 2], 0), Some(Obstacle::Disclosure));
    assert_eq!(obstacle(55, 40, &[1, 2], 0), Some(Obstacle::NotChosen));
}

#[test]
fn a_grid_that_would_take_hours_is_refused() {
    let queries = vec![query(5, 1, 1, &[0]); 100].into();
    let mut wide = Instance { items: vec![item(1_000, 1_000); 2].into(), queries, limits: Spend::UNLIMITED };
    wide.queries.push(query(5, 1, 1, &[1]));
    assert!(DynamicProgramme { grid: 500 }.partition(&wide).unwrap_err().message.contains("limit"));
}
