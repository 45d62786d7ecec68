//! The graph of a Nextflow pipeline: DOT, Mermaid, or the pages of Cytoscape that older versions write.

use std::collections::{BTreeMap, BTreeSet};

use cumulo_model::workflow::TaskId;
use cumulo_model::{Id, Interner, Problem};

use crate::text::lines;
use crate::workflow::dot::{self, Shape};
use crate::workflow::source::{DEEPEST, Parsed, WorkflowText};

// Each process searches the graph, and the largest pipelines have a tenth of this.
const MAX_NODES: usize = 20_000;
const MAX_EDGES: usize = 50_000;

/// Mermaid draws these like processes under `dag.verbose`.
const OPERATORS: &str = "branch buffer collate collect collectFile combine concat count countFasta countFastq \
    countJson countLines cross distinct dump filter first flatMap flatten groupTuple ifEmpty join last map max \
    merge min mix multiMap randomSample reduce set splitCsv splitFasta splitFastq splitJson splitText subscribe \
    sum take tap toInteger toList toSortedList transpose unique until view";

#[derive(Default)]
struct Node {
    /// Its full name, if it may be a process.
    name: Option<String>,
    /// Whether it is one even if the trace has no task of that name.
    is_process: bool,
    sources: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Graph {
    ids: Interner<TaskId>,
    nodes: Vec<Node>,
    edges: usize,
    /// Whether neighbouring operators were drawn as one node, which joins paths that the pipeline keeps apart.
    has_merged_operators: bool,
}

/// The number of a node such as `p12` or `v3`. Nextflow numbers them as the script makes them.
fn number(id: &str) -> Option<u32> {
    id.strip_prefix(['p', 'v'])?.parse().ok()
}

/// Whether this DOT is what Nextflow writes.
pub(in crate::workflow) fn is_dot_graph(graph: &dot::Graph) -> bool {
    graph.nodes.iter().any(|node| node.shape == Shape::Point)
        && graph.nodes.iter().all(|node| node.size.is_none())
        && graph.names.names().iter().all(|name| number(name).is_some())
}

pub(super) fn parse(source: WorkflowText) -> Parsed<Graph> {
    let mut graph = Graph::default();
    let starts = |word| lines(source.text).any(|line| line.trim_start().starts_with(word));
    if starts("flowchart ") {
        graph.read_mermaid(source)?;
    } else if starts("{ data: { id: ") {
        graph.read_cytoscape(source)?;
    } else if source.text.contains("digraph") {
        graph.read_dot(source)?;
    }
    if graph.names().next().is_none() {
        let problem = Problem::in_file(source.path, None, "this is not the graph of a Nextflow pipeline");
        return Err(problem.help("give the `.dot`, `.mmd` or `.html` file that `-with-dag` writes").into());
    }
    Ok(graph)
}

impl Graph {
    fn node(&mut self, id: &str) -> usize {
        let (node, is_new) = self.ids.intern(id);
        if is_new {
            self.nodes.push(Node::default());
        }
        node.index()
    }

    fn name(&mut self, id: &str, name: String, is_process: bool) {
        let node = self.node(id);
        self.nodes[node].name = Some(name);
        self.nodes[node].is_process = is_process;
    }

    fn join(&mut self, from: &str, to: &str) {
        let from = self.node(from);
        let to = self.node(to);
        self.nodes[to].sources.push(from);
        self.edges += 1;
    }

    fn check_size(&self, source: WorkflowText, at: usize) -> Parsed<()> {
        source.limit(at, self.nodes.len(), MAX_NODES, "nodes")?;
        source.limit(at, self.edges, MAX_EDGES, "edges")
    }

    fn read_dot(&mut self, source: WorkflowText) -> Parsed<()> {
        let graph = dot::parse_with_labels(source)?;
        let ids = graph.names.names();
        for (node, label) in &graph.labels {
            if graph.nodes[*node].shape == Shape::Unstated && !label.is_empty() {
                self.name(&ids[*node], label.clone(), true);
            }
        }
        for edge in &graph.edges {
            self.join(&ids[edge.from], &ids[edge.to]);
            self.check_size(source, edge.at as usize)?;
        }
        self.check_size(source, 0)
    }

    fn read_cytoscape(&mut self, source: WorkflowText) -> Parsed<()> {
        for line in lines(source.text).filter(|line| line.trim_start().starts_with("{ data: {")) {
            let field = |key: &str| Some(line.split_once(key)?.1.split_once('\'')?.0);
            let at = source.offset_of(line);
            match (field(" id: '"), field(" source: '").zip(field(" target: '"))) {
                (_, Some((from, to))) => self.join(from, to),
                (Some(id), None) if field("classes: '") == Some("PROCESS") => {
                    self.name(id, field(" label: '").unwrap_or_default().to_owned(), true);
                }
                (Some(_), None) => {}
                (None, None) => return Err(source.expected(at, "a node or an edge")),
            }
            self.check_size(source, at)?;
        }
        Ok(())
    }

    fn read_mermaid(&mut self, source: WorkflowText) -> Parsed<()> {
        let mut scopes = Vec::new();
        let body = lines(source.text).map(str::trim).skip_while(|line| !line.starts_with("flowchart "));
        for line in body.skip(1).take_while(|line| !line.starts_with(['<', '`'])) {
            let at = source.offset_of(line);
            let (id, shape) = line.split_at(line.find(|next: char| !is_in_id(next)).unwrap_or(line.len()));
            if let Some(title) = line.strip_prefix("subgraph ") {
                let title = title.rsplit_once('[').map_or(title, |(_, short)| short);
                scopes.push(title.trim_matches(['"', ']', ' ']));
                if scopes.len() > DEEPEST {
                    return Err(source.too_deep(at));
                }
            } else if line == "end" {
                scopes.pop().ok_or_else(|| source.expected(at, "a `subgraph` before this"))?;
            } else if shape.trim_start().starts_with("--") {
                self.read_mermaid_edges(line).ok_or_else(|| source.expected(at, "an edge"))?;
            } else if shape.starts_with(['(', '[']) && shape.ends_with([')', ']']) {
                self.read_mermaid_node(id, shape, &scopes);
            } else if number(id).is_some() {
                return Err(source.expected(at, "a node or an edge"));
            }
            self.check_size(source, at)?;
        }
        Ok(())
    }

    /// Until 23.04 ids start with `p`, and a process is square. Since then it is rounded, as operators were.
    fn read_mermaid_node(&mut self, id: &str, shape: &str, scopes: &[&str]) {
        let is_old = id.starts_with('p');
        let label = shape.trim_matches(['(', ')', '[', ']', '"']);
        let is_process = if shape.starts_with("([") {
            !is_old && !OPERATORS.split(' ').any(|operator| operator == label)
        } else if shape.starts_with('[') && is_old {
            true
        } else {
            self.has_merged_operators |= !is_old && shape.starts_with("((");
            return;
        };
        self.name(id, [scopes, &[label]].concat().join(":"), is_process);
    }

    /// `a --> b`, `a -->|label| b`, or a chain of them.
    fn read_mermaid_edges(&mut self, line: &str) -> Option<()> {
        let line = line.replace("--&gt;", "-->");
        let ends = line.split("-->").map(|part| part.rsplit('|').next().unwrap_or(part).trim());
        let ends: Vec<&str> = ends.collect();
        if ends.len() < 2 || ends.iter().any(|id| id.is_empty() || !id.chars().all(is_in_id)) {
            return None;
        }
        for pair in ends.windows(2) {
            self.join(pair[0], pair[1]);
        }
        Some(())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.nodes.iter().filter_map(|node| node.name.as_deref())
    }

    /// For each of the `traced` processes that is here, those of them that reach it through operators alone.
    pub fn feeders<'n>(&self, traced: &BTreeSet<&'n str>) -> BTreeMap<&'n str, Vec<&'n str>> {
        let traced_as = |node: &Node| traced.get(node.name.as_deref()?).copied();
        let traced_as: Vec<Option<&str>> = self.nodes.iter().map(traced_as).collect();
        let numbers: Vec<Option<u32>> = self.ids.names().iter().map(number).collect();
        let mut feeders = BTreeMap::<&str, Vec<&str>>::new();
        let mut seen_by = vec![usize::MAX; self.nodes.len()];
        for (own, process) in traced_as.iter().enumerate().filter_map(|(at, name)| Some((at, (*name)?))) {
            let found = feeders.entry(process).or_default();
            let mut open = self.nodes[own].sources.clone();
            while let Some(node) = open.pop() {
                if std::mem::replace(&mut seen_by[node], own) == own {
                    continue;
                }
                // No process feeds one that the script made before it.
                let is_false_path = self.has_merged_operators
                    && numbers[own].is_some_and(|own| numbers[node] >= Some(own))
                    && !self.nodes[own].sources.contains(&node);
                match traced_as[node] {
                    Some(feeder) if !is_false_path => found.push(feeder),
                    None if !self.nodes[node].is_process => open.extend(&self.nodes[node].sources),
                    _ => {}
                }
            }
            found.sort_unstable();
            found.dedup();
        }
        feeders
    }
}

fn is_in_id(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}
