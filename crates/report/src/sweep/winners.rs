//! The sentences that name a winner: a goal's answer, or else the best and the cheapest.

use std::collections::BTreeMap;

use cumulo_lab::sweep::{Bound, Field, Goal, GoalAnswer, Lead, Leaders, Objective, Results};

use super::{tables, words};
use crate::units::{Show, counted, describe};

fn limits(bound: &Bound) -> String {
    let (name, unit) = describe(&bound.metric);
    let limits = [("at least", bound.min), ("at most", bound.max)];
    let limits = limits.iter().filter_map(|(word, limit)| Some(format!("{word} {}", unit.show((*limit)?))));
    format!("{name} {}", limits.collect::<Vec<_>>().join(" and "))
}

/// The variant's means of the goal's metrics, after a colon.
fn figures(results: &Results, goal: &Goal, variant: usize) -> String {
    let own = if let Objective::Metric(metric) = &goal.objective { Some(metric) } else { None };
    let names = own.into_iter().chain(goal.bounds.iter().map(|bound| &bound.metric));
    let columns: Vec<usize> = names.filter_map(|name| results.column(name)).collect();
    let (means, lost) = tables::mean_texts(results, variant, &columns);
    let figures = columns
        .iter()
        .zip(means)
        .map(|(&column, mean)| format!("{} {mean}", words::metric(results, column).0));
    let figures: Vec<String> = figures.chain(lost.map(words::lost)).collect();
    if figures.is_empty() { String::new() } else { format!(": {}", figures.join(", ")) }
}

pub(super) fn goal_answer(results: &Results, goal: &Goal, answer: &GoalAnswer) -> String {
    let grid = &results.manifest.grid;
    let bounds = goal.bounds.iter().map(limits).collect::<Vec<_>>().join(" and ");
    let group = grid.describe(answer.group, &goal.for_each);
    let opening = if group.is_empty() { "Goal:".to_owned() } else { format!("Goal, with {group}:") };
    let Some(variant) = answer.best.or(answer.closest) else {
        return format!("{opening} no variant could be judged.");
    };
    let unjudged = match answer.unjudged {
        0 => String::new(),
        count => format!(" {} could not be judged.", counted(count, "variant")),
    };
    let losing = match answer.losing {
        0 => String::new(),
        count => format!(
            " That passes over {} for losing more queries than another; a `max` on the lost share allows it.",
            counted(count, "variant")
        ),
    };
    let ending = format!("{}.{losing}{unjudged}", figures(results, goal, variant));
    let levels = grid.describe(variant, &grid.other_axes(&goal.for_each));
    let name = if levels.is_empty() { "the only variant" } else { &levels };
    if answer.best.is_none() {
        let wanted = match answer.losing {
            0 if !bounds.is_empty() => format!("surely keeps {bounds}"),
            _ if bounds.is_empty() => "loses the fewest queries of every kind".to_owned(),
            _ => format!("surely keeps {bounds} without losing more queries"),
        };
        return format!("{opening} no variant {wanted}. The closest is {name}{ending}");
    }
    let objective = match &goal.objective {
        Objective::Metric(metric) => describe(metric).0,
        Objective::Axis(axis) => grid.axes[*axis].title.clone(),
    };
    let among = match answer.meeting {
        _ if bounds.is_empty() => String::new(),
        meeting => format!(" among the {meeting} of {} variants with {bounds}", answer.variants),
    };
    let extreme = if goal.maximize { "highest" } else { "lowest" };
    format!("{opening} {name} has the {extreme} {objective}{among}{ending}")
}

/// "heft, at 137 s".
fn in_one_setting(results: &Results, lead: &Lead, metric: usize) -> String {
    let names = words::listed(lead.variants.iter().map(|&variant| words::rival(results, variant)));
    let mean = lead.variants.first().map(|&first| tables::mean_text(results, first, metric));
    let close = lead.close.map(|next| format!("; not clearly ahead of {}", words::rival(results, next)));
    format!("{names}, at {}{}", mean.unwrap_or_default(), close.unwrap_or_default())
}

/// "heft in 4 and fifo in 1, of 5 settings".
fn in_many_settings(results: &Results, leads: &[Lead]) -> String {
    let mut counts = BTreeMap::new();
    for &variant in leads.iter().flat_map(|lead| &lead.variants) {
        *counts.entry(words::rival(results, variant)).or_insert(0) += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let names = words::listed(counts.iter().map(|(name, count)| format!("{name} in {count}")));
    let rest = match leads.iter().filter(|lead| lead.variants.is_empty()).count() {
        0 => String::new(),
        open => format!("; none leads in the other {open}"),
    };
    format!("{names} of {} settings, by the means{rest}", leads.len())
}

pub(super) fn leaders(results: &Results, Leaders { metric, field, leads }: &Leaders) -> String {
    let title = match results.metrics()[*metric].as_str() {
        "cost_usd" => "Cheapest".to_owned(),
        _ => format!("Best in {}", words::metric(results, *metric).0),
    };
    let field = match field {
        Field::All => "",
        Field::FewestLost => ", of those that lose the fewest queries",
        Field::MeetingSla => ", of those that meet every SLA",
        Field::MissingSla => ", though none meets every SLA",
    };
    let who = match &leads[..] {
        [only] => in_one_setting(results, only, *metric),
        _ => in_many_settings(results, leads),
    };
    format!("{title}{field}: {who}.")
}
