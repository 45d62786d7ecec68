//! The leases that one on-demand VM should have, and what further work would add to their bill.

use std::ops::Range;

use cumulo_model::Time;
use cumulo_model::platform::Billing;
use cumulo_model::units::Duration;
use smallvec::SmallVec;

/// From when to when a VM is needed, its boot included.
pub type Span = (Time, Time);

/// Work that begins before a lease's paid time has run out joins that lease. Any other has one of its own.
#[derive(Clone, Debug, Default)]
pub struct Leases {
    billing: Billing,
    /// Ascending, and each after the paid time of the one before.
    spans: SmallVec<[Span; 1]>,
}

impl Leases {
    /// None yet.
    pub fn new(billing: Billing) -> Leases {
        Leases { billing, spans: SmallVec::new() }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// The time that all of them are billed for.
    pub fn billed(&self) -> Duration {
        self.spans.iter().map(|&span| self.billed_for(span)).sum()
    }

    /// What a span would add to that.
    #[inline]
    pub fn added(&self, span: Span) -> Duration {
        let (joined, whole) = self.join(span);
        self.billed_for(whole) - self.spans[joined].iter().map(|&span| self.billed_for(span)).sum()
    }

    /// Covers a span too.
    pub fn add(&mut self, span: Span) {
        let (joined, whole) = self.join(span);
        self.spans.drain(joined.clone());
        self.spans.insert(joined.start, whole);
    }

    #[inline]
    fn billed_for(&self, (from, until): Span) -> Duration {
        self.billing.billed(Duration::between(from, until))
    }

    /// The leases that a span would join, and the one that they would become.
    #[inline]
    fn join(&self, mut span: Span) -> (Range<usize>, Span) {
        let paid_until = |(from, until): Span| self.billing.paid_until(from, until);
        let first = self.spans.partition_point(|&earlier| paid_until(earlier) < span.0);
        let mut end = first;
        while let Some(next) = self.spans.get(end).filter(|next| next.0 <= paid_until(span)) {
            span = (span.0.min(next.0), span.1.max(next.1));
            end += 1;
        }
        (first..end, span)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_joins_a_lease_only_within_its_paid_time() {
        let span = |from, until| (Time::from_nanos(from), Time::from_nanos(until));
        let mut leases = Leases::new(Billing { increment: Duration(1000), minimum: Duration::ZERO });
        leases.add(span(0, 100));
        leases.add(span(5000, 5100));
        // Within the first increment, past it, between the two, up to the second, and from one to the other.
        let added = [(500, 900), (900, 1500), (2000, 2100), (4500, 4600), (800, 4800)];
        assert_eq!(added.map(|(from, until)| leases.added(span(from, until)).0), [0, 1000, 1000, 0, 4000]);
    }
}
