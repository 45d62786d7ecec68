//! The ready tasks of all workflows, grouped by what they need so that those which cannot go cost nothing.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use cumulo_model::platform::VmId;
use cumulo_model::units::Bytes;
use rustc_hash::FxHashMap;

use super::line::{Line, Queued};
use crate::workflow::vm_sets::{FreeRanks, VmSet};
use crate::{Claim, Demand};

/// Some waiting tasks, for the autoscalers.
#[derive(Clone, Copy, Debug, Default)]
struct Waiting {
    count: u64,
    memory: u128,
}

impl Waiting {
    #[inline]
    fn change(&mut self, by: i64, memory: Bytes) {
        self.count = self.count.wrapping_add_signed(by);
        self.memory = self.memory.wrapping_add_signed(i128::from(by) * i128::from(memory.0));
    }
}

/// The tasks that need as many slots of the same VMs.
#[derive(Debug)]
pub(super) struct Shape {
    pub set: Arc<VmSet>,
    pub slots: u32,
    line: Line,
    /// The most memory that a VM with the slots may have free, or `None` if no VM has them. It is learnt when
    /// a task does not fit, and forgotten when a VM changes.
    room: Option<Bytes>,
    /// The first task within that room.
    head: Option<Queued>,
    /// The tasks without a VM, in the line or unplanned, and those that a plan has given one.
    waiting: [Waiting; 2],
}

#[derive(Debug)]
pub(super) struct ReadyQueue {
    pub free: FreeRanks,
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
        let (shapes, by_need, heads, limited, limited_on) = Default::default();
        ReadyQueue { free: FreeRanks::new(vms), shapes, by_need, heads, limited, limited_on }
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
            });
            self.shapes.len() - 1
        })
    }

    /// Counts a ready task of a planned workflow, which waits outside the queue.
    #[inline]
    pub fn count_outside(&mut self, set: &Arc<VmSet>, claim: Claim, has_vm: bool, change: i64) {
        let shape = self.shape_of(set, claim.slots);
        self.shapes[shape].waiting[usize::from(has_vm)].change(change, claim.memory);
    }

    #[inline]
    pub fn push(&mut self, set: &Arc<VmSet>, slots: u32, task: Queued) {
        let shape = self.shape_of(set, slots);
        self.push_into(shape, task);
    }

    #[inline]
    pub fn push_into(&mut self, position: usize, task: Queued) {
        let shape = &mut self.shapes[position];
        shape.line.insert(task);
        shape.waiting[0].change(1, task.memory);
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

    pub fn shape(&self, position: usize) -> &Shape {
        &self.shapes[position]
    }

    #[inline]
    pub fn pop_first(&mut self) {
        if let Some(Reverse((task, position))) = self.heads.pop() {
            self.shapes[position].line.remove(task);
            self.shapes[position].waiting[0].change(-1, task.memory);
            self.find_head(position);
        }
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
        let head = shape.room.and_then(|room| shape.line.first_within(room));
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
                waiting[0].change(-i64::from(leaves(queued.task.workflow)), queued.memory);
                !leaves(queued.task.workflow)
            });
            self.find_head(position);
        }
    }

    /// Each shape's tasks count with their mean memory.
    pub fn demands(&self, demand: &mut dyn FnMut(Demand)) {
        for shape in &self.shapes {
            for (Waiting { count, memory }, planned) in shape.waiting.into_iter().zip([false, true]) {
                if count > 0 {
                    let claim =
                        Claim { slots: shape.slots, memory: Bytes((memory / u128::from(count)) as u64) };
                    demand(Demand { vms: &shape.set.vms, claim, count, planned });
                }
            }
        }
    }
}
