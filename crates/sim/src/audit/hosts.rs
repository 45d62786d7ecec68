//! Hosts: reservations stay within their limits, grants are max-min fair, and energy is that of the grants.

use std::collections::BTreeSet;

use cumulo_model::outcome::Outcome;
use cumulo_model::platform::{DatacenterId, HostId, JOULES_PER_KWH, Platform, VmId};
use cumulo_model::series::TimeSeries;
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{IdVec, Time};

use super::machines::Machines;
use super::{Verdict, require, require_metric};
use crate::record::{Ending, Entry, Event, HostChange};

/// Shares are worked out in another order here, and overload begins a hair above a host's size.
const SLACK: f64 = 1e-8;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Asleep,
    On,
    Down,
}

#[derive(Clone)]
struct Host {
    state: State,
    /// When it last began to wake, unless that was at the start or by a repair.
    woke: Option<Time>,
    slowdown: f64,
    residents: BTreeSet<VmId>,
    incoming: BTreeSet<VmId>,
    watts: f64,
    is_overloaded: bool,
}

#[derive(Clone, Copy)]
struct Flight {
    to: HostId,
    flowing_since: Option<Time>,
}

#[derive(Clone, Copy, Default)]
struct Guest {
    host: Option<HostId>,
    flight: Option<Flight>,
    /// Its own, if it is on no host.
    watts: f64,
}

#[derive(Default)]
struct Totals {
    on: f64,
    overloaded: f64,
    /// Of the hosts alone.
    joules: f64,
    grams: f64,
    dollars: f64,
    migrations: u64,
    bytes: Bytes,
}

pub(super) struct Hosts<'a> {
    platform: &'a Platform,
    hosts: IdVec<HostId, Host>,
    guests: IdVec<VmId, Guest>,
    /// The hosts that have changed in this instant.
    changed: BTreeSet<HostId>,
    now: Time,
    totals: Totals,
    /// Whether some demand was not known, since the record does not give the sizes of slices.
    has_slices: bool,
}

/// Max-min fair grants of `size` for these demands and weights, by progressive filling.
fn fair_grants(size: f64, wants: &[(f64, f64)]) -> Vec<f64> {
    let mut grants: Vec<Option<f64>> = vec![None; wants.len()];
    loop {
        let left = size - grants.iter().flatten().sum::<f64>();
        let open = || wants.iter().zip(&grants).filter(|(_, grant)| grant.is_none());
        let level = left / open().map(|(want, _)| want.1).sum::<f64>();
        let is_last = open().all(|(&(demand, weight), _)| demand > level * weight);
        for (&(demand, weight), grant) in wants.iter().zip(&mut grants) {
            if grant.is_none() && (is_last || demand <= level * weight) {
                *grant = Some(demand.min(level * weight));
            }
        }
        if is_last {
            return grants.into_iter().flatten().collect();
        }
    }
}

/// A series' integral, step by step.
fn stepwise(series: Option<&TimeSeries>, mut from: Time, to: Time) -> f64 {
    let mut sum = 0.0;
    while let Some((value, until)) = series.filter(|_| from < to).map(|series| series.step_at(from)) {
        sum += value * Duration::between(from, until.min(to)).seconds();
        from = until;
    }
    sum
}

impl<'a> Hosts<'a> {
    /// `None` if the platform has neither hosts nor series.
    pub fn new(platform: &'a Platform) -> Option<Hosts<'a>> {
        let mut supplies = platform.datacenters().iter().map(|site| &site.supply);
        let has_series = supplies.any(|supply| supply.carbon.is_some() || supply.price.is_some());
        let host = Host {
            state: State::Asleep,
            woke: None,
            slowdown: 1.0,
            residents: BTreeSet::new(),
            incoming: BTreeSet::new(),
            watts: 0.0,
            is_overloaded: false,
        };
        (has_series || platform.hosts().count > 0).then(|| Hosts {
            platform,
            hosts: IdVec::filled(platform.hosts().count as usize, host),
            guests: IdVec::filled(platform.vms().len(), Guest::default()),
            changed: platform.hosts().iter().collect(),
            now: Time::ZERO,
            totals: Totals::default(),
            has_slices: false,
        })
    }

    /// Must be called before `machines` reads the entry.
    pub fn check(&mut self, entry: &Entry, machines: &mut Machines) -> Verdict {
        if entry.time > self.now {
            self.end_instant(machines)?;
            self.meter_until(entry.time);
        }
        match entry.event {
            Event::Host { host, change } => {
                let state = &mut self.hosts[host];
                match change {
                    HostChange::On => {
                        state.woke =
                            (state.state == State::Asleep && self.now > Time::ZERO).then_some(self.now);
                        state.state = State::On;
                    }
                    HostChange::Asleep => state.state = State::Asleep,
                    HostChange::Down => state.state = State::Down,
                    HostChange::Slowed(factor) => state.slowdown = factor,
                }
                self.changed.insert(host);
                Ok(())
            }
            Event::Placed { vm, host } => {
                let had_host = self.put(vm, host).is_some();
                require(had_host != host.is_some(), || "a VM is given two hosts, or leaves none".to_owned())?;
                host.map_or(Ok(()), |host| self.check_fit(vm, host))
            }
            Event::MigrationOrdered { vm, to } => {
                let earlier = self.guests[vm].flight.replace(Flight { to, flowing_since: None });
                require(earlier.is_none() && machines.is_up(vm), || "a VM migrates that cannot".to_owned())?;
                self.hosts[to].incoming.insert(vm);
                self.totals.migrations += 1;
                self.check_fit(vm, to)
            }
            Event::MigrationFlowing { vm } => {
                let guest = &mut self.guests[vm];
                let flight = guest.flight.as_mut().ok_or("memory flows without a migration")?;
                flight.flowing_since = Some(self.now);
                self.changed.extend(guest.host);
                let to = flight.to;
                require(self.is_awake(to), || "memory flows to a host that is not awake".to_owned())
            }
            Event::MigrationEnded { vm, sent, ending } => self.end_migration(vm, sent, ending),
            _ => Ok(()),
        }
    }

    /// Returns the host that it had.
    fn put(&mut self, vm: VmId, host: Option<HostId>) -> Option<HostId> {
        let earlier = std::mem::replace(&mut self.guests[vm].host, host);
        if let Some(earlier) = earlier {
            self.hosts[earlier].residents.remove(&vm);
        }
        if let Some(host) = host {
            self.hosts[host].residents.insert(vm);
        }
        self.changed.extend(earlier.into_iter().chain(host));
        earlier
    }

    fn is_awake(&self, host: HostId) -> bool {
        let Host { state, woke, .. } = self.hosts[host];
        state == State::On && woke.is_none_or(|woke| woke + self.platform.host(host).wake <= self.now)
    }

    fn check_fit(&mut self, vm: VmId, host: HostId) -> Verdict {
        self.changed.insert(host);
        let platform = self.platform;
        let own = platform.vm(vm);
        let group = platform.host(host);
        let hosting = &platform.datacenters()[own.datacenter].hosting;
        let state = &self.hosts[host];
        let reserved = || state.residents.iter().chain(&state.incoming).map(|&vm| platform.vm(vm));
        let size: f64 = reserved().map(|vm| vm.cores.cores() * vm.speed).sum();
        let memory: Bytes = reserved().map(|vm| vm.memory).filter(|&memory| memory != Bytes::UNLIMITED).sum();
        let is_within = |wanted: f64, own: f64, factor: f64| {
            factor.is_infinite() || wanted <= own * factor * (1.0 + SLACK) + SLACK
        };
        let fits = state.state == State::On
            && platform.datacenter_of_host(host) == own.datacenter
            && own.cores <= group.cores
            && own.speed <= group.speed
            && is_within(size, group.cores.cores() * group.speed, hosting.cpu_overcommit)
            && is_within(memory.0 as f64 - 0.5, group.memory.0 as f64, hosting.memory_overcommit);
        require(fits, || format!("`{}` does not fit `{}`", platform.vm_name(vm), platform.host_name(host)))
    }

    fn end_migration(&mut self, vm: VmId, sent: Bytes, ending: Ending) -> Verdict {
        let Flight { to, flowing_since } =
            self.guests[vm].flight.take().ok_or("a migration ends that never began")?;
        let from = self.guests[vm].host.ok_or("a VM migrates from no host")?;
        self.hosts[to].incoming.remove(&vm);
        self.changed.extend([from, to]);
        self.totals.bytes += sent;
        let memory = self.platform.vm(vm).memory;
        require(sent == memory || (ending != Ending::Done && sent < memory), || {
            "a migration does not conserve memory".to_owned()
        })?;
        let fastest =
            (sent - Bytes(1)) / self.platform.host(from).bandwidth.min(self.platform.host(to).bandwidth);
        let took = Duration::between(flowing_since.unwrap_or(self.now), self.now) + Duration(1);
        if ending == Ending::Done {
            self.put(vm, Some(to));
        }
        require(took >= fastest * (1.0 - 1e-9), || "a migration is faster than its hosts' links".to_owned())
    }

    fn end_instant(&mut self, machines: &mut Machines) -> Verdict {
        for vm in machines.take_changed() {
            let group = self.platform.vm(vm);
            let guest = &mut self.guests[vm];
            self.changed.extend(guest.host);
            self.has_slices |= machines.busy_core_seconds(vm).is_none();
            let lacks_host = guest.host.is_none() && self.platform.has_hosts(group.datacenter);
            require(!(lacks_host && machines.is_up(vm)), || {
                format!("`{}` runs on no host", self.platform.vm_name(vm))
            })?;
            guest.watts = group.power.filter(|_| machines.is_leased(vm)).map_or(0.0, |power| {
                power.idle.0 + (power.full.0 - power.idle.0) * machines.cores_in_use(vm) / group.cores.cores()
            });
        }
        std::mem::take(&mut self.changed).into_iter().try_for_each(|host| self.check_grants(host, machines))
    }

    fn check_grants(&mut self, host: HostId, machines: &Machines) -> Verdict {
        let platform = self.platform;
        let group = platform.host(host);
        let name = || platform.host_name(host);
        let state = &self.hosts[host];
        let is_empty = state.residents.is_empty() && state.incoming.is_empty();
        let should_sleep = is_empty && group.sleep().is_some();
        require(state.state == State::Down || should_sleep == (state.state == State::Asleep), || {
            format!("`{}` sleeps when it should not, or does not when it should", name())
        })?;
        require(self.is_awake(host) || !state.residents.iter().any(|&vm| machines.is_up(vm)), || {
            format!("a VM runs on `{}`, which is not awake", name())
        })?;
        let want =
            |&vm: &VmId| (platform.vm(vm).speed * machines.cores_in_use(vm), platform.vm(vm).cores.cores());
        let wants: Vec<(f64, f64)> = state.residents.iter().map(want).collect();
        let size = group.cores.cores() * group.speed;
        let grants = fair_grants(size, &wants);
        let is_known = state.residents.iter().all(|&vm| machines.busy_core_seconds(vm).is_some());
        let slowdown = platform.datacenters()[platform.datacenter_of_host(host)].hosting.migration_slowdown;
        for ((&vm, &(demand, _)), grant) in state.residents.iter().zip(&wants).zip(&grants) {
            let is_sending = self.guests[vm].flight.is_some_and(|flight| flight.flowing_since.is_some());
            let due = grant * if is_sending { 1.0 - slowdown } else { 1.0 } / state.slowdown;
            let given = demand * machines.pace(vm);
            require(!is_known || (given - due).abs() <= SLACK * size, || {
                format!(
                    "`{}` gets {given} of `{}`, and its fair share is {due}",
                    platform.vm_name(vm),
                    name()
                )
            })?;
        }
        let demand: f64 = wants.iter().map(|want| want.0).sum();
        let state = &mut self.hosts[host];
        state.is_overloaded = demand > size * (1.0 + 1e-9);
        state.watts = match (state.state, &group.power) {
            (State::On, Some(curve)) => curve.at(grants.iter().sum::<f64>() / size).0,
            (State::Asleep, Some(curve)) => curve.sleep.unwrap_or_default().0,
            _ => 0.0,
        };
        Ok(())
    }

    fn meter_until(&mut self, until: Time) {
        let seconds = Duration::between(self.now, until).seconds();
        for (id, site) in self.platform.datacenters().entries() {
            let watts = if self.platform.has_hosts(id) {
                self.meter_hosts(id, seconds)
            } else {
                self.platform.vms_in(id).map(|vm| self.guests[vm].watts).sum()
            };
            let kwh_a_second = watts * site.supply.pue / JOULES_PER_KWH;
            self.totals.grams += kwh_a_second * stepwise(site.supply.carbon.as_deref(), self.now, until);
            self.totals.dollars += kwh_a_second * stepwise(site.supply.price.as_deref(), self.now, until);
        }
        self.now = until;
    }

    /// Returns their draw.
    fn meter_hosts(&mut self, site: DatacenterId, seconds: f64) -> f64 {
        let hosts = || self.platform.hosts_in(site).iter().map(|host| &self.hosts[host]);
        let watts: f64 = hosts().map(|host| host.watts).sum();
        self.totals.on += hosts().filter(|host| host.state == State::On).count() as f64 * seconds;
        self.totals.overloaded += hosts().filter(|host| host.is_overloaded).count() as f64 * seconds;
        self.totals.joules += watts * seconds * self.platform.datacenters()[site].supply.pue;
        watts
    }

    /// Checks the totals, and returns the hosts' part of `energy_j` if the record shows it. It does not for a run that
    /// got stuck, whose meters stopped before its record did.
    pub fn check_totals(&self, outcome: &Outcome) -> Result<Option<f64>, String> {
        if outcome.billed_until < self.now {
            return Ok(None);
        }
        let totals = &self.totals;
        require_metric(outcome, "hosts.on_hours", totals.on / 3600.0)?;
        require_metric(outcome, "hosts.migrations", totals.migrations as f64)?;
        require_metric(outcome, "hosts.migration_bytes", totals.bytes.0 as f64)?;
        if self.has_slices {
            return Ok(None);
        }
        require_metric(
            outcome,
            "hosts.overload_share",
            if totals.on > 0.0 { totals.overloaded / totals.on } else { 0.0 },
        )?;
        require_metric(outcome, "carbon_g", totals.grams)?;
        require_metric(outcome, "electricity_usd", totals.dollars)?;
        let bound = outcome.metrics.get("hosts.energy_bound_j").unwrap_or(0.0);
        require(bound <= totals.joules * (1.0 + SLACK), || {
            "the hosts drew less than their bound".to_owned()
        })?;
        Ok(Some(totals.joules))
    }
}
