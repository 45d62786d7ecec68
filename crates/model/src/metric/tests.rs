use super::*;

#[test]
fn every_name_leads_back_to_its_metric_and_ends_in_its_unit() {
    for metric in all() {
        assert_eq!(lookup(metric.name), Some((metric, None)));
        assert_eq!(unlisted::meaning(metric.name).unit, metric.unit, "{}", metric.name);
        let owners: &[&str] = match metric.scope {
            Scope::Workflow | Scope::Tenant => &["acme", "a.b", "a.split", "index", "é"],
            Scope::JobSize => &["small"],
            Scope::Run | Scope::Index => &[],
        };
        for &owner in owners {
            assert_eq!(lookup(&metric.name_for(Some(owner))), Some((metric, Some(owner))));
        }
    }
}

#[test]
fn only_a_metric_with_owners_is_found_under_one() {
    for name in ["tenant.a.makespan_s", "mapreduce.small.maps", "tenant.latency_mean_s", "tenant.", ""] {
        assert_eq!(lookup(name), None, "{name}");
    }
}

#[test]
fn an_owner_shows_in_the_label_and_has_its_own_losses() {
    let tail = Meaning::of("tenant.a.b.latency_p99_s");
    assert_eq!(tail.label(), "tenant a.b latency p99");
    assert_eq!(tail.queries.counts(), ["tenant.a.b.queries_submitted", "tenant.a.b.queries_completed"]);
    assert_eq!(Meaning::of("mapreduce.small.job_time_mean_s").label(), "MapReduce small job time mean");
    assert_eq!(Meaning::of("index.latency_p99_s").queries.counts()[0], "index.operations_submitted");
}

#[test]
fn an_unlisted_name_is_read_by_the_conventions() {
    let tail = Meaning::of("tenant.completed.wait_p95_s");
    assert_eq!(
        (tail.unit, tail.better, tail.loss),
        (Unit::Seconds, Better::Lower, Loss::Omitted { allowed: 0.05 })
    );
    assert_eq!(tail.queries.counts()[0], "tenant.completed.queries_submitted");
    let hits = Meaning::of("cache.local_share");
    assert_eq!((hits.unit, hits.better, hits.loss), (Unit::Share, Better::Higher, Loss::Unrelated));
    assert_eq!(hits.label(), "cache local share");
}

#[test]
fn an_amount_is_read_in_the_unit_of_its_metric() {
    let read = |name, text| Meaning::of(name).unit.read(text);
    for (name, text, amount) in [
        ("latency_p99_s", "200 ms", 0.2),
        ("wan_bytes", "2 kB", 2000.0),
        ("cost_usd", "$2", 2.0),
        ("throughput_per_s", "8/s", 8.0),
        ("energy_j", "3 kJ", 3000.0),
        ("utilization", "50%", 0.5),
    ] {
        assert_eq!(read(name, text), Ok(amount));
        assert!(read(name, "1 Gbps").is_err() && read("events", text).is_err());
    }
}
