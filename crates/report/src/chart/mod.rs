//! Charts, as SVG that needs no script and no outside font.

mod bars;
mod canvas;
mod heat;
mod plane;
mod scale;

pub(crate) use bars::{Bar, Bars};
pub(crate) use canvas::{Anchor, Canvas, MARGIN, fitted, px, width_of};
pub(crate) use heat::{Heat, Side};
pub(crate) use plane::{Join, Plane, Point, Trace};
pub(crate) use scale::{Rule, Scale};

/// The width of a chart that shares its row of the page, and of one that does not.
pub(crate) const NARROW: f64 = 520.0;
pub(crate) const WIDE: f64 = 1060.0;

pub(crate) const INK: &str = "#1c2430";
pub(crate) const MUTED: &str = "#5b6675";
pub(crate) const GRID: &str = "#e6e9ee";
/// For a goal's answer, and for its bounds.
pub(crate) const ANSWER: &str = "#00795a";
const BOUND: &str = "#b3261e";
/// For a baseline.
pub(crate) const NEUTRAL: &str = "#aab2bd";

/// Okabe and Ito's colours, which people with any common colour blindness can tell apart. Their yellow
/// is too pale for a line on white, and a grey stands in.
const COLOURS: [&str; 8] =
    ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#222222", "#8c8c8c"];

/// The colour of a series.
pub(crate) fn colour(series: usize) -> &'static str {
    COLOURS[series % COLOURS.len()]
}

/// A finished chart.
#[derive(Clone, Debug)]
pub(crate) struct Chart {
    pub title: String,
    pub svg: maud::Markup,
    pub wide: bool,
    /// Whether it has the marks by which a page's script zooms its time axis.
    pub zooms: bool,
}
