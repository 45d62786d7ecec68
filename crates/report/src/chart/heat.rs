//! A grid of shades.

use cumulo_model::units::significant;
use maud::{PreEscaped, html};

use super::canvas::{Anchor, Canvas, MARGIN, fitted, width_of};
use super::{Chart, INK, MUTED};

const SHADES: usize = 24;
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

impl Heat<'_> {
    pub fn draw(&self, mut canvas: Canvas) -> Chart {
        let values =
            || self.rows.iter().flatten().chain(self.beside).copied().filter(|value| value.is_finite());
        let (low, high) =
            (values().reduce(f64::min).unwrap_or(0.0), values().reduce(f64::max).unwrap_or(0.0));
        let step = |value: &f64| {
            value.is_finite().then(|| ((value - low) / (high - low) * (SHADES - 1) as f64).round() as usize)
        };
        let widest =
            |side: &Side| side.names.iter().map(|name| width_of(name)).fold(0.0, f64::max).min(130.0);
        let (left, right) = (MARGIN + 28.0 + widest(&self.y), canvas.width - 82.0);
        let width = (right - left) / self.x.names.len().max(1) as f64;
        let height = ((right - left) / self.rows.len().max(1) as f64)
            .min(40.0)
            .max(130.0 / self.rows.len().max(1) as f64);
        let (top, bottom) = (canvas.top + 4.0, canvas.top + 4.0 + height * self.rows.len() as f64);
        canvas.add(html! { (PreEscaped("<g shape-rendering=\"crispEdges\">")) });
        for (row, values) in self.rows.iter().enumerate() {
            let (mut x, y) = (left, top + height * row as f64);
            for alike in values.chunk_by(|a, b| step(a) == step(b)) {
                let end = x + width * alike.len() as f64;
                canvas.rectangle(
                    (x, end),
                    (y, y + height),
                    &step(&alike[0]).map_or(NO_VALUE.to_owned(), shade),
                    "",
                );
                x = end;
            }
            for (column, value) in values.iter().enumerate().filter(|_| width >= 36.0 && height >= 14.0) {
                let ink = if step(value) > Some(SHADES * 4 / 7) { "#fff" } else { INK };
                let text = if value.is_finite() { significant(*value, 3) } else { "none".to_owned() };
                canvas.text(
                    (left + width * (column as f64 + 0.5), y + height / 2.0),
                    Anchor::Middle,
                    ink,
                    &text,
                );
            }
        }
        let key = (bottom - top).min(160.0) / SHADES as f64;
        for step in 0..SHADES {
            let y = top + key * (SHADES - 1 - step) as f64;
            canvas.rectangle((right + 12.0, right + 24.0), (y, y + key), &shade(step), "");
        }
        canvas.add(html! { (PreEscaped("</g>")) });
        for (value, y) in [(high, top + 6.0), (low, top + key * SHADES as f64 - 6.0)] {
            canvas.text((right + 29.0, y), Anchor::Start, MUTED, &significant(value, 3));
        }
        for (row, name) in self.y.names.iter().enumerate().step_by((16.0 / height).ceil() as usize) {
            canvas.text(
                (left - 8.0, top + height * (row as f64 + 0.5)),
                Anchor::End,
                MUTED,
                &fitted(name, 130.0),
            );
        }
        for (column, name) in
            self.x.names.iter().enumerate().step_by(((widest(&self.x) + 10.0) / width).ceil() as usize)
        {
            canvas.text(
                (left + width * (column as f64 + 0.5), bottom + 14.0),
                Anchor::Middle,
                MUTED,
                &fitted(name, 130.0),
            );
        }
        canvas.upright_text(top, bottom, &self.y.label);
        canvas.text(
            ((left + right) / 2.0, bottom + 33.0),
            Anchor::Middle,
            INK,
            &fitted(&self.x.label, right - left),
        );
        canvas.finish(bottom + 50.0)
    }
}
