use std::collections::{BTreeMap, BTreeSet};

use approx::assert_relative_eq;

use super::*;
use crate::workflow::TaskId;

const SHAPES: [Shape; 11] = {
    use Shape::*;
    [Layered, ForkJoin, Random, Chain, Montage, Cybershake, Epigenomics, Ligo, Sipht, Sharing, SharingOnline]
};

fn draw(generator: &Generator) -> Workflow {
    generator.validate(&KeyPath::new("generate")).unwrap();
    generator.generate(&mut Stream::new(1, "test"))
}

fn written(json: &str) -> Generator {
    serde_json::from_str(json).unwrap()
}

fn parents(workflow: &Workflow) -> Vec<Vec<u32>> {
    workflow
        .tasks
        .ids()
        .map(|task| workflow.dag.parents(task).iter().map(|parent| parent.0).collect())
        .collect()
}

fn stage(workflow: &Workflow, task: TaskId) -> &str {
    workflow.dag.task_names()[task].split('-').next().unwrap()
}

#[test]
fn every_shape_has_exactly_the_tasks_asked_for_under_names_of_their_own() {
    for shape in SHAPES {
        for tasks in (shape.fewest_tasks()..130).chain([997, 2000]) {
            let workflow = draw(&Generator::new(shape, tasks));
            let dag = &workflow.dag;
            assert_eq!(BTreeSet::from_iter(dag.task_names().iter()).len(), tasks as usize, "{shape:?}");
            assert_eq!(BTreeSet::from_iter(dag.dataset_names().iter()).len(), workflow.datasets.len());
            assert!(workflow.tasks.ids().all(|task| !dag.inputs(task).is_empty()), "{shape:?} of {tasks}");
        }
    }
}

#[test]
fn the_plain_shapes_are_as_drawn_by_hand() {
    let of = |json| parents(&draw(&written(json)));
    assert_eq!(of(r#"{"shape": "chain", "tasks": 3}"#), [vec![], vec![0], vec![1]]);
    assert_eq!(
        of(r#"{"shape": "fork-join", "tasks": 5}"#),
        [vec![], vec![0], vec![0], vec![0], vec![1, 2, 3]]
    );
    assert_eq!(
        of(r#"{"shape": "fork-join", "tasks": 8, "width": 2}"#),
        [vec![], vec![0], vec![0], vec![1, 2], vec![3], vec![3], vec![4, 5], vec![6]]
    );
    assert_eq!(
        of(r#"{"shape": "layered", "tasks": 5, "width": 2, "inputs": [2, 9]}"#),
        [vec![], vec![], vec![0, 1], vec![0, 1], vec![2, 3]]
    );
    assert_eq!(of(r#"{"shape": "random", "tasks": 3, "inputs": [2, 2]}"#), [vec![], vec![0], vec![0, 1]]);
}

/// The counts and totals are those of the gallery's file of the same size.
#[test]
fn the_scientific_shapes_resemble_the_gallery() {
    for (shape, tasks, seconds, stages) in [
        (Shape::Montage, 100, 1079.0, &[("mProjectPP", 16), ("mDiffFit", 62), ("mBackground", 16)][..]),
        (Shape::Cybershake, 100, 3216.0, &[("ExtractSGT", 8), ("SeismogramSynthesis", 45), ("ZipPSA", 1)]),
        (Shape::Epigenomics, 24, 17720.0, &[("fastqSplit", 1), ("sol2sanger", 5), ("map", 5), ("pileup", 1)]),
        (Shape::Ligo, 30, 6617.0, &[("TmpltBank", 7), ("Inspiral", 14), ("TrigBank", 7), ("Thinca", 2)]),
        (Shape::Sipht, 58, 11669.0, &[("Patser", 34), ("SRNA", 2), ("Blast_QRNA", 2)]),
    ] {
        let workflow = draw(&Generator::new(shape, tasks));
        let mut counts = BTreeMap::<&str, usize>::new();
        for task in workflow.tasks.ids() {
            *counts.entry(stage(&workflow, task)).or_default() += 1;
        }
        for &(name, count) in stages {
            assert_eq!(counts[name], count, "{name}");
        }
        assert_relative_eq!(workflow.total_runtime().seconds(), seconds, max_relative = 0.3);
    }
}

#[test]
fn every_montage_fit_compares_two_images() {
    for tasks in 11..80 {
        let workflow = draw(&Generator::new(Shape::Montage, tasks));
        let mut fits = workflow.tasks.ids().filter(|&task| stage(&workflow, task) == "mDiffFit");
        assert!(fits.all(|task| workflow.dag.parents(task).len() == 2), "{tasks}");
    }
}

#[test]
fn sharing_draws_evenly_from_the_pool() {
    let offline = draw(&written(r#"{"shape": "sharing", "tasks": 4000, "datasets": 10}"#));
    let counts = BTreeSet::from_iter(offline.tasks.ids().map(|task| offline.dag.inputs(task).len()));
    assert_eq!((counts, offline.dag.dependencies()), ([2, 3, 4, 5].into(), 0));
    for (id, dataset) in offline.datasets.entries() {
        assert!((1..=100).contains(&(dataset.size.0 / 1_000_000)) && dataset.size.0 % 1_000_000 == 0);
        // 3.5 inputs a task; the standard deviation of the count is 30.
        assert!(offline.dag.readers(id).len().abs_diff(1400) < 120);
    }
    let online = draw(&Generator::new(Shape::SharingOnline, 50));
    assert!(online.tasks.ids().all(|task| online.dag.outputs(task).len() == 1));
    assert!(online.datasets.len() == 100 && online.dag.dependencies() > 0);
}

#[test]
fn the_ratio_of_communication_changes_sizes_alone() {
    for shape in SHAPES {
        let plain = Generator::new(shape, 60);
        let scaled = draw(&Generator { ccr: Some(2.5), bandwidth: Some(Bandwidth(1e7)), ..plain.clone() });
        let inputs = scaled.tasks.ids().flat_map(|task| scaled.dag.inputs(task));
        let moving = inputs.map(|&input| scaled.datasets[input].size).sum::<Bytes>() / Bandwidth(1e7);
        assert_relative_eq!(moving.seconds(), 2.5 * scaled.total_runtime().seconds(), max_relative = 1e-6);
        let plain = draw(&plain);
        assert_eq!((plain.dag, plain.tasks), (scaled.dag, scaled.tasks));
    }
}

#[test]
fn stated_amounts_replace_the_shapes_own_and_leave_the_graph() {
    let stated = draw(&written(r#"{"shape": "random", "tasks": 40, "runtime": "2 s", "size": "3 MB"}"#));
    assert_eq!(stated.total_runtime().seconds(), 80.0);
    assert!(stated.datasets.iter().all(|dataset| dataset.size == Bytes(3_000_000)));
    let plain = Generator::new(Shape::Random, 40);
    assert_eq!(stated.dag, draw(&plain).dag);
    assert_ne!(stated.dag, plain.generate(&mut Stream::new(2, "test")).dag);
}

#[test]
fn settings_that_cannot_hold_are_refused_at_their_key() {
    for (settings, key) in [
        (r#""shape": "montage", "tasks": 10"#, "tasks"),
        (r#""shape": "chain", "tasks": 10000001"#, "tasks"),
        (r#""shape": "chain", "tasks": 5, "width": 2"#, "width"),
        (r#""shape": "layered", "tasks": 5, "width": 0"#, "width"),
        (r#""shape": "layered", "tasks": 5, "datasets": 2"#, "datasets"),
        (r#""shape": "random", "tasks": 5, "inputs": [3, 2]"#, "inputs"),
        (r#""shape": "random", "tasks": 1000000, "inputs": [1, 1000]"#, "inputs"),
        (r#""shape": "chain", "tasks": 5, "ccr": -1"#, "ccr"),
        (r#""shape": "chain", "tasks": 5, "ccr": 1, "size": 0"#, "ccr"),
        (r#""shape": "chain", "tasks": 5, "bandwidth": "1 Gbps""#, "bandwidth"),
    ] {
        let problem = written(&format!("{{{settings}}}")).validate(&KeyPath::new("generate")).unwrap_err();
        assert!(problem.to_string().starts_with(&format!("generate.{key}: ")), "{problem}");
    }
}
