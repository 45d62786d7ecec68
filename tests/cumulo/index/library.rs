//! The index through the library: its figure, and policies of a user's own.

use cumulo::formats::Files;
use cumulo::formats::scenario::Document;
use cumulo::lab::{RunOptions, run};
use cumulo::model::Stream;
use cumulo::model::outcome::{Outcome, Plot};
use cumulo::policies::{NoParameters, Registry};
use cumulo::sim::RunError;
use cumulo::sim::index::{Cuts, Cutting};

/// Runs an index of three workers with these further keys.
fn outcome(keys: &str, registry: &Registry) -> Result<Outcome, RunError> {
    let platform = "platform: {datacenters: [{name: dc, vms: [{name: node, count: 3}]}]}";
    let text = format!("{platform}\nindex: {{queries: {{generate: {{count: 1}}}}, {keys}}}");
    let document = Document::parse("scenario.yaml".as_ref(), &text).expect("well-formed YAML");
    let scenario = document.resolve(&Files::default()).expect("a valid scenario").scenario;
    run(&scenario, registry, RunOptions { details: true, ..RunOptions::default() })
}

#[test]
fn the_figure_draws_each_record_within_a_cube_of_its_worker() {
    for (keys, axes) in [
        (
            "records: {generate: {count: 90, attributes: 3, distribution: clustered}}, plot: [Z, x]",
            ["z", "x"],
        ),
        ("records: {generate: {count: 90, attributes: 1}}", ["x", "worker"]),
    ] {
        let outcome = outcome(keys, &Registry::standard()).unwrap();
        let figure = outcome.figures.iter().find(|figure| figure.title.starts_with("Index")).unwrap();
        assert_eq!([&figure.x.label, &figure.y.label], axes);
        let Plot::Scatter(workers, cubes) = &figure.plot else { panic!("{figure:?}") };
        assert_eq!(Some(cubes.len() as f64), outcome.metrics.get("index.cubes"));
        assert_eq!(workers.iter().map(|worker| worker.points.len()).collect::<Vec<_>>(), [30; 3]);
        for (position, worker) in workers.iter().enumerate() {
            for (x, y) in &worker.points {
                let mut own = cubes.iter().filter(|cube| cube.series == position);
                assert!(
                    own.any(|cube| (cube.x.0..=cube.x.1).contains(x) && (cube.y.0..=cube.y.1).contains(y))
                );
            }
        }
    }
}

#[derive(Clone)]
struct Fixed(&'static [f64]);

impl Cutting for Fixed {
    fn cut(&mut self, _: &mut [f64], _: usize, _: &mut Stream) -> Cuts {
        Cuts { at: self.0.to_vec(), visited: 0 }
    }
}

#[test]
fn a_users_cutting_is_followed_if_it_keeps_the_rules() {
    let cubes = |cuts: &'static [f64]| {
        let mut registry = Registry::standard();
        registry.register::<dyn Cutting, _>("fixed", "", move |NoParameters {}| Ok(Box::new(Fixed(cuts))));
        let outcome = outcome("records: {generate: {count: 300}}, cutting: fixed", &registry);
        outcome.map(|outcome| outcome.metrics.get("index.cubes"))
    };
    assert_eq!(cubes(&[0.5]), Ok(Some(12.0)));
    for cuts in [&[0.6, 0.4][..], &[f64::NAN], &[0.1, 0.2, 0.3, 0.4]] {
        assert!(matches!(cubes(cuts), Err(RunError::Policy(_))), "{cuts:?}");
    }
}
