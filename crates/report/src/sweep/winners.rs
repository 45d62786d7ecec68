//! The sentences that name the best and the cheapest, where there is no goal.

use std::collections::BTreeMap;

use cumulo_lab::sweep::{Field, Lead, Leaders, Results};

use super::means::{Columns, Means};
use super::words;
use crate::units::listed;

/// "heft, at 137 s".
fn in_one_setting(means: &Means, lead: &Lead) -> String {
    let results = means.results;
    let names = listed(lead.variants.iter().map(|&variant| words::rival(results, variant)));
    let mean = lead.variants.first().map(|&first| means.text(first));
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
    let names = listed(counts.iter().map(|(name, count)| format!("{name} in {count}")));
    let rest = match leads.iter().filter(|lead| lead.variants.is_empty()).count() {
        0 => String::new(),
        open => format!("; none leads in the other {open}"),
    };
    format!("{names} of {} settings, by the means{rest}", leads.len())
}

pub(super) fn leaders(columns: &Columns, Leaders { metric, field, leads }: &Leaders) -> String {
    let results = columns.results;
    let title = match results.metrics()[*metric].as_str() {
        "cost_usd" => "Cheapest".to_owned(),
        _ => format!("Best in {}", words::metric(results, *metric).0),
    };
    let field = match field {
        Field::All => "",
        Field::FewestLost => ", of those that lose the fewest queries",
        Field::FewestLate => ", of those that miss the fewest deadlines",
        Field::MeetingSla => ", of those that meet every SLA",
        Field::MissingSla => ", though none meets every SLA",
    };
    let who = match &leads[..] {
        [only] => in_one_setting(columns.of(*metric), only),
        _ => in_many_settings(results, leads),
    };
    format!("{title}{field}: {who}.")
}
