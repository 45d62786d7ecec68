//! Our counterparts of published figures.

use super::sample::{NoVerdict, mean_of};
use crate::stats::{self, Estimate};
use crate::sweep::{Measure, PublishedFigure, Results};

/// A published figure and ours.
#[derive(Clone, Debug)]
pub struct PublishedRow {
    /// The figure's position among the experiment's.
    pub figure: usize,
    /// Our variant, or the first of those that are summed.
    pub variant: usize,
    /// The axes that are summed over.
    pub summed: Vec<usize>,
    /// Our figure. A ratio to 0 has none.
    pub ours: Result<Option<Estimate>, NoVerdict>,
}

pub(super) fn rows(results: &Results) -> Vec<PublishedRow> {
    let grid = &results.manifest.grid;
    let questions = &results.manifest.questions;
    let mut rows = Vec::new();
    for (position, figure) in questions.published.iter().enumerate() {
        let Some(metric) = results.column(&figure.metric) else { continue };
        let first = figure.levels.iter().fold(0, |variant, &(axis, level)| grid.moved(variant, axis, level));
        let given: Vec<usize> = figure.levels.iter().map(|&(axis, _)| axis).collect();
        let is_case = |axis: &usize| questions.contrast.iter().any(|contrast| contrast.across.contains(axis));
        let (summed, apart): (Vec<usize>, Vec<usize>) =
            grid.other_axes(&given).into_iter().partition(is_case);
        for variant in grid.spread(first, &apart) {
            let against = questions.contrast.as_ref().zip(figure.measure.baseline());
            let baseline = against.map(|(contrast, level)| grid.moved(variant, contrast.by, level));
            if baseline != Some(variant) {
                let ours = measure(results, figure, metric, variant, baseline, &summed);
                rows.push(PublishedRow { figure: position, variant, summed: summed.clone(), ours });
            }
        }
    }
    rows
}

fn measure(
    results: &Results,
    figure: &PublishedFigure,
    metric: usize,
    variant: usize,
    baseline: Option<usize>,
    summed: &[usize],
) -> Result<Option<Estimate>, NoVerdict> {
    let cases = results.manifest.grid.spread(variant, summed);
    let ours = results.total(&cases, metric)?;
    let Some(baseline) = baseline else {
        return Ok(Some(mean_of(&ours).map(|sum| sum / cases.len() as f64)));
    };
    let ratio =
        stats::paired_ratio(&ours, &results.total(&results.manifest.grid.spread(baseline, summed), metric)?);
    Ok(if matches!(figure.measure, Measure::Ratio(_)) { ratio } else { ratio.map(Estimate::percent_change) })
}
