//! The tables that people read: rounded, with units.

use cumulo_lab::stats::{Estimate, Test};
use cumulo_lab::sweep::{Analysis, Comparison, Measure, NoVerdict, Results};
use cumulo_model::units::{percent, significant};

use super::words;
use crate::document::TextTable;
use crate::units::{Show, describe, signed, tenths};

/// "12.3 ± 0.4 s", with what it leaves out.
pub(super) fn mean_text(results: &Results, variant: usize, column: usize) -> String {
    mean_beside(results, variant, column, None)
}

/// A variant's means, and the share of lost queries, which a mean repeats only if its own differs.
pub(super) fn mean_texts(results: &Results, variant: usize, columns: &[usize]) -> (Vec<String>, Option<f64>) {
    let lost = columns.iter().find_map(|&column| results.summary(variant, column).lost_share);
    (columns.iter().map(|&column| mean_beside(results, variant, column, lost)).collect(), lost)
}

fn mean_beside(results: &Results, variant: usize, column: usize, lost: Option<f64>) -> String {
    let summary = results.summary(variant, column);
    let Ok(mean) = summary.mean else { return "no verdict".to_owned() };
    let unit = words::metric(results, column).1.scaled(mean.value);
    let error = mean.span().1 - mean.value;
    let text = if error > 0.0 { unit.show_with_error(mean.value, error) } else { unit.show(mean.value) };
    match summary.lost_share {
        Some(share) if Some(share) != lost => format!("{text} ({})", words::lost(share)),
        _ => text,
    }
}

/// "-12.4% (-14.6 to -10.1)".
fn with_interval(estimate: Estimate, bare: impl Fn(f64) -> String, unit: &str) -> String {
    let interval = estimate.interval.filter(|(low, high)| low < high);
    let interval = interval.map(|(low, high)| format!(" ({} to {})", bare(low), bare(high)));
    format!("{}{unit}{}", bare(estimate.value), interval.unwrap_or_default())
}

pub(super) fn change_text(change: Estimate) -> String {
    with_interval(change, |value| signed(value, tenths), "%")
}

fn ratio_text(ratio: Estimate) -> String {
    with_interval(ratio, |value| format!("{value:.3}"), "")
}

/// The titles of those of the axes that vary, and a function that gives a variant's levels on them.
fn axis_columns(results: &Results, mut axes: Vec<usize>) -> (Vec<&str>, impl Fn(usize) -> Vec<String>) {
    let grid = &results.manifest.grid;
    axes.retain(|&axis| grid.axes[axis].levels.len() > 1);
    let titles = axes.iter().map(|&axis| grid.axes[axis].title.as_str()).collect();
    (titles, move |variant| axes.iter().map(|&axis| grid.level(variant, axis).title.clone()).collect())
}

pub(super) fn summary(results: &Results, analysis: &Analysis) -> TextTable {
    let grid = &results.manifest.grid;
    let (titles, levels) = axis_columns(results, grid.other_axes(&[]));
    let names: Vec<String> =
        analysis.metrics.iter().map(|&column| words::metric(results, column).0).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).chain(["queries lost"]).collect();
    let row = |variant| {
        let (means, lost) = mean_texts(results, variant, &analysis.metrics);
        levels(variant).into_iter().chain(means).chain([lost.map(percent).unwrap_or_default()]).collect()
    };
    TextTable::new(
        [&titles, &names, &[]],
        (0..if analysis.metrics.is_empty() { 0 } else { grid.size() }).map(row),
    )
}

/// A table of comparisons: who is compared, the `numbers` that `cells` gives, and the verdict that it gives last.
fn compared<T>(
    results: &Results,
    comparisons: &[Comparison<T>],
    pooled: &[usize],
    numbers: &[&str],
    cells: impl Fn(&T, usize) -> Vec<String>,
) -> TextTable {
    let grid = &results.manifest.grid;
    let (mut titles, levels) = axis_columns(results, grid.other_axes(pooled));
    titles.extend(["against", "metric"]);
    let row = |comparison: &Comparison<T>| {
        let mut row = levels(comparison.variant);
        row.extend(super::compared_axis(results).map(|by| grid.level(comparison.baseline, by).title.clone()));
        row.push(words::metric(results, comparison.metric).0);
        match &comparison.result {
            Ok(found) => row.extend(cells(found, comparison.metric)),
            Err(_) => row.extend(numbers.iter().map(|_| String::new()).chain(["none".to_owned()])),
        }
        row.push(remark(results, comparison));
        row
    };
    TextTable::new([&titles, numbers, &["verdict", "note"]], comparisons.iter().map(row))
}

/// Why a comparison has no verdict, or what it leaves out.
pub(super) fn remark<T>(results: &Results, comparison: &Comparison<T>) -> String {
    match comparison.result {
        Err(gap) => words::shortcoming(results, gap),
        Ok(_) => words::lost_by_both(comparison.lost_shares).unwrap_or_default(),
    }
}

fn p_text(test: Option<Test>) -> String {
    match test {
        Some(Test { p_value: Some(p), .. }) => words::p_value(p),
        Some(Test { estimate: Estimate { interval: Some(_), .. }, .. }) => "no variance".to_owned(),
        _ => String::new(),
    }
}

pub(super) fn comparison(results: &Results, analysis: &Analysis) -> TextTable {
    let numbers = ["difference", "change (95% interval)", "p", "Holm's p"];
    compared(results, &analysis.comparisons, &[], &numbers, |found, metric| {
        let difference = found.test.estimate;
        let unit = words::metric(results, metric).1;
        let error = difference.span().1 - difference.value;
        let unit = unit.scaled(difference.value.abs().max(error));
        vec![
            signed(difference.value, |value| {
                if error > 0.0 { unit.show_with_error(value, error) } else { unit.show(value) }
            }),
            found.ratio.map(Estimate::percent_change).map(change_text).unwrap_or_default(),
            p_text(Some(found.test)),
            found.holm_p.map(words::p_value).unwrap_or_default(),
            found.verdict().word().to_owned(),
        ]
    })
}

pub(super) fn across(results: &Results, analysis: &Analysis) -> TextTable {
    let numbers = ["geometric mean ratio", "change of the sum", "wins/ties/losses", "p", "Holm's p"];
    compared(results, &analysis.across, super::cases(results), &numbers, |found, _| {
        vec![
            found.geometric.map(|test| ratio_text(test.estimate)).unwrap_or_default(),
            found.total.map(Estimate::percent_change).map(change_text).unwrap_or_default(),
            found.score().map(|[wins, ties, losses]| format!("{wins}/{ties}/{losses}")).unwrap_or_default(),
            p_text(found.geometric),
            found.holm_p.map(words::p_value).unwrap_or_default(),
            found.verdict().word().to_owned(),
        ]
    })
}

/// The published figures beside ours. Sources are numbered by their place in `sources`.
pub(super) fn published(results: &Results, analysis: &Analysis, sources: &[&str]) -> TextTable {
    let grid = &results.manifest.grid;
    let questions = &results.manifest.questions;
    let axes: Vec<usize> = (0..grid.axes.len()).filter(|&axis| grid.axes[axis].levels.len() > 1).collect();
    let (mut titles, levels) = axis_columns(results, axes.clone());
    titles.extend(["against", "metric"]);
    let rows = analysis.published.iter().map(|row| {
        let figure = &questions.published[row.figure];
        let (name, unit) = describe(&figure.metric);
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
