//! The metrics, tables and figures of hosts and electricity.

use std::collections::BTreeSet;

use cumulo_model::metric::hosts as metric;
use cumulo_model::outcome::{Axis, Figure, Outcome, Plot, Series, Table};
use cumulo_model::platform::{DatacenterId, HostGroup, HostId, JOULES_PER_KWH, Supply, VmId};
use cumulo_model::series::TimeSeries;
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{IdVec, Time};

use super::Counts;
use super::meter::{Gauges, Reading};
use super::migration::MAX_ROWS;
use crate::record::Ending;
use crate::{Cloud, Gauge, Leasing};

/// A figure of carbon follows its series in at most this many further steps.
const CARBON_STEPS: u64 = 1000;

/// What the meters read at one time.
#[derive(Clone, Debug, Default)]
pub(in crate::cloud) struct HostTotals {
    until: Time,
    hosts: IdVec<HostId, Reading>,
    /// The hosts and the VMs of each datacenter together.
    sites: IdVec<DatacenterId, Reading>,
    counts: Counts,
}

/// The least energy for a unit of work at any point of a host's curve.
fn least_joules(group: &HostGroup) -> f64 {
    let Some(curve) = &group.power else { return 0.0 };
    let step = group.size() / (curve.points.len() - 1) as f64;
    curve
        .points
        .iter()
        .zip(0..)
        .skip(1)
        .map(|(power, at)| power.0 / (step * f64::from(at)))
        .fold(f64::INFINITY, f64::min)
}

fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

impl Cloud {
    pub(in crate::cloud) fn host_totals(&self) -> HostTotals {
        let layer = &self.hosts;
        let supply = |site: DatacenterId| &self.platform.datacenters()[site].supply;
        let mut sites = IdVec::filled(layer.sites.len(), Reading::default());
        let mut hosts = IdVec::default();
        for host in layer.hosts.iter() {
            let reading = host.meter.read(self.now, supply(host.site));
            sites[host.site] += reading;
            hosts.push(reading);
        }
        for (guest, meter) in layer.guests.iter().zip(layer.own_meters.iter()) {
            sites[guest.site] += meter.read(self.now, supply(guest.site));
        }
        HostTotals { until: self.now, hosts, sites, counts: layer.counts }
    }

    /// Cuts off the migrations under way and reads the meters, as they stood when the run got stuck if it has.
    pub(in crate::cloud) fn close_hosts(&mut self) {
        for vm in Vec::<VmId>::from_iter(self.hosts.flights.keys().copied()) {
            self.end_migration(vm, Ending::Cancelled);
        }
        let stuck = self.stall.as_ref().filter(|stall| stall.since < self.now);
        let totals = stuck.map_or_else(|| self.host_totals(), |stall| stall.hosts.clone());
        self.hosts.closing = self.hosts.is_active.then_some(totals);
        if self.hosts.is_active {
            self.hosts.left_on = self.hosts_on_without_work();
        }
    }

    /// Those that never sleep, and those under a VM that is leased whether or not there is work.
    fn hosts_on_without_work(&self) -> BTreeSet<HostId> {
        let platform = &self.platform;
        let mut hosts: BTreeSet<HostId> =
            platform.hosts().iter().filter(|&host| platform.host(host).sleep().is_none()).collect();
        for (id, group) in platform.groups().entries() {
            let follows_work = matches!(self.leasing(id), Leasing::OnDemand | Leasing::Scaled);
            let kept = if follows_work { self.terms(id).min } else { group.count };
            let placed = platform.members(id).iter().filter_map(|vm| self.hosts.guests[vm].host);
            hosts.extend(placed.take(kept as usize));
        }
        hosts.retain(|&host| !self.hosts.view(host).is_down);
        hosts
    }

    /// The dollars that hosts cost within the metered time, of which the last part, `quiet`, is after the run's end.
    pub(crate) fn metered_host_cost(&self, quiet: Duration) -> f64 {
        let mut dollars = 0.0;
        for (id, host) in self.hosts.hosts.entries() {
            let later = if self.hosts.left_on.contains(&id) { quiet.seconds() } else { 0.0 };
            let seconds = host.meter.seconds_on_within(self.now, &self.ledger.metered) + later;
            dollars += self.platform.host(id).price.0 * seconds / 3600.0;
        }
        dollars
    }

    pub(in crate::cloud) fn migration_bytes(&self) -> Bytes {
        self.hosts.closing.as_ref().map_or(Bytes::ZERO, |totals| totals.counts.bytes)
    }

    /// The joules that a datacenter's hosts drew, if any of them has `power`.
    pub(in crate::cloud) fn host_energy(&self, site: DatacenterId) -> Option<f64> {
        let has_power =
            self.platform.datacenters()[site].hosting.groups.iter().any(|group| group.power.is_some());
        Some(self.hosts.closing.as_ref().filter(|_| has_power)?.sites[site].flows.energy)
    }

    /// Adds what the layer knows to an outcome that has `energy_j`, if there is any.
    pub(in crate::cloud) fn report_hosts(&self, joules: Option<f64>, outcome: &mut Outcome) {
        let Some(totals) = &self.hosts.closing else { return };
        let mut all = Reading::default();
        for &reading in totals.sites.iter() {
            all += reading;
        }
        if self.report_series("carbon", |supply| supply.carbon.as_deref(), totals, outcome) {
            outcome.metrics.set(&metric::CARBON, all.grams);
        }
        if self.report_series("electricity_price", |supply| supply.price.as_deref(), totals, outcome) {
            outcome.metrics.set(&metric::ELECTRICITY, all.dollars);
        }
        if !totals.hosts.is_empty() {
            self.report_service(totals, &all, joules, outcome);
        }
        outcome.warnings.extend(self.hosts.shortages.values().cloned().chain(self.hosts.skipped.warning()));
        if let Some(late) = self.hosts.listed.front() {
            outcome.warnings.push(format!(
                "the run ended before {} of its listed migrations, the first of them at {}",
                self.hosts.listed.len(),
                Duration::between(Time::ZERO, late.at)
            ));
        }
        if self.details {
            self.add_host_tables(totals, outcome);
            self.add_host_figures(totals, outcome);
        }
    }

    /// Warns of what one kind of series leaves out. Returns whether any datacenter has one.
    fn report_series(
        &self,
        key: &str,
        series_of: fn(&Supply) -> Option<&TimeSeries>,
        totals: &HostTotals,
        outcome: &mut Outcome,
    ) -> bool {
        let sites = self.platform.datacenters();
        if sites.iter().all(|site| series_of(&site.supply).is_none()) {
            return false;
        }
        for (id, site) in sites.entries() {
            let name = &site.name;
            match series_of(&site.supply).map(TimeSeries::end) {
                None if totals.sites[id].flows.energy > 0.0 => {
                    outcome
                        .warnings
                        .push(format!("`{name}` has no `{key}`, so its energy is left out of that total"));
                }
                Some(Some(end)) if end < totals.until => outcome.warnings.push(format!(
                    "the `{key}` of `{name}` ends after {}, and its last value holds for the rest of the run",
                    Duration::between(Time::ZERO, end)
                )),
                _ => {}
            }
        }
        true
    }

    fn report_service(&self, totals: &HostTotals, all: &Reading, joules: Option<f64>, outcome: &mut Outcome) {
        let metrics = &mut outcome.metrics;
        if joules.is_some() {
            let mut bound = 0.0;
            for (site, reading) in self.platform.datacenters().iter().zip(totals.sites.iter()) {
                let groups = site.hosting.groups.iter().filter(|group| group.count > 0);
                let least = groups.map(|group| least_joules(group)).reduce(f64::min).unwrap_or(0.0);
                bound += reading.flows.granted * least * site.supply.pue;
            }
            metrics.set(&metric::ENERGY_BOUND, bound);
        }
        let flows = &all.flows;
        let overload = share(flows.overloaded, flows.on);
        let loss = share(flows.lost_to_migration, flows.demand);
        metrics.set(&metric::ON_HOURS, flows.on / 3600.0);
        metrics.set(&metric::SLEEPS, totals.counts.sleeps as f64);
        metrics.set(&metric::CRASHES, totals.counts.crashes as f64);
        metrics.set(&metric::MIGRATIONS, totals.counts.migrations as f64);
        metrics.set(&metric::MIGRATIONS_FAILED, totals.counts.failed as f64);
        metrics.set(&metric::MIGRATION_BYTES, totals.counts.bytes.0 as f64);
        metrics.set(&metric::OVERLOAD, overload);
        metrics.set(&metric::STRAINED, share(flows.strained, flows.on));
        metrics.set(&metric::MIGRATION_LOSS, loss);
        metrics.set(&metric::UNMET, share(flows.unmet, flows.demand));
        metrics.set(&metric::SLAV, overload * loss);
        if let Some(joules) = joules {
            metrics.set(&metric::ESV, overload * loss * joules / JOULES_PER_KWH);
        }
    }

    fn add_host_tables(&self, totals: &HostTotals, outcome: &mut Outcome) {
        if totals.hosts.is_empty() {
            return;
        }
        let platform = &self.platform;
        let mut hosts = Table::new("hosts", &["host", "on_s", "overloaded_s", "energy_j"]);
        for (host, Reading { flows, .. }) in totals.hosts.entries() {
            let [on, overloaded] = [flows.on, flows.overloaded].map(Duration::from_seconds);
            let energy = platform.host(host).power.as_ref().map(|_| flows.energy);
            hosts.push([platform.host_name(host).into(), on.into(), overloaded.into(), energy.into()]);
        }
        let mut migrations =
            Table::new("migrations", &["vm", "from", "to", "start_s", "finish_s", "bytes", "status"]);
        for journey in self.hosts.journeys.iter().filter(|journey| journey.times[0] <= totals.until) {
            let [from, to] = journey.hosts.map(|host| platform.host_name(host).into());
            let [start, finish] = journey.times.map(Into::into);
            let status = match journey.ending {
                Ending::Done => "completed",
                Ending::Cancelled => "cancelled",
                Ending::Lost => "failed",
            };
            migrations.push([
                platform.vm_name(journey.vm).into(),
                from,
                to,
                start,
                finish,
                journey.sent.into(),
                status.into(),
            ]);
        }
        if totals.counts.migrations > MAX_ROWS as u64 {
            outcome
                .warnings
                .push(format!("migrations.csv stops at {MAX_ROWS} rows; the metrics count them all"));
        }
        outcome.tables.extend([hosts, migrations]);
    }

    fn add_host_figures(&self, totals: &HostTotals, outcome: &mut Outcome) {
        let end = totals.until;
        let [mut hosts, mut power, mut carbon, mut migrations] = [const { Vec::new() }; 4];
        for (id, site) in self.platform.datacenters().entries() {
            let Gauges { on, overloaded, watts, migrations: ordered, .. } = &self.hosts.sites[id].gauges;
            let name = &site.name;
            if self.platform.has_hosts(id) {
                hosts.push(on.series(&format!("{name}: on"), end, 1.0));
                hosts.push(overloaded.series(&format!("{name}: overloaded"), end, 1.0));
                migrations.push(ordered.series(name, end, 1.0));
            }
            if totals.sites[id].flows.energy > 0.0 {
                let kilowatts = watts.series(name, end, 1000.0);
                carbon.extend(site.supply.carbon.as_ref().map(|series| emissions(&kilowatts, series, end)));
                power.push(kilowatts);
            }
        }
        migrations.retain(|series| !series.points.is_empty());
        for (title, unit, series) in [
            ("Hosts in use", "hosts", hosts),
            ("Power", "power (kW)", power),
            ("Carbon", "emissions (g/h)", carbon),
            ("Migrations", "ordered so far", migrations),
        ] {
            if !series.is_empty() {
                let x = Axis::linear("time (s)");
                outcome.figures.push(Figure {
                    title: title.to_owned(),
                    x,
                    y: Axis::linear(unit),
                    plot: Plot::Steps(series),
                });
            }
        }
    }
}

/// Grams an hour over time.
fn emissions(kilowatts: &Series, intensity: &TimeSeries, end: Time) -> Series {
    let shortest = (end.nanos() / CARBON_STEPS).max(1);
    let mut gauge = Gauge::default();
    for pair in kilowatts.points.windows(2) {
        let [mut from, until] =
            [pair[0].0, pair[1].0].map(|seconds| Time::ZERO + Duration::from_seconds(seconds));
        while from < until {
            let to = intensity.step_at(from).1.max(from.plus_nanos(shortest)).min(until);
            gauge.set(from, pair[0].1 * intensity.integral(from, to) / Duration::between(from, to).seconds());
            from = to;
        }
    }
    gauge.series(&kilowatts.name, end, 1.0)
}
