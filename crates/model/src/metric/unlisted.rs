//! The naming conventions for a metric that is not in the table, such as a user's policy's or an old store's.

use super::{Better, Loss, Meaning, Queries, TENANT, Unit};

const UNIT_ENDINGS: [(&str, Unit); 6] = [
    ("_per_s", Unit::PerSecond),
    ("_s", Unit::Seconds),
    ("_bytes", Unit::Bytes),
    ("_usd", Unit::Dollars),
    ("_j", Unit::Joules),
    ("_share", Unit::Share),
];
const HIGHER_IS_BETTER: [&str; 6] =
    ["throughput", "fairness", "utilization", "completed", "meeting_sla", "local_share"];
const COUNTS_LOSSES: [&str; 4] = ["queries_lost_share", "lost_share", "sla_breaches", "sla_breach_share"];
const OMITS_LOSSES: [&str; 5] = ["latency_", "wait_", "worst_tenant_", "makespan_", "cost_usd"];
const ALLOWED_LOSSES: [(&str, f64); 4] = [("_p50_s", 0.5), ("_p95_s", 0.05), ("_p99_s", 0.01), ("_usd", 1.0)];

/// A name without its unit, and that unit.
fn split_unit(name: &str) -> (&str, Unit) {
    for (ending, unit) in UNIT_ENDINGS {
        if let Some(stem) = name.strip_suffix(ending) {
            return (stem, unit);
        }
    }
    (name, if name.ends_with("utilization") { Unit::Share } else { Unit::Plain })
}

/// A name up to its last dot, such as `tenant.acme.`, and the rest.
fn split_prefix(name: &str) -> (&str, &str) {
    name.split_at(name.rfind('.').map_or(0, |dot| dot + 1))
}

fn loss(own_name: &str) -> Loss {
    if COUNTS_LOSSES.contains(&own_name) {
        Loss::Counted
    } else if OMITS_LOSSES.iter().any(|start| own_name.starts_with(start)) {
        let allowed = ALLOWED_LOSSES.iter().find(|(ending, _)| own_name.ends_with(ending));
        Loss::Omitted { allowed: allowed.map_or(0.0, |&(_, share)| share) }
    } else {
        Loss::Unrelated
    }
}

pub(super) fn meaning(name: &str) -> Meaning<'_> {
    let (prefix, own_name) = split_prefix(name);
    let is_gain = HIGHER_IS_BETTER.iter().any(|word| own_name.contains(word));
    Meaning {
        name,
        unit: split_unit(name).1,
        better: if is_gain { Better::Higher } else { Better::Lower },
        loss: loss(own_name),
        queries: Queries(prefix),
    }
}

pub(super) fn label(name: &str) -> String {
    let (stem, unit) = split_unit(name);
    let (prefix, own_name) = split_prefix(stem);
    let owner = match prefix.strip_prefix(TENANT).and_then(|tenant| tenant.strip_suffix('.')) {
        Some(tenant) => format!("tenant {tenant} "),
        None => prefix.replace('.', " ").replace("mapreduce", "MapReduce"),
    };
    let words = match own_name {
        "wan" => "WAN traffic".to_owned(),
        "network" => "network traffic".to_owned(),
        _ => {
            Vec::from_iter(own_name.split('_').map(|word| if word == "sla" { "SLA" } else { word })).join(" ")
        }
    };
    let share = if unit == Unit::Share && own_name != "utilization" { " share" } else { "" };
    format!("{owner}{words}{share}")
}
