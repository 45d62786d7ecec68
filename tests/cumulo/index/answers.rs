//! Every answer against a full scan, through inserts, deletes, re-cuts and faults.

use cumulo_engine::Stream;

use super::with_files;

/// A name, and a least and a greatest value for each attribute.
type Operation = (&'static str, Vec<(i64, i64)>);

struct Case {
    attributes: usize,
    records: Vec<Vec<i64>>,
    operations: Vec<Operation>,
}

impl Case {
    /// Whole numbers round a drifting centre, so duplicates abound. A third attribute is constant.
    fn new(random: &mut Stream) -> Case {
        let attributes = 1 + random.below(4);
        let records = [0, 3, 150, 150][random.below(4)];
        let point = |centre: i64, random: &mut Stream| -> Vec<i64> {
            (0..attributes).map(|at| if at == 2 { 7 } else { centre + random.below(12) as i64 }).collect()
        };
        let records = (0..records).map(|number| point(number / 25 * 10 - 40, random)).collect();
        let mut operations = Vec::new();
        for number in 0..300 {
            let corner = point(number / 4 - 45, random);
            let (name, longest) =
                [("insert", 0), ("insert", 0), ("delete", 3), ("query", 0), ("query", 12)][random.below(5)];
            let side =
                |&value: &i64| (value - random.below(longest) as i64, value + random.below(longest) as i64);
            let range: Vec<(i64, i64)> = corner.iter().map(side).collect();
            operations.push((name, range.clone()));
            if name == "insert" && random.below(2) == 0 {
                operations.push(("query", range));
            }
        }
        Case { attributes, records, operations }
    }

    fn files(&self) -> (String, String) {
        let line = |cells: Vec<String>| cells.join(",") + "\n";
        let mut points = line((0..self.attributes).map(|at| format!("a{at}")).collect());
        points.extend(self.records.iter().map(|record| line(record.iter().map(i64::to_string).collect())));
        let mut queries = "operation,".to_owned();
        queries += &line((0..self.attributes).map(|at| format!("a{at}_min,a{at}_max")).collect());
        for (name, range) in &self.operations {
            queries +=
                &format!("{name},{}", line(range.iter().map(|(min, max)| format!("{min},{max}")).collect()));
        }
        (points, queries)
    }

    /// The records that each operation returns, adds or removes, when they run one at a time on a list.
    fn scan(mut self) -> Vec<String> {
        let mut counts = Vec::new();
        for (name, range) in self.operations {
            let inside = |record: &Vec<i64>| {
                record.iter().zip(&range).all(|(value, (min, max))| (min..=max).contains(&value))
            };
            counts.push(if name == "insert" {
                1
            } else {
                self.records.iter().filter(|record| inside(record)).count()
            });
            match name {
                "insert" => self.records.push(range.iter().map(|side| side.0).collect()),
                "delete" => self.records.retain(|record| !inside(record)),
                _ => {}
            }
        }
        counts.iter().map(usize::to_string).collect()
    }
}

/// Slow links and costs that vary make messages overtake each other, and re-cuts overlap inserts.
const SCENARIO: &str = "
platform:
  datacenters:
    - {name: east, vms: [{name: near, count: 2, cores: 4, bandwidth: 1 MB/s}]}
    - {name: west, vms: [{name: far, count: 3, cores: 2, slots: 3, boot: 20 ms}]}
  links: [{between: [east, west], bandwidth: 100 kB/s, latency: 3 ms}]
index:
  records: {file: points.csv}
  queries: {file: queries.csv}
  arrivals: {poisson: 150/s}
  costs: {entry: {exponential: 50 us}, message: {exponential: 300 us}}
faults:
  - {vm: near, mtbf: 1 s, repair: 20 ms}
  - {vm: far, mtbf: 500 ms, repair: 20 ms}
  - {link: [east, west], mtbf: 1 s, repair: 30 ms}
";

/// Returns the re-cuts and the widenings.
fn check(seed: u64, setting: &str) -> [f64; 2] {
    let mut random = Stream::new(seed, setting);
    let case = Case::new(&mut random);
    let (points, queries) = case.files();
    let partitioning = ["contiguous", "hash", "range"][seed as usize % 3];
    let maintenance = ["{periodic: {every: 5 ms}}", "{benefit-cost: {max_wait: 100 ms}}"][seed as usize % 2];
    let settings = [
        format!("--seed={seed}"),
        format!("--set={setting}"),
        format!("--set=index.partitioning={partitioning}"),
        format!("--set=index.maintenance={maintenance}"),
        format!("--set=index.max_cubes={}", [3, 64][random.below(2)]),
        format!("--set=index.max_in_flight={}", [5, 1000][random.below(2)]),
        "--out=out".to_owned(),
    ];
    let sandbox = with_files(&points, &queries);
    let run = sandbox.run(SCENARIO, &settings.each_ref().map(String::as_str)).expect(0);
    let counts: Vec<String> =
        sandbox.table("out/index_operations.csv").iter().map(|row| row["records"].clone()).collect();
    assert_eq!(counts, case.scan(), "{settings:?}");
    [run.metric("index.recuts"), run.metric("index.widenings")]
}

#[test]
fn every_answer_is_a_full_scans_under_every_cutting() {
    for cutting in ["none", "random", "equal", "clustering"] {
        for seed in 0..6 {
            let [recuts, widenings] = check(seed, &format!("index.cutting={cutting}"));
            assert!(recuts > 0.0 && widenings > 0.0, "the case must exercise both");
        }
    }
}

#[test]
fn every_answer_is_a_full_scans_with_replicas() {
    for replicas in [2, 3, 5] {
        for seed in 0..4 {
            let [recuts, widenings] = check(seed, &format!("index.replicas={replicas}"));
            assert!(recuts > 0.0 && widenings > 0.0, "the case must exercise both");
        }
    }
}

#[test]
fn every_answer_is_a_full_scans_by_broadcast() {
    for seed in 0..3 {
        assert_eq!(check(seed, "index.routing=broadcast"), [0.0, 0.0]);
    }
}
