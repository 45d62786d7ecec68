//! The metrics of MapReduce jobs. A task and its bytes count once, by the first attempt that finished it.

metrics! {
    JobSize {
        /// Jobs that completed.
        JOBS_COMPLETED: "mapreduce.jobs_completed", "MapReduce jobs completed", Plain, Higher;
        /// The mean time from submission to completion, over the completed jobs.
        JOB_TIME_MEAN: "mapreduce.job_time_mean_s", "MapReduce job time mean", Seconds, Lower;
        /// The median job time.
        JOB_TIME_P50: "mapreduce.job_time_p50_s", "MapReduce job time p50", Seconds, Lower;
        /// The 95th percentile of job time.
        JOB_TIME_P95: "mapreduce.job_time_p95_s", "MapReduce job time p95", Seconds, Lower;
    }
    Run {
        /// The sum of the completed, failed and unfinished jobs.
        JOBS_SUBMITTED: "mapreduce.jobs_submitted", "MapReduce jobs submitted", Plain, Neither;
        /// Jobs that were given up.
        JOBS_FAILED: "mapreduce.jobs_failed", "MapReduce jobs failed", Plain, Lower;
        /// Jobs that were left when the run ended.
        JOBS_UNFINISHED: "mapreduce.jobs_unfinished", "MapReduce jobs unfinished", Plain, Lower;
        /// Map tasks finished.
        MAPS: "mapreduce.maps", "MapReduce maps", Plain, Neither;
        /// Reduce tasks finished.
        REDUCES: "mapreduce.reduces", "MapReduce reduces", Plain, Neither;
        /// The share of maps that fetched nothing.
        NODE_LOCAL_SHARE: "mapreduce.node_local_share", "MapReduce node local share", Share, Higher;
        /// The share of maps that fetched within their rack. It falls both when more are node-local and when
        /// more are remote.
        RACK_LOCAL_SHARE: "mapreduce.rack_local_share", "MapReduce rack local share", Share, Neither;
        /// The bytes that maps read.
        INPUT_BYTES: "mapreduce.input_bytes", "MapReduce input", Bytes, Neither;
        /// The bytes that reducers took, after the combiner.
        SHUFFLE_BYTES: "mapreduce.shuffle_bytes", "MapReduce shuffle", Bytes, Lower;
        /// The part of the shuffle that came from other VMs.
        REMOTE_SHUFFLE_BYTES: "mapreduce.remote_shuffle_bytes", "MapReduce remote shuffle", Bytes, Lower;
        /// The bytes written, counting one copy.
        OUTPUT_BYTES: "mapreduce.output_bytes", "MapReduce output", Bytes, Neither;
        /// Attempts after a task's first, other than backups.
        ATTEMPTS_REPEATED: "mapreduce.attempts_repeated", "MapReduce attempts repeated", Plain, Lower;
        /// The repeated attempts of maps.
        MAPS_REPEATED: "mapreduce.maps_repeated", "MapReduce maps repeated", Plain, Lower;
        /// The repeated attempts of reduces.
        REDUCES_REPEATED: "mapreduce.reduces_repeated", "MapReduce reduces repeated", Plain, Lower;
        /// Speculative attempts.
        BACKUPS: "mapreduce.backups", "MapReduce backups", Plain, Neither;
        /// Speculative attempts that finished first.
        BACKUPS_WON: "mapreduce.backups_won", "MapReduce backups won", Plain, Neither;
        /// Slot time of attempts that were lost, stopped or undone.
        WASTED: "mapreduce.wasted_s", "MapReduce wasted", Seconds, Lower;
        /// The bytes of copies that were replaced.
        REPAIR_BYTES: "mapreduce.repair_bytes", "MapReduce repair", Bytes, Lower;
        /// Blocks that lost every copy.
        BLOCKS_LOST: "mapreduce.blocks_lost", "MapReduce blocks lost", Plain, Lower;
        /// Crashes of the master.
        MASTER_FAILURES: "mapreduce.master_failures", "MapReduce master failures", Plain, Lower;
    }
}
