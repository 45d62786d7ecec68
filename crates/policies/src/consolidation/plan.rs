//! The plan of one check, in which every VM counts where it is going.

use std::collections::BTreeMap;

use cumulo_model::IdVec;
use cumulo_sim::hosts::{HostIndex, Move, Reservation, SiteView, VmIndex};

/// A host in a [`Plan`].
#[derive(Clone, Debug)]
pub struct PlannedHost<const N: usize> {
    /// The sum of its VMs' demands.
    pub demand: f64,
    /// The sums of their figures.
    pub sums: [f64; N],
    /// What is reserved on it, which includes the VMs that are to leave.
    pub reserved: Reservation,
    /// Whether it may be no destination in this check.
    pub is_closed: bool,
    /// Whether a VM is on its way to it, or is planned to be.
    pub receives: bool,
    /// Its VMs, ascending.
    pub vms: Vec<VmIndex>,
}

/// Moves that are being worked out. Each VM has `N` figures of the policy's own, which the plan sums for each host.
pub struct Plan<'a, const N: usize> {
    /// What it starts from.
    pub site: &'a SiteView,
    /// Every host.
    pub hosts: IdVec<HostIndex, PlannedHost<N>>,
    figures: &'a dyn Fn(VmIndex) -> &'a [f64; N],
    moves: Vec<Move>,
}

impl<'a, const N: usize> Plan<'a, N> {
    /// A plan without moves.
    pub fn new(site: &'a SiteView, figures: &'a dyn Fn(VmIndex) -> &'a [f64; N]) -> Plan<'a, N> {
        let mut counts = IdVec::filled(site.hosts.len(), 0);
        for host in site.vms.iter().filter_map(|vm| vm.host) {
            counts[host] += 1;
        }
        let hosts = site.hosts.entries().map(|(index, host)| PlannedHost {
            demand: 0.0,
            sums: [0.0; N],
            reserved: host.reserved,
            is_closed: host.is_down,
            receives: host.is_receiving,
            vms: Vec::with_capacity(2 * counts[index]),
        });
        let mut plan = Plan { site, hosts: hosts.collect(), figures, moves: Vec::new() };
        for (vm, view) in site.vms.entries() {
            if let Some(host) = view.host {
                plan.hosts[host].vms.push(vm);
                plan.count(vm, host, 1.0);
            }
        }
        plan
    }

    /// The hosts that have a VM, ascending.
    pub fn in_use(&self) -> Vec<HostIndex> {
        self.hosts.ids().filter(|&host| !self.hosts[host].vms.is_empty()).collect()
    }

    /// The VMs that run on a host and may be sent away.
    pub fn movable(&self, host: HostIndex) -> impl Iterator<Item = VmIndex> {
        let may_leave =
            move |vm: &VmIndex| self.site.vms[*vm].is_movable && self.site.vms[*vm].host == Some(host);
        self.hosts[host].vms.iter().copied().filter(may_leave)
    }

    /// Whether a host is open, and a VM fits it.
    #[inline]
    pub fn may_take(&self, host: HostIndex, vm: VmIndex) -> bool {
        let planned = &self.hosts[host];
        !planned.is_closed && self.site.hosts[host].fits_beside(planned.reserved, &self.site.vms[vm])
    }

    /// Stops counting a VM on a host. [`Self::send`] it to another, or [`Self::put`] it back.
    pub fn take_off(&mut self, vm: VmIndex, host: HostIndex) {
        self.hosts[host].vms.retain(|&other| other != vm);
        self.count(vm, host, -1.0);
    }

    /// Counts a VM on a host on which it is reserved.
    pub fn put(&mut self, vm: VmIndex, host: HostIndex) {
        let vms = &mut self.hosts[host].vms;
        vms.insert(vms.partition_point(|&other| other < vm), vm);
        self.count(vm, host, 1.0);
    }

    /// Adds a move, and counts the VM on its destination.
    pub fn send(&mut self, vm: VmIndex, to: HostIndex) {
        self.put(vm, to);
        self.hosts[to].reserved = self.hosts[to].reserved.plus(self.site.vms[vm].needs);
        self.moves.push(Move { vm, to });
    }

    /// Sends all VMs of a closed host, in this order, to the `destination` of each, or else none. Returns which.
    pub fn empty(
        &mut self,
        host: HostIndex,
        order: &[VmIndex],
        mut destination: impl FnMut(&Self, VmIndex) -> Option<HostIndex>,
    ) -> bool {
        if order.iter().any(|&vm| !self.site.vms[vm].is_movable) {
            return false;
        }
        let before = self.moves.len();
        for &vm in order {
            match destination(self, vm) {
                Some(to) => self.send(vm, to),
                None => {
                    while self.moves.len() > before
                        && let Some(Move { vm, to }) = self.moves.pop()
                    {
                        self.take_off(vm, to);
                        self.unreserve(vm, to);
                    }
                    return false;
                }
            }
        }
        for position in before..self.moves.len() {
            let Move { vm, to } = self.moves[position];
            self.take_off(vm, host);
            if self.site.vms[vm].host != Some(host) {
                // It was only planned to come here.
                self.unreserve(vm, host);
            }
            self.hosts[to].receives = true;
        }
        true
    }

    /// Each VM's last move, in the order of the VMs.
    pub fn into_moves(self) -> Vec<Move> {
        let mut last = BTreeMap::new();
        for planned in self.moves {
            last.insert(planned.vm, planned);
        }
        last.into_values().collect()
    }

    fn unreserve(&mut self, vm: VmIndex, host: HostIndex) {
        self.hosts[host].reserved = self.hosts[host].reserved.minus(self.site.vms[vm].needs);
    }

    fn count(&mut self, vm: VmIndex, host: HostIndex, sign: f64) {
        let planned = &mut self.hosts[host];
        planned.demand += sign * self.site.vms[vm].demand();
        for (sum, figure) in planned.sums.iter_mut().zip((self.figures)(vm)) {
            *sum += sign * figure;
        }
    }
}
