//! When one VM has room, in a plan under construction.

use std::sync::Arc;

use cumulo_model::Time;
use cumulo_model::timetable::OpeningHours;
use cumulo_model::units::{Bytes, Duration};

use crate::{Claim, Occupant};

/// A task that takes no time still needs a slot at some instant.
pub const MIN_BOOKING: Duration = Duration(1);

/// A chunk is halved when it has more gaps than this or, if that is more, than twice the root of the VM's slots. A booking
/// overlaps about as many gaps as there are slots, and passes over whole chunks.
const CHUNK: usize = 32;

/// A period with a free slot, over which the room that is left does not change.
#[derive(Clone, Copy, Debug)]
struct Gap {
    start: Time,
    end: Time,
    room: Claim,
}

impl Gap {
    fn is_useful(&self, (shortest, memory): (Duration, Bytes)) -> bool {
        self.room.slots > 0
            && self.room.memory >= memory
            && self.start < self.end
            && self.start + shortest <= self.end
    }
}

/// Neighbouring gaps, with bounds that let a search pass over them all.
#[derive(Clone, Debug, Default)]
struct Chunk {
    gaps: Vec<Gap>,
    /// What has been booked over the whole chunk, and has yet to be taken from each gap's room. The bounds count it.
    taken: Claim,
    /// How many of the gaps the bounds cover, and the start of the last run of those that touch and the longest.
    summarised: usize,
    run_start: Time,
    longest_within: Duration,
    start: Time,
    end: Time,
    /// The longest run of gaps that touch, or forever if one runs on past the chunk.
    longest: Duration,
    most_room: Claim,
    /// The room that it has throughout, which is none if some gaps do not touch.
    least_room: Claim,
}

/// The best that one or more timelines can offer, which is quick to ask.
#[derive(Clone, Copy, Debug)]
pub struct Outlook {
    /// Nothing is booked from here on.
    free_from: Time,
    last_gap_end: Time,
    longest: Duration,
}

impl Outlook {
    /// That of no VM at all.
    pub const NONE: Outlook =
        Outlook { free_from: Time::NEVER, last_gap_end: Time::ZERO, longest: Duration::ZERO };

    /// The best of both.
    #[inline]
    pub fn or(self, other: Outlook) -> Outlook {
        Outlook {
            free_from: self.free_from.min(other.free_from),
            last_gap_end: self.last_gap_end.max(other.last_gap_end),
            longest: self.longest.max(other.longest),
        }
    }

    /// No start from `ready` on, for a booking of this length, is sooner.
    #[inline]
    pub fn bound(&self, ready: Time, length: Duration) -> Time {
        if self.may_have_gap(ready, length) { ready } else { ready.max(self.free_from) }
    }

    #[inline]
    fn may_have_gap(&self, ready: Time, length: Duration) -> bool {
        ready < self.last_gap_end && length <= self.longest
    }
}

/// The gaps between the bookings of one VM. Busy periods are not stored, so a full VM costs nothing to search.
#[derive(Clone, Debug)]
pub struct Timeline {
    outlook: Outlook,
    opens: Time,
    whole: Claim,
    /// Gaps that are shorter than this, or have less memory, are of no use to any task.
    least_useful: (Duration, Bytes),
    chunks: Vec<Chunk>,
    hours: Option<Arc<OpeningHours>>,
}

impl Timeline {
    /// A VM that has `whole` to offer from `opens` on. With `hours`, work may start only within them.
    pub(super) fn new(whole: Claim, opens: Time, hours: Option<Arc<OpeningHours>>) -> Timeline {
        let outlook = Outlook { free_from: opens, last_gap_end: Time::ZERO, longest: Duration::ZERO };
        Timeline { outlook, opens, whole, least_useful: Default::default(), chunks: Vec::new(), hours }
    }

    /// Books the work that runs from the start on. It may hold more slots than a plan would.
    pub(super) fn occupy(&mut self, mut occupants: Vec<Occupant>) {
        occupants.sort_unstable_by_key(|occupant| occupant.until);
        let mut held = Claim::default();
        for occupant in &occupants {
            held.slots += occupant.claim.slots;
            held.memory += occupant.claim.memory;
        }
        for occupant in occupants {
            let end = occupant.until.max(self.outlook.free_from);
            let start = std::mem::replace(&mut self.outlook.free_from, end);
            self.append(Gap { start, end, room: self.whole.less(held) });
            held = held.less(occupant.claim);
        }
    }

    /// Whether nothing but its opening time keeps work from starting.
    pub(super) fn is_clear(&self) -> bool {
        self.hours.is_none() && self.outlook.free_from == self.opens
    }

    /// From now on it forgets gaps that no task of at least this length could use.
    pub fn set_shortest_task(&mut self, length: Duration) {
        // With several slots, a short gap may be one part of a long run.
        self.least_useful.0 = if self.whole.slots == 1 { length } else { Duration::ZERO };
    }

    /// Likewise for tasks of at least this memory.
    pub fn set_least_memory(&mut self, memory: Bytes) {
        self.least_useful.1 = memory.min(self.whole.memory);
    }

    /// What a task books: slots beyond the cores add no speed, so a plan leaves them out.
    #[inline]
    pub fn fit(&self, claim: Claim) -> Claim {
        Claim { slots: claim.slots.min(self.whole.slots), memory: claim.memory.min(self.whole.memory) }
    }

    /// The best that it can offer.
    #[inline]
    pub fn outlook(&self) -> Outlook {
        self.outlook
    }

    /// Lets nothing more start before `time`, which is not after the last booking's end.
    pub fn close_before(&mut self, time: Time) {
        if time < Time::NEVER {
            self.opens = time;
        }
    }

    /// Lets nothing more start before `time`, which may be after the last booking's end.
    pub fn hold_until(&mut self, time: Time) {
        self.opens = self.opens.max(time);
        self.outlook.free_from = self.outlook.free_from.max(time);
    }

    /// The first time from `ready` on at which `claim` fits for `length`.
    #[inline]
    pub fn earliest(&self, ready: Time, length: Duration, claim: Claim) -> Time {
        let mut start = self.first_fit(ready, length, claim);
        while let Some(open) = self.hours.as_ref().map(|hours| hours.next_open(start))
            && open > start
        {
            start = self.first_fit(open, length, claim);
        }
        start
    }

    /// Books a task at the first time from `ready` on at which it fits, and returns that.
    pub(super) fn book_earliest(&mut self, ready: Time, length: Duration, claim: Claim) -> Time {
        let length = length.max(MIN_BOOKING);
        let claim = self.fit(claim);
        let start = self.earliest(ready, length, claim);
        self.book(start, length, claim);
        start
    }

    #[inline]
    fn first_fit(&self, ready: Time, length: Duration, claim: Claim) -> Time {
        if !self.outlook.may_have_gap(ready, length) {
            return ready.max(self.outlook.free_from);
        }
        self.search(ready.max(self.opens), length, claim)
    }

    #[inline(never)]
    fn search(&self, ready: Time, length: Duration, claim: Claim) -> Time {
        // The run of gaps with enough room that is being followed.
        let mut start = ready;
        let mut end = ready;
        for chunk in &self.chunks[self.chunk_after(ready)..] {
            let continues = start < end && chunk.start == end;
            if !claim.is_within(chunk.most_room) || (chunk.longest < length && !continues) {
                continue;
            }
            let whole = [Gap { start: chunk.start, end: chunk.end, room: self.whole }];
            let gaps = if claim.is_within(chunk.least_room) { &whole[..] } else { &chunk.gaps };
            let first = gaps.partition_point(|gap| gap.end <= ready);
            for gap in gaps[first..].iter().filter(|gap| claim.is_within(gap.room.less(chunk.taken))) {
                if gap.start > end {
                    start = gap.start;
                }
                end = gap.end;
                if start + length <= end {
                    return start;
                }
            }
        }
        if end == self.outlook.free_from { start } else { self.outlook.free_from }
    }

    /// Takes `claim` for `length`, above 0, from a time that [`Self::earliest`] gave.
    pub fn book(&mut self, start: Time, length: Duration, claim: Claim) {
        if start == Time::NEVER {
            return;
        }
        let end = start + length;
        let was_free_from = self.outlook.free_from;
        self.outlook.free_from = was_free_from.max(end);
        if start > was_free_from {
            self.append(Gap { start: was_free_from, end: start, room: self.whole });
        }
        if end > was_free_from {
            self.append(Gap { start: start.max(was_free_from), end, room: self.whole.less(claim) });
        }
        if start < was_free_from {
            self.take(start, end.min(was_free_from), claim);
        }
    }

    fn take(&mut self, mut from: Time, until: Time, claim: Claim) {
        while from < until {
            let mut index = self.chunk_after(from);
            for chunk in &mut self.chunks[index..] {
                if chunk.start != from || until < chunk.end || chunk.least_room.slots <= claim.slots {
                    break;
                }
                chunk.take_throughout(claim);
                from = chunk.end;
                index += 1;
            }
            if from < until {
                from = self.take_from_chunk(index, from, until, claim);
            }
        }
    }

    /// The first chunk that ends after `time`. Plans grow forwards, so it is mostly the last.
    fn chunk_after(&self, time: Time) -> usize {
        match self.chunks.as_slice() {
            [.., before, _] if before.end > time => self.chunks.partition_point(|chunk| chunk.end <= time),
            chunks => chunks.len().saturating_sub(1),
        }
    }

    fn append(&mut self, gap: Gap) {
        if gap.is_useful(self.least_useful) {
            match self.chunks.last_mut() {
                Some(chunk) => chunk.settled().push(gap),
                None => self.chunks.push(Chunk::of(vec![gap])),
            }
            self.tidy(self.chunks.len() - 1);
        }
    }

    /// Takes `claim` out of one chunk, up to `until` or the chunk's end, and returns which.
    fn take_from_chunk(&mut self, index: usize, from: Time, until: Time, claim: Claim) -> Time {
        let end = until.min(self.chunks[index].end);
        self.chunks[index].summarised = 0;
        let gaps = self.chunks[index].settled();
        let first = gaps.partition_point(|gap| gap.end <= from);
        let beyond = first + gaps[first..].iter().take_while(|gap| gap.start < end).count();
        let before = Gap { end: from, ..gaps[first] };
        let after = Gap { start: end, ..gaps[beyond - 1] };
        let mut kept = first;
        for place in first..beyond {
            let gap = gaps[place];
            gaps[kept] =
                Gap { start: gap.start.max(from), end: gap.end.min(end), room: gap.room.less(claim) };
            kept += usize::from(gaps[kept].is_useful(self.least_useful));
        }
        gaps.splice(kept..beyond, after.is_useful(self.least_useful).then_some(after));
        if before.is_useful(self.least_useful) {
            gaps.insert(first, before);
        }
        self.tidy(index);
        end
    }

    /// Restores the size and the bounds of a chunk that has changed.
    fn tidy(&mut self, index: usize) {
        let was_longest = self.chunks[index].longest;
        let mut longest = Duration::ZERO;
        let count = self.chunks[index].gaps.len();
        if count > CHUNK && count * count > 4 * self.whole.slots as usize {
            let second_half = Chunk::of(self.chunks[index].gaps.split_off(count / 2));
            self.chunks[index].summarised = 0;
            self.chunks.insert(index + 1, second_half);
            longest = self.summarise(index + 1);
        }
        if self.chunks[index].gaps.is_empty() {
            self.chunks.remove(index);
        } else {
            longest = longest.max(self.summarise(index));
        }
        if longest < was_longest && was_longest == self.outlook.longest {
            self.outlook.longest = self.chunks.iter().map(|chunk| chunk.longest).max().unwrap_or_default();
        }
        self.outlook.longest = self.outlook.longest.max(longest);
        self.outlook.last_gap_end = self.chunks.last().map_or(Time::ZERO, |chunk| chunk.end);
    }

    fn summarise(&mut self, index: usize) -> Duration {
        let next = self.chunks.get(index + 1).map_or(self.outlook.free_from, |chunk| chunk.gaps[0].start);
        let chunk = &mut self.chunks[index];
        if chunk.summarised == 0 {
            let Gap { start, room, .. } = chunk.gaps[0];
            chunk.run_start = start;
            chunk.start = start;
            chunk.end = start;
            chunk.longest_within = Duration::ZERO;
            chunk.most_room = room;
            chunk.least_room = room;
        }
        for gap in &chunk.gaps[chunk.summarised..] {
            if gap.start > chunk.end {
                chunk.run_start = gap.start;
                chunk.least_room = Claim::default();
            }
            chunk.least_room = chunk.least_room.least(gap.room);
            chunk.end = gap.end;
            chunk.longest_within = chunk.longest_within.max(Duration::between(chunk.run_start, gap.end));
            chunk.most_room.slots = chunk.most_room.slots.max(gap.room.slots);
            chunk.most_room.memory = chunk.most_room.memory.max(gap.room.memory);
        }
        chunk.summarised = chunk.gaps.len();
        chunk.longest = if chunk.end == next { Duration::FOREVER } else { chunk.longest_within };
        chunk.longest
    }
}

impl Chunk {
    /// A chunk that has yet to be summarised.
    fn of(gaps: Vec<Gap>) -> Chunk {
        Chunk { gaps, ..Chunk::default() }
    }

    /// No gap may lose its last slot by it.
    fn take_throughout(&mut self, claim: Claim) {
        self.taken.slots += claim.slots;
        self.taken.memory += claim.memory;
        self.most_room = self.most_room.less(claim);
        self.least_room = self.least_room.less(claim);
    }

    /// Its gaps, each with its true room.
    fn settled(&mut self) -> &mut Vec<Gap> {
        let taken = std::mem::take(&mut self.taken);
        if taken != Claim::default() {
            for gap in &mut self.gaps {
                gap.room = gap.room.less(taken);
            }
        }
        &mut self.gaps
    }
}

#[cfg(test)]
mod tests {
    use cumulo_model::Stream;

    use super::*;

    /// The twin keeps the room left in every nanosecond.
    #[test]
    fn finds_the_same_starts_as_a_table_of_every_instant() {
        for seed in 0..24 {
            let mut random = Stream::new(seed, "timeline");
            // On the wide VMs a booking spans several chunks.
            let scale = if seed % 6 == 5 { 40 } else { 1 };
            let whole = Claim { slots: scale * (1 + seed as u32 % 4), memory: Bytes(8 * u64::from(scale)) };
            let mut timeline = Timeline::new(whole, Time::from_nanos(3), None);
            let least_memory = seed as usize % 5;
            timeline.set_shortest_task(Duration(2));
            timeline.set_least_memory(Bytes(least_memory as u64));
            let mut table = vec![whole; 10_000];
            for _ in 0..500 + 15 * (scale - 1) {
                let ready = random.below(2000);
                let length = 2 + random.below(9 * scale as usize);
                let slots = 1 + random.below((whole.slots / scale) as usize) as u32;
                let claim =
                    Claim { slots, memory: Bytes((least_memory + random.below(7 - least_memory)) as u64) };
                let has_room =
                    |start: &usize| table[*start..][..length].iter().all(|&room| claim.is_within(room));
                let expected = (ready.max(3)..table.len()).find(has_room).unwrap();
                let start = timeline.earliest(Time::from_nanos(ready as u64), Duration(length as u64), claim);
                assert_eq!(start.nanos(), expected as u64, "seed {seed}");
                timeline.book(start, Duration(length as u64), claim);
                for room in table[expected..][..length].iter_mut() {
                    *room = room.less(claim);
                }
            }
        }
    }
}
