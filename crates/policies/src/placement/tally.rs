//! The cost of a placement, kept up to date as datasets move.
//!
//! Each task is taken to run as under the `data-local` scheduler, and to fetch every input that is elsewhere.

use std::cmp::Reverse;

use cumulo_model::IdVec;
use cumulo_model::platform::DatacenterId;
use cumulo_sim::placement::{Initial, InitialId};

use super::cost::Tariff;
use super::packing::Homes;
use super::reads::{ReaderId, Reads};

/// The inputs that one task has in one datacenter. Floats hold byte counts exactly up to 9 PB.
#[derive(Clone, Copy, Debug, Default)]
struct Share {
    site: DatacenterId,
    count: i32,
    bytes: f64,
}

#[derive(Clone, Copy, Debug)]
struct Account {
    /// Its shares are the `used` from here.
    start: u32,
    used: u32,
    cost: f64,
}

/// One dataset changes its home, and perhaps one of its new neighbours takes its place.
#[derive(Clone, Copy, Debug)]
pub(super) struct Change {
    pub dataset: InitialId,
    pub from: DatacenterId,
    pub to: DatacenterId,
    pub in_exchange: Option<InitialId>,
}

pub(super) struct Tally<'a> {
    datasets: &'a IdVec<InitialId, Initial>,
    reads: &'a Reads,
    tariff: &'a Tariff,
    accounts: IdVec<ReaderId, Account>,
    shares: Vec<Share>,
}

impl<'a> Tally<'a> {
    /// A tally that is yet to be given a placement by [`Self::recount`].
    pub fn new(datasets: &'a IdVec<InitialId, Initial>, reads: &'a Reads, tariff: &'a Tariff) -> Tally<'a> {
        let start = |task| reads.inputs.positions(task).start as u32;
        let accounts = reads.tasks().map(|task| Account { start: start(task), used: 0, cost: 0.0 }).collect();
        Tally { datasets, reads, tariff, accounts, shares: vec![Share::default(); reads.inputs.total()] }
    }

    /// Starts afresh from `homes`, and returns their cost.
    pub fn recount(&mut self, homes: &Homes) -> f64 {
        let mut total: f64 = homes.entries().map(|(id, &home)| self.first_move(id, home)).sum();
        for task in self.reads.tasks() {
            self.accounts[task].used = 0;
            for &input in &self.reads.inputs[task] {
                self.add(task, homes[input], 1, self.size(input));
            }
            self.accounts[task].cost = self.cost_of(task, self.shares_of(task).iter().copied());
            total += self.accounts[task].cost;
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
        for_each_reader(self.reads, self.datasets, change, |task, count, bytes| {
            let shares = self.shares_of(task);
            let shifted = shares.iter().map(|&share| {
                let sign = i32::from(share.site == to) - i32::from(share.site == from);
                Share {
                    count: share.count + sign * count,
                    bytes: share.bytes + f64::from(sign) * bytes,
                    ..share
                }
            });
            // A task that reads both datasets has a share on both sides already.
            let site = if count < 0 { from } else { to };
            let is_new = shares.iter().all(|share| share.site != site);
            let new = is_new.then_some(Share { site, count: 1, bytes: bytes.abs() });
            increase += self.cost_of(task, shifted.chain(new)) - self.accounts[task].cost;
        });
        increase
    }

    pub fn apply(&mut self, change: Change) {
        for_each_reader(self.reads, self.datasets, change, |task, count, bytes| {
            // The side that loses goes first, so that a task never has more shares than inputs.
            let mut sides = [(change.from, -count, -bytes), (change.to, count, bytes)];
            if count < 0 {
                sides.reverse();
            }
            for (site, count, bytes) in sides {
                self.add(task, site, count, bytes);
            }
            self.accounts[task].cost = self.cost_of(task, self.shares_of(task).iter().copied());
        });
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

    #[inline]
    fn cost_of(&self, task: ReaderId, shares: impl Iterator<Item = Share> + Clone) -> f64 {
        let reach = self.reads.reach(task);
        let (_, Reverse(site)) = shares.clone().fold((0.0, Reverse(reach.first)), |most, share| {
            let candidate = (share.bytes, Reverse(share.site));
            if reach.includes[share.site] && candidate > most { candidate } else { most }
        });
        shares.map(|share| self.tariff.cost(share.site, site, share.bytes, f64::from(share.count))).sum()
    }
}

/// Visits each task that a change touches once, with the net datasets and bytes that it sees go from
/// `change.from` to `change.to`.
#[inline]
fn for_each_reader(
    reads: &Reads,
    datasets: &IdVec<InitialId, Initial>,
    change: Change,
    mut visit: impl FnMut(ReaderId, i32, f64),
) {
    let side = |dataset: InitialId| (&reads.readers[dataset], datasets[dataset].size.0 as f64);
    let (mut leaving, size) = side(change.dataset);
    let (mut coming, other_size) = change.in_exchange.map_or((&[][..], 0.0), side);
    loop {
        let task = match (leaving.first(), coming.first()) {
            (Some(&one), Some(&other)) => one.min(other),
            (Some(&task), None) | (None, Some(&task)) => task,
            (None, None) => return,
        };
        let (leaves, comes) = (leaving.first() == Some(&task), coming.first() == Some(&task));
        (leaving, coming) = (&leaving[usize::from(leaves)..], &coming[usize::from(comes)..]);
        let bytes = f64::from(leaves) * size - f64::from(comes) * other_size;
        visit(task, i32::from(leaves) - i32::from(comes), bytes);
    }
}
