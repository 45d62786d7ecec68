//! The schedulers of workflow tasks.

pub mod planning;

mod baselines;
mod batch;
mod budget;
mod cpop;
mod deadline;
mod dls;
mod dpds;
mod dynamic;
mod edf;
mod ensemble;
mod epsm;
mod given;
mod heft;
mod ic_pcp;
mod limits;
mod low_carbon;
mod moheft;
mod peft;
mod prolis;
mod pso;
mod refine;
mod search;
mod spending;
mod spss;
mod wa_dpds;

use cumulo_sim::workflow::Scheduler;

use crate::{NoParameters, Registry};
use batch::Batch;

pub(crate) fn register(registry: &mut Registry) {
    let mut plain = |name, summary, build: fn() -> Box<dyn Scheduler>| {
        registry.register(name, summary, move |_: NoParameters| Ok(build()));
    };
    plain("heft", "Plans tasks by falling rank, each where it finishes first, using gaps", || {
        Box::new(heft::Heft)
    });
    plain("fifo", "Gives the oldest ready task the fastest free VM", || Box::new(baselines::Fifo));
    plain("round-robin", "Gives ready tasks the free VMs in turn", || {
        Box::<baselines::RoundRobin>::default()
    });
    plain("random", "Gives the oldest ready task a free VM at random", || Box::new(baselines::Random));
    plain(
        "dynamic",
        "Gives the ready task of highest rank the free VM that can fetch and run it soonest",
        || Box::new(dynamic::Dynamic),
    );
    plain("edf", "Gives the ready task whose workflow is due first the fastest free VM", || {
        Box::new(edf::Edf)
    });
    plain("cpop", "Plans the critical path on one VM, and the other tasks around it", || {
        Box::new(cpop::Cpop)
    });
    plain("peft", "Plans as HEFT does, but looks ahead to what each VM means for later tasks", || {
        Box::new(peft::Peft)
    });
    plain("dls", "Plans the pair of ready task and VM with the highest dynamic level first", || {
        Box::new(dls::Dls)
    });
    plain("min-min", "Plans level by level, first the task that can finish soonest", || {
        Box::new(Batch::MinMin)
    });
    plain("max-min", "Plans level by level, first the task whose best finish is latest", || {
        Box::new(Batch::MaxMin)
    });
    plain(
        "sufferage",
        "Plans level by level, first the task that would lose most on its second-best VM",
        || Box::new(Batch::Sufferage),
    );
    registry.register(
        "refine",
        "Simulates many plans under contention and keeps the shortest",
        refine::build,
    );
    registry.register(
        "budget-heft",
        "Chooses VMs and a plan for the shortest time within a budget",
        budget::build,
    );
    registry.register(
        "deadline",
        "Chooses VMs and a plan for the lowest cost within a deadline",
        deadline::build,
    );
    registry.register(
        "ic-pcp",
        "Plans path by path, each on the cheapest VM that keeps the deadline",
        ic_pcp::build,
    );
    registry.register(
        "prolis",
        "Shares the deadline out by rank, and gives each task the cheapest VM in time",
        prolis::build,
    );
    registry.register(
        "pso",
        "Searches with a particle swarm for the cheapest plan within the deadline",
        pso::build,
    );
    registry.register(
        "moheft",
        "Plans a front of time against cost, and runs the cheapest plan in time",
        moheft::build,
    );
    registry.register(
        "epsm",
        "Reuses idle VMs for a stream's tasks, and leases one only to keep a deadline",
        epsm::build,
    );
    registry.register(
        "dpds",
        "Leases what an ensemble's budget pays for until its deadline, and goes by priority",
        dpds::build,
    );
    registry.register(
        "wa-dpds",
        "As dpds, but rejects a workflow that the budget would not finish",
        wa_dpds::build,
    );
    registry.register(
        "spss",
        "Plans an ensemble by priority, and rejects what would pass its budget",
        spss::build,
    );
    registry.register(
        "low-carbon",
        "Moves a workflow in time and between datacenters to emit least within its deadline",
        low_carbon::build,
    );
    registry.register("plan", "Runs your own assignment and order from a CSV file", given::build);
}
