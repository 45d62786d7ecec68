//! The cost of a placement, kept up to date as datasets move.
//!
//! Each task is taken to run as under the `data-local` scheduler, and to fetch every input that is elsewhere.

use cumulo_model::platform::DatacenterId;
use cumulo_model::{Id, IdVec};
use cumulo_sim::placement::{Initial, InitialId};

use super::cost::Tariff;
use super::packing::DatasetHomes;
use super::reads::{ReaderId, Reads};

/// The inputs that one task has in one datacenter. Floats hold byte counts exactly up to 9 PB.
#[derive(Clone, Copy, Debug, Default)]
struct Share {
    site: DatacenterId,
    count: i32,
    bytes: f64,
}

#[derive(Clone, Copy)]
struct Account<'a> {
    /// Its shares are the `used` from here.
    start: u32,
    used: u32,
    /// Whether the task can run in each datacenter.
    reach: &'a [bool],
    /// The bytes of its inputs that are where it runs.
    local: f64,
    cost: f64,
}

/// The net datasets and bytes that one task sees go from one datacenter to another.
#[derive(Clone, Copy)]
struct Shift {
    from: DatacenterId,
    to: DatacenterId,
    count: i32,
    bytes: f64,
}

impl Shift {
    #[inline]
    fn applied(self, share: Share) -> Share {
        let sign = i32::from(share.site == self.to) - i32::from(share.site == self.from);
        Share {
            count: share.count + sign * self.count,
            bytes: share.bytes + f64::from(sign) * self.bytes,
            ..share
        }
    }

    /// What the side that gains would hold, had it held nothing before.
    #[inline]
    fn gained(self) -> Share {
        Share {
            site: if self.bytes < 0.0 || self.count < 0 { self.from } else { self.to },
            count: self.count.abs(),
            bytes: self.bytes.abs(),
        }
    }
}

/// One dataset changes its home, and perhaps one of its new neighbours takes its place.
#[derive(Clone, Copy, Debug)]
pub(super) struct Change {
    pub dataset: InitialId,
    pub from: DatacenterId,
    pub to: DatacenterId,
    pub in_exchange: Option<InitialId>,
}

pub(super) struct PlacementTally<'a> {
    datasets: &'a IdVec<InitialId, Initial>,
    reads: &'a Reads,
    tariff: &'a Tariff,
    accounts: IdVec<ReaderId, Account<'a>>,
    shares: Vec<Share>,
}

impl<'a> PlacementTally<'a> {
    /// A tally that is yet to be given a placement by [`Self::recount`].
    pub fn new(
        datasets: &'a IdVec<InitialId, Initial>,
        reads: &'a Reads,
        tariff: &'a Tariff,
    ) -> PlacementTally<'a> {
        let account = |task| {
            let start = reads.inputs.positions(task).start as u32;
            let reach = &*reads.reach(task).includes;
            Account { start, used: 0, reach, local: 0.0, cost: 0.0 }
        };
        let accounts = reads.tasks().map(account).collect();
        PlacementTally {
            datasets,
            reads,
            tariff,
            accounts,
            shares: vec![Share::default(); reads.inputs.total()],
        }
    }

    /// Starts afresh from `homes`, and returns their cost.
    pub fn recount(&mut self, homes: &DatasetHomes) -> f64 {
        let mut total: f64 = homes.entries().map(|(id, &home)| self.first_move(id, home)).sum();
        for task in self.reads.tasks() {
            self.accounts[task].used = 0;
            for &input in &self.reads.inputs[task] {
                self.add(task, homes[input], 1, self.size(input));
            }
            total += self.settle(task);
        }
        total
    }

    /// By how much a change would raise the cost.
    #[inline]
    pub fn increase(&self, change: Change) -> f64 {
        let Change { dataset, from, to, in_exchange } = change;
        let mut increase = self.first_move(dataset, to) - self.first_move(dataset, from);
        if let Some(other) = in_exchange {
            increase += self.first_move(other, from) - self.first_move(other, to);
        }
        for_each_reader(self.reads, self.datasets, change, |task, shift| {
            let account = &self.accounts[task];
            let shares = self.shares_of(task);
            let gained = shift.gained();
            let shifted = shares.iter().map(|&share| shift.applied(share));
            if self.tariff.is_flat() {
                // All that counts is the most bytes in one place, and the side that gains has at least its gain.
                let usable = |share: Share| f64::from(account.reach[share.site.index()]) * share.bytes;
                let most = shifted
                    .map(usable)
                    .fold(usable(gained), |most, bytes| if bytes > most { bytes } else { most });
                increase += account.local - most;
            } else {
                let new = shares.iter().all(|share| share.site != gained.site).then_some(gained);
                increase += self.evaluate(task, shifted.chain(new)).1 - account.cost;
            }
        });
        increase
    }

    pub fn apply(&mut self, change: Change) {
        for_each_reader(self.reads, self.datasets, change, |task, Shift { from, to, count, bytes }| {
            // The side that loses goes first, so that a task never has more shares than inputs.
            let mut sides = [(from, -count, -bytes), (to, count, bytes)];
            if count < 0 {
                sides.reverse();
            }
            for (site, count, bytes) in sides {
                self.add(task, site, count, bytes);
            }
            self.settle(task);
        });
    }

    /// Brings a task's account up to date with its shares, and returns its cost.
    fn settle(&mut self, task: ReaderId) -> f64 {
        let (local, cost) = self.evaluate(task, self.shares_of(task).iter().copied());
        self.accounts[task].local = local;
        self.accounts[task].cost = cost;
        cost
    }

    fn size(&self, dataset: InitialId) -> f64 {
        self.datasets[dataset].size.0 as f64
    }

    /// The cost of getting a dataset from where it starts to `home`.
    #[inline]
    fn first_move(&self, dataset: InitialId, home: DatacenterId) -> f64 {
        self.datasets[dataset].from.map_or(0.0, |from| self.tariff.cost(from, home, self.size(dataset), 1.0))
    }

    #[inline]
    fn shares_of(&self, task: ReaderId) -> &[Share] {
        let Account { start, used, .. } = self.accounts[task];
        &self.shares[start as usize..][..used as usize]
    }

    fn add(&mut self, task: ReaderId, site: DatacenterId, count: i32, bytes: f64) {
        let found = self.shares_of(task).iter().position(|share| share.site == site);
        let account = &mut self.accounts[task];
        let shares = &mut self.shares[account.start as usize..];
        let Some(at) = found else {
            shares[account.used as usize] = Share { site, count, bytes };
            account.used += 1;
            return;
        };
        shares[at].count += count;
        shares[at].bytes += bytes;
        if shares[at].count == 0 {
            account.used -= 1;
            shares[at] = shares[account.used as usize];
        }
    }

    /// The bytes that a task with these shares finds where it runs, and the cost of fetching the others.
    #[inline]
    fn evaluate(&self, task: ReaderId, shares: impl Iterator<Item = Share> + Clone) -> (f64, f64) {
        let reach = self.reads.reach(task);
        let mut local = 0.0;
        let mut site = reach.first;
        for share in shares.clone() {
            // No short cuts: these branches could not be predicted.
            let wins = reach.includes[share.site]
                & ((share.bytes > local) | ((share.bytes == local) & (share.site < site)));
            (local, site) = if wins { (share.bytes, share.site) } else { (local, site) };
        }
        (
            local,
            shares.map(|share| self.tariff.cost(share.site, site, share.bytes, f64::from(share.count))).sum(),
        )
    }
}

/// Visits each task that a change touches, once.
#[inline]
fn for_each_reader(
    reads: &Reads,
    datasets: &IdVec<InitialId, Initial>,
    change: Change,
    mut visit: impl FnMut(ReaderId, Shift),
) {
    let side = |dataset: InitialId| (&reads.readers[dataset], datasets[dataset].size.0 as f64);
    let (mut leaving, size) = side(change.dataset);
    let (mut coming, other_size) = change.in_exchange.map_or((&[][..], 0.0), side);
    let next = |readers: &[ReaderId]| readers.first().copied().unwrap_or(ReaderId(u32::MAX));
    while !(leaving.is_empty() && coming.is_empty()) {
        let one = next(leaving);
        let other = next(coming);
        let leaves = one <= other;
        let comes = other <= one;
        leaving = &leaving[usize::from(leaves)..];
        coming = &coming[usize::from(comes)..];
        let count = i32::from(leaves) - i32::from(comes);
        let bytes = f64::from(leaves) * size - f64::from(comes) * other_size;
        visit(one.min(other), Shift { from: change.from, to: change.to, count, bytes });
    }
}
