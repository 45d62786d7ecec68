//! Plays the loads' series, with one event for all that change at the same time.

use std::collections::BTreeMap;
use std::sync::Arc;

use cumulo_model::load::Load;
use cumulo_model::platform::VmId;
use cumulo_model::series::Samples;
use cumulo_model::{Time, interrupt};

use super::HostEvent;
use crate::cloud::Cloud;
use crate::cloud::resource::{WHOLE, billionths};
use crate::record::{Cause, Event};

/// How many values a track reads at once. Taking one from each of thousands of series misses the cache every time.
const BATCH: usize = 8;

#[derive(Clone, Debug)]
struct Track {
    vm: VmId,
    samples: Arc<Samples>,
    /// The VM's cores, in billionths.
    capacity: f64,
    /// The position of its next value. One past the last, it falls to 0.
    next: usize,
    count: usize,
    /// The values of the batch that holds `next`, each with its end.
    batch: [(f64, Time); BATCH],
}

impl Track {
    fn new(vm: VmId, samples: Arc<Samples>, capacity: u64) -> Track {
        let count = samples.values().len();
        Track { vm, samples, capacity: capacity as f64, next: 0, count, batch: Default::default() }
    }

    /// The next value and its end.
    fn advance(&mut self) -> Option<(f64, Time)> {
        if self.next == self.count {
            return None;
        }
        if self.next.is_multiple_of(BATCH) {
            for (slot, position) in self.batch.iter_mut().zip(self.next..self.count) {
                *slot = (self.samples.values()[position], self.samples.start(position + 1));
            }
        }
        self.next += 1;
        Some(self.batch[(self.next - 1) % BATCH])
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Player {
    tracks: Vec<Track>,
    /// The positions of the tracks that change at each time.
    due: BTreeMap<Time, Vec<u32>>,
}

impl Cloud {
    pub(super) fn begin_loads(&mut self, loads: &[Load]) {
        let player = &mut self.hosts.loads;
        for (vm, samples) in loads.iter().flat_map(|load| load.series(&self.platform, self.seed)) {
            interrupt::poll();
            player.due.entry(samples.start(0)).or_default().push(player.tracks.len() as u32);
            player.tracks.push(Track::new(vm, samples, billionths(self.platform.vm(vm).cores)));
        }
        if let Some(&first) = player.due.keys().next() {
            self.under_way += 1;
            self.queue_host_event(first, HostEvent::LoadStep);
        }
    }

    /// Whether a load's series has yet to end.
    #[inline]
    pub(crate) fn has_load_left(&self) -> bool {
        !self.hosts.loads.due.is_empty()
    }

    pub(super) fn step_loads(&mut self) {
        let Some((_, due)) = self.hosts.loads.due.pop_first() else { return };
        for position in due {
            let player = &mut self.hosts.loads;
            let track = &mut player.tracks[position as usize];
            let step = track.advance();
            if let Some((_, end)) = step {
                player.due.entry(end).or_default().push(position);
            }
            let vm = track.vm;
            let load = (step.map_or(0.0, |(share, _)| share) * track.capacity + 0.5) as u64;
            if std::mem::replace(&mut self.hosts.guests[vm].load, load) != load {
                self.hosts.mark_stale(vm);
                self.note(Cause::START, || Event::Load { vm, cores: load as f64 / WHOLE as f64 });
            }
        }
        if let Some(&next) = self.hosts.loads.due.keys().next() {
            self.queue_host_event(next, HostEvent::LoadStep);
        } else {
            self.under_way -= 1;
            self.last_completion = (self.now, self.note(Cause::START, || Event::LoadsEnded));
        }
    }
}
