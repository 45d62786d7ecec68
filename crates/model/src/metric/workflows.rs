//! The metrics of workflows.

metrics! {
    Run {
        /// Tasks that finished. A repeated task counts once.
        TASKS_COMPLETED: "tasks_completed", "tasks completed", Plain, Higher;
        /// Tasks that used up their retries.
        TASKS_FAILED: "tasks_failed", "tasks failed", Plain, Lower;
        /// If a scheduler rejected workflows: their tasks.
        TASKS_REJECTED: "tasks_rejected", "tasks rejected", Plain, Lower;
        /// If a scheduler aborted workflows: their tasks that had not finished.
        TASKS_ABORTED: "tasks_aborted", "tasks aborted", Plain, Lower;
        /// Tasks that were left when the run ended.
        TASKS_UNFINISHED: "tasks_unfinished", "tasks unfinished", Plain, Lower;
        /// No schedule ends sooner: the longest chain with each task on its best VM, or all work spread over
        /// all cores. It uses the real run times, and counts transfers and boots as free.
        LOWER_BOUND: "lower_bound_s", "lower bound", Seconds, Neither;
        /// When the planner's first plan expected the last workflow to end.
        PLANNED_MAKESPAN: "planned_makespan_s", "planned makespan", Seconds, Lower;
        /// How long the real run took, if the scenario's only work is one file that records it.
        RECORDED_MAKESPAN: "recorded_makespan_s", "recorded makespan", Seconds, Neither;
        /// With a calibration that has an `interval_factor`: the makespan, with its part after the first
        /// workflow's `start` divided by that factor.
        MAKESPAN_LOW: "makespan_low_s", "makespan low", Seconds, Lower;
        /// The same, multiplied by that factor.
        MAKESPAN_HIGH: "makespan_high_s", "makespan high", Seconds, Lower;
        /// The time that tasks had run in attempts that were lost, less what checkpoints kept, and in
        /// finished attempts whose outputs had to be computed again.
        WASTED: "wasted_s", "wasted", Seconds, Lower;
        /// How often tasks were started again.
        TASK_RETRIES: "task_retries", "task retries", Plain, Lower;
        /// With fixed data: the datasets derived from it that left a datacenter.
        DERIVED_DATASETS_LEFT: "derived_datasets_left", "derived datasets left", Plain, Lower;
    }
    Workflow {
        /// Workflows that ran to their end, in time or not.
        WORKFLOWS_COMPLETED: "workflows_completed", "workflows completed", Plain, Higher;
        /// Workflows that the scheduler turned away before any task began.
        WORKFLOWS_REJECTED: "workflows_rejected", "workflows rejected", Plain, Lower;
        /// Workflows that the scheduler gave up.
        WORKFLOWS_ABORTED: "workflows_aborted", "workflows aborted", Plain, Lower;
        /// The mean time from a completed workflow's start to its end, if none is unfinished.
        WORKFLOW_TIME_MEAN: "workflow_time_mean_s", "workflow time mean", Seconds, Lower;
        /// The 95th percentile of those times, by nearest rank.
        WORKFLOW_TIME_P95: "workflow_time_p95_s", "workflow time p95", Seconds, Lower;
        /// The longest of those times.
        WORKFLOW_TIME_MAX: "workflow_time_max_s", "workflow time max", Seconds, Lower;
        /// The mean of a completed workflow's time over its fastest.
        SLOWDOWN_MEAN: "workflow_slowdown_mean", "workflow slowdown mean", Plain, Lower;
        /// The largest of those ratios.
        SLOWDOWN_MAX: "workflow_slowdown_max", "workflow slowdown max", Plain, Lower;
        /// Jain's index of 1 / slowdown, with 0 for a workflow that did not complete.
        FAIRNESS: "workflow_fairness_index", "workflow fairness index", Plain, Higher;
        /// Of the workflows with a `deadline`, the share that completed by it.
        DEADLINES_MET: "deadlines_met_share", "deadlines met", Share, Higher;
        /// The mean time past the deadline, or 0, of the completed workflows that have one.
        TARDINESS_MEAN: "tardiness_mean_s", "tardiness mean", Seconds, Lower;
        /// Of the workflows with a `budget`, the share that completed within it.
        BUDGETS_MET: "budgets_met_share", "budgets met", Share, Higher;
        /// The sum of 2^-priority over the workflows that completed in time.
        ENSEMBLE_SCORE: "ensemble_score", "ensemble score", Plain, Higher;
        /// `cost_usd`, less other workloads' shares, over the sum of the workflows' cheapest costs. For one entry
        /// it is the cost of its workflows, as in `workflows.csv`, over their cheapest costs.
        NORMALIZED_COST: "normalized_cost", "normalized cost", Plain, Lower;
        /// What the planner's first plans should cost, if it estimates that.
        PLANNED_COST: "planned_cost_usd", "planned cost", Dollars, Lower;
    }
}
