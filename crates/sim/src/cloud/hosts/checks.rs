//! The checks of a consolidation policy: what it is shown, and its moves.

use cumulo_model::platform::{DatacenterId, VmId};
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{Id, Problem, Time, interrupt};

use super::Site;
use crate::RunError;
use crate::cloud::Cloud;
use crate::cloud::resource::WHOLE;
use crate::hosts::{Consolidation, HISTORY, HostView, Move, VmView};

/// What a VM's work has asked for since the last check.
#[derive(Clone, Debug, Default)]
pub(super) struct MeanWork {
    rate: f64,
    changed: Time,
    integral: f64,
    since: Time,
}

impl MeanWork {
    pub fn set(&mut self, now: Time, rate: f64) {
        if rate != self.rate {
            self.integral += self.rate * now.nanos_since(self.changed) as f64;
            self.changed = now;
            self.rate = rate;
        }
    }

    pub fn restart(&mut self, now: Time) {
        *self = MeanWork { rate: self.rate, changed: now, integral: 0.0, since: now };
    }

    fn mean(&self, now: Time) -> f64 {
        if self.changed == self.since && self.integral == 0.0 {
            return self.rate;
        }
        (self.integral + self.rate * now.nanos_since(self.changed) as f64)
            / now.nanos_since(self.since) as f64
    }
}

impl Cloud {
    pub(super) fn begin_checks(&mut self, policy: &dyn Consolidation) -> Result<(), RunError> {
        let Some(checks) = policy.checks().filter(|_| self.platform.hosts().count > 0) else { return Ok(()) };
        let could_move = |vm: &VmId| self.platform.hosts_in(self.platform.vm(*vm).datacenter).count > 1;
        let mut movable = self.platform.vms().iter().filter(could_move);
        if let Some(vm) = movable.find(|&vm| self.platform.vm(vm).memory == Bytes::UNLIMITED) {
            let message =
                format!("`{}` has no `memory`, which is what a migration sends", self.platform.vm(vm).name);
            let help = "give the group a `memory`, or choose `consolidation: none`";
            return Err(Problem::at(self.group_path(vm), message).help(help).into());
        }
        self.await_check(Time::ZERO + checks.first, checks.every.max(Duration(1)));
        Ok(())
    }

    fn await_check(&mut self, at: Time, every: Duration) {
        self.hosts.next_check = Some((at, every));
        self.wake_at(at);
    }

    pub(super) fn check_if_due(&mut self) {
        let Some((at, every)) = self.hosts.next_check.filter(|next| next.0 <= self.now) else { return };
        for site in self.platform.datacenters().ids() {
            if self.platform.hosts_in(site).count > 1 {
                interrupt::poll();
                self.check(site);
            }
        }
        self.await_check(at + every, every);
    }

    fn check(&mut self, site: DatacenterId) {
        self.update_view(site);
        let Site { view, consolidation, stream, .. } = &mut self.hosts.sites[site];
        for Move { vm, to } in consolidation.moves(view, stream) {
            let view = &self.hosts.sites[site].view;
            let breach = match (view.vms.get(vm.index()), view.hosts.get(to.index())) {
                (Some(&VmView { id: vm, .. }), Some(&HostView { id: to, .. })) => {
                    let Err(cause) = self.migrate(vm, to) else { continue };
                    format!(
                        "`{}` to `{}`, but {cause}",
                        self.platform.vm_name(vm),
                        self.platform.host_name(to)
                    )
                }
                _ => format!("VM {} to host {}, but the datacenter has no such pair", vm.0, to.0),
            };
            return self.abort(RunError::Policy(format!("the consolidation moved {breach}")));
        }
    }

    fn update_view(&mut self, site: DatacenterId) {
        let layer = &mut self.hosts;
        let view = &mut layer.sites[site].view;
        view.now = self.now;
        view.checks = view.checks.saturating_add(1);
        for vm in view.vms.iter_mut() {
            let guest = &mut layer.guests[vm.id];
            let going_to = layer.flights.get(&vm.id).map(|flight| flight.to);
            vm.host = going_to.or(guest.host).map(|host| layer.hosts[host].index);
            vm.is_movable = going_to.is_none() && guest.is_up;
            if vm.host.is_none() {
                continue;
            }
            if vm.checks == 0 {
                vm.demands = [0.0; HISTORY];
            }
            let load = self.platform.vm(vm.id).speed * (guest.load as f64 / WHOLE as f64);
            vm.checks = vm.checks.saturating_add(1);
            vm.demands.copy_within(..HISTORY - 1, 1);
            vm.demands[0] = (load + guest.work.mean(self.now)).min(vm.needs.size);
            guest.work.restart(self.now);
        }
    }
}
