//! The platform's limited links as the solver knows them, and which of them a transfer crosses.

use cumulo_engine::LinkId;
use cumulo_model::platform::{DatacenterId, HostId, Node, Platform, VmId, WanLinkId};
use cumulo_model::units::{Bandwidth, DataPrice, Duration};
use cumulo_model::{Id, IdVec, define_id};

define_id! {
    /// A route that this run has used.
    pub(super) struct PathId;
}

#[derive(Clone, Copy, Debug)]
struct Port {
    datacenter: DatacenterId,
    /// If it is limited. The downlink is the next id.
    uplink: Option<LinkId>,
}

/// What a transfer needs to know of the route between two datacenters.
#[derive(Clone, Debug)]
pub(super) struct Path {
    pub from: DatacenterId,
    pub latency: Duration,
    pub egress_price: DataPrice,
    /// There are none within a datacenter.
    pub links: Vec<WanLinkId>,
    limited: Vec<LinkId>,
}

#[derive(Clone, Debug)]
pub(super) struct Topology {
    stores: IdVec<DatacenterId, Port>,
    vms: IdVec<VmId, Port>,
    wan: IdVec<WanLinkId, Option<LinkId>>,
    /// Each host's uplink, if it is limited, and each VM's host. Both are empty unless some host has a limit.
    hosts: IdVec<HostId, Option<LinkId>>,
    placed: IdVec<VmId, Option<HostId>>,
    pub paths: IdVec<PathId, Path>,
    /// By source and destination. A row is filled in when its datacenter first sends.
    path_ids: IdVec<DatacenterId, Vec<Option<PathId>>>,
    crossed: Vec<LinkId>,
}

impl Topology {
    /// Also returns each link's capacity.
    pub fn new(platform: &Platform) -> (Topology, Vec<f64>) {
        let mut capacities = Vec::new();
        let mut add = |bandwidth: Bandwidth, directions: usize| {
            bandwidth.is_limited().then(|| {
                capacities.extend(std::iter::repeat_n(bandwidth.0, directions));
                LinkId((capacities.len() - directions) as u32)
            })
        };
        let mut port = |node| Port {
            datacenter: platform.datacenter_of(node),
            uplink: add(platform.bandwidth_of(node), 2),
        };
        let stores = platform.datacenters().ids().map(Node::Store).map(&mut port).collect();
        let vms = platform.vms().iter().map(Node::Vm).map(port).collect();
        let wan = platform.links().iter().map(|link| add(link.bandwidth, 1)).collect();
        let mut hosts = IdVec::default();
        let mut placed = IdVec::default();
        if platform.host_groups().any(|(_, group, _)| group.bandwidth.is_limited()) {
            hosts = platform.hosts().iter().map(|host| add(platform.host(host).bandwidth, 2)).collect();
            placed = IdVec::filled(platform.vms().len(), None);
        }
        let path_ids = IdVec::filled(platform.datacenters().len(), Vec::new());
        (
            Topology {
                stores,
                vms,
                wan,
                hosts,
                placed,
                paths: IdVec::default(),
                path_ids,
                crossed: Vec::new(),
            },
            capacities,
        )
    }

    #[inline]
    fn port(&self, node: Node) -> Port {
        match node {
            Node::Store(datacenter) => self.stores[datacenter],
            Node::Vm(vm) => self.vms[vm],
        }
    }

    /// The path between two nodes, if there is a route.
    #[inline]
    pub fn path(&mut self, from: Node, to: Node, platform: &Platform) -> Option<PathId> {
        let from = self.port(from).datacenter;
        let to = self.port(to).datacenter;
        self.path_ids[from].get(to.index()).copied().flatten().or_else(|| self.find_path(from, to, platform))
    }

    #[cold]
    fn find_path(&mut self, from: DatacenterId, to: DatacenterId, platform: &Platform) -> Option<PathId> {
        let route = platform.route(from, to).filter(|route| !route.lacks_measurement)?;
        let links = route.links.clone();
        let limited = route.links.iter().filter_map(|&link| self.wan[link]).collect();
        let id = self.paths.push(Path {
            from,
            latency: route.latency,
            egress_price: route.egress_price,
            links,
            limited,
        });
        self.path_ids[from].resize(platform.datacenters().len(), None);
        self.path_ids[from][to.index()] = Some(id);
        Some(id)
    }

    /// The limited links from one node to another.
    #[inline]
    pub fn crossed(&mut self, from: Node, to: Node, path: PathId) -> &[LinkId] {
        self.crossed.clear();
        if let Some(uplink) = self.port(from).uplink {
            self.crossed.push(uplink);
        }
        for &link in self.paths[path].limited.iter() {
            self.crossed.push(link);
        }
        if let Some(uplink) = self.port(to).uplink {
            self.crossed.push(LinkId(uplink.0 + 1));
        }
        if !self.placed.is_empty() {
            let host = |node| if let Node::Vm(vm) = node { self.placed[vm] } else { None };
            self.cross_hosts([host(from), host(to)]);
        }
        &self.crossed
    }

    /// The limited links from one host to another.
    pub fn between_hosts(&mut self, ends: [HostId; 2]) -> &[LinkId] {
        self.crossed.clear();
        if !self.hosts.is_empty() {
            self.cross_hosts(ends.map(Some));
        }
        &self.crossed
    }

    #[inline(never)]
    fn cross_hosts(&mut self, [from, to]: [Option<HostId>; 2]) {
        if from != to {
            self.crossed.extend(from.and_then(|host| self.hosts[host]));
            self.crossed.extend(to.and_then(|host| self.hosts[host]).map(|uplink| LinkId(uplink.0 + 1)));
        }
    }

    /// Notes a VM's host.
    pub fn plug(&mut self, vm: VmId, host: Option<HostId>) {
        if let Some(placed) = self.placed.get_mut(vm.index()) {
            *placed = host;
        }
    }
}
