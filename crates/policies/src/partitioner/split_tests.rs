//! Plans with split queries, beside a search through all shares in steps of a tenth.

use cumulo_model::Stream;
use cumulo_model::hybrid::{Division, Instance, Item, ItemId, Plan, Query, RunCost, Share, Spend};
use cumulo_model::units::Duration;
use cumulo_sim::hybrid::{Partitioner, split};

use super::exact::Exact;

fn instance(random: &mut Stream) -> Instance {
    let mut below = |count: usize| random.below(count) as u64;
    let mut instance = Instance::default();
    for _ in 0..3 {
        let spend =
            Spend { micro_dollars: 1000 * below(10), cells: [0, 1000, 3000, 10_000][below(4) as usize] };
        instance.items.push(Item { spend, rows: 10_000, ..Item::default() });
    }
    for _ in 0..4 {
        let most = RunCost { micro_dollars: 1000 * below(10), ..RunCost::default() };
        instance.queries.push(Query {
            frequency: 1,
            private_time: Duration::from_seconds((20 + below(80)) as f64),
            public_time: Duration::from_seconds((5 + below(40)) as f64),
            micro_dollars: most.micro_dollars,
            needs: (0..3).filter(|_| below(2) == 0).map(ItemId).collect(),
            division: (below(3) > 0).then_some(Division { most, ..Division::default() }),
            ..Query::default()
        });
    }
    instance.limits = Spend { micro_dollars: 1000 * below(40), cells: 1000 * below(10) };
    instance
}

/// The time and spend of these shares of each query, in floats and without the plan's own sums.
fn by_definition(instance: &Instance, shares: &[f64]) -> (f64, f64, f64) {
    let queries = || instance.queries.iter().zip(shares);
    let private: f64 = queries().map(|(query, share)| query.private_time.seconds() * (1.0 - share)).sum();
    let public: f64 = queries().map(|(query, share)| query.public_time.seconds() * share).sum();
    let mut money: f64 = queries().map(|(query, share)| query.micro_dollars as f64 * share).sum();
    let mut cells = 0.0;
    for (id, item) in instance.items.entries() {
        let users = queries().filter(|(query, _)| query.needs.contains(&id));
        let share = users.map(|(_, &share)| share).fold(0.0, f64::max);
        money += item.spend.micro_dollars as f64 * share;
        cells += (item.spend.cells as f64 - item.rows as f64 * (1.0 - share)).max(0.0);
    }
    (private.max(public), money, cells)
}

fn seconds_within_limits(instance: &Instance, shares: &[f64]) -> Option<f64> {
    let (seconds, money, cells) = by_definition(instance, shares);
    let Spend { micro_dollars, cells: most_cells } = instance.limits;
    (money <= micro_dollars as f64 + 1e-6 && cells <= most_cells as f64 + 1e-6).then_some(seconds)
}

fn best_on_the_grid(instance: &Instance, shares: &mut Vec<f64>) -> f64 {
    let Some(query) = instance.queries.get(shares.len()) else {
        return seconds_within_limits(instance, shares).unwrap_or(f64::INFINITY);
    };
    let tenths = (0..=10).step_by(if query.division.is_some() { 1 } else { 10 });
    let best_with = |tenths: u8| {
        shares.push(f64::from(tenths) / 10.0);
        let best = best_on_the_grid(instance, shares);
        shares.pop();
        best
    };
    tenths.map(best_with).fold(f64::INFINITY, f64::min)
}

#[test]
fn a_split_plan_keeps_the_limits_never_loses_to_whole_queries_and_is_near_the_grids_best() {
    let mut ratios = Vec::new();
    for seed in 0..200 {
        let instance = &instance(&mut Stream::new(seed, "split"));
        let mut exact = Exact::default();
        let whole = Plan::with_public(instance, exact.partition(instance).unwrap().public);
        let whole_ms = whole.loads().longest_ms();
        let plan = split(&mut exact, whole);
        assert!(plan.loads().longest_ms() <= whole_ms, "seed {seed}");
        assert!(plan.split_queries().all(|query| instance.queries[query].division.is_some()), "seed {seed}");
        let shares = Vec::from_iter(plan.shares().iter().copied().map(Share::fraction));
        let seconds = seconds_within_limits(instance, &shares).unwrap_or_else(|| panic!("seed {seed}"));
        approx::assert_abs_diff_eq!(plan.loads().longest_ms() as f64 / 1e3, seconds, epsilon = 0.005);
        ratios.push(seconds / best_on_the_grid(instance, &mut Vec::new()));
    }
    let mean = ratios.iter().sum::<f64>() / ratios.len() as f64;
    let worst = ratios.iter().copied().fold(0.0, f64::max);
    println!("over the grid's best: {mean} on average, {worst} at worst");
    assert!(mean <= 1.0 && worst <= 1.25, "{mean}, {worst}");
}
