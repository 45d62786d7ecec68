//! The sentence or two that a run's page opens with.

use cumulo_lab::explain::{Explanation, Part};
use cumulo_model::metric::{Metric, cloud, index, mapreduce, tenants, workflows};
use cumulo_model::outcome::Outcome;
use cumulo_model::units::{Duration, Money, percent};

use crate::explanation;
use crate::units::{counted, listed};

fn count(outcome: &Outcome, metric: &Metric) -> Option<usize> {
    outcome.metrics.value(metric).map(|count| count as usize)
}

/// Whether the run is only a service, which is judged by its latency and not by when it ends.
pub(super) fn is_service(outcome: &Outcome) -> bool {
    let batches = [&workflows::TASKS_COMPLETED, &mapreduce::JOBS_SUBMITTED];
    count(outcome, &tenants::QUERIES_SUBMITTED).is_some()
        && outcome.summary.hybrid.is_none()
        && batches.iter().all(|metric| count(outcome, metric).is_none())
}

/// "completed 5 tasks and 2 MapReduce jobs in 141 s".
fn completion(outcome: &Outcome) -> Option<String> {
    let kinds = [
        (&workflows::TASKS_COMPLETED, "task"),
        (&mapreduce::JOBS_COMPLETED, "MapReduce job"),
        (&index::OPERATIONS_COMPLETED, "index operation"),
    ];
    let work: Vec<String> =
        kinds.iter().filter_map(|(metric, noun)| Some(counted(count(outcome, metric)?, noun))).collect();
    let makespan = Duration::from_seconds(outcome.metrics.value(&cloud::MAKESPAN)?);
    Some(if work.is_empty() {
        format!("took {makespan}")
    } else {
        format!("completed {} in {makespan}", listed(work.into_iter()))
    })
}

/// "answered 99% of its queries within 200 ms", and what became of the rest and of the SLAs.
fn service(outcome: &Outcome) -> Option<String> {
    let submitted = count(outcome, &tenants::QUERIES_SUBMITTED)?;
    let completed = count(outcome, &tenants::QUERIES_COMPLETED)?;
    let mut text = format!("answered {completed} of {submitted} queries");
    if let Some(p99) = outcome.metrics.value(&tenants::LATENCY_P99) {
        text += &format!(", 99% of those within {}", Duration::from_seconds(p99));
    }
    if let Some(promised @ 1..) = count(outcome, &tenants::TENANTS_WITH_SLA) {
        let met = count(outcome, &tenants::TENANTS_MEETING_SLA)?;
        text += &format!(", and met the SLA of {met} of {}", counted(promised, "tenant"));
    }
    Some(text)
}

fn cost(outcome: &Outcome) -> Option<String> {
    let monthly = outcome.metrics.value(&tenants::COST_PER_MONTH).filter(|_| is_service(outcome));
    match (monthly, outcome.metrics.value(&cloud::COST)?) {
        (Some(dollars), _) if dollars > 0.0 => Some(format!("{} a month", Money(dollars))),
        (_, dollars) => (dollars > 0.0).then(|| Money(dollars).to_string()),
    }
}

/// The change that helps most or, failing that, what most of the time went on.
fn cause(explanation: &Explanation) -> Option<String> {
    if let Some(help) = explanation::best_help(explanation) {
        return Some(format!("At the same prices, what would help most is {help}."));
    }
    let split = explanation.split()?;
    let all: Duration = split.iter().map(|part| part.1).sum();
    let (part, time) = split.into_iter().max_by_key(|part| part.1).filter(|part| part.1 > Duration::ZERO)?;
    let label = if part == Part::Scheduled { "waiting for work to be due" } else { part.label() };
    Some(format!("The largest part of that time is {label} ({}).", percent(time.seconds() / all.seconds())))
}

pub(super) fn sentences(outcome: &Outcome, explanation: &Explanation) -> String {
    let service = service(outcome);
    let cost = cost(outcome);
    let (first, second) = if is_service(outcome) {
        (service.unwrap_or_default(), cost.map(|cost| format!("It costs {cost}.")))
    } else {
        let cost = cost.map(|cost| format!(", for {cost}")).unwrap_or_default();
        let second = service.map(|service| format!("It {service}.")).or_else(|| cause(explanation));
        (completion(outcome).unwrap_or_default() + &cost, second)
    };
    match outcome.unfinished.first() {
        Some(reason) => format!("This run left work unfinished: {reason}. It {first}."),
        None => format!("This run {first}. {}", second.unwrap_or_default()).trim_end().to_owned(),
    }
}
