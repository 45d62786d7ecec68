//! MapReduce's job schedulers and shuffle partitioners.

mod job_schedulers;
mod partitioners;

use cumulo_sim::mapreduce::{JobScheduler, ShufflePartitioner};

use crate::{NoParameters, PolicyKind, Registry};

impl PolicyKind for dyn JobScheduler {
    const NAME: &'static str = "job scheduler";
    const PATH: &'static str = "policies.job_scheduler";
}

impl PolicyKind for dyn ShufflePartitioner {
    const NAME: &'static str = "shuffle partitioner";
    const PATH: &'static str = "mapreduce.partitioner";
}

pub(crate) fn register(registry: &mut Registry) {
    registry.register::<dyn JobScheduler, _>(
        "fifo",
        "Gives a free slot to the job that was submitted first",
        |NoParameters {}| Ok(Box::new(job_schedulers::Fifo)),
    );
    registry.register::<dyn JobScheduler, _>(
        "fair",
        "Gives a free slot to the job that holds the fewest",
        |NoParameters {}| Ok(Box::new(job_schedulers::Fair)),
    );
    registry.register::<dyn JobScheduler, _>(
        "delay",
        "As fair, but a job waits a bounded time for a slot near its data",
        |delay: job_schedulers::Delay| Ok(Box::new(delay)),
    );

    registry.register::<dyn ShufflePartitioner, _>(
        "hash",
        "Gives every reducer the same share",
        |NoParameters {}| Ok(Box::new(partitioners::Hash)),
    );
    registry.register::<dyn ShufflePartitioner, _>(
        "zipf",
        "Skews the shares: the k-th reducer's goes as 1 / k^skew",
        |zipf: partitioners::Zipf| Ok(Box::new(zipf.validated()?)),
    );
}
