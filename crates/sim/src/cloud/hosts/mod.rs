//! The layer under the VMs: hosts, loads and electricity. Drivers feel it only as VMs that are slow or down.
//!
//! Changes mark their VMs and hosts as stale, and shares are worked out once, when the instant's work has been dealt.

mod checks;
mod faults;
mod loads;
mod meter;
mod migration;
mod placement;
mod results;
mod sharing;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;

use cumulo_engine::EventId;
use cumulo_model::platform::{Datacenter, DatacenterId, GroupId, HostId, Migration, Platform, VmId};
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{IdVec, Stream, Time};

pub(crate) use placement::RoomOutlook;
pub(super) use results::HostTotals;

use super::faults::{Outages, SlowSpells};
use super::{Cloud, QueuedEvent};
use crate::RunError;
use crate::hosts::{
    Alike, Allocation, Consolidation, HostIndex, HostSetup, HostView, Reservation, SiteView, VmIndex, VmView,
};
use crate::record::{Cause, Event, HostChange};
use meter::{Gauges, Meter};

/// What this layer queues.
#[derive(Clone, Copy, Debug)]
pub(super) enum HostEvent {
    /// Some loads change.
    LoadStep,
    /// The destination of this VM's migration has woken.
    Awake(VmId),
}

#[derive(Clone, Debug)]
struct Host {
    site: DatacenterId,
    index: HostIndex,
    /// The VMs that run on it, and those on their way to it. Both are reserved.
    residents: Vec<VmId>,
    incoming: Vec<VmId>,
    /// When it has woken, or will have.
    ready: Time,
    outages: Outages,
    slow_spells: SlowSpells,
    meter: Meter,
    is_stale: bool,
}

/// A VM, as this layer knows it. Demands are in work a second.
#[derive(Clone, Debug, Default)]
struct Guest {
    site: DatacenterId,
    index: VmIndex,
    host: Option<HostId>,
    is_stale: bool,
    is_up: bool,
    /// Whether its memory is being sent.
    is_sending: bool,
    /// In billionths of a core.
    load: u64,
    cores: f64,
    /// What it asks of its host, which is nothing while it is not up.
    demand: f64,
    /// The same, or else its load, which then goes unmet.
    asked: f64,
    /// The share of full speed that its own slow spells leave.
    health: f64,
    /// The same for what its host does to it.
    pace: f64,
    work: checks::MeanWork,
}

#[derive(Clone)]
struct Site {
    view: SiteView,
    alike: Alike,
    allocation: Box<dyn Allocation>,
    consolidation: Box<dyn Consolidation>,
    stream: Stream,
    gauges: Gauges,
}

impl fmt::Debug for Site {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.view.fmt(out)
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Counts {
    sleeps: u64,
    crashes: u64,
    migrations: u64,
    failed: u64,
    bytes: Bytes,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Hosts {
    /// Without hosts, loads or series of electricity, all the rest stays empty.
    pub is_active: bool,
    evacuates: bool,
    sites: IdVec<DatacenterId, Site>,
    hosts: IdVec<HostId, Host>,
    guests: IdVec<VmId, Guest>,
    /// For the time that each VM spends without a host.
    own_meters: IdVec<VmId, Meter>,
    stale_vms: Vec<VmId>,
    stale_hosts: Vec<HostId>,

    /// The VMs that wait for room. Each has one outage for that, so drivers take it for a VM that is down.
    homeless: BTreeSet<VmId>,
    has_new_room: bool,
    /// Whether drivers have yet to see that VMs have begun or ceased to wait for room.
    has_news: bool,
    /// The first time that each group found no room, and why.
    shortages: BTreeMap<GroupId, String>,

    loads: loads::Player,
    listed: VecDeque<Migration>,
    skipped: migration::Skipped,
    flights: BTreeMap<VmId, migration::Flight>,
    journeys: Vec<migration::Journey>,
    /// The time of the next check, and the time between checks.
    next_check: Option<(Time, Duration)>,
    counts: Counts,
    /// How things stood when the run ended.
    closing: Option<HostTotals>,
    /// The hosts that would then have stayed on without work.
    left_on: BTreeSet<HostId>,
}

impl Hosts {
    fn new(platform: &Platform, setup: &HostSetup, seed: u64) -> Hosts {
        let mut layer = Hosts { is_active: true, evacuates: setup.evacuates, ..Hosts::default() };
        for (id, datacenter) in platform.datacenters().entries() {
            let mut hosts = IdVec::default();
            for host in platform.hosts_in(id).iter() {
                let index = hosts.push(host_view(host, platform));
                layer.hosts.push(Host {
                    site: id,
                    index,
                    residents: Vec::new(),
                    incoming: Vec::new(),
                    ready: Time::ZERO,
                    outages: Outages::default(),
                    slow_spells: SlowSpells::default(),
                    meter: Meter::default(),
                    is_stale: false,
                });
            }
            layer.sites.push(Site {
                alike: Alike::new(&hosts),
                view: SiteView { datacenter: id, now: Time::ZERO, checks: 0, hosts, vms: IdVec::default() },
                allocation: setup.allocation.clone(),
                consolidation: setup.consolidation.clone(),
                stream: Stream::new(seed, &format!("hosts/{}", datacenter.name)),
                gauges: Gauges::default(),
            });
        }
        for vm in platform.vms().iter() {
            let group = platform.vm(vm);
            let site = group.datacenter;
            let mut guest =
                Guest { site, cores: group.cores.cores(), health: 1.0, pace: 1.0, ..Guest::default() };
            if platform.has_hosts(site) {
                guest.index = layer.sites[site].view.vms.push(VmView::new(vm, group));
            }
            layer.guests.push(guest);
            layer.own_meters.push(Meter::default());
        }
        layer
    }

    fn view(&self, host: HostId) -> &HostView {
        let Host { site, index, .. } = self.hosts[host];
        &self.sites[site].view.hosts[index]
    }

    fn view_mut(&mut self, host: HostId) -> &mut HostView {
        let Host { site, index, .. } = self.hosts[host];
        self.sites[site].alike.doubt(index);
        &mut self.sites[site].view.hosts[index]
    }

    fn vm_view(&self, vm: VmId) -> &VmView {
        let Guest { site, index, .. } = self.guests[vm];
        &self.sites[site].view.vms[index]
    }

    /// Notes that what a VM asks for may have changed.
    #[inline]
    pub fn touch(&mut self, vm: VmId) {
        if self.is_active {
            self.mark_stale(vm);
        }
    }

    #[cold]
    #[inline(never)]
    fn mark_stale(&mut self, vm: VmId) {
        if !std::mem::replace(&mut self.guests[vm].is_stale, true) {
            self.stale_vms.push(vm);
        }
    }

    fn touch_host(&mut self, host: HostId) {
        if !std::mem::replace(&mut self.hosts[host].is_stale, true) {
            self.stale_hosts.push(host);
        }
    }
}

fn host_view(id: HostId, platform: &Platform) -> HostView {
    let group = platform.host(id).clone();
    let hosting = &platform.datacenters()[platform.datacenter_of_host(id)].hosting;
    let is_unlimited = group.memory == Bytes::UNLIMITED || hosting.memory_overcommit.is_infinite();
    let memory =
        if is_unlimited { f64::INFINITY } else { (group.memory * hosting.memory_overcommit).0 as f64 };
    HostView {
        id,
        size: group.size(),
        limit: Reservation { size: group.size() * hosting.cpu_overcommit, memory },
        reserved: Reservation::default(),
        is_down: false,
        is_asleep: group.sleep().is_some(),
        is_receiving: false,
        group,
    }
}

impl Cloud {
    /// Sets the layer up, if the scenario needs it, before any VM is leased.
    pub(crate) fn begin_hosts(&mut self, setup: &HostSetup) -> Result<(), RunError> {
        let platform = self.platform.clone();
        let needs_layer = |(id, site): (DatacenterId, &Datacenter)| {
            platform.has_hosts(id) || site.supply.carbon.is_some() || site.supply.price.is_some()
        };
        if setup.loads.is_empty() && !platform.datacenters().entries().any(needs_layer) {
            return Ok(());
        }
        self.hosts = Hosts::new(&platform, setup, self.seed);
        for host in platform.hosts().iter() {
            self.hosts.touch_host(host);
            if !self.hosts.view(host).is_asleep {
                self.note(Cause::START, || Event::Host { host, change: HostChange::On });
            }
        }
        self.begin_loads(setup.loads);
        self.hosts.listed = setup.migrations.iter().copied().collect();
        self.await_listed_migration();
        self.begin_checks(&*setup.consolidation)
    }

    #[inline(never)]
    pub(super) fn apply_host_event(&mut self, event: HostEvent) {
        match event {
            HostEvent::LoadStep => self.step_loads(),
            HostEvent::Awake(vm) => self.send_memory(vm),
        }
    }

    fn queue_host_event(&mut self, at: Time, event: HostEvent) -> EventId {
        self.queue.push(at, QueuedEvent::Host(event))
    }

    /// Ends an instant: finds room for the VMs that wait, orders the migrations that are due and shares the hosts
    /// out. Returns whether the instant needs another round.
    #[inline]
    pub(crate) fn settle_hosts(&mut self) -> bool {
        self.hosts.is_active && self.settle_layer()
    }

    #[inline(never)]
    fn settle_layer(&mut self) -> bool {
        self.house_the_homeless();
        if std::mem::take(&mut self.hosts.has_news) {
            return true;
        }
        self.update_demands();
        self.order_listed_migrations();
        if self.pending.is_empty() {
            self.check_if_due();
        }
        if !self.pending.is_empty() || self.error.is_some() {
            return true;
        }
        self.share_hosts();
        false
    }

    /// Whether nothing is to come but checks, which keep no run alive.
    pub(crate) fn has_only_checks_left(&self) -> bool {
        self.hosts.next_check.is_some() && self.queue.len() == 1 && !self.network.has_flows()
    }

    /// The seconds that each host has been on.
    pub(super) fn host_seconds(&self) -> impl Iterator<Item = f64> {
        self.hosts.hosts.iter().map(|host| host.meter.seconds_on(self.now))
    }
}
