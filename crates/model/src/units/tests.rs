use proptest::prelude::*;

use super::*;

#[track_caller]
fn assert_all<Q: Quantity + std::fmt::Debug>(expected: Q, spellings: &[&str]) {
    for text in spellings {
        assert_eq!(Q::parse(text), Ok(expected), "{text}");
    }
}

#[test]
fn the_usual_spellings_agree() {
    assert_all(
        Duration(4_000_000_000),
        &["4 s", "4s", "4 seconds", "4 Sec", "4000 ms", "4e3ms", "+4.0 s", "4\u{a0}s", " 4 s "],
    );
    assert_all(Duration(5_400_000_000_000), &["1.5 h", "90 min", "90 mins", "1.5 hours", "1.5hrs"]);
    assert_all(Duration(2_000), &["2 us", "2 µs", "2000 ns"]);
    assert_all(Duration::ZERO, &["0", "0 s", "0.0"]);
    assert_all(
        Bytes(600_000_000),
        &["600 MB", "600MB", "0.6 GB", "600 megabytes", "6e8 B", "600000 kB", "600000 KB"],
    );
    assert_all(Bytes(8 << 30), &["8 GiB", "8192 MiB", "8 gibibytes"]);
    assert_all(
        Bandwidth(125e6),
        &[
            "1 Gbps",
            "1gbps",
            "1 Gbit/s",
            "1000 Mb/s",
            "125 MB/s",
            "125 MBps",
            "125 MB per second",
            "125 MB Per Second",
            "450 GB/h",
        ],
    );
    assert_all(
        Rate(8.0),
        &[
            "8/s",
            "8 /s",
            "8 per second",
            "480/min",
            "8 Hz",
            "8 qps",
            "8 QPS",
            "8 req/s",
            "8 queries per second",
        ],
    );
    assert_all(Power(200.0), &["200 W", "0.2 kW", "200 watts"]);
    assert_all(Money(45.0), &["$45", "$ 45.00", "45 USD", "45$"]);
    assert_all(TimePrice(0.36), &["$0.36/h", "$0.36 / hour", "0.36 USD per hour", "USD 0.36/h", "US$0.36/h"]);
    assert_all(DataPrice(0.09), &["$0.09/GB", "$90/TB"]);
    assert_all(StoragePrice(0.02), &["$0.02/GB/month", "$0.02/GB-month", "$0.02 per GB per month"]);
}

#[test]
fn whole_amounts_are_exact_beyond_a_float() {
    assert_eq!(Duration::parse("9007199254740993 ns"), Ok(Duration((1 << 53) + 1)));
}

#[test]
fn what_is_ambiguous_or_wrong_is_refused_with_its_cause() {
    for (error, words) in [
        (Bandwidth::parse("100 mb/s").err(), "`MB` for bytes or `Mbit` for bits"),
        (Bandwidth::parse("100 MBPS").err(), "`MB/s` for bytes or `Mbit/s` for bits"),
        (Bandwidth::parse("1000").err(), "needs a unit, as in `1000 MB/s`"),
        (Bandwidth::parse("100 MB").err(), "is not a bandwidth"),
        (Bytes::parse("1 Gb").err(), "ambiguous"),
        (Bytes::parse("1 mB").err(), "ambiguous"),
        (Bytes::parse("1,5 GB").err(), "comma"),
        (Bytes::parse("1e30 B").err(), "too large"),
        (Duration::parse("5 m").err(), "ambiguous"),
        (Duration::parse("-1 s").err(), "negative"),
        (Duration::parse("NaN s").err(), "is not a time"),
        (Duration::parse("1h30min").err(), "not a known unit"),
        (Duration::parse("300 years").err(), "too large"),
        (Rate::parse("1e999/s").err(), "too large"),
        (Money::parse("45").err(), "`$45`"),
        (Money::parse("€45").err(), "is not an amount of money"),
    ] {
        assert!(error.as_ref().is_some_and(|error| error.contains(words)), "{error:?} lacks {words}");
    }
}

#[test]
fn amounts_print_in_a_fitting_unit() {
    let printed = [
        Duration(1_500_000).to_string(),
        Bytes(2_436_123_456).to_string(),
        Money(0.0654).to_string(),
        Money(45.0).to_string(),
    ];
    assert_eq!(printed, ["1.5 ms", "2.436 GB", "$0.0654", "$45.00"]);
}

#[test]
fn a_distribution_is_checked_as_it_is_read() {
    let read = |text| serde_json::from_str::<Varying<Duration>>(text).map(|varying| varying.mean()).ok();
    assert_eq!(read(r#"{"uniform": ["1 s", "2 s"]}"#), Some(Duration(1_500_000_000)));
    for bad in [
        r#"{"uniform": ["2 s", "1 s"]}"#,
        r#"{"pareto": {"min": "1 s", "shape": 1}}"#,
        r#"{"empirical": []}"#,
        "5",
    ] {
        assert_eq!(read(bad), None, "{bad}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn mangled_text_is_refused_or_gives_a_usable_amount(text in r"[$ ]?[-+0-9.,eE]{0,6} ?([kKMGiBbpsh/$µİK ]|per|bit){0,5}") {
        let values = [Duration::parse(&text).map(Quantity::value), Bytes::parse(&text).map(Quantity::value),
            Bandwidth::parse(&text).map(Quantity::value), StoragePrice::parse(&text).map(Quantity::value)];
        prop_assert!(values.iter().flatten().all(|value| value.is_finite() && *value >= 0.0));
    }
}

#[test]
fn decimals_are_read_to_the_last_nanosecond() {
    for text in [
        "1714564800.123456789 s",
        "1714564800123.456789 ms",
        "1.714564800123456789e9 s",
        "1714564800.1234567886 s",
    ] {
        assert_eq!(Duration::parse(text), Ok(Duration(1_714_564_800_123_456_789)), "{text}");
    }
}
