//! Charts of the variants' means, with the goal's bounds and its answer.

use std::collections::BTreeSet;

use cumulo_lab::stats::Estimate;
use cumulo_lab::sweep::{Bound, Grid};
use cumulo_model::units::percent;

use super::goal;
use super::means::Means;
use super::words::{self, capitalised};
use crate::chart::{
    Bar, Bars, Canvas, Chart, Heat, Join, NARROW, NEUTRAL, Plane, Point, Rule, Scale, Side, Trace, colour,
};

/// The most series in one chart.
pub(super) const MAX_LINES: usize = 12;
/// The most levels of an axis, or points of a scatter plot, that are drawn.
pub(super) const MAX_POINTS: usize = 400;

/// Draws one metric. Under a bound with a share it draws what that bounds, since the mean could be on its other side.
#[derive(Clone, Copy)]
pub(super) struct Plotter<'a> {
    pub means: &'a Means<'a>,
    pub answers: &'a BTreeSet<usize>,
}

impl Plotter<'_> {
    fn by_share(&self) -> Option<(&Bound, f64)> {
        let bound = self.means.bound.filter(|_| self.means.pooled.is_empty())?;
        Some((bound, bound.share?))
    }

    fn value(&self, variant: usize) -> Option<Estimate> {
        match self.by_share() {
            Some((bound, _)) => self.means.results.bounded(variant, bound),
            None => self.means.mean(variant),
        }
    }

    /// What is drawn of the variant, in the chart's unit.
    pub fn get(&self, variant: usize) -> Option<Estimate> {
        Some(self.value(variant)?.map(|value| value / self.means.unit.size))
    }

    pub fn text(&self, variant: usize) -> String {
        match (self.by_share(), self.value(variant)) {
            (Some(_), Some(value)) => self.means.unit.show_estimate(value),
            _ => self.means.text(variant),
        }
    }

    pub fn label(&self) -> String {
        let share = self.by_share().map(|(_, share)| format!(" in {} of runs", percent(share)));
        self.means.unit.label(&format!("{}{}", self.means.name, share.unwrap_or_default()))
    }

    pub fn rules(&self) -> Vec<Rule> {
        let limits = self.means.bound.into_iter().flat_map(goal::limits);
        limits.map(|(limit, label)| Rule { value: limit / self.means.unit.size, label }).collect()
    }

    pub fn is_answer(&self, variant: usize) -> bool {
        self.means.pooled.is_empty() && self.answers.contains(&variant)
    }

    pub fn tip(&self, variant: usize) -> String {
        let grid = self.means.grid;
        format!("{}: {}", grid.describe(variant, &grid.other_axes(self.means.pooled)), self.text(variant))
    }

    /// A canvas for a chart along `axis`, if any of the variants that it shows has a value.
    fn canvas(&self, variants: &[usize], axis: Option<usize>, setting: &str) -> Option<Canvas> {
        variants.iter().find_map(|&variant| self.get(variant))?;
        let name = capitalised(&self.means.name);
        let title =
            axis.map_or(name.clone(), |axis| format!("{name} by {}", self.means.grid.axes[axis].title));
        Some(Canvas::new(
            NARROW,
            &title,
            &words::over_cases(self.means.grid, setting, "mean", self.means.pooled),
        ))
    }

    /// The positions of a numeric axis's levels with their numbers, ascending, and thinned to at most `most`.
    fn along(&self, axis: usize, most: usize) -> Vec<(usize, f64)> {
        let grid = self.means.grid;
        let mut levels: Vec<(usize, f64)> =
            grid.axes[axis].numbers.iter().flatten().copied().enumerate().collect();
        levels.sort_by(|a, b| a.1.total_cmp(&b.1));
        let step = levels.len().div_ceil(most).max(1);
        let answers: BTreeSet<usize> =
            self.answers.iter().take(most).map(|&answer| grid.position(answer, axis)).collect();
        let kept =
            levels.into_iter().enumerate().filter(|(at, level)| at % step == 0 || answers.contains(&level.0));
        kept.map(|(_, level)| level).collect()
    }

    pub fn bars(&self, first: usize, axis: Option<usize>, setting: &str) -> Option<Chart> {
        let grid = self.means.grid;
        let variants = grid.spread(first, axis.as_slice());
        let questions = &self.means.results.manifest.questions;
        let contrast = questions.contrast.as_ref().filter(|contrast| Some(contrast.by) == axis);
        let bar = |(position, &variant): (usize, &usize)| {
            let is_baseline = contrast.is_some_and(|contrast| contrast.baselines.contains(&position));
            Bar {
                name: axis.map(|axis| grid.level(variant, axis).title.clone()).unwrap_or_default(),
                length: self.get(variant),
                text: self.text(variant),
                colour: if is_baseline && questions.goal.is_none() { NEUTRAL } else { colour(5) },
                is_answer: self.is_answer(variant),
            }
        };
        let bars: Vec<Bar> = variants.iter().enumerate().map(bar).collect();
        let chart = Bars { label: &self.label(), bars: &bars, rules: &self.rules(), as_points: false };
        Some(chart.draw(self.canvas(&variants, axis, setting)?))
    }

    pub fn lines(&self, first: usize, x: usize, series: Option<usize>, setting: &str) -> Option<Chart> {
        let grid = self.means.grid;
        let canvas =
            self.canvas(&grid.spread(first, &[&[x], series.as_slice()].concat()), Some(x), setting)?;
        let levels = self.along(x, MAX_POINTS);
        let trace = |start: usize| {
            let point = |&(position, number): &(usize, f64)| {
                let variant = grid.moved(start, x, position);
                let mean = self.get(variant);
                Point {
                    x: number,
                    y: mean.map_or(f64::NAN, |mean| mean.value),
                    y_span: mean.and_then(|mean| mean.interval),
                    tip: self.tip(variant),
                    is_answer: self.is_answer(variant),
                    ..Point::default()
                }
            };
            Trace {
                name: series_name(grid, start, series),
                join: Join::Straight,
                points: levels.iter().map(point).collect(),
            }
        };
        let traces: Vec<Trace> = grid.spread(first, series.as_slice()).into_iter().map(trace).collect();
        let axis = &grid.axes[x];
        let ticks =
            levels.iter().map(|&(position, number)| (number, axis.levels[position].title.clone())).collect();
        let y = self.scale(&traces, Point::height, true);
        Some(
            Plane { x: Scale::of_levels(&axis.title, ticks), y, traces: &traces, outlines: &[] }.draw(canvas),
        )
    }

    pub fn heat(&self, first: usize, x: usize, y: usize, setting: &str) -> Option<Chart> {
        let grid = self.means.grid;
        let rivals = super::compared_axis(self.means.results).filter(|by| ![x, y].contains(by));
        let alike = grid.spread(first, &[&[x, y], rivals.as_slice()].concat());
        let beside: Vec<f64> = alike.iter().filter_map(|&variant| Some(self.get(variant)?.value)).collect();
        beside.first()?;
        let columns = self.along(x, 60);
        let mut rows = self.along(y, 60);
        rows.reverse();
        let side = |axis: usize, levels: &[(usize, f64)]| {
            let axis = &grid.axes[axis];
            Side {
                label: axis.title.clone(),
                names: levels.iter().map(|&(at, _)| axis.levels[at].title.clone()).collect(),
            }
        };
        let mut values = vec![Vec::new(); rows.len()];
        let mut answers = Vec::new();
        for (down, row) in rows.iter().enumerate() {
            for (across, column) in columns.iter().enumerate() {
                let variant = grid.moved(grid.moved(first, y, row.0), x, column.0);
                values[down].push(self.get(variant).map_or(f64::NAN, |mean| mean.value));
                answers.extend(self.is_answer(variant).then_some((down, across)));
            }
        }
        let heat = Heat {
            x: side(x, &columns),
            y: side(y, &rows),
            rows: &values,
            beside: &beside,
            answers: &answers,
        };
        Some(heat.draw(Canvas::new(NARROW, &capitalised(&self.label()), setting)))
    }

    /// A scale that holds the means, their intervals and the bound. It is logarithmic if they span several powers of ten.
    pub fn scale(&self, traces: &[Trace], of: fn(&Point) -> Estimate, from_zero: bool) -> Scale {
        let rules = self.rules();
        let means =
            || traces.iter().flat_map(|trace| &trace.points).map(of).filter(|mean| mean.value.is_finite());
        let (low, high) =
            means().fold((f64::MAX, 0.0), |(low, high), mean| (mean.value.min(low), mean.value.max(high)));
        let ends =
            means().flat_map(|mean| <[f64; 2]>::from(mean.span())).chain(rules.iter().map(|rule| rule.value));
        // What is near a bound must not be squeezed by what is far from it.
        let widest = if rules.is_empty() { 50.0 } else { 10.0 };
        let mut scale = if low > 0.0 && high > widest * low && rules.iter().all(|rule| rule.value > 0.0) {
            Scale::logarithmic(&format!("{}, log scale", self.label()), ends)
        } else {
            // An interval that reaches below 0 says nothing of a metric that cannot.
            let ends = ends.map(|end| if low >= 0.0 { end.max(0.0) } else { end });
            Scale::linear(&self.label(), ends.chain(from_zero.then_some(0.0)))
        };
        scale.rules = rules;
        scale
    }
}

pub(super) fn series_name(grid: &Grid, variant: usize, axis: Option<usize>) -> String {
    match axis {
        Some(axis) if grid.axes[axis].numbers.is_none() => grid.level(variant, axis).title.clone(),
        _ => grid.describe(variant, axis.as_slice()),
    }
}
