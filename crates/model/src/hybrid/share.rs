//! Queries that run on both sides at once, each side over a share of the rows.

use super::{Item, Loads, Query, Spend};
use crate::units::{Bytes, Duration, Money};

/// A share of the rows, in millionths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Share(u32);

impl Share {
    /// No row.
    pub const NONE: Share = Share(0);
    /// Every row.
    pub const ALL: Share = Share(1_000_000);
    /// The largest share that still leaves rows to the other side.
    pub const NEARLY_ALL: Share = Share(Share::ALL.0 - 1);

    /// `part` of `whole`, rounded down. It is [`Share::NONE`] if `whole` is 0.
    pub fn ratio(part: u64, whole: u64) -> Share {
        Share((u128::from(part.min(whole)) * u128::from(Share::ALL.0) / u128::from(whole.max(1))) as u32)
    }

    /// From 0 to 1.
    pub fn fraction(self) -> f64 {
        f64::from(self.0) / f64::from(Share::ALL.0)
    }

    /// Whether both sides have rows.
    pub fn is_partial(self) -> bool {
        Share::NONE < self && self < Share::ALL
    }

    /// The other rows.
    pub fn rest(self) -> Share {
        Share(Share::ALL.0 - self.0)
    }

    /// Both together, and no more than all.
    pub fn plus(self, other: Share) -> Share {
        Share(self.0 + other.0).min(Share::ALL)
    }

    /// This share of another.
    pub fn times(self, other: Share) -> Share {
        Share(self.of(other.0.into()) as u32)
    }

    /// This share of an amount, rounded up.
    #[inline]
    pub fn of(self, amount: u64) -> u64 {
        match self {
            Share::NONE => 0,
            Share::ALL => amount,
            _ => (u128::from(amount) * u128::from(self.0)).div_ceil(Share::ALL.0.into()) as u64,
        }
    }

    /// The largest share from this one up to `most` that `holds`, or this one. All below one that holds must hold.
    pub fn largest_up_to(self, most: Share, mut holds: impl FnMut(Share) -> bool) -> Share {
        let mut good = self.0;
        let mut bad = most.0 + 1;
        while bad > good + 1 {
            let middle = good.midpoint(bad);
            if holds(Share(middle)) {
                good = middle;
            } else {
                bad = middle;
            }
        }
        Share(good)
    }
}

/// What one public run sends back and costs, as in [`Query`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RunCost {
    /// Its result.
    pub result: Bytes,
    /// Its planned processing cost.
    pub micro_dollars: u64,
    /// What it is billed for fetching its result.
    pub result_fee: Money,
}

/// How a query whose partial results can be merged runs in two parts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Division {
    /// Merging the two results of one run, on the whole private cluster.
    pub merge_time: Duration,
    /// The public part over no rows. It is not nothing: each side returns every group of an aggregate.
    pub least: RunCost,
    /// The public part over all rows, which is no less.
    pub most: RunCost,
}

impl Item {
    /// The share of its rows that discloses nothing.
    pub fn harmless_share(&self) -> Share {
        match self.spend.cells {
            0 => Share::ALL,
            cells => Share::ratio(self.rows.saturating_sub(cells), self.rows),
        }
    }

    /// What a share of it costs and discloses. Its sensitive rows are the last to leave.
    #[inline]
    pub fn spend_on(&self, share: Share) -> Spend {
        let rows = self.rows.max(self.spend.cells);
        Spend {
            micro_dollars: share.of(self.spend.micro_dollars),
            cells: share.of(rows).saturating_sub(rows - self.spend.cells),
        }
    }

    /// The rows that take its public copy from one share up to another.
    pub fn slice(&self, from: Share, to: Share) -> Item {
        Item {
            name: self.name.clone(),
            spend: self.spend_on(to) - self.spend_on(from),
            never_public: self.never_public,
            size: Bytes(to.of(self.size.0) - from.of(self.size.0)),
            rows: to.of(self.rows) - from.of(self.rows),
        }
    }
}

impl Query {
    /// What one run sends back and costs with this share public.
    #[inline]
    pub fn cost_at(&self, share: Share) -> RunCost {
        match self.division {
            _ if share == Share::NONE => RunCost::default(),
            Some(Division { least, most, .. }) if share < Share::ALL => RunCost {
                result: least.result + Bytes(share.of((most.result - least.result).0)),
                micro_dollars: least.micro_dollars + share.of(most.micro_dollars - least.micro_dollars),
                result_fee: least.result_fee
                    + Money((most.result_fee - least.result_fee).0 * share.fraction()),
            },
            _ => RunCost {
                result: self.result,
                micro_dollars: self.micro_dollars,
                result_fee: self.result_fee,
            },
        }
    }

    /// What a side does for a share of the rows, as a query of its own.
    pub fn part(&self, share: Share) -> Query {
        let RunCost { result, micro_dollars, result_fee } = self.cost_at(share);
        Query {
            private_time: Duration(share.of(self.private_time.0)),
            public_time: Duration(share.of(self.public_time.0)),
            compute_fee: Money(self.compute_fee.0 * share.fraction()),
            micro_dollars,
            result_fee,
            result,
            division: None,
            ..self.clone()
        }
    }

    /// The merge of one run with this share public. A query that is not split has none.
    pub fn merge_time(&self, public: Share) -> Duration {
        self.division.filter(|_| public.is_partial()).map_or(Duration::ZERO, |division| division.merge_time)
    }

    /// What all its runs add to each side with this share public, each step rounded up to a millisecond.
    #[inline]
    pub fn loads_at(&self, public: Share) -> Loads {
        let all_runs = |nanos: u64| nanos.div_ceil(1_000_000).saturating_mul(self.frequency);
        Loads {
            private_ms: all_runs(public.rest().of(self.private_time.0))
                .saturating_add(all_runs(self.merge_time(public).0)),
            public_ms: all_runs(public.of(self.public_time.0)),
        }
    }

    /// What all its runs cost with this share public, apart from their items.
    #[inline]
    pub fn processing_at(&self, public: Share) -> Spend {
        Spend { micro_dollars: self.cost_at(public).micro_dollars.saturating_mul(self.frequency), cells: 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sensitive_rows_are_the_last_to_leave() {
        let spend = Spend { micro_dollars: 50, cells: 300 };
        let item = Item { spend, rows: 1000, size: Bytes(8000), ..Item::default() };
        let percent = |percent| Share::ratio(percent, 100);
        assert_eq!(item.harmless_share(), percent(70));
        assert_eq!([10, 70, 71, 100].map(|share| item.spend_on(percent(share)).cells), [0, 0, 10, 300]);
        let slice = item.slice(percent(60), percent(80));
        assert_eq!((slice.size, slice.spend), (Bytes(1600), Spend { micro_dollars: 10, cells: 100 }));
        // Without a count of rows, any of them may be sensitive.
        assert_eq!(Item { rows: 0, ..item }.spend_on(percent(10)).cells, 30);
    }
}
