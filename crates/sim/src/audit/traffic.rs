//! Bytes: none is lost or made up, none moves faster than its route, and no store overflows.

use std::collections::BTreeMap;

use cumulo_model::outcome::Outcome;
use cumulo_model::platform::{DatacenterId, Node, Platform};
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{IdVec, Time};

use super::machines::Machines;
use super::{Verdict, require, require_metric};
use crate::TransferId;
use crate::record::{Ending, Entry, Event};

#[derive(Clone, Copy)]
struct Sending {
    from: Node,
    to: Node,
    bytes: Bytes,
    began: Time,
}

pub(super) struct Traffic<'a> {
    platform: &'a Platform,
    transfers: BTreeMap<TransferId, Sending>,
    stored: IdVec<DatacenterId, u128>,
    bytes: Bytes,
    wan_bytes: Bytes,
    /// The outages and migrations, at each of which a flow may have been stopped.
    stalls: u64,
}

impl<'a> Traffic<'a> {
    pub fn new(platform: &'a Platform) -> Traffic<'a> {
        let stored = IdVec::filled(platform.datacenters().len(), 0);
        Traffic {
            platform,
            transfers: BTreeMap::new(),
            stored,
            bytes: Bytes::ZERO,
            wan_bytes: Bytes::ZERO,
            stalls: 0,
        }
    }

    pub fn check(&mut self, entry: &Entry, machines: &Machines) -> Verdict {
        match entry.event {
            Event::TransferBegan { transfer, from, to, bytes, .. } => {
                self.transfers.insert(transfer, Sending { from, to, bytes, began: entry.time });
                Ok(())
            }
            Event::TransferEnded { transfer, sent, ending } => {
                let sending = self.transfers.remove(&transfer).ok_or("a transfer ends that never began")?;
                self.end(&sending, sent, ending, entry.time, machines)
            }
            Event::Stored { datacenter, bytes, .. } => {
                self.stored[datacenter] += u128::from(bytes.0);
                let site = &self.platform.datacenters()[datacenter];
                let fits =
                    site.storage == Bytes::UNLIMITED || self.stored[datacenter] <= u128::from(site.storage.0);
                require(fits, || format!("the store of `{}` overflows", site.name))
            }
            Event::Freed { datacenter, bytes, .. } => {
                let left = self.stored[datacenter].checked_sub(u128::from(bytes.0));
                self.stored[datacenter] = left.ok_or("a store frees more than it holds")?;
                Ok(())
            }
            Event::Link { up: false, .. } | Event::Store { up: false, .. } | Event::MigrationEnded { .. } => {
                self.stalls += 1;
                Ok(())
            }
            Event::End { .. } => require(self.transfers.is_empty(), || "a transfer never ends".to_owned()),
            _ => Ok(()),
        }
    }

    fn end(
        &mut self,
        sending: &Sending,
        sent: Bytes,
        ending: Ending,
        now: Time,
        machines: &Machines,
    ) -> Verdict {
        let Sending { from, to, bytes, began } = *sending;
        let platform = self.platform;
        let what =
            || format!("a transfer from `{}` to `{}`", platform.node_name(from), platform.node_name(to));
        self.bytes += if from == to { Bytes::ZERO } else { sent };
        self.wan_bytes +=
            if platform.datacenter_of(from) == platform.datacenter_of(to) { Bytes::ZERO } else { sent };
        let is_whole = if ending == Ending::Done { sent == bytes } else { sent <= bytes };
        require(is_whole, || format!("bytes are not conserved: {} of {} sends {}", what(), bytes.0, sent.0))?;
        if ending != Ending::Done {
            return Ok(());
        }
        let is_up = |node| !matches!(node, Node::Vm(vm) if !machines.is_up(vm));
        require(is_up(from) && is_up(to), || format!("{} completes though a VM is down", what()))?;
        // Each time that a transfer stalls, what it has sent is rounded to a byte.
        let fastest = platform.transfer_time(from, to, bytes - Bytes(self.stalls));
        let fastest = fastest.ok_or_else(|| format!("{} has no route", what()))?;
        let took = Duration::between(began, now) + Duration(1);
        require(took >= fastest * (1.0 - 1e-9), || format!("{} is faster than its route allows", what()))
    }

    pub fn check_totals(&self, outcome: &Outcome) -> Verdict {
        require_metric(
            outcome,
            "network_bytes",
            self.bytes.0 as f64 + outcome.metrics.get("hosts.migration_bytes").unwrap_or(0.0),
        )?;
        require_metric(outcome, "wan_bytes", self.wan_bytes.0 as f64)
    }
}
