//! Charts of latency.

use cumulo_model::outcome::{Axis, Figure, Plot, Series};
use cumulo_model::tenancy::{Cohort, CohortId, Tenancy};
use cumulo_model::units::Duration;
use cumulo_model::{Id, Time};

use super::sketch::{Precision, Sketch};

const INTERVALS: usize = 120;
/// The first cohorts get lines of their own.
pub(super) const NAMED_COHORTS: usize = 6;

/// The queries that arrived in one interval.
#[derive(Clone, Debug)]
struct Interval {
    latencies: Sketch,
    lost: u64,
    /// Completed queries and their summed seconds: of each named cohort, and last of all the others.
    sums: [(u64, f64); NAMED_COHORTS + 1],
}

/// Latency by time of arrival, with the warm-up.
#[derive(Clone, Debug)]
pub(super) struct Timeline {
    width: Duration,
    intervals: Vec<Interval>,
}

impl Timeline {
    pub fn new(tenancy: &Tenancy) -> Timeline {
        let horizon = tenancy.cohorts.iter().map(Cohort::horizon).max().unwrap_or_default();
        let empty = Interval {
            latencies: Sketch::new(Precision::among(4 * INTERVALS)),
            lost: 0,
            sums: Default::default(),
        };
        Timeline {
            width: Duration(horizon.nanos() / INTERVALS as u64 + 1),
            intervals: vec![empty; INTERVALS],
        }
    }

    /// A query has completed with this latency, or has been lost.
    pub fn record(&mut self, cohort: CohortId, arrived: Time, latency: Option<Duration>) {
        let interval = &mut self.intervals[(arrived.nanos() / self.width.0) as usize];
        let Some(latency) = latency else {
            interval.lost += 1;
            return;
        };
        interval.latencies.record(latency);
        let (count, seconds) = &mut interval.sums[cohort.index().min(NAMED_COHORTS)];
        *count += 1;
        *seconds += latency.seconds();
    }

    fn series(&mut self, name: &str, value: impl Fn(&mut Interval) -> f64) -> Series {
        let points = self.intervals.iter_mut().zip(0..).map(|(interval, position)| {
            ((f64::from(position) + 0.5) * self.width.seconds(), value(interval))
        });
        Series { name: name.to_owned(), points: points.filter(|point| point.1.is_finite()).collect() }
    }

    /// Latency over time, and the rates of arrivals and losses.
    pub fn figures(mut self, tenancy: &Tenancy) -> [Figure; 2] {
        let completed = |interval: &Interval| interval.sums.iter().map(|sum| sum.0).sum::<u64>() as f64;
        let mut latency = vec![
            self.series("p99", |interval| {
                interval.latencies.percentile(99.0).map_or(f64::NAN, Duration::seconds)
            }),
            self.series("mean", |interval| {
                interval.sums.iter().map(|sum| sum.1).sum::<f64>() / completed(interval)
            }),
        ];
        if tenancy.cohorts.len() > 1 {
            for (at, cohort) in tenancy.cohorts.iter().enumerate().take(NAMED_COHORTS) {
                let mean = |interval: &mut Interval| interval.sums[at].1 / interval.sums[at].0 as f64;
                latency.push(self.series(&format!("mean of {}", cohort.name), mean));
            }
        }
        let width = self.width.seconds();
        let rates = vec![
            self.series("submitted", |interval| (completed(interval) + interval.lost as f64) / width),
            self.series("not completed", |interval| interval.lost as f64 / width),
        ];
        let over_time = |title: &str, y, series| Figure {
            title: title.to_owned(),
            x: Axis::linear("time of arrival (s)"),
            y,
            plot: Plot::Lines(series),
        };
        [
            over_time("Query latency over time", Axis::logarithmic("latency (s)"), latency),
            over_time("Queries over time", Axis::linear("queries a second"), rates),
        ]
    }
}

/// The share of all submitted queries that completed within each latency. Losses keep it below 100%.
pub(super) fn distribution_of(name: &str, latencies: &mut Sketch, completed_share: f64) -> Series {
    let percents = (0..=99).map(f64::from).chain([99.5, 99.9, 99.99, 100.0]);
    let point = |percent| Some((latencies.percentile(percent)?.seconds(), percent * completed_share));
    Series { name: name.to_owned(), points: percents.filter_map(point).collect() }
}

pub(super) fn distribution(series: Vec<Series>) -> Figure {
    Figure {
        title: "Distribution of query latency".to_owned(),
        x: Axis::logarithmic("latency (s)"),
        y: Axis::linear("queries completed within it (%)"),
        plot: Plot::Lines(series),
    }
}
