//! Chooses a sweep's charts from the kinds of its axes.

use std::collections::BTreeMap;

use cumulo_lab::stats::Estimate;
use cumulo_lab::sweep::{Across, Analysis, Grid, Results};
use cumulo_model::metric::{Better, Unit, cloud};

use super::means::{MAX_LINES, Means, capitalised, trade_off};
use super::{tables, words};
use crate::chart::{self, Bar, Canvas, Chart, NARROW, colour};

/// The most charts of one kind for one metric. The tables have the rest.
const MAX_PANELS: usize = 12;

/// The charts in groups of one kind, and how many more there would be.
#[derive(Default)]
pub(super) struct Gallery {
    pub groups: Vec<Vec<Chart>>,
    pub left_out: usize,
    charts: Vec<Chart>,
}

impl Gallery {
    pub fn of(results: &Results, analysis: &Analysis) -> Gallery {
        let mut gallery = Gallery::default();
        let all: Vec<Means> = analysis.metrics.iter().map(|&metric| Means::new(results, metric)).collect();
        for &metric in &analysis.metrics {
            gallery.add_pooled(results, analysis, metric);
        }
        gallery.end_group();
        for means in &all {
            gallery.add_means(means);
        }
        gallery.add_trade_off(results, analysis);
        gallery.end_group();
        if let [x, y, ..] = numeric_axes(results)[..] {
            for means in &all {
                gallery.add_panels(means.grid, &[x, y], |first, setting| means.heat(first, x, y, setting));
            }
        }
        gallery.end_group();
        gallery
    }

    fn end_group(&mut self) {
        if !self.charts.is_empty() {
            self.groups.push(std::mem::take(&mut self.charts));
        }
    }

    /// Draws a chart for each combination of the axes that it does not `show`, given a variant and its words.
    fn add_panels(&mut self, grid: &Grid, show: &[usize], draw: impl Fn(usize, &str) -> Option<Chart>) {
        let others = grid.other_axes(show);
        let panels = grid.spread(0, &others);
        self.left_out += panels.len().saturating_sub(MAX_PANELS);
        self.charts.extend(
            panels.iter().take(MAX_PANELS).filter_map(|&first| draw(first, &grid.describe(first, &others))),
        );
    }

    fn add_pooled(&mut self, results: &Results, analysis: &Analysis, metric: usize) {
        let (grid, Some(contrast)) = (&results.manifest.grid, &results.manifest.questions.contrast) else {
            return;
        };
        let mut panels: BTreeMap<usize, Vec<&Across>> = BTreeMap::new();
        for comparison in analysis.across.iter().filter(|comparison| comparison.metric == metric) {
            panels.entry(comparison.baseline).or_default().push(comparison);
        }
        self.left_out += panels.len().saturating_sub(MAX_PANELS);
        let settings = grid.other_axes(&[&[contrast.by], &contrast.across[..]].concat());
        let cases: Vec<&str> = contrast.across.iter().map(|&axis| grid.axes[axis].title.as_str()).collect();
        for (&baseline, comparisons) in panels.iter().take(MAX_PANELS) {
            let bar = |comparison: &&Across| {
                let change = comparison
                    .result
                    .ok()
                    .and_then(|found| found.geometric)
                    .map(|test| test.estimate.percent_change());
                let text = change.map_or("none".to_owned(), |change| {
                    tables::change_text(Estimate { interval: None, ..change })
                });
                Bar {
                    name: grid.level(comparison.variant, contrast.by).title.clone(),
                    length: change,
                    text,
                    colour: colour(5),
                }
            };
            let name = words::metric(results, metric).0;
            let setting = grid.describe(baseline, &settings);
            let title = format!("{} against {}", capitalised(&name), words::rival(results, baseline));
            let subtitle = format!(
                "{setting}{}geometric mean across {}",
                if setting.is_empty() { "" } else { "; " },
                cases.join(" and ")
            );
            let bars: Vec<Bar> = comparisons.iter().map(bar).collect();
            self.charts.push(chart::bars(
                Canvas::new(NARROW, &title, &subtitle),
                &format!("change in {name} (%)"),
                &bars,
            ));
        }
    }

    fn add_means(&mut self, means: &Means) {
        let grid = means.grid;
        let by = super::compared_axis(means.results);
        let size = |axis: usize| grid.axes[axis].levels.len();
        let mut varied = by.into_iter().chain(0..grid.axes.len()).filter(|&axis| size(axis) > 1);
        if let Some(&x) = numeric_axes(means.results).first() {
            let series = varied.find(|&axis| axis != x && size(axis) <= MAX_LINES);
            self.add_panels(grid, &[&[x], series.as_slice()].concat(), |first, setting| {
                means.lines(first, x, series, setting)
            });
        } else {
            let rows = varied.next();
            self.add_panels(grid, rows.as_slice(), |first, setting| means.bars(first, rows, setting));
        }
    }

    /// Cost against time, among the variants that do the same work.
    fn add_trade_off(&mut self, results: &Results, analysis: &Analysis) {
        let grid = &results.manifest.grid;
        // The Pareto front takes less time to be better.
        let is_time = |&column: &usize| {
            let meaning = results.meaning(column);
            meaning.unit == Unit::Seconds && meaning.better == Better::Lower
        };
        let time = analysis.metrics.iter().copied().find(is_time).or(results.column(cloud::MAKESPAN.name));
        let (Some(time), Some(cost)) = (time, results.column(cloud::COST.name)) else { return };
        let rivals = grid.other_axes(super::cases(results));
        let [time, cost] = [time, cost].map(|metric| Means::new(results, metric));
        self.add_panels(grid, &rivals, |first, setting| trade_off(&time, &cost, first, &rivals, setting));
    }
}

/// The numeric axes that vary, the one that makes the best horizontal axis first.
fn numeric_axes(results: &Results) -> Vec<usize> {
    let axes = &results.manifest.grid.axes;
    let by = super::compared_axis(results);
    let mut numeric: Vec<usize> =
        (0..axes.len()).filter(|&axis| axes[axis].numbers.is_some() && axes[axis].levels.len() > 1).collect();
    numeric.sort_by_key(|&axis| std::cmp::Reverse((axes[axis].levels.len(), Some(axis) != by)));
    numeric
}
