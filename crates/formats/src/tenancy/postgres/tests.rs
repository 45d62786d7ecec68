use cumulo_model::Distribution;
use cumulo_model::units::Varying;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

/// The second, the user, the session's process, the command, the severity and the message.
type Line = (&'static str, &'static str, u32, &'static str, &'static str, &'static str);

const LINES: [Line; 12] = [
    ("00.000", "", 1, "", "LOG", "database system is ready to accept connections"),
    ("01.000", "ada", 2, "PARSE", "LOG", "duration: 2.000 ms  parse <unnamed>: SELECT \"a,b\"\nFROM t"),
    ("01.500", "bo", 3, "UPDATE", "LOG", "duration: 600.000 ms  statement: UPDATE t SET a = 1"),
    ("01.600", "ada", 2, "BIND", "LOG", "duration: 1.000 ms  bind <unnamed>: SELECT 1"),
    ("01.700", "ada", 2, "SELECT", "LOG", "duration: 0.250 ms  plan:\nQuery Text: SELECT 1"),
    ("01.700", "ada", 2, "SELECT", "LOG", "duration: 0.500 ms  execute <unnamed>: SELECT 1"),
    ("02.000", "bo", 3, "BIND", "LOG", "duration: 1.000 ms"),
    ("02.001", "bo", 3, "SELECT", "ERROR", "division by zero"),
    ("03.000", "bo", 3, "idle", "LOG", "statement: COMMIT"),
    ("03.004", "bo", 3, "COMMIT", "LOG", "duration: 4.000 ms"),
    ("03.500", "bo", 3, "DO", "WARNING", "duration: 5 ms  statement: raised by a function"),
    ("04.000", "ada", 2, "PARSE", "LOG", "duration: 1.000 ms  parse s1: SELECT 2"),
];

fn csvlog(width: usize) -> String {
    let row = |&(second, user, process, command, severity, message): &Line| {
        let message = message.replace('"', "\"\"");
        let rest = ",".repeat(width - 14);
        format!(
            "2024-05-01 12:00:{second} CEST,\"{user}\",\"shop\",{process},,66322ec0.{process},1,\"{command}\",,,0,\
             {severity},00000,\"{message}\"{rest}\n"
        )
    };
    LINES.iter().map(row).collect()
}

fn jsonlog() -> String {
    let line = |&(second, user, process, command, severity, message): &Line| {
        let entry = json!({
            "timestamp": format!("2024-05-01 12:00:{second} CEST"), "user": user, "dbname": "shop", "pid": process,
            "session_id": format!("66322ec0.{process}"), "ps": command, "error_severity": severity, "message": message,
        });
        format!("{entry}\n").replace(",\"user\":\"\"", "")
    };
    LINES.iter().map(line).collect()
}

fn log(text: &str, tenant: TenantBy) -> Result<Log, Problem> {
    let format = Format::of(text).ok_or_else(|| Problem::new("not PostgreSQL's"))?;
    read(Path::new("t"), text, format, tenant)
}

/// Each query as its tenant, its command, its arrival in µs after 12:00, and its demand in µs.
fn queries(log: &Log) -> Vec<String> {
    let query = |row: &Logged| {
        let tenant = log.users.names().iter().nth(row.tenant as usize).unwrap();
        let class = log.queries.names().iter().nth(row.class.unwrap() as usize).unwrap();
        format!(
            "{tenant} {class} {} {}",
            row.time.nanos() / 1000 % 60_000_000,
            row.demand.unwrap().cpu.0 / 1000
        )
    };
    log.rows.iter().map(query).collect()
}

#[test]
fn every_form_of_log_gives_the_same_queries_and_counts_the_rest() {
    let header = format!(
        "log_time,user_name,database_name,process_id,connection_from,session_id{}\n",
        ",x".repeat(20)
    );
    for text in [
        csvlog(23),
        csvlog(24).replace(',', ";"),
        csvlog(27),
        csvlog(26).replace('\n', "\r\n"),
        header + &csvlog(26),
        jsonlog(),
    ] {
        let log = log(&text, TenantBy::User).unwrap();
        assert_eq!(
            queries(&log),
            ["bo UPDATE 900000 600000", "ada SELECT 998000 3500", "bo COMMIT 3000000 5000"]
        );
        let counts: Vec<&str> =
            log.warnings[1..].iter().map(|text| text.rsplit(": ").next().unwrap()).collect();
        assert_eq!(counts, ["1", "1", "1", "3"], "{:?}", log.warnings);
    }
}

#[test]
fn a_database_may_be_the_tenant() {
    assert!(
        queries(&log(&jsonlog(), TenantBy::Database).unwrap()).iter().all(|query| query.starts_with("shop "))
    );
}

#[test]
fn offsets_may_differ_since_they_are_exact() {
    let one = csvlog(26).replace("CEST", "-03");
    let two = one.replace("12:00:03.004 -03", "13:00:03.004 -02");
    assert_eq!(log(&one, TenantBy::User).unwrap().rows, log(&two, TenantBy::User).unwrap().rows);
}

#[test]
fn a_log_of_slow_statements_alone_is_suspect() {
    let slow = csvlog(26).replace(".000 ms", "0 ms");
    assert!(
        log(&slow, TenantBy::User).unwrap().warnings[1].starts_with("no statement took less than 30.5 ms")
    );
}

#[test]
fn damage_gets_its_line_and_cause() {
    let csv = csvlog(26);
    let json = jsonlog();
    for (text, words) in [
        (
            csv[..csv.len() - 20].to_owned(),
            "t:14:1: a row of a PostgreSQL csvlog has 23, 24 or 26 cells, but this has 14",
        ),
        (json[..json.len() - 20].to_owned(), "t:12:1: this is not an entry of a PostgreSQL jsonlog: EOF"),
        (
            csv.replace("03.004 CEST", "03.004 CET"),
            "t:12:1: `2024-05-01 12:00:03.004 CET` is in another time zone",
        ),
        (json.replace("12:00:01.500", "12:61:01.500"), "t:3:1: the time"),
        (csv.replace("600.000", "-6"), "t:4:1: the duration"),
        (csv.replace("\"bo\"", ""), "t:4:1: this query has no user"),
        (csvlog(23).replace("\"bo\"", "b,o"), "t:4:1: the sixth cell"),
        (csv.replace("duration:", "Dauer:"), "no statement with a duration"),
        ("2024-05-01 12:00:00.000 UTC [7] LOG:  duration: 1.0 ms\n".to_owned(), "plain `stderr` log"),
    ] {
        let message = log(&text, TenantBy::User).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

const STATEMENTS: &str = "userid,toplevel,queryid,query,calls,mean_exec_time,stddev_exec_time
10,t,-7,\"SELECT a,\nb\",30,2,1
11,t,-7,SELECT a,10,0.5,0
10,f,8,SELECT b,99,1,1
10,t,9,SELECT c,0,0,0
12,t,,<insufficient privilege>,5,0,0
";

#[test]
fn each_called_top_level_statement_is_a_class() {
    for text in [STATEMENTS.to_owned(), STATEMENTS.replace("_exec", "").replace(",t,", ",True,")] {
        let read = statements::read(Path::new("t"), &text).unwrap();
        let classes: Vec<_> =
            read.classes.iter().map(|class| (&*class.name, class.share, class.cpu.clone())).collect();
        let expected = [
            ("-7", 30.0, Varying::Drawn(Distribution::LogNormal { mean: 2e6, cv: 0.5 })),
            ("-7#2", 10.0, Varying::Constant(Duration(500_000))),
            ("statement", 5.0, Varying::Constant(Duration::ZERO)),
        ];
        assert_eq!(classes, expected);
        assert!(read.warnings[1].ends_with("callers: 1") && read.warnings[2].ends_with("no calls: 1"));
    }
}

#[test]
fn damaged_statistics_get_their_line_and_cause() {
    let too_many = format!("calls,mean_time,stddev_time\n{}", "1,1,1\n".repeat(100_001));
    for (text, words) in [
        (STATEMENTS.replace("10,0.5", "10,-0.5"), "t:4:21: in the column `mean_exec_time`, -0.5 is negative"),
        (STATEMENTS.replace(",f,", ",no,"), "`no` is neither"),
        (STATEMENTS.replace("stddev_", "max_"), "no column `stddev_exec_time`"),
        (STATEMENTS.replace(",t,", ",f,"), "no top-level statement"),
        (too_many, "limit of 100000 statements"),
    ] {
        let message = statements::read(Path::new("t"), &text).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

fn mangled(text: String) -> impl Strategy<Value = String> {
    (0..text.len(), 0..6_usize, "[-0-9e.,:\"\n\r{} é]{0,5}|nan|inf|1e300").prop_map(move |(at, cut, junk)| {
        format!("{}{junk}{}", &text[..at], &text[(at + cut).min(text.len())..])
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..ProptestConfig::default() })]

    /// One cut changes at most two entries, so at most two queries may come or go.
    #[test]
    fn a_mangled_log_is_refused_or_nearly_whole(text in prop_oneof![mangled(csvlog(26)), mangled(jsonlog())]) {
        if let Ok(log) = log(&text, TenantBy::User) {
            prop_assert!((1..=5).contains(&log.rows.len()) && log.rows.is_sorted_by_key(|row| row.time));
        }
    }

    #[test]
    fn mangled_statistics_are_refused_or_can_be_drawn_from(text in mangled(STATEMENTS.to_owned())) {
        if let Ok(read) = statements::read(Path::new("t"), &text) {
            let year = Duration::from_value(MAX_MILLISECONDS * 1e6);
            prop_assert!(read.classes.iter().all(|class| class.share >= 1.0 && class.cpu.mean() <= year));
        }
    }
}
