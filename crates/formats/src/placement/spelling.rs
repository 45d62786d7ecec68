//! Tells a misspelt region from one that the platform merely lacks.

use std::collections::BTreeMap;

use cumulo_model::platform::DatacenterId;

use super::pairs::Pair;

/// The skipped rows of a file that would have counted with a slightly different name.
pub(super) struct Misspellings<'a> {
    /// By region, in lower case.
    datacenters: &'a BTreeMap<String, Vec<DatacenterId>>,
    /// For each region as it is written, the key of `datacenters` that it is or is near.
    nearest: BTreeMap<String, Option<&'a str>>,
    /// The pair that a skipped row may have meant, its misspelt region and the one meant.
    meant: BTreeMap<Pair, (String, &'a str)>,
}

impl<'a> Misspellings<'a> {
    pub fn new(datacenters: &'a BTreeMap<String, Vec<DatacenterId>>) -> Misspellings<'a> {
        Misspellings { datacenters, nearest: BTreeMap::new(), meant: BTreeMap::new() }
    }

    /// Notes a row of which at least one region is no datacenter's.
    pub fn skipped(&mut self, regions: [&str; 2]) {
        let [Some(from), Some(to)] = regions.map(|region| self.nearest(region)) else { return };
        if from != to {
            let (written, meant) =
                if regions[0].to_lowercase() == from { (regions[1], to) } else { (regions[0], from) };
            let pair = (self.datacenters[from][0], self.datacenters[to][0]);
            self.meant.insert(pair, (written.to_owned(), meant));
        }
    }

    /// Each misspelt region with the one meant, unless other rows gave its pairs.
    pub fn missed(self, is_measured: impl Fn(&Pair) -> bool) -> BTreeMap<String, String> {
        let lacking = self.meant.into_iter().filter(|(pair, _)| !is_measured(pair));
        lacking.map(|(_, (written, meant))| (written, meant.to_owned())).collect()
    }

    fn nearest(&mut self, region: &str) -> Option<&'a str> {
        let datacenters = self.datacenters;
        *self.nearest.entry(region.to_owned()).or_insert_with(|| {
            let region = region.to_lowercase();
            let exact = datacenters.get_key_value(&region).map(|(known, _)| known);
            exact.or_else(|| datacenters.keys().find(|known| is_near(&region, known))).map(String::as_str)
        })
    }
}

/// Whether they differ only in punctuation and one letter. Other digits make another region.
fn is_near(written: &str, known: &str) -> bool {
    const SHORTEST: usize = 4;
    // Edit distance is quadratic.
    const MAX_LENGTH: usize = 100;
    let digits = |name| str::bytes(name).filter(u8::is_ascii_digit);
    if written.len() > MAX_LENGTH || !digits(written).eq(digits(known)) {
        return false;
    }
    let [written, known] =
        [written, known].map(|name| name.replace(|next: char| !next.is_alphanumeric(), ""));
    strsim::osa_distance(&written, &known) <= usize::from(known.chars().count() >= SHORTEST)
}
