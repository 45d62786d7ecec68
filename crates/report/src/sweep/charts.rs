//! Chooses a sweep's charts from the kinds of its axes.

use cumulo_lab::sweep::{Analysis, Goal, GoalAnswer, Objective, Results};
use cumulo_model::metric::{Better, Unit, cloud};

use super::means::{Columns, Means};
use super::pairs;
use super::plots::{MAX_LINES, Plotter};
use super::scatter::Scatter;
use crate::chart::Chart;

/// The most charts of one kind for one metric. The tables have the rest.
const MAX_PANELS: usize = 12;

/// A sweep's charts.
pub(super) struct Gallery {
    /// The one that supports the answer. It is not among the others.
    pub lead: Option<Chart>,
    /// Of the comparisons.
    pub forests: Vec<Chart>,
    /// The others, in groups of one kind.
    pub groups: Vec<Vec<Chart>>,
    /// How many more there would be.
    pub left_out: usize,
}

/// How one metric's means are laid out.
#[derive(Clone, Copy)]
enum Layout {
    Lines { x: usize, series: Option<usize> },
    Bars { rows: Option<usize> },
}

impl Layout {
    /// For means that are taken over the `pooled` axes.
    fn of(results: &Results, pooled: &[usize]) -> Layout {
        let axes = &results.manifest.grid.axes;
        let size = |axis: usize| axes[axis].levels.len();
        let by = super::compared_axis(results);
        let mut varied =
            by.into_iter().chain(0..axes.len()).filter(|&axis| size(axis) > 1 && !pooled.contains(&axis));
        match numeric_axes(results).into_iter().find(|axis| !pooled.contains(axis)) {
            Some(x) => Layout::Lines { x, series: varied.find(|&axis| axis != x && size(axis) <= MAX_LINES) },
            None => Layout::Bars { rows: varied.next() },
        }
    }

    fn axes(self) -> Vec<usize> {
        match self {
            Layout::Lines { x, series } => [x].into_iter().chain(series).collect(),
            Layout::Bars { rows } => rows.into_iter().collect(),
        }
    }

    fn draw(self, plotter: Plotter, first: usize, setting: &str) -> Option<Chart> {
        match self {
            Layout::Lines { x, series } => plotter.lines(first, x, series, setting),
            Layout::Bars { rows } => plotter.bars(first, rows, setting),
        }
    }
}

struct Painter<'a> {
    results: &'a Results,
    columns: &'a Columns<'a>,
    left_out: usize,
}

impl Gallery {
    pub fn of(analysis: &Analysis, columns: &Columns) -> Gallery {
        let results = columns.results;
        let mut painter = Painter { results, columns, left_out: 0 };
        let cases = super::cases(results);
        let has_curves =
            !analysis.across.is_empty() && matches!(Layout::of(results, cases), Layout::Lines { .. });
        let pooled =
            columns.all.iter().filter(|_| has_curves).map(|means| Means { pooled: cases, ..means.clone() });
        let pooled: Vec<Vec<Chart>> = pooled.map(|means| painter.means(&means)).collect();
        let plain: Vec<Vec<Chart>> = columns.all.iter().map(|means| painter.means(means)).collect();
        let forests: Vec<Vec<Chart>> =
            columns.all.iter().map(|means| pairs::forest(analysis, means).into_iter().collect()).collect();
        let chief = analysis
            .leaders
            .first()
            .and_then(|leaders| analysis.metrics.iter().position(|&metric| metric == leaders.metric));
        let first_of = |charts: &[Vec<Chart>]| charts.get(chief.unwrap_or(0))?.first().cloned();
        let lead = match (&results.manifest.questions.goal, analysis.goal.first()) {
            (Some(goal), Some(answer)) => painter.answer(goal, answer),
            _ if analysis.across.is_empty() => None,
            _ => first_of(&pooled).or_else(|| first_of(&forests)),
        };
        let lead = lead.or_else(|| first_of(&plain));
        let mut groups =
            vec![pooled.concat(), [plain.concat(), painter.trade_offs()].concat(), painter.heat_maps()];
        let mut forests = forests.concat();
        for charts in groups.iter_mut().chain([&mut forests]) {
            charts.retain(|chart| lead.as_ref().is_none_or(|lead| lead.title != chart.title));
        }
        groups.retain(|charts| !charts.is_empty());
        Gallery { lead, forests, groups, left_out: painter.left_out }
    }
}

impl<'a> Painter<'a> {
    fn plotter<'b>(&self, means: &'b Means) -> Plotter<'b>
    where
        'a: 'b,
    {
        Plotter { means, answers: &self.columns.answers }
    }

    /// Draws a chart for each combination of the axes that it does not `show`, given a variant and its words.
    fn panels(&mut self, show: &[usize], draw: impl Fn(usize, &str) -> Option<Chart>) -> Vec<Chart> {
        let grid = &self.results.manifest.grid;
        let others = grid.other_axes(show);
        let panels = grid.spread(0, &others);
        self.left_out += panels.len().saturating_sub(MAX_PANELS);
        panels
            .iter()
            .take(MAX_PANELS)
            .filter_map(|&first| draw(first, &grid.describe(first, &others)))
            .collect()
    }

    fn means(&mut self, means: &Means) -> Vec<Chart> {
        let layout = Layout::of(self.results, means.pooled);
        let plotter = self.plotter(means);
        self.panels(&[&layout.axes(), means.pooled].concat(), |first, setting| {
            layout.draw(plotter, first, setting)
        })
    }

    fn heat_maps(&mut self) -> Vec<Chart> {
        let [x, y, ..] = numeric_axes(self.results)[..] else { return Vec::new() };
        let mut charts = Vec::new();
        for means in &self.columns.all {
            let plotter = self.plotter(means);
            charts.extend(self.panels(&[x, y], |first, setting| plotter.heat(first, x, y, setting)));
        }
        charts
    }

    /// Cost against time, among the variants that do the same work.
    fn trade_offs(&mut self) -> Vec<Chart> {
        let results = self.results;
        // The Pareto front takes less time to be better.
        let is_time = |&column: &usize| {
            let meaning = results.meaning(column);
            meaning.unit == Unit::Seconds && meaning.better == Better::Lower
        };
        let metrics = self.columns.all.iter().map(|means| means.metric);
        let time = metrics.clone().find(is_time).or(results.column(cloud::MAKESPAN.name));
        let is_cost = |&column: &usize| results.metrics()[column].starts_with("cost_");
        let cost = metrics.clone().find(is_cost).or(results.column(cloud::COST.name));
        let (Some(time), Some(cost)) = (time, cost) else { return Vec::new() };
        let rivals = results.manifest.grid.other_axes(super::cases(results));
        let [time, cost] = [time, cost].map(|metric| Means::new(results, metric));
        let scatter = Scatter { x: self.plotter(&time), y: self.plotter(&cost) };
        self.panels(&rivals, |first, setting| scatter.trade_off(first, &rivals, setting))
    }

    /// Along one number, a curve shows where the bound is crossed. Among other choices, the objective stands against the bound.
    fn answer(&self, goal: &Goal, answer: &GoalAnswer) -> Option<Chart> {
        let grid = &self.results.manifest.grid;
        let variant = answer.first().0;
        let bounded = goal.bounds.iter().find_map(|bound| self.columns.named(&bound.metric));
        let objective = match &goal.objective {
            Objective::Metric(name) => self.columns.named(name),
            Objective::Axis(_) => None,
        };
        let mut chosen = grid.other_axes(&goal.for_each);
        chosen.retain(|&axis| grid.axes[axis].levels.len() > 1);
        let is_curve = matches!(chosen[..], [only] if grid.axes[only].numbers.is_some());
        if let (Some(bounded), Some(objective)) = (bounded, objective)
            && bounded.metric != objective.metric
            && !chosen.is_empty()
            && !is_curve
        {
            let scatter = Scatter { x: self.plotter(bounded), y: self.plotter(objective) };
            return scatter.choice(answer, &chosen, &grid.describe(variant, &goal.for_each));
        }
        let layout = Layout::of(self.results, &[]);
        let setting = grid.describe(variant, &grid.other_axes(&layout.axes()));
        layout.draw(self.plotter(bounded.or(objective)?), variant, &setting)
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
