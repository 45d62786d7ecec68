//! The drivers of a run, and the merge that gives a freed slot to the oldest request of any of them.

use std::any::Any;

use cumulo_model::Time;
use cumulo_model::platform::VmId;

use crate::record::{Cause, Labels, Owner};
use crate::{Cloud, Driver, Notification, WaitingRequests, Workload};

/// How far the merge of one round has come, so that it can go on after a question.
#[derive(Clone, Copy, Debug, Default)]
struct Merge {
    /// The cloud's count of releases when it began. A driver may give slots up as it decides, and then those asked
    /// before it must look again.
    releases: u64,
    /// The age of each driver's oldest request that could start, and how many drivers have told theirs.
    oldest: [Option<Time>; Workload::COUNT],
    polled: usize,
}

/// They stand in the order of their kinds.
#[derive(Clone)]
pub(crate) struct Drivers {
    all: Vec<(Workload, Box<dyn Driver>)>,
    position: [usize; Workload::COUNT],
    /// The merge that waits, the driver that has a question, and the horizon of its call.
    paused: Option<(Merge, usize, Time)>,
}

impl Drivers {
    pub fn new(drivers: Vec<Box<dyn Driver>>) -> Drivers {
        let mut all: Vec<_> = drivers.into_iter().map(|driver| (driver.workload(), driver)).collect();
        all.sort_by_key(|entry| entry.0);
        let mut position = [0; Workload::COUNT];
        for (at, &(kind, _)) in all.iter().enumerate() {
            position[kind as usize] = at;
        }
        Drivers { all, position, paused: None }
    }

    pub fn iter(&self) -> impl Iterator<Item = &dyn Driver> + Clone {
        self.all.iter().map(|(_, driver)| &**driver)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Box<dyn Driver>> {
        self.all.iter_mut().map(|(_, driver)| driver)
    }

    /// The driver of a kind that the run has.
    pub fn of(&self, workload: Workload) -> &dyn Driver {
        &*self.all[self.position[workload as usize]].1
    }

    pub fn find<D: Driver>(&self) -> Option<&D> {
        self.iter().find_map(|driver| (driver as &dyn Any).downcast_ref())
    }

    /// The driver that has a question.
    pub fn asker(&self) -> Option<&dyn Driver> {
        Some(&*self.all[self.paused?.1].1)
    }

    pub fn asker_mut(&mut self) -> Option<&mut dyn Driver> {
        Some(&mut *self.all[self.paused?.1].1)
    }

    pub fn keep(&self, vm: VmId) -> bool {
        self.iter().any(|driver| driver.keeps(vm))
    }

    pub fn stand_on(&self, vm: VmId) -> bool {
        self.iter().any(|driver| driver.stands_on(vm))
    }

    pub fn waiting(&self, demand: &mut dyn FnMut(WaitingRequests)) {
        for driver in self.iter() {
            driver.waiting(demand);
        }
    }

    #[inline]
    pub fn are_done(&self) -> bool {
        self.iter().all(|driver| driver.is_done())
    }

    pub fn start(&mut self, cloud: &mut Cloud) {
        for (kind, driver) in &mut self.all {
            cloud.call_as(*kind);
            cloud.set_cause(Cause::START);
            driver.start(cloud);
        }
    }

    /// Applies the events that are due, and tells of them. Returns whether a VM has opened.
    #[inline(always)]
    pub fn deliver_notifications(&mut self, cloud: &mut Cloud) -> bool {
        let mut has_opened = false;
        while let Some((addressee, notification)) = cloud.next_notification() {
            if let Some(kind) = addressee {
                cloud.call_as(kind);
                self.all[self.position[kind as usize]].1.notify(notification, cloud);
                continue;
            }
            has_opened |= matches!(notification, Notification::VmOpened(_));
            let cause = cloud.cause();
            for (kind, driver) in &mut self.all {
                cloud.call_as(*kind);
                cloud.set_cause(cause);
                driver.notify(notification, cloud);
            }
        }
        has_opened
    }

    /// Merges the drivers' waiting requests by age: the one with the oldest goes on until another's is older.
    /// Returns false if it has stopped at a question, and then goes on from there when it is called again.
    #[inline]
    pub fn dispatch(&mut self, cloud: &mut Cloud) -> bool {
        if let [(kind, only)] = &mut self.all[..] {
            cloud.call_as(*kind);
            only.dispatch(Time::NEVER, cloud);
            if cloud.take_question() {
                self.paused = Some((Merge::default(), 0, Time::NEVER));
                return false;
            }
            return true;
        }
        self.all.is_empty() || self.merge(cloud)
    }

    /// Forgets the pause of a lone driver, which `dispatch` has no time to look for.
    pub fn resume(&mut self) {
        if self.all.len() == 1 {
            self.paused = None;
        }
    }

    fn merge(&mut self, cloud: &mut Cloud) -> bool {
        let count = self.all.len();
        let fresh = |cloud: &Cloud| Merge { releases: cloud.releases(), ..Merge::default() };
        let (mut merge, mut position, mut horizon) =
            self.paused.take().unwrap_or((fresh(cloud), 0, Time::ZERO));
        loop {
            let (kind, driver) = &mut self.all[position];
            cloud.call_as(*kind);
            let held_back = driver.dispatch(horizon, cloud);
            if cloud.take_question() {
                self.paused = Some((merge, position, horizon));
                return false;
            }
            // Whatever a driver answers, the merge must move on.
            merge.oldest[position] =
                if horizon < Time::NEVER { held_back.map(|made| made.max(horizon)) } else { None };
            merge.polled = count.min(merge.polled + 1);
            if merge.polled == count && cloud.releases() != merge.releases {
                merge = fresh(cloud);
            }
            if merge.polled < count {
                position = merge.polled;
                horizon = Time::ZERO;
                continue;
            }
            let waiting = (0..count).filter_map(|position| Some((merge.oldest[position]?, position)));
            let Some((_, first)) = waiting.clone().min() else { return true };
            let rival = waiting.filter(|&(_, position)| position != first).min();
            position = first;
            horizon = rival.map_or(Time::NEVER, |(made, second)| made.plus_nanos(u64::from(first < second)));
        }
    }

    /// Returns whether the instant needs another round.
    #[inline]
    pub fn review(&mut self, cloud: &mut Cloud) -> bool {
        let mut has_news = false;
        for (kind, driver) in &mut self.all {
            cloud.call_as(*kind);
            has_news |= driver.review(cloud);
        }
        has_news
    }
}

impl Labels for Drivers {
    fn describe(&self, owner: Owner) -> String {
        self.of(owner.workload).describe(owner.tag)
    }

    fn source(&self, owner: Owner) -> String {
        self.of(owner.workload).source(owner.tag)
    }
}
