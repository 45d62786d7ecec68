//! The lines on a hybrid workload: what was planned, beside what happened.

use cumulo_model::hybrid::PlanFailure;
use cumulo_model::metric::hybrid as metric;
use cumulo_model::outcome::HybridSummary;
use cumulo_model::units::{Duration, percent, significant};

use super::Summary;

/// Names on one line. The tables have them all.
const MAX_LISTED: usize = 40;

pub(super) fn write(summary: &mut Summary) {
    let Some(plan) = &summary.outcome.summary.hybrid else { return };
    summary.add("hybrid time", time(summary));
    summary.add("hybrid money", money(summary, plan));
    summary.add("disclosure", disclosure(plan));
    summary.add("partition", partition(summary, plan));
    summary.add("on arrival", on_arrival(summary));
    summary.add("public", listed(&plan.public, "partition").unwrap_or_else(|| "no query".to_owned()));
    let split = plan.split.iter().map(|(name, share)| format!("{name} ({} public)", percent(*share)));
    summary.add("split", listed(&Vec::from_iter(split), "partition"));
    for (reason, queries) in &plan.private {
        summary.add("private", listed(queries, "partition").map(|names| format!("{names} ({reason})")));
    }
    let items = listed(&plan.public_items, "disclosure");
    summary.add("data that leaves", items.unwrap_or_else(|| "none".to_owned()));
}

fn time(summary: &Summary) -> Option<String> {
    let planned = summary.time(&metric::PLANNED_TIME)?;
    let Some(seconds) = summary.value(&metric::TIME) else {
        return Some(format!("planned {planned}, but it did not finish"));
    };
    let text = format!("planned {planned}, simulated {}", Duration::from_seconds(seconds));
    let Some(private_seconds) = summary.value(&metric::ALL_PRIVATE_TIME) else {
        return Some(format!("{text}; all private does not finish"));
    };
    let private = Duration::from_seconds(private_seconds);
    let ratio = significant(seconds / private_seconds.max(1e-9), 3);
    Some(format!("{text}; all private, simulated {private} (ratio {ratio})"))
}

fn limit(amount: u64, shown: impl std::fmt::Display) -> String {
    if amount == u64::MAX { "no limit".to_owned() } else { format!("limit {shown}") }
}

fn money(summary: &Summary, plan: &HybridSummary) -> Option<String> {
    let simulated = summary.money(&metric::MONEY)?;
    let budget = limit(plan.limits.micro_dollars, plan.limits.money());
    Some(format!("planned {}, simulated {simulated}; {budget}", plan.planned.money()))
}

fn disclosure(plan: &HybridSummary) -> String {
    let allowed = limit(plan.limits.cells, plan.limits.cells);
    format!("planned {} sensitive cells, sent {}; {allowed}", plan.planned.cells, plan.sent_cells)
}

fn partition(summary: &Summary, plan: &HybridSummary) -> Option<String> {
    // The proof is of the first plan, so it says nothing of one that replaced it.
    let Some(failure) = plan.first_failure else {
        let gap = summary.value(&metric::GAP_SHARE)?;
        if gap == 0.0 {
            return Some("proven optimal".to_owned());
        }
        return Some(format!("proven within {} of the optimum", percent(gap)));
    };
    let failure = match failure {
        PlanFailure::Infeasible => "could not be carried out".to_owned(),
        PlanFailure::OverBudget(money) => {
            format!("would cost {money}, against a limit of {}", plan.limits.money())
        }
        PlanFailure::NoGain { time, all_private } => {
            format!("would take {time}, against {all_private} for staying private")
        }
    };
    Some(format!("planned again with transfers, boots and billing counted; the first plan {failure}"))
}

fn on_arrival(summary: &Summary) -> Option<String> {
    let online = summary.time(&metric::PLANNED_TIME)?;
    let offline = summary.time(&metric::PLANNED_OFFLINE_TIME)?;
    Some(format!("planned {online}, against an offline optimum of {offline}"))
}

fn listed(names: &[String], table: &str) -> Option<String> {
    match names.len() {
        0 => None,
        1..=MAX_LISTED => Some(names.join(", ")),
        count => {
            Some(format!("{} and {} more in {table}.csv", names[..MAX_LISTED].join(", "), count - MAX_LISTED))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_leaves_the_rest_to_its_table() {
        let names = vec!["q".to_owned(); MAX_LISTED + 2];
        let shown = names[..MAX_LISTED].join(", ");
        assert_eq!(listed(&names, "partition"), Some(format!("{shown} and 2 more in partition.csv")));
        assert_eq!(listed(&names[..MAX_LISTED], "partition"), Some(shown));
    }
}
