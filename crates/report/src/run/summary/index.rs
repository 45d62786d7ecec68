//! The lines on the distributed index.

use cumulo_model::index::Routing;
use cumulo_model::metric::index as metric;
use cumulo_model::units::significant;

use super::Summary;
use crate::units::counted;

pub(super) fn write(summary: &mut Summary) {
    let Some(index) = summary.outcome.summary.index else { return };
    summary.add("index", queries(summary, index.routing));
    summary.add("workers asked", workers_asked(summary, index.workers));
    summary.add("index latency", latency(summary));
    summary.add("index updates", updates(summary));
    summary.add("index failover", failover(summary));
}

fn failover(summary: &Summary) -> Option<String> {
    let takeovers = summary.value(&metric::TAKEOVERS)?;
    let late = summary.value(&metric::LATE_UPDATES)?;
    let changes = counted(takeovers as usize, "change");
    (takeovers + late > 0.0)
        .then(|| format!("{changes} of master, {} applied late", counted(late as usize, "update")))
}

fn queries(summary: &Summary, routing: Routing) -> Option<String> {
    let queries = summary.value(&metric::QUERIES_COMPLETED)?;
    let records = summary.value(&metric::RECORDS_MATCHED)?;
    let means = match routing {
        Routing::Broadcast => "broadcast".to_owned(),
        Routing::Rtree => {
            format!("{} cubes in {}", summary.value(&metric::CUBES)?, summary.bytes(&metric::SIZE_BYTES)?)
        }
    };
    let noun = if queries == 1.0 { "query" } else { "queries" };
    Some(format!("{queries} {noun} matched {}, routed by {means}", counted(records as usize, "record")))
}

fn workers_asked(summary: &Summary, workers: usize) -> Option<String> {
    let asked = significant(summary.value(&metric::NODES_CONTACTED_MEAN)?, 3);
    let wasted = significant(summary.value(&metric::WASTED_CONTACTS_MEAN)?, 3);
    Some(format!("{asked} of {workers} a query, {wasted} in vain"))
}

fn latency(summary: &Summary) -> Option<String> {
    let mean = summary.time(&metric::LATENCY_MEAN)?;
    let p99 = summary.time(&metric::LATENCY_P99)?;
    let submitted = summary.value(&metric::OPERATIONS_SUBMITTED)?;
    let lost = submitted - summary.value(&metric::OPERATIONS_COMPLETED)?;
    let mut text = format!("mean {mean}, p99 {p99}");
    if lost > 0.0 {
        text += &format!(" ({lost} of {submitted} operations lost)");
    }
    Some(text)
}

fn updates(summary: &Summary) -> Option<String> {
    if summary.value(&metric::OPERATIONS_COMPLETED)? == summary.value(&metric::QUERIES_COMPLETED)? {
        return None;
    }
    let inserted = summary.value(&metric::RECORDS_INSERTED)?;
    let deleted = summary.value(&metric::RECORDS_DELETED)?;
    let recuts = summary.value(&metric::RECUTS)?;
    let time = summary.time(&metric::MAINTENANCE)?;
    Some(format!("{inserted} records inserted, {deleted} deleted; {recuts} re-cuts took {time}"))
}
