//! What must hold on any problem.

use cumulo_model::Stream;
use serde_json::json;

use super::{Case, dense, homes, link};
use crate::placement::bea::Method;

fn cases(name: &str, count: u64, most_datasets: usize) -> impl Iterator<Item = Case> {
    (0..count).map(move |seed| {
        let mut stream = Stream::new(seed, name);
        let datasets = 2 + stream.below(most_datasets - 1);
        let sites = 2 + stream.below(4);
        let slack = [1.0, 1.05, 1.2, 2.0][stream.below(4)];
        Case::random(&mut stream, datasets, sites, slack)
    })
}

#[test]
fn sparse_clustering_equals_its_dense_twin() {
    let mut compared = 0;
    let mut stuck = 0;
    for case in cases("twin", 300, 30) {
        for (policy, method) in [("bea", Method::Zhao), ("yuan", Method::Yuan)] {
            let placed =
                case.try_place(json!(policy), false).ok().filter(|placed| placed.warnings.is_empty());
            assert_eq!(placed.as_ref().map(homes), dense::place(&case, method), "{policy} on {case:?}");
            *if placed.is_some() { &mut compared } else { &mut stuck } += 1;
        }
    }
    assert!(compared > 400 && stuck > 0, "{compared} compared, {stuck} stuck");
}

#[test]
fn the_searches_never_lose_to_bea_on_their_objective() {
    type Cost = fn(usize, usize, f64) -> f64;
    let anneal = |objective| json!({"anneal": {"objective": objective, "proposals": 40}});
    let rivals: [(_, Cost); 4] = [
        (json!({"bea-pso": {"particles": 5, "rounds": 8}}), |_, _, size| size),
        (anneal("bytes"), |_, _, size| size),
        (anneal("time"), |from, to, size| {
            link(from, to).latency.seconds() + size / link(from, to).bandwidth.0
        }),
        (anneal("egress"), |from, to, size| size * link(from, to).egress_price.expect("a price").0),
    ];
    let mut wins = [0; 4];
    for case in cases("rivals", 60, 25) {
        let Ok(bea) = case.try_place(json!("bea"), false) else { continue };
        for ((policy, cost), wins) in rivals.iter().zip(&mut wins) {
            let placed = case.try_place(policy.clone(), false).expect("it starts from bea's packing");
            let theirs = case.cost(&homes(&placed), cost);
            let beas = case.cost(&homes(&bea), cost);
            assert!(theirs <= beas + 1e-9, "{policy} costs {theirs} and bea {beas} on {case:?}");
            *wins += u32::from(theirs < beas - 1e-9);
        }
    }
    assert!(wins.iter().all(|&wins| wins >= 5), "each should sometimes gain: {wins:?}");
}

#[test]
fn anneal_finds_the_optimum_of_nearly_every_tiny_problem() {
    let mut missed = 0;
    for seed in 0..20 {
        let case = Case::random(&mut Stream::new(seed, "tiny"), 7, 3, 1.5);
        let all =
            (0..3_usize.pow(7)).map(|code| (0..7).map(|d| code / 3_usize.pow(d) % 3).collect::<Vec<_>>());
        let is_allowed = |homes: &Vec<usize>| {
            let held = |site| (0..7).filter(|&d| homes[d] == site).map(|d| case.sizes[d]).sum::<u64>();
            (0..3).all(|site| held(site) <= case.capacities[site])
                && (0..7).all(|d| case.fixed[d].is_none_or(|site| site == homes[d]))
        };
        let optimum = all.filter(is_allowed).map(|homes| case.movement(&homes)).fold(f64::INFINITY, f64::min);
        missed += u32::from(case.movement(&case.place("anneal")) != optimum);
    }
    assert!(missed <= 1, "missed {missed} of 20");
}

#[test]
fn adding_a_site_to_the_ring_moves_its_share_of_the_data_and_no_other() {
    const DATASETS: usize = 4000;
    let placed = |sites| Case::new(&vec![u64::MAX; sites], &[1; DATASETS], &[]).place("consistent-hash");
    for sites in [2, 5, 10] {
        let before = placed(sites - 1);
        let after = placed(sites);
        let moved: Vec<usize> = (0..DATASETS).filter(|&d| before[d] != after[d]).collect();
        assert!(moved.iter().all(|&dataset| after[dataset] == sites - 1));
        // With 100 points a site's share has a standard deviation of a tenth of its mean.
        let ratio = (moved.len() * sites) as f64 / DATASETS as f64;
        assert!((0.7..1.3).contains(&ratio), "{sites} sites: {ratio} times its share");
    }
}

#[test]
fn no_policy_overfills_a_store_or_moves_fixed_data() {
    let quick = [json!({"bea-pso": {"rounds": 2}}), json!({"anneal": {"proposals": 20}})];
    let policies = ["local", "random", "consistent-hash", "yuan", "bea"].map(|name| json!(name));
    for case in cases("capacity", 40, 30) {
        for policy in policies.iter().chain(&quick) {
            let homes = match case.try_place(policy.clone(), false) {
                Ok(placed) => homes(&placed),
                Err(problem) => {
                    assert!(problem.message.starts_with("no packing found"), "{policy}: {problem}");
                    continue;
                }
            };
            let mut free = case.capacities.clone();
            for (dataset, &home) in homes.iter().enumerate() {
                assert!(case.fixed[dataset].is_none_or(|site| site == home));
                free[home] = free[home].checked_sub(case.sizes[dataset]).expect("the store has room");
            }
        }
    }
}

#[test]
fn the_unit_of_size_changes_no_placement() {
    for case in cases("unit", 30, 30) {
        let scaled = |sizes: &[u64]| sizes.iter().map(|size| size * 1_000_000_007).collect();
        let large = Case { capacities: scaled(&case.capacities), sizes: scaled(&case.sizes), ..case.clone() };
        let [small, large] =
            [case, large].map(|case| case.try_place(json!("bea"), false).ok().as_ref().map(homes));
        assert_eq!(small, large);
    }
}

#[test]
fn a_large_problem_of_separate_clusters_moves_nothing() {
    // Ten interleaved tasks of 64 inputs: enough items for thinned rows, and each task just one chunk.
    let mut case = Case::new(&[64; 10], &[1; 640], &[]);
    case.tasks = (0..10).map(|task| (task..640).step_by(10).collect()).collect();
    assert_eq!(case.movement(&case.place("bea")), 0.0);
}

#[test]
fn anneal_gains_on_bea_when_it_works_in_batches() {
    let case = Case::random(&mut Stream::new(1, "batches"), 300, 5, 1.2);
    let annealed = homes(&case.try_place(json!({"anneal": {"proposals": 200}}), false).unwrap());
    assert!(case.movement(&annealed) < 0.9 * case.movement(&case.place("bea")));
}
