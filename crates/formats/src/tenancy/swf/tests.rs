use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::record::FIELDS;
use super::*;

const LOG: &str = "; Version: 2.2\n\
    7 30 -1 2.5 -1 -1 -1  4 -1 -1 -1  9 1 -1 -1 -1 -1 -1\n\
    \n\
    1  0 -1  10  2 -1 -1 -1 -1 -1  1  3 1 -1 -1 -1 -1 -1 ; the first\n\
    1  0 -1   4  2 -1 -1 -1 -1 -1  2  3 1 -1 -1 -1 -1 -1\n\
    8 31 -1  -1  1 -1 -1 -1 -1 -1  5  3 1 -1 -1 -1 -1 -1\n\
    9 40 -1   0 -1 -1 -1 -1 -1 -1  0 -1 1 -1 -1 -1 -1 -1\n";

fn jobs(text: &str, processors: Processors) -> Result<Vec<(f64, u32, f64, u32)>, Problem> {
    let log = read(Path::new("t.swf"), text, processors)?;
    let job = |row: &Logged| (row.time.seconds(), row.tenant, row.demand.unwrap().cpu.seconds(), row.copies);
    Ok(log.rows.iter().map(job).collect())
}

#[test]
fn jobs_are_sorted_and_unknown_fields_are_worked_around() {
    let combined = vec![(0.0, 1, 20.0, 1), (30.0, 0, 10.0, 1), (40.0, 2, 0.0, 1)];
    let pandas = format!("0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17\n{LOG}");
    for text in
        [LOG.to_owned(), pandas, LOG.replace('\n', "\r\n"), LOG.replace('\n', "\r"), LOG.replace(' ', "\t")]
    {
        assert_eq!(jobs(&text, Processors::Combine), Ok(combined.clone()));
    }
    assert_eq!(jobs(LOG, Processors::Split).unwrap()[..2], [(0.0, 1, 10.0, 2), (30.0, 0, 2.5, 4)]);
    assert_eq!(jobs(LOG, Processors::Ignore).unwrap()[..2], [(0.0, 1, 10.0, 1), (30.0, 0, 2.5, 1)]);
    let log = read(Path::new("t.swf"), LOG, Processors::Combine).unwrap();
    assert!(log.users.names().iter().eq(["9", "3", "unknown"]));
    assert!(log.warnings[0].ends_with(": 1"));
}

#[test]
fn a_bad_line_is_named() {
    for (text, words) in [
        (LOG.replace("2.5", "2,5"), "t.swf:2:9: `2,5` is not a number"),
        (LOG.replace("2.5", "x").replace('\n', "\r"), "t.swf:2:9"),
        (["1"; FIELDS].join(","), "commas or semicolons"),
        (["1"; FIELDS].join(";"), "commas or semicolons"),
        (LOG.replace("2.5", "1e300"), "too large"),
        (format!("My jobs\n{LOG}"), "t.swf:1:1: a job has 18 fields"),
        ("; nothing\n".to_owned(), "no queries"),
    ] {
        let message = jobs(&text, Processors::Combine).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_mangled_log_is_refused_or_in_order(at in 0..LOG.len(), cut in 0..4_usize, junk in "[-0-9e.;\n é]{0,5}|nan|inf") {
        let text = format!("{}{junk}{}", &LOG[..at], &LOG[(at + cut).min(LOG.len())..]);
        if let Ok(jobs) = jobs(&text, Processors::Split) {
            prop_assert!(jobs.is_sorted_by_key(|job| job.0) && jobs.iter().all(|job| job.3 > 0));
        }
    }
}

#[test]
fn a_job_keeps_its_run_time_and_its_width() {
    let log = read(Path::new("t.swf"), LOG, Processors::default()).unwrap();
    let shapes = log.rows.iter().map(|row| row.demand.unwrap()).map(|job| (job.cpu.seconds(), job.cores));
    assert_eq!(Vec::from_iter(shapes), [(10.0, 2), (2.5, 4), (0.0, 1)]);
}

#[test]
fn parts_count_once_with_or_without_a_line_for_the_whole_job() {
    let parts = "1  3 0 60 2 -1 -1 2 -1 -1 2 1 1 -1 -1 -1 -1 -1\n\
                 2  4 0 10 1 -1 -1 1 -1 -1 1 1 1 -1 -1 -1 -1 -1\n\
                 1 -1 5 40 2 -1 -1 2 -1 -1 4 1 1 -1 -1 -1 -1 -1\n";
    let whole = "1 3 0 100 2 -1 -1 2 -1 -1 0 1 1 -1 -1 -1 -1 -1\n";
    let vague = "1 3 0 -1 2 -1 -1 2 -1 -1 0 1 1 -1 -1 -1 -1 -1\n";
    for text in
        [parts.to_owned(), format!("{whole}{parts}"), format!("{parts}{whole}"), format!("{vague}{parts}")]
    {
        assert_eq!(jobs(&text, Processors::Split), Ok(vec![(3.0, 0, 100.0, 2), (4.0, 0, 10.0, 1)]), "{text}");
    }
}

#[test]
fn only_a_cancelled_job_that_never_ran_is_left_out() {
    let text = "1 0 9  7  2 -1 -1  2 -1 -1 5 1 1 -1 -1 -1 -1 -1\n\
                2 1 9  0 -1 -1 -1 64 -1 -1 5 2 1 -1 -1 -1 -1 -1\n\
                3 2 9 -1 -1 -1 -1 64 -1 -1 5 2 1 -1 -1 -1 -1 -1\n\
                4 3 9  0  1 -1 -1  1 -1 -1 1 1 1 -1 -1 -1  1 20\n";
    assert_eq!(jobs(text, Processors::Keep), Ok(vec![(0.0, 0, 7.0, 1), (3.0, 0, 0.0, 1)]));
    let log = read(Path::new("t.swf"), text, Processors::Keep).unwrap();
    assert!(log.users.names().iter().eq(["1"]));
    let [cancelled, chained] = &log.warnings[..] else { panic!("{:?}", log.warnings) };
    assert!(cancelled.contains("cancelled") && cancelled.ends_with(": 2"), "{cancelled}");
    assert!(chained.contains("preceding") && chained.ends_with(": 1"), "{chained}");
}

#[test]
fn a_unix_time_keeps_its_last_digit() {
    let text = "1 1714564800.123456789 -1 0.1 1 -1 -1 1 -1 -1 1 1 1 -1 -1 -1 -1 -1";
    let log = read(Path::new("t.swf"), text, Processors::Keep).unwrap();
    assert_eq!(log.rows[0].time.nanos(), 1_714_564_800_123_456_789);
}
