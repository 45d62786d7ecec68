use cumulo_model::units::Duration;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn open(text: &str) -> Table<'_> {
    Table::open(Path::new("t.csv"), text, |_| true).unwrap()
}

fn read(text: &str) -> Result<Vec<(String, f64)>, Problem> {
    let mut table = Table::open(Path::new("t.csv"), text, |row| row.has(&["name", "size"]))?;
    let name = table.column("name")?;
    let size = table.column("size")?;
    let mut rows = Vec::new();
    while let Some(row) = table.next_row()? {
        rows.push((row.required(name)?.to_owned(), row.number(size)?));
    }
    Ok(rows)
}

#[test]
fn only_rows_with_cells_count_towards_a_limit() {
    let table = open("\nx,y\r\n\r\n1,2\r\n,\r\n3,4\r\n5,6\r\n\r\n");
    assert_eq!(table.limit(3, "points"), Ok(()));
    assert!(table.limit(2, "points").unwrap_err().to_string().contains("the limit of 2 points"));
}

#[test]
fn files_as_people_save_them_read_alike() {
    for text in [
        "name,size\nä,1.5\nb,-2\n",
        "\r\n\r\nNAME , Size\r\n\r\n ä , 1.5 \r\n,\r\n  \r\nb,-2",
        "name;size\nä;1.5\nb;-2\n",
        "name\tsize\nä\t1.5\nb\t-2\n",
        "size,note,name\n15e-1,\"x,\ny\",ä\n-2,,b\n",
        ",name,size,,\n,ä,1.5,,\n,b,-2\n,,,,\n",
        "\"name\",\"size\"\n\"ä\",\"1.5\"\n\"b\",-2,\n",
        "name,size\rä,1.5\rb,-2\r",
        "name;size;note\rä;1.5;a,b\rb;-2;\r",
        ",name,size\n0,ä,1.5\n1,b,-2\n",
        "\"\",\"name\",\"size\"\n\"1\",\"ä\",1.5\n\"2\",\"b\",-2\n",
        "\tname\tsize\n0\tä\t1.5\n1\tb\t-2\n",
        "My sizes\n\nname,size\nä,1.5\nb,-2\n",
        "Sizes, May\nMade by: \"me\nname;size\nä;1.5\nb;-2\n",
        "Sizes of 2024,,\n,,\nname,size,\nä,1.5,\nb,-2,\n",
        "# name,size\n# 1,2\nname,size\nä,1.5\nb,-2\n",
        "# Sizes\n# name,size\nä,1.5\nb,-2\n",
        "sep=;\r\nname;size\r\nä;1,5\r\nb;-2\r\n",
        "\"sep=|\"\nname|size\nä|1,5\nb|-2\n",
        "name;size\nä;1,500\nb;-2,0\n",
        "name,size\n,-\nä,1.5\nb,-2\n",
        "name,size\n-,(kg)\nä,1.5\nb,-2\n",
        "\"a\nnote\";name;size\n;ä;1,5\n;b;-2\n",
        "# name,size\nä,1.5\nb,-2\n",
        "name\tsize\tnote\nä\t1.500\t1,200\nb\t-2.0\t\n",
        "name,size,sql\nä,1.5,\"select a, \"\"b\"\"\r\nfrom t\"\r\nb,-2,5\" disk\n",
    ] {
        assert_eq!(read(text), Ok(vec![("ä".to_owned(), 1.5), ("b".to_owned(), -2.0)]), "{text:?}");
    }
    assert_eq!(read("name,size\n"), Ok(vec![]));
}

#[test]
fn what_cannot_be_read_safely_is_refused_with_its_place_and_cause() {
    for (text, place, cause) in [
        ("\n \n", "t.csv: ", "empty"),
        ("My sizes\nname,sise\na,1\n", ":2:1:", "no column `size`"),
        ("a,1\nname,size\nb,2\n", ":1:1:", "above the header"),
        ("name,size\na,big\nb,2\n", ":2:3:", "not a number"),
        ("name,size\nä\u{200b},1\n", ":2:1:", "invisible"),
        ("name,size\n\u{feff}b,1\n", ":2:1:", "invisible"),
        ("name,size\na, \"1\"\n", ":2:4:", "a space before this quote"),
        ("1,2\n3,4\n", ":1:1:", "no header"),
        ("name,size,Size\n", ":1:11:", "twice"),
        ("name,size\r\na,1\r\n\r\nb,1,5\r\n", ":4:5:", "decimals with a point"),
        ("name;size\na;1,500\n", ":2:3:", "thousands"),
        ("name;size\na;1,500\nb;2.5\n", ":2:3:", "thousands"),
        ("name;size\na;1.234,5\n", ":2:3:", "comma"),
        ("name,size\na,\"1,5\"\n", ":2:3:", "comma"),
        ("name\tsize\na\t1.100\nb\t900\n", ":2:3:", "thousands"),
        ("name\tsize\tday\na\t1.100\t1.5.2024\n", ":2:3:", "thousands"),
        ("name;size\na;1.500\n", ":2:3:", "thousands"),
        ("name,size\na,1\nb\n", ":3:1:", "ends before the column `size`"),
        ("name,size\n\"ä,b\", NaN\n", ":2:8:", "`NaN` is not a number"),
        ("name,size\na,\n", ":2:3:", "empty"),
        ("size,name\n1,\"a\n2,b\n", ":2:1:", "never closed"),
        ("size,name\n1,\"a\n2,b\n3,\"c\n4,d\n", ":2:1:", "never closed"),
        ("size,name\n1,\"a\n2,\"b\"\n3,\"c\"\n", ":2:1:", "never closed"),
        ("size,name\n1,a\n2,\"\n3,\"\n", ":3:1:", "a later row"),
        ("name,size,spot\na,0,25,\n", ":2:1:", "`0,25` may be one number"),
        (",name,size\nann,a,1\n", ":2:1:", "does not name"),
        ("name\tsize\tnote\na\t1.100\t\nb\t2\t0,5\n", ":2:3:", "thousands"),
        ("name,size\ra,1\rb,x\r", ":3:3:", "not a number"),
    ] {
        let message = read(text).unwrap_err().to_string();
        assert!(message.contains(place) && message.contains(cause), "{text:?}: {message}");
    }
}

#[test]
fn cells_are_typed() {
    let text = "a,b,c,d,e\n18446744073709551615,1e3,2.5,-1,40 ms\n";
    let mut table = open(text);
    let [a, b, c, d, e] = ["a", "b", "c", "d", "e"].map(|name| table.column(name).unwrap());
    let row = table.next_row().unwrap().unwrap();
    assert_eq!((row.whole(a), row.whole(b), row.amount(c)), (Ok(u64::MAX), Ok(1000), Ok(2.5)));
    assert!(row.whole(c).is_err() && row.amount(d).is_err() && row.quantity::<Duration>(c).is_err());
    assert_eq!(row.quantity(e), Ok(Duration(40_000_000)));
}

#[test]
fn a_row_knows_its_line() {
    let mut table = open("a\r\n1\r\n\r\n\"2\n2\"\n,\r\r3");
    assert_eq!([(); 3].map(|()| table.next_row().unwrap().unwrap().line()), [2, 4, 8]);
}

#[test]
fn an_unknown_column_gets_a_suggestion() {
    let table = open("Task,strat\n");
    let message = table.allow_only(&["task", "start"]).unwrap_err().to_string();
    assert_eq!(message, "t.csv:1:6: `strat` is not a known column; did you mean `start`?");
}

/// The milliseconds in the column `cpu`, if it has any.
fn cpu(text: &str) -> Result<Vec<u64>, String> {
    let read = || {
        let mut table = Table::open(Path::new("t.csv"), text, |row| row.has_amounts::<Duration>("cpu"))?;
        let mut times = Vec::new();
        let Some(amounts) = table.amounts::<Duration>("cpu", &[])? else { return Ok(times) };
        while let Some(row) = table.next_row()? {
            times.push(amounts.read(row)?.0 / 1_000_000);
        }
        Ok(times)
    };
    read().map_err(|problem: Problem| problem.to_string())
}

#[test]
fn a_unit_may_be_given_in_any_place_and_in_several_that_agree() {
    for text in [
        "user,cpu\nname,s\na,1.5\nb,2\n",
        "user;CPU (s)\n;[seconds]\na;1,5 s\nb;2\n",
        "Log\nuser,cpu_ms\na,1500 ms\nb,2e3 msec\n",
        "user\tcpu\na\t1,5 s\nb\t2000 ms\n",
        "cpu_ms,cpu_s\n,1.5\nNA,2\n",
    ] {
        assert_eq!(cpu(text), Ok(vec![1500, 2000]), "{text:?}");
    }
    assert_eq!(cpu("user,cpu\na,\nb,NA\n"), Ok(vec![]));
    for (text, words) in [
        ("cpu_ms\n2 s\n", "not in `ms`"),
        ("cpu_ms\ns\n2\n", "row of units has `s`"),
        ("cpu\nMB\n2\n", "row of units has `MB`"),
        ("cpu_ms\n-2 ms\n", "not a number"),
        ("user,cpu_ms\na,\nb,2\n", "empty"),
        ("cpuMs\n2\n", "name it `cpu_Ms`"),
    ] {
        let message = cpu(text).unwrap_err();
        assert!(message.contains(words), "{text:?}: {message}");
    }
}

#[test]
fn an_optional_column_that_is_all_empty_is_absent() {
    let table = open("a,b,c\n1,,\n2, ,x\n");
    assert_eq!(["a", "b", "c"].map(|name| table.optional(name).is_some()), [true, false, true]);
}

#[test]
fn without_required_names_the_header_is_as_wide_as_the_numbers() {
    for text in
        ["Points\nx,y\n1,2\n", "2024\n# a, b, c\nx;y\n1,5;2\n", "Points,,\n,x,y\n0,1,2\n", "# x,y\n1,2\n"]
    {
        let table = Table::open(Path::new("t.csv"), text, |row| row.spans_numbers()).unwrap();
        assert_eq!(Vec::from_iter(table.columns().map(|(_, name)| name)), ["x", "y"], "{text:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn mangled_text_gives_finite_numbers_or_a_problem_in_the_file(
        text in "(\u{feff}?name[,;\t]size\n)?([a1é\",;\t\r\n .-]|a,1\n|inf){0,30}",
    ) {
        match read(&text) {
            Ok(rows) => prop_assert!(rows.iter().all(|(_, size)| size.is_finite())),
            Err(problem) => prop_assert!(problem.to_string().starts_with("t.csv:")),
        }
    }
}
