//! The jobs of `snakemake --dag`, and which benchmark is whose.
//!
//! A label has the job's rule, and only those of its wildcards that no parent has too.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use cumulo_model::workflow::{Dag, DagBuilder, TaskId};
use cumulo_model::{IdVec, Problem};

use super::benchmark::{Benchmark, Job, Wildcards};
use crate::text::lines;
use crate::workflow::dot;
use crate::workflow::draft::Draft;
use crate::workflow::quirks::Quirk;
use crate::workflow::source::{Parsed, WorkflowText};

/// Each job copies its parents', so many would make the time grow faster than the file.
const MAX_WILDCARDS: usize = 100;

pub(super) struct Jobs {
    path: PathBuf,
    /// Its tasks go by the nodes' numbers.
    dag: Dag,
    labels: IdVec<TaskId, (String, Wildcards)>,
    rules: BTreeSet<String>,
    /// What the Snakefile printed before the graph.
    above: String,
}

/// The benchmarks of one rule that no job has taken yet. All have the same keys.
#[derive(Default)]
struct Untaken<'b> {
    keys: Vec<&'b String>,
    by_wildcards: BTreeMap<&'b Wildcards, &'b Benchmark>,
    by_number: BTreeMap<u64, &'b Wildcards>,
    is_matched: bool,
}

/// `align (lane=1, sample=A)`.
pub(super) fn name(rule: &str, wildcards: &Wildcards) -> String {
    let pairs: Vec<String> = wildcards.iter().map(|(key, value)| format!("{key}={value}")).collect();
    if pairs.is_empty() { rule.to_owned() } else { format!("{rule} ({})", pairs.join(", ")) }
}

impl Jobs {
    pub fn parse(source: WorkflowText) -> Parsed<Jobs> {
        let start = lines(source.text).find(|line| line.starts_with("digraph snakemake_dag"));
        let (above, rest) = source.text.split_at(start.map_or(0, |line| source.offset_of(line)));
        // Blank lines in its place keep the line numbers.
        let text = "\n".repeat(lines(above).count()) + rest;
        let source = WorkflowText::new(source.path, &text);
        let graph = dot::parse_with_labels(source)?;
        let mut labels = IdVec::default();
        for (id, node) in graph.nodes.entries() {
            let help = "give what `snakemake --dag` prints";
            let label = graph
                .labels
                .get(&id)
                .ok_or_else(|| source.problem(node.at, "this job has no label", help))?;
            let mut parts = label.split("\\n");
            let rule = parts.next().unwrap_or_default().to_owned();
            let pairs = parts.filter_map(|part| part.split_once(": "));
            labels.push((rule, pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()));
        }
        let after = graph.edges.iter().map(|edge| (edge.to, edge.from)).collect();
        let builder = DagBuilder { task_names: graph.names.into_names(), after, ..DagBuilder::default() };
        let dag = builder.build().map_err(|(job, problem)| source.place(graph.nodes[job].at, problem))?;
        let rules = labels.iter().map(|label: &(String, Wildcards)| label.0.clone()).collect();
        Ok(Jobs { path: source.path.to_owned(), dag, labels, rules, above: above.to_owned() })
    }

    pub fn may_have(&self, benchmark: &Benchmark) -> bool {
        benchmark.job.as_ref().is_some_and(|job| self.rules.contains(&job.rule))
    }

    /// Adds a task for each job, with its benchmark's demand.
    pub fn join(&self, benchmarks: &[Arc<Benchmark>], draft: &mut Draft) -> Parsed<()> {
        for line in lines(&self.above).filter(|line| !line.trim().is_empty()) {
            draft.quirks.note(Quirk::LineAboveGraph, || line.chars().take(40).collect());
        }
        let mut untaken = by_rule(benchmarks, draft)?;
        let mut wildcards = IdVec::filled(self.labels.len(), Wildcards::new());
        let mut taken = IdVec::filled(self.labels.len(), None);
        for &job in self.dag.topological_order() {
            wildcards[job] = self.inherited(job, &wildcards);
            if wildcards[job].len() > MAX_WILDCARDS {
                let message = format!("a job is over the limit of {MAX_WILDCARDS} wildcards");
                return Err(Problem::in_file(&self.path, None, message).into());
            }
            if let Some(rule) = untaken.get_mut(self.labels[job].0.as_str())
                && let Some(own) = self.own_wildcards(job, rule, &wildcards)
            {
                taken[job] = rule.by_wildcards.remove(&own);
                rule.is_matched |= taken[job].is_some();
                wildcards[job] = own;
            }
        }
        self.count_untaken(&untaken, draft)?;
        for (job, (rule, _)) in self.labels.entries() {
            super::add(&name(rule, &wildcards[job]), taken[job], draft)?;
            draft.declared.extend(self.dag.parents(job).iter().map(|&parent| (job, parent)));
        }
        Ok(())
    }

    /// The wildcards of its label, and those on which its parents agree.
    fn inherited(&self, job: TaskId, known: &IdVec<TaskId, Wildcards>) -> Wildcards {
        let mut agreed = BTreeMap::new();
        for (key, value) in self.dag.parents(job).iter().flat_map(|&parent| &known[parent]) {
            let entry = agreed.entry(key).or_insert(Some(value));
            *entry = entry.filter(|&first| first == value);
        }
        let agreed = agreed.into_iter().filter_map(|(key, value)| Some((key, value?)));
        agreed.chain(&self.labels[job].1).map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    /// The values of its rule's keys. Where its parents differ in one, the benchmarks may settle it.
    fn own_wildcards(
        &self,
        job: TaskId,
        rule: &Untaken,
        known: &IdVec<TaskId, Wildcards>,
    ) -> Option<Wildcards> {
        let settled = rule.keys.iter().map(|&key| Some((key.clone(), known[job].get(key)?.clone())));
        let own = settled.collect::<Option<Wildcards>>().or_else(|| {
            let numbered = *rule.by_number.get(&self.dag.task_names()[job].parse().ok()?)?;
            let is_possible = |(key, value): (&String, &String)| match known[job].get(key) {
                Some(own) => own == value,
                None => self.dag.parents(job).iter().any(|&parent| known[parent].get(key) == Some(value)),
            };
            numbered.iter().all(is_possible).then(|| numbered.clone())
        });
        own.or_else(|| self.only_fitting(job, rule, known))
    }

    /// The wildcards that one of its parents completes to those of a benchmark, if there is no other such way.
    /// Numbers are of no use where a cluster ran each job as the job 0 of a Snakemake of its own.
    fn only_fitting(
        &self,
        job: TaskId,
        rule: &Untaken,
        known: &IdVec<TaskId, Wildcards>,
    ) -> Option<Wildcards> {
        let completed = |&parent: &TaskId| -> Option<Wildcards> {
            let value = |key: &String| known[job].get(key).or(known[parent].get(key)).cloned();
            rule.keys.iter().map(|&key| Some((key.clone(), value(key)?))).collect()
        };
        let mut fitting: BTreeSet<Wildcards> = self.dag.parents(job).iter().filter_map(completed).collect();
        fitting.retain(|own| rule.by_wildcards.contains_key(own));
        if fitting.len() == 1 { fitting.pop_first() } else { None }
    }

    fn count_untaken(&self, untaken: &BTreeMap<&str, Untaken>, draft: &mut Draft) -> Parsed<()> {
        let unmatched = untaken.iter().find(|&(&name, rule)| !rule.is_matched && self.rules.contains(name));
        let message = match unmatched {
            Some((name, _)) => {
                format!("no job of the rule `{name}` has the wildcards of one of its benchmarks")
            }
            None if untaken.values().all(|rule| !rule.is_matched) => "no job has a benchmark".to_owned(),
            None => {
                for benchmark in untaken.values().flat_map(|rule| rule.by_wildcards.values()) {
                    draft
                        .quirks
                        .note(Quirk::StrayBenchmark, || super::within(draft.source.path, &benchmark.path));
                }
                return Ok(());
            }
        };
        let help = "give the `--dag` of the run that wrote the benchmarks, and not its `--rulegraph`";
        Err(Problem::in_file(&self.path, None, message).help(help).into())
    }
}

fn by_rule<'b>(
    benchmarks: &'b [Arc<Benchmark>],
    draft: &mut Draft,
) -> Parsed<BTreeMap<&'b str, Untaken<'b>>> {
    let mut rules = BTreeMap::<&str, Untaken>::new();
    for benchmark in benchmarks {
        let Some(Job { rule, wildcards, number }) = &benchmark.job else {
            let message =
                "this benchmark does not name its rule and wildcards, so no job of the graph can take it";
            let help =
                "run Snakemake with `--benchmark-extended`, or set `graph: none` for independent tasks";
            return Err(Problem::in_file(&benchmark.path, None, message).help(help).into());
        };
        let rule = rules.entry(rule).or_default();
        rule.keys = wildcards.keys().collect();
        rule.by_number.extend(number.map(|number| (number, wildcards)));
        if let Some(other) = rule.by_wildcards.insert(wildcards, benchmark) {
            draft.quirks.note(Quirk::StrayBenchmark, || super::within(draft.source.path, &other.path));
        }
    }
    Ok(rules)
}
