//! The variants from the best down, with their means.

use std::cmp::Ordering;

use cumulo_lab::sweep::{Analysis, Fit, Objective, Results};
use cumulo_model::metric::Better;
use cumulo_model::units::percent;

use super::means::Columns;
use super::tables::axis_columns;
use crate::document::TextTable;

/// Each variant in its goal's order. Without a goal, each setting's rivals go by their losses and the leading metric.
fn ranked(results: &Results, analysis: &Analysis) -> Vec<(usize, Option<Fit>)> {
    let grid = &results.manifest.grid;
    if !analysis.goal.is_empty() {
        let rankings = analysis.goal.iter().flat_map(|answer| &answer.ranking);
        return rankings.map(|&(variant, fit)| (variant, Some(fit))).collect();
    }
    let (Some(by), Some(leaders)) = (super::compared_axis(results), analysis.leaders.first()) else {
        return (0..grid.size()).map(|variant| (variant, None)).collect();
    };
    let sign = if results.meaning(leaders.metric).better == Better::Higher { -1.0 } else { 1.0 };
    let mut order = Vec::new();
    for (first, lead) in grid.spread(0, &grid.other_axes(&[by])).into_iter().zip(&leaders.leads) {
        let standing = |variant: usize| {
            let summary = results.summary(variant, leaders.metric);
            let behind = f64::from(u8::from(lead.variants.binary_search(&variant).is_err()));
            let key = summary.mean.map(|mean| [behind, summary.lost_share.unwrap_or(0.0), sign * mean.value]);
            (key.unwrap_or([f64::INFINITY; 3]), variant)
        };
        let mut rivals: Vec<_> = grid.spread(first, &[by]).into_iter().map(standing).collect();
        rivals.sort_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal));
        order.extend(rivals.into_iter().map(|(_, variant)| (variant, None)));
    }
    order
}

fn word(fit: Fit, is_answer: bool) -> &'static str {
    match fit {
        Fit::Meets if is_answer => "the answer",
        Fit::Meets => "keeps the bounds",
        Fit::Uncertain => "too close to call",
        Fit::LosesWork => "loses more queries",
        Fit::Misses => "misses",
        Fit::Infeasible => "cannot run",
        Fit::Unjudged => "no verdict",
    }
}

pub(super) fn table(analysis: &Analysis, columns: &Columns) -> TextTable {
    let results = columns.results;
    let runs = results.manifest.replications;
    let (titles, levels) = axis_columns(results, results.manifest.grid.other_axes(&[]));
    let goal = results.manifest.questions.goal.as_ref();
    let mut shown = Vec::from_iter(&columns.all);
    if let Some(Objective::Metric(objective)) = goal.map(|goal| &goal.objective) {
        shown.sort_by_key(|means| results.metrics()[means.metric] != *objective);
    }
    let mut names = Vec::new();
    for means in &shown {
        names.push(means.name.as_str());
        names.extend(means.bound.filter(|_| runs > 1).map(|_| "runs within"));
    }
    names.push("queries lost");
    let has_bounds = goal.is_some_and(|goal| !goal.bounds.is_empty());
    let row = |&(variant, fit): &(usize, Option<Fit>)| {
        let lost = columns.all.iter().find_map(|means| means.lost_share(variant));
        let mut row = levels(variant);
        for means in &shown {
            row.push(if fit == Some(Fit::Infeasible) {
                String::new()
            } else {
                means.text_beside(variant, lost)
            });
            if let Some(bound) = means.bound.filter(|_| runs > 1) {
                row.push(
                    results
                        .runs_keeping(variant, bound)
                        .map(|kept| format!("{kept} of {runs}"))
                        .unwrap_or_default(),
                );
            }
        }
        row.push(lost.map(percent).unwrap_or_default());
        let is_answer = columns.answers.contains(&variant);
        let fit = fit.filter(|&fit| has_bounds || is_answer || fit != Fit::Meets);
        row.push(fit.map(|fit| word(fit, is_answer).to_owned()).unwrap_or_default());
        row
    };
    let order = if columns.all.is_empty() { Vec::new() } else { ranked(results, analysis) };
    let answers = order.iter().map(|(variant, _)| columns.answers.contains(variant));
    TextTable::new([&titles, &names, &["standing"]], order.iter().map(row)).marking(answers)
}
