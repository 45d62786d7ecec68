//! The metrics of workflows.

metrics! {
    Run {
        /// Tasks that finished. A repeated task counts once.
        TASKS_COMPLETED: "tasks_completed", "tasks completed", Plain, Higher;
        /// Tasks that used up their retries.
        TASKS_FAILED: "tasks_failed", "tasks failed", Plain, Lower;
        /// Tasks that neither completed nor failed.
        TASKS_UNFINISHED: "tasks_unfinished", "tasks unfinished", Plain, Lower;
        /// No schedule ends sooner: the longest chain with each task on its best VM, or all work spread over
        /// all cores. It uses the real run times, and counts transfers and boots as free.
        LOWER_BOUND: "lower_bound_s", "lower bound", Seconds, Neither;
        /// When the planner's first plan expected the last workflow to end.
        PLANNED_MAKESPAN: "planned_makespan_s", "planned makespan", Seconds, Lower;
        /// How long the real run took, if the scenario's only work is one file that records it.
        RECORDED_MAKESPAN: "recorded_makespan_s", "recorded makespan", Seconds, Neither;
        /// With a calibration that has an `interval_factor`: the makespan over that factor.
        MAKESPAN_LOW: "makespan_low_s", "makespan low", Seconds, Lower;
        /// The makespan times that factor.
        MAKESPAN_HIGH: "makespan_high_s", "makespan high", Seconds, Lower;
        /// The mean time from a workflow's start to its end, if all ended.
        WORKFLOW_TIME_MEAN: "workflow_time_mean_s", "workflow time mean", Seconds, Lower;
        /// The longest time from a workflow's start to its end, if all ended.
        WORKFLOW_TIME_MAX: "workflow_time_max_s", "workflow time max", Seconds, Lower;
        /// The time that tasks had run in attempts that were lost, less what checkpoints kept, and in
        /// finished attempts whose outputs had to be computed again.
        WASTED: "wasted_s", "wasted", Seconds, Lower;
        /// How often tasks were started again.
        TASK_RETRIES: "task_retries", "task retries", Plain, Lower;
        /// With fixed data: the datasets derived from it that left a datacenter.
        DERIVED_DATASETS_LEFT: "derived_datasets_left", "derived datasets left", Plain, Lower;
    }
}
