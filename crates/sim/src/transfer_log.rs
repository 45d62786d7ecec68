//! The table of a run's transfers, read from its record.

use cumulo_model::Time;
use cumulo_model::outcome::{Outcome, Table};
use cumulo_model::platform::{Node, Platform};

use crate::Workload;
use crate::record::{Ending, Entry, Event, Labels, Observer, Owner};

/// Workflows' transfers are all listed. A shuffle or an index can have millions, so others stop here.
const MAX_OTHER_ROWS: u64 = 1_000_000;

/// An observer that lists each transfer as it ends.
pub struct TransferLog<'a> {
    platform: &'a Platform,
    under_way: Vec<Option<(Owner, Node, Node, Time)>>,
    table: Table,
    other_rows: u64,
}

impl<'a> TransferLog<'a> {
    /// For a run on this platform.
    pub fn new(platform: &'a Platform) -> TransferLog<'a> {
        let table = Table::new(
            "transfers",
            &["dataset", "from", "to", "bytes", "start_s", "finish_s", "source", "status"],
        );
        TransferLog { platform, under_way: Vec::new(), table, other_rows: 0 }
    }

    /// Adds the table `transfers`.
    pub fn add_to(self, outcome: &mut Outcome) {
        outcome.tables.push(self.table);
        if self.other_rows > MAX_OTHER_ROWS {
            let left_out = self.other_rows - MAX_OTHER_ROWS;
            outcome.warnings.push(format!(
                "transfers.csv leaves out the last {left_out} transfers; the metrics count them"
            ));
        }
    }
}

impl Observer for TransferLog<'_> {
    fn observe(&mut self, entry: &Entry, labels: &dyn Labels) {
        match entry.event {
            Event::TransferBegan { transfer, owner, from, to, .. } => {
                self.under_way.resize(self.under_way.len().max(transfer.index() + 1), None);
                self.under_way[transfer.index()] = (from != to).then_some((owner, from, to, entry.time));
            }
            Event::TransferEnded { transfer, sent, ending } => {
                let Some((owner, from, to, start)) = self.under_way[transfer.index()] else { return };
                if owner.workload != Workload::Workflows {
                    self.other_rows += 1;
                    if self.other_rows > MAX_OTHER_ROWS {
                        return;
                    }
                }
                let status = match ending {
                    Ending::Done => "completed",
                    Ending::Cancelled => "cancelled",
                    Ending::Lost => "lost",
                };
                self.table.push([
                    labels.describe(owner).into(),
                    self.platform.node_name(from).into(),
                    self.platform.node_name(to).into(),
                    sent.into(),
                    start.into(),
                    entry.time.into(),
                    labels.source(owner).into(),
                    status.into(),
                ]);
            }
            _ => {}
        }
    }
}
