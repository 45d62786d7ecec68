//! Ready tasks in order, with a quick way to the first that fits a given memory.

use std::cmp::Ordering;
use std::collections::VecDeque;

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

/// Neighbours in the line. It is never empty.
#[derive(Clone, Debug)]
struct Run {
    tasks: VecDeque<Queued>,
    /// No task here needs less memory. It is made exact when a search finds it too low.
    least: Bytes,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Line {
    runs: VecDeque<Run>,
}

impl Line {
    /// The run that holds `task`, or should.
    #[inline]
    fn run_of(&self, task: Queued) -> usize {
        match self.runs.back() {
            Some(last) if last.tasks[0] <= task => self.runs.len() - 1,
            _ => self.runs.partition_point(|run| run.tasks[0] <= task).saturating_sub(1),
        }
    }

    #[inline]
    pub fn insert(&mut self, task: Queued) {
        let position = self.run_of(task);
        let Some(run) = self.runs.get_mut(position) else {
            return self.runs.push_back(Run { tasks: VecDeque::from([task]), least: task.memory });
        };
        match run.tasks.back() {
            Some(&last) if last < task => run.tasks.push_back(task),
            _ => run.tasks.insert(run.tasks.partition_point(|&earlier| earlier < task), task),
        }
        run.least = run.least.min(task.memory);
        if run.tasks.len() > MAX_RUN {
            let later = Run { tasks: run.tasks.split_off(MAX_RUN / 2), least: run.least };
            self.runs.insert(position + 1, later);
        }
    }

    #[inline]
    pub fn remove(&mut self, task: Queued) {
        let is_first = self.runs[0].tasks[0].task == task.task;
        let position = if is_first { 0 } else { self.run_of(task) };
        let tasks = &mut self.runs[position].tasks;
        tasks.remove(if is_first { 0 } else { tasks.partition_point(|&earlier| earlier < task) });
        if tasks.is_empty() {
            self.runs.remove(position);
        }
    }

    /// The first task that needs at most `memory`.
    #[inline]
    pub fn first_within(&mut self, memory: Bytes) -> Option<Queued> {
        self.runs.iter_mut().filter(|run| run.least <= memory).find_map(|run| {
            let found = run.tasks.iter().find(|task| task.memory <= memory).copied();
            if found.is_none() {
                run.least = run.tasks.iter().map(|task| task.memory).min()?;
            }
            found
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = Queued> {
        self.runs.iter().flat_map(|run| run.tasks.iter().copied())
    }

    pub fn retain(&mut self, mut keeps: impl FnMut(&Queued) -> bool) {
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
                assert_eq!(line.first_within(room), first);
                if let Some(first) = first {
                    line.remove(first);
                }
                plain.retain(|&task| Some(task) != first);
            }
        }
    }
}
