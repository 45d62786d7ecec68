//! Packs waiting requests into identical VMs, each into the first that has room, as a queue would be served.

use cumulo_model::units::Bytes;

use crate::Claim;

#[derive(Clone, Debug, Default)]
pub(super) struct Bins {
    whole: Claim,
    untouched: u32,
    /// The VMs that have taken a request.
    pub used: u32,
    /// What those have left while they have a slot, and how many in a row have the same.
    rooms: Vec<(Claim, u32)>,
}

/// How many of `claim` fit into `room`.
pub(super) fn fitting(claim: Claim, room: Claim) -> u64 {
    let by_slots = u64::from(room.slots / claim.slots.max(1));
    room.memory.0.checked_div(claim.memory.0).map_or(by_slots, |by_memory| by_slots.min(by_memory))
}

impl Bins {
    pub fn new(whole: Claim, count: u32) -> Bins {
        Bins { whole, untouched: count, used: 0, rooms: Vec::new() }
    }

    /// Returns how many of the requests found room.
    pub fn pack(&mut self, claim: Claim, count: u64) -> u64 {
        let mut left = count;
        let mut position = 0;
        while left > 0 && (position < self.rooms.len() || self.open_for(claim, left)) {
            let (room, vms) = self.rooms[position];
            let each = fitting(claim, room).min(left);
            if let Some(needed) = left.checked_div(each) {
                let filled = u64::from(vms).min(needed) as u32;
                left -= each * u64::from(filled);
                let taken = Claim { slots: claim.slots * each as u32, memory: Bytes(claim.memory.0 * each) };
                self.rooms[position] = (room.less(taken), filled);
                if filled < vms {
                    self.rooms.insert(position + 1, (room, vms - filled));
                }
            }
            if self.rooms[position].0.slots == 0 {
                self.rooms.remove(position);
            } else {
                position += 1;
            }
        }
        count - left
    }

    /// Takes up as many untouched VMs as the requests need. Returns false if none is of use.
    fn open_for(&mut self, claim: Claim, count: u64) -> bool {
        let each = fitting(claim, self.whole);
        if each == 0 || self.untouched == 0 {
            return false;
        }
        let vms = count.div_ceil(each).min(u64::from(self.untouched)) as u32;
        self.untouched -= vms;
        self.used += vms;
        self.rooms.push((self.whole, vms));
        true
    }
}

#[cfg(test)]
mod tests {
    use cumulo_model::Stream;

    use super::*;

    #[test]
    fn it_packs_as_one_request_at_a_time_does() {
        let whole = Claim { slots: 6, memory: Bytes(20) };
        for seed in 0..200 {
            let mut random = Stream::new(seed, "bins");
            let mut bins = Bins::new(whole, 12);
            let mut rooms = [whole; 12];
            for _ in 0..10 {
                let claim =
                    Claim { slots: 1 + random.below(4) as u32, memory: Bytes(random.below(23) as u64) };
                let count = random.below(9) as u64;
                let mut placed = 0;
                for _ in 0..count {
                    if let Some(room) = rooms.iter_mut().find(|room| claim.is_within(**room)) {
                        *room = room.less(claim);
                        placed += 1;
                    }
                }
                assert_eq!(bins.pack(claim, count), placed, "seed {seed}");
                assert_eq!(bins.used as usize, rooms.iter().filter(|&&room| room != whole).count());
            }
        }
    }
}
