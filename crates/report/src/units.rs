//! Metrics as people read them.

use cumulo_lab::stats::Estimate;
pub(crate) use cumulo_model::metric::Unit;
use cumulo_model::metric::{JOULES, Meaning};
use cumulo_model::units::{Money, significant};

/// A metric's name in words, and its unit.
pub(crate) fn describe(metric: &str) -> (String, Unit) {
    let meaning = Meaning::of(metric);
    (meaning.label(), meaning.unit)
}

/// A unit in the size that suits some amounts: milliseconds, gigabytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scaled {
    /// How many of the metric's own unit it is.
    pub size: f64,
    pub symbol: &'static str,
}

/// Amounts of a unit, for people.
pub(crate) trait Show: Sized {
    /// The size of this unit for amounts up to `largest`.
    fn scaled(self, largest: f64) -> Scaled;

    /// The size in which a person would have written this amount: 2,700 s is 45 min.
    fn scaled_like(self, amount: f64) -> Scaled;

    /// An amount with its unit.
    fn show(self, amount: f64) -> String {
        self.scaled(amount).show(amount)
    }
}

impl Show for Unit {
    fn scaled(self, largest: f64) -> Scaled {
        let sizes: &[(f64, &str)] = match self {
            Unit::Seconds if largest.abs() >= 1e4 => &[(3600.0, "h")],
            Unit::Seconds if largest == 0.0 => &[(1.0, "s")],
            Unit::Seconds => &[(1e-9, "ns"), (1e-6, "us"), (1e-3, "ms"), (1.0, "s")],
            Unit::Bytes => &[(1.0, "B"), (1e3, "kB"), (1e6, "MB"), (1e9, "GB"), (1e12, "TB"), (1e15, "PB")],
            Unit::Joules => &JOULES,
            Unit::Dollars => &[(1.0, "$")],
            Unit::PerSecond => &[(1.0, "/s")],
            Unit::Share => &[(0.01, "%")],
            Unit::Plain => &[(1.0, "")],
        };
        let &(size, symbol) = sizes.iter().rfind(|(size, _)| largest.abs() >= *size).unwrap_or(&sizes[0]);
        Scaled { size, symbol }
    }

    fn scaled_like(self, amount: f64) -> Scaled {
        let is_whole =
            |&(size, _): &(f64, &str)| self == Unit::Seconds && amount >= size && amount % size == 0.0;
        let whole = [(3600.0, "h"), (60.0, "min")].into_iter().find(is_whole);
        whole.map_or(self.scaled(amount), |(size, symbol)| Scaled { size, symbol })
    }
}

impl Scaled {
    /// An amount with this unit.
    pub fn show(self, amount: f64) -> String {
        match self.symbol {
            "$" => Money(amount).to_string(),
            _ => self.after(&significant(amount / self.size, 4)),
        }
    }

    /// A mean, with the half-width of its interval if that has any.
    pub fn show_estimate(self, mean: Estimate) -> String {
        let error = mean.span().1 - mean.value;
        if error > 0.0 { self.show_with_error(mean.value, error) } else { self.show(mean.value) }
    }

    /// A mean and the half-width of its interval, both to the half-width's second digit.
    fn show_with_error(self, mean: f64, error: f64) -> String {
        let mean = mean / self.size;
        let error = error / self.size;
        // An error far below the mean's sixth digit does not earn the mean more.
        let finest = error.max(mean.abs() * 1e-4);
        let decimals = (1.0 - libm::log10(finest).floor()).clamp(0.0, 20.0) as usize;
        let error = if error < finest { significant(error, 1) } else { format!("{error:.decimals$}") };
        match self.symbol {
            "$" => format!("{}${:.decimals$} ± {error}", if mean < 0.0 { "-" } else { "" }, mean.abs()),
            _ => self.after(&format!("{mean:.decimals$} ± {error}")),
        }
    }

    fn after(self, number: &str) -> String {
        let space = if self.symbol.starts_with(char::is_alphabetic) { " " } else { "" };
        format!("{number}{space}{}", self.symbol)
    }

    /// An axis's label: "makespan (s)".
    pub fn label(self, words: &str) -> String {
        if self.symbol.is_empty() { words.to_owned() } else { format!("{words} ({})", self.symbol) }
    }
}

/// The number of a change in percent: to a tenth, so that the ends of an interval match, or to two digits if small.
pub(crate) fn tenths(value: f64) -> String {
    if value.abs() >= 1.0 { format!("{value:.1}") } else { significant(value, 2) }
}

/// A number's text with `+` before it if it is above 0.
pub(crate) fn signed(value: f64, show: impl Fn(f64) -> String) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, show(value))
}

/// "1 run", "2 runs".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    let ending = match (count, noun.ends_with('s')) {
        (1, _) => "",
        (_, true) => "es",
        (_, false) => "s",
    };
    format!("{count} {noun}{ending}")
}

/// "a", "a and b", "a, b and c", or the first few and how many more.
pub(crate) fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    const NAMED: usize = 4;
    let more = items.len().saturating_sub(NAMED);
    let mut items: Vec<String> = items.take(NAMED).collect();
    if more > 0 {
        items.push(format!("{more} more"));
    }
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mean_has_the_digits_of_its_error() {
        let show = |unit: Unit, mean, error| unit.scaled(mean).show_with_error(mean, error);
        assert_eq!(show(Unit::Seconds, 97.153, 1.31), "97.2 ± 1.3 s");
        assert_eq!(show(Unit::Seconds, 0.2, 0.15), "200 ± 150 ms");
        assert_eq!(show(Unit::Seconds, 20.0, 1e-6), "20.0000 ± 0.000001 s");
        assert_eq!(show(Unit::Dollars, -0.5, 0.012), "-$0.500 ± 0.012");
    }

    #[test]
    fn a_metric_is_shown_with_its_label_and_unit() {
        for (metric, amount, words, shown) in [
            ("tenant.a_b.latency_p99_s", 0.2, "tenant a_b latency p99", "200 ms"),
            ("index.latency_mean_s", 0.2, "index latency mean", "200 ms"),
            ("sla_breach_share", 0.5, "SLA breach share", "50%"),
            ("throughput_per_s", 8.0, "throughput", "8/s"),
            ("wan_bytes", -1.5e9, "WAN traffic", "-1.5 GB"),
            ("cost_usd", 0.5, "cost", "$0.50"),
            ("utilization", 0.125, "utilization", "12.5%"),
            ("events", 1234567.0, "events", "1234567"),
        ] {
            let (found, unit) = describe(metric);
            assert_eq!((found.as_str(), unit.show(amount).as_str()), (words, shown));
        }
    }
}
