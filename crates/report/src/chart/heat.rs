//! A grid of shades.

use cumulo_model::units::significant;
use maud::{PreEscaped, html};

use super::canvas::{Anchor, Canvas, MARGIN, fitted, px, width_of};
use super::scale::extremes;
use super::{ANSWER, Chart, INK, MUTED};

const SHADES: usize = 24;
const WIDEST_NAME: f64 = 130.0;
const NO_VALUE: &str = "#e4e1dc";

/// One side of a heat map.
pub(crate) struct Side {
    pub label: String,
    pub names: Vec<String>,
}

/// Rows of values, top to bottom. A cell without a finite value is grey.
pub(crate) struct Heat<'a> {
    pub x: Side,
    pub y: Side,
    pub rows: &'a [Vec<f64>],
    /// Further values that the shades must cover, so that charts side by side share one scale.
    pub beside: &'a [f64],
    /// The row and column of each cell that answers a goal.
    pub answers: &'a [(usize, usize)],
}

/// From near white to dark blue: lightness alone carries the value.
fn shade(step: usize) -> String {
    let share = step as f64 / (SHADES - 1) as f64;
    let (from, to, share) = match share < 0.5 {
        true => ([244, 249, 254], [98, 168, 212], share * 2.0),
        false => ([98, 168, 212], [8, 48, 107], share * 2.0 - 1.0),
    };
    let [red, green, blue] =
        [0, 1, 2].map(|at| (f64::from(from[at]) + f64::from(to[at] - from[at]) * share) as u8);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

impl Side {
    fn widest(&self) -> f64 {
        self.names.iter().map(|name| width_of(name)).fold(0.0, f64::max).min(WIDEST_NAME)
    }

    /// As many of the names as fit when each needs `room`, with the middles of their cells of size `cell`.
    fn spaced(&self, cell: f64, room: f64) -> impl Iterator<Item = (f64, String)> {
        let names = self.names.iter().enumerate().step_by((room / cell).ceil() as usize);
        names.map(move |(at, name)| (cell * (at as f64 + 0.5), fitted(name, WIDEST_NAME)))
    }
}

/// The values of the lightest and of the darkest shade.
#[derive(Clone, Copy)]
struct Shading {
    low: f64,
    high: f64,
}

impl Shading {
    fn step(self, value: f64) -> Option<usize> {
        let share = (value - self.low) / (self.high - self.low);
        value.is_finite().then(|| (share * (SHADES - 1) as f64).round() as usize)
    }

    fn draw_row(
        self,
        canvas: &mut Canvas,
        values: &[f64],
        (left, top): (f64, f64),
        (width, height): (f64, f64),
    ) {
        let mut x = left;
        for alike in values.chunk_by(|&a, &b| self.step(a) == self.step(b)) {
            let fill = self.step(alike[0]).map_or(NO_VALUE.to_owned(), shade);
            let end = x + width * alike.len() as f64;
            canvas.rectangle((x, end), (top, top + height), &fill, "");
            x = end;
        }
        let has_room_for_text = width >= 36.0 && height >= 14.0;
        if !has_room_for_text {
            return;
        }
        for (column, &value) in values.iter().enumerate() {
            let ink = if self.step(value) > Some(SHADES * 4 / 7) { "#fff" } else { INK };
            let text = if value.is_finite() { significant(value, 3) } else { "none".to_owned() };
            let middle = (left + width * (column as f64 + 0.5), top + height / 2.0);
            canvas.text(middle, Anchor::Middle, ink, &text);
        }
    }

    fn draw_key(self, canvas: &mut Canvas, (left, top): (f64, f64), height: f64) {
        let each = height / SHADES as f64;
        for step in 0..SHADES {
            let y = top + each * (SHADES - 1 - step) as f64;
            canvas.rectangle((left, left + 12.0), (y, y + each), &shade(step), "");
        }
        for (value, y) in [(self.high, top + 6.0), (self.low, top + height - 6.0)] {
            canvas.text((left + 17.0, y), Anchor::Start, MUTED, &significant(value, 3));
        }
    }
}

impl Heat<'_> {
    pub fn draw(&self, mut canvas: Canvas) -> Chart {
        let values = self.rows.iter().flatten().chain(self.beside).copied();
        let (low, high) = extremes(values).unwrap_or_default();
        let shading = Shading { low, high };
        let left = MARGIN + 28.0 + self.y.widest();
        let right = canvas.width - 82.0;
        let columns = self.x.names.len().max(1) as f64;
        let rows = self.rows.len().max(1) as f64;
        let width = (right - left) / columns;
        let height = ((right - left) / rows).min(40.0).max(130.0 / rows);
        let top = canvas.top + 4.0;
        let bottom = canvas.top + 4.0 + height * rows;
        // Without this, pale seams show between the cells.
        canvas.add(PreEscaped("<g shape-rendering=\"crispEdges\">".to_owned()));
        for (row, values) in self.rows.iter().enumerate() {
            shading.draw_row(&mut canvas, values, (left, top + height * row as f64), (width, height));
        }
        shading.draw_key(&mut canvas, (right + 12.0, top), (bottom - top).min(160.0));
        canvas.add(PreEscaped("</g>".to_owned()));
        for &(row, column) in self.answers {
            let x = px(left + width * column as f64);
            let y = px(top + height * row as f64);
            canvas.add(html! {
                rect.answer x=(x) y=(y) width=(px(width)) height=(px(height)) fill="none" stroke=(ANSWER) stroke-width="3" {}
            });
        }
        for (y, name) in self.y.spaced(height, 16.0) {
            canvas.text((left - 8.0, top + y), Anchor::End, MUTED, &name);
        }
        for (x, name) in self.x.spaced(width, self.x.widest() + 10.0) {
            canvas.text((left + x, bottom + 14.0), Anchor::Middle, MUTED, &name);
        }
        canvas.upright_text(top, bottom, &self.y.label);
        let label = fitted(&self.x.label, right - left);
        canvas.text(((left + right) / 2.0, bottom + 33.0), Anchor::Middle, INK, &label);
        canvas.finish(bottom + 50.0)
    }
}
