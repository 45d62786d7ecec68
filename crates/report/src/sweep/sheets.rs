//! The CSV files: every row, with exact numbers.

use std::io::{self, Write};

use cumulo_lab::stats::Estimate;
use cumulo_lab::sweep::{Analysis, Comparison, Fit, Measure, Results, Setting};
use cumulo_model::outcome::Cell;

use super::{pairs, words};
use crate::spreadsheet::Sheet;

/// A sheet whose first columns are these axes.
struct ByAxes<'a, W: Write> {
    results: &'a Results,
    axes: Vec<usize>,
    sheet: Sheet<W>,
}

impl<'a, W: Write> ByAxes<'a, W> {
    fn new(out: W, results: &'a Results, left_out: &[usize], columns: &str) -> io::Result<Self> {
        ByAxes::with_columns(out, results, left_out, columns.split_whitespace().collect())
    }

    fn with_columns(
        out: W,
        results: &'a Results,
        left_out: &[usize],
        columns: Vec<&str>,
    ) -> io::Result<Self> {
        let grid = &results.manifest.grid;
        let axes = grid.other_axes(left_out);
        let sheet = Sheet::new(out, axes.iter().map(|&axis| grid.axes[axis].name.as_str()).chain(columns))?;
        Ok(ByAxes { results, axes, sheet })
    }

    /// A row of the variant's levels, but for those on the `blank` axes, and then the cells.
    fn row(
        &mut self,
        variant: usize,
        blank: &[usize],
        cells: impl IntoIterator<Item = Cell>,
    ) -> io::Result<()> {
        let grid = &self.results.manifest.grid;
        let level = |axis: &usize| {
            if blank.contains(axis) { Cell::Empty } else { grid.level(variant, *axis).label.as_str().into() }
        };
        self.sheet.row(self.axes.iter().map(level).chain(cells))
    }
}

fn with_interval(estimate: Option<Estimate>) -> [Cell; 3] {
    let interval = estimate.and_then(|estimate| estimate.interval);
    [estimate.map(|estimate| estimate.value), interval.map(|ends| ends.0), interval.map(|ends| ends.1)]
        .map(Cell::from)
}

fn count(count: usize) -> Cell {
    Cell::Count(count as u64)
}

/// Every run. Besides the axes, each path that is set has a column, so that a row is all that `--set` needs.
pub(super) fn runs(out: impl Write, results: &Results) -> io::Result<()> {
    let manifest = &results.manifest;
    let grid = &results.manifest.grid;
    let mut columns: Vec<&str> = Vec::new();
    let by_axes = grid.axes.iter().flat_map(|axis| {
        let paths = axis.levels.iter().flat_map(|level| &level.settings).map(|setting| setting.path.as_str());
        let is_named = axis
            .levels
            .iter()
            .any(|level| level.settings.len() != 1 || level.settings[0].value != level.label);
        [axis.name.as_str()].into_iter().chain(paths.filter(move |_| is_named))
    });
    for name in manifest.set.iter().map(|setting| setting.path.as_str()).chain(by_axes) {
        if !columns.contains(&name) && name != "seed" {
            columns.push(name);
        }
    }
    let metrics = results.metrics().iter().map(String::as_str);
    let mut sheet = Sheet::new(
        out,
        columns.iter().copied().chain(["seed", "status", "warnings", "cause"]).chain(metrics),
    )?;
    for variant in 0..grid.size() {
        let levels = || (0..grid.axes.len()).map(|axis| (&grid.axes[axis].name, grid.level(variant, axis)));
        let settings: Vec<&Setting> =
            manifest.set.iter().chain(levels().flat_map(|(_, level)| &level.settings)).collect();
        let cell = |column: &&str| {
            let label = levels().find(|(name, _)| name == column).map(|(_, level)| level.label.as_str());
            Cell::from(
                label.or(settings
                    .iter()
                    .rfind(|setting| setting.path == *column)
                    .map(|setting| setting.value.as_str())),
            )
        };
        let cells: Vec<Cell> = columns.iter().map(cell).collect();
        for run in results.runs_of(variant) {
            let status = results.status(run).word();
            let warnings = results.warnings(run).join(" | ");
            let about =
                [manifest.seed(run).into(), status.into(), warnings.into(), results.cause(run).into()];
            let values = (0..results.metrics().len()).map(|column| results.value(run, column).into());
            sheet.row(cells.iter().cloned().chain(about).chain(values))?;
        }
    }
    sheet.finish()
}

pub(super) fn summary(out: impl Write, results: &Results, analysis: &Analysis) -> io::Result<()> {
    let mut sheet = ByAxes::new(out, results, &[], "metric n mean ci_low ci_high lost_share note")?;
    let ranked = analysis.goal.iter().flat_map(|answer| &answer.ranking).map(|&(variant, _)| variant);
    let unranked = if analysis.goal.is_empty() { results.manifest.grid.size() } else { 0 };
    for variant in ranked.chain(0..unranked) {
        for &column in &analysis.metrics {
            let summary = results.summary(variant, column);
            let runs = results.manifest.replications - summary.mean.err().map_or(0, |gap| gap.runs);
            let note = summary.mean.err().map(|gap| words::shortcoming(results, gap));
            let cells = [results.metrics()[column].as_str().into(), count(runs)].into_iter();
            let cells =
                cells.chain(with_interval(summary.mean.ok())).chain([summary.lost_share.into(), note.into()]);
            sheet.row(variant, &[], cells)?;
        }
    }
    sheet.sheet.finish()
}

/// The cells `baseline`, `verdict` and `note`.
fn closing<T>(results: &Results, comparison: &Comparison<T>, verdict: Option<&str>) -> [Cell; 3] {
    let baseline = super::compared_axis(results)
        .map(|by| results.manifest.grid.level(comparison.baseline, by).label.as_str());
    [baseline.into(), verdict.unwrap_or("none").into(), pairs::remark(results, comparison).into()]
}

pub(super) fn comparison(out: impl Write, results: &Results, analysis: &Analysis) -> io::Result<()> {
    let columns = "metric n mean baseline_mean diff ci_low ci_high p_value p_holm \
                   change_percent change_ci_low change_ci_high baseline verdict note";
    let mut sheet = ByAxes::new(out, results, &[], columns)?;
    for comparison in &analysis.comparisons {
        let found = comparison.result.ok();
        let pairs = found.map_or(0, |_| results.manifest.replications);
        let mut cells = vec![results.metrics()[comparison.metric].as_str().into(), count(pairs)];
        cells.extend([found.map(|found| found.mean), found.map(|found| found.baseline_mean)].map(Cell::from));
        cells.extend(with_interval(found.map(|found| found.test.estimate)));
        cells.extend(
            [found.and_then(|found| found.test.p_value), found.and_then(|found| found.holm_p)]
                .map(Cell::from),
        );
        cells.extend(with_interval(found.and_then(|found| found.ratio).map(Estimate::percent_change)));
        cells.extend(closing(results, comparison, found.map(|found| found.verdict().word())));
        sheet.row(comparison.variant, &[], cells)?;
    }
    sheet.sheet.finish()
}

pub(super) fn across(out: impl Write, results: &Results, analysis: &Analysis) -> io::Result<()> {
    let columns = "metric cases geometric_mean_ratio ci_low ci_high p_value p_holm wins ties losses \
                   sum_change_percent sum_change_ci_low sum_change_ci_high baseline verdict note";
    let mut sheet = ByAxes::new(out, results, super::cases(results), columns)?;
    for comparison in &analysis.across {
        let found = comparison.result.ok();
        let score = found.and_then(|found| found.score());
        let cases = found.map_or(0, |found| found.cases());
        let geometric = found.and_then(|found| found.geometric);
        let mut cells = vec![results.metrics()[comparison.metric].as_str().into(), count(cases)];
        cells.extend(with_interval(geometric.map(|test| test.estimate)));
        cells.extend(
            [geometric.and_then(|test| test.p_value), found.and_then(|found| found.holm_p)].map(Cell::from),
        );
        cells.extend([0, 1, 2].map(|at| score.map_or(Cell::Empty, |score| count(score[at]))));
        cells.extend(with_interval(found.and_then(|found| found.total).map(Estimate::percent_change)));
        cells.extend(closing(results, comparison, found.map(|found| found.verdict().word())));
        sheet.row(comparison.variant, &[], cells)?;
    }
    sheet.sheet.finish()
}

pub(super) fn goal(out: impl Write, results: &Results, analysis: &Analysis) -> io::Result<()> {
    let Some(goal) = &results.manifest.questions.goal else { return Ok(()) };
    let kept: Vec<String> = goal.bounds.iter().map(|bound| format!("runs_within.{}", bound.metric)).collect();
    let mut columns = vec!["variants", "meeting_bounds", "unjudged", "losing_work", "infeasible"];
    columns.extend(analysis.metrics.iter().map(|&column| results.metrics()[column].as_str()));
    columns.extend(kept.iter().map(String::as_str));
    let mut sheet = ByAxes::with_columns(out, results, &[], columns)?;
    let chosen = results.manifest.grid.other_axes(&goal.for_each);
    for answer in &analysis.goal {
        let best = answer.best();
        let mean = |&column: &usize| Some(results.summary(best?, column).mean.ok()?.value);
        let kept = |bound| best.and_then(|best| results.runs_keeping(best, bound)).map_or(Cell::Empty, count);
        let mut cells = vec![count(answer.ranking.len())];
        cells.extend(
            [Fit::Meets, Fit::Unjudged, Fit::LosesWork, Fit::Infeasible].map(|fit| count(answer.count(fit))),
        );
        cells.extend(analysis.metrics.iter().map(mean).map(Cell::from));
        cells.extend(goal.bounds.iter().map(kept));
        sheet.row(answer.first().0, if best.is_some() { &[] } else { &chosen }, cells)?;
    }
    sheet.sheet.finish()
}

pub(super) fn published(out: impl Write, results: &Results, analysis: &Analysis) -> io::Result<()> {
    let mut sheet =
        ByAxes::new(out, results, &[], "metric baseline measure published ours ci_low ci_high source note")?;
    for row in &analysis.published {
        let figure = &results.manifest.questions.published[row.figure];
        let measure = match figure.measure {
            Measure::Value => "value",
            Measure::Ratio(_) => "ratio",
            Measure::ChangePercent(_) => "change_percent",
        };
        let baseline = super::baseline_of(results, figure).map(|level| level.label.as_str());
        let mut cells =
            vec![figure.metric.as_str().into(), baseline.into(), measure.into(), figure.figure.into()];
        cells.extend(with_interval(row.ours.ok().flatten()));
        cells.extend([figure.source.as_str().into(), figure.note.as_str().into()]);
        sheet.row(row.variant, &row.summed, cells)?;
    }
    sheet.sheet.finish()
}
