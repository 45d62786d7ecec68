//! Routes between datacenters: the least latency, then the fewest hops, then the first listed.
//! A measured pair is already end to end, so its own link is its route.

use std::sync::{Arc, OnceLock};

use petgraph::Direction;
use petgraph::algo::{dijkstra, kosaraju_scc};
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::{EdgeRef, Reversed};

use super::{DatacenterId, LinkBasis, Platform, WanLink, WanLinkId};
use crate::units::{Bandwidth, DataPrice, Duration};
use crate::{Id, IdVec, KeyPath, Problem};

/// The way from one datacenter to another.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    /// The links in the order crossed.
    pub links: Vec<WanLinkId>,
    /// The sum of their latencies.
    pub latency: Duration,
    /// The narrowest of them.
    pub bandwidth: Bandwidth,
    /// What the sender pays.
    pub egress_price: DataPrice,
    /// Whether a measurement of one of the links is missing, so that nothing may be sent.
    pub lacks_measurement: bool,
}

impl Platform {
    /// Why nothing can be sent from one datacenter to another.
    pub fn no_route(&self, from: DatacenterId, to: DatacenterId) -> Problem {
        let between =
            |from, to| format!("from `{}` to `{}`", self.datacenters[from].name, self.datacenters[to].name);
        let path = KeyPath::new("platform");
        for &link in self.route(from, to).into_iter().flat_map(|route| &route.links) {
            let link = &self.links[link];
            if let LinkBasis::Lacking(quantity) = link.basis {
                let message = format!(
                    "the run sends data {}, but no {quantity} was measured there",
                    between(link.from, link.to)
                );
                return Problem::at(path.key("measured"), message).help(
                    "add the measurement, join the two under `links`, or state a default in `wan` or the sender's `egress_price`",
                );
            }
        }
        Problem::at(path, format!("there is no route {}", between(from, to)))
            .help("join them under `links`, or add `wan`")
    }
}

type LinkOfEach = IdVec<DatacenterId, Option<WanLinkId>>;
type RoutesToOne = IdVec<DatacenterId, Option<Route>>;

/// Routes are found when first wanted, since a run uses few of a large platform's.
#[derive(Clone, Debug)]
pub(super) struct Routes {
    /// From the high bits down, each edge weighs a missing measurement, its latency and one hop.
    graph: Arc<DiGraph<(), u128>>,
    /// The weight of the lightest edge that leaves each datacenter.
    lightest_out: Arc<[u128]>,
    by_destination: Arc<[OnceLock<RoutesToOne>]>,
    pub parts: Arc<[Vec<DatacenterId>]>,
}

impl Routes {
    pub fn new(datacenters: usize, links: &[WanLink]) -> Routes {
        let mut graph = DiGraph::with_capacity(datacenters, links.len());
        for _ in 0..datacenters {
            graph.add_node(());
        }
        for link in links {
            let lacking = u128::from(matches!(link.basis, LinkBasis::Lacking(_)));
            graph.add_edge(
                link.from.0.into(),
                link.to.0.into(),
                lacking << 110 | u128::from(link.latency.0) << 32 | 1,
            );
        }
        let sites =
            |nodes: Vec<NodeIndex>| nodes.iter().map(|node| DatacenterId::new(node.index())).collect();
        let mut parts: Vec<Vec<DatacenterId>> = kosaraju_scc(&graph).into_iter().map(sites).collect();
        for part in parts.iter_mut() {
            part.sort();
        }
        parts.sort();
        let by_destination = (0..datacenters).map(|_| OnceLock::new()).collect();
        let mut lightest_out = vec![u128::MAX; datacenters];
        for edge in graph.edge_references() {
            let lightest = &mut lightest_out[edge.source().index()];
            *lightest = (*lightest).min(*edge.weight());
        }
        Routes {
            graph: Arc::new(graph),
            lightest_out: lightest_out.into(),
            by_destination,
            parts: parts.into(),
        }
    }

    #[inline]
    pub fn between(&self, platform: &Platform, from: DatacenterId, to: DatacenterId) -> Option<&Route> {
        self.by_destination[to.index()].get_or_init(|| self.all_to(platform, to))[from].as_ref()
    }

    #[cold]
    fn all_to(&self, platform: &Platform, to: DatacenterId) -> RoutesToOne {
        let mut direct = LinkOfEach::filled(platform.datacenters.len(), None);
        for edge in self.graph.edges_directed(to.0.into(), Direction::Incoming) {
            direct[DatacenterId::new(edge.source().index())].get_or_insert(WanLinkId::new(edge.id().index()));
        }
        let first_hops =
            if self.has_no_shortcut(platform, to, &direct) { direct.clone() } else { self.first_hops(to) };
        let route_from = |from: DatacenterId| {
            let own = direct[from];
            let links: Vec<WanLinkId> = match own {
                Some(link) if platform.links[link].basis != LinkBasis::Stated => vec![link],
                _ => std::iter::successors(first_hops[from], |&link| first_hops[platform.links[link].to])
                    .collect(),
            };
            let crossed = || links.iter().map(|&link| &platform.links[link]);
            if from != to && links.is_empty() {
                return None;
            }
            Some(Route {
                latency: crossed().map(|link| link.latency).sum(),
                lacks_measurement: crossed().any(|link| matches!(link.basis, LinkBasis::Lacking(_))),
                bandwidth: crossed().map(|link| link.bandwidth).fold(Bandwidth::UNLIMITED, Bandwidth::min),
                egress_price: egress_price(platform, own, from, to),
                links,
            })
        };
        platform.datacenters.ids().map(route_from).collect()
    }

    /// Whether every other datacenter has one link to `to`, which is measured or beats any two. That spares a mesh
    /// a search through all of its links for each destination.
    fn has_no_shortcut(&self, platform: &Platform, to: DatacenterId, direct: &LinkOfEach) -> bool {
        let incoming = self.graph.edges_directed(to.0.into(), Direction::Incoming);
        let weights: Vec<u128> = incoming.map(|edge| *edge.weight()).collect();
        let lightest_in = weights.iter().copied().min().unwrap_or_default();
        let is_best = |from: DatacenterId, link: WanLinkId| {
            platform.links[link].basis != LinkBasis::Stated
                || self.graph[EdgeIndex::new(link.index())] < self.lightest_out[from.index()] + lightest_in
        };
        let mut others = direct.entries().filter(|&(from, _)| from != to);
        weights.len() + 1 == direct.len()
            && others.all(|(from, link)| link.is_some_and(|link| is_best(from, link)))
    }

    fn first_hops(&self, to: DatacenterId) -> LinkOfEach {
        let distances = dijkstra(Reversed(&*self.graph), to.0.into(), None, |edge| *edge.weight());
        let distances: Vec<_> = self.graph.node_indices().map(|node| distances.get(&node).copied()).collect();
        let first_hop = |at: NodeIndex| {
            let here = distances[at.index()]?;
            let edges = self.graph.edges_directed(at, Direction::Outgoing);
            let shortest = edges.filter(|edge| {
                distances[edge.target().index()].is_some_and(|rest| rest + edge.weight() == here)
            });
            shortest.map(|edge| WanLinkId::new(edge.id().index())).min()
        };
        self.graph.node_indices().map(first_hop).collect()
    }
}

fn egress_price(
    platform: &Platform,
    own: Option<WanLinkId>,
    from: DatacenterId,
    to: DatacenterId,
) -> DataPrice {
    if from == to {
        return DataPrice::default();
    }
    own.and_then(|link| platform.links[link].egress_price).unwrap_or(platform.datacenters[from].egress_price)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::platform::{Contention, Datacenter};

    /// The links from datacenter 0 to 3, given each link's ends and latency.
    fn route(links: &[(u32, u32, u64)]) -> Option<Vec<u32>> {
        let link = |&(from, to, latency): &(u32, u32, u64)| WanLink {
            from: DatacenterId(from),
            to: DatacenterId(to),
            bandwidth: Bandwidth::UNLIMITED,
            latency: Duration(latency),
            egress_price: None,
            basis: LinkBasis::Stated,
        };
        let datacenters = ["a", "b", "c", "d"].map(Datacenter::new).into();
        let platform =
            Platform::new(Contention::MaxMin, datacenters, Vec::new(), links.iter().map(link).collect());
        Some(platform.route(DatacenterId(0), DatacenterId(3))?.links.iter().map(|link| link.0).collect())
    }

    #[test]
    fn least_latency_then_fewest_hops_then_first_listed() {
        assert_eq!(route(&[(0, 3, 3), (0, 1, 1), (1, 3, 1)]), Some(vec![1, 2]));
        assert_eq!(route(&[(0, 1, 1), (1, 3, 1), (0, 3, 2)]), Some(vec![2]));
        assert_eq!(route(&[(1, 3, 0), (0, 2, 0), (0, 1, 0), (2, 3, 0)]), Some(vec![1, 3]));
    }

    #[test]
    fn where_all_have_a_link_a_quicker_way_round_still_wins() {
        assert_eq!(route(&[(0, 3, 3), (1, 3, 1), (2, 3, 9), (0, 1, 1)]), Some(vec![3, 1]));
        assert_eq!(route(&[(0, 3, 2), (1, 3, 1), (2, 3, 9), (0, 1, 1)]), Some(vec![0]));
    }

    #[test]
    fn a_link_goes_one_way() {
        assert_eq!(route(&[(3, 0, 0)]), None);
    }
}
