//! From values to pixels, with round numbers along the way.

use cumulo_model::units::significant;
use libm::{exp10, log10};
use maud::html;

use super::canvas::{Anchor, Canvas, fitted, px, width_of};
use super::{BOUND, GRID, INK, MUTED};

/// A bound, which is drawn across a plot.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub value: f64,
    pub label: String,
}

/// An axis of a chart.
#[derive(Clone, Debug)]
pub(crate) struct Scale {
    pub label: String,
    logarithmic: bool,
    /// The ends, as logarithms if the scale is logarithmic.
    ends: (f64, f64),
    ticks: Vec<(f64, String)>,
    /// The pixels of the ends.
    pub pixels: (f64, f64),
    pub rules: Vec<Rule>,
}

/// The least and the greatest of the finite values.
pub(super) fn extremes(values: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    values
        .filter(|value| value.is_finite())
        .map(|value| (value, value))
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

fn tick(value: f64) -> (f64, String) {
    let text = significant(value, 9);
    (value, if text.len() > 8 { format!("{:e}", text.parse().unwrap_or(value)) } else { text })
}

/// 1, 2 or 5 times a power of ten, which cuts `length` into about `parts`.
fn round_step(length: f64, parts: f64) -> f64 {
    let power = exp10(log10(length / parts).floor());
    power * [1.0, 2.0, 5.0].into_iter().find(|step| step * power * parts >= length).unwrap_or(10.0)
}

impl Scale {
    fn new(label: &str, logarithmic: bool, ends: (f64, f64), ticks: Vec<(f64, String)>) -> Scale {
        Scale { label: label.to_owned(), logarithmic, ends, ticks, pixels: (0.0, 1.0), rules: Vec::new() }
    }

    /// A linear scale that holds the values and ends on round numbers.
    pub fn linear(label: &str, values: impl Iterator<Item = f64>) -> Scale {
        let (low, high) = match extremes(values).unwrap_or_default() {
            (0.0, 0.0) => (0.0, 1.0),
            (low, high) if high - low <= 1e-7 * high.abs() => {
                (low - low.abs() / 2.0, high + high.abs() / 2.0)
            }
            ends => ends,
        };
        let step = round_step(high - low, 6.0);
        let first = (low / step + 1e-9).floor();
        let last = (high / step - 1e-9).ceil();
        let ticks = (first as i64..=last as i64).take(20).map(|count| tick(count as f64 * step)).collect();
        Scale::new(label, false, (first * step, last * step), ticks)
    }

    /// A linear scale from 0 to exactly `end`.
    pub fn until(label: &str, end: f64) -> Scale {
        let end = if end > 0.0 { end } else { 1.0 };
        let step = round_step(end, 10.0);
        let ticks = (0..=(end / step + 1e-9) as u32).map(|count| tick(f64::from(count) * step)).collect();
        Scale::new(label, false, (0.0, end), ticks)
    }

    /// A logarithmic scale that holds those of the values that are above 0.
    pub fn logarithmic(label: &str, values: impl Iterator<Item = f64>) -> Scale {
        let (low, high) = extremes(values.map(log10)).unwrap_or_default();
        let first = low.floor();
        let last = high.ceil().max(low.floor() + 1.0);
        let multiples: &[f64] = if last - first <= 2.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let decades = (first as i32..last as i32).step_by(((last - first) / 8.0).ceil() as usize);
        let ticks = decades
            .flat_map(|power| multiples.iter().map(move |multiple| multiple * exp10(f64::from(power))));
        Scale::new(label, true, (first, last), ticks.chain([exp10(last)]).map(tick).collect())
    }

    /// A scale whose ticks are these values under their own names. It is logarithmic if they grow by factors.
    pub fn of_levels(label: &str, mut ticks: Vec<(f64, String)>) -> Scale {
        ticks.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (low, high) = extremes(ticks.iter().map(|tick| tick.0)).unwrap_or_default();
        let median = (ticks[(ticks.len() - 1) / 2].0 + ticks[ticks.len() / 2].0) / 2.0;
        let logarithmic =
            low > 0.0 && high >= 8.0 * low && median - libm::sqrt(low * high) < (low + high) / 2.0 - median;
        let (low, high) = if logarithmic { (log10(low), log10(high)) } else { (low, high) };
        let spare = if high > low { (high - low) * 0.06 } else { 1.0 };
        let label = if logarithmic { format!("{label} (log scale)") } else { label.to_owned() };
        Scale::new(&label, logarithmic, (low - spare, high + spare), ticks)
    }

    /// Whether the value has a place on the scale.
    pub fn shows(&self, value: f64) -> bool {
        value.is_finite() && (value > 0.0 || !self.logarithmic)
    }

    /// The pixel of a value, kept within the ends.
    pub fn at(&self, value: f64) -> f64 {
        let value = if self.logarithmic { log10(value.max(f64::MIN_POSITIVE)) } else { value };
        let share = ((value - self.ends.0) / (self.ends.1 - self.ends.0)).clamp(0.0, 1.0);
        self.pixels.0 + share * (self.pixels.1 - self.pixels.0)
    }

    /// The width of the widest tick's text.
    pub fn tick_width(&self) -> f64 {
        self.ticks.iter().map(|(_, text)| width_of(text)).fold(0.0, f64::max)
    }

    /// Draws the scale under a plot that runs from `top` to `bottom`. Returns the height of the whole chart.
    pub fn draw_below(&self, canvas: &mut Canvas, top: f64, bottom: f64) -> f64 {
        let mut free_from = f64::MIN;
        for (value, text) in &self.ticks {
            let x = self.at(*value);
            let half = width_of(text) / 2.0;
            if x - half >= free_from {
                canvas.line((x, top), (x, bottom + 4.0), GRID);
                canvas.text((x.min(canvas.width - half - 2.0), bottom + 14.0), Anchor::Middle, MUTED, text);
                free_from = x + half + 10.0;
            }
        }
        canvas.line((self.pixels.0, bottom), (self.pixels.1, bottom), MUTED);
        let middle = (self.pixels.0 + self.pixels.1) / 2.0;
        let room = 2.0 * middle.min(canvas.width - middle);
        canvas.text((middle, bottom + 33.0), Anchor::Middle, INK, &fitted(&self.label, room));
        bottom + 50.0
    }

    fn draw_rules(&self, canvas: &mut Canvas, place: impl Fn(f64, f64) -> (String, (f64, f64))) {
        for rule in self.rules.iter().filter(|rule| self.shows(rule.value)) {
            let (path, label) = place(px(self.at(rule.value)), width_of(&rule.label));
            canvas.add(
                html! { path.bound d=(path) stroke=(BOUND) stroke-width="1.4" stroke-dasharray="6 3" {} },
            );
            canvas.label(label, Anchor::Middle, BOUND, &rule.label);
        }
    }

    /// Draws the rules of a scale that lies under a plot, with their labels above `top`.
    pub fn draw_upright_rules(&self, canvas: &mut Canvas, top: f64, bottom: f64) {
        let right = canvas.width - 2.0;
        self.draw_rules(canvas, |x, width| {
            (format!("M{x} {top}V{bottom}"), (x.min(right - width / 2.0), top - 8.0))
        });
    }

    /// Draws the rules of a scale that stands beside a plot.
    pub fn draw_level_rules(&self, canvas: &mut Canvas, left: f64, right: f64) {
        self.draw_rules(canvas, |y, width| {
            (format!("M{} {y}H{right}", px(left)), (left + 4.0 + width / 2.0, y - 9.0))
        });
    }

    /// Draws the scale beside a plot that runs from `left` to `right`.
    pub fn draw_beside(&self, canvas: &mut Canvas, left: f64, right: f64) {
        for (value, text) in &self.ticks {
            canvas.line((left - 4.0, self.at(*value)), (right, self.at(*value)), GRID);
            canvas.text((left - 8.0, self.at(*value)), Anchor::End, MUTED, text);
        }
        canvas.upright_text(self.pixels.1, self.pixels.0, &self.label);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(scale: &Scale) -> String {
        scale.ticks.iter().map(|(_, text)| text.as_str()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_hold_the_values() {
        let linear = |values: &[f64]| texts(&Scale::linear("", values.iter().copied()));
        assert_eq!(linear(&[0.0, 0.27]), "0 0.05 0.1 0.15 0.2 0.25 0.3");
        assert_eq!(linear(&[-13.0, 4.0, f64::NAN]), "-15 -10 -5 0 5");
        assert_eq!(linear(&[]), "0 0.2 0.4 0.6 0.8 1");
        assert_eq!(linear(&[4e9]), "2e9 3e9 4e9 5e9 6e9");
        assert_eq!(texts(&Scale::logarithmic("", [0.0, 0.03, 40.0].into_iter())), "0.01 0.1 1 10 100");
    }

    #[test]
    fn levels_that_grow_by_factors_are_evenly_spaced() {
        let scale = |values: [f64; 3]| Scale::of_levels("", values.map(tick).to_vec());
        approx::assert_relative_eq!(scale([1.0, 10.0, 100.0]).at(10.0), 0.5);
        approx::assert_relative_eq!(scale([10.0, 55.0, 100.0]).at(55.0), 0.5);
    }
}
