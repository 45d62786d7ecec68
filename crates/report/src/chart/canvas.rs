//! An SVG image that stands alone or inside a page.

use maud::{Markup, PreEscaped, html};

use super::{Chart, INK, MUTED};
use crate::document::plain;

const FONT: &str = "Helvetica, Arial, 'Liberation Sans', sans-serif";
pub(crate) const MARGIN: f64 = 12.0;

/// A coordinate, to a tenth of a pixel.
pub(crate) fn px(value: f64) -> f64 {
    (value * 10.0).round() / 10.0 + 0.0
}

/// About how many pixels wide the text is, in the usual size.
pub(crate) fn width_of(text: &str) -> f64 {
    let width = |character: char| match character {
        'i' | 'j' | 'l' | 't' | 'f' | 'r' | ' ' | '.' | ',' | ':' | '/' | '(' | ')' | '-' => 3.8,
        'm' | 'w' | '%' | 'A'..='Z' => 9.0,
        '\u{1100}'.. => 12.0,
        _ => 6.7,
    };
    plain(text).chars().map(width).sum()
}

/// The text, with its middle left out if it is wider than `room`.
pub(crate) fn fitted(text: &str, room: f64) -> String {
    let width = width_of(text);
    if width <= room {
        return text.to_owned();
    }
    let characters: Vec<char> = text.chars().collect();
    let kept = (characters.len() as f64 * (room - 12.0) / width / 2.0) as usize;
    characters[..kept].iter().chain(&['…']).chain(&characters[characters.len() - kept..]).collect()
}

/// Which end of a text stands at its position.
#[derive(Clone, Copy)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
}

/// Shapes in the order drawn. `top` is where the next part of the heading, or the plot, may begin.
pub(crate) struct Canvas {
    pub width: f64,
    pub top: f64,
    title: String,
    body: String,
}

impl Canvas {
    /// Starts with a title and, unless it is empty, a line under it.
    pub fn new(width: f64, title: &str, subtitle: &str) -> Canvas {
        let whole = if subtitle.is_empty() { title.to_owned() } else { format!("{title}: {subtitle}") };
        let mut canvas = Canvas { width, top: 36.0, title: whole, body: String::new() };
        let room = width - 2.0 * MARGIN;
        let title = fitted(title, room * 0.8);
        canvas.add(html! { text x=(MARGIN) y="22" font-size="14" font-weight="bold" { (plain(&title)) } });
        if !subtitle.is_empty() {
            canvas.add(html! { text x=(MARGIN) y="39" fill=(MUTED) { (plain(&fitted(subtitle, room))) } });
            canvas.top += 16.0;
        }
        canvas
    }

    pub fn add(&mut self, shape: Markup) {
        self.body += &shape.0;
    }

    /// Draws within a group that a page's script can find by its class.
    pub fn group<T>(&mut self, class: &str, draw: impl FnOnce(&mut Canvas) -> T) -> T {
        self.body += &format!("<g class=\"{class}\">");
        let drawn = draw(self);
        self.body += "</g>";
        drawn
    }

    /// Text whose middle is at height `y`.
    pub fn text(&mut self, (x, y): (f64, f64), anchor: Anchor, colour: &str, text: &str) {
        let anchor = match anchor {
            Anchor::Start => None,
            Anchor::Middle => Some("middle"),
            Anchor::End => Some("end"),
        };
        self.add(
            html! { text x=(px(x)) y=(px(y + 4.0)) text-anchor=[anchor] fill=(colour) { (plain(text)) } },
        );
    }

    /// Text that may lie on a plot's lines, and stays legible there.
    pub fn label(&mut self, place: (f64, f64), anchor: Anchor, colour: &str, text: &str) {
        self.body += r##"<g stroke="#fff" stroke-width="3" paint-order="stroke">"##;
        self.text(place, anchor, colour, text);
        self.body += "</g>";
    }

    /// The label of a vertical axis that runs from `top` to `bottom`.
    pub fn upright_text(&mut self, top: f64, bottom: f64, text: &str) {
        let place = format!("translate({} {}) rotate(-90)", MARGIN + 9.0, px((top + bottom) / 2.0));
        self.add(html! { text transform=(place) text-anchor="middle" { (plain(&fitted(text, bottom - top + 50.0))) } });
    }

    pub fn line(&mut self, from: (f64, f64), to: (f64, f64), colour: &str) {
        self.add(
            html! { line x1=(px(from.0)) y1=(px(from.1)) x2=(px(to.0)) y2=(px(to.1)) stroke=(colour) {} },
        );
    }

    /// A line with a cap at each end, unless it has no length.
    pub fn error_bar(&mut self, from: (f64, f64), to: (f64, f64), colour: &str) {
        if from != to {
            self.line(from, to, colour);
            let (dx, dy) = if from.0 == to.0 { (3.5, 0.0) } else { (0.0, 3.5) };
            for (x, y) in [from, to] {
                self.line((x - dx, y - dy), (x + dx, y + dy), colour);
            }
        }
    }

    /// A filled rectangle between two x and two y, with a tip for the pointer unless that is empty.
    pub fn rectangle(&mut self, x: (f64, f64), y: (f64, f64), fill: &str, tip: &str) {
        let left = px(x.0.min(x.1));
        let top = px(y.0.min(y.1));
        let width = px(px(x.0.max(x.1)) - left);
        let height = px(px(y.0.max(y.1)) - top);
        self.add(html! {
            rect x=(left) y=(top) width=(width) height=(height) fill=(fill) {
                @if !tip.is_empty() { title { (plain(tip)) } }
            }
        });
    }

    /// Adds a legend to the heading. `key` draws the mark of an entry around a point.
    pub fn legend(&mut self, names: &[&str], key: impl Fn(&mut Canvas, usize, (f64, f64))) {
        const MAX_CHARACTERS: usize = 24;
        let mut x = MARGIN;
        for (position, name) in names.iter().enumerate().take(MAX_CHARACTERS + 1) {
            let name = if position < MAX_CHARACTERS {
                fitted(name, 230.0)
            } else {
                format!("and {} more", names.len() - MAX_CHARACTERS)
            };
            let width = 22.0 + width_of(&name);
            if x + width > self.width - MARGIN {
                x = MARGIN;
                self.top += 18.0;
            }
            if position < MAX_CHARACTERS {
                key(self, position, (x + 8.0, self.top + 6.0));
            }
            self.text((x + 21.0, self.top + 6.0), Anchor::Start, INK, &name);
            x += width + 14.0;
        }
        self.top += 22.0;
    }

    pub fn finish(self, height: f64) -> Chart {
        let width = self.width;
        let height = height.ceil();
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
                role="img" aria-label=(plain(&self.title)) font-family=(FONT) font-size="12" fill=(INK) {
                rect width="100%" height="100%" fill="#fff" {}
                (PreEscaped(&self.body))
            }
        };
        Chart { title: self.title, svg, wide: width > super::NARROW, zooms: false }
    }
}
