//! The metrics of tenants' queries.

metrics! {
    Tenant {
        /// The sum of the completed, rejected, aborted, failed and unfinished queries.
        QUERIES_SUBMITTED: "queries_submitted", "queries submitted", Plain, Neither;
        /// Queries that were answered.
        QUERIES_COMPLETED: "queries_completed", "queries completed", Plain, Higher;
        /// Queries that were turned away.
        QUERIES_REJECTED: "queries_rejected", "queries rejected", Plain, Lower;
        /// Queries that reached their timeout.
        QUERIES_ABORTED: "queries_aborted", "queries aborted", Plain, Lower;
        /// Queries that used up their retries.
        QUERIES_FAILED: "queries_failed", "queries failed", Plain, Lower;
        /// Queries that were left when the run ended.
        QUERIES_UNFINISHED: "queries_unfinished", "queries unfinished", Plain, Lower;
        /// The share of the queries that did not complete.
        QUERIES_LOST_SHARE: "queries_lost_share", "queries lost share", Share, Lower, Counted;
        /// The mean time from arrival to completion.
        LATENCY_MEAN: "latency_mean_s", "latency mean", Seconds, Lower, Omitted { allowed: 0.0 };
        /// The median latency. Percentiles are by nearest rank: exact for short runs, then within 0.2%, or
        /// 0.8% past 512 tenants.
        LATENCY_P50: "latency_p50_s", "latency p50", Seconds, Lower, Omitted { allowed: 0.5 };
        /// The 95th percentile of latency.
        LATENCY_P95: "latency_p95_s", "latency p95", Seconds, Lower, Omitted { allowed: 0.05 };
        /// The 99th percentile of latency.
        LATENCY_P99: "latency_p99_s", "latency p99", Seconds, Lower, Omitted { allowed: 0.01 };
        /// The longest latency.
        LATENCY_MAX: "latency_max_s", "latency max", Seconds, Lower, Omitted { allowed: 0.0 };
        /// The mean time in a queue.
        WAIT_MEAN: "wait_mean_s", "wait mean", Seconds, Lower, Omitted { allowed: 0.0 };
        /// Mean latency over the mean time that the same queries take on their whole VM when it is idle.
        SLOWDOWN: "slowdown", "slowdown", Plain, Lower, Omitted { allowed: 0.0 };
        /// With a `warmup`, all queries that complete from then until arrivals stop, whenever they arrived,
        /// over that time; overall, from the latest `warmup`. Without one, completed queries over the time
        /// until arrivals have stopped and the last query has ended.
        THROUGHPUT: "throughput_per_s", "throughput", PerSecond, Higher;
        /// Queries that were late or did not complete.
        SLA_BREACHES: "sla_breaches", "SLA breaches", Plain, Lower, Counted;
        /// Breaches over the queries submitted.
        SLA_BREACH_SHARE: "sla_breach_share", "SLA breach share", Share, Lower, Counted;
        /// The SLAs' penalties, which are not part of `cost_usd`.
        PENALTY: "penalty_usd", "penalty", Dollars, Lower;
        /// The share of the tenants' slot time, at each slot's price.
        COST_SHARE: "cost_share", "cost share", Share, Neither;
        /// `cost_share` of `cost.tenants_usd`.
        WORKERS: "workers_usd", "workers", Dollars, Lower;
        /// Attempts started again.
        QUERIES_RETRIED: "queries_retried", "queries retried", Plain, Lower;
        /// The part of the mean latency spent waiting, other than for a boot.
        SPLIT_WAITING: "split.waiting_s", "split waiting", Seconds, Lower, Omitted { allowed: 0.0 };
        /// The part of the mean latency spent waiting while the query's worker was booting.
        SPLIT_BOOT: "split.boot_s", "split boot", Seconds, Lower, Omitted { allowed: 0.0 };
        /// The part of the mean latency spent on the disk.
        SPLIT_DISK: "split.disk_s", "split disk", Seconds, Lower, Omitted { allowed: 0.0 };
        /// The part of the mean latency spent computing.
        SPLIT_COMPUTE: "split.compute_s", "split compute", Seconds, Lower, Omitted { allowed: 0.0 };
        /// The part of the mean latency spent in attempts lost to crashes.
        SPLIT_REPEATED: "split.repeated_s", "split repeated", Seconds, Lower, Omitted { allowed: 0.0 };
    }
    Run {
        /// How many tenants there are.
        TENANTS: "tenants", "tenants", Plain, Neither;
        /// Tenants that have an SLA and submitted a query.
        TENANTS_WITH_SLA: "tenants_with_sla", "tenants with SLA", Plain, Neither;
        /// Tenants with an SLA whose percentile of queries is in time, with none unfinished.
        TENANTS_MEETING_SLA: "tenants_meeting_sla", "tenants meeting SLA", Plain, Higher;
        /// Tenants with an SLA whose mean latency is in time, and that lose no more queries than may be late.
        TENANTS_MEETING_SLA_ON_AVERAGE:
            "tenants_meeting_sla_on_average", "tenants meeting SLA on average", Plain, Higher;
        /// `tenants_meeting_sla` over the mean number of VMs leased.
        TENANTS_MEETING_SLA_PER_WORKER:
            "tenants_meeting_sla_per_worker", "tenants meeting SLA per worker", Plain, Higher;
        /// `cost.tenants_usd` over the tenants.
        COST_PER_TENANT: "cost_per_tenant_usd", "cost per tenant", Dollars, Lower;
        /// The cost of all leases and hosts from the latest `warmup` until arrivals stop, scaled to 730 h.
        COST_PER_MONTH: "cost_per_month_usd", "cost per month", Dollars, Lower;
        /// The highest p99 of any one tenant.
        WORST_TENANT_P99: "worst_tenant_p99_s", "worst tenant p99", Seconds, Lower, Omitted { allowed: 0.01 };
        /// Jain's index of each tenant's completed share over its slowdown: 1 if all are served alike.
        FAIRNESS_INDEX: "fairness_index", "fairness index", Plain, Higher;
        /// Jain's index of throughput over weight, which suits tenants that all want more.
        THROUGHPUT_FAIRNESS_INDEX: "throughput_fairness_index", "throughput fairness index", Plain, Higher;
        /// Queries that arrived in the warm-up, and are left out.
        QUERIES_IN_WARMUP: "queries_in_warmup", "queries in warmup", Plain, Neither;
        /// Queries that were cut into parts, if any, with those of the warm-up.
        QUERIES_CUT: "queries_cut", "queries cut", Plain, Neither;
        /// Time on workers that was lost to crashes.
        QUERIES_WASTED: "queries_wasted_s", "queries wasted", Seconds, Lower;
        /// The disk that the tenants' databases take, if any.
        ISOLATION_DISK_BYTES: "isolation_disk_bytes", "isolation disk", Bytes, Lower;
        /// With `mtdrsm`: starts from the CPU queue.
        MTDRSM_CPU_QUERIES: "mtdrsm.cpu_queries", "mtdrsm cpu queries", Plain, Neither;
        /// With `mtdrsm`: starts from the I/O queue.
        MTDRSM_IO_QUERIES: "mtdrsm.io_queries", "mtdrsm io queries", Plain, Neither;
        /// With `mtdrsm`: starts from the memory queue.
        MTDRSM_MEMORY_QUERIES: "mtdrsm.memory_queries", "mtdrsm memory queries", Plain, Neither;
        /// With `mtdrsm`: batches formed.
        MTDRSM_BATCHES: "mtdrsm.batches", "mtdrsm batches", Plain, Neither;
        /// With `mtdrsm`: workers asked for.
        MTDRSM_WORKER_REQUESTS: "mtdrsm.worker_requests", "mtdrsm worker requests", Plain, Neither;
        /// With `triage`: queries that became late as they waited, and so went last.
        TRIAGE_DEFERRED: "triage.deferred", "triage deferred", Plain, Neither;
    }
}
