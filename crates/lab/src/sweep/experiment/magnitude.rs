//! Values that lie on a number line: bare numbers, percentages and quantities.

use cumulo_model::units::{
    Bandwidth, Bytes, DataPrice, Duration, Money, Power, Quantity, Rate, StoragePrice, TimePrice,
};

type Reader = fn(&str) -> Option<f64>;

fn quantity<Q: Quantity>(text: &str) -> Option<f64> {
    Q::parse(text).ok().map(Q::value)
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

const READERS: [Reader; 11] = [
    number,
    |text| number(text.strip_suffix('%').or((text == "0").then_some(text))?),
    quantity::<Duration>,
    quantity::<Bytes>,
    quantity::<Bandwidth>,
    quantity::<Rate>,
    quantity::<Power>,
    quantity::<Money>,
    quantity::<TimePrice>,
    quantity::<DataPrice>,
    quantity::<StoragePrice>,
];

/// The texts in one unit, if they are all of one kind.
pub(super) fn magnitudes(texts: &[&str]) -> Option<Vec<f64>> {
    READERS.iter().find_map(|read| texts.iter().map(|text| read(text)).collect())
}

/// What stands before and after the number of a quantity: `$` and `/h`.
pub(super) fn unit_of(text: &str) -> (&str, &str) {
    let (before, rest) = text.split_at(usize::from(text.starts_with('$')));
    let is_number =
        |&end: &usize| rest.get(..end).is_some_and(|digits| digits.trim_start().parse::<f64>().is_ok());
    (before, &rest[(0..=rest.len().min(64)).rfind(is_number).unwrap_or(0)..])
}
