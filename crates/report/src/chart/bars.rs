//! Bars that lie on their side, so that long names can be read, and forest plots.

use cumulo_lab::stats::Estimate;

use super::canvas::{Anchor, Canvas, MARGIN, fitted, width_of};
use super::{ANSWER, Chart, INK, MUTED, Rule, Scale};

const ROW: f64 = 24.0;
const MAX_BARS: usize = 60;

/// One row of a bar chart.
#[derive(Clone, Debug)]
pub(crate) struct Bar {
    pub name: String,
    /// Its length and error bar, in the unit of the axis. Without one, only the text is shown.
    pub length: Option<Estimate>,
    /// Written at the end of the row.
    pub text: String,
    pub colour: &'static str,
    /// Whether it is marked as a goal's answer.
    pub is_answer: bool,
}

/// Rows along one scale.
pub(crate) struct Bars<'a> {
    pub label: &'a str,
    pub bars: &'a [Bar],
    pub rules: &'a [Rule],
    /// Draws only the end of each bar, which makes a forest plot.
    pub as_points: bool,
}

impl Bar {
    fn title(&self) -> String {
        if self.is_answer { format!("answer: {}", self.name) } else { self.name.clone() }
    }
}

impl Bars<'_> {
    pub fn draw(&self, mut canvas: Canvas) -> Chart {
        let shown = self.bars.iter().enumerate().filter(|(row, bar)| *row < MAX_BARS || bar.is_answer);
        let bars: Vec<&Bar> = shown.map(|(_, bar)| bar).take(2 * MAX_BARS).collect();
        let widest =
            |text: fn(&Bar) -> String| bars.iter().map(|bar| width_of(&text(bar))).fold(0.0, f64::max);
        let names = widest(Bar::title).min(canvas.width * 0.36);
        let texts = widest(|bar| bar.text.clone()).min(canvas.width * 0.36);
        let ends =
            bars.iter().filter_map(|bar| bar.length).flat_map(|length| <[f64; 2]>::from(length.span()));
        let mut scale =
            Scale::linear(self.label, ends.chain([0.0]).chain(self.rules.iter().map(|rule| rule.value)));
        scale.pixels = (MARGIN + names + 12.0, canvas.width - MARGIN - texts - 14.0);
        scale.rules = self.rules.to_vec();
        let top = canvas.top + if self.rules.is_empty() { 0.0 } else { 14.0 };
        let bottom = top + ROW * bars.len() as f64 + 6.0;
        let mut height = scale.draw_below(&mut canvas, top, bottom);
        canvas.line((scale.at(0.0), top), (scale.at(0.0), bottom), MUTED);
        for (row, bar) in bars.iter().enumerate() {
            let y = top + 3.0 + ROW * (row as f64 + 0.5);
            let (ink, fill) = if bar.is_answer { (ANSWER, ANSWER) } else { (INK, bar.colour) };
            canvas.text((MARGIN + names, y), Anchor::End, ink, &fitted(&bar.title(), names));
            canvas.text((canvas.width - MARGIN, y), Anchor::End, MUTED, &fitted(&bar.text, texts));
            let Some(length) = bar.length else { continue };
            let tip = format!("{}: {}", bar.name, bar.text);
            let end = scale.at(length.value);
            if self.as_points {
                canvas.rectangle((end - 4.0, end + 4.0), (y - 4.0, y + 4.0), fill, &tip);
            } else {
                canvas.rectangle((scale.at(0.0), end), (y - 8.0, y + 8.0), fill, &tip);
            }
            let (low, high) = length.span();
            canvas.error_bar(
                (scale.at(low), y),
                (scale.at(high), y),
                if self.as_points { fill } else { INK },
            );
        }
        scale.draw_upright_rules(&mut canvas, top, bottom);
        if self.bars.len() > bars.len() {
            canvas.text(
                (MARGIN, height),
                Anchor::Start,
                MUTED,
                &format!("The first {} of {}.", bars.len(), self.bars.len()),
            );
            height += 16.0;
        }
        canvas.finish(height)
    }
}
