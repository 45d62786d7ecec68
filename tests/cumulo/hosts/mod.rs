//! Hosts, loads, live migration and electricity.

mod audit;
mod input;
mod low_carbon;
mod own_policies;
mod traces;

use crate::support::{Sandbox, assert_says, check_cases, repository, run};

fn case(name: &str) -> String {
    std::fs::read_to_string(repository(&format!("tests/cumulo/hosts/cases/{name}.yaml"))).unwrap()
}

#[test]
fn worked_cases() {
    check_cases("tests/cumulo/hosts/cases");
}

#[test]
fn the_tables_and_the_report_show_hosts_and_migrations() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&case("migration"), &["--set", "platform.datacenters.dc.carbon=100 g/kWh", "--out", "out"])
        .expect(0);
    assert_eq!(
        sandbox.read("out/hosts.csv"),
        "host,on_s,overloaded_s,energy_j\nh-0,25,0,5060\nh-1,21,0,2800\n"
    );
    assert_eq!(
        sandbox.read("out/migrations.csv"),
        "vm,from,to,start_s,finish_s,bytes,status\nv-0,h-0,h-1,10,25,1000000000,completed\n"
    );
    let page = sandbox.read("out/report.html");
    for title in ["Hosts in use", "power (kW)", "emissions (g/h)", "ordered so far", "h in dc: 2 with"] {
        assert!(page.contains(title), "the report lacks `{title}`");
    }
}

#[test]
fn each_selector_sends_its_own_vm() {
    // Only the last step is over the threshold. `steady` does not vary, and `against` falls as the others rise.
    let scenario = "
platform:
  datacenters:
    - name: dc
      hosts: [{name: h, count: 2, cores: 4, power: {idle: 100 W, full: 200 W, sleep: 0 W}}]
      vms: [{name: steady, memory: 1 GB}, {name: against, memory: 2 GB}, {name: along, memory: 3 GB}, {name: jumpy, memory: 4 GB}]
loads:
  - {name: a, vms: steady, values: [0.9, 0.9, 0.9]}
  - {name: b, vms: against, values: [0.7, 0.65, 0.6]}
  - {name: c, vms: along, values: [0.5, 0.5, 0.8]}
  - {name: d, vms: jumpy, values: [0.1, 0.6, 1.0]}
";
    for (selector, vm) in [("mmt", "steady-0"), ("mu", "against-0"), ("mc", "along-0")] {
        let sandbox = Sandbox::new();
        let choice = format!("policies.consolidation={{classic: {{selector: {selector}}}}}");
        sandbox.run(scenario, &["--set", &choice, "--out", "out"]).expect(0);
        let moved: Vec<String> =
            sandbox.table("out/migrations.csv").iter().map(|row| row["vm"].clone()).collect();
        assert_eq!(moved, [vm], "{selector}");
    }
}

#[test]
fn hosts_with_room_for_all_change_no_time() {
    let scenario = "
platform: {datacenters: [{name: dc, vms: [{name: v, count: 4, cores: 2, bandwidth: 1 Gbps}]}]}
workflows: [{name: w, generate: {shape: montage, tasks: 25}}]
tenants: [{name: t, arrivals: {poisson: 2/s}, duration: 30 s, queries: [{name: q, cpu: {exponential: 1 s}}]}]
";
    let on_hosts = |cores: u32| {
        let hosts = format!("platform.datacenters.dc.hosts=[{{name: h, cores: {cores}}}]");
        run(scenario, &["--set", &hosts, "--set", "platform.datacenters.dc.overcommit.cpu=4"])
    };
    let [plain, roomy, crowded] = [run(scenario, &[]), on_hosts(8), on_hosts(2)];
    for metric in ["makespan_s", "latency_mean_s"] {
        assert_eq!(roomy.metric(metric), plain.metric(metric));
        assert!(crowded.metric(metric) > 1.2 * plain.metric(metric));
    }
}

#[test]
fn a_month_of_a_service_includes_its_hosts() {
    let scenario = "
platform:
  datacenters:
    - name: dc
      hosts: [{name: h, count: 2, price: $1/h, power: {idle: 1 W, full: 2 W, sleep: 0 W}}]
      vms: [{name: v}]
tenants: [{name: t, arrivals: {at: [0 s]}, warmup: 1 h, duration: 11 h, queries: [{name: q, cpu: 2 h}]}]
";
    for (change, hosts_on) in
        [("hosts.h.power.sleep=null", 2.0), ("vms.v.count=1", 1.0), ("vms.v.autoscale={}", 0.1)]
    {
        let month = run(scenario, &["--set", &format!("platform.datacenters.dc.{change}")])
            .metric("cost_per_month_usd");
        approx::assert_relative_eq!(month, 730.0 * hosts_on, max_relative = 1e-9);
    }
}

#[test]
fn explain_finds_the_host_that_holds_work_up() {
    // Both VMs are on one host: 200 s to fetch over its link, and 200 s to compute on its core.
    let scenario = "
platform:
  datacenters:
    - name: dc
      hosts: [{name: h, bandwidth: 10 MB/s}]
      overcommit: {cpu: 2}
      vms: [{name: v, count: 2, bandwidth: 1 GB/s}]
workflows:
  - name: w
    datasets: [{name: raw, size: 1 GB, at: dc}]
    tasks: [{name: a, runtime: 100 s, inputs: [raw]}, {name: b, runtime: 100 s, inputs: [raw]}]
";
    let text = Sandbox::new().write("s.yaml", scenario).call(&["explain", "s.yaml"]).expect(0).stdout;
    for words in
        ["the downlink of h-0: 2 GB, 50%", "the hosts' cores: 25% sooner", "the hosts' bandwidth: 25% sooner"]
    {
        assert_says(&text, words);
    }
}

#[test]
fn a_task_that_has_moved_is_not_woken_by_the_vm_that_it_left() {
    // The timetable closes `far` while it is slowed, and opens it again when the tasks planned there have moved and ended.
    let scenario = "
platform:
  datacenters:
    - {name: home, vms: [{name: near, slots: 5, speed: 0.5}]}
    - name: away
      hosts: [{name: h, speed: 3}]
      vms:
        - name: far
          autoscale: {min: 1, policy: {schedule: {steps: [{at: 5 s, vms: 3}, {at: 20 s, vms: 0}, {at: 40 s, vms: 3}]}}}
  links: [{between: [home, away]}]
faults: [{host: h, at: 3 s, for: 7 s, slowdown: 3}]
loads: [{name: far, values: [1]}]
hybrid:
  private: {datacenter: home}
  public: {datacenter: away}
  queries: [{name: q, private_time: 9 s, public_time: 4 s}]
workflows:
  - {name: w0, tasks: [{name: a, runtime: 8 s}]}
  - name: w1
    datasets: [{name: kept, size: 7 MB, residency: home}, {name: x, size: 21 MB}, {name: y, size: 4 MB}]
    tasks:
      - {name: a, runtime: 7328 ms, outputs: [x]}
      - {name: b, runtime: 10700 ms}
      - {name: c, runtime: 7195 ms, inputs: [x], outputs: [y]}
      - {name: d, runtime: 10 s}
      - {name: e, runtime: 9 s, inputs: [y]}
  - {name: w2, tasks: [{name: a, runtime: 7 s}]}
";
    assert_eq!(run(scenario, &[]).expect(0).metric("tasks_completed"), 7.0);
}
