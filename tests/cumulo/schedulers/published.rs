//! The papers' examples, and random graphs that an implementation of HEFT in exact arithmetic scheduled.

use approx::assert_abs_diff_eq;
use serde::Deserialize;
use serde_json::{Value, json};

use super::schedule;
use crate::support::Sandbox;

/// The writer, the reader and the megabytes.
type Edge = (usize, usize, f64);

#[derive(Deserialize)]
struct Expected {
    processor: Vec<usize>,
    finish: Vec<f64>,
}

#[derive(Deserialize)]
struct Paper {
    source: String,
    cost: Vec<Vec<f64>>,
    edges: Vec<Edge>,
    schedules: std::collections::BTreeMap<String, Expected>,
}

#[derive(Deserialize)]
struct RandomGraph {
    speed: Vec<f64>,
    bandwidth: Vec<Vec<f64>>,
    work: Vec<f64>,
    edges: Vec<Edge>,
    heft: Expected,
}

fn scenario(platform: Value, mut tasks: Vec<Value>, edges: &[Edge]) -> String {
    let name = |edge: &Edge| format!("e{}-{}", edge.0, edge.1);
    for (number, task) in tasks.iter_mut().enumerate() {
        task["name"] = format!("t{number}").into();
        task["inputs"] = edges.iter().filter(|edge| edge.1 == number).map(name).collect();
        task["outputs"] = edges.iter().filter(|edge| edge.0 == number).map(name).collect();
    }
    let datasets: Value =
        edges.iter().map(|edge| json!({"name": name(edge), "size": format!("{} MB", edge.2)})).collect();
    json!({"platform": platform, "workflows": [{"name": "w", "datasets": datasets, "tasks": tasks}]})
        .to_string()
}

fn assert_schedule(scenario: &str, scheduler: &str, expected: &Expected, case: &str) {
    let (finished, ran) = schedule(&Sandbox::new(), scenario, scheduler);
    let vms: Vec<String> = expected.processor.iter().map(|processor| format!("p{processor}-0")).collect();
    assert_eq!(ran.iter().map(|ran| ran.vm.as_str()).collect::<Vec<_>>(), vms, "{scheduler} on {case}");
    for (ran, finish) in ran.iter().zip(&expected.finish) {
        assert_abs_diff_eq!(ran.finish, finish, epsilon = 1e-7);
    }
    assert_eq!(finished.metric("planned_makespan_s"), finished.metric("makespan_s"));
}

#[test]
fn heft_cpop_and_peft_give_the_schedules_of_their_papers() {
    let papers: Vec<Paper> = serde_json::from_str(include_str!("papers.json")).unwrap();
    assert_eq!(papers.iter().map(|paper| paper.schedules.len()).sum::<usize>(), 4);
    for paper in papers {
        let vms: Value =
            (0..3).map(|number| json!({"name": format!("p{number}"), "bandwidth": "1 MB/s"})).collect();
        let platform = json!({"contention": "none", "datacenters": [{"name": "site", "vms": vms}]});
        let task = |cost: &Vec<f64>| {
            let runtimes = cost.iter().enumerate().map(|(vm, time)| (format!("p{vm}"), format!("{time} s")));
            json!({"runtimes": runtimes.collect::<Value>()})
        };
        let scenario = scenario(platform, paper.cost.iter().map(task).collect(), &paper.edges);
        for (scheduler, expected) in &paper.schedules {
            assert_schedule(&scenario, scheduler, expected, &paper.source);
        }
    }
}

#[test]
fn heft_gives_the_exact_schedules_of_random_graphs() {
    let graphs: Vec<RandomGraph> = serde_json::from_str(include_str!("random-graphs.json")).unwrap();
    assert_eq!(graphs.len(), 30);
    for (number, graph) in graphs.iter().enumerate() {
        let site = |(vm, speed)| json!({"name": format!("s{vm}"), "vms": [{"name": format!("p{vm}"), "speed": speed}]});
        let pairs = (0..graph.speed.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let link = |(a, b): (usize, usize)| json!({"between": [format!("s{a}"), format!("s{b}")], "bandwidth": format!("{} MB/s", graph.bandwidth[a][b])});
        let sites: Value = graph.speed.iter().enumerate().map(site).collect();
        let platform =
            json!({"contention": "none", "datacenters": sites, "links": pairs.map(link).collect::<Value>()});
        let tasks = graph.work.iter().map(|work| json!({"runtime": format!("{work} s")})).collect();
        assert_schedule(
            &scenario(platform, tasks, &graph.edges),
            "heft",
            &graph.heft,
            &format!("graph {number}"),
        );
    }
}
