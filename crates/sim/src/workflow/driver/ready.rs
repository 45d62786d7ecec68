//! The ready tasks of all workflows, grouped by what they need so that those which cannot go cost nothing.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use cumulo_model::Time;
use cumulo_model::platform::VmId;
use cumulo_model::units::Bytes;
use rustc_hash::FxHashMap;

use super::TaskRef;
use super::line::{Line, Queued};
use crate::changes::Changes;
use crate::workflow::FreeVms;
use crate::workflow::vm_sets::{BitSet, SpeedOrder, VmSet};
use crate::{Claim, Cloud, Sizes, WaitingRequests};

/// Some waiting tasks, for the autoscalers.
#[derive(Clone, Debug, Default)]
struct Waiting {
    count: u64,
    sizes: Sizes,
}

impl Waiting {
    /// `memory` is 0 unless it is to be listed.
    #[inline]
    fn change(&mut self, (ready, task): (Time, TaskRef), memory: Bytes, is_waiting: bool) {
        self.count = if is_waiting { self.count + 1 } else { self.count - 1 };
        if memory > Bytes::ZERO {
            let place =
                u128::from(ready.nanos()) << 64 | u128::from(task.workflow) << 32 | u128::from(task.task.0);
            if is_waiting {
                self.sizes.insert(place, memory);
            } else {
                self.sizes.remove(&place);
            }
        }
    }
}

/// The tasks that need as many slots of the same VMs.
#[derive(Clone, Debug)]
pub(super) struct Shape {
    pub set: Arc<VmSet>,
    pub slots: u32,
    pub line: Line<Queued>,
    /// The most memory that a VM with the slots may have free, or `None` if no VM has them. It is learnt when
    /// a task does not fit, and forgotten when a VM changes.
    room: Option<Bytes>,
    /// The first task within that room.
    head: Option<Queued>,
    /// The tasks in the line, and those of planned workflows that want such a VM.
    waiting: Waiting,
    /// Its VMs but for those that only the scheduler leases.
    autoscaled: OnceCell<Vec<VmId>>,
}

impl Shape {
    /// Its tasks in order, unless it is known that none can go.
    pub fn tasks(&self) -> impl Iterator<Item = Queued> {
        self.head.into_iter().flat_map(|_| self.line.iter())
    }
}

#[derive(Clone, Debug)]
pub(super) struct ReadyQueue {
    /// The ranks of the VMs that are open and have a free slot.
    pub free: BitSet,
    /// Whether autoscalers need each waiting task's memory.
    pub lists_sizes: bool,
    /// The shapes whose waiting tasks have changed since autoscalers last heard.
    pub changed: Changes,
    shapes: Vec<Shape>,
    by_need: FxHashMap<(u32, u32), usize>,
    /// Each shape's head, and some that no longer are.
    heads: BinaryHeap<Reverse<(Queued, usize)>>,
    /// The shapes whose room is limited. Those that may use only one VM wait for that one.
    limited: Vec<usize>,
    limited_on: FxHashMap<VmId, Vec<usize>>,
}

impl ReadyQueue {
    pub fn new(vms: usize) -> ReadyQueue {
        let (changed, shapes, by_need, heads, limited, limited_on) = Default::default();
        ReadyQueue {
            free: BitSet::new(vms),
            lists_sizes: false,
            changed,
            shapes,
            by_need,
            heads,
            limited,
            limited_on,
        }
    }

    #[inline]
    fn shape_of(&mut self, set: &Arc<VmSet>, slots: u32) -> usize {
        *self.by_need.entry((set.id, slots)).or_insert_with(|| {
            let (line, waiting) = Default::default();
            self.shapes.push(Shape {
                set: set.clone(),
                slots,
                line,
                room: Some(Bytes::UNLIMITED),
                head: None,
                waiting,
                autoscaled: OnceCell::new(),
            });
            self.shapes.len() - 1
        })
    }

    /// Counts a ready task of a planned workflow, which waits outside the queue.
    #[inline]
    pub fn count_outside(&mut self, set: &Arc<VmSet>, claim: Claim, task: (Time, TaskRef), is_waiting: bool) {
        let shape = self.shape_of(set, claim.slots);
        let memory = self.listed(claim.memory);
        self.shapes[shape].waiting.change(task, memory, is_waiting);
        self.changed.mark(shape as u32);
    }

    #[inline]
    fn listed(&self, memory: Bytes) -> Bytes {
        if self.lists_sizes { memory } else { Bytes::ZERO }
    }

    /// Returns its shape's position.
    #[inline]
    pub fn push(&mut self, set: &Arc<VmSet>, slots: u32, task: Queued) -> usize {
        let shape = self.shape_of(set, slots);
        self.push_into(shape, task);
        shape
    }

    #[inline]
    pub fn push_into(&mut self, position: usize, task: Queued) {
        let memory = self.listed(task.memory);
        let shape = &mut self.shapes[position];
        shape.line.insert(task);
        shape.waiting.change((task.ready, task.task), memory, true);
        self.changed.mark(position as u32);
        if Some(task.memory) <= shape.room && shape.head.is_none_or(|head| task < head) {
            shape.head = Some(task);
            self.heads.push(Reverse((task, position)));
        }
    }

    /// The first task that may be able to go, with its shape's position.
    #[inline]
    pub fn first(&mut self) -> Option<(Queued, usize)> {
        while !self.free.is_empty() {
            let Reverse((task, position)) = *self.heads.peek()?;
            if self.shapes[position].head.is_some_and(|head| head.task == task.task) {
                return Some((task, position));
            }
            self.heads.pop();
        }
        None
    }

    /// What [`Self::first`] has just given.
    pub fn top(&self) -> Option<(Queued, usize)> {
        self.heads.peek().map(|&Reverse(top)| top)
    }

    pub fn count(&self) -> u64 {
        self.shapes.iter().map(|shape| shape.waiting.count).sum()
    }

    pub fn shapes(&self) -> &[Shape] {
        &self.shapes
    }

    pub fn shape(&self, position: usize) -> &Shape {
        &self.shapes[position]
    }

    /// The VMs of a shape that have room for `claim`.
    #[inline]
    pub fn free_vms<'a>(
        &'a self,
        position: usize,
        claim: Claim,
        order: &'a SpeedOrder,
        cloud: &'a Cloud,
    ) -> FreeVms<'a> {
        FreeVms { set: &self.shapes[position].set, claim, ranks: &self.free, order, cloud }
    }

    #[inline]
    pub fn remove(&mut self, task: Queued, position: usize) {
        if self.top().is_some_and(|(top, _)| top.task == task.task) {
            self.heads.pop();
        }
        self.shapes[position].line.remove(task);
        let memory = self.listed(task.memory);
        self.shapes[position].waiting.change((task.ready, task.task), memory, false);
        self.changed.mark(position as u32);
        self.find_head(position);
    }

    /// Sets aside a shape's tasks that need more than `room`, until a VM changes.
    pub fn limit(&mut self, position: usize, room: Option<Bytes>) {
        let shape = &mut self.shapes[position];
        if std::mem::replace(&mut shape.room, room) == Some(Bytes::UNLIMITED) {
            match shape.set.vms[..] {
                [vm] => self.limited_on.entry(vm).or_default().push(position),
                _ => self.limited.push(position),
            }
        }
        self.find_head(position);
    }

    /// A VM may have more room than before.
    #[inline]
    pub fn wake(&mut self, vm: VmId) {
        if self.limited.is_empty() && self.limited_on.is_empty() {
            return;
        }
        let mut woken = std::mem::take(&mut self.limited);
        woken.extend(self.limited_on.remove(&vm).unwrap_or_default());
        for position in woken.drain(..) {
            self.shapes[position].room = Some(Bytes::UNLIMITED);
            self.find_head(position);
        }
        self.limited = woken;
    }

    #[inline]
    fn find_head(&mut self, position: usize) {
        let shape = &mut self.shapes[position];
        let head = shape.room.and_then(|room| shape.line.first_where(|memory| memory <= room));
        if std::mem::replace(&mut shape.head, head) != head
            && let Some(head) = head
        {
            self.heads.push(Reverse((head, position)));
        }
    }

    /// Takes out every task of the workflows that `leaves` picks.
    pub fn withdraw(&mut self, leaves: impl Fn(u32) -> bool) {
        for position in 0..self.shapes.len() {
            let Shape { line, waiting, .. } = &mut self.shapes[position];
            line.retain(|queued| {
                if leaves(queued.task.workflow) {
                    waiting.change((queued.ready, queued.task), queued.memory, false);
                    self.changed.mark(position as u32);
                }
                !leaves(queued.task.workflow)
            });
            self.find_head(position);
        }
    }

    /// No VM is leased for a shape's tasks among those that are `leased_by_scheduler`, which may be empty.
    pub fn demands(
        &self,
        position: usize,
        leased_by_scheduler: &[bool],
        demand: &mut dyn FnMut(WaitingRequests),
    ) {
        let Shape { set, slots, waiting, autoscaled, .. } = &self.shapes[position];
        if waiting.count > 0 {
            let all = WaitingRequests {
                slots: *slots,
                sizes: Some(&waiting.sizes),
                ..WaitingRequests::of_slots(&set.vms, waiting.count)
            };
            if leased_by_scheduler.is_empty() {
                return demand(all);
            }
            let others = autoscaled.get_or_init(|| {
                set.vms.iter().copied().filter(|vm| !leased_by_scheduler[vm.0 as usize]).collect()
            });
            if others.len() < set.vms.len() {
                demand(WaitingRequests { planned: true, ..all });
            }
            if !others.is_empty() {
                demand(WaitingRequests { vms: others, ..all });
            }
        }
    }
}
