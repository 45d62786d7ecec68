//! What the public side will have taken once the queries placed so far are done, with its overheads.

use cumulo_model::hybrid::{Item, Overheads, Query};
use cumulo_model::units::Bytes;

/// Times are in milliseconds from time 0. Where the order of events is in doubt, the worse one is assumed.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Forecast {
    uploads_end: u64,
    runs_end: u64,
    results_end: u64,
    /// The time that the VMs compute in their latest lease, if they have had one.
    leased: Option<u64>,
    /// The micro-dollars of everything but that lease.
    settled: u64,
    pub stored: Bytes,
}

impl Forecast {
    /// With one more query, which arrives at `now` behind runs that will take `backlog` and needs `new_items`.
    pub fn with(
        mut self,
        query: &Query,
        new_items: impl Iterator<Item = Item>,
        now: u64,
        backlog: u64,
        overheads: &Overheads,
    ) -> Forecast {
        let stored_before = self.stored;
        let mut upload = 0_u64;
        for item in new_items {
            upload = upload.saturating_add(overheads.upload_ms(&item));
            self.settled = self.settled.saturating_add(overheads.item_fees(&item));
            self.stored += item.size;
        }
        self.settled = self.settled.saturating_add(overheads.query_fees(query));
        // Uploads share the link, so new ones hold up those under way and the runs that wait for them.
        let delay = if self.uploads_end > now { upload } else { 0 };
        let has_uploads = self.stored > stored_before;
        if has_uploads {
            self.uploads_end =
                self.uploads_end.max(now + overheads.upload_latency_ms()).saturating_add(upload);
        }
        let free = if backlog == 0 { now } else { self.runs_end.saturating_add(delay).max(now + backlog) };
        let runs = query.loads().public_ms;
        let start = match self.leased {
            Some(leased) if backlog > 0 && (!has_uploads || self.uploads_end < now + backlog) => {
                self.leased = Some(leased + runs);
                free
            }
            _ => {
                self.settled = self.cost(overheads);
                self.leased = Some(runs);
                free.max(self.uploads_end).saturating_add(overheads.public_boot_ms)
            }
        };
        self.runs_end = start.saturating_add(runs);
        let behind_others =
            self.results_end.saturating_add(delay).saturating_add(overheads.results_ms(query));
        self.results_end = behind_others.max(start.saturating_add(overheads.delivered_ms(query)));
        self
    }

    /// When the last result is back.
    pub fn end(&self) -> u64 {
        self.results_end
    }

    /// In micro-dollars.
    pub fn cost(&self, overheads: &Overheads) -> u64 {
        self.settled.saturating_add(self.leased.map_or(0, |run_ms| overheads.lease_cost(run_ms)))
    }
}
