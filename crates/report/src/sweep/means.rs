//! Charts of the variants' means.

use cumulo_lab::stats::Estimate;
use cumulo_lab::sweep::{Grid, Results};

use super::{tables, words};
use crate::chart::{
    self, Bar, Canvas, Chart, Heat, Join, NARROW, NEUTRAL, Plane, Point, Scale, Side, Trace, colour,
};
use crate::units::{Scaled, Show};

/// The most series in one chart.
pub(super) const MAX_LINES: usize = 12;
/// The most levels of an axis, or points of a scatter plot, that are drawn.
const MAX_POINTS: usize = 400;

pub(super) fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    // A name with a dot begins with a key, whose case matters.
    let first =
        characters.next().map(|first| if text.contains('.') { first } else { first.to_ascii_uppercase() });
    first.into_iter().chain(characters).collect()
}

/// One metric's means.
pub(super) struct Means<'a> {
    pub(super) results: &'a Results,
    pub(super) grid: &'a Grid,
    metric: usize,
}

impl<'a> Means<'a> {
    pub(super) fn new(results: &'a Results, metric: usize) -> Means<'a> {
        Means { results, grid: &results.manifest.grid, metric }
    }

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

    pub(super) fn bars(&self, first: usize, axis: Option<usize>, setting: &str) -> Option<Chart> {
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

    pub(super) fn lines(
        &self,
        first: usize,
        x: usize,
        series: Option<usize>,
        setting: &str,
    ) -> Option<Chart> {
        let (unit, label) = self.unit(&self.grid.spread(first, &[&[x], series.as_slice()].concat()))?;
        let levels = self.along(x, MAX_POINTS);
        let trace = |start: usize| {
            let point = |&(position, number): &(usize, f64)| {
                let variant = self.grid.moved(start, x, position);
                let mean = self.get(variant, unit);
                let y = mean.map_or(f64::NAN, |mean| mean.value);
                let y_span = mean.and_then(|mean| mean.interval);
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

    pub(super) fn heat(&self, first: usize, x: usize, y: usize, setting: &str) -> Option<Chart> {
        let rivals = super::compared_axis(self.results).filter(|by| ![x, y].contains(by));
        let alike = self.grid.spread(first, &[&[x, y], rivals.as_slice()].concat());
        let (unit, label) = self.unit(&alike)?;
        let beside: Vec<f64> =
            alike.iter().filter_map(|&variant| Some(self.get(variant, unit)?.value)).collect();
        let columns = self.along(x, 60);
        let mut rows = self.along(y, 60);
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
        Some(
            Heat { x: side(x, &columns), y: side(y, &rows), rows: &values, beside: &beside }
                .draw(Canvas::new(NARROW, &capitalised(&label), setting)),
        )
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
        let mut ends: Vec<f64> = ends.map(|end| if low >= 0.0 { end.max(0.0) } else { end }).collect();
        if from_zero {
            ends.push(0.0);
        }
        Scale::linear(label, ends.into_iter())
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

pub(super) fn trade_off(
    time: &Means,
    cost: &Means,
    first: usize,
    rivals: &[usize],
    setting: &str,
) -> Option<Chart> {
    let grid = time.grid;
    let variants = time.grid.spread(first, rivals);
    let (time_unit, time_label) = time.unit(&variants)?;
    let (cost_unit, cost_label) = cost.unit(&variants)?;
    let point = |&variant: &usize| {
        let x = time.get(variant, time_unit)?;
        let y = cost.get(variant, cost_unit)?;
        Some((
            variant,
            Point { x: x.value, y: y.value, x_span: x.interval, y_span: y.interval, ..Point::default() },
        ))
    };
    let points: Vec<(usize, Point)> = variants.iter().filter_map(point).collect();
    points.iter().find(|(_, point)| point.y != points[0].1.y)?;
    let series = super::compared_axis(time.results).filter(|&by| grid.axes[by].levels.len() <= MAX_LINES);
    let trace =
        |start| Trace { name: series_name(grid, start, series), join: Join::None, points: Vec::new() };
    let mut traces: Vec<Trace> = grid.spread(first, series.as_slice()).into_iter().map(trace).collect();
    for (variant, point) in points.iter().step_by(points.len().div_ceil(MAX_POINTS)) {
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
    let front = pareto_front(&points);
    let front = front.iter().step_by(front.len().div_ceil(MAX_POINTS)).map(|(variant, point)| Point {
        x: point.x,
        y: point.y,
        label: grid.describe(*variant, &unnamed),
        ..Point::default()
    });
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
