//! Commas inside numbers, which in brackets end a value.

use cumulo_model::Problem;

use super::node::{Node, Value};
use crate::text::{NO_COMMAS, may_be_one_number};

/// What the commas of one list show.
#[derive(Default)]
pub(super) struct Commas {
    /// A comma has a space after it.
    spaced: bool,
    /// One that cannot be in a number has none.
    tight: bool,
    /// The first that may be in a number, by the position of the item after it.
    doubtful: Option<usize>,
    /// Likewise, where that item has a space of its own, as in `0,5 s`.
    before_unit: Option<usize>,
    /// Likewise, where it starts with a needless zero, as in `1,000`.
    before_zero: Option<usize>,
}

fn plain(node: &Node) -> &str {
    match &node.value {
        Value::Scalar(scalar) if scalar.plain => &scalar.text,
        _ => "",
    }
}

impl Commas {
    /// Notes how the last of `items` is set off from the text `before` it.
    pub fn note(&mut self, before: &str, items: &[Node]) {
        let [.., previous, item] = items else { return };
        let previous = plain(previous);
        let item = plain(item);
        let position = items.len() - 1;
        let is_padded = |text: &str| matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
        if !before.ends_with(',') {
            self.spaced |= before.trim_end_matches(' ').ends_with(',');
        } else if !may_be_one_number(previous, item) || is_padded(previous) {
            self.tight = true;
        } else {
            self.doubtful.get_or_insert(position);
            self.before_unit = self.before_unit.or(item.contains(' ').then_some(position));
            self.before_zero = self.before_zero.or(is_padded(item).then_some(position));
        }
    }

    /// Refuses `[1,5, 2]`, `[0,5 s]` and `[1,000]`, but not `[1,2,3]` or `[0,5 s,10 s]`.
    pub fn check(self, items: &[Node]) -> Result<(), Problem> {
        let inconsistent = self.doubtful.filter(|_| self.spaced).or(self.before_unit.filter(|_| !self.tight));
        let Some(position) = self.before_zero.or(inconsistent) else { return Ok(()) };
        let previous = &items[position - 1];
        let item = &items[position];
        let message = format!("`{},{}` may be one number or two items", plain(previous), plain(item));
        Err(previous
            .problem(message)
            .help(format!("{NO_COMMAS}; between items, put a space after the comma")))
    }
}
