//! Beloglazov and Buyya (CCPE 24(13), 2012): relieve the hosts that a detector finds hot, then empty the emptiest.

mod detector;

use std::cmp::Reverse;

use cumulo_model::units::Duration;
use cumulo_model::{IdVec, Problem, Stream};
use cumulo_sim::hosts::{Checks, Consolidation, HISTORY, HostIndex, Move, SiteView, TOLERANCE, VmIndex};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DEFAULT_EVERY, rounded};
use detector::Detector;

/// Each host has the sums of its VMs' past demands.
type Plan<'a> = super::Plan<'a, HISTORY>;

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Selector {
    /// The least memory, and so the shortest migration.
    Mmt,
    /// The least demand over size.
    Mu,
    /// Any, at random.
    Rs,
    /// The highest correlation with the host's other VMs.
    Mc,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Parameters {
    /// The time of the first check.
    first: Duration,
    /// The time between checks.
    every: Duration,
    /// What makes a host hot: `thr`, `iqr`, `mad`, `lr` or `lrr`.
    detector: Detector,
    /// The detector's. Default: 0.8 for `thr`, 1.5 for `iqr`, 2.5 for `mad`, and 1.2 for `lr` and `lrr`.
    parameter: Option<f64>,
    /// Which VM leaves a hot host: `mmt`, `mu`, `rs` or `mc`.
    selector: Selector,
    /// Chooses hosts as CloudSim 4.0 does: as if waking were free and no earlier move had been planned.
    like_cloudsim: bool,
}

impl Default for Parameters {
    fn default() -> Parameters {
        Parameters {
            first: Duration::ZERO,
            every: DEFAULT_EVERY,
            detector: Detector::Thr,
            parameter: None,
            selector: Selector::Mmt,
            like_cloudsim: false,
        }
    }
}

#[derive(Clone)]
struct Classic {
    checks: Checks,
    detector: Detector,
    parameter: f64,
    selector: Selector,
    like_cloudsim: bool,
    /// Each host's planned demand, and the power that it makes, when the check began.
    at_start: IdVec<HostIndex, (f64, f64)>,
}

pub(super) fn build(parameters: Parameters) -> Result<Box<dyn Consolidation>, Problem> {
    let Parameters { first, every, detector, parameter, selector, like_cloudsim } = parameters;
    let parameter = parameter.unwrap_or(detector.default_parameter());
    if parameter < 0.0 {
        return Err(Problem::new("`parameter` cannot be negative"));
    }
    if detector == Detector::Thr && parameter > 1.0 {
        return Err(Problem::new("the `parameter` of `thr` is a share from 0 to 1").help("write 80% as 0.8"));
    }
    let checks = super::checks(first, every)?;
    Ok(Box::new(Classic { checks, detector, parameter, selector, like_cloudsim, at_start: IdVec::default() }))
}

/// Pearson's, between a VM's demands and the rest of its host's, or 0 if either is constant.
fn correlation(own: &[f64], host: &[f64]) -> f64 {
    let [mut x, mut y, mut xx, mut yy, mut xy] = [0.0; 5];
    for (own, all) in own.iter().zip(host) {
        let others = all - own;
        x += own;
        y += others;
        xx += own * own;
        yy += others * others;
        xy += own * others;
    }
    let count = own.len() as f64;
    let [own_spread, other_spread] = [count * xx - x * x, count * yy - y * y];
    if own_spread.min(other_spread) > TOLERANCE {
        (count * xy - x * y) / (own_spread * other_spread).sqrt()
    } else {
        0.0
    }
}

fn by_descending_demand(mut vms: Vec<VmIndex>, site: &SiteView) -> Vec<VmIndex> {
    vms.sort_by_cached_key(|&vm| (Reverse(rounded(site.vms[vm].demand())), vm));
    vms
}

impl Classic {
    /// With a VM of these demands added.
    fn is_hot(&self, plan: &Plan, host: HostIndex, added: &[f64; HISTORY]) -> bool {
        let planned = &plan.hosts[host];
        let size = plan.site.hosts[host].size;
        let past = |age: usize| (planned.sums[age] + added[age]) / size;
        self.detector.is_hot(self.parameter, past(0), plan.site.checks as usize, past)
    }

    fn select(&self, plan: &Plan, host: HostIndex, stream: &mut Stream) -> Option<VmIndex> {
        let known = HISTORY.min(plan.site.checks as usize);
        let mut best = None;
        let mut least = f64::INFINITY;
        for vm in plan.movable(host) {
            let view = &plan.site.vms[vm];
            let key = match self.selector {
                Selector::Mmt => view.needs.memory,
                Selector::Mu => view.demand() / view.needs.size,
                Selector::Rs => stream.uniform(),
                Selector::Mc => -correlation(&view.demands[..known], &plan.hosts[host].sums),
            };
            if key < least - TOLERANCE {
                best = Some(vm);
                least = key;
            }
        }
        best
    }

    /// The host whose power rises least.
    fn destination(&self, plan: &Plan, vm: VmIndex, among: &[HostIndex]) -> Option<HostIndex> {
        let view = &plan.site.vms[vm];
        let mut best = None;
        let mut least = f64::INFINITY;
        for &host in among {
            let planned = &plan.hosts[host];
            let demand = planned.demand + view.demand();
            if demand > plan.site.hosts[host].size + TOLERANCE || !plan.may_take(host, vm) {
                continue;
            }
            let group = &plan.site.hosts[host].group;
            let before = match group.sleep() {
                _ if self.like_cloudsim => self.at_start[host].1,
                Some(asleep) if planned.vms.is_empty() => asleep.0,
                _ => group.watts(planned.demand),
            };
            let rise = group.watts(demand) - before;
            if rise < least - TOLERANCE && (planned.vms.is_empty() || !self.is_hot(plan, host, &view.demands))
            {
                best = Some(host);
                least = rise;
            }
        }
        best
    }

    fn relieve(&self, plan: &mut Plan, in_use: &[HostIndex], stream: &mut Stream) {
        let mut leaving = Vec::new();
        for &host in in_use {
            while self.is_hot(plan, host, &[0.0; HISTORY]) {
                plan.hosts[host].is_closed = true;
                let Some(vm) = self.select(plan, host, stream) else { break };
                plan.take_off(vm, host);
                leaving.push(vm);
            }
        }
        let all = Vec::from_iter(plan.hosts.ids());
        for vm in by_descending_demand(leaving, plan.site) {
            if let Some(to) = self.destination(plan, vm, &all) {
                plan.send(vm, to);
                plan.hosts[to].receives |= !self.like_cloudsim;
            } else if let Some(own) = plan.site.vms[vm].host {
                plan.put(vm, own);
            }
        }
    }

    fn drain(&self, plan: &mut Plan, in_use: &[HostIndex]) {
        let mut emptiest_first = in_use.to_vec();
        emptiest_first
            .sort_by_cached_key(|&host| rounded(self.at_start[host].0 / plan.site.hosts[host].size));
        for host in emptiest_first {
            if !plan.hosts[host].is_closed && !plan.hosts[host].receives {
                plan.hosts[host].is_closed = true;
                let order = by_descending_demand(plan.hosts[host].vms.clone(), plan.site);
                plan.empty(host, &order, |plan, vm| self.destination(plan, vm, in_use));
            }
        }
    }
}

impl Consolidation for Classic {
    fn checks(&self) -> Option<Checks> {
        Some(self.checks)
    }

    fn moves(&mut self, site: &SiteView, stream: &mut Stream) -> Vec<Move> {
        let demands = |vm: VmIndex| &site.vms[vm].demands;
        let mut plan = Plan::new(site, &demands);
        let hosts = plan.hosts.iter().zip(site.hosts.iter());
        self.at_start =
            hosts.map(|(planned, host)| (planned.demand, host.group.watts(planned.demand))).collect();
        let in_use = plan.in_use();
        self.relieve(&mut plan, &in_use, stream);
        self.drain(&mut plan, &in_use);
        plan.into_moves()
    }
}

#[cfg(test)]
mod tests {
    use super::correlation;

    #[test]
    fn a_vm_is_correlated_with_the_others_and_not_with_itself() {
        assert_eq!(correlation(&[1.0, 2.0, 3.0], &[3.0, 6.0, 9.0]), 1.0);
        assert_eq!(correlation(&[1.0, 2.0, 3.0], &[7.0, 6.0, 5.0]), -1.0);
        assert_eq!(correlation(&[1.0, 2.0, 3.0], &[5.0, 6.0, 7.0]), 0.0);
    }
}
