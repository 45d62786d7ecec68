//! A group's size by the clock, and the hours in which that leaves one of its VMs open.

use crate::Time;
use crate::units::Duration;

/// The sizes of a group over time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Timetable {
    /// Each size with the time from which it holds, ascending.
    pub steps: Vec<(Duration, u32)>,
    /// It starts again after this long, which is past the last step. That step then holds until the first.
    pub repeat: Option<Duration>,
}

impl Timetable {
    /// When the current round began, and how many of its steps have passed.
    fn place(&self, now: Time) -> (Time, usize) {
        let into_round = self.repeat.map_or(now.nanos(), |repeat| now.nanos() % repeat.0);
        let passed = self.steps.partition_point(|step| step.0.0 <= into_round);
        (Time::from_nanos(now.nanos() - into_round), passed)
    }

    /// The size at a time.
    pub fn size_at(&self, now: Time) -> u32 {
        let passed = &self.steps[..self.place(now).1];
        passed.last().or(self.repeat.and(self.steps.last())).map_or(0, |step| step.1)
    }

    /// The first step after `now`.
    pub fn next_step(&self, now: Time) -> Option<Time> {
        let (round, passed) = self.place(now);
        match self.steps.get(passed) {
            Some(step) => Some(round + step.0),
            None => Some(round + self.repeat? + self.steps.first()?.0),
        }
    }

    /// The hours of a VM that is leased while the size is at least `size`, and takes `boot` to open.
    pub fn hours(&self, size: u32, boot: Duration) -> OpeningHours {
        // A whole round on either side of the second shows where its leases begin, and which comes next.
        let horizon = self.repeat.map_or(Time::NEVER, |repeat| Time::ZERO + repeat + repeat + repeat);
        let mut leases: Vec<(Time, Time)> = Vec::new();
        let mut from = Time::ZERO;
        while from < horizon {
            let until = self.next_step(from).unwrap_or(Time::NEVER);
            if self.size_at(from) >= size {
                match leases.last_mut() {
                    Some(last) if last.1 == from => last.1 = until,
                    _ => leases.push((from, until)),
                }
            }
            from = until;
        }
        OpeningHours { leases, boot, repeat: self.repeat }
    }
}

/// When a timetable lets work start on one VM.
#[derive(Clone, Debug)]
pub struct OpeningHours {
    /// Of the first three rounds.
    leases: Vec<(Time, Time)>,
    boot: Duration,
    repeat: Option<Duration>,
}

impl OpeningHours {
    /// The whole rounds by which `time` is past the second, and the same time within the first two.
    fn fold(&self, time: Time) -> (u64, Time) {
        let Some(repeat) = self.repeat else { return (0, time) };
        let rounds = (time.nanos() / repeat.0).saturating_sub(1);
        (rounds, Time::from_nanos(time.nanos() - rounds * repeat.0))
    }

    /// The first time from `time` on at which the VM is open, or [`Time::NEVER`].
    pub fn next_open(&self, time: Time) -> Time {
        let (_, folded) = self.fold(time);
        let ahead = &self.leases[self.leases.partition_point(|lease| lease.1 <= folded)..];
        match ahead.iter().find(|lease| lease.0 + self.boot < lease.1) {
            Some(lease) => time + Duration::between(folded, lease.0 + self.boot),
            None => Time::NEVER,
        }
    }

    /// Whether the VM is leased at a time.
    pub fn is_leased_at(&self, time: Time) -> bool {
        self.leased_by(time.plus_nanos(1)) > self.leased_by(time)
    }

    /// How long the VM is leased from time 0 until `time`.
    pub fn leased_by(&self, time: Time) -> Duration {
        let within = |end: Time| -> Duration {
            self.leases.iter().map(|lease| Duration::between(lease.0, lease.1.min(end))).sum()
        };
        let (rounds, folded) = self.fold(time);
        let each_round = self.repeat.map_or(Duration::ZERO, |repeat| within(Time::ZERO + repeat));
        within(folded) + Duration(each_round.0 * rounds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Stream;

    /// The twin asks for the size at every nanosecond.
    #[test]
    fn hours_are_those_of_a_walk_along_the_clock() {
        for seed in 0..200 {
            let mut random = Stream::new(seed, "timetable");
            let steps =
                (0..4).map(|step| (Duration(5 * step + random.below(5) as u64), random.below(3) as u32));
            let timetable =
                Timetable { steps: steps.collect(), repeat: (seed % 4 > 0).then_some(Duration(22)) };
            let boot = random.below(7) as u64;
            let hours = timetable.hours(1, Duration(boot));
            let is_leased = |time: u64| timetable.size_at(Time::from_nanos(time)) >= 1;
            let is_open = |&time: &u64| time >= boot && (time - boot..=time).all(is_leased);
            for now in 0..150 {
                let expected = (now..300).find(is_open).map_or(Time::NEVER, Time::from_nanos);
                assert_eq!(hours.next_open(Time::from_nanos(now)), expected, "seed {seed} at {now}");
                let leased = (0..now).filter(|&time| is_leased(time)).count() as u64;
                assert_eq!(hours.leased_by(Time::from_nanos(now)), Duration(leased), "seed {seed} at {now}");
            }
        }
    }
}
