//! Points and commas in the numbers of a file whose cells are not separated by commas.
//!
//! `2,5` and `0.125` have one reading. `1,200` and `1.200` have two, unless the file's other numbers show
//! which mark it uses for decimals.

use std::borrow::Cow;

use cumulo_model::Problem;

use crate::text::NO_COMMAS;

/// What may stand before a number's digits: a sign or a currency.
const LEADERS: &str = "+-$USD ";

/// The point or comma within a number.
struct Mark {
    sign: char,
    /// Whether it may as well group thousands.
    is_ambiguous: bool,
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// `text` after the exponent that it starts with, if any.
fn after_exponent(text: &str) -> &str {
    let Some(exponent) = text.strip_prefix(['e', 'E']) else { return text };
    match split_digits(exponent.trim_start_matches(['+', '-'])) {
        ("", _) => text,
        (_, rest) => rest,
    }
}

/// The digits of a cell like `12 ms` or `$0,10/GB`, and its unit: `ms`, `$/GB`. A date or a name has none.
pub(crate) fn split_number(cell: &str) -> Option<(&str, String)> {
    let number = cell.trim_start_matches(|next| LEADERS.contains(next));
    let rest = number.trim_start_matches(|next: char| next.is_ascii_digit() || matches!(next, '.' | ','));
    let unit = after_exponent(rest);
    let digits = &number[..number.len() - unit.len()];
    let is_unit = unit.trim().chars().all(|next| next.is_alphabetic() || "/$%".contains(next));
    if !is_unit || !digits.contains(|next: char| next.is_ascii_digit()) {
        return None;
    }
    let leader = &cell[..cell.len() - number.len()];
    Some((digits, format!("{}{}", leader.trim(), unit.trim())))
}

/// The one mark in a number that may have a unit, and the text after its digits.
fn mark_of(cell: &str) -> Option<(Mark, &str)> {
    let (whole, rest) = split_digits(cell.trim_start_matches(|next| LEADERS.contains(next)));
    let sign = rest.chars().next().filter(|sign| matches!(sign, '.' | ','))?;
    let (fraction, rest) = split_digits(&rest[1..]);
    if fraction.is_empty() || rest.contains(['.', ',']) {
        return None;
    }
    let is_ambiguous = (1..=3).contains(&whole.len())
        && !whole.starts_with('0')
        && fraction.len() == 3
        && after_exponent(rest) == rest;
    Some((Mark { sign, is_ambiguous }, rest))
}

/// The decimal mark of a file, if some of its `cells` show one and none shows the other.
pub(crate) fn decimal_mark<'a>(cells: impl Iterator<Item = &'a str>) -> Option<char> {
    let mut found = None;
    for cell in cells {
        let cell = cell.trim().trim_matches('"');
        let Some((Mark { sign, is_ambiguous: false }, rest)) = mark_of(cell) else { continue };
        let is_number = rest.is_empty() || split_number(cell).is_some();
        if is_number && *found.get_or_insert(sign) != sign {
            return None;
        }
    }
    found
}

/// `cell` with a point as its decimal mark. `mark_of_file` is asked only if that matters.
pub(crate) fn with_point(
    cell: &str,
    mark_of_file: impl FnOnce() -> Option<char>,
) -> Result<Cow<'_, str>, Problem> {
    match mark_of(cell) {
        Some((Mark { sign, is_ambiguous: true }, _)) if mark_of_file() != Some(sign) => {
            let name = if sign == '.' { "point" } else { "comma" };
            let message = format!(
                "the {name} in `{cell}` may mark decimals or thousands, and the file's other numbers do not settle it"
            );
            Err(Problem::new(message)
                .help("write thousands without a separator, and all decimals with one mark; a fourth decimal settles it"))
        }
        Some((Mark { sign: ',', .. }, _)) => Ok(cell.replace(',', ".").into()),
        _ => without_comma(cell).map(Cow::Borrowed),
    }
}

/// Refuses a number with a comma that is no decimal mark.
pub(crate) fn without_comma(cell: &str) -> Result<&str, Problem> {
    if cell.contains(',') {
        return Err(Problem::new(format!("the comma in `{cell}` is ambiguous")).help(NO_COMMAS));
    }
    Ok(cell)
}
