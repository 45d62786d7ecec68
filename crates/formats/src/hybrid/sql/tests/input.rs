//! SQL as it is saved, mangled or generated.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{analyse_all, analysis, needs, refused};

#[test]
fn line_endings_and_blank_statements_change_nothing() {
    let clean = "-- first\nselect k -- and\n, secret from a;\n\nselect y from b";
    for saved in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace(' ', "\u{a0}"),
        clean.replace(';', ";;\u{feff}") + "; -- end",
    ] {
        assert_eq!(analyse_all(&saved), analyse_all(clean), "{saved:?}");
    }
    assert_eq!(analyse_all(clean).unwrap().len(), 2);
}

#[test]
fn long_chains_are_analysed() {
    let chain = |link: &str, count| link.repeat(count);
    assert_eq!(needs(&format!("select secret{} from a", chain("+1", 99_000))), "a.secret");
    assert_eq!(
        needs(&format!("select k from a where secret = 1{}", chain(" or x = 2", 5_000))),
        "a.k a.x a.secret"
    );
    assert_eq!(
        analysis(&format!("select 1{}", chain(" union all select 1", 5_000))).result_bytes,
        5_001.0 * 8.0
    );
    refused(&format!("select (1{})[1] from a", chain("+1", 50_000)), "this expression");
    refused(&format!("select (1{})[1] from a", chain("+1", 990)), "this expression");
}

#[test]
fn nesting_is_analysed_up_to_a_limit() {
    let nested = |open: &str, inner: &str, close: &str, depth| {
        format!("select {}{inner}{}", open.repeat(depth), close.repeat(depth))
    };
    for (open, inner, close) in [
        ("(", "1", ")"),
        ("(select ", "1", ")"),
        ("* from (select ", "1", ") d"),
        ("abs(", "1", ")"),
        ("case when true then ", "1", " end"),
        ("not ", "true", ""),
        ("", "1", "::int"),
        ("", "1", " is null"),
        ("array[", "1", "]"),
    ] {
        assert_eq!(needs(&nested(open, inner, close, 90)), "");
        refused(&nested(open, inner, close, 5_000), "");
    }
    refused(&nested("(", "1", ")", 201), "200 levels");
    refused(&format!("select 1::{}int{}", "array<".repeat(20_000), ">".repeat(20_000)), "");
}

#[test]
fn what_would_exhaust_memory_is_refused() {
    refused(&format!("select 1{}", "+1".repeat(100_000)), "200000 words");
    refused(&" ".repeat(4_000_001), "4000000 bytes");
    refused(&format!("select 1 from a{}", ", b".repeat(128)), "128 tables");
    refused(&format!("{}a{}", "select *, *, *, * from (".repeat(40), ") d".repeat(40)), "10000 columns");
}

const WORDS: &str = "select from where group by order having join left natural using on with as union exists in not case \
    when then end over partition between and or limit distinct interval date day lateral values cast count mask a b c k x y \
    id secret a.k b.* * ( ) ( ) , , ; . = < + - / :: : ' \" ` -- /* */ [ ] 1 0 1e999 '1970-02-01' :low é \\";

proptest! {
    #![proptest_config(ProptestConfig { cases: 1_500, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default() })]

    /// `secret` is only ever a column here, so if the query is accepted and it is not in a comment, a text or
    /// the place of an alias, it must be needed.
    #[test]
    fn mangled_sql_is_refused_or_keeps_its_columns(edits in prop::collection::vec((0..200_usize, 0..200_usize, 0..3_u8), 1..4)) {
        let sql = "with t as ( select k , max ( y ) as m from b group by k ) select distinct t . k , rank ( ) over ( order by x ) \
            from a left join t using ( k ) where day < date '1970-02-01' + interval '1' day \
            and exists ( select * from c where c . id = 1 + a.secret + 1 ) order by 1 limit 5";
        let (mut words, spare): (Vec<&str>, Vec<&str>) = (sql.split_whitespace().collect(), WORDS.split_whitespace().collect());
        for (at, word, edit) in edits {
            let at = at % words.len();
            let word = spare[word % spare.len()];
            match edit {
                0 => words.insert(at, word),
                1 => words[at] = word,
                _ => drop(words.remove(at)),
            }
        }
        let sql = words.join(" ");
        match analyse_all(&sql) {
            Err(refusal) => prop_assert!(!refusal.message.contains("could not be analysed"), "{sql}"),
            Ok(analyses) => {
                prop_assert!(analyses.iter().all(|found| found.operator_bytes.is_finite() && found.result_bytes >= 0.0), "{sql}");
                let is_code = words.contains(&"a.secret") && !words.iter().any(|word| ["--", "/*", "'", "\"", "`"].contains(word));
                let is_needed = analyses.iter().flat_map(|found| &found.needs).any(|&(table, column)| (table.0, column) == (0, 4));
                prop_assert!(is_needed || !is_code, "{sql}");
            }
        }
    }
}
