//! What a scenario's catalogue offers, for an experiment to choose among.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cumulo_model::{KeyPath, Problem};

use super::Document;
use super::catalogue::Catalogue;
use crate::Files;

impl Document {
    /// The values that the catalogue has for a `key`, which is `type` or `region`.
    pub fn offered(&self, key: &str) -> Result<BTreeSet<String>, Problem> {
        if !["type", "region"].contains(&key) {
            return Err(Problem::new("a catalogue lists values only for a `type` or a `region`"));
        }
        let path = KeyPath::new("platform").key("catalogue");
        let Some(written) = self.tree().find(&path) else {
            return Err(Problem::new("the scenario has no catalogue")
                .help("add `catalogue: FILE.csv` to its platform"));
        };
        let file = written.folder().join(written.deserialize::<PathBuf>()?);
        let read = Files::default().parsed(&file, "", |text| Catalogue::read(&file, text));
        let (catalogue, _) = read.map_err(|problem| self.locate(problem.or_at(path)))?;
        let values = catalogue.offers().map(|(name, region)| if key == "type" { name } else { region });
        Ok(values.filter(|value| !value.is_empty()).map(str::to_owned).collect())
    }
}
