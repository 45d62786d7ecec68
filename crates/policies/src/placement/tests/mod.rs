//! The policies on problems in the papers' own terms: sizes, capacities, and tasks that read datasets.

mod dense;
mod examples;
mod properties;

use cumulo_model::platform::{Contention, Datacenter, DatacenterId, Platform, VmGroup, WanLink};
use cumulo_model::units::{Bandwidth, Bytes, DataPrice, Duration};
use cumulo_model::workflow::{DagBuilder, Dataset, DatasetId, Submission, Task, TaskId, Workflow};
use cumulo_model::{Id, KeyPath, PolicyChoice, Problem, Stream};
use cumulo_sim::placement::{InitialPlacement, Placement, Placer, PlacerOptions};
use serde_json::{Value, json};

use crate::Registry;

#[derive(Clone, Debug, Default)]
struct Case {
    capacities: Vec<u64>,
    sizes: Vec<u64>,
    /// For each dataset, the site where it is fixed.
    fixed: Vec<Option<usize>>,
    tasks: Vec<Vec<usize>>,
}

/// The links differ by pair and by direction.
fn link(from: usize, to: usize) -> WanLink {
    WanLink {
        from: DatacenterId::new(from),
        to: DatacenterId::new(to),
        bandwidth: Bandwidth((1 + (3 * from + to) % 5) as f64 * 10.0),
        latency: Duration::from_seconds(0.5),
        egress_price: Some(DataPrice((1 + (from + 2 * to) % 4) as f64)),
        basis: Default::default(),
    }
}

impl Case {
    fn new(capacities: &[u64], sizes: &[u64], tasks: &[&[usize]]) -> Case {
        let tasks = tasks.iter().map(|inputs| inputs.to_vec()).collect();
        Case { capacities: capacities.to_vec(), sizes: sizes.to_vec(), fixed: vec![None; sizes.len()], tasks }
    }

    /// `count` datasets and as many tasks, of which a few are fixed where no task objects.
    fn random(stream: &mut Stream, count: usize, sites: usize, slack: f64) -> Case {
        let sizes: Vec<u64> = (0..count).map(|_| 1 + stream.below(20) as u64).collect();
        let capacity = ((sizes.iter().sum::<u64>() as f64 * slack / sites as f64).ceil() as u64).max(20);
        let mut task = |_| {
            let mut inputs: Vec<usize> = (0..1 + stream.below(4)).map(|_| stream.below(count)).collect();
            inputs.sort_unstable();
            inputs.dedup();
            inputs
        };
        let tasks: Vec<_> = (0..count).map(&mut task).collect();
        let mut case = Case { capacities: vec![capacity; sites], sizes, fixed: vec![None; count], tasks };
        for site in 0..stream.below(sites + 1) {
            let dataset = stream.below(count);
            let mut together = case.tasks.iter().filter(|inputs| inputs.contains(&dataset)).flatten();
            if together.all(|&other| case.fixed[other].is_none()) {
                case.fixed[dataset] = Some(site);
            }
        }
        case
    }

    fn platform(&self) -> Platform {
        let sites = 0..self.capacities.len();
        let store = |site| Datacenter {
            storage: Bytes(self.capacities[site]),
            ..Datacenter::new(&format!("s{site}"))
        };
        let groups = sites.clone().map(|site| VmGroup::new(&format!("v{site}"), DatacenterId::new(site)));
        let links = sites.clone().flat_map(|from| sites.clone().map(move |to| link(from, to)));
        let links = links.filter(|link| link.from != link.to).collect();
        Platform::new(Contention::None, sites.clone().map(store).collect(), groups.collect(), links)
    }

    fn submission(&self) -> Submission {
        let mut builder = DagBuilder::default();
        for (task, inputs) in self.tasks.iter().enumerate() {
            builder.task_names.push(&format!("t{task}"));
            builder.reads.extend(inputs.iter().map(|&input| (TaskId::new(task), DatasetId::new(input))));
        }
        let dataset = |(&size, site): (&u64, &Option<usize>)| {
            builder.dataset_names.push(&format!("d{}", builder.dataset_names.len()));
            Dataset { at: site.map(DatacenterId::new), fixed: site.is_some(), ..Dataset::new(Bytes(size)) }
        };
        let datasets = self.sizes.iter().zip(&self.fixed).map(dataset).collect();
        let tasks = vec![Task::new(Duration::ZERO); self.tasks.len()];
        Submission::new("w", Workflow::new(builder.build().expect("no task has a parent"), tasks, datasets))
    }

    fn try_place(&self, policy: Value, details: bool) -> Result<InitialPlacement, Problem> {
        let choice: PolicyChoice = serde_json::from_value(policy).expect("a policy");
        let policy = Registry::standard().build::<dyn Placement>(&choice, &KeyPath::default())?;
        let options = PlacerOptions { seed: 1, details, free_intermediate: false };
        Placer::new(policy, options).place(&self.platform(), &[self.submission()])
    }

    fn place(&self, policy: &str) -> Vec<usize> {
        homes(&self.try_place(json!(policy), false).expect("the case has a packing"))
    }

    /// The sum of `cost(from, to, size)` over every input that a task must fetch.
    fn cost(&self, homes: &[usize], cost: impl Fn(usize, usize, f64) -> f64) -> f64 {
        let of_task = |inputs: &Vec<usize>| {
            let held =
                |site| inputs.iter().filter(|&&d| homes[d] == site).map(|&d| self.sizes[d]).sum::<u64>();
            let fullest = (0..self.capacities.len()).rev().max_by_key(|&site| held(site));
            let site = inputs.iter().find_map(|&d| self.fixed[d]).or(fullest).expect("a site");
            let fetched = inputs.iter().filter(|&&d| homes[d] != site);
            fetched.map(|&d| cost(homes[d], site, self.sizes[d] as f64)).sum::<f64>()
        };
        self.tasks.iter().map(of_task).sum()
    }

    fn movement(&self, homes: &[usize]) -> f64 {
        self.cost(homes, |_, _, size| size)
    }
}

fn homes(placement: &InitialPlacement) -> Vec<usize> {
    placement.homes[0].iter().map(|home| home.expect("initial data has a home").index()).collect()
}
