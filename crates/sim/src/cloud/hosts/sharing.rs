//! What each VM asks for, and the max-min fair share of its host that it gets.

use cumulo_model::platform::{HostId, VmId};
use smallvec::SmallVec;

use super::meter::Flows;
use super::{Guest, Hosts};
use crate::cloud::resource::WHOLE;
use crate::cloud::{Cloud, SliceId};
use crate::hosts::TOLERANCE;
use crate::record::{Cause, Event, HostChange};

impl Hosts {
    /// The most that a VM of an overloaded host is granted for each of its cores.
    fn water_level(&self, host: HostId, size: f64) -> f64 {
        let guests = self.hosts[host].residents.iter().map(|&vm| &self.guests[vm]);
        let mut wants: SmallVec<[(f64, f64); 32]> =
            guests.map(|guest| (guest.demand / guest.cores, guest.cores)).collect();
        wants.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let mut left = size;
        let mut cores: f64 = wants.iter().map(|want| want.1).sum();
        for (per_core, own_cores) in wants {
            if per_core * cores > left {
                break;
            }
            left -= per_core * own_cores;
            cores -= own_cores;
        }
        left / cores
    }
}

impl Cloud {
    /// Brings the demands of the stale VMs up to date, which makes their hosts stale.
    pub(super) fn update_demands(&mut self) {
        while let Some(vm) = self.hosts.stale_vms.pop() {
            self.update_demand(vm);
            self.hosts.guests[vm].is_stale = false;
            match self.hosts.guests[vm].host {
                Some(host) => self.hosts.touch_host(host),
                None => self.meter_alone(vm),
            }
        }
    }

    fn update_demand(&mut self, vm: VmId) {
        let is_up = self.vms[vm].is_up();
        let guest = &mut self.hosts.guests[vm];
        let processor = &mut self.vms[vm].processor;
        let is_loaded_anew = processor.set_load(self.now, if is_up { guest.load } else { 0 });
        let speed = self.platform.vm(vm).speed;
        let as_work = |billionths: u64| speed * (billionths as f64 / WHOLE as f64);
        guest.demand = as_work(processor.in_use());
        guest.asked = if is_up { guest.demand } else { as_work(guest.load) };
        guest.is_up = is_up;
        guest.health = processor.own_health();
        guest.work.set(self.now, as_work(processor.wanted_by_jobs()));
        if is_loaded_anew && processor.has_jobs() {
            self.reshare_processor(vm, SliceId::WHOLE_VM);
        }
    }

    /// Meters a VM that is on no host: its own power, or the load that goes unmet for want of a host.
    pub(super) fn meter_alone(&mut self, vm: VmId) {
        let Guest { site, host, demand, asked, .. } = self.hosts.guests[vm];
        let group = self.platform.vm(vm);
        let mut rates = Flows::default();
        if let Some(power) = group.power.filter(|_| self.vms[vm].is_leased()) {
            rates.energy = power.idle.0 + (power.full.0 - power.idle.0) * demand / group.size();
        } else if host.is_none() && self.platform.has_hosts(site) {
            rates.demand = asked;
            rates.unmet = asked;
        }
        let gauges = self.details.then_some(&mut self.hosts.sites[site].gauges);
        self.hosts.own_meters[vm].set(self.now, rates, &self.platform.datacenters()[site].supply, gauges);
    }

    /// Shares out the stale hosts, and lets those that are empty sleep.
    pub(super) fn share_hosts(&mut self) {
        while let Some(host) = self.hosts.stale_hosts.pop() {
            self.hosts.hosts[host].is_stale = false;
            self.sleep_if_empty(host);
            let rates = self.share_host(host);
            let state = &mut self.hosts.hosts[host];
            let gauges = self.details.then_some(&mut self.hosts.sites[state.site].gauges);
            state.meter.count_window(self.now, &self.ledger.metered);
            state.meter.set(self.now, rates, &self.platform.datacenters()[state.site].supply, gauges);
        }
    }

    fn sleep_if_empty(&mut self, host: HostId) {
        if self.hosts.may_sleep(host) && !self.hosts.view(host).is_asleep && !self.hosts.view(host).is_down {
            self.hosts.view_mut(host).is_asleep = true;
            self.hosts.counts.sleeps += 1;
            self.note(Cause::START, || Event::Host { host, change: HostChange::Asleep });
        }
    }

    /// Sets the pace of each VM on a host, and returns what the host's meter counts from now on.
    fn share_host(&mut self, host: HostId) -> Flows {
        let layer = &self.hosts;
        let state = &layer.hosts[host];
        let view = layer.view(host);
        let demand: f64 = state.residents.iter().map(|&vm| layer.guests[vm].demand).sum();
        let is_overloaded = demand > view.size * (1.0 + TOLERANCE);
        let level = if is_overloaded { layer.water_level(host, view.size) } else { f64::INFINITY };
        let mut rates = Flows { granted: demand.min(view.size), ..Flows::default() };
        if view.is_asleep && !view.is_down {
            rates.energy = view.group.sleep().unwrap_or_default().0;
        } else if !view.is_down {
            rates.on = 1.0;
            rates.overloaded = is_overloaded.into();
            rates.strained = (is_overloaded || view.is_receiving).into();
            rates.energy = view.group.watts(demand);
        }
        let health = 1.0 / state.slow_spells.slowdown();
        let slowdown = self.platform.datacenters()[state.site].hosting.migration_slowdown;
        for position in 0..state.residents.len() {
            let vm = self.hosts.hosts[host].residents[position];
            let guest = &self.hosts.guests[vm];
            let most = level * guest.cores;
            let mut pace = if guest.demand > most { most / guest.demand } else { 1.0 };
            if guest.is_sending {
                rates.lost_to_migration += guest.demand * pace * slowdown;
                pace *= 1.0 - slowdown;
            }
            pace *= health;
            rates.demand += guest.asked;
            rates.unmet += guest.asked - guest.demand * pace * guest.health;
            if pace != guest.pace {
                self.set_pace(vm, pace);
            }
        }
        rates
    }

    fn set_pace(&mut self, vm: VmId, pace: f64) {
        self.hosts.guests[vm].pace = pace;
        self.vms[vm].processor.set_pace(pace);
        self.note(Cause::START, || Event::Paced { vm, pace });
        if self.vms[vm].processor.has_jobs() {
            self.reschedule_processor(vm, SliceId::WHOLE_VM);
        }
    }
}
