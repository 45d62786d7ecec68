//! The DOT grammar, keeping of all attributes only `size`, and a node's `shape` and `label`.
//!
//! `graphviz-rust` is not used because it recurses without a limit, keeps no positions for later errors and
//! takes no unquoted name beyond ASCII.

use std::collections::BTreeMap;
use std::ops::Range;

use cumulo_model::workflow::TaskId;
use cumulo_model::{IdVec, Interner};

use super::scope::{Defaults, Named, Scope, Size};
use super::tokens::{Token, Tokens};
use crate::text::{NO_COMMAS, may_be_one_number};
use crate::workflow::source::{DEEPEST, MAX_DEPENDENCIES, MAX_TASKS, Parsed, WorkflowText};

pub(in crate::workflow) struct Node {
    pub at: usize,
    pub size: Option<f64>,
    pub shape: Shape,
}

/// The shape that a node's own statements give it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::workflow) enum Shape {
    #[default]
    Unstated,
    Point,
    Other,
}

/// What the brackets of one statement say.
#[derive(Default)]
struct Stated {
    size: Size,
    shape: Shape,
    label: Option<String>,
}

pub(in crate::workflow) struct Edge {
    pub at: u32,
    pub from: TaskId,
    pub to: TaskId,
    /// 0 where the file gives none.
    pub size: f64,
    /// Whether its own statement gives the size, and not a default.
    pub is_stated: bool,
}

/// Nodes in the order of their first mention, and edges in file order.
#[derive(Default)]
pub(in crate::workflow) struct Graph {
    pub title: Option<String>,
    pub strict: bool,
    pub names: Interner<TaskId>,
    pub nodes: IdVec<TaskId, Node>,
    pub edges: Vec<Edge>,
    /// Only if they were asked for.
    pub labels: BTreeMap<TaskId, String>,
}

/// An end of an edge.
enum End {
    /// A range of the statement's mentions.
    Nodes(Range<usize>),
    /// The id of a named subgraph.
    Subgraph(usize),
}

struct Parser<'a> {
    source: WorkflowText<'a>,
    tokens: Tokens<'a>,
    graph: Graph,
    /// The nodes that the outermost statement has named so far.
    mentions: Vec<TaskId>,
    /// The ids of named subgraphs. As in Graphviz, a name holds within the subgraph round it.
    ids: BTreeMap<(usize, String), usize>,
    named: BTreeMap<usize, Named>,
    last_id: usize,
    keeps_labels: bool,
}

pub(super) fn parse(source: WorkflowText, keeps_labels: bool) -> Parsed<Graph> {
    let mut tokens = Tokens::new(source)?;
    let strict = tokens.keyword("strict")?;
    let at = tokens.at;
    if tokens.keyword("graph")? {
        return Err(source.problem(at, "the graph's edges have no direction", "write `digraph`, and `->`"));
    } else if !tokens.keyword("digraph")? {
        let help = "it starts with `{` for WfFormat, `<` for DAX, `digraph` for DOT, or with the header of a \
                    Nextflow trace, a Snakemake benchmark or `sacct -P`";
        return Err(source.problem(at, "this is not a workflow file", help));
    }
    let mut parser = Parser {
        source,
        tokens,
        graph: Graph { strict, ..Graph::default() },
        mentions: Vec::new(),
        ids: BTreeMap::new(),
        named: BTreeMap::new(),
        last_id: 0,
        keeps_labels,
    };
    parser.graph.title = parser.name()?;
    parser.body(Scope::default(), Defaults::default())?;
    if parser.tokens.next == Token::End {
        Ok(parser.graph)
    } else {
        Err(source.expected(parser.tokens.at, "the end of the file"))
    }
}

impl Parser<'_> {
    /// The name before a graph's or a subgraph's brace, if there is one.
    fn name(&mut self) -> Parsed<Option<String>> {
        if self.tokens.next == Token::Mark('{') {
            return Ok(None);
        }
        Ok(Some(self.tokens.text("`{`")?.into_owned()))
    }

    /// Statements in braces. Returns the defaults that they and those of `own` have set.
    fn body(&mut self, mut scope: Scope, mut own: Defaults) -> Parsed<Defaults> {
        scope.depth += 1;
        if scope.depth > DEEPEST {
            return Err(self.source.too_deep(self.tokens.at));
        }
        self.tokens.expect('{')?;
        while !self.tokens.mark('}')? {
            if scope.depth == 1 {
                self.mentions.clear();
            }
            if self.tokens.keyword("node")? {
                own.node = self.stated()?.size.or(own.node);
            } else if self.tokens.keyword("edge")? {
                own.edge = self.stated()?.size.or(own.edge);
            } else if self.tokens.keyword("graph")? {
                self.attributes(|_, _, _| Ok(()))?;
            } else if !self.tokens.mark(';')? {
                self.statement(Scope { defaults: own.or(scope.defaults), ..scope })?;
            }
        }
        Ok(own)
    }

    /// Nodes, a subgraph, a chain of edges, or a setting of the graph.
    fn statement(&mut self, scope: Scope) -> Parsed<()> {
        let at = self.tokens.at;
        let first = self.mentions.len();
        let subgraph = self.subgraph(scope)?;
        let is_subgraph = subgraph.is_some();
        if !is_subgraph {
            let name = self.tokens.text("a node, an edge or `}`")?;
            if self.tokens.mark('=')? {
                return self.tokens.text("a value").map(drop);
            }
            self.nodes(&name, at, scope)?;
        }
        let mut ends = vec![subgraph.unwrap_or(End::Nodes(first..self.mentions.len()))];
        while self.tokens.take(&Token::Arrow)? {
            ends.push(self.head(scope)?);
        }
        let Stated { size, shape, label } = self.stated()?;
        if ends.len() == 1 && !is_subgraph {
            for &node in &self.mentions[first..] {
                if let Size::Stated(size) = size {
                    self.graph.nodes[node].size = size;
                }
                if shape != Shape::Unstated {
                    self.graph.nodes[node].shape = shape;
                }
            }
            // Neither tool labels several nodes at once, and a copy for each could fill the memory.
            self.graph.labels.extend(label.map(|label| (self.mentions[first], label)));
        }
        ends.windows(2).try_for_each(|pair| self.join(&pair[0], &pair[1], size, scope, at))
    }

    /// What follows an arrow.
    fn head(&mut self, scope: Scope) -> Parsed<End> {
        if let Some(subgraph) = self.subgraph(scope)? {
            return Ok(subgraph);
        }
        let at = self.tokens.at;
        let first = self.mentions.len();
        let name = self.tokens.text("a node after `->`")?;
        self.nodes(&name, at, scope)?;
        Ok(End::Nodes(first..self.mentions.len()))
    }

    /// Takes a subgraph, if one comes next.
    fn subgraph(&mut self, outer: Scope) -> Parsed<Option<End>> {
        if !self.tokens.keyword("subgraph")? && self.tokens.next != Token::Mark('{') {
            return Ok(None);
        }
        let first = self.mentions.len();
        self.last_id += 1;
        let Some(name) = self.name()? else {
            self.body(Scope { id: self.last_id, ..outer }, Defaults::default())?;
            return Ok(Some(End::Nodes(first..self.mentions.len())));
        };
        let id = *self.ids.entry((outer.id, name)).or_insert(self.last_id);
        let earlier = self.named.entry(id).or_default().defaults;
        let defaults = self.body(Scope { id, ..outer }, earlier)?;
        let named = self.named.entry(id).or_default();
        named.defaults = defaults;
        named.nodes.extend(&self.mentions[first..]);
        Ok(Some(End::Subgraph(id)))
    }

    /// The node `name`, and any that follow it after commas.
    fn nodes(&mut self, name: &str, at: usize, scope: Scope) -> Parsed<()> {
        self.node(name, at, scope)?;
        while self.tokens.mark(',')? {
            let at = self.tokens.at;
            let name = self.tokens.text("a node after `,`")?;
            self.node(&name, at, scope)?;
        }
        Ok(())
    }

    fn node(&mut self, name: &str, at: usize, scope: Scope) -> Parsed<()> {
        let (node, new) = self.graph.names.intern(name);
        if new {
            self.graph.nodes.push(Node { at, size: scope.defaults.node.value(), shape: Shape::Unstated });
            self.source.limit(at, self.graph.nodes.len(), MAX_TASKS, "tasks")?;
        }
        self.mentions.push(node);
        while self.tokens.mark(':')? {
            self.tokens.text("a port")?;
        }
        Ok(())
    }

    fn is_empty(&self, end: &End) -> bool {
        match end {
            End::Nodes(range) => range.is_empty(),
            End::Subgraph(id) => self.named[id].nodes.is_empty(),
        }
    }

    fn members(&self, end: &End) -> Vec<TaskId> {
        match end {
            End::Nodes(range) => {
                let mut nodes = self.mentions[range.clone()].to_vec();
                nodes.sort_unstable();
                nodes.dedup();
                nodes
            }
            End::Subgraph(id) => self.named[id].nodes.iter().copied().collect(),
        }
    }

    fn join(&mut self, from: &End, to: &End, size: Size, scope: Scope, at: usize) -> Parsed<()> {
        // Otherwise a large subgraph could be listed again and again without nearing the limit.
        if self.is_empty(from) || self.is_empty(to) {
            return Ok(());
        }
        let from = self.members(from);
        let to = self.members(to);
        let is_stated = matches!(size, Size::Stated(_));
        let size = size.or(scope.defaults.edge).value().unwrap_or(0.0);
        let edges = &mut self.graph.edges;
        self.source.limit(at, edges.len() + from.len() * to.len(), MAX_DEPENDENCIES, "dependencies")?;
        for from in from {
            edges.extend(to.iter().map(|&to| Edge { at: at as u32, from, to, size, is_stated }));
        }
        Ok(())
    }

    fn stated(&mut self) -> Parsed<Stated> {
        let source = self.source;
        let keeps_labels = self.keeps_labels;
        let mut stated = Stated::default();
        self.attributes(|key, value, at| {
            if key.eq_ignore_ascii_case("size") {
                stated.size = Size::Stated(if value.trim().is_empty() {
                    None
                } else {
                    Some(source.number(at, value)?)
                });
            } else if key == "shape" {
                stated.shape = if value == "point" { Shape::Point } else { Shape::Other };
            } else if key == "label" && keeps_labels {
                stated.label = Some(value.to_owned());
            }
            Ok(())
        })?;
        Ok(stated)
    }

    /// Calls `each` with every key in the brackets that come next, its value, and where that is.
    fn attributes(&mut self, mut each: impl FnMut(&str, &str, usize) -> Parsed<()>) -> Parsed<()> {
        while self.tokens.mark('[')? {
            while !self.tokens.mark(']')? {
                let key = self.tokens.text("an attribute or `]`")?;
                self.tokens.expect('=')?;
                let at = self.tokens.at;
                let value = self.tokens.text("a value")?;
                if self.tokens.next == Token::Mark(',')
                    && may_be_one_number(&value, &self.source.text[self.tokens.at + 1..])
                {
                    return Err(self.source.problem(
                        at,
                        "a comma ends this value in the middle of a number",
                        NO_COMMAS,
                    ));
                }
                each(&key, &value, at)?;
                while self.tokens.mark(',')? || self.tokens.mark(';')? {}
            }
        }
        Ok(())
    }
}
