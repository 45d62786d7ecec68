//! The `data` section, data that starts elsewhere, and caches.

use std::collections::BTreeSet;

use approx::assert_relative_eq;
use cumulo_model::Stream;
use cumulo_model::placement::DataOptions;
use cumulo_model::platform::{Contention, Datacenter, DatacenterId, Platform, VmGroup};
use cumulo_model::units::Bytes;
use cumulo_model::workflow::Submission;
use cumulo_model::workflow::generate::{Generator, Shape};

use super::{place, scenario};
use crate::support::{Sandbox, assert_refused, run};

const ROOMY: &[&str] = &["100 GB", "100 GB"];

#[test]
fn moving_data_from_where_it_starts_takes_time_and_money() {
    let text =
        scenario(ROOMY, "{name: d, size: 3 GB, from: s0, at: s1}", "{name: t, runtime: 1 s, inputs: [d]}");
    let moved = place(&text, &[]).run;
    assert_eq!(["makespan_s", "wan_bytes", "egress_usd"].map(|name| moved.metric(name)), [4.0, 3e9, 3.0]);
}

#[test]
fn data_stays_where_it_starts_unless_a_move_pays() {
    let datasets = "{name: d, size: 3 GB, from: s1}, {name: unread, size: 1 GB, from: s0}";
    let text = scenario(ROOMY, datasets, "{name: t, runtime: 1 s, inputs: [d]}");
    for policy in ["local", "bea", "bea-pso", "anneal"] {
        assert_eq!(
            place(&text, &[&format!("policies.placement={policy}")]).run.metric("wan_bytes"),
            0.0,
            "{policy}"
        );
    }
    let tasks = "{name: t, runtime: 1 s, inputs: [d], vm: v0}, {name: u, runtime: 1 s, inputs: [d], vm: v0}";
    for (policy, bytes) in [("local", 6e9), ("bea", 3e9), ("anneal", 3e9)] {
        let placed = place(&scenario(ROOMY, datasets, tasks), &[&format!("policies.placement={policy}")]);
        assert_eq!(placed.run.metric("wan_bytes"), bytes, "{policy}");
    }
}

#[test]
fn a_store_gets_back_the_space_of_data_that_has_left() {
    let datasets = "{name: d, size: 4 GB, from: s0, at: s1}, {name: u, size: 4 GB, at: s0}";
    let text = scenario(&["5 GB", "5 GB"], datasets, "{name: t, runtime: 1 s, inputs: [d], outputs: [u]}");
    assert_eq!(place(&text, &[]).homes(["d", "u"]), ["s1", "s0"]);
}

#[test]
fn freeing_intermediate_data_lets_a_long_chain_through_a_small_store() {
    let datasets =
        "{name: a, size: 2 GB}, {name: b, size: 2 GB}, {name: c, size: 2 GB}, {name: d, size: 2 GB}";
    let tasks = "{name: t0, runtime: 1 s, outputs: [a]}, {name: t1, runtime: 1 s, inputs: [a], outputs: [b]}, \
                 {name: t2, runtime: 1 s, inputs: [b], outputs: [c]}, {name: t3, runtime: 1 s, inputs: [c], outputs: [d]}";
    let text = scenario(&["4 GB"], datasets, tasks);
    assert_refused(&text, &["8 GB", "free_intermediate"]);
    assert_eq!(place(&text, &["data.free_intermediate=true"]).run.metric("tasks_completed"), 4.0);
}

#[test]
fn storage_is_billed_until_the_last_reader_when_data_is_freed() {
    let tasks = "{name: t0, runtime: 73 h, outputs: [a]}, {name: t1, runtime: 73 h, inputs: [a]}, \
                 {name: t2, runtime: 146 h, after: [t1]}";
    let text = scenario(&["9 GB"], "{name: a, size: 5 GB}", tasks);
    let price = "platform.datacenters.s0.storage_price=$1/GB/month";
    assert_relative_eq!(place(&text, &[price]).run.metric("storage_usd"), 1.5, epsilon = 1e-9);
    let freed = place(&text, &[price, "data.free_intermediate=true"]);
    assert_relative_eq!(freed.run.metric("storage_usd"), 0.5, epsilon = 1e-9);
}

#[test]
fn each_cache_mode_crosses_as_often_as_it_should() {
    // Three readers on two VMs of one datacenter.
    let tasks = "{name: t, runtime: 1 s, inputs: [d], vm: v1-0}, {name: u, runtime: 1 s, inputs: [d], vm: v1-1}, \
                 {name: w, runtime: 1 s, inputs: [d], vm: v1-0}";
    let text = scenario(ROOMY, "{name: d, size: 1 GB, at: s0}", tasks);
    for (cache, crossings, fetches) in [("none", 3e9, 3e9), ("vm", 2e9, 2e9), ("datacenter", 1e9, 2e9)] {
        for scheduler in ["data-local", "heft"] {
            let policies = format!("policies={{cache: {cache}, scheduler: {scheduler}}}");
            let run = place(&text, &["platform.datacenters.s1.vms.v1.count=2", &policies]).run;
            assert_eq!(
                [run.metric("wan_bytes"), run.metric("network_bytes")],
                [crossings, fetches],
                "{policies}"
            );
        }
    }
}

#[test]
fn slack_shares_out_what_the_given_stores_leave() {
    let datasets = "{name: a, size: 3 GB}, {name: b, size: 1 GB}, {name: c, size: 6 GB}";
    let text =
        scenario(&["2 GB", "unlimited", "unlimited"], datasets, "{name: t, runtime: 1 s, outputs: [c]}");
    // 1.2 times 10 GB, less 2 GB, is 5 GB for each.
    assert_refused(
        &format!("{text}data: {{slack: 1.2}}"),
        &["`c` (6 GB)", "`s1` (5 GB), `s2` (5 GB), `s0` (2 GB)"],
    );
}

#[test]
fn a_fixed_share_is_met_and_leaves_every_task_one_datacenter() {
    let stores = (0..5).map(|site| Datacenter::new(&format!("s{site}")));
    let groups = (0..5).map(|site| VmGroup::new(&format!("v{site}"), DatacenterId(site)));
    let unsized_platform = Platform::new(Contention::None, stores.collect(), groups.collect(), Vec::new());
    let options = DataOptions { fixed_share: 0.1, slack: Some(1.2), ..DataOptions::default() };
    let mut used = BTreeSet::new();
    for (seed, (datasets, expected)) in (0..40).zip([(30, 3), (45, 5)].into_iter().cycle()) {
        let workflow = Generator::new(Shape::Sharing, datasets).generate(&mut Stream::new(seed, "test"));
        let mut platform = unsized_platform.clone().into();
        let mut submissions = [Submission::new("w", workflow)];
        assert!(options.apply(&mut platform, &mut submissions, seed).unwrap().is_empty());
        let workflow = &submissions[0].workflow;
        assert_eq!(workflow.datasets.iter().filter(|dataset| dataset.fixed).count(), expected);
        for task in workflow.tasks.ids() {
            let sites: BTreeSet<_> =
                workflow.dag.inputs(task).iter().filter_map(|&id| workflow.datasets[id].at).collect();
            assert!(sites.len() <= 1);
            used.extend(sites);
        }
        for (site, store) in platform.datacenters().entries() {
            let held: Bytes =
                workflow.datasets.iter().filter(|data| data.at == Some(site)).map(|data| data.size).sum();
            assert!(held + held <= store.storage);
        }
    }
    assert_eq!(used.len(), 5);
}

#[test]
fn a_fixed_share_that_cannot_be_met_is_reported() {
    let text = scenario(
        &["3 GB", "3 GB"],
        "{name: a, size: 2 GB}, {name: b, size: 1 GB}",
        "{name: t, runtime: 1 s}",
    );
    let warnings = run(&text, &["--set", "data.fixed_share=1"]).json()["warnings"].to_string();
    assert!(warnings.contains("asks for 2 fixed datasets, but only 1"), "{warnings}");
}

#[test]
fn a_files_datasets_can_be_pinned_by_glob() {
    let dax = r#"<adag><job id="j" name="j" runtime="1">
        <uses file="a.hdr" link="input" size="1000"/><uses file="b.hdr" link="input" size="2000"/>
        <uses file="big.fits" link="input" size="50000"/></job></adag>"#;
    let text = scenario(ROOMY, "{name: \"*.hdr\", at: s1, fixed: true}, {name: big.fits, at: s0}", "");
    let sandbox = Sandbox::new();
    let run = sandbox.write("w.dax", dax).run(&text.replace("tasks: []", "file: w.dax"), &[]).expect(0);
    assert_eq!(run.metric("wan_bytes"), 50000.0);
}
