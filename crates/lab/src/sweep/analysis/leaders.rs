//! The best and the cheapest of the rivals, by their means.

use cumulo_model::metric::{Better, cloud, tenants, workflows};

use super::compare::difference;
use super::{Comparison, Verdict};
use crate::stats::{NEGLIGIBLE, SIGNIFICANCE};
use crate::sweep::{Contrast, Results};

/// The rivals that may lead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// All that have a mean.
    All,
    /// Those that lose the fewest queries, since losing work is not winning.
    FewestLost,
    /// Those that miss the fewest deadlines, since being late is a way to be cheap.
    FewestLate,
    /// Those in whose every run every tenant meets its SLA.
    MeetingSla,
    /// All, since there are SLAs and no rival meets every one.
    MissingSla,
}

/// Who leads at one combination of the other axes.
#[derive(Clone, Debug)]
pub struct Lead {
    /// The variants with the best mean: several if they tie, and none if no rival stands out.
    pub variants: Vec<usize>,
    /// The next best, if the gap to it may be noise.
    pub close: Option<usize>,
}

/// Who leads in one metric.
#[derive(Clone, Debug)]
pub struct Leaders {
    /// The metric's column.
    pub metric: usize,
    /// Who was in the running.
    pub field: Field,
    /// One for each combination of the other axes.
    pub leads: Vec<Lead>,
}

fn meets_sla(results: &Results, variant: usize) -> bool {
    let sample = |name| results.sample(variant, results.column(name)?).ok();
    let both = sample(tenants::TENANTS_WITH_SLA.name).zip(sample(tenants::TENANTS_MEETING_SLA.name));
    both.is_some_and(|(promised, met)| promised == met && !met.contains(&0.0))
}

/// Whether the gap between the first two of so many `rivals` may be noise.
fn is_close(
    results: &Results,
    comparisons: &[Comparison],
    pair: [usize; 2],
    metric: usize,
    rivals: usize,
) -> bool {
    let is_theirs = |found: &&Comparison| {
        found.metric == metric && pair.contains(&found.variant) && pair.contains(&found.baseline)
    };
    if let Some(found) = comparisons.iter().find(is_theirs) {
        return found.result.is_ok_and(|difference| difference.verdict() == Verdict::Unclear);
    }
    let Ok(found) = difference(results, pair[0], pair[1], metric) else { return false };
    // The pair was picked by its results, so Bonferroni's correction counts every pair that might have been.
    let pairs = (rivals * (rivals - 1) / 2) as f64;
    found.test.p_value.is_some_and(|p| p * pairs >= SIGNIFICANCE)
}

/// `settings` has the rivals at each combination of the other axes.
fn in_metric(
    results: &Results,
    settings: &[Vec<usize>],
    comparisons: &[Comparison],
    metric: usize,
) -> Leaders {
    let costs = [&cloud::COST, &tenants::COST_PER_MONTH, &workflows::NORMALIZED_COST];
    let is_cost = costs.iter().any(|cost| results.metrics()[metric] == cost.name);
    let deadlines = results.column(workflows::DEADLINES_MET.name).filter(|_| is_cost);
    let by_sla = is_cost && settings.iter().flatten().any(|&variant| meets_sla(results, variant));
    let sign = if results.meaning(metric).better == Better::Higher { -1.0 } else { 1.0 };
    let has_sla = |&variant: &usize| {
        let promised = results
            .column(tenants::TENANTS_WITH_SLA.name)
            .and_then(|column| results.sample(variant, column).ok());
        promised.is_some_and(|tenants| !tenants.contains(&0.0))
    };
    let mut field = if by_sla {
        Field::MeetingSla
    } else if is_cost && settings.iter().flatten().all(has_sla) {
        Field::MissingSla
    } else {
        Field::All
    };
    let lead = |rivals: &Vec<usize>| {
        let standing = |&variant: &usize| {
            let summary = results.summary(variant, metric);
            Some((variant, sign * summary.mean.ok()?.value, summary.lost_share.unwrap_or(0.0)))
        };
        let mut ranked: Vec<_> = rivals.iter().filter_map(standing).collect();
        let judged = ranked.len();
        let least_lost = ranked.iter().map(|&(.., lost)| lost).fold(1.0, f64::min);
        ranked.retain(
            |&(variant, _, lost)| if by_sla { meets_sla(results, variant) } else { lost == least_lost },
        );
        if !by_sla && ranked.len() < judged {
            field = Field::FewestLost;
        }
        let in_time = |variant| {
            deadlines
                .and_then(|column| results.summary(variant, column).mean.ok())
                .map_or(1.0, |mean| mean.value)
        };
        let most_in_time = ranked.iter().map(|rival| in_time(rival.0)).fold(0.0, f64::max);
        if ranked.extract_if(.., |rival| in_time(rival.0) < most_in_time - NEGLIGIBLE).count() > 0 && !by_sla
        {
            field = Field::FewestLate;
        }
        ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
        let tied = ranked.partition_point(|rival| rival.1 - ranked[0].1 <= NEGLIGIBLE * ranked[0].1.abs());
        let mut lead = Lead { variants: Vec::new(), close: None };
        if tied < judged {
            lead.variants = ranked[..tied].iter().map(|rival| rival.0).collect();
            lead.variants.sort_unstable();
        }
        // Only a lone setting's sentence has room for it.
        if settings.len() == 1
            && let Some(&(next, ..)) = ranked.get(tied)
            && is_close(results, comparisons, [ranked[0].0, next], metric, judged)
        {
            lead.close = Some(next);
        }
        lead
    };
    let leads = settings.iter().map(lead).collect();
    Leaders { metric, field, leads }
}

/// The leaders in the first of the `metrics` that has a direction and is not the cost, and in the cost if it is
/// among them.
pub(super) fn find(
    results: &Results,
    contrast: &Contrast,
    metrics: &[usize],
    comparisons: &[Comparison],
) -> Vec<Leaders> {
    let grid = &results.manifest.grid;
    let firsts = grid.spread(0, &grid.other_axes(&[contrast.by]));
    let settings: Vec<Vec<usize>> =
        firsts.into_iter().map(|first| grid.spread(first, &[contrast.by])).collect();
    let cost = results.column(cloud::COST.name).filter(|cost| metrics.contains(cost));
    let has_direction = |metric: usize| results.meaning(metric).better != Better::Neither;
    let chief = metrics.iter().copied().find(|&metric| Some(metric) != cost && has_direction(metric));
    let all = chief.into_iter().chain(cost).map(|metric| in_metric(results, &settings, comparisons, metric));
    all.filter(|leaders| leaders.leads.iter().any(|lead| !lead.variants.is_empty())).collect()
}
