//! Lines, steps and points between two scales.

use cumulo_lab::stats::Estimate;
use maud::html;

use super::canvas::{Anchor, Canvas, MARGIN, fitted, px, width_of};
use super::{ANSWER, Chart, INK, MUTED, Scale, colour};
use crate::document::plain;

const PLOT_HEIGHT: f64 = 220.0;
/// A line of more points than this has no marks on it.
const MAX_MARKS: usize = 30;

/// A point, with its error bars.
#[derive(Clone, Debug, Default)]
pub(crate) struct Point {
    pub x: f64,
    pub y: f64,
    pub x_span: Option<(f64, f64)>,
    pub y_span: Option<(f64, f64)>,
    /// Shown under the pointer.
    pub tip: String,
    /// Written beside it where there is room.
    pub label: String,
    /// Whether it gets the ring of a goal's answer.
    pub is_answer: bool,
}

impl Point {
    pub fn breadth(&self) -> Estimate {
        Estimate { value: self.x, interval: self.x_span }
    }

    pub fn height(&self) -> Estimate {
        Estimate { value: self.y, interval: self.y_span }
    }
}

/// How the points of a trace are joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Join {
    None,
    Straight,
    Steps,
    /// Grey rings on dashed steps, which belong to no series.
    Frontier,
}

/// Points that share a name. One that a scale cannot show breaks the line.
#[derive(Clone, Debug)]
pub(crate) struct Trace {
    pub name: String,
    pub join: Join,
    pub points: Vec<Point>,
}

/// A chart with two scales.
pub(crate) struct Plane<'a> {
    pub x: Scale,
    pub y: Scale,
    pub traces: &'a [Trace],
    pub outlines: &'a [cumulo_model::outcome::Rectangle],
}

/// Shapes tell series apart in print, where colours may not.
fn shape(canvas: &mut Canvas, series: usize, (x, y): (f64, f64), size: f64, tip: &str) {
    let x = px(x);
    let y = px(y);
    let fill = colour(series);
    let r = size;
    let d = size * 2.0;
    let outline = match series % 5 {
        0 => format!("m-{r} 0a{r} {r} 0 1 0 {d} 0a{r} {r} 0 1 0-{d} 0"),
        1 => format!("m-{r}-{r}h{d}v{d}h-{d}"),
        2 => format!("m0-{r}l{r} {d}h-{d}"),
        3 => format!("m0-{r}l{r} {r}l-{r} {r}l-{r}-{r}"),
        _ => format!("m0 {r}l{r}-{d}h-{d}"),
    };
    canvas.add(html! {
        path d={ "M" (x) " " (y) (outline) "z" } fill=(fill) { @if !tip.is_empty() { title { (plain(tip)) } } }
    });
}

fn stroke(canvas: &mut Canvas, series: usize, join: Join, path: &str) {
    let (colour, dashes) = match join {
        Join::None => return,
        Join::Frontier => (MUTED, Some("4 3")),
        _ => (colour(series), (series >= super::COLOURS.len()).then_some("6 2")),
    };
    canvas.add(html! {
        path d=(path) fill="none" stroke=(colour) stroke-width="1.6" stroke-linejoin="round" stroke-dasharray=[dashes] {}
    });
}

impl Trace {
    fn mark(&self, canvas: &mut Canvas, series: usize, (x, y): (f64, f64), size: f64, tip: &str) {
        match self.join {
            Join::Frontier => canvas
                .add(html! { circle cx=(px(x)) cy=(px(y)) r=(size + 3.0) fill="none" stroke=(MUTED) {} }),
            Join::Straight if self.points.len() > MAX_MARKS => {}
            Join::Steps => {}
            Join::Straight | Join::None => shape(canvas, series, (x, y), size, tip),
        }
    }
}

impl Plane<'_> {
    pub fn draw(mut self, mut canvas: Canvas) -> Chart {
        if self.traces.len() > 1 {
            let names: Vec<&str> = self.traces.iter().map(|trace| trace.name.as_str()).collect();
            canvas.legend(&names, |canvas, series, (x, y)| {
                stroke(canvas, series, self.traces[series].join, &format!("M{} {}h18", px(x - 9.0), px(y)));
                self.traces[series].mark(canvas, series, (x, y), 4.0, "");
            });
        }
        if !self.x.rules.is_empty() {
            canvas.top += 10.0;
        }
        let left = MARGIN + 28.0 + self.y.tick_width();
        let right = canvas.width - 2.0 * MARGIN;
        let top = canvas.top + 8.0;
        let bottom = canvas.top + 8.0 + PLOT_HEIGHT;
        self.x.pixels = (left, right);
        self.y.pixels = (bottom, top);
        self.y.draw_beside(&mut canvas, left, right);
        let height = self.x.draw_below(&mut canvas, top, bottom);
        self.x.draw_upright_rules(&mut canvas, top, bottom);
        self.y.draw_level_rules(&mut canvas, left, right);
        for outline in self.outlines {
            let x = [outline.x.0, outline.x.1].map(|x| px(self.x.at(x)));
            let y = [outline.y.0, outline.y.1].map(|y| px(self.y.at(y)));
            let path = format!("M{} {}H{}V{}H{}z", x[0], y[0], x[1], y[1], x[0]);
            let colour = colour(outline.series);
            canvas.add(html! { path d=(path) fill=(colour) fill-opacity="0.06" stroke=(colour) {} });
        }
        let crowded = self.traces.iter().map(|trace| trace.points.len()).sum::<usize>() > 300;
        for (series, trace) in self.traces.iter().enumerate() {
            stroke(&mut canvas, series, trace.join, &self.path(trace));
            self.draw_points(&mut canvas, series, trace, if crowded { 1.5 } else { 4.0 });
        }
        self.draw_labels(&mut canvas);
        canvas.finish(height)
    }

    fn place(&self, point: &Point) -> Option<(f64, f64)> {
        (self.x.shows(point.x) && self.y.shows(point.y))
            .then(|| (px(self.x.at(point.x)), px(self.y.at(point.y))))
    }

    fn path(&self, trace: &Trace) -> String {
        let mut path = String::new();
        let mut last = None;
        for place in trace.points.iter().map(|point| self.place(point)) {
            path += &match (last, place) {
                (None, Some((x, y))) => format!("M{x} {y}"),
                (Some(_), Some((x, y))) if place != last && trace.join == Join::Straight => {
                    format!("L{x} {y}")
                }
                (Some(_), Some((x, y))) if place != last => format!("H{x}V{y}"),
                _ => String::new(),
            };
            last = place;
        }
        path
    }

    fn draw_points(&self, canvas: &mut Canvas, series: usize, trace: &Trace, size: f64) {
        for (point, (x, y)) in trace.points.iter().filter_map(|point| Some((point, self.place(point)?))) {
            if let Some((low, high)) = point.y_span {
                canvas.error_bar((x, self.y.at(low)), (x, self.y.at(high)), colour(series));
            }
            if let Some((low, high)) = point.x_span {
                canvas.error_bar((self.x.at(low), y), (self.x.at(high), y), colour(series));
            }
            if point.is_answer {
                canvas.add(html! { circle.answer cx=(x) cy=(y) r="9" fill="none" stroke=(ANSWER) stroke-width="2.5" {} });
            }
            trace.mark(canvas, series, (x, y), size, &point.tip);
        }
    }

    /// Writes each label at the first place around its point where it covers nothing, if there is one.
    fn draw_labels(&self, canvas: &mut Canvas) {
        let placed = || {
            self.traces
                .iter()
                .flat_map(|trace| &trace.points)
                .filter_map(|point| Some((point, self.place(point)?)))
        };
        let mut taken: Vec<(f64, f64, f64)> = placed().map(|(_, (x, y))| (x - 5.0, x + 5.0, y)).collect();
        let answers = placed().filter(|(point, _)| point.is_answer);
        for (point, (x, y)) in
            answers.chain(placed().filter(|(point, _)| !point.is_answer && !point.label.is_empty()))
        {
            let (label, ink, gap) = match (point.is_answer, &*point.label) {
                (true, "") => ("answer".to_owned(), ANSWER, 14.0),
                (true, label) => (format!("answer: {}", fitted(label, 180.0)), ANSWER, 14.0),
                (false, label) => (fitted(label, 230.0), INK, 10.0),
            };
            let width = width_of(&label);
            let is_free = |&(left, y): &(f64, f64)| {
                (self.x.pixels.0..canvas.width - width).contains(&left)
                    && (self.y.pixels.1..self.y.pixels.0 - 5.0).contains(&y)
                    && taken
                        .iter()
                        .all(|&(from, to, at)| left > to || left + width < from || (y - at).abs() > 11.0)
            };
            // A line runs to the sides of its points.
            let is_on_line = point.label.is_empty();
            let upright =
                [y - 19.0, y + 19.0].map(|y| (x - width / 2.0, y)).into_iter().filter(|_| is_on_line);
            let beside = [x + gap, x - gap - width]
                .into_iter()
                .flat_map(|left| [y, y - 12.0, y + 12.0].map(|y| (left, y)));
            if let Some((left, y)) = upright.chain(beside).find(is_free) {
                canvas.label((left, y), Anchor::Start, ink, &label);
                taken.push((left, left + width, y));
            }
        }
    }
}
