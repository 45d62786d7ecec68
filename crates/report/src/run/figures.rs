//! Draws the figures of an outcome, whichever workload made them.

use cumulo_lab::stats::Estimate;
use cumulo_model::outcome::{Axis, Figure, Plot, Rectangle, Series};
use cumulo_model::units::significant;

use crate::chart::{Bar, Bars, Canvas, Chart, Heat, Join, NARROW, Plane, Point, Scale, Side, Trace, colour};

/// A series of more points than this is thinned.
const MAX_POINTS: usize = 5000;

pub(super) fn draw(figure: &Figure) -> Chart {
    let canvas = Canvas::new(NARROW, &figure.title, "");
    match &figure.plot {
        Plot::Lines(series) => plane(canvas, figure, Join::Straight, series, &[]),
        Plot::Steps(series) => plane(canvas, figure, Join::Steps, series, &[]),
        Plot::Scatter(series, outlines) => plane(canvas, figure, Join::None, series, outlines),
        Plot::Bars(values) => {
            let bar = |(name, value): &(String, f64)| Bar {
                name: name.clone(),
                length: value.is_finite().then_some(Estimate { value: *value, interval: None }),
                text: if value.is_finite() { significant(*value, 4) } else { "none".to_owned() },
                colour: colour(5),
                is_answer: false,
            };
            let bars: Vec<Bar> = values.iter().map(bar).collect();
            Bars { label: &figure.y.label, bars: &bars, rules: &[], as_points: false }.draw(canvas)
        }
        Plot::Matrix(rows) => {
            let side = |axis: &Axis, count: usize| Side {
                label: axis.label.clone(),
                names: (1..=count).map(|at| at.to_string()).collect(),
            };
            let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
            Heat {
                x: side(&figure.x, columns),
                y: side(&figure.y, rows.len()),
                rows,
                beside: &[],
                answers: &[],
            }
            .draw(canvas)
        }
    }
}

fn plane(canvas: Canvas, figure: &Figure, join: Join, series: &[Series], outlines: &[Rectangle]) -> Chart {
    let trace = |series: &Series| {
        let points = series.points.iter().step_by(series.points.len().div_ceil(MAX_POINTS).max(1));
        Trace {
            name: series.name.clone(),
            join,
            points: points.map(|&(x, y)| Point { x, y, ..Point::default() }).collect(),
        }
    };
    let corners =
        outlines.iter().flat_map(|outline| [(outline.x.0, outline.y.0), (outline.x.1, outline.y.1)]);
    let (xs, mut ys): (Vec<f64>, Vec<f64>) =
        series.iter().flat_map(|series| series.points.iter().copied()).chain(corners).unzip();
    if join != Join::None {
        ys.push(0.0);
    }
    let scale = |axis: &Axis, values: Vec<f64>| {
        if axis.logarithmic {
            Scale::logarithmic(&axis.label, values.into_iter())
        } else {
            Scale::linear(&axis.label, values.into_iter())
        }
    };
    let traces: Vec<Trace> = series.iter().map(trace).collect();
    Plane { x: scale(&figure.x, xs), y: scale(&figure.y, ys), traces: &traces, outlines }.draw(canvas)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn svg(plot: Plot, logarithmic: bool) -> String {
        let axis = Axis { label: "<a>".to_owned(), logarithmic };
        draw(&Figure { title: "<a>".to_owned(), x: axis.clone(), y: axis, plot }).svg.0
    }

    #[test]
    fn every_plot_survives_empty_equal_and_extreme_values() {
        let samples: [&[f64]; 6] =
            [&[], &[0.0], &[3.0, 3.0], &[-1.0, 1e-300, 1e300], &[f64::NAN, 1.0], &[f64::INFINITY]];
        for (values, logarithmic) in samples.into_iter().flat_map(|values| [(values, false), (values, true)])
        {
            let series =
                vec![Series { name: "<a>".to_owned(), points: values.iter().map(|&v| (v, v)).collect() }; 2];
            let outline = Rectangle { series: 9, x: (0.0, 1.0), y: (1.0, 1.0) };
            for plot in [
                Plot::Lines(series.clone()),
                Plot::Steps(series.clone()),
                Plot::Scatter(series, vec![outline]),
                Plot::Bars(values.iter().map(|&value| ("<a>".to_owned(), value)).collect()),
                Plot::Matrix(vec![values.to_vec(); values.len()]),
            ] {
                let svg = svg(plot, logarithmic);
                assert!(["NaN", "inf", "<a>", "width=\"-"].iter().all(|flaw| !svg.contains(flaw)), "{svg}");
            }
        }
    }

    #[test]
    fn a_step_holds_until_the_next_point_and_a_line_does_not() {
        let series = || vec![Series { name: String::new(), points: vec![(0.0, 0.0), (1.0, 1.0)] }];
        // The plot is 220 pixels high, under a heading of 44, and ends 24 short of the right edge.
        assert!(svg(Plot::Steps(series()), false).contains(" 264H496V44\""));
        assert!(svg(Plot::Lines(series()), false).contains(" 264L496 44\""));
    }
}
