//! When requests arrive: the queries, workflows, jobs or operations of any workload.

mod closed_loops;
mod generator;
mod profile;

use std::sync::Arc;

pub use closed_loops::ClosedLoops;
pub use generator::{ArrivalGenerator, Series};
pub use profile::RateProfile;

use crate::units::{Duration, Rate, Varying};
use crate::{Steps, Stream, Time};

/// The most closed clients of one workload.
pub const MAX_CLIENTS: u32 = 1_000_000;

/// When requests arrive, counted from time 0.
#[derive(Clone, Debug, PartialEq)]
pub enum Arrivals {
    /// Independently of each other.
    Poisson {
        /// The mean rate at pace 1, above 0.
        rate: Rate,
        /// How it varies.
        profile: RateProfile,
        /// What it is multiplied by.
        pace: Steps<f64>,
    },
    /// `size` at once, from time 0 and then after each `gap`.
    Bursts {
        /// At least 1.
        size: u32,
        /// At pace 1.
        gap: Varying<Duration>,
        /// What the rate is multiplied by.
        pace: Steps<f64>,
    },
    /// One at each of these times, which ascend.
    Listed(Arc<[Time]>),
    /// Each client submits at time 0, and again whenever its request has ended and it has thought.
    Clients {
        /// How many are active.
        count: Steps<u32>,
        /// From the end of a request to the next.
        think: Varying<Duration>,
    },
}

impl Arrivals {
    /// One at time 0, and one after each gap.
    pub fn every(gap: Varying<Duration>) -> Arrivals {
        Arrivals::Bursts { size: 1, gap, pace: Steps::constant(1.0) }
    }

    /// Whether a request waits for the end of an earlier one.
    pub fn is_closed(&self) -> bool {
        matches!(self, Arrivals::Clients { .. })
    }

    /// When the first request, or burst, arrives. The arguments are those of [`Arrivals::after`].
    pub fn first(&self, load: f64, until: Time, stream: &mut Stream) -> Option<Time> {
        match self {
            Arrivals::Bursts { pace, .. } => Some(pace.advance(Time::ZERO, Duration::ZERO)),
            Arrivals::Clients { .. } => Some(Time::ZERO),
            _ => self.after(Time::ZERO, 0, load, until, stream),
        }
    }

    /// When the next request, or burst, arrives if the last came at `now` or, for a client, ended then.
    ///
    /// A list goes by `position` alone, and a rate is multiplied by `load`. A time from `until` on only says
    /// that nothing arrives before that.
    #[inline]
    pub fn after(
        &self,
        now: Time,
        position: usize,
        load: f64,
        until: Time,
        stream: &mut Stream,
    ) -> Option<Time> {
        match self {
            Arrivals::Poisson { rate, profile, pace } => {
                // Thinning: candidates come at the peak rate, and stay in proportion to the rate then.
                let peak = profile.peak();
                let mean_gap = 1.0 / (rate.0 * peak * load);
                let is_flat = matches!(profile, RateProfile::Flat);
                let mut time = now;
                loop {
                    time = pace.advance(time, Duration::from_seconds(stream.exponential() * mean_gap));
                    if is_flat || time >= until || stream.uniform() * peak < profile.level(time) {
                        return Some(time);
                    }
                }
            }
            Arrivals::Bursts { gap, pace, .. } => Some(pace.advance(now, gap.sample(stream) / load)),
            Arrivals::Listed(times) => times.get(position).copied(),
            Arrivals::Clients { think, .. } => Some(now + think.sample(stream)),
        }
    }

    /// About how many requests arrive before `until`. Of closed clients' only the first are certain.
    pub fn expected_count(&self, until: Time) -> f64 {
        match self {
            Arrivals::Poisson { rate, pace, .. } => rate.0 * pace.integral(until),
            Arrivals::Bursts { size, gap, pace } => {
                f64::from(*size) * (pace.integral(until) / gap.mean().seconds()).ceil().max(0.0)
            }
            Arrivals::Listed(times) => times.partition_point(|&time| time < until) as f64,
            Arrivals::Clients { count, .. } => f64::from(*count.at(Time::ZERO)),
        }
    }

    /// About how many seconds `count` requests take to arrive at pace 1, if each ends at once.
    pub fn expected_seconds(&self, count: usize) -> f64 {
        let rounds = |size: u32| count.div_ceil(size.max(1) as usize) as f64;
        match self {
            Arrivals::Poisson { rate, .. } => count as f64 / rate.0,
            Arrivals::Bursts { size, gap, .. } => rounds(*size) * gap.mean().seconds(),
            Arrivals::Listed(times) => {
                times.iter().take(count).next_back().map_or(0.0, |last| last.seconds())
            }
            Arrivals::Clients { count, think } => rounds(*count.at(Time::ZERO)) * think.mean().seconds(),
        }
    }
}
