//! Whether a query can run over two shares of its table's rows, and what the two results then hold.

use cumulo_model::hybrid::estimate::{COMPUTED_WIDTH, Shape};
use sqlparser::ast::{DuplicateTreatment, Function, FunctionArguments, Query, SetExpr};

/// What one side returns before the merge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::hybrid) struct Partial {
    /// The bytes that it has whatever its share: every group, or the first rows up to a limit.
    pub fixed_bytes: f64,
    /// The bytes that the two sides have between them.
    pub shared_bytes: f64,
    /// Whether the merge has to look at them. Unsorted rows are only passed on.
    pub is_combined: bool,
}

/// What the analysis of a statement has met so far.
#[derive(Debug, Default)]
pub(super) struct Mergeability {
    selects: usize,
    /// Whether anything needs all rows in one place.
    is_holistic: bool,
    /// The sums and counts that its aggregates carry.
    states: usize,
    partial: Option<Partial>,
}

/// The clauses of a block that reads one table.
pub(super) struct Scan {
    /// The rows that pass its filters, at the width of its select list.
    pub rows: Shape,
    /// With aggregates: the groups before HAVING, at the width of their keys.
    pub groups: Option<Shape>,
    pub is_ordered: bool,
    pub limit: f64,
}

impl Mergeability {
    /// A call of an aggregate, or of a function of the user's, which may be one.
    pub fn note_aggregate(&mut self, name: &str, function: &Function) {
        let is_plain = matches!(&function.args, FunctionArguments::List(list)
            if list.duplicate_treatment != Some(DuplicateTreatment::Distinct));
        match name {
            "sum" | "count" | "count_big" | "min" | "max" if is_plain => self.states += 1,
            "avg" if is_plain => self.states += 2,
            _ => self.is_holistic = true,
        }
    }

    /// A SELECT has been read. `scan` is `None` unless it has one table, and no window or DISTINCT.
    pub fn note_select(&mut self, scan: Option<Scan>) {
        self.selects += 1;
        self.partial = scan.map(|Scan { rows, groups, is_ordered, limit }| match groups {
            Some(groups) => {
                let width = groups.width + COMPUTED_WIDTH * self.states as f64;
                Partial { fixed_bytes: groups.rows * width, shared_bytes: 0.0, is_combined: true }
            }
            None if limit < rows.rows => {
                Partial { fixed_bytes: rows.limited(limit).bytes(), shared_bytes: 0.0, is_combined: true }
            }
            None => Partial { fixed_bytes: 0.0, shared_bytes: rows.bytes(), is_combined: is_ordered },
        });
    }

    /// The partial result of the whole statement, if it has one.
    pub fn of(&self, statement: &Query) -> Option<Partial> {
        let is_one_select = self.selects == 1 && matches!(*statement.body, SetExpr::Select(_));
        self.partial.filter(|_| is_one_select && !self.is_holistic)
    }
}
