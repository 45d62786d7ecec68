//! Bars that lie on their side, so that long names can be read.

use cumulo_lab::stats::Estimate;

use super::canvas::{Anchor, Canvas, MARGIN, fitted, width_of};
use super::{Chart, INK, MUTED, Scale};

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
}

pub(crate) fn bars(mut canvas: Canvas, label: &str, all: &[Bar]) -> Chart {
    let bars = &all[..all.len().min(MAX_BARS)];
    let widest = |text: fn(&Bar) -> &str| bars.iter().map(|bar| width_of(text(bar))).fold(0.0, f64::max);
    let names = widest(|bar| &bar.name).min(canvas.width * 0.36);
    let ends = bars.iter().filter_map(|bar| bar.length).flat_map(|length| [length.span().0, length.span().1]);
    let mut scale = Scale::linear(label, ends.chain([0.0]));
    scale.pixels = (MARGIN + names + 12.0, canvas.width - MARGIN - widest(|bar| &bar.text) - 14.0);
    let top = canvas.top;
    let bottom = canvas.top + ROW * bars.len() as f64 + 6.0;
    let mut height = scale.draw_below(&mut canvas, top, bottom);
    for (row, bar) in bars.iter().enumerate() {
        let y = top + 3.0 + ROW * (row as f64 + 0.5);
        canvas.text((MARGIN + names, y), Anchor::End, INK, &fitted(&bar.name, names));
        canvas.text((canvas.width - MARGIN, y), Anchor::End, MUTED, &bar.text);
        if let Some(length) = bar.length {
            let tip = format!("{}: {}", bar.name, bar.text);
            canvas.rectangle((scale.at(0.0), scale.at(length.value)), (y - 8.0, y + 8.0), bar.colour, &tip);
            canvas.error_bar((scale.at(length.span().0), y), (scale.at(length.span().1), y), INK);
        }
    }
    canvas.line((scale.at(0.0), top), (scale.at(0.0), bottom), MUTED);
    if all.len() > bars.len() {
        canvas.text(
            (MARGIN, height),
            Anchor::Start,
            MUTED,
            &format!("The first {} of {}.", bars.len(), all.len()),
        );
        height += 16.0;
    }
    canvas.finish(height)
}
