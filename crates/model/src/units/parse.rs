//! Text to quantities: a number, a unit, and any units that it is "per".

use super::arithmetic::nearest;
use super::{Bandwidth, Bytes, DataPrice, Duration, Money, Power, Quantity, Rate, StoragePrice, TimePrice};
use super::{CarbonIntensity, EnergyPrice};

const SECOND: u64 = 1_000_000_000;
const HOUR: u64 = 3600 * SECOND;
const MONTH: u64 = 730 * HOUR;

#[derive(Clone, Copy, PartialEq)]
enum Dimension {
    Count,
    Nanoseconds,
    Bits,
    Watts,
    Dollars,
    WattHours,
    Micrograms,
}

use Dimension::{Bits, Count, Dollars, Micrograms, Nanoseconds, WattHours, Watts};

/// A unit as a whole number of its dimension's smallest unit.
type Unit = (Dimension, u64);

const GRAM: Unit = (Micrograms, 1_000_000);
const KILOWATT_HOUR: Unit = (WattHours, 1000);

fn time_unit(word: &str) -> Option<u64> {
    Some(match word {
        "ns" | "nanosecond" => 1,
        "us" | "µs" | "μs" | "microsecond" => 1_000,
        "ms" | "msec" | "millisecond" => 1_000_000,
        "s" | "sec" | "second" => SECOND,
        "min" | "minute" => 60 * SECOND,
        "h" | "hr" | "hour" => HOUR,
        "d" | "day" => 24 * HOUR,
        "week" => 168 * HOUR,
        "mo" | "month" => MONTH,
        "yr" | "year" => 12 * MONTH,
        _ => return None,
    })
}

fn prefix(text: &str) -> Option<u64> {
    const PREFIXES: [[&str; 4]; 5] = [
        ["k", "kilo", "ki", "kibi"],
        ["m", "mega", "mi", "mebi"],
        ["g", "giga", "gi", "gibi"],
        ["t", "tera", "ti", "tebi"],
        ["p", "peta", "pi", "pebi"],
    ];
    let scale = |(names, power): (&[&str; 4], u32)| {
        names.iter().position(|&name| name == text).map(|at| if at < 2 { 1000_u64 } else { 1024 }.pow(power))
    };
    if text.is_empty() { Some(1) } else { PREFIXES.iter().zip(1..).find_map(scale) }
}

/// `flowing` says that the unit is per second, where `Mb` is commonly and rightly a megabit.
fn unit(word: &str, flowing: bool) -> Result<Unit, String> {
    let lower = word.to_lowercase();
    let singular = lower.strip_suffix('s').filter(|rest| rest.len() > 1).unwrap_or(&lower);
    let prefixed = |ending: &str| singular.strip_suffix(ending).and_then(prefix);
    if let Some(nanos) = time_unit(&lower).or_else(|| time_unit(singular)) {
        Ok((Nanoseconds, nanos))
    } else if let Some(scale) =
        prefixed("byte").or(prefixed("b").filter(|_| word.ends_with('B') && word != "mB"))
    {
        Ok((Bits, 8 * scale))
    } else if let Some(scale) = prefixed("bit") {
        Ok((Bits, scale))
    } else if let Some(scale) = prefixed("b").filter(|_| singular == lower) {
        let stem = lower.trim_end_matches('b').to_uppercase().replace('I', "i");
        if flowing && word.starts_with(char::is_uppercase) {
            Ok((Bits, scale))
        } else {
            Err(format!("`{word}` is ambiguous: write the unit `{stem}B` for bytes or `{stem}bit` for bits"))
        }
    } else {
        match singular {
            // A plural has lost its `s`.
            "" | "req" | "request" | "query" | "querie" | "op" | "job" => Ok((Count, 1)),
            "w" | "watt" => Ok((Watts, 1)),
            "kw" | "kilowatt" => Ok((Watts, 1000)),
            "$" | "usd" | "dollar" => Ok((Dollars, 1)),
            "wh" => Ok((WattHours, 1)),
            "kwh" => Ok(KILOWATT_HOUR),
            "mwh" => Ok((WattHours, 1_000_000)),
            "g" | "gco2" | "gco2e" | "gco2eq" => Ok(GRAM),
            "kg" | "kgco2" | "kgco2e" | "kgco2eq" => Ok((Micrograms, 1000 * GRAM.1)),
            "lb" => Ok((Micrograms, 453_592_370)),
            "m" => Err(format!("the unit `{word}` is ambiguous: write `min`, `ms`, `month` or `MB`")),
            _ => Err(format!("`{word}` is not a known unit")),
        }
    }
}

/// The units after a number, the first above the line and the others below it.
fn units(text: &str) -> Result<Vec<Unit>, String> {
    let lower = text.to_lowercase();
    let spelled = if ["hz", "qps", "rps", "tps"].contains(&lower.as_str()) {
        "/s".to_owned()
    } else if let Some(stem) = text.strip_suffix("BPS") {
        return Err(format!(
            "`{text}` is ambiguous: write the unit `{stem}B/s` for bytes or `{stem}bit/s` for bits"
        ));
    } else if let Some(stem) = text.strip_suffix("Bps") {
        format!("{stem}B/s")
    } else if let Some(stem) = lower.strip_suffix("bps") {
        format!("{stem}bit/s")
    } else {
        let words = text.split(' ').map(|word| if word.eq_ignore_ascii_case("per") { "/" } else { word });
        Vec::from_iter(words).join(" ").replace("B-mo", "B/mo").replace("B-Mo", "B/mo")
    };
    let words: Vec<&str> = spelled.split('/').map(str::trim).collect();
    words.iter().enumerate().map(|(at, word)| unit(word, at == 0 && words.len() > 1)).collect()
}

struct Reading<'a> {
    digits: &'a str,
    number: f64,
    scales: Vec<u64>,
}

/// Where the number at the start of `text` ends. An `e` belongs to it only before an exponent.
fn number_end(text: &str) -> usize {
    let bytes = text.as_bytes();
    let belongs = |at: usize| match bytes[at] {
        b'0'..=b'9' | b'.' | b',' | b'+' | b'-' => true,
        b'e' | b'E' => at > 0 && matches!(bytes.get(at + 1), Some(b'0'..=b'9' | b'+' | b'-')),
        _ => false,
    };
    (0..bytes.len()).find(|&at| !belongs(at)).unwrap_or(bytes.len())
}

fn read<'a, Q: Quantity>(text: &'a str, dimensions: &[Dimension]) -> Result<Reading<'a>, String> {
    let kind = Q::KIND;
    let example = Q::EXAMPLE;
    let text = text.trim();
    let after =
        |sign: &str| text.split_at_checked(sign.len()).filter(|(start, _)| start.eq_ignore_ascii_case(sign));
    let amount = ["$", "US$", "USD"].into_iter().find_map(after).map(|(_, amount)| amount);
    let (dollar, rest) = amount.map_or(("", text), |rest| ("$", rest.trim_start()));
    let (digits, written) = rest.split_at(number_end(rest));
    if digits.contains(',') {
        return Err(format!(
            "the comma in `{text}` is ambiguous: write decimals with a point, and thousands without a separator"
        ));
    }
    if digits.starts_with('-') && !Q::IS_SIGNED {
        return Err(format!("{kind} cannot be negative, but `{text}` is"));
    }
    let Ok(number) = digits.parse::<f64>() else {
        return Err(format!("`{text}` is not {kind}: write a number and a unit, as in `{example}`"));
    };
    let written = format!("{dollar} {}", written.trim());
    if written.trim().is_empty() && number != 0.0 {
        let suggestion = example.replacen(example.trim_matches(|c: char| !c.is_ascii_digit()), digits, 1);
        return Err(format!("`{text}` needs a unit, as in `{suggestion}`"));
    }
    let units =
        units(written.trim()).map_err(|cause| format!("{cause}; {kind} is written as `{example}`"))?;
    if units.iter().map(|unit| unit.0).eq(dimensions.iter().copied()) {
        Ok(Reading { digits, number, scales: units.iter().map(|unit| unit.1).collect() })
    } else if number == 0.0 && (units[0].0 == Count || units[0].0 == dimensions[0]) && units.len() == 1 {
        Ok(Reading { digits, number, scales: vec![1; dimensions.len()] })
    } else {
        Err(format!("`{text}` is not {kind}: use a unit as in `{example}`"))
    }
}

/// The nearest whole number to `digits * scale / divisor`, unless that overflows. A float would lose the last
/// digits of a Unix time.
fn exact_decimal(digits: &str, scale: u64, divisor: u64) -> Option<u128> {
    let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "0"));
    let (integer, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let fraction = fraction.trim_end_matches('0');
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(fraction.len().try_into().ok()?)?;
    let power = 10_u128.checked_pow(exponent.unsigned_abs())?;
    let mut numerator = [integer, fraction].concat().parse::<u128>().ok()?.checked_mul(scale.into())?;
    let mut denominator = u128::from(divisor);
    if exponent < 0 {
        denominator = denominator.checked_mul(power)?;
    } else {
        numerator = numerator.checked_mul(power)?;
    }
    Some(numerator.checked_add(denominator / 2)? / denominator)
}

/// A whole number of base units, `per_base` of the dimension's smallest unit each.
fn whole<Q: Quantity>(text: &str, dimension: Dimension, per_base: u64) -> Result<u64, String> {
    // Half the range, so that a sum of two still fits.
    const MAX_VALUE: u64 = u64::MAX / 2;
    let Reading { digits, number, scales } = read::<Q>(text, &[dimension])?;
    let amount = match digits.parse::<u64>() {
        Ok(count) => u128::from(count) * u128::from(scales[0]) / u128::from(per_base),
        Err(_) => exact_decimal(digits, scales[0], per_base)
            .unwrap_or_else(|| u128::from(nearest(number * scales[0] as f64 / per_base as f64))),
    };
    u64::try_from(amount).ok().filter(|&amount| amount <= MAX_VALUE).ok_or_else(|| {
        format!(
            "`{}` is too large: {} can be at most {}",
            text.trim(),
            Q::KIND,
            Q::from_value(MAX_VALUE as f64)
        )
    })
}

/// A real number of base units. `base` gives the base unit's own scale in each dimension.
fn real<Q: Quantity>(text: &str, base: &[Unit]) -> Result<f64, String> {
    const MAX_VALUE: f64 = 1e24;
    let dimensions: Vec<Dimension> = base.iter().map(|unit| unit.0).collect();
    let Reading { number, scales, .. } = read::<Q>(text, &dimensions)?;
    let mut ratios = scales.iter().zip(base).map(|(&scale, unit)| scale as f64 / unit.1 as f64);
    let above = number * ratios.next().unwrap_or(1.0);
    let value = ratios.fold(above, |value, below| value / below);
    if value.abs() <= MAX_VALUE {
        Ok(value)
    } else {
        Err(format!("`{}` is too large for {}", text.trim(), Q::KIND))
    }
}

macro_rules! quantities {
    ($($name:ident: $kind:literal, $example:literal, $read:ident($($unit:expr),*), $from:expr;)*) => {$(
        impl Quantity for $name {
            const KIND: &'static str = $kind;
            const EXAMPLE: &'static str = $example;

            fn parse(text: &str) -> Result<$name, String> {
                $read::<$name>(text, $($unit),*).map($name)
            }

            #[inline]
            fn value(self) -> f64 {
                self.0 as f64
            }

            #[inline]
            fn from_value(value: f64) -> $name {
                $name($from(value))
            }
        }
    )*};
}

const GIGABYTE: Unit = (Bits, 8_000_000_000);

quantities! {
    Duration: "a time", "40 s", whole(Nanoseconds, 1), nearest;
    Bytes: "a size", "600 MB", whole(Bits, 8), nearest;
    Bandwidth: "a bandwidth", "100 MB/s", real(&[(Bits, 8), (Nanoseconds, SECOND)]), f64::from;
    Rate: "a rate", "8/s", real(&[(Count, 1), (Nanoseconds, SECOND)]), f64::from;
    Power: "a power", "200 W", real(&[(Watts, 1)]), f64::from;
    Money: "an amount of money", "$45", real(&[(Dollars, 1)]), f64::from;
    TimePrice: "a price for time", "$0.36/h", real(&[(Dollars, 1), (Nanoseconds, HOUR)]), f64::from;
    DataPrice: "a price for data", "$0.09/GB", real(&[(Dollars, 1), GIGABYTE]), f64::from;
    StoragePrice: "a price for storage", "$0.02/GB/month",
        real(&[(Dollars, 1), GIGABYTE, (Nanoseconds, MONTH)]), f64::from;
    CarbonIntensity: "a carbon intensity", "300 g/kWh", real(&[GRAM, KILOWATT_HOUR]), f64::from;
}

impl Quantity for EnergyPrice {
    const KIND: &'static str = "a price for energy";
    const EXAMPLE: &'static str = "$0.12/kWh";
    const IS_SIGNED: bool = true;

    fn parse(text: &str) -> Result<EnergyPrice, String> {
        real::<EnergyPrice>(&text.replacen("-$", "$-", 1), &[(Dollars, 1), KILOWATT_HOUR]).map(EnergyPrice)
    }

    fn value(self) -> f64 {
        self.0
    }

    fn from_value(value: f64) -> EnergyPrice {
        EnergyPrice(value)
    }
}
