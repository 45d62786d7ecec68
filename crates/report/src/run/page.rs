//! What a run's report says, and in what order.

use cumulo_lab::explain::Explanation;
use cumulo_lab::sweep::Assumptions;
use cumulo_model::outcome::{Axis, Cell, Figure, Outcome, Plot, Series, Table};
use cumulo_model::platform::Node;
use cumulo_model::scenario::Scenario;
use cumulo_model::units::{Money, significant};

use super::summary::{ASSUMPTIONS, summary_groups};
use super::timeline::Timeline;
use super::{answer, figures, gantt};
use crate::chart::Chart;
use crate::document::{Block, TextTable};
use crate::units::{Show, Unit};
use crate::{assumptions, explanation};

const MAX_CAUTIONS: usize = 30;
/// A longer table is left to its CSV file.
const MAX_TABLE_ROWS: usize = 60;
const MAX_BARS: usize = 10;

/// The figure that a service's page opens with.
const LATENCY_FIGURE: &str = "Query latency over time";

fn summary_section(outcome: &Outcome) -> Vec<Block> {
    let mut blocks = vec![Block::heading("Summary")];
    for group in summary_groups(outcome).into_iter().filter(|group| group.title != Some(ASSUMPTIONS)) {
        blocks.extend(group.title.map(|title| Block::Subheading(title.to_owned())));
        blocks.push(Block::Facts(
            group.lines.into_iter().map(|(label, text)| (label.to_owned(), text)).collect(),
        ));
    }
    blocks
}

pub(super) fn blocks(
    scenario: &Scenario,
    outcome: &Outcome,
    timeline: &Timeline,
    explanation: &Explanation,
) -> Vec<Block> {
    let mut details: Vec<Chart> = outcome.figures.iter().map(figures::draw).collect();
    let latency =
        details.iter().position(|chart| chart.title == LATENCY_FIGURE && answer::is_service(outcome));
    let (lead, mut overview) = match latency {
        Some(position) => (details.remove(position), vec![gantt::chart(timeline)]),
        None => (gantt::chart(timeline), Vec::new()),
    };
    let mut sentences = answer::sentences(outcome, explanation);
    if scenario.has_built_in_platform {
        sentences += " That assumes the built-in platform, whose VMs and prices are made up.";
    }
    let mut blocks = vec![
        Block::Answer(sentences, Some(lead)),
        Block::Note(format!("One run, with seed {}.", scenario.seed)),
    ];
    blocks.extend(summary_section(outcome));
    blocks.extend(assumptions::blocks(&Assumptions::of(&timeline.platform)));
    for (heading, lines) in [("Unfinished work", &outcome.unfinished), ("Warnings", &outcome.warnings)] {
        let mut cautions: Vec<String> = lines.iter().take(MAX_CAUTIONS).cloned().collect();
        if lines.len() > MAX_CAUTIONS {
            cautions.push(format!("and {} more, in result.json", lines.len() - MAX_CAUTIONS));
        }
        if !cautions.is_empty() {
            blocks.extend([Block::heading(heading), Block::Cautions(cautions)]);
        }
    }
    let bill = outcome.table("bill");
    let usage = [utilization(timeline), traffic(timeline), routes(timeline), bill.and_then(largest_items)];
    overview.extend(usage.iter().flatten().map(figures::draw));
    blocks.extend([Block::heading("Load, traffic and cost"), Block::Charts(overview)]);
    blocks.extend(explanation::blocks(explanation));
    if explanation.what_ifs.is_empty() {
        blocks.push(Block::note("To see what more resources would change, run: cumulo explain"));
    }
    if !details.is_empty() {
        blocks.extend([Block::heading("In more detail"), Block::Charts(details)]);
    }
    blocks.push(Block::heading("The bill"));
    blocks.push(match bill.filter(|bill| bill.rows().len() > 0) {
        Some(bill) => Block::Table(readable(bill)),
        None => Block::Paragraph("Nothing was charged.".to_owned()),
    });
    let is_short =
        |table: &&Table| table.name != "bill" && (1..=MAX_TABLE_ROWS).contains(&table.rows().len());
    for table in outcome.tables.iter().filter(is_short) {
        blocks.extend([Block::Heading(format!("{}.csv", table.name)), Block::Table(readable(table))]);
    }
    let metrics = outcome.metrics.iter().map(|(name, value)| vec![name.to_owned(), significant(value, 6)]);
    blocks.extend([
        Block::heading("Metrics"),
        Block::note("Each is in the unit that its name ends in."),
        Block::Table(TextTable::new([&["metric"], &["value"], &[]], metrics)),
    ]);
    blocks
}

fn readable(table: &Table) -> TextTable {
    let text = |(cell, column): (&Cell, &&str)| match cell {
        Cell::Empty => String::new(),
        Cell::Text(text) => text.to_string(),
        Cell::Count(count) => count.to_string(),
        Cell::Number(dollars) if column.ends_with("usd") => Money(*dollars).to_string(),
        Cell::Number(number) if number.is_finite() => significant(*number, 4),
        Cell::Number(_) => String::new(),
        Cell::Seconds(time) => significant(time.seconds(), 6),
    };
    let has_text = |&column: &usize| table.rows().any(|row| matches!(row[column], Cell::Text(_)));
    let words = (0..table.columns.len()).take_while(has_text).count();
    let (words, numbers) = table.columns.split_at(words);
    TextTable::new(
        [words, numbers, &[]],
        table.rows().map(|row| row.iter().zip(table.columns).map(text).collect()),
    )
}

/// Steps over the run, from each series' bins. Each is given its end, and the axis a fitting unit.
fn over_time(timeline: &Timeline, title: &str, label: &str, mut series: Vec<Series>) -> Option<Figure> {
    if series.is_empty() {
        return None;
    }
    let unit = Unit::Seconds.scaled(timeline.end.seconds());
    for Series { points, .. } in &mut series {
        if let Some(&(_, last)) = points.last() {
            points.push((timeline.end.seconds(), last));
        }
        for point in points {
            point.0 /= unit.size;
        }
    }
    let title = title.to_owned();
    let x = Axis::linear(&unit.label("time"));
    let y = Axis::linear(label);
    Some(Figure { title, x, y, plot: Plot::Steps(series) })
}

fn utilization(timeline: &Timeline) -> Option<Figure> {
    let sites = timeline.usage.sites.iter().zip(timeline.platform.datacenters().iter());
    let series = sites.filter(|(cores, _)| !cores.leased.is_empty()).map(|(cores, site)| {
        let bins = cores.busy.means(timeline.end).into_iter().zip(cores.leased.means(timeline.end));
        let share = |((time, busy), (_, leased)): ((f64, f64), (f64, f64))| {
            (time, if leased > 0.0 { (100.0 * busy / leased).min(100.0) } else { 0.0 })
        };
        Series { name: site.name.clone(), points: bins.map(share).collect() }
    });
    over_time(timeline, "Utilization", "busy share of leased cores (%)", series.collect())
}

/// The traffic between datacenters if there is any, since that within them would dwarf it.
fn traffic(timeline: &Timeline) -> Option<Figure> {
    let strips = [("between", &timeline.usage.wan), ("within", &timeline.usage.local)];
    let (scope, strip) = strips.into_iter().find(|(_, strip)| !strip.is_empty())?;
    let mut points = strip.means(timeline.end);
    let unit = Unit::Bytes.scaled(points.iter().map(|point| point.1 * 1e9).fold(0.0, f64::max));
    for point in &mut points {
        point.1 *= 1e9 / unit.size;
    }
    let label = format!("sum of transfers' mean rates ({}/s)", unit.symbol);
    over_time(
        timeline,
        &format!("Traffic {scope} datacenters"),
        &label,
        vec![Series { name: String::new(), points }],
    )
}

/// Bars for the largest of the amounts, and one for the rest.
fn ranked(title: &str, words: &str, unit: Unit, mut amounts: Vec<(String, f64)>) -> Option<Figure> {
    amounts.retain(|(_, amount)| *amount > 0.0);
    amounts.sort_by(|a, b| b.1.total_cmp(&a.1));
    let unit = unit.scaled(amounts.first()?.1);
    if amounts.len() > MAX_BARS {
        let rest = amounts.split_off(MAX_BARS - 1);
        amounts.push((format!("{} others", rest.len()), rest.iter().map(|(_, amount)| amount).sum()));
    }
    for (_, amount) in &mut amounts {
        *amount /= unit.size;
    }
    Some(Figure {
        title: title.to_owned(),
        x: Axis::linear(""),
        y: Axis::linear(&unit.label(words)),
        plot: Plot::Bars(amounts),
    })
}

fn routes(timeline: &Timeline) -> Option<Figure> {
    let name = |datacenter| timeline.platform.node_name(Node::Store(datacenter));
    let routes = timeline
        .usage
        .by_route
        .iter()
        .map(|(&(from, to), bytes)| (format!("{} to {}", name(from), name(to)), bytes.0 as f64));
    ranked("Data moved between datacenters", "data", Unit::Bytes, routes.collect())
}

fn largest_items(bill: &Table) -> Option<Figure> {
    let items = bill.rows().filter_map(|row| match row {
        [Cell::Text(kind), Cell::Text(item), .., Cell::Number(dollars)] => {
            Some((format!("{kind}: {item}"), *dollars))
        }
        _ => None,
    });
    ranked("Cost", "cost", Unit::Dollars, items.collect())
}
