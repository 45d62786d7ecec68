//! SWIM traces: no header, and a row for each job with its name, submit time, gap since the job before,
//! and input, shuffle and output bytes. An input path and an output path may follow.

use std::path::Path;

use cumulo_model::mapreduce::{MAX_BYTES, MAX_JOBS, Sizes, Submission};
use cumulo_model::units::{Bytes, Duration};
use cumulo_model::{Position, Problem, Time};

use crate::decimal::{decimal_mark, with_point};
use crate::text::{check_name_length, lines, numbers_columns};

const FIELDS: usize = 6;
const PATHS: usize = 2;
/// About a century. A timestamp in milliseconds is beyond it.
const LATEST_SECONDS: f64 = 4e9;
/// What a spreadsheet calls a row of sums, which would otherwise be replayed as one more job.
const TOTALS: [&str; 6] = ["total", "totals", "grand total", "subtotal", "sum", "sums"];
const LAYOUT: &str = "a row has a job's name, submit time, gap, and input, shuffle and output bytes, \
    with tabs between them; start a header or a title with `#`";

/// What is wrong, and the text at fault.
type Flaw<'a> = (&'a str, Problem);

pub(super) fn read(path: &Path, text: &str) -> Result<Vec<Submission>, Problem> {
    let mut jobs = Vec::new();
    let is_row = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let rows = lines(text).filter(is_row).filter(|line| !numbers_columns(line, FIELDS));
    // Only the two times can have decimals.
    let mark = decimal_mark(rows.clone().flat_map(|line| cells(line).skip(1).take(2)));
    for line in rows {
        let job = match jobs.len() {
            MAX_JOBS => Err((line, Problem::new(format!("the trace is over the limit of {MAX_JOBS} jobs")))),
            _ => row(line, mark),
        };
        jobs.push(job.map_err(|(part, problem)| {
            let position = Position::of_offset(text, part.as_ptr().addr() - text.as_ptr().addr());
            Problem { help: problem.help, ..Problem::in_file(path, Some(position), problem.message) }
        })?);
    }
    if jobs.is_empty() { Err(Problem::in_file(path, None, "the trace has no jobs")) } else { Ok(jobs) }
}

fn cells(line: &str) -> impl Iterator<Item = &str> {
    let line = line.trim_end();
    let has_tabs = line.contains('\t');
    let cells = line.split(if has_tabs { '\t' } else { ' ' });
    cells.filter(move |cell| has_tabs || !cell.is_empty()).map(|cell| cell.trim().trim_matches('"'))
}

/// The job of one line, in a trace whose numbers show this decimal `mark`.
fn row(line: &str, mark: Option<char>) -> Result<Submission, Flaw<'_>> {
    let cells: Vec<&str> = cells(line).take(FIELDS + PATHS + 1).collect();
    let flaw = |part, message: String| Err((part, Problem::new(message).help(LAYOUT)));
    match cells[..] {
        [.., extra] if cells.len() > FIELDS + PATHS => {
            flaw(extra, format!("this row has more than {} fields", FIELDS + PATHS))
        }
        // A number in place of the input path means that the fields have moved along.
        [_, _, _, _, _, _, path, ..] if path.parse::<f64>().is_ok() => {
            flaw(path, format!("`{path}` is one number too many"))
        }
        [name @ "", _, _, _, _, _, ..] => {
            let problem =
                Problem::new("this row has no name, so it looks like a row of totals, and not a job");
            Err((name, problem.help("remove the row, or name the job")))
        }
        [name, ..] if TOTALS.iter().any(|word| name.trim_end_matches(':').eq_ignore_ascii_case(word)) => {
            let problem = Problem::new(format!("`{name}` looks like a row of totals, and not a job"));
            Err((name, problem.help("remove the row, or rename the job")))
        }
        [name, submit, gap, input, shuffle, output, ..] => {
            check_name_length(name).map_err(|problem| (name, problem))?;
            let submit = Time::ZERO + seconds(submit, "submit time", mark)?;
            seconds(gap, "gap", mark)?;
            let input = bytes(input, "input")?;
            let shuffle = bytes(shuffle, "shuffle")?;
            let sizes = Sizes { input, shuffle, output: bytes(output, "output")? };
            Ok(Submission { name: name.to_owned(), submit, sizes })
        }
        [_] if line.contains([',', ';']) => {
            flaw(line, "this row has commas or semicolons in place of tabs".to_owned())
        }
        _ => flaw(line, format!("this row has {} of a job's {FIELDS} fields", cells.len())),
    }
}

fn seconds<'a>(cell: &'a str, what: &str, mark: Option<char>) -> Result<Duration, Flaw<'a>> {
    let numeral = with_point(cell, || mark).map_err(|problem| (cell, problem))?;
    let help = match numeral.parse::<f64>() {
        Ok(number) if (0.0..=LATEST_SECONDS).contains(&number) => return Ok(Duration::from_seconds(number)),
        Ok(_) => "times count seconds from the start of the trace, up to 4e9",
        Err(_) => LAYOUT,
    };
    Err((cell, Problem::new(format!("the {what} `{cell}` is not a number of seconds")).help(help)))
}

fn bytes<'a>(cell: &'a str, what: &str) -> Result<Bytes, Flaw<'a>> {
    // A tool that keeps numbers as floats adds `.0`, or writes `1e+08`. Only spreadsheets write `E`.
    let is_whole = |number: &f64| cell.contains('e') && *number >= 0.0 && number.fract() == 0.0;
    let float = || cell.parse().ok().filter(is_whole).map(|number| number as u64);
    let help = match cell.strip_suffix(".0").unwrap_or(cell).parse().ok().or_else(float) {
        Some(number) if Bytes(number) <= MAX_BYTES => return Ok(Bytes(number)),
        Some(_) => format!("the limit is {MAX_BYTES}"),
        None if cell.contains("E+") => {
            "a spreadsheet has rounded it; save the column with all its digits".to_owned()
        }
        None => "write digits alone, without a sign, separators or a unit".to_owned(),
    };
    Err((cell, Problem::new(format!("the {what} `{cell}` is not a whole number of bytes")).help(help)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const TRACE: &str = "a\t5\t5\t700\t0\t30\nb\t5\t0\t0\t12\t0\tin1\t\t\nc\t7.5\t2.5\t9\t8\t7\tin2\tout2\n";

    fn jobs(text: &str) -> Result<Vec<(String, f64, [u64; 3])>, String> {
        let plain = |Submission { name, submit, sizes }| {
            (name, submit.seconds(), [sizes.input.0, sizes.shuffle.0, sizes.output.0])
        };
        let read = read(Path::new("t.tsv"), text).map_err(|problem| problem.to_string())?;
        Ok(read.into_iter().map(plain).collect())
    }

    #[test]
    fn a_trace_reads_alike_however_it_was_saved() {
        let expected = [("a", 5.0, [700, 0, 30]), ("b", 5.0, [0, 12, 0]), ("c", 7.5, [9, 8, 7])];
        let expected = expected.map(|(name, submit, sizes)| (name.to_owned(), submit, sizes)).to_vec();
        for text in [
            TRACE.to_owned(),
            TRACE.replace('\n', "\r\n"),
            TRACE.replace('\n', "\r"),
            TRACE.replace('\n', "\n\t\t\n\n"),
            TRACE.replace('\t', "  "),
            TRACE.replace("700", "\"700\""),
            TRACE.replace("700", " 700.0 "),
            TRACE.replace("700", "7e+02"),
            TRACE.replace("7.5", "7.500"),
            TRACE.replace('.', ","),
            format!("0\t1\t2\t3\t4\t5\t6\t7\n{TRACE}"),
            format!("# Monday\n{}", TRACE.trim_end()),
        ] {
            assert_eq!(jobs(&text), Ok(expected.clone()), "{text:?}");
        }
    }

    #[test]
    fn a_bad_row_is_refused_with_its_line() {
        for (text, words) in [
            (TRACE.replace("12", "-12"), "t.tsv:2:9: the shuffle `-12`"),
            (TRACE.replace("7.5", "1.200").replace("2.5", "2"), "t.tsv:3:3: the point in `1.200` may mark"),
            (TRACE.replace("7.5", "1,200"), "t.tsv:3:3: the comma in `1,200` may mark"),
            (TRACE.replace("7.5", "nan"), "t.tsv:3:3"),
            (TRACE.replace("700", "7.01E+02"), "spreadsheet"),
            (TRACE.replace("700", "700.000"), "separators"),
            (TRACE.replace("700", ""), "t.tsv:1:7: the input"),
            (TRACE.replace("700", "900000000000000000"), "limit"),
            (TRACE.replace("\t30", ""), "t.tsv:1:1: this row has 5 of a job's 6 fields"),
            (TRACE.replace("out2", "out2\tmore"), "more than 8"),
            (TRACE.replace('\t', " ").replace('a', "job 1"), "one number too many"),
            (TRACE.replace('\t', ","), "commas"),
            (format!("job\tsubmit\tgap\tin\tshuffle\tout\n{TRACE}"), "header"),
            (
                format!("{TRACE}Total\t17.5\t7.5\t709\t20\t37"),
                "t.tsv:4:1: `Total` looks like a row of totals",
            ),
            (format!("{TRACE}Sum\t17.5\t7.5\t709\t20\t37"), "totals"),
            (format!("{TRACE}\t17.5\t7.5\t709\t20\t37"), "t.tsv:4:1: this row has no name"),
            ("\n".to_owned(), "no jobs"),
        ] {
            let message = jobs(&text).unwrap_err();
            assert!(message.contains(words), "{message}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_mangled_trace_is_refused_with_a_place_or_loses_no_row(
            at in 0..TRACE.len(), cut in 0..4_usize, junk in "[-0-9e.,\"\t\n é\u{a0}]{0,5}|nan|inf"
        ) {
            let text = format!("{}{junk}{}", &TRACE[..at], &TRACE[(at + cut).min(TRACE.len())..]);
            match jobs(&text) {
                Ok(jobs) => prop_assert_eq!(jobs.len(), text.lines().filter(|line| !line.trim().is_empty()).count()),
                Err(message) => prop_assert!(message.starts_with("t.tsv:")),
            }
        }
    }
}
