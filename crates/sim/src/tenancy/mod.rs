//! Tenants' queries on the cloud: the driver, and the [`Dispatcher`] that gives them their workers.

mod cluster;
mod dispatcher;
mod driver;
mod fit;
mod layout;
mod monthly_cost;
mod queries;
mod rounding;
mod sources;
mod spares;
mod statistics;
mod waiting;
mod workers;

pub use cluster::{
    Capacity, Cluster, Estimate, Pool, PoolId, Query, QueryId, Seat, TenantView, Worker, WorkerId,
};
pub use dispatcher::{Decision, Dispatcher, Homes};
pub use driver::TenancyDriver;
