//! Linear and logarithmic ranges of numbers or quantities.

use cumulo_formats::yaml::Node;
use cumulo_model::Problem;
use cumulo_model::units::significant;
use serde::Deserialize;

use super::MAX_VARIANTS;
use super::magnitude::{magnitudes, misspelling, unit_of};

/// An end that a range misses by this share of a step is reached.
const ROUNDING: f64 = 1e-9;

const FORMS: &str = "write {from: 2, to: 8, step: 2}, {from: 1, to: 64, factor: 2} \
    or {from: 1, to: 100, steps: 3, scale: log}";

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Scale {
    Linear,
    #[serde(alias = "logarithmic")]
    Log,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Range {
    from: String,
    to: String,
    step: Option<String>,
    factor: Option<f64>,
    steps: Option<u64>,
    scale: Option<Scale>,
    #[serde(default)]
    round: bool,
}

/// The values of a range, in the unit of its first value.
pub(super) fn expand(node: &Node) -> Result<Vec<String>, Problem> {
    let range: Range = node.deserialize()?;
    let written: Vec<&str> =
        [&range.from, &range.to].into_iter().chain(&range.step).map(|text| text.trim()).collect();
    let (before, after) =
        written.iter().map(|text| unit_of(text)).find(|&unit| unit != ("", "")).unwrap_or_default();
    let one = format!("{before}1{after}");
    let texts = [&[one.as_str()], &written[..]].concat();
    // Numbers with one unit can be counted through whatever it is, and the scenario then judges that unit.
    let bare: Option<Vec<&str>> =
        texts.iter().map(|text| text.strip_prefix(before)?.strip_suffix(after)).collect();
    let Some(amounts) = magnitudes(&texts).or_else(|| magnitudes(&bare?)) else {
        if let Some(cause) = misspelling(&written) {
            return Err(node.problem(cause));
        }
        let problem =
            node.problem("the ends and the step of this range are not numbers or quantities of one kind");
        return Err(problem.help("write them as in {from: 1 GB, to: 4 GB, step: 500 MB}"));
    };
    let amounts: Vec<f64> = amounts[1..].iter().map(|amount| amount / amounts[0]).collect();
    let numbers = range.numbers(amounts[0], amounts[1], amounts.get(2).copied());
    let numbers = numbers.map_err(|cause| node.problem(cause).help(FORMS))?;
    // Evenly spaced logarithms are rarely round numbers, and nobody needs twelve digits of them.
    let digits = if range.steps.is_some() && range.scale == Some(Scale::Log) { 6 } else { 12 };
    let text = |number: f64| significant(if range.round { number.round() } else { number }, digits);
    let mut values: Vec<String> =
        numbers.into_iter().map(|number| format!("{before}{}{after}", text(number))).collect();
    values.dedup();
    Ok(values)
}

impl Range {
    fn numbers(&self, from: f64, to: f64, step: Option<f64>) -> Result<Vec<f64>, String> {
        let logarithmic = self.factor.is_some() || self.scale == Some(Scale::Log);
        if logarithmic && from.min(to) <= 0.0 {
            return Err("both ends of a logarithmic range must be above 0".to_owned());
        }
        let length = if logarithmic { libm::log(to / from) } else { to - from };
        let stride = match (step, self.factor, self.steps) {
            (Some(step), None, None) if !logarithmic => step.abs(),
            (None, Some(factor), None) if self.scale != Some(Scale::Linear) => libm::log(factor).abs(),
            (None, None, Some(steps @ 2..)) => length.abs() / (steps - 1) as f64,
            (None, None, Some(_)) => return Err("`steps` counts both ends, so it is at least 2".to_owned()),
            _ => {
                return Err(
                    "a range needs one of `step`, `factor` and `steps`, which fits its scale".to_owned()
                );
            }
        };
        if !(stride > 0.0 && stride.is_finite()) {
            return Err("this range does not move from one end to the other".to_owned());
        }
        let strides = (length.abs() / stride + ROUNDING).floor();
        if strides >= MAX_VARIANTS as f64 {
            return Err(format!("this range is over the limit of {MAX_VARIANTS} values"));
        }
        let value = |position: usize| match stride.copysign(length) * position as f64 {
            moved if logarithmic => from * libm::exp(moved),
            moved if position > 0 && (from + moved).abs() < ROUNDING * stride => 0.0,
            moved => from + moved,
        };
        Ok((0..=strides as usize).map(value).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> Result<String, Problem> {
        Ok(expand(&Node::parse_argument("range", text)?)?.join(", "))
    }

    #[test]
    fn ranges_reach_their_ends_in_round_numbers() {
        for (range, expected) in [
            ("{from: 4, to: 17, step: 4}", "4, 8, 12, 16"),
            ("{from: 0.3, to: 0, step: 0.1}", "0.3, 0.2, 0.1, 0"),
            ("{from: 1, to: 1000, factor: 10}", "1, 10, 100, 1000"),
            ("{from: 0, to: 1 s, steps: 3}", "0 s, 0.5 s, 1 s"),
            ("{from: 500 MB, to: 2 GB, step: 0.75 GB}", "500 MB, 1250 MB, 2000 MB"),
            ("{from: $0.1/h, to: $10/h, steps: 3, scale: log}", "$0.1/h, $1/h, $10/h"),
            (
                "{from: 10 MB/s, to: 8 Gbps, steps: 4, scale: log}",
                "10 MB/s, 46.4159 MB/s, 215.443 MB/s, 1000 MB/s",
            ),
            ("{from: 1, to: 4, steps: 6, scale: log, round: true}", "1, 2, 3, 4"),
            ("{from: 1 Gflop/s, to: 2 Gflop/s, steps: 2}", "1 Gflop/s, 2 Gflop/s"),
            ("{from: 25%, to: 75%, step: 25%}", "25%, 50%, 75%"),
        ] {
            assert_eq!(values(range).unwrap(), expected);
        }
    }

    #[test]
    fn ranges_that_make_no_sense_are_refused() {
        for (range, cause) in [
            ("{from: 1, to: 4}", "needs one of"),
            ("{from: 1, to: 4, step: 1, scale: log}", "needs one of"),
            ("{from: 1, to: 4, step: 0}", "does not move"),
            ("{from: 1, to: 4, factor: 1}", "does not move"),
            ("{from: 1, to: 4, factor: -2}", "does not move"),
            ("{from: 0, to: 4, factor: 2}", "above 0"),
            ("{from: 1 s, to: 4 GB, steps: 2}", "of one kind"),
            ("{from: 10 MB/s, to: 40 MX/s, steps: 2}", "MX"),
            ("{from: 10 MX/s, to: 40 MB/s, steps: 2}", "MX"),
            ("{from: 1, to: 4, steps: 1}", "at least 2"),
            ("{from: -1e308, to: 1e308, step: 1}", "over the limit"),
        ] {
            assert!(values(range).unwrap_err().message.contains(cause), "{range}");
        }
    }
}
