//! An experiment's `compare`, `goal` and `published`, with their axes and levels looked up.

use cumulo_formats::yaml::Node;
use cumulo_model::Problem;
use cumulo_model::metric::{Meaning, Unit};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::axes::entries;
use super::magnitude::magnitudes;
use crate::sweep::{Axis, Bound, Contrast, Goal, Grid, Measure, Objective, PublishedFigure, Questions};

/// Refuses a key of the mapping that is not among the `known`.
pub(super) fn allow_only(node: &Node, known: &[&str]) -> Result<(), Problem> {
    let mut keys = entries(node, &format!("{}: ...", known[0]))?.iter().map(|(key, _)| key);
    match keys.find(|key| !known.contains(&key.text().unwrap_or_default())) {
        Some(key) => Err(unknown("key", key, known.iter().copied())),
        None => Ok(()),
    }
}

fn unknown<'a>(kind: &str, node: &Node, known: impl Iterator<Item = &'a str>) -> Problem {
    let name = node.text().map_or_else(|| node.to_string(), str::to_owned);
    Problem { origin: node.problem("").origin, ..Problem::unknown(kind, &name, known) }
}

/// The items of a list, a lone value as a list of one, or none where the key is not written.
fn listed<'a>(node: &'a Node, key: &str) -> &'a [Node] {
    node.get(key).map_or(&[], |value| value.items().unwrap_or(std::slice::from_ref(value)))
}

fn names(node: &Node, key: &str) -> Result<Vec<String>, Problem> {
    listed(node, key).iter().map(Node::deserialize).collect()
}

/// What `find` makes of each of the nodes, which may not repeat.
fn distinct(nodes: &[Node], find: impl Fn(&Node) -> Result<usize, Problem>) -> Result<Vec<usize>, Problem> {
    let mut found = Vec::new();
    for node in nodes {
        let position = find(node)?;
        if found.contains(&position) {
            return Err(node.problem(format!("`{node}` is listed twice")));
        }
        found.push(position);
    }
    Ok(found)
}

fn find_axis(grid: &Grid, node: &Node) -> Result<usize, Problem> {
    let by = |name: fn(&Axis) -> &str| grid.axes.iter().position(|axis| Some(name(axis)) == node.text());
    by(|axis| &axis.name)
        .or(by(|axis| &axis.title))
        .ok_or_else(|| unknown("axis of `vary`", node, grid.axes.iter().map(|axis| axis.name.as_str())))
}

/// A level as written, or else the only one with this title, magnitude or policy's name.
fn find_level(axis: &Axis, node: &Node) -> Result<usize, Problem> {
    let label = node.to_string();
    let text = node.text().unwrap_or_default().to_lowercase();
    if let Some(exact) = axis.levels.iter().position(|level| level.label == label) {
        return Ok(exact);
    }
    let mut near = axis.levels.iter().enumerate().filter(|(_, level)| {
        let title = level.title.to_lowercase();
        title == text
            || title.starts_with(&format!("{{{text}:"))
            || magnitudes(&[&level.title, node.text().unwrap_or_default()])
                .is_some_and(|both| both[0] == both[1])
    });
    match (near.next(), near.next()) {
        (Some((only, _)), None) => Ok(only),
        _ => Err(unknown(
            &format!("value of `{}`", axis.name),
            node,
            axis.levels.iter().map(|level| &*level.label),
        )),
    }
}

/// The questions of an experiment's file.
pub(super) fn read(root: &Node, grid: &Grid) -> Result<Questions, Problem> {
    let nothing = root.with_text("");
    let compare = root.get("compare").unwrap_or(&nothing);
    allow_only(compare, &["by", "baseline", "metrics", "across", "higher_is_better"])?;
    let contrast = contrast(compare, grid)?;
    let mut published = Vec::new();
    for source in listed(root, "published") {
        published.extend(figures(source, grid, contrast.as_ref())?);
    }
    Ok(Questions {
        metrics: names(compare, "metrics")?,
        higher_is_better: names(compare, "higher_is_better")?,
        goal: root.get("goal").map(|node| goal(node, grid)).transpose()?,
        contrast,
        published,
    })
}

fn contrast(node: &Node, grid: &Grid) -> Result<Option<Contrast>, Problem> {
    let across = distinct(listed(node, "across"), |axis| find_axis(grid, axis))?;
    let first_varied = grid.other_axes(&across).into_iter().find(|&axis| grid.axes[axis].levels.len() > 1);
    let Some(by) = node.get("by").map(|by| find_axis(grid, by)).transpose()?.or(first_varied) else {
        let stray = node.get("baseline").or(node.get("across"));
        return stray.map_or(Ok(None), |stray| Err(stray.problem("no axis is left to compare by")));
    };
    if across.contains(&by) {
        let problem = node.problem(format!("`{}` cannot be both `by` and `across`", grid.axes[by].name));
        return Err(problem.help("compare by the policy, across the workloads"));
    }
    let baselines = distinct(listed(node, "baseline"), |level| find_level(&grid.axes[by], level))?;
    Ok(Some(Contrast { by, baselines: if baselines.is_empty() { vec![0] } else { baselines }, across }))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Limits {
    #[serde(rename = "min")]
    _min: Option<IgnoredAny>,
    #[serde(rename = "max")]
    _max: Option<IgnoredAny>,
    #[serde(rename = "share")]
    _share: Option<IgnoredAny>,
}

fn share(node: &Node) -> Result<f64, Problem> {
    let share = node.deserialize::<f64>().or_else(|_| {
        Unit::Share.read(node.deserialize::<String>()?.trim()).map_err(|cause| node.problem(cause))
    })?;
    if share > 0.0 && share <= 1.0 {
        Ok(share)
    } else {
        Err(node
            .problem("a share of the runs must be above 0 and at most 100%")
            .help("write `95%` or `0.95`"))
    }
}

/// A limit is a bare number in the metric's own unit, or a quantity of the metric's kind.
fn bound((key, limits): &(Node, Node)) -> Result<Bound, Problem> {
    let (metric, Limits { .. }): (String, _) = (key.deserialize()?, limits.deserialize()?);
    let amount = |node: &Node| {
        node.deserialize::<f64>().or_else(|_| {
            let amount = Meaning::of(&metric).unit.read(node.deserialize::<String>()?.trim());
            amount.map_err(|cause| node.problem(format!("as a bound on `{metric}`, {cause}")))
        })
    };
    let limit = |name| limits.get(name).map(amount).transpose();
    match (limit("min")?, limit("max")?) {
        (None, None) => Err(key.problem("a bound needs a `min` or a `max`")),
        (Some(min), Some(max)) if min > max => Err(limits.problem("`min` is above `max`")),
        (min, max) => Ok(Bound { metric, min, max, share: limits.get("share").map(share).transpose()? }),
    }
}

fn goal(node: &Node, grid: &Grid) -> Result<Goal, Problem> {
    allow_only(node, &["minimize", "maximize", "subject_to", "for_each"])?;
    let ((Some(target), None) | (None, Some(target))) = (node.get("minimize"), node.get("maximize")) else {
        return Err(node
            .problem("a goal needs one of `minimize` and `maximize`")
            .help("write `minimize: cost_usd`"));
    };
    let name: String = target.deserialize()?;
    let objective = match grid.axes.iter().position(|axis| axis.name == name) {
        Some(axis) if grid.axes[axis].numbers.is_some() => Objective::Axis(axis),
        Some(_) => return Err(target.problem(format!("the values of `{name}` are not numbers"))),
        None => Objective::Metric(name),
    };
    let bounds = node.get("subject_to").map(|bounds| entries(bounds, "METRIC: {max: NUMBER}")).transpose()?;
    Ok(Goal {
        objective,
        maximize: node.get("maximize").is_some(),
        bounds: bounds.unwrap_or_default().iter().map(bound).collect::<Result<_, _>>()?,
        for_each: distinct(listed(node, "for_each"), |axis| find_axis(grid, axis))?,
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Source {
    source: String,
    metric: Option<String>,
    #[serde(rename = "figures")]
    _figures: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Figure {
    #[serde(rename = "where")]
    _levels: Option<IgnoredAny>,
    #[serde(rename = "baseline")]
    _baseline: Option<IgnoredAny>,
    metric: Option<String>,
    value: Option<f64>,
    ratio: Option<f64>,
    change_percent: Option<f64>,
    note: Option<String>,
}

fn figures(node: &Node, grid: &Grid, contrast: Option<&Contrast>) -> Result<Vec<PublishedFigure>, Problem> {
    let source: Source = node.deserialize()?;
    let read = |node: &Node| {
        let figure: Figure = node.deserialize()?;
        let baseline = || {
            let contrast =
                contrast.ok_or_else(|| node.problem("nothing is varied, so there is no baseline"))?;
            node.get("baseline")
                .map_or(Ok(contrast.baselines[0]), |level| find_level(&grid.axes[contrast.by], level))
        };
        let (measure, number) = match (figure.value, figure.ratio, figure.change_percent) {
            (Some(value), None, None) => (Measure::Value, value),
            (None, Some(ratio), None) => (Measure::Ratio(baseline()?), ratio),
            (None, None, Some(change)) => (Measure::ChangePercent(baseline()?), change),
            _ => return Err(node.problem("a figure needs one of `value`, `ratio` and `change_percent`")),
        };
        let level = |(axis, level): &(Node, Node)| {
            let axis = find_axis(grid, axis)?;
            Ok((axis, find_level(&grid.axes[axis], level)?))
        };
        let levels = node.get("where").map(|levels| entries(levels, "AXIS: VALUE")).transpose()?;
        let metric = figure.metric.or(source.metric.clone());
        Ok(PublishedFigure {
            source: source.source.clone(),
            metric: metric.ok_or_else(|| node.problem("this figure, or its source, needs a `metric`"))?,
            levels: levels.unwrap_or_default().iter().map(level).collect::<Result<_, Problem>>()?,
            measure,
            figure: number,
            note: figure.note.unwrap_or_default(),
        })
    };
    listed(node, "figures").iter().map(read).collect()
}
