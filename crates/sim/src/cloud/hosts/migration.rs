//! Live migration: one flow of a VM's memory between two hosts.

use cumulo_engine::{EventId, FlowId};
use cumulo_model::Time;
use cumulo_model::platform::{HostId, Migration, VmId};
use cumulo_model::units::{Bytes, Duration};

use super::HostEvent;
use crate::cloud::{Cloud, Pending};
use crate::record::{Cause, Ending, Event};

/// `migrations.csv` stops here.
pub(super) const MAX_ROWS: usize = 1_000_000;

#[derive(Clone, Copy, Debug)]
enum FlightStage {
    AwaitingHost(EventId),
    Flowing(FlowId),
    /// Its last byte has been sent.
    Arrived,
}

/// A migration under way.
#[derive(Clone, Copy, Debug)]
pub(super) struct Flight {
    from: HostId,
    pub to: HostId,
    ordered: Time,
    stage: FlightStage,
    latest: Cause,
}

/// A migration that has ended.
#[derive(Clone, Copy, Debug)]
pub(super) struct Journey {
    pub vm: VmId,
    pub hosts: [HostId; 2],
    pub times: [Time; 2],
    pub sent: Bytes,
    pub ending: Ending,
}

/// The listed migrations that were not possible when they were due.
#[derive(Clone, Debug, Default)]
pub(super) struct Skipped {
    count: u64,
    first: Option<String>,
}

impl Skipped {
    pub fn warning(&self) -> Option<String> {
        let others =
            if self.count > 1 { format!("; so were {} more", self.count - 1) } else { String::new() };
        Some(format!("{}{others}", self.first.as_ref()?))
    }
}

impl Cloud {
    pub(super) fn await_listed_migration(&mut self) {
        if let Some(next) = self.hosts.listed.front() {
            self.wake_at(next.at);
        }
    }

    pub(super) fn order_listed_migrations(&mut self) {
        let now = self.now;
        let waiting = self.hosts.listed.len();
        while let Some(Migration { vm, to, .. }) = self.hosts.listed.pop_front_if(|next| next.at <= now) {
            if let Err(cause) = self.migrate(vm, to) {
                let at = Duration::between(Time::ZERO, now);
                let names = [self.platform.vm_name(vm), self.platform.host_name(to)];
                self.hosts.skipped.count += 1;
                self.hosts.skipped.first.get_or_insert_with(|| {
                    format!(
                        "the migration of `{}` to `{}` at {at} was skipped, since {cause}",
                        names[0], names[1]
                    )
                });
            }
        }
        if self.hosts.listed.len() < waiting {
            self.await_listed_migration();
        }
    }

    /// Orders a migration to a host of the VM's datacenter, or says why that is not possible.
    pub(super) fn migrate(&mut self, vm: VmId, to: HostId) -> Result<(), &'static str> {
        let layer = &mut self.hosts;
        let from = layer.guests[vm].host.filter(|_| self.vms[vm].is_up()).ok_or("the VM is not up")?;
        if layer.flights.contains_key(&vm) {
            return Err("the VM is migrating already");
        } else if from == to {
            return Err("the VM is there already");
        } else if layer.view(to).is_down {
            return Err("the host is down");
        } else if !layer.view(to).fits(layer.vm_view(vm)) {
            return Err("the VM does not fit the host");
        }
        layer.hosts[to].incoming.push(vm);
        layer.view_mut(to).is_receiving = true;
        layer.counts.migrations += 1;
        if self.details {
            let gauges = &mut layer.sites[layer.guests[vm].site].gauges;
            gauges.ordered += 1;
            gauges.migrations.set(self.now, gauges.ordered as f64);
        }
        self.cause = Cause::START;
        let ready = self.reserve(vm, to, true);
        let latest = self.note(Cause::START, || Event::MigrationOrdered { vm, to });
        let mut flight = Flight { from, to, ordered: self.now, stage: FlightStage::Arrived, latest };
        if ready > self.now {
            flight.stage = FlightStage::AwaitingHost(self.queue_host_event(ready, HostEvent::Awake(vm)));
        }
        self.hosts.flights.insert(vm, flight);
        if ready <= self.now {
            self.send_memory(vm);
        }
        Ok(())
    }

    pub(super) fn send_memory(&mut self, vm: VmId) {
        let Some(mut flight) = self.hosts.flights.get(&vm).copied() else { return };
        flight.latest = self.note(flight.latest, || Event::MigrationFlowing { vm });
        let flow =
            self.network.start_migration(self.now, vm, [flight.from, flight.to], self.platform.vm(vm).memory);
        flight.stage = flow.map_or(FlightStage::Arrived, FlightStage::Flowing);
        if flow.is_none() {
            self.pending.push_back(Pending::Migration(vm));
        }
        self.hosts.flights.insert(vm, flight);
        self.hosts.guests[vm].is_sending = true;
        self.hosts.touch_host(flight.from);
    }

    /// The VM changes hosts only once every flow that ends in this instant has.
    pub(in crate::cloud) fn memory_arrived(&mut self, vm: VmId) {
        if let Some(flight) = self.hosts.flights.get_mut(&vm) {
            flight.stage = FlightStage::Arrived;
            self.pending.push_back(Pending::Migration(vm));
        }
    }

    /// Ends a VM's migration, if it has one. Unless it is done, the VM stays where it was.
    #[inline(never)]
    pub(in crate::cloud) fn end_migration(&mut self, vm: VmId, ending: Ending) {
        let Some(Flight { from, to, ordered, stage, latest }) = self.hosts.flights.remove(&vm) else {
            return;
        };
        let sent = match stage {
            FlightStage::AwaitingHost(event) => {
                self.queue.cancel(event);
                Bytes::ZERO
            }
            FlightStage::Flowing(flow) => self.network.stop_flow(self.now, flow),
            FlightStage::Arrived => self.platform.vm(vm).memory,
        };
        self.note(latest, || Event::MigrationEnded { vm, sent, ending });
        let layer = &mut self.hosts;
        layer.counts.bytes += sent;
        layer.counts.failed += u64::from(ending == Ending::Lost);
        if self.details && layer.journeys.len() < MAX_ROWS {
            layer.journeys.push(Journey { vm, hosts: [from, to], times: [ordered, self.now], sent, ending });
        }
        layer.guests[vm].is_sending = false;
        layer.hosts[to].incoming.retain(|&other| other != vm);
        layer.view_mut(to).is_receiving = !layer.hosts[to].incoming.is_empty();
        if ending != Ending::Done {
            layer.touch_host(from);
            return layer.unreserve(vm, to);
        }
        layer.hosts[from].residents.retain(|&other| other != vm);
        layer.unreserve(vm, from);
        layer.hosts[to].residents.push(vm);
        layer.guests[vm].host = Some(to);
        layer.touch_host(to);
        self.network.plug(vm, Some(to));
        self.reroute(vm);
    }
}
