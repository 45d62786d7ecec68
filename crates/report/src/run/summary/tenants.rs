//! The lines on tenants' queries.

use cumulo_model::metric::tenants as metric;
use cumulo_model::units::{Money, Rate, percent};

use super::Summary;

pub(super) fn write(summary: &mut Summary) {
    if let Some(dollars) = summary.positive(&metric::COST_PER_MONTH) {
        // It is what a service is sized by, so it comes before all else.
        summary.lines.insert(0, ("a month", format!("{} for 730 h of leases at this load", Money(dollars))));
    }
    summary.add("queries", queries(summary));
    summary.add("latency", latency(summary));
    summary.add("worst tenant", worst_tenant(summary));
    summary.add("SLA", sla(summary));
    if let Some(count) = summary.value(&metric::QUERIES_CUT) {
        summary.add("wide queries", format!("{count} cut into parts to fit the workers"));
    }
}

fn queries(summary: &Summary) -> Option<String> {
    let submitted = summary.value(&metric::QUERIES_SUBMITTED)?;
    let completed = summary.value(&metric::QUERIES_COMPLETED)?;
    let mut text = format!("{completed} of {submitted} completed");
    if let Some(throughput) = summary.value(&metric::THROUGHPUT) {
        text += &format!(" ({})", Rate(throughput));
    }
    for (others, words) in [
        (&metric::QUERIES_REJECTED, "rejected"),
        (&metric::QUERIES_ABORTED, "aborted"),
        (&metric::QUERIES_FAILED, "failed"),
        (&metric::QUERIES_UNFINISHED, "unfinished"),
        (&metric::QUERIES_IN_WARMUP, "more in the warm-up"),
    ] {
        if let Some(count) = summary.positive(others) {
            text += &format!(", {count} {words}");
        }
    }
    Some(text)
}

fn latency(summary: &Summary) -> Option<String> {
    let mean = summary.time(&metric::LATENCY_MEAN)?;
    let wait = summary.time(&metric::WAIT_MEAN)?;
    let p50 = summary.time(&metric::LATENCY_P50)?;
    let p99 = summary.time(&metric::LATENCY_P99)?;
    let mut text = format!("mean {mean} ({wait} waiting), p50 {p50}, p99 {p99}");
    if let Some(lost) = summary.positive(&metric::QUERIES_LOST_SHARE) {
        text += &format!(", without the {} lost", percent(lost));
    }
    Some(text)
}

fn worst_tenant(summary: &Summary) -> Option<String> {
    if summary.value(&metric::TENANTS)? <= 1.0 {
        return None;
    }
    let name = summary.outcome.summary.worst_tenant.as_ref()?;
    Some(format!("{name}, with a p99 of {}", summary.time(&metric::WORST_TENANT_P99)?))
}

fn sla(summary: &Summary) -> Option<String> {
    let with_sla = summary.positive(&metric::TENANTS_WITH_SLA)?;
    let meeting = summary.value(&metric::TENANTS_MEETING_SLA)?;
    let breaches = summary.value(&metric::SLA_BREACHES)?;
    let share = percent(summary.value(&metric::SLA_BREACH_SHARE)?);
    let penalty = summary.money(&metric::PENALTY)?;
    Some(format!(
        "met for {meeting} of {with_sla} tenants; {breaches} breaches ({share}), {penalty} in penalties"
    ))
}
