//! Reservations: giving VMs their hosts, and waiting for room.

use cumulo_model::platform::{HostId, HostRange, VmId};
use cumulo_model::units::{Bytes, Duration, significant};
use cumulo_model::{Id, KeyPath, Problem, Time, interrupt};

use super::{Guest, Hosts, Site};
use crate::RunError;
use crate::cloud::faults::Turn;
use crate::cloud::{Cloud, Leasing};
use crate::hosts::{Fitting, HostIndex, HostView, Lack, Reservation};
use crate::record::{Ending, Event, HostChange};

/// What may yet give a VM that waits for room some.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RoomOutlook {
    /// The repair of a host that it would fit.
    Repair,
    /// The end of a lease or of a migration.
    Departure,
    Nothing,
}

impl Hosts {
    pub(super) fn may_sleep(&self, host: HostId) -> bool {
        let state = &self.hosts[host];
        state.residents.is_empty() && state.incoming.is_empty() && self.view(host).group.sleep().is_some()
    }

    /// Gives back what a VM had reserved on a host that no longer lists it.
    pub(super) fn unreserve(&mut self, vm: VmId, host: HostId) {
        let needs = self.vm_view(vm).needs;
        let is_empty = self.hosts[host].residents.is_empty() && self.hosts[host].incoming.is_empty();
        let view = self.view_mut(host);
        // So that rounding cannot build up.
        view.reserved = if is_empty { Reservation::default() } else { view.reserved.minus(needs) };
        self.has_new_room = true;
        self.touch_host(host);
    }

    /// The hosts of `among`, which are of the VM's datacenter.
    fn candidates(&self, vm: VmId, among: HostRange) -> impl Iterator<Item = &HostView> {
        let site = &self.sites[self.guests[vm].site].view;
        site.positions(among).map(|position| &site.hosts[HostIndex(position)])
    }

    fn has_room(&self, vm: VmId, among: HostRange) -> bool {
        let view = self.vm_view(vm);
        self.candidates(vm, among).any(|host| host.fits(view))
    }
}

impl Cloud {
    /// The hosts on which a lease of this VM may begin.
    fn starting_hosts(&self, vm: VmId) -> HostRange {
        let group = self.platform.vm(vm);
        group.hosts.unwrap_or(self.platform.hosts_in(group.datacenter))
    }

    /// Gives a VM whose lease is about to begin a host, if it needs one. Returns when its boot can begin, or `None`
    /// if it must wait for room.
    #[inline]
    pub(in crate::cloud) fn find_host(&mut self, vm: VmId) -> Option<Time> {
        if !self.hosts.is_active || !self.platform.has_hosts(self.platform.vm(vm).datacenter) {
            return Some(self.now);
        }
        let ready = self.place(vm, self.starting_hosts(vm));
        if ready.is_none() {
            self.wait_for_room(vm);
        }
        ready
    }

    /// Returns when the host will be awake.
    fn place(&mut self, vm: VmId, among: HostRange) -> Option<Time> {
        interrupt::poll();
        let Guest { site, index, .. } = self.hosts.guests[vm];
        let Site { view, alike, allocation, stream, .. } = &mut self.hosts.sites[site];
        view.now = self.now;
        view.vms[index].checks = 0;
        view.vms[index].host = None;
        let guest = &view.vms[index];
        alike.catch_up(&view.hosts);
        let fitting = Fitting::among(among, guest, view, alike)?;
        let chosen =
            allocation.choose(guest, fitting, view, stream).and_then(|host| view.hosts.get(host.index()));
        let Some(host) =
            chosen.filter(|host| among.contains(host.id) && host.fits(guest)).map(|host| host.id)
        else {
            let name = self.platform.vm_name(vm);
            self.abort(RunError::Policy(format!(
                "the allocation did not choose one of the hosts that `{name}` fits"
            )));
            return None;
        };
        self.hosts.hosts[host].residents.push(vm);
        self.hosts.guests[vm].host = Some(host);
        self.hosts.guests[vm].work.restart(self.now);
        self.hosts.mark_stale(vm);
        self.meter_alone(vm);
        self.network.plug(vm, Some(host));
        // Hosts that are used from the start begin on.
        let ready = self.reserve(vm, host, self.now > Time::ZERO);
        self.note(self.cause, || Event::Placed { vm, host: Some(host) });
        Some(ready)
    }

    /// Reserves a VM on a host that already lists it, and wakes that. Returns when it will be awake.
    pub(super) fn reserve(&mut self, vm: VmId, host: HostId, takes_time_to_wake: bool) -> Time {
        let needs = self.hosts.vm_view(vm).needs;
        let view = self.hosts.view_mut(host);
        view.reserved = view.reserved.plus(needs);
        if std::mem::take(&mut view.is_asleep) {
            let wake = if takes_time_to_wake { view.group.wake } else { Duration::ZERO };
            self.hosts.hosts[host].ready = self.now + wake;
            self.note(self.cause, || Event::Host { host, change: HostChange::On });
        }
        self.hosts.touch_host(host);
        self.hosts.hosts[host].ready.max(self.now)
    }

    /// Takes a VM off its host, if it has one.
    #[inline]
    pub(in crate::cloud) fn leave_host(&mut self, vm: VmId) {
        if !self.hosts.is_active {
            return;
        }
        self.end_migration(vm, Ending::Cancelled);
        // A VM that waits to be evacuated needs less once its lease is over.
        self.hosts.has_new_room = true;
        let Some(host) = self.hosts.guests[vm].host.take() else { return };
        self.hosts.hosts[host].residents.retain(|&other| other != vm);
        self.hosts.unreserve(vm, host);
        self.hosts.mark_stale(vm);
        self.network.plug(vm, None);
        self.note(self.cause, || Event::Placed { vm, host: None });
    }

    /// What one VM of a group lacks, all of its VMs without a lease do.
    fn wait_for_room(&mut self, vm: VmId) {
        let group = self.platform.group_of(vm);
        if !self.hosts.shortages.contains_key(&group) {
            let at = Duration::between(Time::ZERO, self.now);
            let cause = self.shortage(vm, self.starting_hosts(vm));
            let warning =
                format!("`{}` had to wait for room, first at {at}: {cause}", self.platform.vm_name(vm));
            self.hosts.shortages.insert(group, warning);
        }
        let unleased = self.platform.members(group).iter().filter(|&vm| !self.vms[vm].is_leased());
        let waiting: Vec<VmId> = unleased.filter(|vm| !self.hosts.homeless.contains(vm)).collect();
        self.hosts.homeless.extend(&waiting);
        self.hosts.has_news = true;
        self.turn_vms(&waiting, Turn::Begin { for_good: false });
    }

    /// What a VM lacks on the hosts that come nearest to fitting it.
    fn shortage(&self, vm: VmId, among: HostRange) -> String {
        let view = self.hosts.vm_view(vm);
        let group = self.platform.vm(vm);
        let up = self.hosts.candidates(vm, among).filter(|host| !host.is_down);
        match up.filter_map(|host| host.lack(host.reserved, view)).max() {
            None => "none of its hosts is there and up".to_owned(),
            Some(Lack::Cores) => format!("none has {} cores", group.cores.cores()),
            Some(Lack::Speed) => format!("none with enough cores has a speed of {}", group.speed),
            Some(Lack::Size) => {
                format!(
                    "none has a size of {} (cores times speed) left within `overcommit.cpu`",
                    significant(view.needs.size, 6)
                )
            }
            Some(Lack::Memory) => {
                format!(
                    "none has {} of memory left within `overcommit.memory`",
                    Bytes(view.needs.memory as u64)
                )
            }
        }
    }

    /// The problem with a VM that is always leased and has found no host at the start.
    pub(in crate::cloud) fn fits_nowhere(&self, vm: VmId) -> Problem {
        let cause = self.shortage(vm, self.starting_hosts(vm));
        Problem::at(self.group_path(vm), format!("`{}` fits no host: {cause}", self.platform.vm_name(vm)))
            .help("add hosts, make them larger, or raise the datacenter's `overcommit`")
    }

    pub(super) fn group_path(&self, vm: VmId) -> KeyPath {
        let group = self.platform.vm(vm);
        let site = &self.platform.datacenters()[group.datacenter].name;
        KeyPath::new("platform").key("datacenters").key(site).key("vms").key(&group.name)
    }

    /// Boots the evacuated VMs that now fit, and then lets the groups that have room be leased again.
    pub(in crate::cloud) fn house_the_homeless(&mut self) {
        if !std::mem::take(&mut self.hosts.has_new_room) || self.hosts.homeless.is_empty() {
            return;
        }
        let (evacuated, unleased): (Vec<VmId>, Vec<VmId>) =
            self.hosts.homeless.iter().partition(|&&vm| self.vms[vm].is_leased());
        let platform = self.platform.clone();
        let same_group = |a: &VmId, b: &VmId| platform.group_of(*a) == platform.group_of(*b);
        for vms in evacuated.chunk_by(same_group) {
            for &vm in vms {
                let group = platform.vm(vm);
                self.cause = self.vms[vm].last_change;
                let Some(ready) = self.place(vm, platform.hosts_in(group.datacenter)) else { break };
                self.boot_again(vm, ready + group.boot);
                self.end_wait(&[vm]);
            }
        }
        for vms in unleased.chunk_by(same_group) {
            if self.hosts.has_room(vms[0], self.starting_hosts(vms[0])) {
                self.end_wait(vms);
            }
        }
    }

    fn end_wait(&mut self, vms: &[VmId]) {
        for vm in vms {
            self.hosts.homeless.remove(vm);
        }
        self.hosts.has_news = true;
        self.turn_vms(vms, Turn::End);
    }

    /// Whether a VM is down for want of a host.
    pub(crate) fn awaits_room(&self, vm: VmId) -> bool {
        self.hosts.homeless.contains(&vm)
    }

    /// For a VM that awaits room.
    pub(crate) fn room_outlook(&self, vm: VmId) -> RoomOutlook {
        let site = self.hosts.guests[vm].site;
        let among =
            if self.vms[vm].is_leased() { self.platform.hosts_in(site) } else { self.starting_hosts(vm) };
        let view = self.hosts.vm_view(vm);
        let mut outlook = RoomOutlook::Nothing;
        for host in self.hosts.candidates(vm, among) {
            let state = &self.hosts.hosts[host.id];
            if state.outages.is_for_good() || host.lack(Reservation::default(), view).is_some() {
                continue;
            }
            if host.lack(host.reserved, view).is_none() {
                return RoomOutlook::Repair;
            }
            let may_leave =
                |vm: &VmId| self.leasing_of(*vm) != Leasing::Always || self.hosts.flights.contains_key(vm);
            if state.residents.iter().chain(&state.incoming).any(may_leave) {
                outlook = RoomOutlook::Departure;
            }
        }
        outlook
    }
}
