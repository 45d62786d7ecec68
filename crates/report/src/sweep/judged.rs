//! A comparison of one case or of all, in the one form that the findings speak of.

use cumulo_lab::stats::{Estimate, NEGLIGIBLE};
use cumulo_lab::sweep::{Across, Comparison, NoVerdict, Verdict};

use crate::units::{counted, signed, tenths};

/// What the two kinds of comparison have in common.
pub(super) struct Judged {
    pub verdict: Verdict,
    pub change: Option<Estimate>,
    /// Variant minus baseline, for when there is no percent change.
    difference: Option<Estimate>,
    pub holm_p: Option<f64>,
    /// What the test has a sample of.
    pub sample: &'static str,
    pub remark: String,
}

impl Judged {
    /// The size of the change, and whether it is in percent. One without bounds gives way to a difference with them.
    pub fn size(&self) -> Option<(Estimate, bool)> {
        let is_unbounded = self.difference.is_none_or(|difference| difference.interval.is_none());
        let in_percent = self.change.filter(|change| change.interval.is_some() || is_unbounded);
        Some((in_percent.or(self.difference)?, in_percent.is_some()))
    }

    pub fn is_negligible(&self) -> bool {
        let is_small = |(low, high): (f64, f64)| low.abs().max(high.abs()) < 100.0 * NEGLIGIBLE;
        self.size().is_some_and(|(size, in_percent)| in_percent && is_small(size.span()))
    }

    /// Whether the interval leaves out 0, and yet Holm's adjustment allows no verdict.
    pub fn is_unconfirmed(&self) -> bool {
        let span = self.size().and_then(|(size, _)| size.interval);
        self.verdict == Verdict::Unclear && span.is_some_and(|(low, high)| low > 0.0 || high < 0.0)
    }

    /// Without a test of noise, the one pair of runs gives the direction.
    pub fn standing(&self) -> Standing {
        match (self.verdict, self.difference.map(|difference| difference.value)) {
            _ if self.is_negligible() => Standing::Same,
            (Verdict::Same, _) | (Verdict::Untested, Some(0.0)) => Standing::Same,
            (Verdict::Lower, _) | (Verdict::Untested, Some(..0.0)) => Standing::Lower,
            (Verdict::Higher, _) | (Verdict::Untested, Some(_)) => Standing::Higher,
            (Verdict::Unclear, _) if self.is_unconfirmed() => Standing::Unconfirmed,
            (Verdict::Unclear, _) => Standing::Unclear,
            (Verdict::Untested, None) => Standing::Untested,
        }
    }
}

/// What a comparison counts as among many.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Lower,
    Higher,
    Same,
    Unconfirmed,
    Unclear,
    Untested,
    NoVerdict,
}

impl Standing {
    pub fn words(self) -> &'static str {
        match self {
            Standing::Lower => "lower",
            Standing::Higher => "higher",
            Standing::Same => "the same",
            Standing::Unconfirmed => "different but unconfirmed",
            Standing::Unclear => "not clearly different",
            Standing::Untested => "untested",
            Standing::NoVerdict => "without a verdict",
        }
    }
}

pub(super) type Finding = Comparison<Judged>;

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

pub(super) fn of_one_case(comparison: &Comparison) -> Finding {
    finding(comparison, |found| Judged {
        verdict: found.verdict(),
        change: found.ratio.map(Estimate::percent_change),
        difference: Some(found.test.estimate),
        holm_p: found.holm_p,
        sample: "replications",
        remark: String::new(),
    })
}

pub(super) fn of_all_cases(comparison: &Across) -> Finding {
    finding(comparison, |found| {
        let cases = counted(found.cases(), "case");
        let score = match found.score() {
            Some([wins, ties, losses]) => {
                [counted(wins, "win"), counted(ties, "tie"), counted(losses, "loss")].join(", ")
            }
            None => {
                format!("lower in {}, the same in {}, higher in {}", found.lower, found.same, found.higher)
            }
        };
        let total = found.total.map(Estimate::percent_change);
        let remark = match found.geometric {
            Some(_) => {
                let total = total.filter(|total| total.value != 0.0);
                let total =
                    total.map(|total| format!("; their sum changes by {}%", signed(total.value, tenths)));
                format!(" (geometric mean of {cases}: {score}{})", total.unwrap_or_default())
            }
            None => format!(" (summed over {cases}, since one has 0 and so no ratio: {score})"),
        };
        Judged {
            verdict: found.verdict(),
            change: found.geometric.map(|test| test.estimate.percent_change()).or(total),
            difference: None,
            holm_p: found.holm_p,
            sample: "cases",
            remark,
        }
    })
}
