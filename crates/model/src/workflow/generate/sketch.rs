//! A workflow that is being generated.

use std::fmt::{Arguments, Write};

use cumulo_engine::{Distribution, Stream};

use super::Generator;
use crate::units::{Bandwidth, Bytes, Duration, Quantity};
use crate::workflow::{DagBuilder, Dataset, DatasetId, Task, TaskId, Workflow};
use crate::{Id, Names};

pub(super) struct Sketch<'a> {
    /// For the choices that shape the graph.
    pub choices: Stream,
    generator: &'a Generator,
    runtime_draws: Stream,
    size_draws: Stream,
    graph: DagBuilder,
    tasks: Vec<Task>,
    datasets: Vec<Dataset>,
    name: String,
}

/// Appends a name by way of a buffer that is used again, so that it costs no allocation.
fn push_name<I: Id>(names: &mut Names<I>, buffer: &mut String, name: Arguments) -> I {
    buffer.clear();
    buffer.write_fmt(name).expect("a string takes any text");
    names.push(buffer)
}

impl Sketch<'_> {
    pub fn new(generator: &Generator, seed: u64) -> Sketch<'_> {
        Sketch {
            choices: Stream::new(seed, "graph"),
            generator,
            runtime_draws: Stream::new(seed, "runtimes"),
            size_draws: Stream::new(seed, "sizes"),
            graph: DagBuilder::default(),
            tasks: Vec::with_capacity(generator.tasks as usize),
            datasets: Vec::new(),
            name: String::new(),
        }
    }

    /// The number that the next task will have.
    pub fn next_task(&self) -> usize {
        self.tasks.len()
    }

    /// Adds a task whose run time is drawn from `seconds`, unless the user has set one.
    pub fn task(&mut self, name: Arguments, seconds: &Distribution, inputs: &[DatasetId]) -> TaskId {
        self.tasks.push(Task::new(match &self.generator.runtime {
            Some(runtime) => runtime.sample(&mut self.runtime_draws),
            None => Duration::from_seconds(seconds.sample(&mut self.runtime_draws)),
        }));
        let task = push_name(&mut self.graph.task_names, &mut self.name, name);
        self.graph.reads.extend(inputs.iter().map(|&input| (task, input)));
        task
    }

    /// Adds a dataset whose size is drawn from `bytes`, unless the user has set one.
    pub fn dataset(&mut self, name: Arguments, bytes: &Distribution, writer: Option<TaskId>) -> DatasetId {
        self.datasets.push(Dataset::new(match &self.generator.size {
            Some(size) => size.sample(&mut self.size_draws),
            None => Bytes::from_value(bytes.sample(&mut self.size_draws)),
        }));
        let dataset = push_name(&mut self.graph.dataset_names, &mut self.name, name);
        self.graph.writes.extend(writer.map(|writer| (writer, dataset)));
        dataset
    }

    /// Scales every size, so that all reads at `bandwidth` take `ratio` times the total run time.
    pub fn scale_sizes(&mut self, ratio: f64, bandwidth: Bandwidth) {
        let computing: f64 = self.tasks.iter().map(|task| task.runtime.seconds()).sum();
        let read: f64 =
            self.graph.reads.iter().map(|&(_, input)| self.datasets[input.index()].size.value()).sum();
        if read > 0.0 {
            let factor = ratio * computing * bandwidth.0 / read;
            for dataset in self.datasets.iter_mut() {
                dataset.size = dataset.size * factor;
            }
        }
    }

    pub fn finish(self) -> Workflow {
        let dag = self.graph.build().expect("a task reads only what earlier tasks wrote");
        Workflow::new(dag, self.tasks, self.datasets)
    }
}
