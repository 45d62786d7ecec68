//! A datacenter's hosts by their group and what is reserved on them, so that an allocation looks at one of each kind.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use cumulo_model::IdVec;

use super::{HostIndex, HostView};
use crate::changes::Changes;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    /// The first host of its group.
    group: HostIndex,
    is_down: bool,
    /// The bits of the size and the memory.
    reserved: [u64; 2],
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Alike {
    kinds: IdVec<HostIndex, Kind>,
    /// None of them is empty.
    hosts: BTreeMap<Kind, BTreeSet<u32>>,
    in_doubt: Changes,
}

impl Alike {
    pub fn new(hosts: &IdVec<HostIndex, HostView>) -> Alike {
        let mut alike = Alike::default();
        let mut group = HostIndex(0);
        for (host, view) in hosts.entries() {
            if !Arc::ptr_eq(&view.group, &hosts[group].group) {
                group = host;
            }
            alike.kinds.push(Kind { group, ..Kind::default() });
            alike.doubt(host);
        }
        alike
    }

    #[inline]
    pub fn doubt(&mut self, host: HostIndex) {
        self.in_doubt.mark(host.0);
    }

    /// Sorts the hosts in doubt again.
    pub fn catch_up(&mut self, views: &IdVec<HostIndex, HostView>) {
        self.in_doubt.drain(|host| {
            let kind = &mut self.kinds[HostIndex(host)];
            if self.hosts.get_mut(kind).is_some_and(|hosts| hosts.remove(&host) && hosts.is_empty()) {
                self.hosts.remove(kind);
            }
            let HostView { reserved, is_down, .. } = views[HostIndex(host)];
            *kind = Kind { is_down, reserved: [reserved.size, reserved.memory].map(f64::to_bits), ..*kind };
            self.hosts.entry(*kind).or_default().insert(host);
        });
    }

    /// The first host of each kind among these, in no useful order.
    pub fn firsts(&self, among: Range<u32>) -> impl Iterator<Item = HostIndex> {
        self.hosts.values().filter_map(move |hosts| hosts.range(among.clone()).next().copied().map(HostIndex))
    }
}
