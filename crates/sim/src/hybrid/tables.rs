//! Each query's side with the reason for it, and the items that leave.

use cumulo_model::hybrid::{Obstacle, QueryId};
use cumulo_model::outcome::{Cell, Outcome, Table};

use super::HybridDriver;
use super::report::milliseconds;

/// Names on one line of the summary. The tables have them all.
const MOST_LISTED: usize = 40;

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

fn listed<'a>(names: impl Iterator<Item = &'a str>, table: &str) -> Option<String> {
    let names: Vec<&str> = names.collect();
    let (shown, rest) = names.split_at(names.len().min(MOST_LISTED));
    let more =
        if rest.is_empty() { String::new() } else { format!(" and {} more in {table}.csv", rest.len()) };
    (!names.is_empty()).then(|| shown.join(", ") + &more)
}

impl HybridDriver {
    pub(super) fn list_sides(&self, outcome: &mut Outcome) {
        let (plan, name) = (&self.placing.plan, |id: QueryId| self.query(id).name.as_str());
        let public = listed(plan.public_queries().map(name), "partition");
        outcome.say("public", public.unwrap_or_else(|| "no query".to_owned()));
        for wanted in REASONS {
            let kept =
                self.placing.obstacles.entries().filter(|(_, obstacle)| obstacle.map(reason) == Some(wanted));
            if let Some(names) = listed(kept.map(|(id, _)| name(id)), "partition") {
                outcome.say("private", format!("{names} ({wanted})"));
            }
        }
        let items = plan.public_items().map(|id| self.hybrid.instance.items[id].name.as_str());
        outcome.say("data that leaves", listed(items, "disclosure").unwrap_or_else(|| "none".to_owned()));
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
        ];
        let (mut table, items) = (Table::new("partition", COLUMNS), &self.hybrid.instance.items);
        for (id, progress) in self.progress.entries() {
            let (query, obstacle) = (self.query(id), self.placing.obstacles[id]);
            let needs: Vec<&str> = query.needs.iter().map(|&item| items[item].name.as_str()).collect();
            table.push([
                query.name.as_str().into(),
                self.placing.plan.side(id).name().into(),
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
            ]);
        }
        table
    }

    pub(super) fn disclosure_table(&self) -> Table {
        let mut table = Table::new("disclosure", &["item", "bytes", "storage_usd", "sensitive_cells"]);
        for item in self.placing.plan.public_items().map(|id| &self.hybrid.instance.items[id]) {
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
