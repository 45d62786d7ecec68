//! Taking flows out as they end.

use super::IncrementalSolver;
use super::classes::ClassId;
use crate::Time;
use crate::fair_share::LinkId;

/// So many classes fit in the nearest cache, with all that hangs on them.
const BATCH: usize = 64;

impl IncrementalSolver {
    /// Removes the flows that end by now, as of the last [`IncrementalSolver::first_end`] if nothing has changed since.
    ///
    /// Thousands may end at once, far apart in memory. Each step is taken for all of them before the next, since
    /// the waits for memory overlap in a short loop.
    pub fn remove_ended(&mut self, take: impl FnMut(u32)) {
        if !self.is_solved() {
            return;
        }
        let mut due = std::mem::take(&mut self.due);
        while let Some(group) = self.groups.pop_due(self.now) {
            while let Some((end, class)) = self.groups.next_end(group)
                && end <= self.now
            {
                self.groups.remove(group, class);
                due.push(class);
            }
        }
        for batch in due.chunks(BATCH) {
            self.classes.prefetch(batch);
            let seats = batch.iter().filter_map(|&class| self.classes[class].seats.first());
            self.crossings.prefetch(seats.map(|seat| seat.crossing));
            for &class in batch {
                self.remove_ended_of(class);
            }
            for &class in batch {
                if self.classes[class].flows.is_empty() {
                    self.classes.forget(class);
                }
            }
        }
        due.clear();
        self.due = due;
        self.ended.drain(..).for_each(take);
    }

    /// Moves the flows that end by now to `ended`, from a class that is out of its group's heap.
    fn remove_ended_of(&mut self, id: ClassId) {
        let class = &mut self.classes[id];
        let before = class.flows.len();
        while let Some((end, flow)) = class.flows.peek()
            && self.groups.time_of(class.bottleneck, end + class.offset) <= self.now
        {
            class.flows.remove(flow, &mut self.flow_places);
            self.ended.push(flow);
        }
        let left = class.flows.len();
        self.count_flows(id, -((before - left) as f64));
        if left == 0 {
            self.unseat(id);
        } else {
            self.groups.insert(self.classes[id].bottleneck, id, self.next_end(id));
        }
    }

    /// Removes every flow, and hands over its id, its route and the bytes that it has left.
    pub fn drain(&mut self, mut take: impl FnMut(u32, &[LinkId], f64)) {
        self.solve();
        while let Some(group) = self.groups.pop_due(Time::NEVER) {
            while let Some((_, class)) = self.groups.next_end(group)
                && let Some((end, flow)) = self.classes[class].flows.peek()
            {
                let left = end - self.sent(class);
                take(flow, &self.classes[class].route, left.bytes());
                self.remove_flow(flow, class);
            }
        }
        self.solve();
    }
}
