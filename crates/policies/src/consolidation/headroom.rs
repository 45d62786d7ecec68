//! Packs by risk rather than by the latest reading, acts only on real overload, and asks more of a merge than of a
//! rescue, so that it does not flap.

use cumulo_model::units::Duration;
use cumulo_model::{IdVec, Problem, Stream};
use cumulo_sim::hosts::{Checks, Consolidation, HostIndex, Move, SiteView, TOLERANCE, VmIndex};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{DEFAULT_EVERY, rounded};

/// With this margin a host is safe enough to be chosen for how full it is.
const SAFE_MARGIN: f64 = 3.0;
/// The deviation that a VM is taken to have at first, as a share of its size.
const FIRST_DEVIATION: f64 = 0.1;

/// How far below its bar a margin is still worked out, which is far more than rounding.
const LEEWAY: f64 = 1e-6;

/// Each host has the sums of its VMs' means and variances.
type Plan<'a> = super::Plan<'a, 2>;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Parameters {
    /// The time of the first check.
    first: Duration,
    /// The time between checks.
    every: Duration,
    /// The weight of the latest demand in a VM's mean and variance.
    smoothing: f64,
    /// The standard deviations of room that a host must keep to take a VM from an overloaded one.
    relief_margin: f64,
    /// The same, to take a VM from a host that is being emptied.
    drain_margin: f64,
    /// The share of its size that its demand must then stay within.
    drain_fill: f64,
}

impl Default for Parameters {
    fn default() -> Parameters {
        Parameters {
            first: Duration::ZERO,
            every: DEFAULT_EVERY,
            smoothing: 0.1,
            relief_margin: 0.5,
            drain_margin: 1.5,
            drain_fill: 0.85,
        }
    }
}

/// What a destination must keep to.
#[derive(Clone, Copy)]
struct Terms {
    margin: f64,
    fill: f64,
}

/// A host in use, with what is first asked of a destination.
#[derive(Clone, Copy)]
struct Candidate {
    host: HostIndex,
    size: f64,
    thrift: f64,
}

#[derive(Clone)]
struct Headroom {
    checks: Checks,
    smoothing: f64,
    relief: Terms,
    drain: Terms,
    /// Each VM's mean and variance.
    moments: IdVec<VmIndex, [f64; 2]>,
    /// Each host's size over its full power.
    thrift: IdVec<HostIndex, f64>,
    /// Whether any host has a limit, without which none is fuller than another.
    has_limits: bool,
}

pub(super) fn build(parameters: Parameters) -> Result<Box<dyn Consolidation>, Problem> {
    let Parameters { first, every, smoothing, relief_margin, drain_margin, drain_fill } = parameters;
    for (name, share) in [("smoothing", smoothing), ("drain_fill", drain_fill)] {
        if !(0.0..=1.0).contains(&share) {
            return Err(Problem::new(format!("`{name}` must be from 0 to 1")));
        }
    }
    Ok(Box::new(Headroom {
        checks: super::checks(first, every)?,
        smoothing,
        relief: Terms { margin: relief_margin, fill: 1.0 },
        drain: Terms { margin: drain_margin, fill: drain_fill },
        moments: IdVec::default(),
        thrift: IdVec::default(),
        has_limits: false,
    }))
}

fn signed_square(value: f64) -> f64 {
    value * value.abs()
}

fn is_overloaded(plan: &Plan, host: HostIndex) -> bool {
    plan.hosts[host].demand > plan.site.hosts[host].size + TOLERANCE
}

/// Whether the first of these that differs by more than rounding is higher.
fn outranks(own: [f64; 3], other: [f64; 3]) -> bool {
    own.into_iter()
        .zip(other)
        .find(|(own, other)| (own - other).abs() > TOLERANCE)
        .is_some_and(|(own, other)| own > other)
}

impl Headroom {
    fn observe(&mut self, site: &SiteView) {
        if self.thrift.is_empty() {
            self.has_limits =
                site.hosts.iter().any(|host| host.limit.size.min(host.limit.memory).is_finite());
            self.moments = IdVec::filled(site.vms.len(), [0.0; 2]);
            self.thrift = site
                .hosts
                .iter()
                .map(|host| host.size / host.group.watts(host.size).max(TOLERANCE))
                .collect();
        }
        for ([mean, variance], vm) in self.moments.iter_mut().zip(site.vms.iter()) {
            if vm.checks <= 1 {
                let deviation = FIRST_DEVIATION * vm.needs.size;
                *mean = vm.demand();
                *variance = deviation * deviation;
            } else {
                let weight = self.smoothing.max(1.0 / f64::from(vm.checks));
                let miss = vm.demand() - *mean;
                *mean += weight * miss;
                *variance += weight * (miss * miss - *variance);
            }
        }
    }

    fn candidate(&self, plan: &Plan, host: HostIndex) -> Candidate {
        Candidate { host, size: plan.site.hosts[host].size, thrift: self.thrift[host] }
    }

    /// The best of the hosts in use that would keep to the terms.
    fn destination(&self, plan: &Plan, vm: VmIndex, among: &[Candidate], terms: Terms) -> Option<HostIndex> {
        let view = &plan.site.vms[vm];
        let demand = view.demand();
        let [mean, variance] = self.moments[vm];
        let mut best = None;
        let mut top = [f64::NEG_INFINITY; 3];
        // The margin that a host needs to have a chance, if it is as thrifty as the best at most, and if it is more.
        // Most have none, and comparing squares spares them a root and a division.
        let mut bars = [signed_square(terms.margin - LEEWAY); 2];
        for &Candidate { host, size, thrift } in among {
            let planned = &plan.hosts[host];
            let room = size - planned.sums[0] - mean;
            let spread = (planned.sums[1] + variance).max(TOLERANCE);
            let bar = bars[usize::from(thrift > top[1] + TOLERANCE)];
            let is_within = planned.demand + demand <= terms.fill * size + TOLERANCE;
            if !(is_within & (signed_square(room) >= bar * spread)) {
                continue;
            }
            let margin = room / spread.sqrt();
            if margin < terms.margin - TOLERANCE || !plan.may_take(host, vm) {
                continue;
            }
            let mut fullness = 0.0;
            if margin >= SAFE_MARGIN - TOLERANCE {
                let reserved = planned.reserved.plus(view.needs);
                let limit = plan.site.hosts[host].limit;
                fullness = (reserved.size / limit.size).max(reserved.memory / limit.memory);
            }
            if outranks([fullness, thrift, margin], top) {
                best = Some(host);
                top = [fullness, thrift, margin];
                bars[0] =
                    signed_square(if self.has_limits { margin.min(SAFE_MARGIN) } else { margin } - LEEWAY);
            }
        }
        best
    }

    fn unused_destination(&self, plan: &Plan, vm: VmIndex) -> Option<HostIndex> {
        let unused =
            plan.hosts.ids().filter(|&host| plan.hosts[host].vms.is_empty() && plan.may_take(host, vm));
        unused
            .reduce(|best, host| if self.thrift[host] > self.thrift[best] + TOLERANCE { host } else { best })
    }

    /// Any host that it begins to use joins `in_use`.
    fn relieve(&self, plan: &mut Plan, host: HostIndex, in_use: &mut Vec<Candidate>) {
        let vms = &plan.site.vms;
        while is_overloaded(plan, host) {
            let mut order: Vec<VmIndex> = plan.movable(host).filter(|&vm| vms[vm].demand() > 0.0).collect();
            let relief_for_bytes = |vm: VmIndex| vms[vm].demand() / vms[vm].needs.memory;
            order.sort_by(|&a, &b| relief_for_bytes(b).total_cmp(&relief_for_bytes(a)));
            let shared =
                order.iter().find_map(|&vm| Some((vm, self.destination(plan, vm, in_use, self.relief)?)));
            let alone = || order.first().and_then(|&vm| Some((vm, self.unused_destination(plan, vm)?)));
            let Some((vm, to)) = shared.or_else(alone) else { return };
            if let Err(position) = in_use.binary_search_by_key(&to, |candidate| candidate.host) {
                in_use.insert(position, self.candidate(plan, to));
            }
            plan.take_off(vm, host);
            plan.send(vm, to);
            plan.hosts[to].receives = true;
        }
    }

    /// If it empties the host, that leaves `in_use`.
    fn drain(&self, plan: &mut Plan, host: HostIndex, in_use: &mut Vec<Candidate>) {
        let mut order = plan.hosts[host].vms.clone();
        order.sort_by(|&a, &b| self.moments[b][0].total_cmp(&self.moments[a][0]));
        plan.hosts[host].is_closed = true;
        plan.hosts[host].is_closed =
            plan.empty(host, &order, |plan, vm| self.destination(plan, vm, in_use, self.drain));
        if plan.hosts[host].is_closed {
            in_use.retain(|candidate| candidate.host != host);
        }
    }
}

impl Consolidation for Headroom {
    fn checks(&self) -> Option<Checks> {
        Some(self.checks)
    }

    fn moves(&mut self, site: &SiteView, _: &mut Stream) -> Vec<Move> {
        self.observe(site);
        let moments = |vm: VmIndex| &self.moments[vm];
        let mut plan = Plan::new(site, &moments);
        let mut at_start = plan.in_use();
        let mut in_use = Vec::from_iter(at_start.iter().map(|&host| self.candidate(&plan, host)));
        for &host in &at_start {
            plan.hosts[host].is_closed |= is_overloaded(&plan, host);
        }
        for &host in &at_start {
            self.relieve(&mut plan, host, &mut in_use);
        }
        at_start.sort_by_cached_key(|&host| (rounded(self.thrift[host]), rounded(plan.hosts[host].sums[0])));
        for host in at_start {
            if !plan.hosts[host].is_closed && !plan.hosts[host].receives {
                self.drain(&mut plan, host, &mut in_use);
            }
        }
        plan.into_moves()
    }
}
