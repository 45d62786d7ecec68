//! One metric against another, with a point for each variant.

use cumulo_lab::sweep::{Fit, GoalAnswer};

use super::plots::{MAX_LINES, MAX_POINTS, Plotter, series_name};
use super::words::capitalised;
use crate::chart::{Canvas, Chart, Join, NARROW, Plane, Point, Trace};

/// The most points of a goal's chart that are named, from the best down.
const MAX_LABELS: usize = 12;

pub(super) struct Scatter<'a> {
    pub x: Plotter<'a>,
    pub y: Plotter<'a>,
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

impl Scatter<'_> {
    fn point(&self, variant: usize) -> Option<Point> {
        let x = self.x.get(variant)?;
        let y = self.y.get(variant)?;
        let is_answer = self.x.is_answer(variant);
        Some(Point {
            x: x.value,
            y: y.value,
            x_span: x.interval,
            y_span: y.interval,
            is_answer,
            ..Point::default()
        })
    }

    fn tip(&self, variant: usize) -> String {
        format!("{}, {}", self.x.tip(variant), self.y.text(variant))
    }

    fn draw(&self, traces: &[Trace], title: &str, setting: &str) -> Chart {
        let x = self.x.scale(traces, Point::breadth, false);
        let y = self.y.scale(traces, Point::height, false);
        Plane { x, y, traces, outlines: &[] }.draw(Canvas::new(NARROW, title, setting))
    }

    fn title(&self) -> String {
        format!("{} against {}", capitalised(&self.y.means.name), self.x.means.name)
    }

    /// The variants that one answer chose among, on the `chosen` axes, by whether they keep the bounds.
    pub fn choice(&self, answer: &GoalAnswer, chosen: &[usize], setting: &str) -> Option<Chart> {
        let grid = self.x.means.grid;
        let trace = |name: &str| Trace { name: name.to_owned(), join: Join::None, points: Vec::new() };
        let mut traces = [trace("keeps the bounds"), trace("does not")];
        let varied: Vec<usize> =
            chosen.iter().copied().filter(|&axis| grid.axes[axis].levels.len() > 1).collect();
        for (rank, &(variant, fit)) in
            answer.ranking.iter().enumerate().step_by(answer.ranking.len().div_ceil(MAX_POINTS))
        {
            let Some(mut point) = self.point(variant) else { continue };
            point.tip = self.tip(variant);
            if rank < MAX_LABELS {
                let levels: Vec<&str> =
                    varied.iter().map(|&axis| grid.level(variant, axis).title.as_str()).collect();
                point.label = levels.join(", ");
            }
            traces[usize::from(fit != Fit::Meets)].points.push(point);
        }
        traces.iter().find(|trace| !trace.points.is_empty())?;
        let axes: Vec<&str> = varied.iter().map(|&axis| grid.axes[axis].title.as_str()).collect();
        let separator = if setting.is_empty() { "" } else { "; " };
        Some(self.draw(&traces, &self.title(), &format!("{setting}{separator}by {}", axes.join(" and "))))
    }

    /// The variants that differ on the `rivals` axes, with their Pareto front. Less is better in both metrics.
    pub fn trade_off(&self, first: usize, rivals: &[usize], setting: &str) -> Option<Chart> {
        let grid = self.x.means.grid;
        let variants = grid.spread(first, rivals).into_iter();
        let points: Vec<(usize, Point)> =
            variants.filter_map(|variant| Some((variant, self.point(variant)?))).collect();
        points.iter().find(|(_, point)| point.y != points[0].1.y)?;
        let series =
            super::compared_axis(self.x.means.results).filter(|&by| grid.axes[by].levels.len() <= MAX_LINES);
        let trace =
            |start| Trace { name: series_name(grid, start, series), join: Join::None, points: Vec::new() };
        let mut traces: Vec<Trace> = grid.spread(first, series.as_slice()).into_iter().map(trace).collect();
        for (at, (variant, point)) in points.iter().enumerate() {
            if at % points.len().div_ceil(MAX_POINTS) == 0 || point.is_answer {
                let point = Point { tip: self.tip(*variant), ..point.clone() };
                traces[series.map_or(0, |by| grid.position(*variant, by))].points.push(point);
            }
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
        Some(self.draw(&traces, &self.title(), setting))
    }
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
