mod costs;
mod guard;
mod input;
mod needs;
mod partial;

use cumulo_model::hybrid::{Catalog, Column, Domain, Scale, Table};

use super::{Analysis, Constant, Dialect, Parameters, Refusal, Schema, analyse};

/// `a` has 1,000 rows, `b` 200 and `c` 10. Every table has an `id`; `a` and `b` also share `k`.
fn catalog() -> Catalog {
    let column = |name: &str, width: f64, distinct: u64| Column {
        name: name.to_owned(),
        width,
        distinct: Some(distinct).filter(|&count| count > 0),
        ..Column::default()
    };
    let ranged =
        |column: Column, scale, min, max| Column { domain: Some(Domain { scale, min, max }), ..column };
    let table =
        |name: &str, rows, columns| Table { name: name.to_owned(), rows, columns, ..Table::default() };
    let a = vec![
        column("id", 8.0, 1_000),
        column("k", 4.0, 50),
        ranged(column("x", 2.0, 10), Scale::Number, 0.0, 100.0),
        // The year 1970.
        ranged(column("day", 4.0, 365), Scale::Date, 0.0, 365.0),
        column("secret", 20.0, 0),
    ];
    let b = vec![column("id", 8.0, 200), column("k", 4.0, 100), column("y", 6.0, 4)];
    let c = vec![
        column("id", 8.0, 0),
        column("Größe", 3.0, 0),
        column("मूल्य", 5.0, 0),
        column("localtime", 4.0, 0),
    ];
    Catalog {
        tables: vec![table("a", 1_000, a), table("b", 200, b), table("c", 10, c)].into(),
        schema: Some("shop".to_owned()),
        functions: vec!["Mask".to_owned()],
    }
}

fn analyse_all(sql: &str) -> Result<Vec<Analysis>, Refusal> {
    let parameters: Parameters = [("low".to_owned(), Constant::of_text("75"))].into();
    analyse(sql, &Schema::new(&catalog(), Dialect::Any), &parameters)
}

#[track_caller]
fn analysis(sql: &str) -> Analysis {
    analyse_all(sql).unwrap_or_else(|refusal| panic!("{sql}: {refusal:?}")).remove(0)
}

/// The needed columns, in the catalogue's order.
#[track_caller]
fn needs(sql: &str) -> String {
    let tables = catalog().tables;
    let name = |&(table, column): &(_, usize)| {
        format!("{}.{}", tables[table].name, tables[table].columns[column].name)
    };
    analysis(sql).needs.iter().map(name).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn refused(sql: &str, words: &str) -> Refusal {
    let shown = &sql[..sql.floor_char_boundary(200)];
    let Err(refusal) = analyse_all(sql) else { panic!("{shown} was accepted") };
    let text = format!("{}; {}", refusal.message, refusal.help.as_deref().unwrap_or_default());
    assert!(text.contains(words), "{shown}: {text}");
    refusal
}
