//! Settings for the datasets of all workflows together.

mod fixed_share;

use std::sync::Arc;

use crate::platform::{Datacenter, DatacenterId, Platform};
use crate::units::Bytes;
use crate::workflow::{Submission, Task};
use crate::{KeyPath, Problem};

/// Settings for the datasets of all workflows together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DataOptions {
    /// The share of the initial datasets to fix in random datacenters, from 0 to 1.
    pub fixed_share: f64,
    /// The capacity of the datacenters that have VMs, over the size of all datasets, outputs included.
    /// Those without a `storage` of their own get equal parts of what the others leave.
    pub slack: Option<f64>,
    /// Whether an output is deleted once its last reader has finished.
    pub free_intermediate: bool,
}

impl DataOptions {
    /// Sizes the stores by `slack`, and then fixes `fixed_share` of the initial datasets. Returns warnings.
    pub fn apply(
        &self,
        platform: &mut Arc<Platform>,
        submissions: &mut [Submission],
        seed: u64,
    ) -> Result<Vec<String>, Problem> {
        if let Some(slack) = self.slack {
            let datasets = submissions.iter().flat_map(|submission| submission.workflow.datasets.iter());
            *platform = Arc::new(with_slack(platform, datasets.map(|dataset| dataset.size).sum(), slack)?);
        }
        Ok(fixed_share::fix(platform, submissions, self.fixed_share, seed).into_iter().collect())
    }
}

fn with_slack(platform: &Platform, data: Bytes, slack: f64) -> Result<Platform, Problem> {
    let refused = |message: String| Problem::at(KeyPath::new("data").key("slack"), message);
    let computes = |id| platform.vms_in(id).next().is_some();
    let is_open = |id, store: &Datacenter| computes(id) && store.storage == Bytes::UNLIMITED;
    let stores = platform.datacenters().entries();
    let open = stores.clone().filter(|&(id, store)| is_open(id, store)).count() as u64;
    if open == 0 {
        return Err(refused("every datacenter with VMs has a `storage`, so there is none to size".into())
            .help("remove `slack`, or the `storage` of the stores that it should size"));
    }
    let limited = stores.clone().filter(|&(id, store)| computes(id) && !is_open(id, store));
    let given = limited.map(|(_, store)| store.storage).sum::<Bytes>();
    let wanted = data * slack;
    if given > wanted {
        let message = format!("a slack of {slack} is {wanted} in all, but `storage` already gives {given}");
        return Err(refused(message).help("raise `slack`, or lower `storage`"));
    }
    let each = Bytes((wanted - given).0.div_ceil(open));
    Ok(platform.with_storage(stores.map(|(id, store)| if is_open(id, store) { each } else { store.storage })))
}

/// The datacenter of each group in which some VM could run a task, were it idle.
pub fn datacenters_for(platform: &Platform, task: &Task) -> impl Iterator<Item = DatacenterId> {
    let suitable = platform.groups().entries().filter(|&(id, group)| {
        let members = platform.members(id);
        task.cores <= group.slots
            && task.memory <= group.memory
            && !task.vms.map_or(members, |vms| vms.intersection(members)).is_empty()
            && task.runtimes.as_ref().is_none_or(|runtimes| runtimes.iter().any(|&(listed, _)| listed == id))
    });
    suitable.map(|(_, group)| group.datacenter)
}

/// Whether some VM of a datacenter could run a task, were it idle.
pub fn can_run_in(platform: &Platform, task: &Task, datacenter: DatacenterId) -> bool {
    datacenters_for(platform, task).any(|suitable| suitable == datacenter)
}
