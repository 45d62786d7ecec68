//! What the tables that people read have in common, and that of published figures.

use std::collections::BTreeMap;

use cumulo_lab::stats::Estimate;
use cumulo_lab::sweep::{Analysis, Measure, NoVerdict, Results};
use cumulo_model::units::significant;

use crate::document::TextTable;
use crate::units::{Show, describe, signed, tenths};

/// "-12.4% (-14.6 to -10.1)".
fn with_interval(estimate: Estimate, bare: impl Fn(f64) -> String, unit: &str) -> String {
    let interval = estimate.interval.filter(|(low, high)| low < high);
    let interval = interval.map(|(low, high)| format!(" ({} to {})", bare(low), bare(high)));
    format!("{}{unit}{}", bare(estimate.value), interval.unwrap_or_default())
}

pub(super) fn change_text(change: Estimate) -> String {
    with_interval(change, |value| signed(value, tenths), "%")
}

pub(super) fn ratio_text(ratio: Estimate) -> String {
    with_interval(ratio, |value| format!("{value:.3}"), "")
}

/// The titles of those of the axes that vary, and a function that gives a variant's levels on them.
pub(super) fn axis_columns(
    results: &Results,
    mut axes: Vec<usize>,
) -> (Vec<&str>, impl Fn(usize) -> Vec<String>) {
    let grid = &results.manifest.grid;
    axes.retain(|&axis| grid.axes[axis].levels.len() > 1);
    let titles = axes.iter().map(|&axis| grid.axes[axis].title.as_str()).collect();
    (titles, move |variant| axes.iter().map(|&axis| grid.level(variant, axis).title.clone()).collect())
}

/// The published figures beside ours. Sources are numbered by their place in `sources`.
pub(super) fn published(results: &Results, analysis: &Analysis, sources: &[&str]) -> TextTable {
    let grid = &results.manifest.grid;
    let questions = &results.manifest.questions;
    let axes: Vec<usize> = (0..grid.axes.len()).filter(|&axis| grid.axes[axis].levels.len() > 1).collect();
    let (mut titles, levels) = axis_columns(results, axes.clone());
    titles.extend(["against", "metric"]);
    let mut largest: BTreeMap<&str, f64> = BTreeMap::new();
    for figure in questions.published.iter().filter(|figure| figure.measure == Measure::Value) {
        let size = largest.entry(&figure.metric).or_default();
        *size = size.max(figure.figure.abs());
    }
    let rows = analysis.published.iter().map(|row| {
        let figure = &questions.published[row.figure];
        let (name, unit) = describe(&figure.metric);
        let unit = unit.scaled(largest.get(&*figure.metric).copied().unwrap_or_default());
        let show = |estimate: Estimate| match figure.measure {
            Measure::Value => with_interval(estimate, |value| unit.show(value), ""),
            Measure::Ratio(_) => ratio_text(estimate),
            Measure::ChangePercent(_) => change_text(estimate),
        };
        let theirs = match figure.measure {
            Measure::Value => unit.show(figure.figure),
            Measure::Ratio(_) => significant(figure.figure, 6),
            Measure::ChangePercent(_) => signed(figure.figure, |value| significant(value, 6)) + "%",
        };
        let level = |(title, axis): (String, &usize)| {
            if row.summed.contains(axis) { "all".to_owned() } else { title }
        };
        let mut cells: Vec<String> = levels(row.variant).into_iter().zip(&axes).map(level).collect();
        let source = match sources.iter().position(|source| *source == figure.source) {
            Some(position) if sources.len() > 1 => format!("[{}]", position + 1),
            _ => String::new(),
        };
        cells.extend([
            super::baseline_of(results, figure).map(|level| level.title.clone()).unwrap_or_default(),
            name,
            theirs,
            row.ours.map_or_else(
                |_: NoVerdict| "no verdict".to_owned(),
                |ours| ours.map_or("none".to_owned(), show),
            ),
            source,
            figure.note.clone(),
        ]);
        cells
    });
    TextTable::new([&titles, &["published", "ours (95% interval)"], &["source", "note"]], rows)
}
