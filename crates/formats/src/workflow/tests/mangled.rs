use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;

/// `sample` with a few stretches replaced by characters that mean something to one of the parsers.
fn mangled(sample: &'static str) -> impl Strategy<Value = String> {
    let pieces = select(vec![
        "", "", "\"", "\\", "{", "}", "[", "]", "<", ">", "/", ",", ":", "=", "-", "->", "+", "&", "/*",
        "\n", "\0", "é", "\u{a0}", "😀", "null", "a", "9", "\t", "|", "'", "(", "])", "end\n", "e999",
        "\\ud800",
    ]);
    prop::collection::vec((any::<Index>(), 0..12_usize, pieces), 1..4).prop_map(move |edits| {
        let mut text = sample.to_owned();
        for (at, length, piece) in edits {
            let start = text.floor_char_boundary(at.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + length * length / 10), piece);
        }
        text
    })
}

/// Whether a task is a job's second node, or a later one.
fn is_further_node(name: &str, file: &WorkflowFile) -> bool {
    let first = |(job, _): (&str, &str)| format!("{job}/0");
    name.rsplit_once('/').map(first).is_some_and(|first| {
        first != name && file.workflow.dag.task_names().iter().any(|other| other == first)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn every_reader_gives_a_whole_graph_or_a_problem_in_the_file(
        text in prop_oneof![mangled(wfformat::CURRENT), mangled(dax::VERSION_3), mangled(dot::GRAPH)],
    ) {
        match parse_with(&text, &ReadOptions::default()) {
            Ok(file) => prop_assert_eq!(file.workflow.dag.topological_order().len(), outline(&file).len()),
            Err(problem) => prop_assert!(problem.to_string().starts_with("data/w:")),
        }
    }

    #[test]
    fn no_row_of_a_record_is_lost_without_a_count(
        text in prop_oneof![mangled(nextflow::TRACE), mangled(slurm::ACCOUNT)],
    ) {
        match parse_with(&text, &ReadOptions::default()) {
            Ok(file) => {
                let left_out = file.warnings.iter().filter(|warning| warning.contains("; they are left out"));
                let count = |warning: &String| warning.split([':', '(']).nth(2).unwrap().trim().parse::<usize>().unwrap();
                let jobs = file.workflow.dag.task_names().iter().filter(|name| !is_further_node(name, &file));
                let rows = text.lines().filter(|line| !line.trim_matches([' ', '\t', '|']).is_empty()).count() - 1;
                prop_assert_eq!(jobs.count() + left_out.map(count).sum::<usize>(), rows);
            }
            Err(problem) => prop_assert!(problem.to_string().starts_with("data/w:")),
        }
    }

    #[test]
    fn a_record_and_its_graph_give_a_whole_workflow_or_a_problem_in_a_file(
        files in prop_oneof![
            (Just("w"), mangled(nextflow::TRACE), Just(nextflow::DOT.to_owned())),
            (Just("w"), Just(nextflow::TRACE.to_owned()), prop_oneof![
                mangled(nextflow::DOT), mangled(nextflow::MERMAID), mangled(nextflow::CYTOSCAPE),
            ]),
            (Just("w/a"), prop_oneof![mangled(snakemake::ALIGN), mangled(snakemake::PAIR)], Just(snakemake::GRAPH.to_owned())),
            (Just("w/a"), Just(snakemake::ALIGN.to_owned()), mangled(snakemake::GRAPH)),
        ],
    ) {
        match load_among(&[(files.0, &files.1), ("g", &files.2)], "w", Some("g")) {
            Ok(file) => prop_assert_eq!(file.workflow.dag.topological_order().len(), outline(&file).len()),
            Err(problem) => prop_assert!(matches!(problem.origin, cumulo_model::Origin::File(..)), "{problem}"),
        }
    }

    #[test]
    fn whatever_serde_json_reads_is_read_as_it_does(text in mangled(wfformat::CURRENT)) {
        let ours = parse_with(&text, &ReadOptions::default());
        match serde_json::from_str::<Value>(&text) {
            Ok(value) => {
                let twin = parse_with(&value.to_string(), &ReadOptions::default());
                prop_assert_eq!(ours.ok().as_ref().map(outline), twin.ok().as_ref().map(outline));
            }
            // Only the spelling of numbers is freer here.
            Err(error) => prop_assert!(ours.is_err() || error.to_string().contains("number") || text.contains('+'), "{error}"),
        }
    }

    #[test]
    fn any_name_survives_json(name in "(?s).{0,24}|[a\"\\\\]{0,24}") {
        let text = json!({"workflow": {"tasks": [{"name": name}]}}).to_string();
        let file = parse(&text);
        prop_assert_eq!(file.workflow.dag.task_names().iter().next(), Some(name.as_str()));
    }
}
