//! The tree search.

use std::cmp::Reverse;

use cumulo_model::IdVec;
use cumulo_model::hybrid::{Instance, ItemId, QueryId, Spend};
use cumulo_sim::hybrid::Proof;

use super::incumbent::Incumbent;
use super::node::{Mark, Node};
use super::relaxation::{RESOURCES, Relaxation};
use crate::partitioner::greedy::greedy_plan;

/// What a node's two children disagree on.
#[derive(Clone, Copy)]
enum Question {
    /// Pay for the item, or keep all its users private.
    Item(ItemId),
    /// Send the query public, or keep it private along with the queries that are identical to it.
    Query(QueryId),
}

/// A child that has not been visited.
#[derive(Clone, Copy)]
struct Open {
    parent: Mark,
    bound_ms: u64,
    question: Question,
    answer: bool,
}

struct Search<'a> {
    node: Node<'a>,
    incumbent: Incumbent,
    /// The stronger of the two resources' relaxations, and the other.
    relaxation: Relaxation,
    weaker: Relaxation,
    open: Vec<Open>,
    order: Vec<(f64, f64, QueryId)>,
    /// For each item, the greatest public share of a free user.
    touched: IdVec<ItemId, f64>,
}

/// The public queries of the best plan found in `most_nodes`, and how near the optimum that is.
pub(super) fn search(instance: &Instance, tolerance: f64, most_nodes: u64) -> (Vec<QueryId>, Proof) {
    let node = Node::root(instance);
    let mut search = Search {
        incumbent: Incumbent::new(&node, tolerance),
        node,
        relaxation: Relaxation::default(),
        weaker: Relaxation::default(),
        open: Vec::new(),
        order: Vec::new(),
        touched: IdVec::filled(instance.items.len(), 0.0),
    };
    let root = search.node.mark();
    greedy_plan(instance).public_queries().for_each(|query| search.node.add_public(query));
    search.incumbent.offer(&search.node);
    search.node.undo_to(root);

    search.visit(0);
    let mut nodes = 1;
    while let Some(child) = search.open.pop() {
        if search.incumbent.gives_up(child.bound_ms) {
            continue;
        }
        if nodes == most_nodes {
            search.open.push(child);
            break;
        }
        nodes += 1;
        search.enter(child);
        search.visit(child.bound_ms);
    }
    let open_bounds = search.open.iter().map(|child| child.bound_ms);
    let lower_bound_ms = open_bounds.fold(search.incumbent.lower_bound_ms(), u64::min);
    (search.incumbent.public, Proof { lower_bound_ms, complete: search.open.is_empty(), nodes })
}

impl Search<'_> {
    fn enter(&mut self, child: Open) {
        let node = &mut self.node;
        node.undo_to(child.parent);
        match (child.question, child.answer) {
            (Question::Item(item), true) => node.pay(item),
            (Question::Item(item), false) => {
                node.keep_private_if(|node, query| node.queries[query].needs.contains(&item));
            }
            (Question::Query(query), true) => {
                node.add_public(query);
                node.keep_private_if(|_, other| other == query);
            }
            (Question::Query(query), false) => node.keep_private_if(|node, other| {
                let (one, two) = (&node.queries[query], &node.queries[other]);
                (one.loads, one.processing) == (two.loads, two.processing)
                    && node.unpaid(query).eq(node.unpaid(other))
            }),
        }
    }

    /// Settles what it can at the current node, and opens its children unless that was everything.
    fn visit(&mut self, mut bound_ms: u64) {
        loop {
            if !self.node.is_within_limits() {
                return;
            }
            self.incumbent.offer(&self.node);
            let incumbent = &mut self.incumbent;
            self.node.keep_private_if(|node, query| {
                !node.has_room_for(query)
                    || incumbent.gives_up(node.loads.public_ms + node.queries[query].loads.public_ms)
            });
            if self.node.free().is_empty() {
                return;
            }
            self.relax();
            bound_ms = bound_ms.max(self.incumbent.whole(self.relaxation.bound));
            if self.incumbent.gives_up(bound_ms) {
                return;
            }
            self.offer_rounded();
            if self.incumbent.gives_up(bound_ms) {
                return;
            }
            if !self.fix_by_reduced_gain() {
                break;
            }
        }
        let (question, share) = self.item_question().unwrap_or_else(|| self.query_question());
        let parent = self.node.mark();
        // The answer nearer the relaxation's goes on top.
        self.open.extend([share < 0.5, share >= 0.5].map(|answer| Open {
            parent,
            bound_ms,
            question,
            answer,
        }));
    }

    fn relax(&mut self) {
        let [money, disclosure] = RESOURCES;
        self.relaxation.solve(&self.node, money, &self.incumbent, 0.0);
        let may_bind =
            (self.node.spend + self.relaxation.wanted_items).cells > self.node.instance.limits.cells;
        if may_bind && !self.incumbent.is_hopeless(self.relaxation.bound) {
            self.weaker.solve(&self.node, disclosure, &self.incumbent, self.relaxation.bound);
            if self.weaker.bound > self.relaxation.bound {
                std::mem::swap(&mut self.relaxation, &mut self.weaker);
            }
        }
    }

    /// Offers the plan that takes queries in the relaxation's order of preference, while they fit and help.
    fn offer_rounded(&mut self) {
        let (node, relaxation) = (&mut self.node, &self.relaxation);
        self.order.clear();
        let free = node.free().iter().enumerate();
        self.order
            .extend(free.map(|(at, &query)| (relaxation.shares[at], relaxation.reduced_gain(at), query)));
        self.order.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)).then(a.2.cmp(&b.2)));
        let mark = node.mark();
        for &(.., query) in &self.order {
            let helps =
                node.loads.after_moving(node.queries[query].loads).longest_ms() < node.loads.longest_ms();
            if helps && node.has_room_for(query) {
                node.add_public(query);
            }
        }
        self.incumbent.offer(node);
        node.undo_to(mark);
    }

    /// Decides each query whose other side is hopeless. Returns whether there was one.
    fn fix_by_reduced_gain(&mut self) -> bool {
        let free = self.node.free().len();
        for position in (0..free).rev() {
            let gain = self.relaxation.reduced_gain(position);
            if self.incumbent.gives_up(self.incumbent.whole(self.relaxation.bound + gain.abs())) {
                if gain > 0.0 {
                    self.node.send_public(position);
                } else {
                    self.node.keep_private(position);
                }
            }
        }
        self.node.free().len() < free
    }

    /// If the fractional plan breaks a limit once its items are paid in full, the item that is most to blame.
    fn item_question(&mut self) -> Option<(Question, f64)> {
        let (node, limits) = (&self.node, self.node.instance.limits);
        self.touched.fill(0.0);
        let mut processing = 0.0;
        for (&query, &share) in node.free().iter().zip(&self.relaxation.shares) {
            processing += share * node.queries[query].processing.micro_dollars as f64;
            node.unpaid(query).for_each(|item| self.touched[item] = self.touched[item].max(share));
        }
        let touched = || self.touched.entries().filter(|&(_, &share)| share > 0.0);
        let spend_of = |item: ItemId| node.instance.items[item].spend;
        let total = node.spend
            + Spend { micro_dollars: processing as u64, cells: 0 }
            + touched().map(|(item, _)| spend_of(item)).sum();
        let blame = |item: ItemId| -> f64 {
            let broken = RESOURCES.iter().filter(|resource| resource(total) > resource(limits));
            broken.map(|resource| resource(spend_of(item)) as f64 / resource(limits).max(1) as f64).sum()
        };
        let worst =
            touched().map(|(item, &share)| (blame(item), item, share)).filter(|&(blame, ..)| blame > 0.0);
        let (_, item, share) = worst.max_by_key(|&(blame, item, _)| (blame.to_bits(), Reverse(item)))?;
        Some((Question::Item(item), share))
    }

    /// The free query with the longest private time.
    fn query_question(&self) -> (Question, f64) {
        let free = self.node.free().iter().zip(&self.relaxation.shares);
        let longest =
            free.max_by_key(|&(&query, _)| (self.node.queries[query].loads.private_ms, Reverse(query)));
        let (&query, &share) = longest.expect("a node without free queries has no children");
        (Question::Query(query), share)
    }
}
