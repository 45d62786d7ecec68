//! The `arrivals` of any workload.

mod series;

use cumulo_model::arrivals::{Arrivals, RateProfile};
use cumulo_model::units::{Duration, Rate, Varying};
use cumulo_model::{KeyPath, Problem, Steps, Time};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Context;
use crate::tenancy::Replay;

pub(crate) const DAY: Duration = Duration(86_400_000_000_000);
const MAX_BURST: u32 = 1_000_000;

/// When queries, workflows, jobs or operations arrive.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
#[schemars(rename = "Arrivals")]
pub(crate) enum WrittenArrivals {
    /// Independently, at this mean rate.
    Poisson(Rate),
    /// One at time 0, and one after each such gap.
    Every(Varying<Duration>),
    /// One at each of these times.
    At(Vec<Duration>),
    /// Each client submits at time 0, and again whenever its request has ended and it has thought.
    Clients {
        /// How many clients there are; with tenants, for each.
        count: u32,
        /// From the end of a request to the next. Default 0.
        think: Option<Varying<Duration>>,
    },
    /// Many at once, from time 0.
    Bursts {
        /// How many.
        size: u32,
        /// The time between bursts.
        every: Varying<Duration>,
    },
    /// Poisson, at a rate that follows a cosine.
    Daily {
        /// The mean rate.
        mean: Rate,
        /// The highest rate, at most twice the mean.
        peak: Rate,
        /// When the rate is highest. Default: half a period in.
        peak_at: Option<Duration>,
        /// Default 24 h.
        period: Option<Duration>,
    },
    /// Poisson, at each of these rates in turn, again and again.
    Profile {
        /// The rates.
        rates: Vec<Rate>,
        /// How long each holds. Default: 24 h over their number.
        step: Option<Duration>,
    },
    /// As a CSV or Standard Workload Format log has them. With tenants, each of its users is one.
    Replay(Replay),
}

impl WrittenArrivals {
    /// `path` is where they stand. Of a log, only the times are kept.
    pub fn resolve(&self, path: &KeyPath, context: &mut Context) -> Result<Arrivals, Problem> {
        Ok(match self {
            WrittenArrivals::Poisson(rate) => poisson(*rate, RateProfile::Flat),
            WrittenArrivals::Every(gap) => Arrivals::every(gap.clone()),
            WrittenArrivals::Bursts { size: size @ 1..=MAX_BURST, every } => {
                Arrivals::Bursts { size: *size, gap: every.clone(), pace: Steps::constant(1.0) }
            }
            WrittenArrivals::Bursts { size, .. } => {
                let message = format!("this must be from 1 to {MAX_BURST}, but is {size}");
                return Err(Problem::at(path.key("bursts").key("size"), message));
            }
            WrittenArrivals::At(times) => {
                let mut times: Vec<Time> = times.iter().map(|&time| Time::ZERO + time).collect();
                times.sort_unstable();
                Arrivals::Listed(times.into())
            }
            WrittenArrivals::Clients { count, think } => {
                Arrivals::Clients { count: Steps::constant(*count), think: think.clone().unwrap_or_default() }
            }
            WrittenArrivals::Daily { mean, peak, peak_at, period } => {
                let period = above_zero(period.unwrap_or(DAY), path.key("daily").key("period"))?;
                let swing = swing(*mean, *peak, path.key("daily").key("peak"))?;
                poisson(*mean, RateProfile::Wave { swing, peak_at: peak_at.unwrap_or(period / 2.0), period })
            }
            WrittenArrivals::Profile { rates, step } => profile(rates, *step, &path.key("profile"))?,
            WrittenArrivals::Replay(replay) => Arrivals::Listed(replay.times(&path.key("replay"), context)?),
        })
    }
}

pub(crate) fn above_zero(time: Duration, path: KeyPath) -> Result<Duration, Problem> {
    if time > Duration::ZERO { Ok(time) } else { Err(Problem::at(path, "this time must be above 0")) }
}

fn poisson(rate: Rate, profile: RateProfile) -> Arrivals {
    // A silent tenant is one at pace 0, so that a change can give it a rate.
    let (rate, pace) = if rate.0 > 0.0 { (rate, 1.0) } else { (Rate(1.0), 0.0) };
    Arrivals::Poisson { rate, profile, pace: Steps::constant(pace) }
}

fn profile(rates: &[Rate], step: Option<Duration>, path: &KeyPath) -> Result<Arrivals, Problem> {
    let mean = rates.iter().map(|rate| rate.0).sum::<f64>() / rates.len().max(1) as f64;
    if mean == 0.0 {
        return Err(Problem::at(path.key("rates"), "at least one rate must be above 0"));
    }
    let step = above_zero(step.unwrap_or(DAY / rates.len() as f64), path.key("step"))?;
    Ok(poisson(Rate(mean), RateProfile::cycle(rates.iter().map(|rate| rate.0 / mean).collect(), step)))
}

fn swing(mean: Rate, peak: Rate, path: KeyPath) -> Result<f64, Problem> {
    if (mean.0..=2.0 * mean.0).contains(&peak.0) {
        return Ok(if mean.0 > 0.0 { peak.0 / mean.0 - 1.0 } else { 0.0 });
    }
    let message = format!("the peak must be from the mean of {mean} to twice that, but is {peak}");
    Err(Problem::at(path, message).help("for a sharper peak use `profile`"))
}
