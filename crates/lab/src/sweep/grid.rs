//! What a sweep varies: its axes, and the variants that are their cross product.

use serde::{Deserialize, Serialize};

/// An override, as `--set` would give it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    /// The place in the scenario.
    pub path: String,
    /// The value, as one line of YAML.
    pub value: String,
}

/// One value of an axis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    /// Its cell in CSV files: the value itself, or a named variant's name.
    pub label: String,
    /// What charts and sentences call it.
    pub title: String,
    /// What it sets.
    pub settings: Vec<Setting>,
}

/// One thing that is varied.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// Its column in CSV files: a path, or the name of a set of named variants.
    pub name: String,
    /// What charts and sentences call it.
    pub title: String,
    /// Its values, of which there is at least one.
    pub levels: Vec<Level>,
    /// Each level's place on a number line, if they are all numbers or quantities of one kind.
    pub numbers: Option<Vec<f64>>,
}

/// The cross product. Variants are numbered from 0, with the last axis changing fastest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Grid {
    /// The axes, in the order written.
    pub axes: Vec<Axis>,
}

impl Grid {
    /// How many variants there are.
    pub fn size(&self) -> usize {
        self.stride_from(0)
    }

    fn stride_from(&self, axis: usize) -> usize {
        self.axes[axis..].iter().fold(1, |size, axis| size.saturating_mul(axis.levels.len()))
    }

    /// The position of the variant's level on this axis.
    pub fn position(&self, variant: usize, axis: usize) -> usize {
        variant / self.stride_from(axis + 1) % self.axes[axis].levels.len()
    }

    /// The variant's level on this axis.
    pub fn level(&self, variant: usize, axis: usize) -> &Level {
        &self.axes[axis].levels[self.position(variant, axis)]
    }

    /// The variant that differs only in having this position on this axis.
    pub fn moved(&self, variant: usize, axis: usize, position: usize) -> usize {
        let stride = self.stride_from(axis + 1);
        variant - self.position(variant, axis) * stride + position * stride
    }

    /// Every variant that differs from this one at most on the `free` axes.
    pub fn spread(&self, variant: usize, free: &[usize]) -> Vec<usize> {
        free.iter().fold(vec![variant], |variants, &axis| {
            let along =
                |variant| (0..self.axes[axis].levels.len()).map(move |at| self.moved(variant, axis, at));
            variants.into_iter().flat_map(along).collect()
        })
    }

    /// The axes that are not among these.
    pub fn other_axes(&self, taken: &[usize]) -> Vec<usize> {
        (0..self.axes.len()).filter(|axis| !taken.contains(axis)).collect()
    }

    /// The variant's levels on these axes, in words: "scheduler heft, small.count 4". An axis with one level
    /// tells nothing apart, and is left out.
    pub fn describe(&self, variant: usize, axes: &[usize]) -> String {
        let varied = axes.iter().filter(|&&axis| self.axes[axis].levels.len() > 1);
        let phrase = |&axis: &usize| format!("{} {}", self.axes[axis].title, self.level(variant, axis).title);
        varied.map(phrase).collect::<Vec<_>>().join(", ")
    }
}
