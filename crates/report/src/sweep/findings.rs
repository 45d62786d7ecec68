//! The findings, in sentences.

use std::collections::BTreeMap;

use cumulo_lab::stats::{Estimate, SIGNIFICANCE};
use cumulo_lab::sweep::{
    Across, Analysis, Comparison, Goal, GoalAnswer, NoVerdict, Objective, Results, Verdict,
};

use super::words;
use crate::units::{counted, describe, percent, signed};

/// Above this many comparisons, those of one pair of rivals share a sentence.
const MOST_SPELLED_OUT: usize = 14;
const MOST_SENTENCES: usize = 30;

/// What the two kinds of comparison have in common.
struct Judged {
    verdict: Verdict,
    change: Option<Estimate>,
    /// Variant minus baseline, for when there is no percent change.
    difference: Option<Estimate>,
    /// The p-value before and after Holm's adjustment.
    p_values: Option<(f64, f64)>,
    remark: String,
}

type Finding = Comparison<Judged>;

fn finding<T>(comparison: &Comparison<T>, judge: impl Fn(&T) -> Judged) -> Finding {
    let &Comparison { variant, baseline, metric, lost_shares, .. } = comparison;
    Comparison {
        variant,
        baseline,
        metric,
        lost_shares,
        result: comparison.result.as_ref().map(judge).map_err(NoVerdict::clone),
    }
}

fn of_one_case(comparison: &Comparison) -> Finding {
    finding(comparison, |found| Judged {
        verdict: found.verdict(),
        change: found.ratio.map(Estimate::percent_change),
        difference: Some(found.test.estimate),
        p_values: found.test.p_value.zip(found.holm_p),
        remark: String::new(),
    })
}

fn of_all_cases(comparison: &Across) -> Finding {
    finding(comparison, |found| {
        let cases = counted(found.wins + found.ties + found.losses, "case");
        let score = [(found.wins, "win"), (found.ties, "tie"), (found.losses, "loss")];
        let score = score.map(|(count, noun)| counted(count, noun)).join(", ");
        let total = found.total.map(Estimate::percent_change);
        let remark = match found.geometric {
            Some(_) => {
                let total = total.filter(|total| total.value != 0.0);
                let total =
                    total.map(|total| format!("; their sum changes by {}%", signed(total.value, percent)));
                format!(" (geometric mean of {cases}: {score}{})", total.unwrap_or_default())
            }
            None => format!(" (summed over {cases}, since one has 0 and so no ratio: {score})"),
        };
        Judged {
            verdict: found.verdict(),
            change: found.geometric.map(|test| test.estimate.percent_change()).or(total),
            difference: None,
            p_values: found.geometric.and_then(|test| test.p_value).zip(found.holm_p),
            remark,
        }
    })
}

/// "finishes 12% sooner than".
fn claim(metric: &str, amount: &str, lower: bool) -> String {
    let pick = |low: &'static str, high: &'static str| if lower { low } else { high };
    match metric {
        "makespan_s" => format!("finishes {amount} {} than", pick("sooner", "later")),
        "cost_usd" => format!("costs {amount} {} than", pick("less", "more")),
        "wan_bytes" => format!("moves {amount} {} data between datacenters than", pick("less", "more")),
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
    // A percent change without bounds gives way to a difference that has them.
    let in_percent = judged.change.filter(|change| {
        change.interval.is_some() || judged.difference.is_none_or(|difference| difference.interval.is_none())
    });
    let Some(size) = in_percent.or(judged.difference) else {
        return format!("{ours} has no ratio to {theirs}, whose {name} is 0{}", judged.remark);
    };
    let bare = |value: f64| if in_percent.is_some() { percent(value) } else { unit.show(value) };
    let show = |value: f64| bare(value) + if in_percent.is_some() { "%" } else { "" };
    let same = size.span() == (0.0, 0.0);
    let towards = if size.value < 0.0 && judged.verdict != Verdict::Unclear { -1.0 } else { 1.0 };
    let certainty = match size.interval.map(|(low, high)| (low * towards, high * towards)) {
        None => String::new(),
        Some((one, other)) if one == other => ", with no variance".to_owned(),
        Some((low, high)) if judged.verdict == Verdict::Unclear => {
            format!(", 95% interval {} to {}", signed(low, bare), signed(high, show))
        }
        Some((one, other)) => format!(", 95% interval {} to {}", bare(one.min(other)), show(one.max(other))),
    };
    let core = match judged.verdict {
        Verdict::Unclear => {
            format!("{ours} is not clearly different from {theirs} in {name}: {}", signed(size.value, show))
        }
        _ if same => format!("{ours} has the same {name} as {theirs}"),
        _ => format!(
            "{ours} {} {theirs}",
            claim(&results.metrics()[finding.metric], &show(size.value.abs()), size.value < 0.0)
        ),
    };
    let chance =
        judged.p_values.filter(|&(alone, adjusted)| alone < SIGNIFICANCE && adjusted >= SIGNIFICANCE);
    let chance = chance.map(|(_, adjusted)| {
        format!("; among this many tests that may be chance (Holm's p = {})", words::p_value(adjusted))
    });
    let lost = words::lost_by_both(finding.lost_shares).map(|lost| format!("; {lost}"));
    format!("{core}{certainty}{}{}{}", judged.remark, chance.unwrap_or_default(), lost.unwrap_or_default())
}

/// One sentence for a pair of rivals in many settings.
fn overview(results: &Results, findings: &[&Finding]) -> String {
    let [ours, theirs] =
        [findings[0].variant, findings[0].baseline].map(|variant| words::rival(results, variant));
    let judged = || findings.iter().filter_map(|finding| finding.result.as_ref().ok());
    let count = |verdict| judged().filter(|judged| judged.verdict == verdict).count();
    let tally = [
        (count(Verdict::Lower), "lower"),
        (count(Verdict::Higher), "higher"),
        (count(Verdict::Same), "the same"),
        (count(Verdict::Unclear), "not clearly different"),
        (count(Verdict::Untested), "untested"),
        (findings.len() - judged().count(), "without a verdict"),
    ];
    let tally: Vec<String> = tally
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, word)| format!("{word} in {count}"))
        .collect();
    let changes = || judged().filter_map(|judged| Some(judged.change?.value));
    let range =
        changes().reduce(f64::min).zip(changes().reduce(f64::max)).filter(|&range| range != (0.0, 0.0));
    let range = range.map(|(low, high)| {
        format!("; the change runs from {} to {}%", signed(low, percent), signed(high, percent))
    });
    let lost = findings.iter().flat_map(|finding| finding.lost_shares).flatten().reduce(f64::max);
    format!(
        "{ours} against {theirs}, in {} settings: {} is {}{}{}.",
        findings.len(),
        words::metric(results, findings[0].metric).0,
        tally.join(", "),
        range.unwrap_or_default(),
        lost.map(|share| format!("; up to {}", words::lost(share))).unwrap_or_default(),
    )
}

fn comparisons(results: &Results, analysis: &Analysis) -> Vec<String> {
    let (grid, Some(contrast)) = (&results.manifest.grid, &results.manifest.questions.contrast) else {
        return Vec::new();
    };
    let findings: Vec<Finding> = match analysis.across.is_empty() {
        true => analysis.comparisons.iter().map(of_one_case).collect(),
        false => analysis.across.iter().map(of_all_cases).collect(),
    };
    let mut pairs: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
    for finding in &findings {
        let order = analysis.metrics.iter().position(|&metric| metric == finding.metric);
        let levels = [finding.baseline, finding.variant].map(|variant| grid.position(variant, contrast.by));
        pairs.entry((order, levels)).or_default().push(finding);
    }
    let settings = grid.other_axes(&[&[contrast.by], &contrast.across[..]].concat());
    let sentence = |finding: &&Finding| match grid.describe(finding.variant, &settings) {
        setting if setting.is_empty() => format!("{}.", statement(results, finding)),
        setting => format!("With {setting}, {}.", statement(results, finding)),
    };
    let mut sentences = Vec::new();
    for pair in pairs.values().take(MOST_SENTENCES) {
        match findings.len() <= MOST_SPELLED_OUT || pair.len() == 1 {
            true => sentences.extend(pair.iter().map(sentence)),
            false => sentences.push(overview(results, pair)),
        }
    }
    if pairs.len() > MOST_SENTENCES {
        sentences.push(format!("The tables have {} more.", pairs.len() - MOST_SENTENCES));
    }
    sentences
}

fn goal_answer(results: &Results, goal: &Goal, answer: &GoalAnswer) -> String {
    let grid = &results.manifest.grid;
    let bound = |bound: &cumulo_lab::sweep::Bound| {
        let (name, unit) = describe(&bound.metric);
        let limits = [("at least", bound.min), ("at most", bound.max)];
        let limits =
            limits.iter().filter_map(|(word, limit)| Some(format!("{word} {}", unit.show((*limit)?))));
        format!("{name} {}", limits.collect::<Vec<_>>().join(" and "))
    };
    let bounds = goal.bounds.iter().map(bound).collect::<Vec<_>>().join(" and ");
    let group = grid.describe(answer.group, &goal.for_each);
    let opening = if group.is_empty() { "Goal:".to_owned() } else { format!("Goal, with {group}:") };
    let unjudged = (answer.unjudged > 0)
        .then(|| format!(" {} could not be judged.", counted(answer.unjudged, "variant")));
    let unjudged = unjudged.unwrap_or_default();
    let Some(best) = answer.best else {
        let failure =
            if bounds.is_empty() { "has a result".to_owned() } else { format!("surely keeps {bounds}") };
        return format!("{opening} no variant {failure}.{unjudged}");
    };
    let (objective, own) = match &goal.objective {
        Objective::Metric(metric) => (describe(metric).0, Some(metric)),
        Objective::Axis(axis) => (grid.axes[*axis].title.clone(), None),
    };
    let columns = own
        .into_iter()
        .chain(goal.bounds.iter().map(|bound| &bound.metric))
        .filter_map(|name| results.column(name));
    let figure = |column| {
        format!("{} {}", words::metric(results, column).0, super::tables::mean_text(results, best, column))
    };
    let figures: Vec<String> = columns.map(figure).collect();
    let among = match answer.meeting {
        _ if bounds.is_empty() => String::new(),
        meeting => format!(" among the {meeting} of {} variants with {bounds}", answer.variants),
    };
    let winner =
        Some(grid.describe(best, &grid.other_axes(&goal.for_each))).filter(|words| !words.is_empty());
    format!(
        "{opening} {} has the {} {objective}{among}{}{}.{unjudged}",
        winner.as_deref().unwrap_or("the only variant"),
        if goal.maximize { "highest" } else { "lowest" },
        if figures.is_empty() { "" } else { ": " },
        figures.join(", "),
    )
}

pub(super) fn sentences(results: &Results, analysis: &Analysis) -> Vec<String> {
    let answers = results.manifest.questions.goal.iter().flat_map(|goal| {
        analysis.goal.iter().take(MOST_SENTENCES).map(move |answer| goal_answer(results, goal, answer))
    });
    answers.chain(comparisons(results, analysis)).collect()
}
