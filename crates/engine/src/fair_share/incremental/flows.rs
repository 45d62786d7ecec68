//! The flows of one class, by when they end.

use super::progress::BytesSent;
use crate::heap::{Heap, Places};

/// A heap whose least entry is held apart. Most classes have one flow, and so need no memory elsewhere.
#[derive(Clone, Debug, Default)]
pub(super) struct Flows {
    count: u32,
    first: u32,
    first_end: BytesSent,
    others: Heap<BytesSent>,
}

impl Flows {
    pub fn len(&self) -> usize {
        self.count as usize
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// The next flow to end, after the reading of the class's counter at which it does.
    pub fn peek(&self) -> Option<(BytesSent, u32)> {
        (self.count > 0).then_some((self.first_end, self.first))
    }

    /// Reads the top of the heap, so that it is in the cache.
    pub fn prefetch(&self) {
        std::hint::black_box(self.others.peek().map(|(_, flow)| flow));
    }

    pub fn push(&mut self, mut flow: u32, mut end: BytesSent, places: &mut Places) {
        if self.is_empty() || end < self.first_end {
            std::mem::swap(&mut flow, &mut self.first);
            std::mem::swap(&mut end, &mut self.first_end);
        }
        if !self.is_empty() {
            self.others.push(flow, end, places);
        }
        self.count += 1;
    }

    /// Removes one of the flows, and returns its end.
    pub fn remove(&mut self, flow: u32, places: &mut Places) -> BytesSent {
        self.count -= 1;
        if flow != self.first {
            return self.others.remove(flow, places);
        }
        let end = self.first_end;
        if let Some(next) = self.others.pop(places) {
            (self.first_end, self.first) = next;
        }
        end
    }
}
