//! The metrics and the tables.

use cumulo_model::index::OperationKind;
use cumulo_model::metric::index as metric;
use cumulo_model::outcome::{Cell, IndexSummary, Metrics, Outcome, Table};
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{Id, IdVec, Time};

use super::WorkerId;
use super::cluster::Cluster;
use super::operations::{OperationProgress, PendingOperation};
use super::schedule::Operation;
use super::shard::volume;
use crate::Cloud;
use crate::percentile::nearest_rank;

/// The table of operations lists this many at most.
const MAX_ROWS: u32 = 1_000_000;

#[derive(Clone, Copy)]
enum OperationStatus {
    Completed(Time, OperationProgress),
    Failed,
    Unfinished,
}

/// Sums over the completed operations of one kind.
#[derive(Clone, Default)]
struct Completed {
    count: u64,
    seconds: f64,
    sums: OperationProgress,
}

#[derive(Clone, Default)]
pub(super) struct IndexTally {
    /// The time that re-cuts took, on workers and on the master.
    pub maintenance: Duration,
    pub maintenance_bytes: Bytes,
    /// Whether an operation had to wait for room among those in flight.
    pub was_full: bool,
    pub takeovers: u64,
    /// The updates that a holder applied after they had been acknowledged.
    pub late_updates: u64,
    /// The searches that each worker has done.
    pub searches: IdVec<WorkerId, u64>,
    queries: Completed,
    inserts: Completed,
    deletes: Completed,
    query_latencies: Vec<Duration>,
    failed: u64,
    first_failure: Option<(u32, WorkerId)>,
    unfinished: u64,
    rows: Vec<(u32, OperationKind, Time, OperationStatus)>,
}

impl IndexTally {
    pub fn new(workers: usize) -> IndexTally {
        IndexTally { searches: IdVec::filled(workers, 0), ..IndexTally::default() }
    }

    /// Counts an operation that has just ended.
    pub fn count(&mut self, pending: &PendingOperation, cloud: &Cloud) {
        let operation = &pending.operation;
        let progress = pending.progress();
        if let Some(worker) = pending.failed_at {
            self.failed += 1;
            self.first_failure.get_or_insert((operation.number, worker));
            return self.list(operation, OperationStatus::Failed, cloud);
        }
        let latency = Duration::between(operation.arrival, cloud.now());
        let completed = match operation.kind {
            OperationKind::Insert => &mut self.inserts,
            OperationKind::Delete => &mut self.deletes,
            OperationKind::Query => {
                self.query_latencies.push(latency);
                &mut self.queries
            }
        };
        completed.count += 1;
        completed.seconds += latency.seconds();
        completed.sums.contacted += progress.contacted;
        completed.sums.wasted += progress.wasted;
        completed.sums.records += progress.records;
        completed.sums.master_entries += progress.master_entries;
        completed.sums.worker_entries += progress.worker_entries;
        self.list(operation, OperationStatus::Completed(cloud.now(), progress), cloud);
    }

    pub fn count_unfinished(&mut self, operation: &Operation, cloud: &Cloud) {
        self.unfinished += 1;
        self.list(operation, OperationStatus::Unfinished, cloud);
    }

    fn list(&mut self, operation: &Operation, status: OperationStatus, cloud: &Cloud) {
        if cloud.wants_details() && operation.number <= MAX_ROWS {
            self.rows.push((operation.number, operation.kind, operation.arrival, status));
        }
    }

    fn completed(&self) -> u64 {
        self.queries.count + self.inserts.count + self.deletes.count
    }

    fn submitted(&self) -> u64 {
        self.completed() + self.failed + self.unfinished
    }

    /// The least latency that this many in a hundred of the answered queries did not pass.
    fn percentile(&self, percent: usize) -> Option<Duration> {
        nearest_rank(&self.query_latencies, percent)
    }

    pub fn report(&mut self, cluster: &Cluster, cloud: &Cloud, outcome: &mut Outcome) {
        self.query_latencies.sort_unstable();
        self.measure(cluster, &mut outcome.metrics);
        outcome.summary.index =
            Some(IndexSummary { routing: cluster.index.routing, workers: cluster.shards.len() });
        self.name_losses(cluster, cloud, outcome);
        if self.was_full {
            outcome.warnings.push(format!(
                "the index reached its `max_in_flight` of {}; the wait of later operations is in their latency",
                cluster.index.max_in_flight
            ));
        }
        if cloud.wants_details() {
            if self.submitted() > MAX_ROWS.into() {
                outcome.warnings.push(format!("index_operations.csv lists only the first {MAX_ROWS}"));
            }
            outcome.tables.extend([self.operation_table(), worker_table(cluster, &self.searches, cloud)]);
        }
    }

    fn measure(&self, cluster: &Cluster, metrics: &mut Metrics) {
        let IndexTally { queries, inserts, deletes, .. } = self;
        let per_query = |sum: u64| sum as f64 / queries.count as f64;
        let percentile = |percent| self.percentile(percent).map_or(f64::NAN, Duration::seconds);
        let records: usize = cluster.shards.iter().map(|shard| shard.records.len()).sum();
        let held = cluster.shards.ids().map(|worker| cluster.held_by(worker).sum::<usize>());
        for (metric, value) in [
            (&metric::OPERATIONS_SUBMITTED, self.submitted() as f64),
            (&metric::OPERATIONS_COMPLETED, self.completed() as f64),
            (&metric::OPERATIONS_FAILED, self.failed as f64),
            (&metric::OPERATIONS_UNFINISHED, self.unfinished as f64),
            (&metric::QUERIES_COMPLETED, queries.count as f64),
            (&metric::RECORDS_MATCHED, queries.sums.records as f64),
            (&metric::RECORDS_INSERTED, inserts.sums.records as f64),
            (&metric::RECORDS_DELETED, deletes.sums.records as f64),
            (&metric::NODES_CONTACTED_MEAN, per_query(queries.sums.contacted)),
            (&metric::WASTED_CONTACTS_MEAN, per_query(queries.sums.wasted)),
            (
                &metric::ENTRIES_VISITED_MEAN,
                per_query(queries.sums.master_entries + queries.sums.worker_entries),
            ),
            (&metric::MASTER_ENTRIES_VISITED_MEAN, per_query(queries.sums.master_entries)),
            (&metric::LATENCY_MEAN, queries.seconds / queries.count as f64),
            (&metric::LATENCY_P50, percentile(50)),
            (&metric::LATENCY_P99, percentile(99)),
            (&metric::LOST_SHARE, (self.failed + self.unfinished) as f64 / self.submitted() as f64),
            (&metric::INSERT_LATENCY_MEAN, inserts.seconds / inserts.count as f64),
            (&metric::DELETE_LATENCY_MEAN, deletes.seconds / deletes.count as f64),
            (&metric::RECORDS, records as f64),
            (&metric::FULLEST_WORKER_RECORDS, held.max().unwrap_or(0) as f64),
            (&metric::CUBES, cluster.directory.cubes() as f64),
            (&metric::SIZE_BYTES, size(cluster).0 as f64),
            (&metric::WIDENINGS, cluster.widenings as f64),
            (&metric::RECUTS, recuts(cluster) as f64),
            (&metric::MAINTENANCE, self.maintenance.seconds()),
            (&metric::MAINTENANCE_BYTES, self.maintenance_bytes.0 as f64),
        ] {
            metrics.set(metric, value);
        }
        if cluster.index.replicas > 1 {
            metrics.set(&metric::TAKEOVERS, self.takeovers as f64);
            metrics.set(&metric::LATE_UPDATES, self.late_updates as f64);
        }
    }

    fn name_losses(&self, cluster: &Cluster, cloud: &Cloud, outcome: &mut Outcome) {
        let of_all = |count: u64| format!("{count} of {} index operations", self.submitted());
        if let Some((number, worker)) = self.first_failure {
            let vm = cloud.platform().vm_name(cluster.index.vms[worker.index()]);
            outcome.unfinished.push(format!(
                "{} failed for want of a VM that is down for good or keeps crashing: the first was number \
                 {number}, which needed {vm}",
                of_all(self.failed)
            ));
        }
        if self.unfinished > 0 {
            let cause = "a link or a VM that they, or operations before them, need never came back";
            outcome.unfinished.push(format!("{} never ended: {cause}", of_all(self.unfinished)));
        }
    }

    fn operation_table(&mut self) -> Table {
        const COLUMNS: &[&str] = &[
            "number",
            "operation",
            "status",
            "arrival_s",
            "latency_s",
            "records",
            "workers",
            "wasted",
            "entries",
        ];
        let mut table = Table::new("index_operations", COLUMNS);
        self.rows.sort_unstable_by_key(|&(number, ..)| number);
        for (number, kind, arrival, status) in std::mem::take(&mut self.rows) {
            let (status, end, progress) = match status {
                OperationStatus::Completed(end, progress) => ("completed", Some(end), Some(progress)),
                OperationStatus::Failed => ("failed", None, None),
                OperationStatus::Unfinished => ("unfinished", None, None),
            };
            table.push([
                u64::from(number).into(),
                kind.name().into(),
                status.into(),
                arrival.into(),
                end.map(|end| Duration::between(arrival, end)).into(),
                progress.map(|done| done.records).into(),
                progress.map(|done| done.contacted).into(),
                progress.map(|done| done.wasted).into(),
                progress.map(|done| done.master_entries + done.worker_entries).into(),
            ]);
        }
        table
    }
}

/// The R-tree's size: a cube and a pointer for each entry.
fn size(cluster: &Cluster) -> Bytes {
    let entries = cluster.directory.entries();
    cluster.cube_bytes(entries) + Bytes(8 * entries as u64)
}

fn recuts(cluster: &Cluster) -> u64 {
    cluster.shards.iter().map(|shard| shard.recuts).sum()
}

fn worker_table(cluster: &Cluster, searches: &IdVec<WorkerId, u64>, cloud: &Cloud) -> Table {
    let mut table =
        Table::new("index_workers", &["vm", "records", "cubes", "volume", "queries", "recuts", "wait_s"]);
    for ((worker, shard), &vm) in cluster.shards.entries().zip(&cluster.index.vms) {
        table.push([
            Cell::from(cloud.platform().vm_name(vm)),
            (cluster.held_by(worker).sum::<usize>() as u64).into(),
            (shard.summary.cubes.len() as u64).into(),
            volume(&shard.summary.cubes, &cluster.space).into(),
            searches[worker].into(),
            shard.recuts.into(),
            shard.wait.into(),
        ]);
    }
    table
}
