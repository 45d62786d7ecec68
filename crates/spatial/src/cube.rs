//! Cubes, and how they are measured.

use std::ops::Deref;

use smallvec::SmallVec;

/// The values from `min` to `max`, both included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The least.
    pub min: f64,
    /// The greatest.
    pub max: f64,
}

impl Interval {
    /// From `min` to `max`, which is no less.
    pub fn new(min: f64, max: f64) -> Interval {
        Interval { min, max }
    }

    /// The least interval that holds all of `values`, if there are any.
    pub fn around(values: impl IntoIterator<Item = f64>) -> Option<Interval> {
        values.into_iter().map(|value| Interval::new(value, value)).reduce(Interval::union)
    }

    /// From one end to the other.
    pub fn length(self) -> f64 {
        self.max - self.min
    }

    fn union(self, other: Interval) -> Interval {
        Interval::new(self.min.min(other.min), self.max.max(other.max))
    }
}

/// One interval for each attribute: a summary of records, or the range of a query.
#[derive(Clone, Debug, PartialEq)]
pub struct Cube(SmallVec<[Interval; 2]>);

impl Cube {
    /// The cube that holds only `record`.
    pub fn point(record: &[f64]) -> Cube {
        record.iter().map(|&value| Interval::new(value, value)).collect()
    }

    /// The least cube that holds all of `records`, if there are any.
    pub fn around<'a>(records: impl IntoIterator<Item = &'a [f64]>) -> Option<Cube> {
        let mut records = records.into_iter();
        let mut cube = Cube::point(records.next()?);
        for record in records {
            cube.widen(record);
        }
        Some(cube)
    }

    /// Whether `record` lies in it or on its edge.
    #[inline]
    pub fn contains(&self, record: &[f64]) -> bool {
        self.iter().zip(record).all(|(side, &value)| side.min <= value && value <= side.max)
    }

    /// Whether all of `other` lies in it.
    pub fn encloses(&self, other: &Cube) -> bool {
        self.iter().zip(other.iter()).all(|(outer, inner)| outer.min <= inner.min && inner.max <= outer.max)
    }

    /// Whether the two share a point.
    #[inline]
    pub fn meets(&self, other: &Cube) -> bool {
        self.iter().zip(other.iter()).all(|(a, b)| a.min <= b.max && b.min <= a.max)
    }

    /// Grows just enough to hold `record`.
    #[inline]
    pub fn widen(&mut self, record: &[f64]) {
        for (side, &value) in self.0.iter_mut().zip(record) {
            *side = side.union(Interval::new(value, value));
        }
    }

    /// Grows just enough to hold `other`.
    pub fn absorb(&mut self, other: &Cube) {
        for (side, &other) in self.0.iter_mut().zip(other.iter()) {
            *side = side.union(other);
        }
    }
}

impl Deref for Cube {
    type Target = [Interval];

    #[inline]
    fn deref(&self) -> &[Interval] {
        &self.0
    }
}

impl FromIterator<Interval> for Cube {
    fn from_iter<I: IntoIterator<Item = Interval>>(sides: I) -> Cube {
        Cube(sides.into_iter().collect())
    }
}

/// Measures each attribute in units of its whole span, so that no choice depends on the data's units.
///
/// An attribute that never varies is left out: it would make every volume 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Space {
    spans: Vec<f64>,
}

impl Space {
    /// The space in which `domain` has sides of 1.
    pub fn new(domain: &Cube) -> Space {
        Space { spans: domain.iter().map(|side| side.length()).collect() }
    }

    /// The number of attributes.
    pub fn attributes(&self) -> usize {
        self.spans.len()
    }

    /// The domain's length along `attribute`, in the data's units.
    pub fn span(&self, attribute: usize) -> f64 {
        self.spans[attribute]
    }

    /// `length` as a share of the attribute's span, or 0 if it has none.
    #[inline]
    pub fn share(&self, attribute: usize, length: f64) -> f64 {
        if self.spans[attribute] > 0.0 { length / self.spans[attribute] } else { 0.0 }
    }

    /// The product of the cube's sides.
    pub fn volume(&self, cube: &Cube) -> f64 {
        self.measure(cube.iter().copied()).0
    }

    /// The position of the cube that grows least by taking in `addition`: in volume, then, since flat
    /// cubes have none, in the sum of its sides. Of cubes that tie, the smallest wins.
    pub fn least_growth<'a>(&self, cubes: impl Iterator<Item = &'a Cube>, addition: &Cube) -> Option<usize> {
        let growths = cubes.map(|cube| {
            let (volume, edge) = self.measure(cube.iter().copied());
            let grown = self.measure(cube.iter().zip(addition.iter()).map(|(a, &b)| a.union(b)));
            [grown.0 - volume, grown.1 - edge, volume]
        });
        growths.enumerate().reduce(|best, next| if next.1 < best.1 { next } else { best }).map(|best| best.0)
    }

    /// The product and the sum of the sides.
    fn measure(&self, sides: impl Iterator<Item = Interval>) -> (f64, f64) {
        let varying = sides.zip(&self.spans).filter(|&(_, &span)| span > 0.0);
        let shares = varying.map(|(side, span)| side.length() / span);
        shares.fold((1.0, 0.0), |(volume, edge), share| (volume * share, edge + share))
    }
}
