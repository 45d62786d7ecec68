//! `cumulo.Allocation` and `cumulo.Consolidation`. Hosts and VMs cross as tuples, which Python gives their names.

use cumulo_model::Stream;
use cumulo_model::platform::Platform;
use cumulo_model::units::Duration;
use cumulo_sim::hosts::{
    Allocation, Checks, Consolidation, Fitting, HISTORY, HostIndex, HostView, Move, SiteView, VmIndex, VmView,
};
use pyo3::prelude::*;

use super::hosted::{Hosted, returned};

type HostFields = (String, f64, f64, f64, f64, f64, f64, Vec<f64>, bool, bool, bool);
type VmFields<'a> = (String, f64, f64, f64, Option<u32>, bool, &'a [f64]);

fn host_fields(host: &HostView, platform: &Platform) -> HostFields {
    let HostView { group, limit, reserved, .. } = host;
    (
        platform.host_name(host.id),
        group.cores.cores(),
        group.speed,
        limit.size,
        limit.memory,
        reserved.size,
        reserved.memory,
        group.power.iter().flat_map(|curve| &curve.points).map(|power| power.0).collect(),
        host.is_down,
        host.is_asleep,
        host.is_receiving,
    )
}

fn vm_fields<'a>(vm: &'a VmView, platform: &Platform) -> VmFields<'a> {
    let group = platform.vm(vm.id);
    let known = if vm.host.is_some() { HISTORY.min(vm.checks as usize) } else { 0 };
    let host = vm.host.map(|host| host.0);
    (
        platform.vm_name(vm.id),
        group.cores.cores(),
        group.speed,
        vm.needs.memory,
        host,
        vm.is_movable,
        &vm.demands[..known],
    )
}

impl Allocation for Hosted {
    fn choose(
        &mut self,
        vm: &VmView,
        fitting: Fitting,
        site: &SiteView,
        _: &mut Stream,
    ) -> Option<HostIndex> {
        let fitting = Vec::from_iter(fitting);
        let position: usize = self.call(|policy, names| {
            let hosts =
                Vec::from_iter(fitting.iter().map(|&host| host_fields(&site.hosts[host], &names.platform)));
            let chosen = policy.call_method1("_choose", (vm_fields(vm, &names.platform), hosts))?;
            returned(&chosen, "choose", "a position in `hosts`")
        });
        fitting.get(position).copied()
    }
}

#[derive(Clone)]
pub(super) struct Mover {
    pub hosted: Hosted,
    pub checks: Checks,
}

pub(super) fn checks_of(policy: &Bound<PyAny>) -> PyResult<Checks> {
    let (every, first) = policy.call_method0("_periods")?.extract()?;
    Ok(Checks { first: Duration::from_seconds(first), every: Duration::from_seconds(every) })
}

impl Consolidation for Mover {
    fn checks(&self) -> Option<Checks> {
        Some(self.checks)
    }

    fn moves(&mut self, site: &SiteView, _: &mut Stream) -> Vec<Move> {
        let pairs: Vec<[u32; 2]> = self.hosted.call(|policy, names| {
            let platform = &names.platform;
            let name = &platform.datacenters()[site.datacenter].name;
            let hosts = Vec::from_iter(site.hosts.iter().map(|host| host_fields(host, platform)));
            let vms = Vec::from_iter(site.vms.iter().map(|vm| vm_fields(vm, platform)));
            returned(
                &policy.call_method1("_moves", (site.now.seconds(), name, hosts, vms))?,
                "moves",
                "`(vm, host)` pairs",
            )
        });
        pairs.into_iter().map(|[vm, to]| Move { vm: VmIndex(vm), to: HostIndex(to) }).collect()
    }
}
