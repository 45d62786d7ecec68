//! The paper's dynamic programme. It is a heuristic: a cell keeps one set of queries, whatever items the
//! queries after it share.

use std::ops::RangeInclusive;
use std::rc::Rc;

use cumulo_model::hybrid::{Instance, Loads, Plan, QueryId, Spend};
use cumulo_model::{Id, Problem};
use cumulo_sim::hybrid::{Partition, Partitioner};
use schemars::JsonSchema;
use serde::Deserialize;

const FINEST_GRID: u64 = 500;
/// Looks at a cell, over all queries: about a minute of work.
const MAX_STEPS: u64 = 20_000_000_000;
/// What building a cell counts as. It also keeps the table's sets of queries under 125 MB.
const STEPS_TO_BUILD: u64 = 20;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct DynamicProgramme {
    /// The steps into which each limit is divided, from 1 to 500.
    pub grid: u64,
}

impl Default for DynamicProgramme {
    fn default() -> Self {
        DynamicProgramme { grid: 50 }
    }
}

impl DynamicProgramme {
    pub fn checked(self) -> Result<Self, Problem> {
        if (1..=FINEST_GRID).contains(&self.grid) {
            Ok(self)
        } else {
            Err(Problem::new(format!("`grid` must be from 1 to {FINEST_GRID}")))
        }
    }
}

impl Partitioner for DynamicProgramme {
    fn splits_queries(&self) -> bool {
        true
    }

    fn partition(&mut self, instance: &Instance) -> Result<Partition, Problem> {
        let most = Plan::all_public(instance).spend();
        let limits = instance.limits;
        let money_cap = limits.micro_dollars.min(most.micro_dollars);
        let grid = Grid {
            instance,
            money: Levels::new(money_cap, money_unit(instance, money_cap), self.grid),
            cells: Levels::new(limits.cells.min(most.cells), 1, self.grid),
        };
        let size = grid.money.0.len() * grid.cells.0.len();
        if instance.movable().map(|query| grid.steps(query)).sum::<u64>() > MAX_STEPS {
            let message = format!("`cpp-dp` would take more than its limit of {MAX_STEPS} steps");
            return Err(Problem::new(message).help("choose a coarser `grid`, or `exact`"));
        }
        let empty = Rc::new(Choice::empty(instance));
        let mut table = vec![empty; size];
        let mut seen_ms = 0;
        for (id, query) in instance.queries.entries() {
            seen_ms += query.loads().private_ms;
            if instance.is_movable(id) {
                table = grid.next_table(&table, id, seen_ms);
            }
        }
        Ok(instance.queries.ids().filter(|query| table[size - 1].queries.contains(query.index())).collect())
    }
}

/// The coarsest of a dollar, a dime, a cent and so on in which every amount is whole. Levels are whole
/// numbers of it, so that a problem gets the same answer in dollars as in micro-dollars.
fn money_unit(instance: &Instance, cap: u64) -> u64 {
    let storage = instance.items.iter().map(|item| item.spend.micro_dollars);
    let amounts = storage.chain(instance.queries.iter().map(|query| query.micro_dollars)).chain([cap]);
    amounts.fold(1_000_000, |mut unit, amount| {
        while amount % unit != 0 {
            unit /= 10;
        }
        unit
    })
}

/// The amounts of one resource that the table has cells for, ascending from 0.
struct Levels(Vec<u64>);

impl Levels {
    fn new(cap: u64, unit: u64, grid: u64) -> Levels {
        let units = cap / unit;
        let steps = grid.min(cap / unit);
        Levels((0..=steps).map(|step| step * units / steps.max(1) * unit).collect())
    }

    /// For each level, the levels that a query may be added to, given the least and the most that it
    /// can use. `None` where the most does not fit.
    fn sources(&self, least: u64, most: u64) -> Vec<Option<RangeInclusive<usize>>> {
        let window = |&level: &u64| {
            let lowest = level.checked_sub(most)?;
            // Rounding the upper end down would make each paid query use up a level.
            let last = self.0.partition_point(|&other| other < level - least);
            Some(self.0.partition_point(|&other| other <= lowest) - 1..=last)
        };
        self.0.iter().map(window).collect()
    }
}

#[derive(Clone)]
struct Bits(Vec<u64>);

impl Bits {
    fn new(size: usize) -> Bits {
        Bits(vec![0; size.div_ceil(64)])
    }

    fn contains(&self, position: usize) -> bool {
        self.0[position / 64] >> (position % 64) & 1 == 1
    }

    fn insert(&mut self, position: usize) {
        self.0[position / 64] |= 1 << (position % 64);
    }
}

/// What a cell holds: public queries, their items, and their totals.
#[derive(Clone)]
struct Choice {
    queries: Bits,
    items: Bits,
    spend: Spend,
    /// What these queries would take on either side.
    times: Loads,
}

impl Choice {
    fn empty(instance: &Instance) -> Choice {
        let queries = Bits::new(instance.queries.len());
        let items = Bits::new(instance.items.len());
        Choice { queries, items, spend: Spend::default(), times: Loads::default() }
    }

    /// The totals with one more query.
    fn totals_with(&self, instance: &Instance, id: QueryId) -> (Spend, Loads) {
        let query = &instance.queries[id];
        let own = instance.queries[id].loads();
        let missing = query.needs.iter().filter(|item| !self.items.contains(item.index()));
        let spend = self.spend + query.processing() + missing.map(|&item| instance.items[item].spend).sum();
        let private_ms = self.times.private_ms + own.private_ms;
        (spend, Loads { private_ms, public_ms: self.times.public_ms + own.public_ms })
    }

    fn with(&self, instance: &Instance, id: QueryId) -> Choice {
        let mut choice = self.clone();
        (choice.spend, choice.times) = self.totals_with(instance, id);
        choice.queries.insert(id.index());
        for item in instance.queries[id].needs.iter() {
            choice.items.insert(item.index());
        }
        choice
    }
}

struct Grid<'a> {
    instance: &'a Instance,
    money: Levels,
    cells: Levels,
}

impl Grid<'_> {
    /// The [sources](Levels::sources) of each row and of each column.
    fn sources(&self, query: QueryId) -> [Vec<Option<RangeInclusive<usize>>>; 2] {
        let query = &self.instance.queries[query];
        let alone =
            query.processing() + query.needs.iter().map(|&item| self.instance.items[item].spend).sum();
        [
            self.money.sources(query.processing().micro_dollars, alone.micro_dollars),
            self.cells.sources(0, alone.cells),
        ]
    }

    fn steps(&self, query: QueryId) -> u64 {
        let looks = self
            .sources(query)
            .map(|axis| axis.into_iter().flatten().map(Iterator::count).sum::<usize>() as u64);
        looks[0] * looks[1] + STEPS_TO_BUILD * (self.money.0.len() * self.cells.0.len()) as u64
    }

    /// The table after `query`. The queries up to it take `seen_ms` if all are private.
    fn next_table(&self, table: &[Rc<Choice>], query: QueryId, seen_ms: u64) -> Vec<Rc<Choice>> {
        let time = |public: Loads| (seen_ms - public.private_ms).max(public.public_ms);
        let candidate = |choice: &Rc<Choice>| {
            let (spend, times) = choice.totals_with(self.instance, query);
            (spend, time(times))
        };
        let candidates: Vec<(Spend, u64)> = table.iter().map(candidate).collect();
        let [rows, columns] = self.sources(query);
        let width = self.cells.0.len();
        let mut extended: Vec<Option<Rc<Choice>>> = vec![None; table.len()];
        let mut next = table.to_vec();
        for (cell, choice) in next.iter_mut().enumerate() {
            let level =
                Spend { micro_dollars: self.money.0[cell / width], cells: self.cells.0[cell % width] };
            let (Some(rows), Some(columns)) = (&rows[cell / width], &columns[cell % width]) else { continue };
            let mut best = None;
            let mut shortest = time(choice.times);
            for row in rows.clone() {
                let first = row * width + columns.start();
                for (offset, &(spend, time)) in
                    candidates[first..=row * width + columns.end()].iter().enumerate()
                {
                    if time < shortest && spend.fits(level) {
                        best = Some(first + offset);
                        shortest = time;
                    }
                }
            }
            if let Some(source) = best {
                let with_query = || Rc::new(table[source].with(self.instance, query));
                *choice = Rc::clone(extended[source].get_or_insert_with(with_query));
            }
        }
        next
    }
}
