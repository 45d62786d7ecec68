//! Hosts that fail or slow down, and what becomes of their VMs.

use cumulo_model::platform::{HostId, HostRange, VmId};

use crate::cloud::faults::{FaultEvent, Turn};
use crate::cloud::vm::Stage;
use crate::cloud::{Cloud, Leasing};
use crate::record::{Ending, Event, HostChange};

impl Cloud {
    pub(in crate::cloud) fn turn_host_spell(&mut self, host: HostId, factor: f64, turn: Turn) {
        let spells = &mut self.hosts.hosts[host].slow_spells;
        spells.turn(factor, turn);
        let slowdown = spells.slowdown();
        self.hosts.touch_host(host);
        self.note(self.cause, || Event::Host { host, change: HostChange::Slowed(slowdown) });
    }

    /// Takes hosts down or brings them back, and leaves their VMs to the caller. Returns how many have turned.
    pub(in crate::cloud) fn turn_hosts(&mut self, hosts: HostRange, turn: Turn) -> u64 {
        let mut turned = 0;
        for host in hosts.iter() {
            if !self.hosts.hosts[host].outages.change(turn) {
                continue;
            }
            turned += 1;
            for vm in self.hosts.hosts[host].incoming.clone() {
                self.end_migration(vm, Ending::Lost);
            }
            let is_down = turn != Turn::End;
            let is_asleep = !is_down && self.hosts.may_sleep(host);
            let view = self.hosts.view_mut(host);
            view.is_down = is_down;
            view.is_asleep = is_asleep;
            self.hosts.hosts[host].ready = self.now;
            self.hosts.has_new_room = true;
            self.hosts.touch_host(host);
            let change = match (is_down, is_asleep) {
                (true, _) => HostChange::Down,
                (false, true) => HostChange::Asleep,
                (false, false) => HostChange::On,
            };
            self.note(self.cause, || Event::Host { host, change });
        }
        turned
    }

    /// Crashes hosts. Returns the VMs that are to go down and to return with them, and crashes the others itself.
    pub(in crate::cloud) fn crash_hosts(&mut self, hosts: HostRange, turn: Turn) -> Vec<VmId> {
        self.hosts.counts.crashes += self.turn_hosts(hosts, turn);
        let mut residents: Vec<VmId> =
            hosts.iter().flat_map(|host| self.hosts.hosts[host].residents.clone()).collect();
        residents.sort_unstable();
        // A crash ends the lease of an elastic VM, whose next may begin on any host.
        let (displaced, staying): (Vec<VmId>, Vec<VmId>) = residents.into_iter().partition(|&vm| {
            self.hosts.evacuates
                || self.leasing_of(vm) != Leasing::Always
                || matches!(self.vms[vm].stage, Stage::UnderNotice)
        });
        self.hosts.homeless.extend(&displaced);
        self.turn_vms(&displaced, Turn::Begin { for_good: false });
        for &vm in &displaced {
            self.leave_host(vm);
        }
        // After the instant's other faults, and once drivers have heard of the crashes.
        self.fault_events.push_back(FaultEvent::Evacuation);
        staying
    }
}
