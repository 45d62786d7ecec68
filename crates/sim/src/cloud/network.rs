//! Transfers: wait out the latency, then flow over the route's limited links.

use cumulo_engine::{EventId, FairShare, FlowId};
use cumulo_model::platform::{Contention, DatacenterId, HostId, Node, Platform, VmId, WanLinkId};
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{IdVec, Time};

use super::faults::Outages;
use super::topology::{PathId, Topology};
use super::{Cloud, Pending, QueuedEvent};
use crate::record::{Cause, Ending, Event, Owner};
use crate::slab::{Key, Slab};
use crate::{Notification, RunError, Tag, Workload};

/// A transfer. Once it has ended, the id is harmless.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TransferId(Key);

impl TransferId {
    /// A small number that no other current transfer has.
    pub fn index(self) -> usize {
        self.0.index()
    }
}

/// What a flow carries.
#[derive(Clone, Copy, Debug)]
enum Payload {
    Data(TransferId),
    Memory(VmId),
}

/// How the links and stores between two nodes stand, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Way {
    Up,
    Down,
    DownForGood,
    Lacking,
}

#[derive(Clone, Copy, Debug)]
enum TransferStage {
    Waiting(EventId),
    Flowing(FlowId),
    /// Its route is down, or it is between two of the other states.
    Stalled,
    /// The driver has yet to be told.
    Ended(Ending),
}

#[derive(Clone, Debug)]
struct Transfer {
    owner: Owner,
    from: Node,
    to: Node,
    path: PathId,
    bytes: Bytes,
    /// Before the current flow.
    sent: Bytes,
    progress: TransferStage,
    latest: Cause,
}

#[derive(Clone, Debug)]
pub(super) struct Network {
    solver: FairShare<Payload>,
    flows: usize,
    transfers: Slab<Transfer>,
    topology: Topology,
    ended: Vec<Payload>,
    unfinished: Vec<(Owner, Bytes)>,
    pub link_outages: IdVec<WanLinkId, Outages>,
    pub store_outages: IdVec<DatacenterId, Outages>,
    /// Whether a link or a store has ever been down. Until then no route needs checking.
    pub disrupted: bool,
    /// Whether one has gone down or come back since the workflows last asked.
    has_news: bool,
    pub bytes: Bytes,
    pub wan_bytes: Bytes,
}

impl Network {
    pub fn new(platform: &Platform) -> Network {
        let (topology, capacities) = Topology::new(platform);
        let datacenters = platform.datacenters();
        Network {
            solver: FairShare::new(capacities, platform.contention() == Contention::MaxMin),
            flows: 0,
            transfers: Slab::default(),
            topology,
            ended: Vec::new(),
            unfinished: Vec::new(),
            link_outages: IdVec::filled(platform.links().len(), Outages::default()),
            store_outages: IdVec::filled(datacenters.len(), Outages::default()),
            disrupted: false,
            has_news: false,
            bytes: Bytes::ZERO,
            wan_bytes: Bytes::ZERO,
        }
    }

    #[inline]
    pub fn next_completion(&mut self) -> Option<Time> {
        if self.flows == 0 { None } else { self.solver.next_completion() }
    }

    pub fn has_flows(&self) -> bool {
        self.flows > 0
    }

    /// Notes a VM's host, for the flows that start from now on.
    pub fn plug(&mut self, vm: VmId, host: Option<HostId>) {
        self.topology.plug(vm, host);
    }

    /// Starts to send a VM's memory from one host to another, unless that takes no time.
    pub fn start_migration(
        &mut self,
        now: Time,
        vm: VmId,
        hosts: [HostId; 2],
        bytes: Bytes,
    ) -> Option<FlowId> {
        let links = self.topology.between_hosts(hosts);
        if links.is_empty() || bytes == Bytes::ZERO {
            return None;
        }
        self.flows += 1;
        Some(self.solver.start(now, links, bytes.0, Payload::Memory(vm)))
    }

    /// Returns what the flow has sent.
    pub fn stop_flow(&mut self, now: Time, flow: FlowId) -> Bytes {
        self.flows -= 1;
        Bytes(self.solver.cancel(now, flow).1)
    }

    /// Whether any link or store on a transfer's way has outages of which `holds` is true.
    fn any_outage(&self, transfer: &Transfer, holds: fn(Outages) -> bool) -> bool {
        let at_store =
            |node| matches!(node, Node::Store(datacenter) if holds(self.store_outages[datacenter]));
        let links = &self.topology.paths[transfer.path].links;
        at_store(transfer.from)
            || at_store(transfer.to)
            || links.iter().any(|&link| holds(self.link_outages[link]))
    }
}

impl Cloud {
    /// Starts to move bytes. [`Notification::TransferDone`] or [`Notification::TransferFailed`] follows, even if it takes
    /// no time. From a node to itself nothing moves and nothing is counted. Without a route the run is aborted.
    #[inline(always)]
    pub fn transfer(&mut self, from: Node, to: Node, bytes: Bytes, tag: Tag, cause: Cause) -> TransferId {
        self.cause = cause;
        let Some(path) = self.network.topology.path(from, to, &self.platform) else {
            return self.abort_without_route(from, to, tag);
        };
        let owner = self.owner(tag);
        let latest = Cause(self.entries + 1);
        let sent = Bytes::ZERO;
        let state = Transfer { owner, from, to, path, bytes, sent, progress: TransferStage::Stalled, latest };
        let transfer = TransferId(self.network.transfers.insert(state));
        self.note(self.cause, || Event::TransferBegan { transfer, owner, from, to, bytes });
        let mut ends_are_up = true;
        for node in [from, to] {
            if let Node::Vm(vm) = node {
                self.vms[vm].transfers += 1;
                ends_are_up &= self.vms[vm].is_up();
            }
        }
        match self.network.topology.paths[path].latency {
            _ if !ends_are_up => self.end_transfer(transfer, Ending::Lost),
            Duration::ZERO => self.begin_flow(transfer),
            latency => {
                let event = self.queue.push(self.now + latency, QueuedEvent::LatencyOver(transfer));
                self.network.transfers[transfer.0].progress = TransferStage::Waiting(event);
                self.under_way += 1;
            }
        }
        transfer
    }

    /// Stops a transfer. What it has sent is counted and billed.
    pub fn cancel_transfer(&mut self, transfer: TransferId) {
        let Some(state) = self.network.transfers.get(transfer.0) else { return };
        if !matches!(state.progress, TransferStage::Ended(_)) {
            self.stall(transfer);
            self.end_transfer(transfer, Ending::Cancelled);
        }
        self.network.transfers.remove(transfer.0);
    }

    /// Stops each transfer of the calling driver whose tag `is_hit` picks.
    pub(crate) fn cancel_transfers(&mut self, is_hit: impl Fn(Tag) -> bool) {
        let is_own =
            |transfer: &Transfer| transfer.owner.workload == self.caller && is_hit(transfer.owner.tag);
        for key in self.network.transfers.keys_where(is_own) {
            self.cancel_transfer(TransferId(key));
        }
    }

    /// The driver still gets a transfer, which moves nothing.
    #[cold]
    #[inline(never)]
    fn abort_without_route(&mut self, from: Node, to: Node, tag: Tag) -> TransferId {
        self.abort(
            self.platform.no_route(self.platform.datacenter_of(from), self.platform.datacenter_of(to)),
        );
        self.transfer(from, from, Bytes::ZERO, tag, self.cause)
    }

    pub(super) fn flow(&mut self, transfer: TransferId) {
        self.under_way -= 1;
        self.network.transfers[transfer.0].progress = TransferStage::Stalled;
        self.begin_flow(transfer);
    }

    /// Sets a stalled transfer going, unless its route is down.
    #[inline(always)]
    fn begin_flow(&mut self, transfer: TransferId) {
        let network = &mut self.network;
        let state = &network.transfers[transfer.0];
        if network.disrupted && network.any_outage(state, Outages::is_down) {
            return;
        }
        let left = state.bytes - state.sent;
        let links = network.topology.crossed(state.from, state.to, state.path);
        if links.is_empty() || state.from == state.to || left == Bytes::ZERO {
            return self.end_transfer(transfer, Ending::Done);
        }
        let flow = network.solver.start(self.now, links, left.0, Payload::Data(transfer));
        network.transfers[transfer.0].progress = TransferStage::Flowing(flow);
        network.flows += 1;
        self.under_way += 1;
    }

    fn stall(&mut self, transfer: TransferId) {
        let state = &mut self.network.transfers[transfer.0];
        match std::mem::replace(&mut state.progress, TransferStage::Stalled) {
            TransferStage::Waiting(event) => {
                self.queue.cancel(event);
            }
            TransferStage::Flowing(flow) => {
                let sent = self.network.stop_flow(self.now, flow);
                self.network.transfers[transfer.0].sent += sent;
            }
            TransferStage::Stalled | TransferStage::Ended(_) => return,
        }
        self.under_way -= 1;
    }

    #[inline(always)]
    fn end_transfer(&mut self, transfer: TransferId, ending: Ending) {
        let Transfer { owner, from, to, path, bytes, sent, latest, .. } = self.network.transfers[transfer.0];
        let sent = if ending == Ending::Done { bytes } else { sent };
        for node in [from, to] {
            if let Node::Vm(vm) = node {
                self.vms[vm].transfers -= 1;
            }
        }
        if from != to {
            self.network.bytes += sent;
        }
        let path = &self.network.topology.paths[path];
        if !path.links.is_empty() && sent > Bytes::ZERO {
            self.network.wan_bytes += sent;
            self.ledger.add_egress(path.from, owner.workload, path.egress_price * sent);
            self.tabs.add_egress(owner, path.egress_price * sent);
        }
        let latest = self.note(latest, || Event::TransferEnded { transfer, sent, ending });
        let state = &mut self.network.transfers[transfer.0];
        state.progress = TransferStage::Ended(ending);
        state.latest = latest;
        if ending == Ending::Done {
            self.last_completion = (self.now, latest);
        }
        self.pending.push_back(Pending::Transfer(transfer));
    }

    #[inline]
    pub(super) fn complete_flows(&mut self) {
        self.network.solver.complete(self.now, &mut self.network.ended);
        let count = self.network.ended.len();
        self.network.flows -= count;
        self.events += count as u64;
        for at in 0..count {
            match self.network.ended[at] {
                Payload::Data(transfer) => {
                    self.under_way -= 1;
                    self.end_transfer(transfer, Ending::Done);
                }
                Payload::Memory(vm) => self.memory_arrived(vm),
            }
        }
        self.network.ended.clear();
    }

    #[inline]
    pub(super) fn transfer_notification(&mut self, transfer: TransferId) -> Option<(Workload, Notification)> {
        let Transfer { owner, progress, latest, .. } = self.network.transfers.remove(transfer.0)?;
        self.cause = latest;
        let notification = match progress {
            TransferStage::Ended(Ending::Done) => Notification::TransferDone(owner.tag, transfer),
            _ => Notification::TransferFailed(owner.tag, transfer),
        };
        Some((owner.workload, notification))
    }

    /// Fails every transfer to or from VMs that have just gone down.
    pub(super) fn lose_transfers(&mut self) {
        let is_down = |node| matches!(node, Node::Vm(vm) if !self.vms[vm].is_up());
        let is_cut = |transfer: &Transfer| {
            !matches!(transfer.progress, TransferStage::Ended(_))
                && (is_down(transfer.from) || is_down(transfer.to))
        };
        for key in self.network.transfers.keys_where(is_cut) {
            self.stall(TransferId(key));
            self.end_transfer(TransferId(key), Ending::Lost);
        }
    }

    /// Sends the flows to and from a VM on over the links of its new host.
    pub(super) fn reroute(&mut self, vm: VmId) {
        if self.vms[vm].transfers == 0 {
            return;
        }
        let is_moved = |state: &Transfer| {
            matches!(state.progress, TransferStage::Flowing(_))
                && [state.from, state.to].contains(&Node::Vm(vm))
        };
        for key in self.network.transfers.keys_where(is_moved) {
            self.stall(TransferId(key));
            self.begin_flow(TransferId(key));
        }
    }

    /// Stalls the flows whose routes have gone down, and resumes those whose routes are back.
    pub(super) fn review_routes(&mut self) {
        self.network.has_news = true;
        let is_down = |transfer: &Transfer| self.network.any_outage(transfer, Outages::is_down);
        let transfers = &self.network.transfers;
        let cut = transfers
            .keys_where(|state| matches!(state.progress, TransferStage::Flowing(_)) && is_down(state));
        let stalled = transfers.keys_where(|state| matches!(state.progress, TransferStage::Stalled));
        for key in cut {
            self.stall(TransferId(key));
        }
        for key in stalled {
            self.begin_flow(TransferId(key));
        }
    }

    /// Whether a link or a store has gone down or come back since the last call.
    #[inline]
    pub(crate) fn take_route_news(&mut self) -> bool {
        self.network.has_news && std::mem::take(&mut self.network.has_news)
    }

    /// The state of the way between two nodes.
    pub(crate) fn way(&self, from: Node, to: Node) -> Way {
        let Some(route) =
            self.platform.route(self.platform.datacenter_of(from), self.platform.datacenter_of(to))
        else {
            return Way::Lacking;
        };
        let stores = [from, to].into_iter().filter_map(|node| match node {
            Node::Store(store) => Some(self.network.store_outages[store]),
            Node::Vm(_) => None,
        });
        let outages = stores.chain(route.links.iter().map(|&link| self.network.link_outages[link]));
        let way = |outages: Outages| match (outages.is_for_good(), outages.is_down()) {
            (true, _) => Way::DownForGood,
            (_, true) => Way::Down,
            _ => Way::Up,
        };
        outages.map(way).max().unwrap_or(Way::Up)
    }

    /// That of a transfer which has yet to end.
    pub(crate) fn way_of(&self, transfer: TransferId) -> Option<Way> {
        let state = self.network.transfers.get(transfer.0)?;
        (!matches!(state.progress, TransferStage::Ended(_))).then(|| self.way(state.from, state.to))
    }

    /// Cancels a transfer that must be made again, and makes that loss the cause.
    pub(crate) fn abandon_transfer(&mut self, transfer: TransferId) {
        if let Some(began) = self.network.transfers.get(transfer.0).map(|state| state.latest) {
            self.cancel_transfer(transfer);
            self.record_lost_work(began);
        }
    }

    /// Whether a stalled transfer waits for repairs that will all come.
    pub(crate) fn has_transfer_awaiting_repair(&self) -> bool {
        let will_resume = |transfer: &Transfer| {
            matches!(transfer.progress, TransferStage::Stalled)
                && !self.network.any_outage(transfer, Outages::is_for_good)
        };
        self.network.disrupted && !self.network.transfers.keys_where(will_resume).is_empty()
    }

    pub(super) fn cancel_all_transfers(&mut self) {
        for key in self.network.transfers.keys_where(|_| true) {
            self.stall(TransferId(key));
            let Transfer { owner, sent, .. } = self.network.transfers[key];
            self.network.unfinished.push((owner, sent));
            self.cancel_transfer(TransferId(key));
        }
    }

    /// The transfers that the end of the run cut off, with what each had sent.
    pub(crate) fn unfinished_transfers(&self) -> &[(Owner, Bytes)] {
        &self.network.unfinished
    }

    /// Fails if the flows' rates overload a link.
    pub(crate) fn check_link_capacity(&mut self) -> Result<(), RunError> {
        match self.network.next_completion().and_then(|_| self.network.solver.overloaded()) {
            Some(link) => {
                Err(RunError::Audit(format!("link {} is overloaded at {} s", link.0, self.now.seconds())))
            }
            None => Ok(()),
        }
    }
}
