//! Ready tasks in order, with a quick way to the first that fits.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::fmt::Debug;

use cumulo_model::Time;
use cumulo_model::units::Bytes;

use super::TaskRef;

const MAX_RUN: usize = 256;

/// A ready task. The least goes first.
#[derive(Clone, Copy, Debug)]
pub(super) struct Queued {
    pub priority: f64,
    pub ready: Time,
    pub task: TaskRef,
    pub memory: Bytes,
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

impl InLine for Queued {
    type Need = Bytes;

    #[inline]
    fn need(&self) -> Bytes {
        self.memory
    }

    #[inline]
    fn least(one: Bytes, other: Bytes) -> Bytes {
        one.min(other)
    }
}

/// What stands in a line. The least goes first.
pub(super) trait InLine: Copy + Ord {
    type Need: Copy + Debug;

    fn need(&self) -> Self::Need;

    /// A need that is met whenever either of these is.
    fn least(one: Self::Need, other: Self::Need) -> Self::Need;
}

/// Neighbours in the line. It is never empty.
#[derive(Clone, Debug)]
struct Run<T: InLine> {
    tasks: VecDeque<T>,
    /// No task here needs less. It is made exact when a search finds it too low.
    least: T::Need,
}

#[derive(Clone, Debug)]
pub(super) struct Line<T: InLine> {
    runs: VecDeque<Run<T>>,
    /// As a run's, for them all.
    least: Option<T::Need>,
    /// The memory of a run that has emptied, since most lines are empty half of the time.
    spare: VecDeque<T>,
}

impl<T: InLine> Default for Line<T> {
    fn default() -> Self {
        Line { runs: VecDeque::new(), least: None, spare: VecDeque::new() }
    }
}

impl<T: InLine> Line<T> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// The task at a place near the front, unless that is past the first run.
    #[inline]
    pub fn near_front(&self, place: usize) -> Option<&T> {
        self.runs.front()?.tasks.get(place)
    }

    /// The run that holds `task`, or should.
    #[inline]
    fn run_of(&self, task: T) -> usize {
        match self.runs.back() {
            Some(last) if last.tasks[0] <= task => self.runs.len() - 1,
            _ => self.runs.partition_point(|run| run.tasks[0] <= task).saturating_sub(1),
        }
    }

    #[inline]
    pub fn insert(&mut self, task: T) {
        let need = task.need();
        self.least = Some(self.least.map_or(need, |least| T::least(least, need)));
        let position = self.run_of(task);
        let Some(run) = self.runs.get_mut(position) else {
            let mut tasks = std::mem::take(&mut self.spare);
            tasks.push_back(task);
            return self.runs.push_back(Run { tasks, least: need });
        };
        match run.tasks.back() {
            Some(&last) if last < task => run.tasks.push_back(task),
            _ => run.tasks.insert(run.tasks.partition_point(|&earlier| earlier < task), task),
        }
        run.least = T::least(run.least, need);
        if run.tasks.len() > MAX_RUN {
            let later = Run { tasks: run.tasks.split_off(MAX_RUN / 2), least: run.least };
            self.runs.insert(position + 1, later);
        }
    }

    #[inline]
    pub fn remove(&mut self, task: T) {
        let is_first = self.runs[0].tasks[0] == task;
        let position = if is_first { 0 } else { self.run_of(task) };
        let tasks = &mut self.runs[position].tasks;
        tasks.remove(if is_first { 0 } else { tasks.partition_point(|&earlier| earlier < task) });
        if tasks.is_empty() {
            self.spare = std::mem::take(tasks);
            self.runs.remove(position);
        }
    }

    /// The first task whose need is met.
    #[inline]
    pub fn first_where(&mut self, is_met: impl Fn(T::Need) -> bool) -> Option<T> {
        self.least.filter(|&least| is_met(least))?;
        let found = self.runs.iter_mut().filter(|run| is_met(run.least)).find_map(|run| {
            let found = run.tasks.iter().find(|task| is_met(task.need())).copied();
            if found.is_none() {
                run.least = run.tasks.iter().map(T::need).reduce(T::least)?;
            }
            found
        });
        if found.is_none() {
            self.least = self.runs.iter().map(|run| run.least).reduce(T::least);
        }
        found
    }

    pub fn iter(&self) -> impl Iterator<Item = T> {
        self.runs.iter().flat_map(|run| run.tasks.iter().copied())
    }

    pub fn retain(&mut self, mut keeps: impl FnMut(&T) -> bool) {
        self.runs.retain_mut(|run| {
            run.tasks.retain(&mut keeps);
            !run.tasks.is_empty()
        });
    }
}

#[cfg(test)]
mod tests {
    use cumulo_model::Stream;
    use cumulo_model::workflow::TaskId;

    use super::*;

    #[test]
    fn it_finds_what_a_scan_of_a_plain_list_finds() {
        let mut random = Stream::new(1, "line");
        let mut plain = Vec::new();
        let mut line = Line::default();
        for number in 0..3000 {
            let task = TaskRef { workflow: 0, task: TaskId(number) };
            let ready = Time::from_nanos(random.below(500) as u64);
            let memory = Bytes(random.below(1000) as u64);
            let queued = Queued { priority: random.below(2) as f64, ready, task, memory };
            line.insert(queued);
            plain.push(queued);
            if number % 3 == 0 {
                let room = Bytes(random.below(1000) as u64 / [1, 50][random.below(2)]);
                let first = plain.iter().copied().filter(|task| task.memory <= room).min();
                assert_eq!(line.first_where(|memory| memory <= room), first);
                if let Some(first) = first {
                    line.remove(first);
                }
                plain.retain(|&task| Some(task) != first);
            }
        }
    }
}
