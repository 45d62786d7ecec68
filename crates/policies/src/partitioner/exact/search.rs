//! The tree search.

use std::cmp::Reverse;

use cumulo_model::IdVec;
use cumulo_model::hybrid::{Instance, ItemId, Overheads, QueryId, Spend};
use cumulo_sim::hybrid::Proof;

use super::incumbent::Incumbent;
use super::node::{Mark, Node, Resource};
use super::relaxation::Relaxation;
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

pub(super) struct Search<'a> {
    root: Mark,
    node: Node<'a>,
    incumbent: Incumbent,
    /// The strongest of the resources' relaxations, and a spare.
    relaxation: Relaxation,
    weaker: Relaxation,
    open: Vec<Open>,
    order: Vec<(f64, f64, QueryId)>,
    /// For each item, the greatest public share of a free user.
    touched: IdVec<ItemId, f64>,
}

impl<'a> Search<'a> {
    pub fn new(instance: &'a Instance, overheads: Option<&'a Overheads>, tolerance: f64) -> Search<'a> {
        let mut node = Node::root(instance, overheads);
        let root = node.mark();
        let mut incumbent = Incumbent::new(&node, tolerance);
        if overheads.is_none() {
            for query in greedy_plan(instance).public_queries() {
                node.add_public(query);
            }
            incumbent.offer(&mut node);
        }
        Search {
            root,
            node,
            incumbent,
            relaxation: Relaxation::default(),
            weaker: Relaxation::default(),
            open: Vec::new(),
            order: Vec::new(),
            touched: IdVec::filled(instance.items.len(), 0.0),
        }
    }

    /// Looks for the shortest plan, and says how near the optimum the best one found is.
    pub fn shorten(&mut self, max_nodes: u64) -> Proof {
        let nodes = self.explore(max_nodes);
        let open_bounds = self.open.iter().map(|child| child.bound_ms);
        let lower_bound_ms = open_bounds.fold(self.incumbent.lower_bound_ms(), u64::min);
        Proof { lower_bound_ms, complete: self.open.is_empty(), nodes }
    }

    /// Looks for a plan that takes and discloses no more than the best so far, and uses less of the resource.
    pub fn economise(&mut self, resource: Resource, max_nodes: u64) {
        if self.incumbent.public.is_empty() {
            return;
        }
        self.drop_needless();
        self.incumbent.economise(resource, &mut self.node);
        self.explore(max_nodes);
    }

    pub fn public_queries(mut self) -> Vec<QueryId> {
        self.drop_needless();
        self.incumbent.public
    }

    /// Brings back each query that the plan is no shorter for, and the items that were paid for in vain.
    fn drop_needless(&mut self) {
        let mut public = std::mem::take(&mut self.incumbent.public);
        public.sort_unstable();
        self.become_plan(&public);
        let mut loads = self.node.loads;
        for position in (0..public.len()).rev() {
            let without = loads.after_returning(self.node.queries[public[position]].loads);
            if without.longest_ms() <= loads.longest_ms() {
                loads = without;
                public.remove(position);
            }
        }
        self.become_plan(&public);
        self.incumbent.take(&self.node);
    }

    fn become_plan(&mut self, public: &[QueryId]) {
        self.node.undo_to(self.root);
        for &query in public.iter() {
            self.node.add_public(query);
        }
    }

    /// Searches from the root, and returns the nodes visited.
    fn explore(&mut self, max_nodes: u64) -> u64 {
        self.open.clear();
        self.node.undo_to(self.root);
        self.visit(0);
        let mut nodes = 1;
        while let Some(child) = self.open.pop() {
            if self.incumbent.gives_up(child.bound_ms) {
                continue;
            }
            if nodes == max_nodes {
                self.open.push(child);
                break;
            }
            nodes += 1;
            cumulo_model::interrupt::poll();
            self.enter(child);
            self.visit(child.bound_ms);
        }
        nodes
    }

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
                let one = &node.queries[query];
                let two = &node.queries[other];
                (one.loads, one.processing, one.bill) == (two.loads, two.processing, two.bill)
                    && node.unpaid(query).eq(node.unpaid(other))
            }),
        }
    }

    /// Settles what it can at the current node, and opens its children unless that was everything.
    fn visit(&mut self, mut bound_ms: u64) {
        loop {
            self.incumbent.offer(&mut self.node);
            if !self.node.is_within_limits() {
                return;
            }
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
        self.relaxation.solve(&self.node, Resource::Money, &self.incumbent, 0.0);
        if (self.node.spend + self.relaxation.wanted_items).cells > self.node.limits.cells {
            self.strengthen(Resource::Disclosure);
        }
        if self.node.overheads.is_some() {
            self.strengthen(Resource::RunTime);
        }
    }

    fn strengthen(&mut self, resource: Resource) {
        if !self.incumbent.is_hopeless(self.relaxation.bound) {
            self.weaker.solve(&self.node, resource, &self.incumbent, self.relaxation.bound);
            if self.weaker.bound > self.relaxation.bound {
                std::mem::swap(&mut self.relaxation, &mut self.weaker);
            }
        }
    }

    /// Offers the plan that takes queries in the relaxation's order of preference, while they fit and help.
    fn offer_rounded(&mut self) {
        let node = &mut self.node;
        let relaxation = &self.relaxation;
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
                // With uploads, or when economising, the whole of the order need not be the best of it.
                if node.overheads.is_some() || self.incumbent.is_economising() {
                    self.incumbent.offer(node);
                }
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

    /// If the fractional plan breaks a limit or takes longer once its items are paid in full, the item
    /// that is most to blame.
    fn item_question(&mut self) -> Option<(Question, f64)> {
        let node = &self.node;
        let limits = self.node.limits;
        self.touched.fill(0.0);
        let mut processing = 0.0;
        for (&query, &share) in node.free().iter().zip(&self.relaxation.shares) {
            processing += share * node.queries[query].processing.micro_dollars as f64;
            for item in node.unpaid(query) {
                self.touched[item] = self.touched[item].max(share);
            }
        }
        let touched = || self.touched.entries().filter(|&(_, &share)| share > 0.0);
        let spend_of = |item: ItemId| node.items[item].spend;
        let total = node.spend
            + Spend { micro_dollars: processing as u64, cells: 0 }
            + touched().map(|(item, _)| spend_of(item)).sum();
        let blame = |item: ItemId| -> f64 {
            let payment = &node.items[item];
            // Overheads are counted only in part until the item is paid for.
            let mut blame = payment.upload_ms as f64 / self.incumbent.time_ms.max(1) as f64
                + payment.bill.fees as f64 / limits.micro_dollars.max(1) as f64;
            for resource in [Resource::Money, Resource::Disclosure] {
                let amount = |spend| resource.of(spend, payment.bill);
                if amount(total) > amount(limits) {
                    blame += amount(spend_of(item)) as f64 / amount(limits).max(1) as f64;
                }
            }
            blame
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
