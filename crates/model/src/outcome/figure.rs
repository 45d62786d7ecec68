//! Charts as data. Whoever makes one keeps it to a few thousand marks.

/// An axis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis {
    /// What it measures, with the unit: "latency (s)".
    pub label: String,
    /// Whether it is logarithmic. Values of 0 and below are then left out.
    pub logarithmic: bool,
}

impl Axis {
    /// A linear axis.
    pub fn linear(label: &str) -> Axis {
        Axis { label: label.to_owned(), logarithmic: false }
    }

    /// A logarithmic axis.
    pub fn logarithmic(label: &str) -> Axis {
        Axis { label: label.to_owned(), logarithmic: true }
    }
}

/// Points that share a name and a colour.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// Its entry in the legend.
    pub name: String,
    /// Each as `(x, y)`.
    pub points: Vec<(f64, f64)>,
}

/// An outline on a scatter plot.
#[derive(Clone, Debug, PartialEq)]
pub struct Rectangle {
    /// The position of the series whose colour it takes.
    pub series: usize,
    /// Its least and greatest x.
    pub x: (f64, f64),
    /// Its least and greatest y.
    pub y: (f64, f64),
}

/// What a figure draws.
#[derive(Clone, Debug, PartialEq)]
pub enum Plot {
    /// Points joined by straight lines.
    Lines(Vec<Series>),
    /// Each value holds until the next point.
    Steps(Vec<Series>),
    /// One named bar for each value.
    Bars(Vec<(String, f64)>),
    /// Loose points, and outlines around them.
    Scatter(Vec<Series>, Vec<Rectangle>),
    /// Rows of values, top to bottom, shown as shades.
    Matrix(Vec<Vec<f64>>),
}

/// A chart in a run's report.
#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    /// Its heading.
    pub title: String,
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// The marks.
    pub plot: Plot,
}
