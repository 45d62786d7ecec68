//! The metrics of a hybrid workload.

metrics! {
    Run {
        /// Runs of queries whose results are on the private side.
        RUNS_COMPLETED: "hybrid.runs_completed", "hybrid runs completed", Plain, Higher;
        /// Runs of queries that did not complete.
        RUNS_UNFINISHED: "hybrid.runs_unfinished", "hybrid runs unfinished", Plain, Lower;
        /// Slot time that work had held when a crash took it.
        WASTED: "hybrid.wasted_s", "hybrid wasted", Seconds, Lower;
        /// The objective: the planned time of the busier side.
        PLANNED_TIME: "hybrid.planned_time_s", "hybrid planned time", Seconds, Lower;
        /// The objective with every query private.
        PLANNED_ALL_PRIVATE_TIME:
            "hybrid.planned_all_private_time_s", "hybrid planned all private time", Seconds, Neither;
        /// The planned time over that with every query private.
        PLANNED_TIME_RATIO: "hybrid.planned_time_ratio", "hybrid planned time ratio", Plain, Lower;
        /// The simulated time until the last result is back, if every run completed.
        TIME: "hybrid.time_s", "hybrid time", Seconds, Lower;
        /// The simulated time with every query private, if both simulations finish.
        ALL_PRIVATE_TIME: "hybrid.all_private_time_s", "hybrid all private time", Seconds, Neither;
        /// The simulated time over that with every query private.
        TIME_RATIO: "hybrid.time_ratio", "hybrid time ratio", Plain, Lower;
        /// The money that the plan counts.
        PLANNED_MONEY: "hybrid.planned_money_usd", "hybrid planned money", Dollars, Lower;
        /// The simulated money: its share of the public VMs, storage, fees, and egress both
        /// ways.
        MONEY: "hybrid.money_usd", "hybrid money", Dollars, Lower;
        /// The simulated money beyond the limit.
        BUDGET_OVERRUN: "hybrid.budget_overrun_usd", "hybrid budget overrun", Dollars, Lower;
        /// The sensitive cells that the plan discloses.
        DISCLOSURE_CELLS: "hybrid.disclosure_cells", "hybrid disclosure cells", Plain, Lower;
        /// The sensitive cells that really left. An upload that never ends counts by the share of its bytes
        /// that was sent.
        DISCLOSURE_SENT_CELLS: "hybrid.disclosure_sent_cells", "hybrid disclosure sent cells", Plain, Lower;
        /// The queries that the plan makes public.
        QUERIES_PUBLIC: "hybrid.queries_public", "hybrid queries public", Plain, Neither;
        /// With `split`, if any query is divisible: the queries that run on both sides.
        QUERIES_SPLIT: "hybrid.queries_split", "hybrid queries split", Plain, Neither;
        /// The data that crossed to the public side.
        UPLOAD_BYTES: "hybrid.upload_bytes", "hybrid upload", Bytes, Lower;
        /// When the last upload arrived.
        UPLOAD_END: "hybrid.upload_end_s", "hybrid upload end", Seconds, Lower;
        /// The results that crossed back.
        RESULT_BYTES: "hybrid.result_bytes", "hybrid result", Bytes, Lower;
        /// From `exact`: 1 if its first plan did not hold.
        REPLANNED: "hybrid.replanned", "hybrid replanned", Plain, Neither;
        /// From the first search of `exact`: no plan within the limits has a shorter planned time.
        PLANNED_LOWER_BOUND: "hybrid.planned_lower_bound_s", "hybrid planned lower bound", Seconds, Neither;
        /// The share of the planned time that lies above that bound.
        GAP_SHARE: "hybrid.gap_share", "hybrid gap share", Share, Lower;
        /// 1 if that search ended, and 0 if it stopped at its node limit.
        SEARCH_COMPLETE: "hybrid.search_complete", "hybrid search complete", Plain, Higher;
        /// The nodes that it visited.
        SEARCH_NODES: "hybrid.search_nodes", "hybrid search nodes", Plain, Lower;
        /// With `arrivals`: the mean time from a query's arrival to its last result.
        RESPONSE_MEAN: "hybrid.response_mean_s", "hybrid response mean", Seconds, Lower;
        /// With `arrivals`: the planned time of the optimum in hindsight.
        PLANNED_OFFLINE_TIME:
            "hybrid.planned_offline_time_s", "hybrid planned offline time", Seconds, Neither;
        /// With `arrivals`: the planned time over that optimum.
        ONLINE_RATIO: "hybrid.online_ratio", "hybrid online ratio", Plain, Lower;
    }
}
