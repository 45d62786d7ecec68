//! The metrics of the distributed index. Means and percentiles are over completed operations.

metrics! {
    Index {
        /// The sum of the completed, failed and unfinished operations.
        OPERATIONS_SUBMITTED: "index.operations_submitted", "index operations submitted", Plain, Neither;
        /// Queries, inserts and deletes that completed.
        OPERATIONS_COMPLETED: "index.operations_completed", "index operations completed", Plain, Higher;
        /// Operations that needed a VM which is down for good or keeps crashing.
        OPERATIONS_FAILED: "index.operations_failed", "index operations failed", Plain, Lower;
        /// Operations that never ended.
        OPERATIONS_UNFINISHED: "index.operations_unfinished", "index operations unfinished", Plain, Lower;
        /// The share of the operations that failed or are unfinished.
        LOST_SHARE: "index.lost_share", "index lost share", Share, Lower, Counted;
        /// Queries answered.
        QUERIES_COMPLETED: "index.queries_completed", "index queries completed", Plain, Higher;
        /// The records that queries returned.
        RECORDS_MATCHED: "index.records_matched", "index records matched", Plain, Neither;
        /// Records added.
        RECORDS_INSERTED: "index.records_inserted", "index records inserted", Plain, Neither;
        /// Records removed.
        RECORDS_DELETED: "index.records_deleted", "index records deleted", Plain, Neither;
        /// The records held at the end.
        RECORDS: "index.records", "index records", Plain, Neither;
        /// The most records that one worker holds at the end.
        FULLEST_WORKER_RECORDS: "index.fullest_worker_records", "index fullest worker records", Plain, Lower;
        /// Workers that search for a query, the master too when it does.
        NODES_CONTACTED_MEAN: "index.nodes_contacted_mean", "index nodes contacted mean", Plain, Lower;
        /// Workers that search for a query and find nothing.
        WASTED_CONTACTS_MEAN: "index.wasted_contacts_mean", "index wasted contacts mean", Plain, Lower;
        /// Entries that a query visits in all trees.
        ENTRIES_VISITED_MEAN: "index.entries_visited_mean", "index entries visited mean", Plain, Lower;
        /// Entries that a query visits in the master's R-tree.
        MASTER_ENTRIES_VISITED_MEAN:
            "index.master_entries_visited_mean", "index master entries visited mean", Plain, Lower;
        /// The mean time from a query's arrival until its last reply is merged.
        LATENCY_MEAN: "index.latency_mean_s", "index latency mean", Seconds, Lower, Omitted { allowed: 0.0 };
        /// The median latency of queries.
        LATENCY_P50: "index.latency_p50_s", "index latency p50", Seconds, Lower, Omitted { allowed: 0.5 };
        /// The 99th percentile of the latency of queries.
        LATENCY_P99: "index.latency_p99_s", "index latency p99", Seconds, Lower, Omitted { allowed: 0.01 };
        /// The mean latency of inserts.
        INSERT_LATENCY_MEAN: "index.insert_latency_mean_s", "index insert latency mean", Seconds, Lower;
        /// The mean latency of deletes.
        DELETE_LATENCY_MEAN: "index.delete_latency_mean_s", "index delete latency mean", Seconds, Lower;
        /// The master's cubes at the end.
        CUBES: "index.cubes", "index cubes", Plain, Neither;
        /// The master's R-tree at the end: a cube and 8 B for each entry.
        SIZE_BYTES: "index.size_bytes", "index size", Bytes, Lower;
        /// Inserts that widened a cube.
        WIDENINGS: "index.widenings", "index widenings", Plain, Neither;
        /// Re-cuts completed.
        RECUTS: "index.recuts", "index recuts", Plain, Neither;
        /// The time that re-cuts took on workers and master.
        MAINTENANCE: "index.maintenance_s", "index maintenance", Seconds, Lower;
        /// The bytes that re-cuts sent.
        MAINTENANCE_BYTES: "index.maintenance_bytes", "index maintenance", Bytes, Lower;
        /// With `replicas`: how often a worker took over from a lost master.
        TAKEOVERS: "index.takeovers", "index takeovers", Plain, Neither;
        /// With `replicas`: updates that a holder had missed, and applied when it was back.
        LATE_UPDATES: "index.late_updates", "index late updates", Plain, Neither;
    }
}
