//! Each query's side with the reason for it, and the items that leave.

use cumulo_model::hybrid::{Obstacle, QueryId, Share};
use cumulo_model::outcome::{Cell, HybridSummary, Table};

use super::HybridDriver;
use super::report::milliseconds;
use crate::Cloud;

/// The reasons, in the order in which the summary gives them.
const REASONS: [&str; 8] = [
    "never_public",
    "money limit",
    "disclosure limit",
    "money and disclosure limits",
    "no gain",
    "overheads",
    "not chosen",
    "never runs",
];

fn reason(obstacle: Obstacle) -> &'static str {
    REASONS[match obstacle {
        Obstacle::Barred(_) => 0,
        Obstacle::Money => 1,
        Obstacle::Disclosure => 2,
        Obstacle::BothLimits => 3,
        Obstacle::NoGain => 4,
        Obstacle::Overheads => 5,
        Obstacle::NotChosen => 6,
        Obstacle::NeverRuns => 7,
    }]
}

impl HybridDriver {
    pub(super) fn summary(&self, cloud: &Cloud) -> HybridSummary {
        let plan = &self.placing.plan;
        let instance = &self.hybrid.instance;
        let name = |id: QueryId| instance.queries[id].name.clone();
        let mut private = Vec::new();
        for wanted in REASONS {
            let kept =
                self.placing.obstacles.entries().filter(|(_, obstacle)| obstacle.map(reason) == Some(wanted));
            let names: Vec<String> = kept.map(|(id, _)| name(id)).collect();
            if !names.is_empty() {
                private.push((wanted, names));
            }
        }
        HybridSummary {
            planned: plan.spend(),
            limits: instance.limits,
            sent_cells: self.data.sent_cells(cloud),
            first_failure: self.placing.first_failure(),
            public: plan.public_queries().map(name).collect(),
            split: plan.split_queries().map(|id| (name(id), plan.share(id).fraction())).collect(),
            private,
            public_items: plan.public_items().map(|id| instance.items[id].name.clone()).collect(),
        }
    }

    pub(super) fn partition_table(&self) -> Table {
        const COLUMNS: &[&str] = &[
            "query",
            "side",
            "reason",
            "barred_item",
            "frequency",
            "planned_private_s",
            "planned_public_s",
            "planned_processing_usd",
            "result_bytes",
            "arrival_s",
            "start_s",
            "finish_s",
            "needs",
            "public_share",
        ];
        let mut table = Table::new("partition", COLUMNS);
        let items = &self.hybrid.instance.items;
        for (id, progress) in self.progress.entries() {
            let query = self.query(id);
            let obstacle = self.placing.obstacles[id];
            let share = self.placing.plan.share(id);
            let needs: Vec<&str> = query.needs.iter().map(|&item| items[item].name.as_str()).collect();
            table.push([
                query.name.as_str().into(),
                if share.is_partial() { "both" } else { self.placing.plan.side(id).name() }.into(),
                obstacle.map(reason).into(),
                if let Some(Obstacle::Barred(item)) = obstacle {
                    items[item].name.as_str().into()
                } else {
                    Cell::Empty
                },
                query.frequency.into(),
                milliseconds(query.loads().private_ms).into(),
                milliseconds(query.loads().public_ms).into(),
                query.processing().money().0.into(),
                query.result.into(),
                progress.arrival.into(),
                progress.start.into(),
                Some(progress.finish)
                    .filter(|_| query.frequency > 0 && progress.completed == query.frequency)
                    .into(),
                needs.join(" ").into(),
                share.fraction().into(),
            ]);
        }
        table
    }

    pub(super) fn disclosure_table(&self) -> Table {
        let mut table = Table::new("disclosure", &["item", "bytes", "storage_usd", "sensitive_cells"]);
        for id in self.placing.plan.public_items() {
            let item = self.hybrid.instance.items[id].slice(Share::NONE, self.placing.plan.item_share(id));
            table.push([
                item.name.as_str().into(),
                item.size.into(),
                item.spend.money().0.into(),
                item.spend.cells.into(),
            ]);
        }
        table
    }
}
