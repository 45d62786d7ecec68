//! The `low-carbon` scheduler, on cases worked by hand.

use approx::assert_relative_eq;

use crate::support::{Sandbox, assert_says, run};

/// An hour at 1 kW in the south, or two in the north, which emit 300 g whenever they are.
const SCENARIO: &str = "
platform:
  datacenters:
    - name: south
      carbon: {values: [500 g/kWh, 400 g/kWh, 350 g/kWh, 100 g/kWh, 50 g/kWh, 500 g/kWh], step: 1 h}
      vms: [{name: fast, speed: 2, power: {idle: 500 W, full: 1 kW}, autoscale: {}}]
    - {name: north, carbon: 150 g/kWh, vms: [{name: slow, power: {idle: 500 W, full: 1 kW}, autoscale: {}}]}
  wan: {}
workflows:
  - name: w
    deadline: 10 h
    tasks: [{name: a, runtime: 1 h}, {name: b, runtime: 1 h, after: [a]}]
policies: {scheduler: low-carbon}
";

#[track_caller]
fn assert_emits(changes: &[&str], grams: f64, hours: f64) {
    let arguments: Vec<&str> = changes.iter().flat_map(|change| ["--set", change]).collect();
    let run = run(SCENARIO, &arguments);
    assert_relative_eq!(run.metric("carbon_g"), grams, max_relative = 1e-9);
    assert_relative_eq!(run.metric("makespan_s"), hours * 3600.0, max_relative = 1e-9);
}

#[test]
fn it_takes_the_cleanest_site_and_hour_that_the_deadline_allows() {
    assert_emits(&["policies.scheduler=heft"], 500.0, 1.0);
    assert_emits(&[], 50.0, 5.0);
    // The margin of a tenth leaves 3.5 h to 4.5 h.
    assert_emits(&["workflows.w.deadline=4.6 h"], 75.0, 4.5);
    assert_emits(&["workflows.w.deadline=3 h"], 300.0, 2.0);
    assert_emits(&["workflows.w.deadline=1.6 h"], 450.0, 1.5);
    assert_emits(&["workflows.w.deadline=10 min"], 500.0, 1.0);
    assert_emits(&["workflows.w.deadline=null"], 300.0, 2.0);
}

#[test]
fn it_does_not_wait_while_a_fixed_vm_idles() {
    // In the north, the idle southern VM would add 450 g to the 300.
    let fixed = "platform.datacenters.south.vms.fast.autoscale=null";
    assert_emits(&[fixed], 500.0, 1.0);
    assert_emits(&[fixed, "policies.scheduler.count_idle=false"], 675.0 + 50.0, 5.0);
}

#[test]
fn a_second_workflow_takes_the_next_cleanest_hour() {
    assert_emits(&["workflows.w.arrivals={at: [0 s, 1 s]}"], 150.0, 5.0);
}

#[test]
fn a_crash_while_it_waits_keeps_the_clean_hour() {
    assert_emits(&["faults=[{datacenter: north, at: 1 h, for: 1 min}]"], 50.0, 5.0);
    assert_emits(&["faults=[{vm: fast, at: 4 h, for: 0 s}]"], 50.0, 5.0);
}

#[test]
fn it_refuses_a_site_whose_emissions_are_unknown() {
    for (key, words) in
        [("carbon", "the `carbon` of the datacenter `north`"), ("vms.slow.power", "the `power` of `slow`")]
    {
        let change = format!("platform.datacenters.north.{key}=null");
        assert_says(&Sandbox::new().run(SCENARIO, &["--set", &change]).expect(2).stderr, words);
    }
}

/// Eight tasks at once keep two hosts full for 20 minutes, which emits 66.7 g in the first hour.
const ON_HOSTS: &str = "
platform:
  datacenters:
    - name: dc
      carbon: {values: [500 g/kWh, 400 g/kWh, 300 g/kWh, 200 g/kWh, 100 g/kWh], step: 1 h}
      hosts: [{name: h, count: 4, cores: 4, power: {idle: 100 W, full: 200 W, sleep: 0 W}}]
      vms: [{name: v, count: 8, autoscale: {}}]
workflows:
  - name: w
    deadline: 4.2 h
    tasks: [{name: a, runtime: 20 min}, {name: b, runtime: 20 min}, {name: c, runtime: 20 min}, {name: d, runtime: 20 min},
            {name: e, runtime: 20 min}, {name: f, runtime: 20 min}, {name: g, runtime: 20 min}, {name: h, runtime: 20 min}]
policies: {scheduler: low-carbon}
";

#[test]
fn it_does_not_wait_while_a_minimum_keeps_a_host_awake() {
    let run = run(ON_HOSTS, &["--set", "platform.datacenters.dc.vms.v.autoscale.min=1"]);
    assert_eq!(run.metric("makespan_s"), 1200.0);
}

#[test]
fn it_leaves_time_for_hosts_that_wake_or_are_crowded() {
    for change in ["hosts.h.wake=5 min", "hosts.h.count=1", "overcommit.cpu=2"] {
        let run = run(ON_HOSTS, &["--set", &format!("platform.datacenters.dc.{change}")]);
        assert_eq!(run.metric("deadlines_met_share"), 1.0, "{change}");
        assert!(run.metric("carbon_g") < 40.0, "{change}");
    }
}

#[test]
fn a_comparison_shows_energy_and_carbon_unasked() {
    let arguments = ["compare", "s.yaml", "--vary", "policies.scheduler=heft,low-carbon"];
    let printed = Sandbox::new().write("s.yaml", SCENARIO).call(&arguments).expect(0).stdout;
    assert_says(&printed, "energy");
    assert_says(&printed, "carbon (g)");
}
