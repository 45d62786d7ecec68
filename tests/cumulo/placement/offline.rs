//! Initial data: what each policy decides, and what then moves.

use std::collections::BTreeSet;

use approx::assert_relative_eq;
use serde_json::{Value, json};

use super::{place, scenario};
use crate::support::run;

const POLICIES: [&str; 7] = ["local", "random", "consistent-hash", "yuan", "bea", "bea-pso", "anneal"];

fn five_datasets() -> String {
    scenario(
        &["7 GB", "7 GB"],
        "{name: a, size: 4 GB}, {name: b, size: 2 GB}, {name: c, size: 3 GB}, {name: d, size: 1 GB}, {name: e, size: 2 GB}",
        "{name: t0, runtime: 1 s, inputs: [a, c]}, {name: t1, runtime: 1 s, inputs: [a, c]}, \
         {name: t2, runtime: 1 s, inputs: [b, d]}, {name: t3, runtime: 1 s, inputs: [b, e]}, \
         {name: t4, runtime: 1 s, inputs: [c, d]}",
    )
}

#[test]
fn bea_moves_one_gigabyte_of_twelve_and_the_report_shows_why() {
    let placed = place(&five_datasets(), &[]);
    assert_eq!(placed.homes(["a", "b", "c", "d", "e"]), ["s0", "s1", "s0", "s1", "s1"]);
    assert_eq!([placed.run.metric("wan_bytes"), placed.run.metric("egress_usd")], [1e9, 1.0]);
    let report = placed.sandbox.read("out/report.html");
    for title in ["before ordering", "after ordering", "What each store holds"] {
        assert!(report.contains(title), "the report lacks `{title}`");
    }
}

#[test]
fn every_placement_works_with_every_kind_of_scheduler() {
    let text = "platform: {datacenters: [{name: a, vms: [{name: x}]}, {name: b, vms: [{name: y}]}], wan: {bandwidth: 1 GB/s}}\n\
                workflows: [{name: w, generate: {shape: sharing-online, tasks: 8}}]\n\
                data: {slack: 2, fixed_share: 0.25}\n";
    for placement in POLICIES {
        for (scheduler, cache) in [("heft", "vm"), ("fifo", "datacenter"), ("data-local", "none")] {
            let policies =
                format!("policies={{placement: {placement}, scheduler: {scheduler}, cache: {cache}}}");
            assert_eq!(run(text, &["--set", &policies]).metric("tasks_completed"), 8.0, "{policies}");
        }
    }
}

#[test]
fn workflows_share_the_stores() {
    let text = "platform: {datacenters: [{name: a, storage: 5 GB, vms: [{name: x}]}, {name: b, storage: 5 GB, vms: [{name: y}]}], wan: {}}\n\
        workflows:\n\
        - {name: one, datasets: [{name: p, size: 4 GB}], tasks: [{name: t, runtime: 1 s, inputs: [p]}]}\n\
        - {name: two, datasets: [{name: q, size: 4 GB}], tasks: [{name: t, runtime: 1 s, inputs: [q]}]}\n";
    for policy in POLICIES {
        let homes = place(text, &[&format!("policies.placement={policy}")]).homes;
        assert_eq!(homes.values().collect::<BTreeSet<_>>().len(), 2, "{policy}: {homes:?}");
    }
}

#[test]
fn fixed_data_without_a_store_lands_where_its_readers_can_run() {
    let datasets = "{name: f, size: 1 GB, fixed: true}, {name: g, size: 1 GB, fixed: true}, \
                    {name: h, size: 1 GB, fixed: true}, {name: i, size: 1 GB, fixed: true}";
    let tasks = "{name: t, runtime: 1 s, inputs: [f, g]}, {name: u, runtime: 1 s, inputs: [g], vm: v2}, \
                 {name: w, runtime: 1 s, inputs: [h, i]}";
    for policy in POLICIES {
        let placed = place(
            &scenario(&["1 GB", "2 GB", "3 GB"], datasets, tasks),
            &[&format!("policies.placement={policy}")],
        );
        assert_eq!(placed.homes(["f", "g", "h", "i"]), ["s2", "s2", "s1", "s1"], "{policy}");
        assert_eq!(placed.run.metric("wan_bytes"), 0.0);
    }
}

#[test]
fn clusters_go_beside_vms_rather_than_to_an_archive() {
    let text = five_datasets().replace("  datacenters:\n", "  datacenters:\n    - {name: archive}\n");
    for policy in ["bea", "bea-pso", "anneal"] {
        assert_eq!(place(&text, &[&format!("policies.placement={policy}")]).run.metric("wan_bytes"), 1e9);
    }
}

#[test]
fn anneal_minimises_the_objective_that_it_is_given() {
    // The reader is held in `home`, which has no room for the table. One other store is near, one cheap.
    let text = "platform:\n  datacenters:\n\
        \x20 - {name: home, storage: 1 GB, vms: [{name: v}]}\n\
        \x20 - {name: plain, egress_price: $0.05/GB}\n\
        \x20 - {name: near, egress_price: $0.10/GB}\n\
        \x20 - {name: cheap, egress_price: $0.01/GB}\n\
        \x20 links: [{between: [home, near], bandwidth: 1 GB/s}]\n\
        \x20 wan: {bandwidth: 100 MB/s}\n\
        workflows: [{name: w, datasets: [{name: table, size: 2 GB}], tasks: [{name: t, runtime: 1 s, inputs: [table]}]}]\n";
    for (objective, home, makespan, dollars) in [("time", "near", 3.0, 0.2), ("egress", "cheap", 21.0, 0.02)]
    {
        let placed = place(text, &[&format!("policies.placement={{anneal: {{objective: {objective}}}}}")]);
        assert_eq!(placed.homes(["table"]), [home]);
        assert_relative_eq!(placed.run.metric("makespan_s"), makespan);
        assert_relative_eq!(placed.run.metric("egress_usd"), dollars);
    }
}

fn oracle_scenario(instance: &Value) -> String {
    let list = |key: &str| instance[key].as_array().expect("a list").iter().enumerate();
    let site = |(id, capacity): (usize, &Value)| json!({"name": format!("s{id}"), "storage": format!("{capacity} B"), "vms": [{"name": format!("v{id}")}]});
    let dataset = |(id, size): (usize, &Value)| {
        let at = instance["fixed"].get(id.to_string()).map(|site| format!("s{site}"));
        json!({"name": format!("d{id}"), "size": format!("{size} B"), "fixed": at.is_some(), "at": at})
    };
    let task = |(id, inputs): (usize, &Value)| {
        let inputs: Vec<_> = inputs.as_array().expect("a list").iter().map(|id| format!("d{id}")).collect();
        json!({"name": format!("t{id}"), "runtime": "1 s", "inputs": inputs})
    };
    let all = |key, item: &dyn Fn((usize, &Value)) -> Value| list(key).map(item).collect::<Vec<_>>();
    json!({
        "platform": {"datacenters": all("capacities", &site), "wan": {"bandwidth": "1 MB/s"}},
        "workflows": [{"name": "w", "datasets": all("sizes", &dataset), "tasks": all("inputs", &task)}],
        "policies": {"scheduler": "data-local", "cache": "none"},
    })
    .to_string()
}

#[test]
fn totals_on_solved_instances_equal_those_of_an_independent_implementation() {
    let oracle: Value = serde_json::from_str(include_str!("solved.json")).unwrap();
    for (policy, expected) in [("yuan", 15355.0), ("bea", 15207.0)] {
        let movement = |instance: &Value| {
            let moved = run(&oracle_scenario(instance), &["--set", &format!("policies.placement={policy}")]);
            assert!(moved.metric("wan_bytes") >= instance["optimum"].as_f64().unwrap());
            moved.metric("wan_bytes")
        };
        assert_eq!(oracle["instances"].as_array().unwrap().iter().map(movement).sum::<f64>(), expected);
    }
}
