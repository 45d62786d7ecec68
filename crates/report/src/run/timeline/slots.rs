//! Gives a VM's work its slots, so that a bar can be as high as its share of them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::Span;

/// Takes `count` slots from the `free` ranges, which ascend: in one piece if some range is large enough.
fn take(free: &mut Vec<Range<u64>>, mut count: u64) -> Vec<Range<u64>> {
    let first = free.iter().position(|range| range.end - range.start >= count).unwrap_or(0);
    let mut pieces = Vec::new();
    while count > 0 && first < free.len() {
        let start = free[first].start;
        let end = free[first].end.min(start + count);
        pieces.push(start..end);
        count -= end - start;
        free[first].start = end;
        if free[first].is_empty() {
            free.remove(first);
        }
    }
    pieces
}

fn give_back(free: &mut Vec<Range<u64>>, pieces: &[Range<u64>]) {
    free.extend_from_slice(pieces);
    free.sort_by_key(|range| range.start);
    free.dedup_by(|next, last| {
        let touches = last.end == next.start;
        if touches {
            last.end = next.end;
        }
        touches
    });
}

/// The slots of each of a track's spans, which are in order of time. Work that takes no time may find none free.
pub(in crate::run) fn slot_ranges(track: &[Span], slots: u64) -> Vec<Vec<Range<u64>>> {
    let mut free = Vec::from([Range { start: 0, end: slots }]);
    let mut busy = BinaryHeap::new();
    let mut ranges: Vec<Vec<Range<u64>>> = Vec::new();
    for (position, span) in track.iter().enumerate() {
        while let Some(&Reverse((end, earlier))) = busy.peek()
            && end <= span.held
        {
            busy.pop();
            let pieces: &Vec<Range<u64>> = &ranges[earlier];
            give_back(&mut free, pieces);
        }
        ranges.push(take(&mut free, span.size));
        busy.push(Reverse((span.end, position)));
    }
    ranges
}

#[cfg(test)]
mod tests {
    use cumulo_model::Time;
    use cumulo_model::platform::{Node, VmId};

    use super::super::{Activity, Place};
    use super::*;

    #[test]
    fn wide_work_is_cut_only_where_no_gap_holds_it() {
        let span = |(start, end, size)| Span {
            size,
            ..Span::new(
                Place::Node(Node::Vm(VmId(0))),
                Activity::Wasted,
                Time::from_nanos(start),
                Time::from_nanos(end),
            )
        };
        let track = [(0, 1, 1), (0, 3, 1), (0, 1, 2), (1, 2, 2), (2, 3, 3), (3, 4, 4)].map(span);
        assert_eq!(
            format!("{:?}", slot_ranges(&track, 4)),
            "[[0..1], [1..2], [2..4], [2..4], [0..1, 2..4], [0..4]]"
        );
    }
}
