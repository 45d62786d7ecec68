use super::*;

pub(super) const GRAPH: &str = r#"// Edges may come before their nodes.
digraph "G" {
  root -> 1 [size ="2e2"]
  1 [size="3e9", alpha="0.2"] 2 [size=1.5e+9]
  1->2 [size="-1."]; root->2 [size="1.000000e-12"]
  2->end /* no size */
}"#;

#[test]
fn nodes_are_work_and_edges_are_data_or_order() {
    let file = parse(GRAPH);
    assert_eq!(
        outline(&file),
        [
            "root 0 () > root->1=200 root->2=0",
            "1 3 (root) root->1=200 >",
            "2 1.5 (root 1) root->2=0 >",
            "end 0 (2) >"
        ]
    );
    assert_eq!(counted(&file), ["nodes without a size: 2", "dependencies without data: 2"]);
    assert_eq!(file.missing_runtimes, 0);
}

#[test]
fn the_flop_rate_sets_the_runtime() {
    let options = ReadOptions { flop_rate: "500 Mflop/s".parse().ok(), ..ReadOptions::default() };
    assert_eq!(parse_with(GRAPH, &options).unwrap().workflow.total_runtime().seconds(), 9.0);
}

#[test]
fn a_graph_without_any_work_needs_a_default_runtime() {
    assert_eq!(parse("digraph { a -> b }").missing_runtimes, 2);
}

#[test]
fn defaults_hold_within_their_subgraph_for_what_comes_after_them() {
    let file = parse(
        "DiGraph { size=\"7,7\"; graph [size=\"8,8\"]; a; node [size=1e9]
           subgraph s { node [size=2e9]; edge [size=5]; a -> b } b -> c }",
    );
    assert_eq!(outline(&file), ["a 0 () > a->b=5", "b 2 (a) a->b=5 >", "c 1 (b) >"]);
}

#[test]
fn chains_subgraphs_ports_and_every_kind_of_name_are_read() {
    let file = parse(
        "# a line of a preprocessor\ndigraph { 任务:out:s -> {b; \"c\" + \"\\\"d\" b} -> <<i>e</i>>, \"node\" [size=1][x=y] }",
    );
    let lines = outline(&file);
    assert_eq!(lines[0], "任务 0 () > 任务->b=1 任务->c\"d=1");
    assert_eq!(lines[3], "<i>e</i> 0 (b c\"d) b-><i>e</i>=1 c\"d-><i>e</i>=1 >");
    assert_eq!((lines.len(), file.workflow.dag.dependencies()), (5, 6));
}

#[test]
fn a_repeated_edge_is_more_data_unless_the_graph_is_strict() {
    let text = "digraph { a -> b [size=1]; a -> b [size=2] }";
    assert_eq!(outline(&parse(text))[1], "b 0 (a) a->b=1 a->b#2=2 >");
    assert_eq!(outline(&parse(&format!("strict {text}")))[1], "b 0 (a) a->b=2 >");
}

/// Graphviz reads each of these graphs in the same way.
#[test]
fn a_subgraph_that_is_named_again_keeps_its_nodes_and_defaults() {
    let lines = |body: &str| outline(&parse(&format!("digraph {{ {body} }}")));
    assert_eq!(
        lines("subgraph s {a b} subgraph t {c} subgraph s {} -> subgraph t {d}"),
        ["a 0 () >", "b 0 () >", "c 0 (a b) >", "d 0 (a b) >"]
    );
    assert_eq!(lines("subgraph outer {subgraph s {a}} subgraph s {} -> b")[1], "b 0 () >");
    assert_eq!(
        lines(
            "subgraph s {node [size=2e9] a} node [size=7e9] subgraph s {b} subgraph t {c} node [size=9e9] subgraph t {d}"
        ),
        ["a 2 () >", "b 2 () >", "c 7 () >", "d 9 () >"]
    );
}

#[test]
fn an_empty_size_is_none_whatever_the_default() {
    let file = parse(r#"digraph { node [size=1e9]; edge [size=5]; a -> b [size=""]; b -> c; c [size=""] }"#);
    assert_eq!(outline(&file), ["a 1 () >", "b 1 (a) > b->c=5", "c 0 (b) b->c=5 >"]);
    let strict = parse(
        r#"strict digraph { a -> b [size=1]; a -> b [size=""]; b -> c [size=2]; edge [size=9]; b -> c }"#,
    );
    assert_eq!(outline(&strict)[1], "b 0 (a) > b->c=2");
}

#[test]
fn faults_are_placed_and_named() {
    assert_refused("digraph {\n a -> b -> c -> b }", ":2:7", "cycle: b -> c -> b");
    assert_refused("digraph {\n a -> a [size=1] }", ":2:2", "cycle: a -> a");
    assert_refused("graph { a -- b }", ":1:1", "no direction");
    assert_refused("digraph { a -- b }", ":1:13", "found `-- b }`");
    assert_refused("digraph { step-1 -> b }", ":1:11", "quotes");
    assert_refused("digraph { a [size=\"5 GB\"] }", ":1:19", "without a unit");
    assert_refused("digraph { a [size=1,5] }", ":1:19", "decimals with a point");
    assert_refused("digraph { a → b }", ":1:13", "`→` is not a sign of DOT");
    assert_refused("digraph { a -> “b” }", ":1:16", "in ASCII");
    assert_refused("digraph { a；b }", ":1:12", "in ASCII");
    assert_refused("digraph { \"a }", ":1:11", "never closed");
    assert_refused("digraph { a -> b", ":1:17", "the file ends");
    assert_refused("digraph { a } digraph { b }", ":1:15", "the end of the file");
    let side = |prefix| Vec::from_iter((0..7100).map(|number| format!("{prefix}{number}"))).join(" ");
    assert_refused(
        &format!("digraph {{ {{{}}} -> {{{}}} }}", side("a"), side("b")),
        ":1:11",
        "limit of 16000000",
    );
}
