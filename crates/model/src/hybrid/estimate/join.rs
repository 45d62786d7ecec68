//! Scans and joins: the FROM and WHERE of one query block.

use std::ops::{BitOr, Range};

use super::{Operators, Shape, Test};

/// Some of a block's inputs, by position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InputSet(u128);

impl InputSet {
    /// The most inputs that a block may have.
    pub const CAPACITY: usize = u128::BITS as usize;

    /// Just this input.
    pub fn only(position: usize) -> InputSet {
        InputSet(1 << position)
    }

    /// These inputs.
    pub fn of(positions: Range<usize>) -> InputSet {
        positions.map(InputSet::only).fold(InputSet::default(), BitOr::bitor)
    }

    /// Whether it holds no input.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether all its inputs are in `other`.
    pub fn within(self, other: InputSet) -> bool {
        self.0 & !other.0 == 0
    }
}

impl BitOr for InputSet {
    type Output = InputSet;

    fn bitor(self, other: InputSet) -> InputSet {
        InputSet(self.0 | other.0)
    }
}

/// Whose unmatched rows survive when an input is joined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outer {
    /// Those of the inputs before it.
    pub left: bool,
    /// Its own.
    pub right: bool,
}

/// A table or subquery in FROM.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Input {
    /// All its rows, at the width of the columns that the block reads.
    pub shape: Shape,
    /// The kind of its join.
    pub outer: Outer,
}

/// A test, with the inputs that must have been joined before it applies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Condition {
    /// With one input it is a filter of that input's scan; with none, of the first scan.
    pub inputs: InputSet,
    /// What must hold.
    pub test: Test,
}

impl Operators {
    /// Scans the inputs and joins them in order, except that one which a condition connects to those
    /// already joined goes before any that would make a cross product.
    pub fn scan_and_join(&mut self, inputs: &[Input], conditions: &[Condition]) -> Shape {
        let mut pending = conditions.to_vec();
        let mut waiting = Vec::with_capacity(inputs.len());
        for (position, input) in inputs.iter().enumerate() {
            let set = InputSet::only(position);
            let scanned = self.apply(&[input.shape], input.shape.filtered(take_tests(&mut pending, set)));
            waiting.push((set, scanned, input.outer));
        }
        if waiting.is_empty() {
            return Shape { rows: 1.0, width: 0.0 };
        }
        let (mut joined, mut left, _) = waiting.remove(0);
        while !waiting.is_empty() {
            let connected = |set| pending.iter().any(|condition| condition.inputs.within(joined | set));
            let next = waiting.iter().position(|&(set, ..)| connected(set)).unwrap_or(0);
            let (set, right, outer) = waiting.remove(next);
            joined = joined | set;
            let product = Shape { rows: left.rows * right.rows, width: left.width + right.width };
            let matched = product.filtered(take_tests(&mut pending, joined));
            let kept = |survives: bool, side: Shape| if survives { side.rows } else { 0.0 };
            let rows = matched.rows.max(kept(outer.left, left)).max(kept(outer.right, right));
            left = self.apply(&[left, right], Shape { rows, ..matched });
        }
        left
    }
}

/// Removes the conditions that `available` inputs decide.
fn take_tests(pending: &mut Vec<Condition>, available: InputSet) -> impl Iterator<Item = Test> {
    pending
        .extract_if(.., move |condition| condition.inputs.within(available))
        .map(|condition| condition.test)
}
