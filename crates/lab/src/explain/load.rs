//! How much each link carried and each VM computed.

use std::collections::BTreeMap;

use cumulo_model::IdVec;
use cumulo_model::platform::{HostId, Node, Platform, VmId, WanLinkId};
use cumulo_model::units::{Bytes, Duration};
use cumulo_sim::Work;
use cumulo_sim::record::{Ending, Entry, Event, Labels, Observer, Step};

/// One direction of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Pipe {
    Wan(WanLinkId),
    Uplink(Node),
    Downlink(Node),
    HostUplink(HostId),
    HostDownlink(HostId),
}

/// The fullest link of a run.
#[derive(Clone, Debug, PartialEq)]
pub struct BusiestLink {
    /// "east to west", "the downlink of small-0".
    pub name: String,
    /// What it carried.
    pub bytes: Bytes,
    /// That over what it could have carried within the makespan.
    pub share: f64,
    /// The fullest link between datacenters, which need not be this one.
    pub(super) busiest_wan: Option<WanLinkId>,
}

/// The busiest VM of a run.
#[derive(Clone, Debug, PartialEq)]
pub struct BusiestVm {
    /// Its name.
    pub name: String,
    /// The computing that it completed, over what its cores could have done within the makespan.
    pub share: f64,
    pub(super) id: VmId,
}

pub(super) struct Load<'a> {
    platform: &'a Platform,
    carried: BTreeMap<Pipe, Bytes>,
    core_seconds: IdVec<VmId, f64>,
    /// By the index of each current transfer, and of each current hold.
    ends: BTreeMap<usize, (Node, Node)>,
    holds: BTreeMap<usize, (VmId, Option<Work>)>,
    /// Each VM's host, and the destination of its latest migration.
    hosts: IdVec<VmId, [Option<HostId>; 2]>,
    makespan: Duration,
}

impl<'a> Load<'a> {
    pub fn new(platform: &'a Platform) -> Load<'a> {
        let (carried, ends, holds) = Default::default();
        let core_seconds = IdVec::filled(platform.vms().len(), 0.0);
        let hosts = IdVec::filled(platform.vms().len(), [None; 2]);
        Load { platform, carried, core_seconds, ends, holds, hosts, makespan: Duration::ZERO }
    }

    fn host_of(&self, node: Node) -> Option<HostId> {
        if let Node::Vm(vm) = node { self.hosts[vm][0] } else { None }
    }

    fn cross_hosts(&mut self, [from, to]: [Option<HostId>; 2], sent: Bytes) {
        if from != to {
            for pipe in from.map(Pipe::HostUplink).into_iter().chain(to.map(Pipe::HostDownlink)) {
                *self.carried.entry(pipe).or_default() += sent;
            }
        }
    }

    fn share(&self, pipe: Pipe, bytes: Bytes) -> f64 {
        let bandwidth = match pipe {
            Pipe::Wan(link) => self.platform.links()[link].bandwidth,
            Pipe::Uplink(node) | Pipe::Downlink(node) => self.platform.bandwidth_of(node),
            Pipe::HostUplink(host) | Pipe::HostDownlink(host) => self.platform.host(host).bandwidth,
        };
        bytes.0 as f64 / bandwidth.0 / self.makespan.seconds()
    }

    pub fn busiest_link(&self) -> Option<BusiestLink> {
        let mut pipes: Vec<(Pipe, Bytes, f64)> =
            self.carried.iter().map(|(&pipe, &bytes)| (pipe, bytes, self.share(pipe, bytes))).collect();
        pipes.retain(|pipe| pipe.2 > 0.0 && pipe.2.is_finite());
        pipes.sort_by(|a, b| b.2.total_cmp(&a.2));
        let &(pipe, bytes, share) = pipes.first()?;
        let platform = self.platform;
        let node = |node| match node {
            Node::Store(_) => format!("the store of {}", platform.node_name(node)),
            Node::Vm(_) => platform.node_name(node),
        };
        let name = match pipe {
            Pipe::Wan(link) => {
                let link = &platform.links()[link];
                format!(
                    "{} to {}",
                    platform.datacenters()[link.from].name,
                    platform.datacenters()[link.to].name
                )
            }
            Pipe::Uplink(of) => format!("the uplink of {}", node(of)),
            Pipe::Downlink(of) => format!("the downlink of {}", node(of)),
            Pipe::HostUplink(of) => format!("the uplink of {}", platform.host_name(of)),
            Pipe::HostDownlink(of) => format!("the downlink of {}", platform.host_name(of)),
        };
        let busiest_wan =
            pipes.iter().find_map(|pipe| if let Pipe::Wan(link) = pipe.0 { Some(link) } else { None });
        Some(BusiestLink { name, bytes, share, busiest_wan })
    }

    pub fn busiest_vm(&self) -> Option<BusiestVm> {
        let share = |(vm, busy): (VmId, &f64)| {
            (vm, busy / self.platform.vm(vm).cores.cores() / self.makespan.seconds())
        };
        let shares = self.core_seconds.entries().map(share).filter(|&(_, share)| share > 0.0);
        let (id, share) = shares.min_by(|a, b| b.1.total_cmp(&a.1))?;
        Some(BusiestVm { name: self.platform.vm_name(id), share, id })
    }
}

impl Observer for Load<'_> {
    fn observe(&mut self, entry: &Entry, _: &dyn Labels) {
        match entry.event {
            Event::TransferBegan { transfer, from, to, .. } => {
                self.ends.insert(transfer.index(), (from, to));
            }
            Event::TransferEnded { transfer, sent, .. } => {
                let Some((from, to)) = self.ends.remove(&transfer.index()).filter(|(from, to)| from != to)
                else {
                    return;
                };
                let route =
                    self.platform.route(self.platform.datacenter_of(from), self.platform.datacenter_of(to));
                let between = route.iter().flat_map(|route| &route.links).map(|&link| Pipe::Wan(link));
                for pipe in between.chain([Pipe::Uplink(from), Pipe::Downlink(to)]) {
                    *self.carried.entry(pipe).or_default() += sent;
                }
                // A flow that has followed a migration counts where it ends.
                let hosts = [self.host_of(from), self.host_of(to)];
                self.cross_hosts(hosts, sent);
            }
            Event::Placed { vm, host } => self.hosts[vm] = [host, None],
            Event::MigrationOrdered { vm, to } => self.hosts[vm][1] = Some(to),
            Event::MigrationEnded { vm, sent, ending } => {
                let hosts = self.hosts[vm];
                self.cross_hosts(hosts, sent);
                if ending == Ending::Done {
                    self.hosts[vm] = [hosts[1], None];
                }
            }
            Event::Held { hold, vm, .. } => {
                self.holds.insert(hold.index(), (vm, None));
            }
            Event::WorkBegan { hold, work, .. } => {
                self.holds.entry(hold.index()).and_modify(|hold| hold.1 = Some(work));
            }
            Event::StepEnded { hold, step: Step::Compute } => {
                if let Some(&(vm, Some(work))) = self.holds.get(&hold.index()) {
                    self.core_seconds[vm] += work.compute.seconds() * work.cores.cores();
                }
            }
            Event::End { makespan } => self.makespan = makespan,
            _ => {}
        }
    }
}
