//! Which queries can run over a share of the rows, and what they then return.

use super::analysis;

#[test]
fn a_partial_result_has_every_group_or_its_share_of_the_rows() {
    for (sql, fixed_bytes, shared_bytes, is_combined) in [
        ("select id, x from a", 0.0, 10_000.0, false),
        ("select id from a where k = 1 order by x", 0.0, 160.0, true),
        ("select id from a order by x limit 5", 40.0, 0.0, true),
        ("select id from a order by x limit 5 offset 95", 800.0, 0.0, true),
        ("select count(*), min(x), max(x) from a", 24.0, 0.0, true),
        ("select sum(x) / count(x) from a", 16.0, 0.0, true),
        // No group can be dropped before the merge.
        ("select k, avg(x) from a group by k having sum(id) > 1 order by 2 limit 3", 50.0 * 28.0, 0.0, true),
    ] {
        let partial = analysis(sql).partial.unwrap_or_else(|| panic!("{sql}"));
        assert_eq!((partial.fixed_bytes, partial.shared_bytes), (fixed_bytes, shared_bytes), "{sql}");
        assert_eq!(partial.is_combined, is_combined, "{sql}");
    }
}

#[test]
fn what_needs_all_rows_in_one_place_is_not_divisible() {
    for sql in [
        "select sum(x) from a, b where a.k = b.k",
        "select sum(p.x) from a p join a q on p.id = q.k",
        "select count(distinct k) from a",
        "select median(x) from a",
        "select k from a group by k having stddev(x) > 1",
        "select mask(x) from a",
        "select distinct k from a",
        "select sum(x) over () from a",
        "select id from a order by rank() over (order by x)",
        "select id from a where x > (select avg(x) from a)",
        "select sum(x) from (select x from a limit 5) first",
        "with few as (select x from a limit 5) select sum(x) from few",
        "select id from a union values (1)",
        "select 1",
    ] {
        assert_eq!(analysis(sql).partial, None, "{sql}");
    }
}
