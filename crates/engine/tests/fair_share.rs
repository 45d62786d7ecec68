//! The solver against SimGrid, and against cases worked by hand.

use cumulo_engine::{FairShare, LinkId, Time};
use serde_json::Value;

const SECOND: u64 = 1_000_000_000;
const A: LinkId = LinkId(0);
const B: LinkId = LinkId(1);

fn seconds(count: u64) -> Time {
    Time::from_nanos(count * SECOND)
}

/// The next completion's time and tags.
fn next<T>(links: &mut FairShare<T>) -> Option<(Time, Vec<T>)> {
    let time = links.next_completion()?;
    let mut tags = Vec::new();
    assert_eq!(links.overloaded(), None);
    links.complete(time, &mut tags);
    Some((time, tags))
}

/// The finish times were computed by SimGrid 3.32 (model CM02, no cross traffic, no TCP window, precision
/// 1e-12) and confirmed in exact rational arithmetic.
#[test]
fn finish_times_are_simgrids() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("data/simgrid-max-min.json")).unwrap();
    assert_eq!(cases.len(), 40);
    let number = |value: &Value| value.as_f64().unwrap();
    let numbers = |list: &Value| list.as_array().unwrap().iter().map(number).collect::<Vec<_>>();
    // Enough flows that never end, on a link apart, bring in the solver for crowds.
    for (case, bystanders) in cases.iter().flat_map(|case| [(case, 0), (case, 100)]) {
        let mut capacities = numbers(&case["links"]);
        let apart = LinkId(capacities.len() as u32);
        capacities.push(1e-3);
        let mut links = FairShare::new(capacities, true);
        for _ in 0..bystanders {
            links.start(Time::ZERO, &[apart], u64::MAX, 0.0);
        }
        let start = |flow: &Value| number(&flow["start"]) + number(&case["latency"]);
        let mut flows: Vec<_> = case["flows"].as_array().unwrap().iter().collect();
        flows.sort_by(|a, b| start(a).total_cmp(&start(b)));
        let mut ended = Vec::new();
        for flow in &flows {
            let now = Time::from_nanos((start(flow) * 1e9).round() as u64);
            while links.next_completion().is_some_and(|time| time <= now) {
                ended.extend(next(&mut links));
            }
            let route: Vec<_> = numbers(&flow["route"]).into_iter().map(|link| LinkId(link as u32)).collect();
            links.start(now, &route, number(&flow["size"]) as u64, number(&flow["finish"]));
        }
        ended.extend(std::iter::from_fn(|| next(&mut links).filter(|&(time, _)| time < Time::NEVER)));
        assert_eq!(ended.iter().map(|(_, finishes)| finishes.len()).sum::<usize>(), flows.len());
        for (time, finishes) in ended {
            for finish in finishes {
                // The clock rounds each event to a nanosecond.
                let error = (time.seconds() - finish).abs();
                assert!(error <= 1e-9 * (1.0 + finish), "{}: {time:?} for {finish}", case["name"]);
            }
        }
    }
}

#[test]
fn a_flow_held_back_elsewhere_leaves_its_share_to_the_others() {
    let mut links = FairShare::new(vec![10.0, 2.0], true);
    links.start(Time::ZERO, &[A, B], 20, "narrow");
    links.start(Time::ZERO, &[A], 40, "wide");
    assert_eq!(next(&mut links), Some((seconds(5), vec!["wide"])));
    assert_eq!(next(&mut links), Some((seconds(10), vec!["narrow"])));
    assert_eq!(next(&mut links), None);
}

#[test]
fn a_flow_too_slow_to_count_beside_another_still_has_its_own_rate() {
    let mut links = FairShare::new(vec![1e18, 1.0], true);
    links.start(Time::ZERO, &[A], 2_000_000_000_000_000_000, "fast");
    links.start(Time::ZERO, &[A, B], 3, "slow");
    assert_eq!(next(&mut links), Some((seconds(2), vec!["fast"])));
    assert_eq!(next(&mut links), Some((seconds(3), vec!["slow"])));
}

#[test]
fn a_flow_ends_whatever_starts_at_that_instant() {
    let end = Time::from_nanos(333_333_333);
    let mut links = FairShare::new(vec![3.0], true);
    links.start(Time::ZERO, &[A], 1, "first");
    for _ in 0..100 {
        links.start(end, &[A], 1, "later");
    }
    assert_eq!(next(&mut links), Some((end, vec!["first"])));
}

#[test]
fn a_flow_cancelled_as_it_ends_has_sent_everything_and_is_not_completed() {
    let mut links = FairShare::new(vec![10.0], true);
    let first = links.start(Time::ZERO, &[A], 10, "first");
    links.start(Time::ZERO, &[A], 30, "second");
    assert_eq!(links.cancel(seconds(2), first), ("first", 10));
    assert_eq!(next(&mut links), Some((seconds(4), vec!["second"])));
}

#[test]
fn tiny_flows_are_exact_on_a_link_that_has_been_busy_for_a_year() {
    for endless in [1, 99] {
        let mut links = FairShare::new(vec![f64::from(endless + 1) * 1e9], true);
        for _ in 0..endless {
            links.start(Time::ZERO, &[A], u64::MAX, "endless");
        }
        let year = seconds(365 * 86_400);
        let mut now = year;
        for _ in 0..10_000 {
            links.start(now, &[A], 7, "tiny");
            now = next(&mut links).unwrap().0;
        }
        assert_eq!(now.nanos_since(year), 70_000);
    }
}

#[test]
fn an_even_shuffle_ends_at_one_instant() {
    let nodes = 60;
    let mut links = FairShare::new(vec![125e6; 2 * nodes as usize], true);
    for (from, to) in (0..nodes).flat_map(|from| (0..nodes).map(move |to| (from, to))) {
        links.start(Time::ZERO, &[LinkId(from), LinkId(nodes + to)], 25_000_000, ());
    }
    let (time, ended) = next(&mut links).unwrap();
    assert_eq!((time, ended.len()), (seconds(12), 3600));
}

#[test]
fn a_flow_that_would_outlast_the_clock_never_ends() {
    let mut links = FairShare::new(vec![1e-3], true);
    links.start(Time::ZERO, &[A], u64::MAX, ());
    assert_eq!(links.next_completion(), Some(Time::NEVER));
}
