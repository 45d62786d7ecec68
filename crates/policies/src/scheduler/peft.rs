//! Predict Earliest Finish Time, after Arabnejad and Barbosa (2014).

use cumulo_model::units::Duration;
use cumulo_model::workflow::TaskId;
use cumulo_model::{Id, Problem};
use cumulo_sim::workflow::{Plan, PlanView, Scheduler};

use super::planning::{MeanCosts, PartialSchedule, Placing, PoolId, Pools, Ranks, by_priority};

/// The most cells of the table, which then takes 1.6 GB.
const MAX_TABLE: usize = 200_000_000;

#[derive(Clone)]
pub(super) struct Peft;

impl Scheduler for Peft {
    fn plan(&mut self, view: &PlanView) -> Result<Option<Plan>, Problem> {
        let pools = Pools::new(view);
        let table = OptimisticCosts::new(view, &pools)?;
        let mean_cost = |task| {
            let each = pools.runtimes(view, task);
            let total: f64 =
                each.map(|(pool, _)| pools.all[pool].vms.len() as f64 * table.cost(task, pool)).sum();
            total / view.eligible(task).len() as f64
        };
        let ranks: Ranks = view.workflow().tasks.ids().map(mean_cost).collect();
        let mut schedule = PartialSchedule::new(view, &pools, Placing::Insert);
        for task in by_priority(&view.workflow().dag, &ranks) {
            let candidate =
                schedule.best_with_penalty(task, |pool| Duration::from_seconds(table.cost(task, pool) / 1e9));
            schedule.book(task, candidate);
        }
        Ok(Some(schedule.into_plan()))
    }
}

/// For each task and pool, the nanoseconds from the task's end there to the workflow's, if every later task
/// found its best VM idle.
struct OptimisticCosts {
    pools: usize,
    cells: Vec<f64>,
}

impl OptimisticCosts {
    fn new(view: &PlanView, pools: &Pools) -> Result<OptimisticCosts, Problem> {
        let tasks = view.workflow().tasks.len();
        let width = pools.all.len();
        if tasks.saturating_mul(width) > MAX_TABLE {
            let cause = format!(
                "`peft` needs a table of {tasks} tasks by {width} kinds of VM, over the limit of {MAX_TABLE} cells"
            );
            return Err(Problem::new(cause).help("use `heft`, or fewer kinds of VM"));
        }
        let mut table = OptimisticCosts { pools: width, cells: vec![0.0; tasks * width] };
        let costs = MeanCosts::new(view, pools);
        let mut from_start = vec![0.0; width];
        for &task in view.workflow().dag.topological_order().iter().rev() {
            from_start.fill(f64::INFINITY);
            for (pool, runtime) in pools.runtimes(view, task) {
                from_start[pool.index()] = runtime.0 as f64 + table.cost(task, pool);
            }
            let anywhere = from_start.iter().copied().fold(f64::INFINITY, f64::min);
            for (parent, transfer) in costs.edges_into(task) {
                for (cell, same_vm) in table.cells[parent.index() * width..].iter_mut().zip(&from_start) {
                    *cell = cell.max(same_vm.min(anywhere + transfer));
                }
            }
        }
        Ok(table)
    }

    fn cost(&self, task: TaskId, pool: PoolId) -> f64 {
        self.cells[task.index() * self.pools + pool.index()]
    }
}
