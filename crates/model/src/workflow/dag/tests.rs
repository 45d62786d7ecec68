use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Tasks `t0`, `t1` ... and datasets `d0`, `d1` ..., as many of each.
fn builder(count: u32, after: impl IntoIterator<Item = (u32, u32)>) -> DagBuilder {
    let mut builder = DagBuilder::default();
    for number in 0..count {
        builder.task_names.push(&format!("t{number}"));
        builder.dataset_names.push(&format!("d{number}"));
    }
    builder.after = after.into_iter().map(|(task, parent)| (TaskId(task), TaskId(parent))).collect();
    builder
}

#[test]
fn a_dataset_has_one_writer() {
    let mut parts = builder(2, []);
    parts.writes = vec![(TaskId(0), DatasetId(1)), (TaskId(0), DatasetId(1))];
    assert_eq!(parts.clone().build().unwrap().outputs(TaskId(0)), [DatasetId(1)]);
    parts.writes.push((TaskId(1), DatasetId(1)));
    let (task, problem) = parts.build().unwrap_err();
    assert_eq!((task, problem.message.as_str()), (TaskId(1), "both `t0` and `t1` write the dataset `d1`"));
}

#[test]
fn a_short_cycle_is_shown_without_the_tasks_behind_it() {
    let (task, problem) = builder(5, [(0, 1), (1, 4), (2, 1), (3, 2), (4, 3), (4, 2)]).build().unwrap_err();
    assert_eq!((task, problem.message.as_str()), (TaskId(1), "the tasks form a cycle: t1 -> t2 -> t4 -> t1"));
}

#[test]
fn a_long_chain_needs_no_stack_and_a_long_cycle_is_cut_short() {
    const TASKS: u32 = 100_000;
    let mut parts = builder(TASKS, (1..TASKS).map(|task| (task - 1, task)));
    assert_eq!(parts.clone().build().unwrap().topological_order()[0], TaskId(TASKS - 1));
    parts.after.push((TaskId(TASKS - 1), TaskId(0)));
    assert!(parts.build().unwrap_err().1.message.ends_with("t99981 -> ... -> t0"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn the_graph_agrees_with_sets_of_pairs(
        after in vec((0..12_u32, 0..12_u32), 0..8),
        reads in vec((0..12_u32, 0..12_u32), 0..12),
    ) {
        // Each even task writes the dataset of its own number.
        let mut parts = builder(12, after.clone());
        parts.writes = (0..12).step_by(2).map(|number| (TaskId(number), DatasetId(number))).collect();
        parts.reads = reads.iter().map(|&(task, dataset)| (TaskId(task), DatasetId(dataset))).collect();
        let reads = BTreeSet::from_iter(reads);
        let edges: BTreeSet<_> = reads.iter().copied().filter(|(_, dataset)| dataset % 2 == 0).chain(after).collect();
        let cyclic = petgraph::algo::is_cyclic_directed(&DiGraph::<(), ()>::from_edges(edges.iter().copied()));
        let built = parts.build();
        prop_assert_eq!(built.is_err(), cyclic);
        let Ok(dag) = built else { return Ok(()) };
        prop_assert_eq!(dag.dependencies(), edges.len());
        let position = |task| dag.topological_order().iter().position(|&other| other == TaskId(task)).unwrap();
        for (task, other) in (0..12).flat_map(|task| (0..12).map(move |other| (task, other))) {
            let waits = edges.contains(&(task, other));
            let read = reads.contains(&(task, other));
            prop_assert_eq!(dag.parents(TaskId(task)).contains(&TaskId(other)), waits);
            prop_assert_eq!(dag.children(TaskId(other)).contains(&TaskId(task)), waits);
            prop_assert_eq!(dag.inputs(TaskId(task)).contains(&DatasetId(other)), read);
            prop_assert_eq!(dag.readers(DatasetId(other)).contains(&TaskId(task)), read);
            prop_assert!(!waits || position(other) < position(task));
        }
    }
}
