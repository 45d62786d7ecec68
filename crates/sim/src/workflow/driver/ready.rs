//! The ready tasks of all workflows, grouped by what they need so that those which cannot go cost nothing.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::sync::Arc;

use cumulo_model::Time;
use cumulo_model::platform::VmId;
use rustc_hash::FxHashMap;

use super::TaskRef;
use crate::workflow::vm_sets::{FreeRanks, VmSet};
use crate::{Claim, Demand};

/// A ready task. The least goes first.
#[derive(Clone, Copy, Debug)]
pub(super) struct Queued {
    pub priority: f64,
    pub ready: Time,
    pub task: TaskRef,
}

impl Ord for Queued {
    #[inline]
    fn cmp(&self, other: &Queued) -> Ordering {
        other.priority.total_cmp(&self.priority).then((self.ready, self.task).cmp(&(other.ready, other.task)))
    }
}

impl PartialOrd for Queued {
    #[inline]
    fn partial_cmp(&self, other: &Queued) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Queued {
    fn eq(&self, other: &Queued) -> bool {
        self.cmp(other) == Ordering::Equal
    }
}

impl Eq for Queued {}

/// The tasks that need the same of the same VMs: if one fits nowhere, none does.
#[derive(Debug)]
pub(super) struct Shape {
    pub set: Arc<VmSet>,
    pub claim: Claim,
    queue: BinaryHeap<Reverse<Queued>>,
    /// Whether it was found to fit nowhere, and no VM that it may use has changed since.
    parked: bool,
    /// Ready tasks of planned workflows, which wait outside the queue: without a VM, and with one.
    outside: [u64; 2],
}

#[derive(Debug)]
pub(super) struct ReadyQueue {
    pub free: FreeRanks,
    shapes: Vec<Shape>,
    by_need: FxHashMap<(u32, Claim), usize>,
    /// The first task of each shape that is not parked, and some that no longer are.
    heads: BinaryHeap<Reverse<(Queued, usize)>>,
    parked: Vec<usize>,
    /// Parked shapes that may use only one VM wait for that one.
    parked_on: FxHashMap<VmId, Vec<usize>>,
}

impl ReadyQueue {
    pub fn new(vms: usize) -> ReadyQueue {
        ReadyQueue {
            free: FreeRanks::new(vms),
            shapes: Vec::new(),
            by_need: FxHashMap::default(),
            heads: BinaryHeap::new(),
            parked: Vec::new(),
            parked_on: FxHashMap::default(),
        }
    }

    #[inline]
    fn shape_of(&mut self, set: &Arc<VmSet>, claim: Claim) -> usize {
        *self.by_need.entry((set.id, claim)).or_insert_with(|| {
            let queue = BinaryHeap::new();
            self.shapes.push(Shape { set: set.clone(), claim, queue, parked: false, outside: [0; 2] });
            self.shapes.len() - 1
        })
    }

    #[inline]
    pub fn count_outside(&mut self, set: &Arc<VmSet>, claim: Claim, has_vm: bool, change: i64) {
        let shape = self.shape_of(set, claim);
        let count = &mut self.shapes[shape].outside[usize::from(has_vm)];
        *count = count.wrapping_add_signed(change);
    }

    #[inline]
    pub fn push(&mut self, set: &Arc<VmSet>, claim: Claim, task: Queued) {
        let shape = self.shape_of(set, claim);
        self.push_into(shape, task);
    }

    #[inline]
    pub fn push_into(&mut self, position: usize, task: Queued) {
        let shape = &mut self.shapes[position];
        let is_first = shape.queue.peek().is_none_or(|head| task < head.0);
        shape.queue.push(Reverse(task));
        if is_first && !shape.parked {
            self.heads.push(Reverse((task, position)));
        }
    }

    /// The first task that may be able to go, with its shape's position.
    #[inline]
    pub fn first(&mut self) -> Option<(Queued, usize)> {
        while !self.free.is_empty() {
            let Reverse((task, position)) = *self.heads.peek()?;
            let shape = &self.shapes[position];
            if !shape.parked && shape.queue.peek().is_some_and(|head| head.0.task == task.task) {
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
        if let Some(Reverse((_, position))) = self.heads.pop() {
            self.shapes[position].queue.pop();
            self.list(position);
        }
    }

    /// Sets aside the first task's whole shape, until a VM has more room.
    pub fn park_first(&mut self) {
        let Some(Reverse((_, position))) = self.heads.pop() else { return };
        self.shapes[position].parked = true;
        match self.shapes[position].set.vms[..] {
            [vm] => self.parked_on.entry(vm).or_default().push(position),
            _ => self.parked.push(position),
        }
    }

    /// A VM may have more room than before.
    #[inline]
    pub fn wake(&mut self, vm: VmId) {
        if self.parked.is_empty() && self.parked_on.is_empty() {
            return;
        }
        let mut woken = std::mem::take(&mut self.parked);
        woken.extend(self.parked_on.remove(&vm).unwrap_or_default());
        for position in woken.drain(..) {
            self.shapes[position].parked = false;
            self.list(position);
        }
        self.parked = woken;
    }

    #[inline]
    fn list(&mut self, position: usize) {
        if let Some(&Reverse(head)) = self.shapes[position].queue.peek() {
            self.heads.push(Reverse((head, position)));
        }
    }

    /// Takes out every task of the workflows that `leaves` picks.
    pub fn withdraw(&mut self, leaves: impl Fn(u32) -> bool) {
        self.heads.clear();
        for position in 0..self.shapes.len() {
            self.shapes[position].queue.retain(|queued| !leaves(queued.0.task.workflow));
            if !self.shapes[position].parked {
                self.list(position);
            }
        }
    }

    pub fn demands(&self, demand: &mut dyn FnMut(Demand)) {
        for shape in &self.shapes {
            let unassigned = shape.queue.len() as u64 + shape.outside[0];
            for (count, planned) in [(unassigned, false), (shape.outside[1], true)] {
                if count > 0 {
                    demand(Demand { vms: &shape.set.vms, claim: shape.claim, count, planned });
                }
            }
        }
    }
}
