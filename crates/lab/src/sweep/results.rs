//! A sweep's runs, as read from its store.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use cumulo_model::metric::{Better, Meaning};

use super::manifest::Variant;
use super::store::{self, Status};
use super::{Manifest, SweepError};

/// Lists of texts, each kept once: most runs have the same metric names and warnings.
#[derive(Debug, Default)]
struct Lists {
    lists: Vec<Vec<String>>,
    ids: BTreeMap<Vec<String>, usize>,
    last: usize,
}

impl Lists {
    fn id(&mut self, list: &[&str]) -> usize {
        if self.lists.get(self.last).is_none_or(|last| last != list) {
            let owned: Vec<String> = list.iter().map(|&text| text.to_owned()).collect();
            self.last = *self.ids.entry(owned).or_insert_with_key(|owned| {
                self.lists.push(owned.clone());
                self.lists.len() - 1
            });
        }
        self.last
    }
}

#[derive(Clone, Debug)]
struct Row {
    status: Status,
    /// The list that holds the cause and then the warnings.
    notes: usize,
    /// The list that names the values.
    names: usize,
    values: Box<[f64]>,
    has_drawn: bool,
}

/// Every run of a sweep, by number, whether or not it has been made.
#[derive(Debug)]
pub struct Results {
    /// The sweep.
    pub manifest: Manifest,
    rows: Vec<Row>,
    notes: Vec<Vec<String>>,
    metrics: Vec<String>,
    /// For each list of names, where each metric stands in it.
    places: Vec<Vec<Option<u32>>>,
}

impl Results {
    /// Reads the runs that `manifest` lists from a sweep's folder.
    pub fn load(manifest: Manifest, folder: &Path) -> Result<Results, SweepError> {
        let mut notes = Lists::default();
        let mut names = Lists::default();
        let mut rows = Vec::with_capacity(manifest.runs());
        for variant in &manifest.variants {
            let (status, cause) = match variant {
                Variant::Key(_) => (Status::Missing, ""),
                Variant::Infeasible(cause) => (Status::Infeasible, cause.as_str()),
            };
            let row = Row {
                status,
                notes: notes.id(&[cause]),
                names: names.id(&[]),
                values: Box::default(),
                has_drawn: false,
            };
            rows.extend(std::iter::repeat_n(row, manifest.replications));
        }
        let index = manifest.index();
        store::read(folder, |record| {
            for run in index(&store::Key(record.key), record.seed) {
                let notes = notes.id(&[&[record.cause], &record.warnings[..]].concat());
                let values = record.values.as_slice().into();
                rows[run] = Row {
                    status: record.status,
                    notes,
                    names: names.id(&record.names),
                    values,
                    has_drawn: record.has_drawn,
                };
            }
        })?;
        drop(index);
        let (metrics, places) = columns(&rows, &names.lists);
        Ok(Results { manifest, rows, notes: notes.lists, metrics, places })
    }

    /// The name of every metric that some run has.
    pub fn metrics(&self) -> &[String] {
        &self.metrics
    }

    /// How to read the metric in this column. The experiment may overrule its direction.
    pub fn meaning(&self, column: usize) -> Meaning<'_> {
        let name = &self.metrics[column];
        let mut meaning = Meaning::of(name);
        if self.manifest.questions.higher_is_better.contains(name) {
            meaning.better = Better::Higher;
        }
        meaning
    }

    /// The position of a metric in [`Results::metrics`].
    pub fn column(&self, name: &str) -> Option<usize> {
        self.metrics.iter().position(|metric| metric == name)
    }

    /// The numbers of a variant's runs.
    pub fn runs_of(&self, variant: usize) -> Range<usize> {
        variant * self.manifest.replications..(variant + 1) * self.manifest.replications
    }

    /// How a run ended.
    pub fn status(&self, run: usize) -> Status {
        self.rows[run].status
    }

    /// How many runs ended so.
    pub fn count(&self, status: Status) -> usize {
        self.rows.iter().filter(|row| row.status == status).count()
    }

    /// How many runs have gone wrong.
    pub fn troubled(&self) -> usize {
        self.rows.iter().filter(|row| self.manifest.questions.is_trouble(row.status)).count()
    }

    /// Why a run is not [`Status::Ok`], or nothing.
    pub fn cause(&self, run: usize) -> &str {
        &self.notes[self.rows[run].notes][0]
    }

    /// A run's warnings.
    pub fn warnings(&self, run: usize) -> &[String] {
        &self.notes[self.rows[run].notes][1..]
    }

    /// A run's value of the metric in this column.
    pub fn value(&self, run: usize, column: usize) -> Option<f64> {
        let row = &self.rows[run];
        row.values.get((*self.places[row.names].get(column)?)? as usize).copied()
    }

    /// Whether chance has a part in a variant's runs. That they differ shows it too, in an older store or
    /// under a policy with a generator of its own.
    pub(super) fn is_random(&self, variant: usize) -> bool {
        let rows = &self.rows[self.runs_of(variant)];
        rows.iter().any(|row| row.has_drawn || row.values != rows[0].values)
    }

    /// The shards that have runs still to make, ascending.
    pub fn missing_shards(&self) -> Vec<usize> {
        let missing = (0..self.rows.len()).filter(|&run| self.status(run) == Status::Missing);
        let shards: std::collections::BTreeSet<usize> =
            missing.map(|run| run % self.manifest.shards).collect();
        shards.into_iter().collect()
    }
}

/// Orders the metrics by the first run that has them, and so by nothing that threads or shards could change.
fn columns(rows: &[Row], lists: &[Vec<String>]) -> (Vec<String>, Vec<Vec<Option<u32>>>) {
    let mut metrics = Vec::new();
    let mut column_of = BTreeMap::new();
    let mut places = vec![Vec::new(); lists.len()];
    for row in rows {
        let places = &mut places[row.names];
        if !places.is_empty() {
            continue;
        }
        for (name, place) in lists[row.names].iter().zip(0..) {
            let column = *column_of.entry(name).or_insert_with(|| {
                metrics.push(name.clone());
                metrics.len() - 1
            });
            places.resize(metrics.len(), None);
            places[column] = Some(place);
        }
    }
    (metrics, places)
}
