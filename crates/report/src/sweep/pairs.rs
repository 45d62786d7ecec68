//! Each variant beside its baselines, as tables and as forest plots.

use cumulo_lab::stats::{Estimate, Test};
use cumulo_lab::sweep::{Across, Analysis, Comparison, Difference, Pooled, Results, Verdict};
use cumulo_model::metric::Better;

use super::means::{Columns, Means};
use super::tables::{axis_columns, change_text, ratio_text};
use super::words::{self, capitalised};
use crate::chart::{Bar, Bars, Canvas, Chart, MUTED, NARROW, colour};
use crate::document::TextTable;
use crate::units::{Scaled, counted, signed};

/// The cells that say who is compared with whom, and their titles. The `pooled` axes have none.
fn sides<'a, T>(
    results: &'a Results,
    pooled: &[usize],
) -> (Vec<&'a str>, impl Fn(&Comparison<T>) -> Vec<String> + use<'a, T>) {
    let grid = &results.manifest.grid;
    let (mut titles, levels) = axis_columns(results, grid.other_axes(pooled));
    titles.push("against");
    let cells = move |comparison: &Comparison<T>| {
        let baseline =
            super::compared_axis(results).map(|by| grid.level(comparison.baseline, by).title.clone());
        levels(comparison.variant).into_iter().chain(baseline).collect()
    };
    (titles, cells)
}

/// Why a comparison has no verdict, or what it leaves out.
pub(super) fn remark<T>(results: &Results, comparison: &Comparison<T>) -> String {
    match comparison.result {
        Err(gap) => words::shortcoming(results, gap),
        Ok(_) => words::lost_by_both(comparison.lost_shares).unwrap_or_default(),
    }
}

/// A table of comparisons: who is compared, the `numbers` that `cells` gives, and the verdict that it gives last.
fn compared<T>(
    results: &Results,
    comparisons: &[&Comparison<T>],
    pooled: &[usize],
    numbers: &[&str],
    cells: impl Fn(&T) -> Vec<String>,
) -> TextTable {
    let (mut titles, sides) = sides(results, pooled);
    titles.push("metric");
    let row = |comparison: &&Comparison<T>| {
        let mut row = sides(comparison);
        row.push(words::metric(results, comparison.metric).0);
        match &comparison.result {
            Ok(found) => row.extend(cells(found)),
            Err(_) => row.extend(numbers.iter().map(|_| String::new()).chain(["none".to_owned()])),
        }
        row.push(remark(results, comparison));
        row
    };
    TextTable::new([&titles, numbers, &["verdict", "note"]], comparisons.iter().map(row))
}

fn p_text(test: Option<Test>) -> String {
    match test {
        Some(Test { p_value: Some(p), .. }) => words::p_value(p),
        Some(Test { estimate: Estimate { interval: Some(_), .. }, .. }) => "no variance".to_owned(),
        _ => String::new(),
    }
}

fn in_metric<'a, T>(comparisons: &'a [Comparison<T>], means: &Means) -> Vec<&'a Comparison<T>> {
    comparisons.iter().filter(|comparison| comparison.metric == means.metric).collect()
}

/// A difference of shares is in percentage points.
fn unit_of_differences(means: &Means) -> Scaled {
    if means.unit.symbol == "%" { Scaled { symbol: "points", ..means.unit } } else { means.unit }
}

fn difference_text(means: &Means, found: &Difference) -> String {
    let difference = found.test.estimate;
    signed(difference.value, |_| unit_of_differences(means).show_estimate(difference))
}

/// All the figures of one metric's comparisons.
pub(super) fn table(analysis: &Analysis, means: &Means) -> TextTable {
    let numbers = ["difference", "change (95% interval)", "p", "Holm's p"];
    compared(means.results, &in_metric(&analysis.comparisons, means), &[], &numbers, |found| {
        vec![
            difference_text(means, found),
            found.ratio.map(Estimate::percent_change).map(change_text).unwrap_or_default(),
            p_text(Some(found.test)),
            found.holm_p.map(words::p_value).unwrap_or_default(),
            found.verdict().word().to_owned(),
        ]
    })
}

/// The comparisons over all cases, by metric and baseline, and then from the best down.
pub(super) fn across(results: &Results, analysis: &Analysis) -> TextTable {
    let place = |comparison: &Across| {
        (analysis.metrics.iter().position(|&metric| metric == comparison.metric), comparison.baseline)
    };
    let score = |comparison: &Across| match comparison.result {
        Ok(Pooled { geometric: Some(test), better: Better::Higher, .. }) => -test.estimate.value,
        Ok(Pooled { geometric: Some(test), .. }) => test.estimate.value,
        _ => f64::INFINITY,
    };
    let mut ranked: Vec<&Across> = analysis.across.iter().collect();
    ranked.sort_by(|a, b| place(a).cmp(&place(b)).then(score(a).total_cmp(&score(b))));
    let numbers = ["geometric mean ratio", "change of the sum", "wins/ties/losses", "p", "Holm's p"];
    compared(results, &ranked, super::cases(results), &numbers, |found| {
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

/// Whether a metric's changes can all be given in percent. One without bounds gives way to a difference with them.
fn has_percents(comparisons: &[Comparison], means: &Means) -> bool {
    let judged = comparisons.iter().filter(|comparison| comparison.metric == means.metric);
    judged.filter_map(|comparison| comparison.result.ok()).all(|found| {
        found.ratio.is_some_and(|ratio| ratio.interval.is_some() || found.test.estimate.interval.is_none())
    })
}

/// A change as it is drawn, and in words.
fn change(means: &Means, found: &Difference, in_percent: bool) -> (Estimate, String) {
    match found.ratio.map(Estimate::percent_change) {
        Some(change) if in_percent => (change, change_text(change)),
        _ => (found.test.estimate.map(|value| value / means.unit.size), difference_text(means, found)),
    }
}

/// A row for each pair, with its change in each metric.
pub(super) fn overview(analysis: &Analysis, columns: &Columns) -> TextTable {
    let (titles, sides) = sides(columns.results, &[]);
    let names: Vec<&str> = columns.all.iter().map(|means| means.name.as_str()).collect();
    let in_percent: Vec<bool> =
        columns.all.iter().map(|means| has_percents(&analysis.comparisons, means)).collect();
    let row = |pair: &[Comparison]| {
        let mut row = sides(&pair[0]);
        for ((comparison, means), &in_percent) in pair.iter().zip(&columns.all).zip(&in_percent) {
            row.push(comparison.result.map_or("no verdict".to_owned(), |found| {
                let doubt = if found.verdict() == Verdict::Unclear { "unclear: " } else { "" };
                format!("{doubt}{}", change(means, &found, in_percent).1)
            }));
        }
        let mut remarks = pair.iter().map(|comparison| remark(columns.results, comparison));
        row.push(remarks.find(|remark| !remark.is_empty()).unwrap_or_default());
        row
    };
    TextTable::new(
        [&titles, &names, &["note"]],
        analysis.comparisons.chunks(columns.all.len().max(1)).map(row),
    )
}

/// A row for each comparison. `judge` gives its change, that in words, and its verdict.
fn forest_rows<T>(
    results: &Results,
    comparisons: &[&Comparison<T>],
    pooled: &[usize],
    judge: impl Fn(&T) -> Option<((Estimate, String), Verdict)>,
) -> Option<(String, Vec<Bar>)> {
    let grid = &results.manifest.grid;
    let contrast = results.manifest.questions.contrast.as_ref()?;
    let settings = grid.other_axes(&[&[contrast.by], pooled].concat());
    let row = |comparison: &&Comparison<T>| {
        let mut name = words::rival(results, comparison.variant);
        if contrast.baselines.len() > 1 {
            name += &format!(" against {}", grid.level(comparison.baseline, contrast.by).title);
        }
        for &axis in settings.iter().filter(|&&axis| grid.axes[axis].levels.len() > 1) {
            name += &format!(", {}", grid.level(comparison.variant, axis).title);
        }
        let found = comparison.result.as_ref().ok().and_then(&judge);
        let is_clear = matches!(found, Some((_, Verdict::Lower | Verdict::Higher)));
        let (length, text) = found.map(|(change, _)| change).unzip();
        let colour = if is_clear { colour(0) } else { MUTED };
        Bar { name, length, text: text.unwrap_or("none".to_owned()), colour, is_answer: false }
    };
    let first = comparisons.first()?.baseline;
    let baseline =
        if contrast.baselines.len() > 1 { "each baseline".to_owned() } else { words::rival(results, first) };
    Some((baseline, comparisons.iter().map(row).collect()))
}

/// One metric's changes with their intervals: over all cases if there are cases.
pub(super) fn forest(analysis: &Analysis, means: &Means) -> Option<Chart> {
    let results = means.results;
    let pooled = if analysis.across.is_empty() { &[] } else { super::cases(results) };
    let in_percent = !pooled.is_empty() || has_percents(&analysis.comparisons, means);
    let (baseline, bars) = if pooled.is_empty() {
        let judge = |found: &Difference| Some((change(means, found, in_percent), found.verdict()));
        forest_rows(results, &in_metric(&analysis.comparisons, means), pooled, judge)?
    } else {
        forest_rows(results, &in_metric(&analysis.across, means), pooled, |found| {
            let change = found.geometric?.estimate.percent_change();
            Some(((change, change_text(change)), found.verdict()))
        })?
    };
    bars.iter().find_map(|bar| bar.length)?;
    let label = format!("change in {}", means.name);
    let label = if in_percent { format!("{label} (%)") } else { unit_of_differences(means).label(&label) };
    let settings = means.grid.other_axes(&[super::compared_axis(results).as_slice(), pooled].concat());
    let settings = settings.iter().map(|&axis| &means.grid.axes[axis]).filter(|axis| axis.levels.len() > 1);
    let settings = Vec::from_iter(settings.map(|axis| axis.title.as_str())).join(", ");
    let settings = if settings.is_empty() { settings } else { format!("by {settings}") };
    let title = format!("{} against {baseline}", capitalised(&means.name));
    let canvas =
        Canvas::new(NARROW, &title, &words::over_cases(means.grid, &settings, "geometric mean", pooled));
    Some(Bars { label: &label, bars: &bars, rules: &[], as_points: true }.draw(canvas))
}

/// Counts the changes whose interval leaves out "no change", and to which Holm's adjustment still allows no verdict.
pub(super) fn unconfirmed(analysis: &Analysis) -> Option<String> {
    let is_unconfirmed = |test: Test, no_change: f64, verdict: Verdict| {
        verdict == Verdict::Unclear
            && test.estimate.interval.is_some_and(|(low, high)| low > no_change || high < no_change)
    };
    let (count, sample) = if analysis.across.is_empty() {
        let judged = analysis.comparisons.iter().filter_map(|comparison| comparison.result.ok());
        (judged.filter(|found| is_unconfirmed(found.test, 0.0, found.verdict())).count(), "replications")
    } else {
        let judged = analysis.across.iter().filter_map(|comparison| comparison.result.ok());
        (
            judged
                .filter(|found| {
                    found.geometric.is_some_and(|test| is_unconfirmed(test, 1.0, found.verdict()))
                })
                .count(),
            "cases",
        )
    };
    let changes = counted(count, "change");
    (count > 0).then(|| format!("Among this many tests, {changes} with an interval that leaves out 0 could still be chance; add {sample}."))
}
