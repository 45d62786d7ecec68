//! Variants and their shortcomings in words.

use cumulo_lab::sweep::{Grid, NoVerdict, Results, Status};
use cumulo_model::units::percent;

use crate::units::{Unit, describe};

/// The words and the unit of the metric in this column.
pub(super) fn metric(results: &Results, column: usize) -> (String, Unit) {
    describe(&results.metrics()[column])
}

pub(super) fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    // A name with a dot begins with a key, whose case matters.
    let first =
        characters.next().map(|first| if text.contains('.') { first } else { first.to_ascii_uppercase() });
    first.into_iter().chain(characters).collect()
}

/// A chart's setting, and the kind of `mean` that it takes over the `cases` if there are any.
pub(super) fn over_cases(grid: &Grid, setting: &str, mean: &str, cases: &[usize]) -> String {
    if cases.is_empty() {
        return setting.to_owned();
    }
    let cases: Vec<&str> = cases.iter().map(|&axis| grid.axes[axis].title.as_str()).collect();
    format!("{setting}{}{mean} across {}", if setting.is_empty() { "" } else { "; " }, cases.join(" and "))
}

/// What the variant is called among its rivals. A bare number needs the name of its axis.
pub(super) fn rival(results: &Results, variant: usize) -> String {
    let grid = &results.manifest.grid;
    let Some(contrast) = &results.manifest.questions.contrast else { return results.manifest.title.clone() };
    let axis = &grid.axes[contrast.by];
    let level = &grid.level(variant, contrast.by).title;
    let is_number = |title: &str| title.split(' ').next().is_some_and(|word| word.parse::<f64>().is_ok());
    let is_bare =
        axis.numbers.is_some() || is_number(level) || matches!(level.as_str(), "true" | "false" | "none");
    if is_bare { format!("{} {level}", axis.title) } else { level.clone() }
}

/// The variant by all of its levels.
pub(super) fn variant(results: &Results, variant: usize) -> String {
    let grid = &results.manifest.grid;
    let levels = grid.describe(variant, &grid.other_axes(&[]));
    if levels.is_empty() { "the scenario".to_owned() } else { levels }
}

/// What is wrong with this many runs of this status.
pub(super) fn fate(status: Status, runs: usize) -> &'static str {
    match status {
        Status::Ok => "did not report this metric",
        Status::Unfinished => "left work unfinished",
        Status::Failed => "failed",
        Status::Infeasible => "could not start",
        Status::Missing if runs == 1 => "is missing",
        Status::Missing => "are missing",
    }
}

/// "2 of 30 runs of scheduler fifo failed".
pub(super) fn shortcoming(results: &Results, gap: NoVerdict) -> String {
    let all = results.manifest.replications;
    let whose = variant(results, gap.variant);
    let runs = if all == 1 { "the run".to_owned() } else { format!("{} of {all} runs", gap.runs) };
    format!("{runs} of {whose} {}", fate(gap.status, gap.runs))
}

/// What a latency leaves out.
pub(super) fn lost(share: f64) -> String {
    format!("{} of queries lost", percent(share))
}

/// What a comparison of latencies leaves out, if anything.
pub(super) fn lost_by_both([ours, theirs]: [Option<f64>; 2]) -> Option<String> {
    let [ours_lost, theirs_lost] = [ours, theirs].map(|share| share.unwrap_or(0.0));
    ours.or(theirs).map(|_| format!("{}, against {} for the baseline", lost(ours_lost), percent(theirs_lost)))
}

pub(super) fn p_value(p: f64) -> String {
    if p < 1e-4 { "<0.0001".to_owned() } else { cumulo_model::units::significant(p, 2) }
}
