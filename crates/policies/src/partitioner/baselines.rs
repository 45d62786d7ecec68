//! The two ends of the trade-off.

use cumulo_model::Problem;
use cumulo_model::hybrid::{Instance, Side};
use cumulo_sim::hybrid::{Arrival, Partition, Partitioner};

#[derive(Clone)]
pub(super) struct AllPrivate;

impl Partitioner for AllPrivate {
    fn partition(&mut self, _: &Instance) -> Result<Partition, Problem> {
        Ok(Partition::default())
    }

    fn place(&mut self, _: &Arrival) -> Side {
        Side::Private
    }
}

#[derive(Clone)]
pub(super) struct AllPublic;

impl Partitioner for AllPublic {
    fn partition(&mut self, instance: &Instance) -> Result<Partition, Problem> {
        Ok(instance.movable().collect())
    }

    fn place(&mut self, _: &Arrival) -> Side {
        Side::Public
    }

    fn ignores_limits(&self) -> bool {
        true
    }
}
