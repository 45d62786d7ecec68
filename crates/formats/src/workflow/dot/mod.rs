//! DOT as SimGrid and DAGGEN use it: a node's `size` is its work in flop, and an edge's is its bytes.

mod parser;
mod scope;
mod tokens;

use cumulo_model::Problem;
use rustc_hash::FxHashMap;

use super::draft::{Demand, Draft, Link};
use super::quirks::Quirk;
use super::source::{MAX_FILES, Parsed, WorkflowText};
use super::{nextflow, snakemake};
use parser::Edge;
pub(super) use parser::{Graph, Shape};

/// The graph that another tool drew, whose labels say what its nodes are.
pub(super) fn parse_with_labels(source: WorkflowText) -> Parsed<Graph> {
    parser::parse(source, true)
}

pub(super) fn read(draft: &mut Draft) -> Parsed<()> {
    let mut graph = parser::parse(draft.source, false)?;
    let problem = |(message, help)| Problem::in_file(draft.source.path, None, message).help(help);
    if nextflow::is_dot_graph(&graph) {
        return Err(problem(nextflow::GRAPH_ALONE).into());
    } else if graph.title.as_deref() == Some("snakemake_dag")
        && draft.options.default_runtime.is_none()
        && graph.nodes.iter().all(|node| node.size.is_none())
    {
        draft.obstacle = Some(problem(snakemake::GRAPH_ALONE));
    }
    if graph.strict {
        merge_repeated_edges(&mut graph);
    }
    add_tasks(&graph, draft)?;
    add_edges(&graph, draft)
}

/// In a strict graph a later edge restates an earlier one, so the last size that is stated counts.
fn merge_repeated_edges(graph: &mut Graph) {
    let mut positions = FxHashMap::default();
    for edge in std::mem::take(&mut graph.edges) {
        let position = *positions.entry((edge.from, edge.to)).or_insert(graph.edges.len());
        if position == graph.edges.len() {
            graph.edges.push(edge);
        } else if edge.is_stated {
            graph.edges[position] = edge;
        }
    }
}

fn add_tasks(graph: &Graph, draft: &mut Draft) -> Parsed<()> {
    let rate = draft.options.flop_rate.unwrap_or_default();
    // Among nodes with work, one without is a mere start or end. In a graph with none, the work is unknown.
    let sizeless_is_idle =
        draft.options.default_runtime.is_none() && graph.nodes.iter().any(|node| node.size.is_some());
    for (node, name) in graph.nodes.iter().zip(graph.names.names().iter()) {
        let task = draft.add_task(name, node.at)?;
        let mut runtime = node.size.map(|flop| rate.seconds_for(flop));
        if runtime.is_none() && sizeless_is_idle {
            draft.note(Quirk::NodeWithoutWork, task);
            runtime = Some(0.0);
        }
        draft.record(task, Demand { runtime, ..Demand::default() }, node.at)?;
    }
    Ok(())
}

/// Each edge with a size becomes a dataset `FROM->TO`. A repeated one is `FROM->TO#2`.
fn add_edges(graph: &Graph, draft: &mut Draft) -> Parsed<()> {
    let names = graph.names.names();
    let sized = || graph.edges.iter().filter(|edge| edge.size > 0.0 && edge.from != edge.to);
    draft.source.limit(0, sized().count(), MAX_FILES, "edges with a size")?;
    draft.declared = graph.edges.iter().map(|edge| (edge.to, edge.from)).collect();
    let mut parallel = FxHashMap::<_, u32>::default();
    for &Edge { at, from, to, size, .. } in sized() {
        let name = match *parallel.entry((from, to)).and_modify(|count| *count += 1).or_insert(1) {
            1 => format!("{}->{}", &names[from], &names[to]),
            count => format!("{}->{}#{count}", &names[from], &names[to]),
        };
        draft.files.link(from, Link::Output, &name, Some(size), at as usize)?;
        draft.files.link(to, Link::Input, &name, None, at as usize)?;
    }
    Ok(())
}
