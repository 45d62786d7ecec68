//! Operator bytes and result sizes, worked by hand.

use approx::assert_relative_eq;

use super::analysis;

#[track_caller]
fn check(sql: &str, operator_bytes: f64, result_bytes: f64) {
    let found = analysis(sql);
    assert_relative_eq!(found.operator_bytes, operator_bytes, max_relative = 1e-12);
    assert_relative_eq!(found.result_bytes, result_bytes, max_relative = 1e-12);
}

#[test]
fn filters_pass_their_share_of_the_rows() {
    for (filter, share) in [
        ("k = 7", 1.0 / 50.0),
        ("(select 1) = k", 1.0 / 50.0),
        ("k = ?", 1.0 / 50.0),
        ("x < 20", 0.2),
        ("20 < x", 0.8),
        ("x >= :low", 0.25),
        ("x > 10 and (x <= 2 * (10 + 5) and x < 90)", 0.2),
        ("x between -50 and 100 / 4", 0.25),
        ("x > 60 and x < 40", 0.0),
        ("x < 1000", 1.0),
        ("x >= 100", 0.1),
        ("x < 3", 0.1),
        ("x between 50 and 50", 0.1),
        ("x > 100", 0.0),
        ("x >= 50 and x < 50", 0.0),
        ("x < 50 and k = 1", 0.01),
        ("day < date '1970-01-01' + interval '2' month", 59.0 / 365.0),
        ("day >= '1970-12-31' - interval '1 week 2 days'", 10.0 / 365.0),
        ("day < cast('1970-01-11' as date) + 5", 15.0 / 365.0),
        ("1 = 1 and true", 1.0),
        ("day < 5", 1.0 / 3.0),
        ("x < :other", 1.0 / 3.0),
        ("x < 20 or x > 90", 1.0 / 3.0),
        ("k in (1, 2)", 1.0 / 3.0),
        ("k = id", 1.0 / 3.0),
        ("secret = 'a'", 1.0 / 3.0),
    ] {
        let rows = analysis(&format!("select id from a where {filter}")).result_bytes / 8.0;
        assert!((rows - 1_000.0 * share).abs() < 1e-9, "{filter}: {rows}");
    }
}

#[test]
fn a_scan_reads_and_passes_the_columns_of_its_block() {
    check("select id from a where x < 20", 1_000.0 * 10.0 + 200.0 * 10.0, 200.0 * 8.0);
}

#[test]
fn a_join_divides_the_product_by_the_larger_distinct_count() {
    let a = 1_000.0 * 4.0;
    let b = 200.0 * 10.0;
    let joined = 1_000.0 * 200.0 / 100.0;
    for sql in ["select y from a, b where a.k = b.k", "select y from a join b using (k)"] {
        check(sql, 3.0 * (a + b) + joined * 14.0, joined * 6.0);
    }
}

#[test]
fn connected_tables_are_joined_before_a_cross_product() {
    let a = 1_000.0 * 8.0;
    let c = 10.0 * 3.0;
    let b = 200.0 * 8.0;
    let first = 200.0 * 16.0;
    let second = 2_000.0 * 19.0;
    check("select 1 from a, c, b where a.id = b.id", 3.0 * (a + b + c) + 2.0 * first + second, 2_000.0 * 8.0);
}

#[test]
fn other_joins_give_the_rows_that_a_database_would() {
    for (from, rows) in [
        ("a left join b on a.id = b.id and x < 1", 1_000.0),
        ("b right join a on a.id = b.id", 1_000.0),
        ("a, b where (a.id = b.id and x = 1) or (y = 2 and a.id = b.id)", 200.0 / 3.0),
        ("a, b where a.id = b.id or y = 2", 200_000.0 / 3.0),
        ("a, b where a.id + 1 = b.id", 200.0),
        ("a join c on secret = c.id", 1_000.0),
    ] {
        assert_relative_eq!(
            analysis(&format!("select 1 from {from}")).result_bytes / 8.0,
            rows,
            max_relative = 1e-12
        );
    }
}

#[test]
fn aggregates_and_sorts_follow_their_keys_and_limits() {
    let scan = 1_000.0 * 6.0;
    check("select max(k), min(x) from a", 3.0 * scan + 16.0, 16.0);
    check(
        "select k, sum(x) from a group by 1 having sum(x) > 1",
        3.0 * scan + 50.0 / 3.0 * 12.0,
        50.0 / 3.0 * 12.0,
    );
    check("select distinct k, x from a order by k limit 7", 3.0 * scan + 2.0 * 500.0 * 6.0 + 42.0, 42.0);
    check("select k, x from a fetch first 7 rows only", 2.0 * scan, 42.0);
    check("select k, rank() over (order by x) from a", 4.0 * scan, 12_000.0);
    check("select secret from a group by secret", 4.0 * 20_000.0, 20_000.0);
    check("select year(day) from a group by year(day)", 3.0 * 4_000.0 + 365.0 * 8.0, 365.0 * 8.0);
}

#[test]
fn a_subquery_is_costed_once() {
    let inner = 3.0 * 1_200.0 + 8.0;
    check("select x from a where x + 1 > (select max(y) from b)", inner + 2_000.0 * 4.0 / 3.0, 2_000.0 / 3.0);
    check(
        "with m as (select max(y) as top_y from b) select top_y from m union all select top_y from m",
        inner + 4.0 * 8.0,
        16.0,
    );
}

#[test]
fn a_set_operation_reads_both_sides() {
    let a = 4_000.0;
    let b = 800.0;
    check("select k from a union select k from b", 4.0 * (a + b), a + b);
    check("select k from a intersect select k from b", 3.0 * (a + b) + b, b);
}
