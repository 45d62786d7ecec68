//! Links from files of measurements.

use approx::assert_relative_eq;
use cumulo_formats::Files;
use cumulo_formats::scenario::Document;
use cumulo_model::Stream;

use crate::support::{Finished, Sandbox, assert_says, repository};

const PLAIN: &str =
    "from,to,bandwidth,latency,egress_price\na,b,1 GB/s,1 s,$0.10/GB\nb,a,500 MB/s,2 s,$0.30/GB\n";
const FILE: &str = "{file: links.csv}";

/// Sends 2 GB from `a` to `b`, for a task that takes no time.
fn scenario(sources: &str) -> String {
    format!(
        "platform:\n  datacenters: [{{name: a, vms: [{{name: va}}]}}, {{name: b, vms: [{{name: vb}}]}}]\n  \
         measured: [{sources}]\nworkflows:\n  \
         - {{name: w, datasets: [{{name: d, size: 2 GB, at: a}}], tasks: [{{name: t, runtime: 0 s, inputs: [d], vm: vb}}]}}\n"
    )
}

const BACKWARDS: &[&str] = &["--set", "workflows.w.datasets.d.at=b", "--set", "workflows.w.tasks.t.vm=va"];

const THIRD_SITE: &[&str] = &["--set", "platform.datacenters.2={name: c}"];

fn send(csv: &str, sources: &str, arguments: &[&str]) -> Finished {
    Sandbox::new().write("links.csv", csv).run(&scenario(sources), arguments)
}

#[track_caller]
fn assert_took(run: Finished, seconds: f64, dollars: f64) -> String {
    let run = run.expect(0);
    assert_relative_eq!(run.metric("makespan_s"), seconds, epsilon = 1e-6);
    assert_relative_eq!(run.metric("egress_usd"), dollars, epsilon = 1e-9);
    run.json()["warnings"].to_string()
}

#[test]
fn each_direction_has_its_own_bandwidth_latency_and_price() {
    assert_eq!(assert_took(send(PLAIN, FILE, &[]), 3.0, 0.2), "[]");
    assert_took(send(PLAIN, FILE, BACKWARDS), 6.0, 0.6);
}

#[test]
fn a_pair_that_is_listed_one_way_is_the_same_both_ways() {
    assert_took(send("From;To;Bandwidth\r\n\r\nA;B;1 GB/s\r\n", FILE, BACKWARDS), 2.0, 0.0);
}

#[test]
fn links_come_before_measurements_and_wan_fills_their_gaps() {
    assert_took(
        send(PLAIN, FILE, &["--set", "platform.links=[{between: [a, b], bandwidth: 2 GB/s}]"]),
        1.0,
        0.0,
    );
    let wan = ["--set", "platform.wan={bandwidth: 100 MB/s, latency: 9 s}"];
    assert_took(send("from,to,latency\na,b,1 s\n", FILE, &wan), 21.0, 0.0);
}

#[test]
fn columns_regions_and_rows_can_be_chosen_and_files_combine() {
    let csv =
        "src,dst,tier,bps,rtt\nr1,r2,gold,8e9,3000\nr1,r2,tin,2.4e10,1000\nr1,r1,gold,0,0\nr9,r1,gold,,x\n";
    let source = |rest| format!("{{file: links.csv, from: src, to: dst, regions: {{a: r1, b: r2}}, {rest}}}");
    let speed = source("bandwidth: {column: bps, unit: bit/s}, where: {tier: gold}");
    let delay = source("round_trip: {column: rtt, unit: ms}");
    // 2 s at 1 GB/s, after half of the mean round trip of 2 s.
    let warnings = assert_took(send(csv, &format!("{speed}, {delay}"), &[]), 3.0, 0.0);
    assert!(warnings.contains("disagree from `a` to `b`"), "{warnings}");
}

#[test]
fn a_measured_pair_takes_its_own_link() {
    // The way through `c` has less latency, and would take 202 s.
    let csv = "from,to,bandwidth,latency\na,b,1 GB/s,9 s\na,c,10 MB/s,1 s\nc,b,10 MB/s,1 s\n";
    assert_eq!(assert_took(send(csv, FILE, THIRD_SITE), 11.0, 0.0), "[]");
}

#[test]
fn a_missing_measurement_is_an_error_if_the_run_needs_it() {
    let with_row = |row: &str, more: &[&str]| {
        let csv = format!(
            "from,to,bandwidth,latency,egress_price\na,c,1 GB/s,1 s,$1/GB\nc,b,1 GB/s,1 s,$1/GB\n{row}"
        );
        send(&csv, FILE, &[THIRD_SITE, more].concat())
    };
    for (row, quantity, remedy, seconds, dollars) in [
        ("a,b,,1 s,$1/GB", "bandwidth", "platform.wan={bandwidth: 2 GB/s}", 2.0, 2.0),
        ("a,b,1 GB/s,NA,$1/GB", "latency", "platform.wan={latency: 0}", 2.0, 2.0),
        ("a,b,1 GB/s,1 s,", "egress price", "platform.datacenters.a.egress_price=0", 3.0, 0.0),
        ("", "bandwidth", "platform.links=[{between: [a, b], bandwidth: 1 GB/s}]", 2.0, 0.0),
    ] {
        assert_says(
            &with_row(row, &[]).expect(2).stderr,
            &format!("from `a` to `b`, but no {quantity} was measured"),
        );
        assert_took(with_row(row, &["--set", remedy]), seconds, dollars);
        let unneeded = assert_took(with_row(row, &["--set", "workflows.w.datasets.d.at=c"]), 3.0, 2.0);
        assert_says(&unneeded, &format!("no {quantity} was measured from `a` to `b`"));
    }
}

#[test]
fn a_listed_link_leads_on_to_measured_ones() {
    let listed = ["--set", "platform.links=[{between: [a, c], latency: 1 s}]"];
    assert_took(send("from,to,bandwidth\nc,b,1 GB/s\n", FILE, &[THIRD_SITE, &listed].concat()), 3.0, 0.0);
}

#[test]
fn notes_and_empty_columns_are_passed_over_but_for_the_bandwidth() {
    let csv = "Links\nfrom,to,bandwidth,latency,egress_price,notes\n,,GB/s,,,\na,b,1,,,new cable\n";
    assert_took(send(csv, FILE, &[]), 2.0, 0.0);
    assert_says(&send("from,to,bandwidth,latency\na,b,,1 s\n", FILE, &[]).expect(2).stderr, "no bandwidth");
}

#[test]
fn a_header_may_give_the_unit_and_na_is_no_measurement() {
    let csv = ",from,to,Bandwidth (Gbps),latency_ms,egress_price [$/GB]\n0,a,b,8,1000,0.1\n1,b,a,NA,NA,NA\n";
    assert_took(send(csv, FILE, &[]), 3.0, 0.2);
    assert_took(send("from,to,latency_ms\na,b,1000\n", FILE, &[]), 1.0, 0.0);
}

#[test]
fn a_misspelt_region_is_reported_if_its_pair_lacks_a_row() {
    let source = "{file: links.csv, regions: {a: ireland, b: east-1}}";
    let warnings = |rows: &str| {
        assert_took(send(&format!("from,to,latency\nireland,east-1,1 s\n{rows}"), source, &[]), 1.0, 0.0)
    };
    assert!(
        warnings("east-1,Irland.,2 s\n").contains("`Irland.`, which are skipped; did you mean `ireland`?")
    );
    assert_eq!(warnings("east-2,ireland,2 s\nwest-1,ireland,2 s\niceland,east-1,2 s\n"), "[]");
}

#[test]
fn faults_in_a_file_are_named() {
    for (csv, source, words) in [
        ("from,to,bandwidth\na,b,100\n", FILE, &["links.csv:2:5", "unit"][..]),
        ("from,to,bandwidth\na,b,0 MB/s\n", FILE, &["links.csv:2:5", "bandwidth of 0"]),
        ("from,to,latncy\na,b,1 s\n", FILE, &["latncy", "`latency`"]),
        ("src,dst,latency\na,b,1 s\n", FILE, &["no column `from`", "`from` and `to`"]),
        ("from,to\na,b\n", FILE, &["no column `bandwidth`"]),
        ("from,to,latency\naws:a,aws:b,1 s\n", FILE, &["no row", "`regions`", "aws:a"]),
        (PLAIN, "{file: links.csv, regions: {a: east}}", &["no region `east`"]),
        (PLAIN, "{file: links.csv, regions: {east: a}}", &["no datacenter named `east`"]),
        (PLAIN, "{file: links.csv, where: {latency: never}}", &["`where`"]),
        (
            PLAIN,
            "{file: links.csv, latency: {column: latency, unit: MB}}",
            &["`MB` is not the unit of a time"],
        ),
    ] {
        let stderr = send(csv, source, &[]).expect(2).stderr;
        assert!(words.iter().all(|word| stderr.contains(word)), "{words:?} are not all in:\n{stderr}");
    }
}

#[test]
fn a_mangled_file_is_read_or_refused() {
    let sandbox = Sandbox::new();
    let mut stream = Stream::new(1, "mangled");
    let document = Document::parse(&sandbox.path("s.yaml"), &scenario(FILE)).unwrap();
    let mut refused = 0;
    for _ in 0..300 {
        let mut bytes = PLAIN.as_bytes().to_vec();
        for _ in 0..=stream.below(3) {
            const NOISE: &[u8] = b",\n\"0-e.;ab $\xff";
            let at = stream.below(bytes.len());
            bytes.splice(at..at + stream.below(2), NOISE.get(stream.below(NOISE.len() + 3)).copied());
        }
        sandbox.write("links.csv", bytes);
        match document.resolve(&Files::default()) {
            Ok(read) => assert!(read.scenario.platform.links().iter().all(|link| link.bandwidth.0 > 0.0)),
            Err(_) => refused += 1,
        }
    }
    assert!((50..300).contains(&refused), "{refused} refused");
}

#[test]
#[ignore = "needs the public data in ../shared/data"]
fn skyplanes_profiles_give_the_measured_figures_of_each_direction() {
    let folder = repository("../shared/data/cloud");
    let source = |file: &str, rest: &str| {
        let file = serde_json::json!(folder.join(format!("skyplane_{file}.csv")));
        format!("{{file: {file}, regions: {{a: 'aws:sa-east-1', b: 'gcp:europe-west6-a'}}, {rest}}}")
    };
    let premium = "from: src_region, to: dst_region, where: {src_tier: PREMIUM, dst_tier: PREMIUM}";
    let sources = [
        source("throughput", &format!("{premium}, bandwidth: {{column: throughput_received, unit: bit/s}}")),
        source("latency", &format!("{premium}, round_trip: {{column: avg_rtt, unit: ms}}")),
        source("cost", "from: src, to: dest, egress_price: {column: cost, unit: $/GB}"),
    ]
    .join(", ");
    assert_took(send("", &sources, &[]), 0.205588 / 2.0 + 16e9 / 3_278_819_087.8, 0.30);
    assert_took(send("", &sources, BACKWARDS), 0.205636 / 2.0 + 16e9 / 4_637_746_000.0, 0.24);
}
