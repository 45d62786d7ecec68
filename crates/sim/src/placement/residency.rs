//! Refuses a scenario that sends a dataset where its residency does not let it be, or cannot copy it.

use cumulo_model::Problem;
use cumulo_model::platform::Platform;
use cumulo_model::workflow::Submission;

use super::request::dataset_path;

pub(super) fn check(platform: &Platform, submission: &Submission) -> Result<(), Problem> {
    let workflow = &submission.workflow;
    let site_name = |site| &platform.datacenters()[site].name;
    for (&id, sites) in &workflow.whereabouts.residency {
        let dataset = &workflow.datasets[id];
        let is_delivered =
            dataset.at.is_none() && workflow.dag.writer(id).is_some() && workflow.dag.readers(id).is_empty();
        let homes = dataset.at.iter().chain(workflow.whereabouts.replicas_of(id)).map(|&site| ("at", site));
        let others = [("from", dataset.from), ("deliver_to", submission.deliver_to.filter(|_| is_delivered))];
        let mut asked = homes.chain(others.into_iter().filter_map(|(key, site)| Some((key, site?))));
        if let Some((key, site)) = asked.find(|(_, site)| !sites.contains(site)) {
            let allowed = Vec::from_iter(sites.iter().map(|&site| site_name(site).as_str())).join("`, `");
            let name = &workflow.dag.dataset_names()[id];
            let message =
                format!("`{key}` puts `{name}` in `{}`, but its residency is `{allowed}`", site_name(site));
            let path =
                if key == "deliver_to" { submission.path.key(key) } else { dataset_path(submission, id) };
            return Err(Problem::at(path, message)
                .help("choose one of those, or give the dataset another `residency`"));
        }
    }
    for (&id, replicas) in &workflow.whereabouts.replicas {
        let dataset = &workflow.datasets[id];
        let source = dataset.at.filter(|_| dataset.from.is_some() || workflow.dag.writer(id).is_some());
        for (home, &store) in source.into_iter().cycle().zip(replicas) {
            if platform.route(home, store).is_none() {
                let name = &workflow.dag.dataset_names()[id];
                let message = format!(
                    "there is no route to copy `{name}` from `{}` to `{}`",
                    site_name(home),
                    site_name(store)
                );
                return Err(
                    Problem::at(dataset_path(submission, id), message).help("add a link between them")
                );
            }
        }
    }
    Ok(())
}
