//! Loads: the share of its cores that a VM asks for over time, with no work to finish.

use std::f64::consts::TAU;
use std::sync::Arc;

use crate::Stream;
use crate::platform::{Platform, VmId};
use crate::series::Samples;
use crate::units::Duration;

const DAY_SECONDS: f64 = 86_400.0;

/// The loads of some VMs.
#[derive(Clone, Debug, PartialEq)]
pub struct Load {
    /// The VMs, ascending.
    pub vms: Vec<VmId>,
    /// Their shares, from 0 to 1. Outside its samples a load is 0.
    pub source: LoadSource,
}

/// Where the loads' values come from.
#[derive(Clone, Debug, PartialEq)]
pub enum LoadSource {
    /// One series for all.
    Shared(Arc<Samples>),
    /// One for each VM, in order.
    Each(Vec<Arc<Samples>>),
    /// One drawn for each VM.
    Generated(LoadGenerator),
}

/// A made-up load: the VM's own level, times a daily wave that all share, times noise that lingers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LoadGenerator {
    /// How long each value holds.
    pub step: Duration,
    /// How many values there are.
    pub steps: usize,
    /// The mean share, before those over 1 are cut.
    pub mean: f64,
    /// The coefficient of variation of the VMs' levels, which are lognormal.
    pub spread: f64,
    /// The wave's amplitude, from 0 to 1. It is lowest at time 0.
    pub daily: f64,
    /// The coefficient of variation of the noise, which is lognormal.
    pub noise: f64,
    /// The correlation of the noise's logarithm from one value to the next.
    pub persistence: f64,
}

impl Load {
    /// Each VM with its series under this seed.
    pub fn series(&self, platform: &Platform, seed: u64) -> impl Iterator<Item = (VmId, Arc<Samples>)> {
        let of = move |position: usize, vm| match &self.source {
            LoadSource::Shared(samples) => samples.clone(),
            LoadSource::Each(all) => all[position].clone(),
            LoadSource::Generated(generator) => {
                Arc::new(generator.draw(&mut Stream::new(seed, &format!("load/{}", platform.vm_name(vm)))))
            }
        };
        self.vms.iter().enumerate().map(move |(position, &vm)| (vm, of(position, vm)))
    }
}

/// Turns a standard normal into a lognormal with mean 1 and this coefficient of variation.
fn lognormal(variation: f64) -> impl Fn(f64) -> f64 {
    let variance = libm::log1p(variation * variation);
    let deviation = variance.sqrt();
    move |normal| libm::exp(deviation * normal - variance / 2.0)
}

impl LoadGenerator {
    fn draw(&self, stream: &mut Stream) -> Samples {
        let level = self.mean * lognormal(self.spread)(stream.normal());
        let noise = lognormal(self.noise);
        let renewal = (1.0 - self.persistence * self.persistence).sqrt();
        let mut state = stream.normal();
        let mut values = Vec::with_capacity(self.steps);
        for position in 0..self.steps {
            let days = self.step.seconds() * position as f64 / DAY_SECONDS;
            let wave = 1.0 - self.daily * libm::cos(TAU * days);
            values.push((level * wave * noise(state)).min(1.0));
            state = self.persistence * state + renewal * stream.normal();
        }
        Samples::every(self.step, values)
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn a_generated_load_has_its_mean_and_its_wave() {
        let step = Duration::from_seconds(6.0 * 3600.0);
        let generator = LoadGenerator {
            step,
            steps: 4,
            mean: 0.05,
            spread: 0.5,
            daily: 0.4,
            noise: 0.5,
            persistence: 0.7,
        };
        let mut stream = Stream::new(1, "test");
        let draws: Vec<Samples> = (0..20_000).map(|_| generator.draw(&mut stream)).collect();
        for (position, expected) in [0.03, 0.05, 0.07, 0.05].into_iter().enumerate() {
            let sum: f64 = draws.iter().map(|samples| samples.values()[position]).sum();
            assert_relative_eq!(sum / 20_000.0, expected, max_relative = 0.02);
        }
    }
}
