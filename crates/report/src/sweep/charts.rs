//! Chooses a sweep's charts from the kinds of its axes.

use std::collections::BTreeMap;

use cumulo_lab::stats::Estimate;
use cumulo_lab::sweep::{Across, Analysis, Grid, Results};

use super::{tables, words};
use crate::chart::{
    self, Bar, Canvas, Chart, Heat, Join, NARROW, NEUTRAL, Plane, Point, Scale, Side, Trace, colour,
};
use crate::units::Scaled;

/// The most charts of one kind for one metric. The tables have the rest.
const MOST_PANELS: usize = 12;
const MOST_LINES: usize = 12;
/// The most levels of an axis, or points of a scatter plot, that are drawn.
const MOST_POINTS: usize = 400;

/// The charts, and how many more there would be.
#[derive(Default)]
pub(super) struct Gallery {
    pub charts: Vec<Chart>,
    pub left_out: usize,
}

impl Gallery {
    pub fn of(results: &Results, analysis: &Analysis) -> Gallery {
        let mut gallery = Gallery::default();
        for &metric in &analysis.metrics {
            gallery.add_pooled(results, analysis, metric);
            gallery.add_means(&Means { results, grid: &results.manifest.grid, metric });
        }
        gallery.add_trade_off(results, analysis);
        gallery
    }

    /// Draws a chart for each combination of the axes that it does not `show`, given a variant and its words.
    fn add_panels(&mut self, grid: &Grid, show: &[usize], draw: impl Fn(usize, &str) -> Option<Chart>) {
        let others = grid.other_axes(show);
        let panels = grid.spread(0, &others);
        self.left_out += panels.len().saturating_sub(MOST_PANELS);
        self.charts.extend(
            panels.iter().take(MOST_PANELS).filter_map(|&first| draw(first, &grid.describe(first, &others))),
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
        self.left_out += panels.len().saturating_sub(MOST_PANELS);
        let settings = grid.other_axes(&[&[contrast.by], &contrast.across[..]].concat());
        let cases: Vec<&str> = contrast.across.iter().map(|&axis| grid.axes[axis].title.as_str()).collect();
        for (&baseline, comparisons) in panels.iter().take(MOST_PANELS) {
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
            let (name, setting) = (words::metric(results, metric).0, grid.describe(baseline, &settings));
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
        let by = means.results.manifest.questions.contrast.as_ref().map(|contrast| contrast.by);
        let size = |axis: usize| grid.axes[axis].levels.len();
        let varied: Vec<usize> = (0..grid.axes.len()).filter(|&axis| size(axis) > 1).collect();
        let mut numeric: Vec<usize> =
            varied.iter().copied().filter(|&axis| grid.axes[axis].numbers.is_some()).collect();
        numeric.sort_by_key(|&axis| std::cmp::Reverse((size(axis), Some(axis) != by)));
        let Some(&x) = numeric.first() else {
            let rows = by.filter(|by| varied.contains(by)).or(varied.first().copied());
            return self.add_panels(grid, rows.as_slice(), |first, setting| means.bars(first, rows, setting));
        };
        let series = by
            .into_iter()
            .chain(varied.iter().copied())
            .find(|&axis| axis != x && (2..=MOST_LINES).contains(&size(axis)));
        self.add_panels(grid, &[&[x], series.as_slice()].concat(), |first, setting| {
            means.lines(first, x, series, setting)
        });
        if let Some(&y) = numeric.get(1) {
            self.add_panels(grid, &[x, y], |first, setting| means.heat(first, x, y, setting));
        }
    }

    /// Cost against time, among the variants that do the same work.
    fn add_trade_off(&mut self, results: &Results, analysis: &Analysis) {
        let grid = &results.manifest.grid;
        let is_time = |&column: &usize| words::metric(results, column).1 == crate::units::Unit::Seconds;
        let time = analysis.metrics.iter().copied().find(is_time).or(results.column("makespan_s"));
        let (Some(time), Some(cost)) = (time, results.column("cost_usd")) else { return };
        let rivals = grid.other_axes(super::cases(results));
        let [time, cost] = [time, cost].map(|metric| Means { results, grid, metric });
        self.add_panels(grid, &rivals, |first, setting| trade_off(&time, &cost, first, &rivals, setting));
    }
}

fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    // A name with a dot begins with a key, whose case matters.
    let first =
        characters.next().map(|first| if text.contains('.') { first } else { first.to_ascii_uppercase() });
    first.into_iter().chain(characters).collect()
}

/// One metric's means.
struct Means<'a> {
    results: &'a Results,
    grid: &'a Grid,
    metric: usize,
}

impl Means<'_> {
    fn get(&self, variant: usize, unit: Scaled) -> Option<Estimate> {
        Some(self.results.summary(variant, self.metric).mean.ok()?.map(|mean| mean / unit.size))
    }

    /// The unit that suits these variants and the label of its axis, if any of them has a mean.
    fn unit(&self, variants: &[usize]) -> Option<(Scaled, String)> {
        let means =
            variants.iter().filter_map(|&variant| self.results.summary(variant, self.metric).mean.ok());
        let (name, unit) = words::metric(self.results, self.metric);
        let unit = unit.scaled(means.map(|mean| mean.value.abs()).reduce(f64::max)?);
        Some((unit, unit.label(&name)))
    }

    fn canvas(&self, axis: Option<usize>, setting: &str) -> Canvas {
        let name = capitalised(&words::metric(self.results, self.metric).0);
        Canvas::new(
            NARROW,
            &axis.map_or(name.clone(), |axis| format!("{name} by {}", self.grid.axes[axis].title)),
            setting,
        )
    }

    fn tip(&self, variant: usize) -> String {
        format!(
            "{}: {}",
            words::variant(self.results, variant),
            tables::mean_text(self.results, variant, self.metric)
        )
    }

    /// The positions of a numeric axis's levels with their numbers, ascending, and thinned to at most `most`.
    fn along(&self, axis: usize, most: usize) -> Vec<(usize, f64)> {
        let mut levels: Vec<(usize, f64)> =
            self.grid.axes[axis].numbers.iter().flatten().copied().enumerate().collect();
        levels.sort_by(|a, b| a.1.total_cmp(&b.1));
        levels.iter().copied().step_by(levels.len().div_ceil(most).max(1)).collect()
    }

    fn bars(&self, first: usize, axis: Option<usize>, setting: &str) -> Option<Chart> {
        let variants = self.grid.spread(first, axis.as_slice());
        let (unit, label) = self.unit(&variants)?;
        let contrast =
            self.results.manifest.questions.contrast.as_ref().filter(|contrast| Some(contrast.by) == axis);
        let bar = |(position, &variant): (usize, &usize)| Bar {
            name: axis.map(|axis| self.grid.level(variant, axis).title.clone()).unwrap_or_default(),
            length: self.get(variant, unit),
            text: tables::mean_text(self.results, variant, self.metric),
            colour: if contrast.is_some_and(|contrast| contrast.baselines.contains(&position)) {
                NEUTRAL
            } else {
                colour(5)
            },
        };
        Some(chart::bars(
            self.canvas(axis, setting),
            &label,
            &variants.iter().enumerate().map(bar).collect::<Vec<_>>(),
        ))
    }

    fn lines(&self, first: usize, x: usize, series: Option<usize>, setting: &str) -> Option<Chart> {
        let (unit, label) = self.unit(&self.grid.spread(first, &[&[x], series.as_slice()].concat()))?;
        let levels = self.along(x, MOST_POINTS);
        let trace = |start: usize| {
            let point = |&(position, number): &(usize, f64)| {
                let variant = self.grid.moved(start, x, position);
                let mean = self.get(variant, unit);
                let (y, y_span) =
                    (mean.map_or(f64::NAN, |mean| mean.value), mean.and_then(|mean| mean.interval));
                Point { x: number, y, y_span, tip: self.tip(variant), ..Point::default() }
            };
            Trace {
                name: series_name(self.grid, start, series),
                join: Join::Straight,
                points: levels.iter().map(point).collect(),
            }
        };
        let traces: Vec<Trace> = self.grid.spread(first, series.as_slice()).into_iter().map(trace).collect();
        let axis = &self.grid.axes[x];
        let ticks =
            levels.iter().map(|&(position, number)| (number, axis.levels[position].title.clone())).collect();
        let y = scale_of_means(&label, &traces, height, true);
        Some(
            Plane { x: Scale::of_levels(&axis.title, ticks), y, traces: &traces, outlines: &[] }
                .draw(self.canvas(Some(x), setting)),
        )
    }

    fn heat(&self, first: usize, x: usize, y: usize, setting: &str) -> Option<Chart> {
        let (unit, label) = self.unit(&self.grid.spread(first, &[x, y]))?;
        let (columns, mut rows) = (self.along(x, 60), self.along(y, 60));
        rows.reverse();
        let side = |axis: usize, levels: &[(usize, f64)]| {
            let axis = &self.grid.axes[axis];
            Side {
                label: axis.title.clone(),
                names: levels.iter().map(|&(at, _)| axis.levels[at].title.clone()).collect(),
            }
        };
        let cell = |row: usize, column: usize| {
            self.get(self.grid.moved(self.grid.moved(first, y, row), x, column), unit)
                .map_or(f64::NAN, |mean| mean.value)
        };
        let values: Vec<Vec<f64>> =
            rows.iter().map(|row| columns.iter().map(|column| cell(row.0, column.0)).collect()).collect();
        Some(Heat { x: side(x, &columns), y: side(y, &rows), rows: &values }.draw(Canvas::new(
            NARROW,
            &capitalised(&label),
            setting,
        )))
    }
}

fn series_name(grid: &Grid, variant: usize, axis: Option<usize>) -> String {
    match axis {
        Some(axis) if grid.axes[axis].numbers.is_none() => grid.level(variant, axis).title.clone(),
        _ => grid.describe(variant, axis.as_slice()),
    }
}

fn height(point: &Point) -> Estimate {
    Estimate { value: point.y, interval: point.y_span }
}

/// A scale that holds the means and their intervals. It is logarithmic if they span several powers of ten.
fn scale_of_means(label: &str, traces: &[Trace], of: fn(&Point) -> Estimate, from_zero: bool) -> Scale {
    let means =
        || traces.iter().flat_map(|trace| &trace.points).map(of).filter(|mean| mean.value.is_finite());
    let (low, high) =
        means().fold((f64::MAX, 0.0), |(low, high), mean| (mean.value.min(low), mean.value.max(high)));
    let ends = means().flat_map(|mean| <[f64; 2]>::from(mean.span()));
    if low > 0.0 && high > 50.0 * low {
        Scale::logarithmic(&format!("{label}, log scale"), ends)
    } else {
        // An interval that reaches below 0 says nothing of a metric that cannot.
        Scale::linear(
            label,
            ends.map(|end| if low >= 0.0 { end.max(0.0) } else { end }).chain(from_zero.then_some(0.0)),
        )
    }
}

/// Those of the points that no other beats in one way and matches in the other, by ascending x.
fn pareto_front(points: &[(usize, Point)]) -> Vec<(usize, Point)> {
    let mut front = points.to_vec();
    front.sort_by(|(_, a), (_, b)| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let mut least = f64::INFINITY;
    front.retain(|(_, point)| {
        let cheaper = point.y < least;
        least = least.min(point.y);
        cheaper
    });
    front
}

fn trade_off(time: &Means, cost: &Means, first: usize, rivals: &[usize], setting: &str) -> Option<Chart> {
    let (grid, variants) = (time.grid, time.grid.spread(first, rivals));
    let ((time_unit, time_label), (cost_unit, cost_label)) = (time.unit(&variants)?, cost.unit(&variants)?);
    let point = |&variant: &usize| {
        let (x, y) = (time.get(variant, time_unit)?, cost.get(variant, cost_unit)?);
        Some((
            variant,
            Point { x: x.value, y: y.value, x_span: x.interval, y_span: y.interval, ..Point::default() },
        ))
    };
    let points: Vec<(usize, Point)> = variants.iter().filter_map(point).collect();
    points.iter().find(|(_, point)| point.y != points[0].1.y)?;
    let by = time.results.manifest.questions.contrast.as_ref().map(|contrast| contrast.by);
    let series = by.filter(|&by| grid.axes[by].levels.len() <= MOST_LINES);
    let trace =
        |start| Trace { name: series_name(grid, start, series), join: Join::None, points: Vec::new() };
    let mut traces: Vec<Trace> = grid.spread(first, series.as_slice()).into_iter().map(trace).collect();
    for (variant, point) in points.iter().step_by(points.len().div_ceil(MOST_POINTS)) {
        let tip =
            format!("{}, {}", time.tip(*variant), tables::mean_text(cost.results, *variant, cost.metric));
        traces[series.map_or(0, |by| grid.position(*variant, by))]
            .points
            .push(Point { tip, ..point.clone() });
    }
    if series.is_none() {
        "variants".clone_into(&mut traces[0].name);
    }
    let unnamed: Vec<usize> = rivals.iter().copied().filter(|&axis| Some(axis) != series).collect();
    let front = pareto_front(&points)
        .into_iter()
        .map(|(variant, point)| Point { label: grid.describe(variant, &unnamed), ..point });
    traces.push(Trace { name: "Pareto front".to_owned(), join: Join::Frontier, points: front.collect() });
    let x = scale_of_means(
        &time_label,
        &traces,
        |point| Estimate { value: point.x, interval: point.x_span },
        false,
    );
    let y = scale_of_means(&cost_label, &traces, height, false);
    let title = format!("Cost against {}", words::metric(time.results, time.metric).0);
    Some(Plane { x, y, traces: &traces, outlines: &[] }.draw(Canvas::new(NARROW, &title, setting)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_front_holds_the_points_that_nothing_beats() {
        let points = [(3.0, 1.0), (1.0, 5.0), (2.0, 5.0), (1.0, 6.0), (2.5, 2.0), (4.0, 1.0)];
        let points: Vec<_> =
            points.into_iter().map(|(x, y)| Point { x, y, ..Point::default() }).enumerate().collect();
        assert_eq!(pareto_front(&points).iter().map(|(at, _)| *at).collect::<Vec<_>>(), [1, 4, 0]);
    }
}
