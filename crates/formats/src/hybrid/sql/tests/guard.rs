//! A barred column is needed or the query is refused, however the databases read it.

use cumulo_model::hybrid::{Catalog, Column, Table, TableId};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::super::Dialect::{self, *};
use super::super::{Parameters, Refusal, Schema, analyse};

/// The barred columns of `staff` come after this many others.
const OPEN: usize = 3;

fn catalog() -> Catalog {
    let table = |name: &str, open: &[&str], barred: &[&str]| {
        let column = |name: &&str| Column {
            name: (*name).to_owned(),
            width: 8.0,
            never_public: barred.contains(name),
            ..Column::default()
        };
        let columns = open.iter().chain(barred).map(column).collect();
        Table { name: name.to_owned(), rows: 100, columns, ..Table::default() }
    };
    let tables = vec![
        table("staff", &["id", "team", "date"], &["salary", "2fa", "2024", "pay band", "year"]),
        table("teams", &["lead", "site"], &[]),
        table("bands", &["site", "salary", "band"], &[]),
    ];
    Catalog { tables: tables.into(), ..Catalog::default() }
}

/// Whether any query of the text needs a barred column.
fn is_barred(sql: &str, dialect: Dialect) -> Result<bool, Refusal> {
    let analyses = analyse(sql, &Schema::new(&catalog(), dialect), &Parameters::new())?;
    let mut needs = analyses.iter().flat_map(|analysis| &analysis.needs);
    Ok(needs.any(|&(table, column)| table == TableId(0) && column >= OPEN))
}

/// Ends of a select list, with the databases that take what stands at `@` for a further item.
const DISGUISES: &[(&str, &[Dialect])] = &[
    (", @", &Dialect::NAMED),
    ("--1, @\n", &[MySql]),
    ("/*! , @ */", &[MySql]),
    ("/*!50100 , @ */", &[MySql]),
    ("/*M! , @ */", &[MySql]),
    ("/* /* */ , @ -- */\n", &[MySql, Sqlite, Oracle, Snowflake, BigQuery]),
    ("/* /* */ ' */ , @ -- '\n", &[PostgreSql, DuckDb, SqlServer, Spark]),
    ("/*! ' */ , @ -- '\n", &[PostgreSql, Sqlite, Oracle]),
    ("-- a\r, @\n", &[PostgreSql, DuckDb, Spark]),
    ("-- a\r, '\n, @ -- '\n", &[MySql, Sqlite]),
    ("-- a\\\n, '\n, @ -- '\n", &[Spark]),
    ("# '\n, @ -- '\n", &[MySql, BigQuery]),
    ("// '\n, @ -- '\n", &[Snowflake]),
    (", 'a\\', ', @ -- '\n", &[MySql, Snowflake, BigQuery, Spark]),
    (", 'a\\', @ -- '\n", &[PostgreSql, Sqlite, Oracle, SqlServer, DuckDb]),
    (", E'a\\', ', @ -- '\n", &[PostgreSql, DuckDb]),
    (", E'a'\n'\\', ', @ -- '\n", &[PostgreSql, DuckDb]),
    (", r'a\\', @ -- '\n", &[Spark]),
    (", \"a\\\", 1 as \", @ -- \"\n", &[MySql, BigQuery, Spark]),
    (", '''a'b''', @ -- '\n", &[BigQuery]),
    (", q'[']', @ -- '\n", &[Oracle]),
    (", $$'$$, @ -- '\n", &[PostgreSql, DuckDb, Snowflake]),
    (", 1 as $a$, @, 2 as $a$", &[MySql]),
    (", 1 as ['], @ -- ']\n", &[Sqlite, SqlServer]),
];

/// Ways to read a barred column of `staff s`, with the databases in which they do.
const READS: &[(&str, &[Dialect])] = &[
    ("salary", &Dialect::NAMED),
    ("s.SALARY", &Dialect::NAMED),
    ("1 + salary", &Dialect::NAMED),
    ("s.*", &Dialect::NAMED),
    ("(select max(salary) from staff)", &Dialect::NAMED),
    ("\"pay band\"", &[PostgreSql, DuckDb, Sqlite, SqlServer]),
    ("`pay band`", &[MySql, Sqlite, BigQuery, Spark]),
    ("[2024]", &[Sqlite, SqlServer]),
    ("(select[2024])", &[Sqlite, SqlServer]),
    ("2fa", &[MySql, Spark]),
    ("s.2fa", &[MySql]),
    ("s.'salary'", &[Sqlite]),
    ("year 'alias'", &[Sqlite, MySql]),
    ("id [salary]", &[PostgreSql, DuckDb]),
    ("s", &[PostgreSql, DuckDb, BigQuery]),
    ("$4", &[Snowflake]),
    ("#4", &[DuckDb]),
];

/// Harmless items, some of which the databases read differently.
const NOISE: &[&str] = &[
    "",
    ", team",
    ", 'salary'",
    ", 'it''s'",
    ", '--'",
    ", '/*'",
    "/* salary */",
    "-- it's salary\n",
    "--note\n",
    ", count(*)",
    ", id * 2",
    "\r\n",
];

const FRAMES: &[&str] = &[
    "select id @ from staff s",
    "-- salary\nselect 1; select id @ from staff s where team = 1;",
    "with w as (select id @ from staff s) select * from w",
    "select * from (select id @ from staff s) d, teams",
    "(select id @ from staff s) limit 5",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 4_000, rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_hidden_column_is_needed_or_refused(
        (disguise, lexers) in select(DISGUISES),
        (read, readers) in select(READS),
        before in prop::collection::vec(select(NOISE), 0..3),
        after in prop::collection::vec(select(NOISE), 0..3),
        frame in select(FRAMES),
    ) {
        let items = format!("{} {} {}", before.join(" "), disguise.replace('@', read), after.join(" "));
        let sql = frame.replace('@', &items);
        let fooled = lexers.iter().filter(|dialect| readers.contains(dialect));
        for dialect in fooled.flat_map(|&dialect| [dialect, Any]) {
            prop_assert_ne!(is_barred(&sql, dialect), Ok(false), "{:?}: {}", dialect, sql);
        }
    }
}

#[test]
fn a_named_database_sees_through_its_own_disguises() {
    // A string that goes on in the next line is not parsed.
    for (disguise, dialects) in DISGUISES.iter().filter(|(disguise, _)| !disguise.contains("E'a'\n")) {
        let sql = format!("select id {} from staff", disguise.replace('@', "salary"));
        for &dialect in *dialects {
            let is_malformed =
                |refusal: &Refusal| refusal.message.contains("not SQL") || refusal.message.contains("closed");
            let found = is_barred(&sql, dialect);
            assert!(
                found == Ok(true) || found.as_ref().is_err_and(|refusal| !is_malformed(refusal)),
                "{dialect:?}: {sql}: {found:?}"
            );
        }
    }
}

#[test]
fn what_some_database_resolves_otherwise_is_refused_with_its_cause() {
    for (sql, dialect, words) in [
        ("select (select lead from staff lead limit 1) from teams", DuckDb, "whole row"),
        ("select team from staff team", BigQuery, "whole row"),
        ("select id, band from staff, teams natural join bands", Sqlite, "before the comma"),
        ("select id from staff, bands a join bands b using (salary)", Sqlite, "before the comma"),
        (
            "(select id as \"Salary\" from staff) order by salary",
            PostgreSql,
            "`staff.salary`, which is never_public",
        ),
        ("with Staff as (select id from staff) select * from staff", MySql, "letter case"),
        ("select (select S.salary from bands s) from staff S", MySql, "ambiguous"),
        (
            "select (select 1 from teams a join teams b on salary = 1 join staff) from bands",
            Sqlite,
            "not counted",
        ),
        (
            "select (select 1 from teams a join teams b on s.salary = 1 join staff s) from bands s",
            Sqlite,
            "not counted",
        ),
        ("select * /*! except (salary) */ from bands, staff", MySql, "databases disagree"),
        ("select id --1 + salary\nfrom staff", Any, "space after `--`"),
        ("select lead from teams --1 union select 2\n", Any, "`select`"),
        ("select 1 as `\\x41` from staff", BigQuery, "in a name"),
        ("select id from staff where team = $1", Snowflake, "by its position"),
        ("select id as salary from staff", Sqlite, "a different alias"),
    ] {
        for dialect in [dialect, Any] {
            let refusal = is_barred(sql, dialect).expect_err(sql);
            let text = format!("{}; {}", refusal.message, refusal.help.unwrap_or_default());
            assert!(text.contains(words), "{dialect:?}: {sql}: {text}");
        }
    }
}

#[test]
fn ordinary_forms_are_accepted() {
    for (dialect, sql) in [
        (Any, "select date \"Day\" from staff"),
        (Any, "with s as materialized (select id from staff) select id from s"),
        (Any, "select group_concat(id order by team separator ',') from staff"),
        (Any, "select id, E'a\\tb', N'x', '''', 'it''s' from staff where team like 'a' escape '\\'"),
        (Any, "select [s].[id], array[1, 2] from [staff] [s]"),
        (Any, "select datediff(dd, date, now()) from staff"),
        (Any, "--Query 1 (*)\nselect id --the key, don't move\n-------\nfrom staff /* a /* b */ c */"),
        (Any, "select id, 'salary' /* salary */ from staff -- salary"),
        (Any, "select * except (salary, `2fa`, `2024`, `pay band`, year) from staff"),
        (Any, "select b.salary from staff s join bands b on s.id = b.site order by salary"),
        (Any, "select 1 from bands b where exists (select * from staff where id = b.salary)"),
        (
            Any,
            "select extract(year from date), year(date), date + interval '1' year from staff where id = 2024",
        ),
        (Any, "select count(*) as \"Staff by salary\" from staff"),
        (Any, "select id from staff, teams a natural join teams b"),
        (PostgreSql, "select $$it's (salary)$$, id ~~ 'a', 'C:\\' from staff where id = $1 --salary (*)"),
        (PostgreSql, "select team from staff team, teams natural join bands"),
        (PostgreSql, "with Staff as (select id from staff) select * from staff"),
        (MySql, "select \"it's\", 'it\\'s', id div 2, 1--1 from staff # salary\nwhere team = @team"),
        (Sqlite, "select[id], julianday(date) from staff /* /* salary */"),
        (SqlServer, "select top 5 n = convert(varchar, date, 101) from staff with (nolock) where id = @id"),
        (Oracle, "select q'[it's salary]', sysdate from staff, teams where team = lead(+) and rownum < 5"),
        (Snowflake, "select $$salary$$, 'it\\'s' from staff // salary"),
        (BigQuery, "select '''it's salary''', \"a\", r'\\d' from `staff` # salary"),
        (Spark, "select r'C:\\', \"a\" from staff"),
        (DuckDb, "select [1, 2], id from staff"),
    ] {
        assert_eq!(is_barred(sql, dialect), Ok(false), "{dialect:?}: {sql}");
    }
}

#[test]
fn counting_rows_takes_the_column_that_discloses_least() {
    let column =
        |width, sensitive, never_public| Column { width, sensitive, never_public, ..Column::default() };
    let columns = [
        column(1.0, false, true),
        column(2.0, true, false),
        column(9.0, false, false),
        column(4.0, false, false),
    ];
    let counted = |count: usize| {
        let table =
            Table { name: "t".to_owned(), rows: 10, columns: columns[..count].to_vec(), ..Table::default() };
        let catalog = Catalog { tables: vec![table].into(), ..Catalog::default() };
        let found = analyse("select count(*) from t", &Schema::new(&catalog, Any), &Parameters::new())
            .unwrap()
            .remove(0);
        (found.needs.first().unwrap().1, found.operator_bytes)
    };
    // The scan reads and passes ten values, which the aggregate turns into 8 bytes.
    assert_eq!([1, 2, 3, 4].map(counted), [(0, 38.0), (1, 68.0), (2, 278.0), (3, 128.0)]);
}
