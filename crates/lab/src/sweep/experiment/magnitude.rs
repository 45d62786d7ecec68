//! Values that lie on a number line: bare numbers, percentages and quantities.

use cumulo_model::units::{
    Bandwidth, Bytes, DataPrice, Duration, Money, Power, Quantity, Rate, StoragePrice, TimePrice,
};

/// Only a quantity has a reason to give for refusing a text.
type Reader = fn(&str) -> Result<f64, Option<String>>;

fn quantity<Q: Quantity>(text: &str) -> Result<f64, Option<String>> {
    Q::parse(text).map(Q::value).map_err(Some)
}

fn number(text: &str) -> Result<f64, Option<String>> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite()).ok_or(None)
}

const READERS: [Reader; 11] = [
    number,
    |text| if text == "0" { Ok(0.0) } else { number(text.strip_suffix('%').ok_or(None)?) },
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
    READERS.iter().find_map(|read| texts.iter().map(|text| read(text).ok()).collect())
}

/// What is wrong with a text that is of no kind, taken as a quantity of the kind of another.
pub(super) fn misspelling(texts: &[&str]) -> Option<String> {
    let wrong = texts.iter().find(|text| magnitudes(&[text]).is_none())?;
    let fits = |read: &&Reader| texts.iter().any(|text| number(text).is_err() && read(text).is_ok());
    READERS.iter().find(fits)?(wrong).err()?
}

/// What stands before and after the number of a quantity: `$` and `/h`.
pub(super) fn unit_of(text: &str) -> (&str, &str) {
    let (before, rest) = text.split_at(usize::from(text.starts_with('$')));
    let is_number =
        |&end: &usize| rest.get(..end).is_some_and(|digits| digits.trim_start().parse::<f64>().is_ok());
    (before, &rest[(0..=rest.len().min(64)).rfind(is_number).unwrap_or(0)..])
}
