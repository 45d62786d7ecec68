//! Which columns a query needs.

use cumulo_model::Position;

use super::{analyse_all, needs, refused};

const ALL_OF_A: &str = "a.id a.k a.x a.day a.secret";

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (sql, expected) in cases {
        assert_eq!(needs(sql), *expected, "{sql}");
    }
}

#[test]
fn a_column_is_found_wherever_an_expression_can_hold_it() {
    let places = "-@ | not @ | (@) | 1 + @ * 2 | @ || 'a' | @ is null | @ is not true | 1 is distinct from @ | @ in (1) \
        | 1 in (2, @) | @ in (select 1) | 1 between @ and 2 | 1 not between 2 and @ | @ like 'a' | 'a' ilike @ \
        | 'a' like 'b' escape @ | 'a' similar to @ | 'a' rlike @ | cast(@ as int) | @::text | extract(year from @) \
        | ceil(@) | floor(@) | position(@ in 'a') | position('a' in @) | substring('a' from @) \
        | substring('a' from 1 for @) | substr(@, 1, 2) | trim(@) | trim(leading @ from 'a') \
        | overlay('a' placing @ from 1) | overlay('a' placing 'b' from 1 for @) | @ collate nocase \
        | case @ when 1 then 2 end | case when @ then 1 end | case when true then @ end | case when true then 1 else @ end \
        | (1, @) = (1, 2) | array[@] | 1 = any(array[@]) | 1 > all(select @) | now() at time zone @ \
        | interval (@) day | coalesce(1, @) | mask(value => @) | count(distinct @) | count(*) filter (where @ > 1) \
        | string_agg('a', ',' order by @) | percentile_cont(0.5) within group (order by @) | dateadd(month, 1, @) \
        | rank() over (partition by @) | rank() over (order by @) | (select @) | exists (select 1 where @) \
        | count(*) over (order by 1 rows between @ preceding and current row) | lag(@) ignore nulls over () \
        | count(*) over (order by 1 rows between 1 preceding and @ following) | /*! @ + */ 1";
    for place in places.split(" | ") {
        for column in ["secret", "a.secret"] {
            let sql = format!("select {} from a", place.replace('@', column));
            assert_eq!(needs(&sql), "a.secret", "{sql}");
        }
    }
}

#[test]
fn a_column_is_found_in_every_clause() {
    let clauses = "where @ = 1 | group by @ | group by rollup (@) | group by grouping sets ((@), ()) | group by cube (@) \
        | having max(@) > 1 | order by @ desc | order by length(@) | qualify rank() over (order by @) = 1 \
        | window w as (partition by @) | limit (select max(@) from a) | limit 1 offset (select max(@) from a) \
        | join (select 1) d on @ = 1 | , lateral (select @) d | cross apply (select @) d | , lateral (values (@)) d \
        | union select @ from a | except (select @ from a) | intersect select @ from a";
    for clause in clauses.split(" | ") {
        let sql = format!("select 1 from a {}", clause.replace('@', "secret"));
        assert_eq!(needs(&sql), "a.secret", "{sql}");
    }
    check(&[("select distinct on (secret) k from a", "a.k a.secret"), ("select top 5 k from a", "a.k")]);
}

#[test]
fn stars_need_all_their_columns() {
    check(&[
        ("select * from a", ALL_OF_A),
        ("select b.* from a, b where x = 1", "a.x b.id b.k b.y"),
        ("select k from (select * from a) d", ALL_OF_A),
        ("select count(a.*) from a", ALL_OF_A),
        ("select count(distinct *) from a", ALL_OF_A),
        ("select hash(*) from a", ALL_OF_A),
        ("select * except (secret, day) from a", "a.id a.k a.x"),
        ("select * exclude secret from a", "a.id a.k a.x a.day"),
        ("select (select count(*) from (select a.*) d) from a", ALL_OF_A),
    ]);
}

#[test]
fn counting_rows_needs_only_the_narrowest_column() {
    check(&[
        ("select count(*) from a", "a.x"),
        ("select count(*) from a where k = 1", "a.k"),
        ("select y from b where exists (select * from a)", "a.x b.y"),
        ("select y from b where not exists (select a.* from a where a.k = b.k)", "a.k b.k b.y"),
        ("select 1", ""),
    ]);
}

#[test]
fn a_star_in_exists_counts_where_its_values_decide() {
    for inner in [
        "select * from a except select * from a",
        "select distinct * from a offset 5",
        "select * from a group by 5",
    ] {
        assert_eq!(needs(&format!("select exists ({inner})")), ALL_OF_A, "{inner}");
    }
}

#[test]
fn using_and_natural_joins_read_both_sides() {
    check(&[
        ("select x from a join b using (K)", "a.k a.x b.k"),
        ("select k from a full join b using (k)", "a.k b.k"),
        ("select y from a natural join b", "a.id a.k b.id b.k b.y"),
        ("select y from a join b using (id) join c using (id)", "a.id b.id b.y c.id"),
        ("select y from c, a natural join (b)", "a.id a.k b.id b.k b.y c.Größe"),
        ("select 1 from (select y as secret from b) d natural left join a", "a.secret b.y"),
        ("select 1 from c join (a join b using (k)) on c.id = x", "a.k a.x b.k c.id"),
    ]);
    refused("select 1 from a join b on true join c using (id)", "ambiguous");
    refused("select 1 from a join b using (y)", "no column named `y`");
}

#[test]
fn names_resolve_from_the_inside_out() {
    check(&[
        ("select (select max(k) from b) from a where x = 1", "a.x b.k"),
        ("select (select max(secret) from b) from a", "a.secret b.k"),
        ("select (select max(t.k) from b t) from a t where x = 1", "a.x b.k"),
        ("select b.secret from a b", "a.secret"),
        ("select one.x, two.secret from a one, a two", "a.x a.secret"),
        ("select (select secret from (select y as secret from b) d) from a where x = 1", "a.x b.y"),
        ("select (select secret from (select y as secret from b) d (other)) from a", "a.secret b.y"),
        ("select shop.a.k from shop.a", "a.k"),
    ]);
}

#[test]
fn an_alias_never_hides_a_column() {
    check(&[
        ("select x as secret from a where secret = 1", "a.x a.secret"),
        ("select max(x) as secret from a group by secret", "a.x a.secret"),
        ("select x as secret from a order by secret + 1", "a.x a.secret"),
        ("select x as secret from a order by secret", "a.x"),
        ("select x as \"Secret\" from a order by secret", "a.x a.secret"),
        ("select (select max(y) as secret from b having secret > 1) from a", "a.secret b.y"),
        ("select x + 1 as more, more * 2 from a where more > 1 group by more", "a.x"),
        ("select a.k from a, b where y = 1 order by k", "a.k b.y"),
        ("select localtime from c", "c.localtime"),
        ("select datediff(day, now(), now()) from a", "a.day"),
    ]);
}

#[test]
fn with_queries_shadow_tables_only_in_their_scope() {
    check(&[
        ("with a as (select y as secret from b) select secret from a", "b.y"),
        ("with a as (select secret from a) select * from a", "a.secret"),
        ("with a as (select y as secret from b) select secret from shop.a", "a.secret b.y"),
        ("with one (n) as (select x from a), two as (select n from one) select n from two", "a.x"),
        ("select secret from (with a as (select y from b) select y from a) d, a", "a.secret b.y"),
        ("with unused as (select secret from a) select 1", "a.secret"),
    ]);
}

#[test]
fn letter_case_quotes_and_scripts_do_not_matter() {
    check(&[
        ("SELECT A.Secret, \"K\", `x` FROM \"A\"", "a.k a.x a.secret"),
        ("select (select max(\"K\") from b) from a where x = 1", "a.x b.k"),
        ("select GRÖSSE, मूल्य from c", "c.Größe c.मूल्य"),
        ("select 'secret', k -- , x\n /* , id /* nested */ */ from a", "a.k"),
    ]);
}

#[test]
fn a_name_that_databases_would_resolve_differently_is_refused() {
    for sql in [
        "select k from a, b",
        "select a.k from a, a",
        "select (select secret from (select 1 as \"SECRET\") d) from a",
        "with \"A\" as (select 1 as secret) select secret from a",
        "select (select 1 from b, c join (select 1) d on k = 1) from a",
        "select (select 1 from b, (select k) d) from a",
        "select k from (select a.k, b.k from a, b) d",
    ] {
        refused(sql, "ambiguous");
    }
}

#[test]
fn what_is_not_understood_is_refused() {
    for (sql, words) in [
        ("select secrt from a", "did you mean `secret`"),
        ("select a.y from a, b", "no column named `y`"),
        ("select a.k from a t", "no table or alias"),
        ("select t from a t", "whole row"),
        ("select 1 from archive.a", "`catalog.schema: archive`"),
        ("select lookup(k) from a", "catalog.functions"),
        ("select columns('s.*') from a", "might read any table"),
        ("with recursive r as (select 1) select * from r", "WITH RECURSIVE"),
        ("select 1 from unnest(array[1])", "FROM"),
        ("select 1 from a pivot (sum(x) for k in (1, 2))", "FROM"),
        ("select 1 from a left semi join b on true", "kind of join"),
        ("select 1 from a lateral view explode(secret) t as s", "LATERAL VIEW"),
        ("select one from a t (one)", "by position"),
        ("select @secret from a", "`:name`"),
        ("select x[secret] from a", "this expression"),
        ("select k into copy from a", "INTO"),
        ("select text 'alias' from a", "CAST"),
        ("select date '01/02/2024' from a", "YYYY-MM-DD"),
        ("(select k from a) order by secret", "not a column of the result"),
        ("select k from a union select k, y from b", "1 and 2 columns"),
        ("select k from a order by 2", "no column 2"),
        ("select 'a\\'' from a", "never closed"),
        ("select 2k from a", "as one name"),
        ("select k from a where k ? 1", "`?`"),
        ("select k from a where k is a", "expected"),
        ("delete from a", "only queries"),
        ("with d as (select 1) insert into a select 1", "anything but SELECT"),
        ("select k from a select x from a", "put `;`"),
        ("select k from a where secret = ‘x’", "curly quotes"),
        ("-- nothing", "no query"),
    ] {
        refused(sql, words);
    }
}

#[test]
fn no_refusal_prints_the_parsers_own_types() {
    let symbols =
        "! # $ % & * + - / < = > ? @ ^ | ~ : :: := => -> { } [ ] \\ . not is at collate operator member";
    for one in symbols.split(' ') {
        for two in symbols.split(' ') {
            if let Err(refusal) = analyse_all(&format!("select k {one} {two} x from a")) {
                let is_debug = ["Word", "Token", "token", "Some(", "None"]
                    .iter()
                    .any(|name| refusal.message.contains(name));
                assert!(!is_debug, "{one} {two}: {}", refusal.message);
            }
        }
    }
}

#[test]
fn refusals_give_their_place() {
    for (sql, line, column) in [
        ("select k,\n  größer\nfrom a", 2, 3),
        ("select 1;\r\nselect k from a where\r\n\tx[1] = 2", 3, 2),
        ("select k from a\nwhere x = = 1", 2, 11),
        ("select k from a where", 1, 22),
        ("select\n 'open", 2, 2),
    ] {
        assert_eq!(refused(sql, "").at, Position { line, column }, "{sql}");
    }
}
