//! The findings, in sentences.

use std::collections::BTreeMap;

use cumulo_lab::sweep::{Analysis, Results, Verdict};
use cumulo_model::units::significant;

use super::judged::{Finding, Judged, Standing, of_all_cases, of_one_case};
use super::{winners, words};
use crate::units::{Show, Unit, counted, describe, signed, tenths};

/// Above this many comparisons, those of one pair of rivals share a sentence.
const MAX_SPELLED_OUT: usize = 14;
/// Above this many such sentences, three or more rivals of a baseline share one for each metric.
const MAX_PAIRS: usize = 12;
const MAX_SENTENCES: usize = 30;

/// "finishes 12% sooner than".
fn claim(metric: &str, amount: &str, lower: bool) -> String {
    let pick = |low: &'static str, high: &'static str| if lower { low } else { high };
    match metric {
        "makespan_s" => format!("finishes {amount} {} than", pick("sooner", "later")),
        "cost_usd" => format!("costs {amount} {} than", pick("less", "more")),
        "wan_bytes" => format!("moves {amount} {} data between datacenters than", pick("less", "more")),
        "sla_breaches" | "tenants_meeting_sla" => {
            format!("has {amount} {} {} than", pick("fewer", "more"), describe(metric).0)
        }
        _ => format!("has {amount} {} {} than", pick("lower", "higher"), describe(metric).0),
    }
}

/// The sentence about one comparison, without its setting or its full stop.
fn statement(results: &Results, finding: &Finding) -> String {
    let [ours, theirs] = [finding.variant, finding.baseline].map(|variant| words::rival(results, variant));
    let (name, unit) = words::metric(results, finding.metric);
    let judged = match &finding.result {
        Ok(judged) => judged,
        Err(gap) => {
            return format!(
                "{ours} against {theirs} gets no verdict on {name}: {}",
                words::shortcoming(results, *gap)
            );
        }
    };
    let Some((size, in_percent)) = judged.size() else {
        return format!("{ours} has no ratio to {theirs}, whose {name} is 0{}", judged.remark);
    };
    let bare = |value: f64| match unit {
        _ if in_percent => tenths(value),
        Unit::Share => significant(100.0 * value, 4),
        _ => unit.show(value),
    };
    let symbol = match unit {
        _ if in_percent => "%",
        Unit::Share => " percentage points",
        _ => "",
    };
    let show = |value: f64| bare(value) + symbol;
    let same = size.span() == (0.0, 0.0);
    let lost = words::lost_by_both(finding.lost_shares).map(|lost| format!("; {lost}")).unwrap_or_default();
    if !same && judged.is_negligible() {
        return format!("{ours} has practically the same {name} as {theirs}{}{lost}", judged.remark);
    }
    let is_noise = judged.verdict == Verdict::Unclear && !judged.is_unconfirmed();
    let towards = if size.value < 0.0 && !is_noise { -1.0 } else { 1.0 };
    let certainty = match size.interval.map(|(low, high)| (low * towards, high * towards)) {
        None if is_noise => format!(" each time, which among so few {} may be chance", judged.sample),
        None => String::new(),
        Some((one, other)) if one == other => ", with no variance".to_owned(),
        Some((low, high)) if is_noise => {
            format!(", 95% interval {} to {}", signed(low, bare), signed(high, show))
        }
        Some((one, other)) => format!(", 95% interval {} to {}", bare(one.min(other)), show(one.max(other))),
    };
    let core = if is_noise {
        format!("{ours} is not clearly different from {theirs} in {name}: {}", signed(size.value, show))
    } else if same {
        format!("{ours} has the same {name} as {theirs}")
    } else {
        let claim = claim(&results.metrics()[finding.metric], &show(size.value.abs()), size.value < 0.0);
        format!("{ours} {claim} {theirs}")
    };
    let doubt = match judged.holm_p {
        Some(p) if judged.is_unconfirmed() => format!(
            ", but among this many tests that is not confirmed (Holm's p = {}); add {}",
            words::p_value(p),
            judged.sample
        ),
        _ => String::new(),
    };
    format!("{core}{certainty}{}{doubt}{lost}", judged.remark)
}

/// What many comparisons come to: "in makespan, of 4 settings: lower in 3, higher in 1; the change runs from ...".
fn overview(results: &Results, findings: &[&Finding], noun: &str) -> String {
    let judged = || findings.iter().filter_map(|finding| finding.result.as_ref().ok());
    let mut counts = BTreeMap::new();
    for finding in findings {
        *counts.entry(finding.result.as_ref().map_or(Standing::NoVerdict, Judged::standing)).or_insert(0) +=
            1;
    }
    let tally: Vec<String> =
        counts.iter().map(|(standing, count)| format!("{} in {count}", standing.words())).collect();
    let changes = || {
        judged().filter_map(|judged| Some(if judged.is_negligible() { 0.0 } else { judged.change?.value }))
    };
    let range =
        changes().reduce(f64::min).zip(changes().reduce(f64::max)).filter(|&range| range != (0.0, 0.0));
    let range = range.map(|ends| match <[f64; 2]>::from(ends).map(|end| signed(end, tenths)) {
        [low, high] if low == high => format!("; the change is {low}%"),
        [low, high] => format!("; the change runs from {low} to {high}%"),
    });
    let lost = findings.iter().flat_map(|finding| finding.lost_shares).flatten().reduce(f64::max);
    let advice = judged().find(|judged| judged.standing() == Standing::Unconfirmed);
    format!(
        "in {}, of {}: {}{}{}{}.",
        words::metric(results, findings[0].metric).0,
        counted(findings.len(), noun),
        tally.join(", "),
        range.unwrap_or_default(),
        lost.map(|share| format!("; up to {}", words::lost(share))).unwrap_or_default(),
        advice.map(|judged| format!("; add {} to confirm", judged.sample)).unwrap_or_default(),
    )
}

/// The place of a pair of rivals among the findings.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Order {
    metric: Option<usize>,
    baseline: usize,
    rival: usize,
}

fn comparisons(results: &Results, analysis: &Analysis) -> Vec<String> {
    let (grid, Some(contrast)) = (&results.manifest.grid, &results.manifest.questions.contrast) else {
        return Vec::new();
    };
    if analysis.idle_axes.contains(&contrast.by) {
        return Vec::new();
    }
    let findings: Vec<Finding> = if analysis.across.is_empty() {
        analysis.comparisons.iter().map(of_one_case).collect()
    } else {
        analysis.across.iter().map(of_all_cases).collect()
    };
    let mut pairs: BTreeMap<Order, Vec<&Finding>> = BTreeMap::new();
    for finding in &findings {
        let metric = analysis.metrics.iter().position(|&metric| metric == finding.metric);
        let [baseline, rival] =
            [finding.baseline, finding.variant].map(|variant| grid.position(variant, contrast.by));
        pairs.entry(Order { metric, baseline, rival }).or_default().push(finding);
    }
    let settings = grid.other_axes(&[&[contrast.by], &contrast.across[..]].concat());
    let sentence = |finding: &&Finding| match grid.describe(finding.variant, &settings) {
        setting if setting.is_empty() => format!("{}.", statement(results, finding)),
        setting => format!("With {setting}, {}.", statement(results, finding)),
    };
    let of_pair = |pair: &[&Finding]| {
        if findings.len() <= MAX_SPELLED_OUT || pair.len() == 1 {
            return pair.iter().map(sentence).collect();
        }
        let [ours, theirs] =
            [pair[0].variant, pair[0].baseline].map(|variant| words::rival(results, variant));
        vec![format!("{ours} against {theirs} {}", overview(results, pair, "setting"))]
    };
    let pairs = Vec::from_iter(pairs);
    let is_crowded = pairs.len() > MAX_PAIRS && grid.axes[contrast.by].levels.len() > 3;
    let shares_sentence = |(a, _): &(Order, _), (b, _): &(Order, _)| {
        is_crowded && (a.metric, a.baseline) == (b.metric, b.baseline)
    };
    let groups: Vec<_> = pairs.chunk_by(shares_sentence).collect();
    let mut sentences = Vec::new();
    for group in groups.iter().take(MAX_SENTENCES) {
        if let [(_, pair)] = group {
            sentences.extend(of_pair(pair));
            continue;
        }
        let all: Vec<&Finding> = group.iter().flat_map(|(_, pair)| pair).copied().collect();
        let theirs = words::rival(results, all[0].baseline);
        sentences.push(format!("Against {theirs} {}", overview(results, &all, "comparison")));
    }
    if groups.len() > MAX_SENTENCES {
        sentences.push(format!("The tables have {} more.", groups.len() - MAX_SENTENCES));
    }
    sentences
}

pub(super) fn sentences(results: &Results, analysis: &Analysis) -> Vec<String> {
    let mut sentences = Vec::new();
    if let Some(goal) = &results.manifest.questions.goal {
        for answer in analysis.goal.iter().take(MAX_SENTENCES) {
            sentences.push(winners::goal_answer(results, goal, answer));
        }
    }
    for leaders in &analysis.leaders {
        sentences.push(winners::leaders(results, leaders));
    }
    for &axis in &analysis.idle_axes {
        let name = &results.manifest.grid.axes[axis].name;
        sentences.push(format!("Varying {name} changed nothing: all its values give identical metrics."));
    }
    sentences.extend(comparisons(results, analysis));
    sentences
}
