//! Loads and series from files.

use approx::assert_relative_eq;

use crate::support::{Finished, Sandbox, assert_says};

/// A busy `a` draws 1 W and a busy `b` 100 W, so the energy tells which series each was given.
fn run_load(load: &str, files: &[(&str, &str)]) -> Finished {
    let sandbox = Sandbox::new();
    for (name, text) in files {
        sandbox.write(name, text);
    }
    let vms = "[{name: a, power: {idle: 0 W, full: 1 W}}, {name: b, power: {idle: 0 W, full: 100 W}}]";
    sandbox.run(
        &format!("platform: {{datacenters: [{{name: dc, vms: {vms}}}]}}\nloads: [{{name: l, {load}}}]"),
        &[],
    )
}

const BITBRAINS: &str = "Timestamp [ms];\tCPU cores;\tCPU usage [%]\n";

#[test]
fn every_format_gives_the_same_load() {
    // The first VM has 50% and 20% for 10 s each. The second starts 10 s later, with 10% and 30%.
    let first = format!("{BITBRAINS}1376314846;\t1;\t50.0\n1376314856;\t1;\t20.0\n");
    let second = format!("{BITBRAINS}1376314856;\t1;\t10.0\n1376314866;\t1;\t30.0\n");
    let dated = "My VMs\nvm;time;CPU_share\nz;2024-01-01 00:00:10;0,2\ny;2024-01-01 00:00:10;0,1\n\
        z;2024-01-01 00:00:00;0,5\ny;2024-01-01 00:00:20;0,3\n";
    for (load, files) in [
        (
            "planetlab: day, step: 10 s",
            &[("day/Z z", "50\r\n20\r\n"), ("day/a", "0\n10\n30"), ("day/.hidden", "x")][..],
        ),
        ("bitbrains: 'vms/*.csv'", &[("vms/10.csv", &first), ("vms/2.csv", &second), ("vms/notes.txt", "x")]),
        (
            "azure: a.csv",
            &[("a.csv", "300,z+/,1,99,50\n310,y,1,99,10\n310;z+/;1;99;20;\n,,\n320,y,1,99,30\n")],
        ),
        ("csv: a.csv", &[("a.csv", "time_s,vm,cpu_percent\n0,z,50\n10,z,20\n10,y,10\n10,y,10\n20,y,30\n")]),
        ("csv: a.csv", &[("a.csv", dated)]),
    ] {
        let run = run_load(load, files).expect(0);
        assert_relative_eq!(run.metric("energy_j"), 7.0 + 400.0, max_relative = 1e-9);
        assert_eq!(run.metric("makespan_s"), 30.0, "{load}");
    }
}

#[test]
fn a_percentage_over_100_is_cut_with_a_warning() {
    let run = run_load("planetlab: day", &[("day/a", "0"), ("day/b", "130")]).expect(0);
    assert_eq!(run.metric("energy_j"), 30_000.0);
    assert_says(&run.stderr, "1 of its values over 100%");
}

#[test]
fn a_bad_trace_is_told_by_file_line_and_cause() {
    let bad_row = format!("{BITBRAINS}1;\t1;\t5\n2;\t1;\t-5\n");
    for (load, files, place, cause) in [
        (
            "planetlab: day",
            &[("day/a", "5"), ("day/b", "5\n\nfive")][..],
            "b:3:1",
            "`five` is not a percentage",
        ),
        ("planetlab: day", &[("day/a", "5")], "scenario.yaml:2", "for 2 VMs, but day has series for 1"),
        ("planetlab: day", &[], "scenario.yaml:2", "cannot list day"),
        ("bitbrains: '*.csv'", &[("a.csv", &bad_row)], "a.csv:3", "-5 is negative"),
        ("bitbrains: '*.csv'", &[], "scenario.yaml:2", "no file matches"),
        ("azure: a.csv", &[("a.csv", "0,a,1,2,3\n0,b,1,2")], "a.csv:2", "this has 4"),
        ("csv: a.csv", &[("a.csv", "time_s,vm,cpu_share\n0,a,45")], "a.csv:2", "not a share"),
        (
            "csv: a.csv",
            &[("a.csv", "time_s,vm,cpu_percent\n0,a,4\n0,a,5")],
            "a.csv:3",
            "line 2 has another value",
        ),
        ("csv: a.csv", &[("a.csv", "time,vm,cpu_percent\n300,a,4")], "a.csv:2", "needs a unit"),
    ] {
        let stderr = run_load(load, files).expect(2).stderr;
        assert_says(&stderr, place);
        assert_says(&stderr, cause);
    }
}

/// A VM draws 1 kW for three hours.
fn run_series(series: &str, text: &str) -> Finished {
    let site = format!("{{name: dc, {series}, vms: [{{name: v, power: {{idle: 1 kW, full: 1 kW}}}}]}}");
    let scenario =
        format!("platform: {{datacenters: [{site}]}}\nloads: [{{name: l, values: [0], step: 3 h}}]");
    Sandbox::new().write("s.csv", text).run(&scenario, &[])
}

const DATED: &str = "timestamp,carbon,other\n2022-06-01 00:00:00,100,1\n2022-06-01 01:00:00,200,2\n2022-06-01 02:00:00,400,3\n";

#[test]
fn a_series_is_read_from_its_start_or_from_a_date() {
    for (keys, text, grams, runs_out) in [
        ("unit: g/kWh", DATED, 700.0, false),
        ("unit: kg/kWh, column: other", DATED, 6000.0, false),
        ("unit: g/kWh, from: 2022-06-01 00:30:00", DATED, 850.0, true),
        ("unit: g/kWh, from: '2022-06-01T03:00:00+02:00'", DATED, 1000.0, true),
        ("from: 1 h", "time (h),CO2 (kg/MWh)\n0,1\n2,10\n4,100\n", 21.0, false),
    ] {
        let run = run_series(&format!("carbon: {{file: s.csv, {keys}}}"), text).expect(0);
        assert_relative_eq!(run.metric("carbon_g"), grams, max_relative = 1e-9);
        assert_eq!(run.stderr.contains("its last value holds"), runs_out, "{keys}");
    }
    let run =
        run_series("electricity_price: {file: s.csv, unit: $/MWh}", "time_h,price\n0,-30\n2,100\n").expect(0);
    assert_relative_eq!(run.metric("electricity_usd"), 0.04, max_relative = 1e-9);
}

#[test]
fn a_doubtful_series_is_refused() {
    for (keys, text, cause) in [
        ("column: carbon", DATED, "give the series a `unit`"),
        ("unit: kWh", DATED, "not a unit for a carbon intensity"),
        ("unit: g/kWh, from: 2022-05-31", DATED, "before its first row"),
        ("unit: g/kWh, from: 2022-06-02", DATED, "after its last row"),
        ("unit: g/kWh", "2022-06-01 00:00:00,100\n2022-06-01 01:00:00,200\n", "there is no header"),
        ("unit: g/kWh", "0 h,100 g/kWh\n1 h,200 g/kWh\n", "there is no header"),
        ("unit: g/kWh", "time_h,CO2 (kg/kWh)\n0,1\n", "not the series' `unit`"),
        ("unit: g/kWh", "time_h,carbon\n0,1\n1,\n", "the cell is empty"),
        ("unit: g/kWh", "time_h,carbon\n0,-1\n", "negative"),
    ] {
        assert_says(&run_series(&format!("carbon: {{file: s.csv, {keys}}}"), text).expect(2).stderr, cause);
    }
}
