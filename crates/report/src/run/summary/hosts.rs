//! The lines on hosts and electricity.

use cumulo_model::metric::hosts as metric;
use cumulo_model::units::{percent, significant};

use super::Summary;

pub(super) fn write(summary: &mut Summary) {
    summary.add("carbon", summary.value(&metric::CARBON).map(carbon));
    summary.add(
        "electricity",
        summary.money(&metric::ELECTRICITY).map(|money| format!("{money}, beside the cost")),
    );
    summary.add("hosts", hosts(summary));
    summary.add("migrations", migrations(summary));
}

fn carbon(grams: f64) -> String {
    let (size, unit) =
        [(1e6, "t"), (1e3, "kg")].into_iter().find(|unit| grams >= unit.0).unwrap_or((1.0, "g"));
    format!("{} {unit}", significant(grams / size, 3))
}

fn hosts(summary: &Summary) -> Option<String> {
    let hours = significant(summary.value(&metric::ON_HOURS)?, 3);
    let overloaded = percent(summary.value(&metric::OVERLOAD)?);
    let unmet = percent(summary.value(&metric::UNMET)?);
    let crashes =
        summary.positive(&metric::CRASHES).map(|count| format!("; {count} crashed")).unwrap_or_default();
    Some(format!(
        "on for {hours} host-hours, {overloaded} of it overloaded; {unmet} of demand unmet{crashes}"
    ))
}

fn migrations(summary: &Summary) -> Option<String> {
    let count = summary.positive(&metric::MIGRATIONS)?;
    let bytes = summary.bytes(&metric::MIGRATION_BYTES)?;
    let failed = summary
        .positive(&metric::MIGRATIONS_FAILED)
        .map(|count| format!(", {count} failed"))
        .unwrap_or_default();
    Some(format!("{count} ({bytes}{failed})"))
}
