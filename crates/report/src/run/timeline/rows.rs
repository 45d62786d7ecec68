//! The rows of the Gantt chart. On a large platform, neighbours share a row.

use std::collections::BTreeMap;

use cumulo_model::Id;
use cumulo_model::platform::{DatacenterId, Node, Platform, VmId, WanLinkId};

use super::span::{Activity, Layer, Place, Span};
use super::strip::Strip;

const MAX_VM_ROWS: usize = 48;
const MAX_OTHER_ROWS: usize = 8;
/// With up to this many groups, no row mixes VMs of two.
const MAX_GROUPS_APART: usize = 16;

#[derive(Debug)]
pub(in crate::run) struct Row {
    first: Place,
    pub name: String,
    /// How many VMs, stores or links it stands for.
    pub members: usize,
    /// The slots of all its VMs.
    pub slots: f64,
    /// The share of the row's slots, or of its members, that is in each activity.
    pub strips: BTreeMap<Activity, Strip>,
}

impl Row {
    pub fn has_vms(&self) -> bool {
        matches!(self.first, Place::Node(Node::Vm(_)))
    }
}

/// In the order of their places.
#[derive(Debug)]
pub(in crate::run) struct Rows(pub Vec<Row>);

impl Rows {
    pub fn new(platform: &Platform) -> Rows {
        let mut rows = Vec::new();
        let mut add = |count: usize, plural: &str, place: fn(usize) -> Place| {
            let row =
                |first, name, members| Row { first, name, members, slots: 1.0, strips: BTreeMap::new() };
            match count {
                0..=MAX_OTHER_ROWS => {
                    rows.extend((0..count).map(place).map(|at| row(at, at.name(platform), 1)))
                }
                _ => rows.push(row(place(0), format!("{count} {plural}"), count)),
            }
        };
        add(platform.datacenters().len(), "stores", |at| Place::Node(Node::Store(DatacenterId::new(at))));
        add(platform.links().len(), "links", |at| Place::Link(WanLinkId::new(at)));
        let vms: Vec<VmId> = platform.vms().iter().collect();
        let apart = platform.groups().len() <= MAX_GROUPS_APART;
        let groups = vms.chunk_by(|&a, &b| !apart || platform.group_of(a) == platform.group_of(b));
        rows.extend(
            groups
                .flat_map(|group| group.chunks(vms.len().div_ceil(MAX_VM_ROWS)))
                .map(|vms| vm_row(platform, vms)),
        );
        rows.sort_by_key(|row| row.first);
        Rows(rows)
    }

    /// The position of the row that a place belongs to.
    pub fn position(&self, place: Place) -> usize {
        self.0.partition_point(|row| row.first <= place) - 1
    }

    pub fn add(&mut self, span: &Span) {
        let position = self.position(span.place);
        let row = &mut self.0[position];
        let share = match span.activity.layer() {
            Layer::Work => span.size.max(1) as f64 / row.slots,
            _ => 1.0 / row.members as f64,
        };
        if span.held < span.start {
            row.strips.entry(Activity::Waiting).or_default().hold(span.held, span.start, share);
        }
        // A crash that ends a lease takes no time, and must show all the same.
        let nanos = span.end.nanos_since(span.start).max(u64::from(span.activity == Activity::Down));
        if nanos > 0 {
            row.strips.entry(span.activity).or_default().spread(span.start, span.end, share * nanos as f64);
        }
    }
}

fn vm_row(platform: &Platform, vms: &[VmId]) -> Row {
    let first = platform.vm_name(vms[0]);
    let last = platform.vm_name(vms[vms.len() - 1]);
    let name = match (first.rsplit_once('-'), last.rsplit_once('-')) {
        _ if vms.len() == 1 => first,
        (Some((group, _)), Some((same, number))) if group == same => format!("{first} to {number}"),
        _ => format!("{first} to {last}"),
    };
    let slots = vms.iter().map(|&vm| f64::from(platform.vm(vm).slots)).sum();
    Row { first: Place::Node(Node::Vm(vms[0])), name, members: vms.len(), slots, strips: BTreeMap::new() }
}
