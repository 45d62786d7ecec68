//! `platform.measured`: links between datacenters, from files of measurements.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cumulo_model::platform::{DatacenterId, LinkBasis, Platform, WanLink};
use cumulo_model::units::{Bandwidth, DataPrice, Duration, Quantity};
use cumulo_model::{IdVec, KeyPath, Problem, suggest};
use schemars::JsonSchema;
use serde::Deserialize;

use super::pairs::{Measurements, Pair, PairsFile, QUANTITIES, Values};
use crate::Context;

/// CSV files of bandwidth, latency and egress price between regions, which may differ by direction.
/// Where files give the same quantity for a pair, the later one counts.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct MeasuredSection(Vec<PairsFile>);

/// What the scenario states, which stands in for a measurement that is missing.
#[derive(Debug)]
pub struct Fallbacks {
    /// Whether there is a `wan`.
    pub has_wan: bool,
    /// The bandwidth of `wan`.
    pub bandwidth: Option<Bandwidth>,
    /// The latency of `wan`.
    pub latency: Option<Duration>,
    /// Whether each datacenter has an `egress_price`.
    pub has_price: IdVec<DatacenterId, bool>,
}

impl Fallbacks {
    /// The link of a pair with these `values`, in files that measure the `expected` quantities.
    fn link(&self, (from, to): Pair, values: Values, expected: [bool; 3]) -> WanLink {
        let stated = [self.bandwidth.is_some(), self.latency.is_some(), self.has_price[from]];
        let lacking = (0..QUANTITIES.len()).find(|&at| expected[at] && values[at].is_none() && !stated[at]);
        let [bandwidth, latency, price] = values;
        WanLink {
            from,
            to,
            bandwidth: bandwidth
                .map(Bandwidth::from_value)
                .or(self.bandwidth)
                .unwrap_or(Bandwidth::UNLIMITED),
            latency: latency.map(Duration::from_value).or(self.latency).unwrap_or_default(),
            egress_price: price.map(DataPrice::from_value),
            basis: lacking.map_or(LinkBasis::Measured, |at| LinkBasis::Lacking(QUANTITIES[at])),
        }
    }
}

impl MeasuredSection {
    /// A link for each direction of each measured pair that `listed` lacks. Only the datacenters of the
    /// context's platform are used.
    pub fn resolve(
        self,
        listed: &[WanLink],
        fallbacks: &Fallbacks,
        context: &mut Context,
    ) -> Result<Vec<WanLink>, Problem> {
        let mut merged = BTreeMap::<Pair, Values>::new();
        let mut expected = [false; 3];
        for (position, source) in self.0.iter().enumerate() {
            let found = read(source, &KeyPath::new("platform").key("measured").item(position), context)?;
            expected = std::array::from_fn(|quantity| expected[quantity] || found.columns[quantity]);
            for (&(from, to), values) in &found.pairs {
                // A pair that a file has one way only is the same both ways.
                let back = (!found.pairs.contains_key(&(to, from))).then_some((to, from));
                for pair in [(from, to)].into_iter().chain(back) {
                    let known = merged.entry(pair).or_default();
                    *known = std::array::from_fn(|quantity| values[quantity].or(known[quantity]));
                }
            }
        }
        if merged.is_empty() {
            return Ok(Vec::new());
        }
        let taken: BTreeSet<Pair> = listed.iter().map(|link| (link.from, link.to)).collect();
        merged.retain(|pair, _| !taken.contains(pair));
        let platform = &context.platform;
        let link = |(&pair, &values): (&Pair, &Values)| fallbacks.link(pair, values, expected);
        let mut links: Vec<WanLink> = merged.iter().map(link).collect();
        for pair in pairs_without_a_row(platform, listed, &links) {
            links.push(fallbacks.link(pair, Values::default(), expected));
        }
        context.warnings.extend(gaps(platform, &merged, &taken));
        Ok(links)
    }
}

/// The pairs that the files leave out, though they measure both ends, and that `listed` does not join.
/// A way round would pass off two other measurements for theirs.
fn pairs_without_a_row(platform: &Platform, listed: &[WanLink], measured: &[WanLink]) -> Vec<Pair> {
    let joined_by = |links: &[WanLink]| {
        Platform::new(platform.contention(), platform.datacenters().to_vec(), Vec::new(), links.to_vec())
    };
    let by_listed = joined_by(listed);
    let rows: BTreeSet<Pair> = measured.iter().map(|link| (link.from, link.to)).collect();
    let mut pairs = Vec::new();
    for part in joined_by(measured).connected_parts() {
        for &from in part {
            let is_apart =
                |to: &&DatacenterId| !rows.contains(&(from, **to)) && by_listed.route(from, **to).is_none();
            pairs.extend(part.iter().filter(is_apart).map(|&to| (from, to)));
        }
    }
    pairs
}

fn read(source: &PairsFile, path: &KeyPath, context: &mut Context) -> Result<Arc<Measurements>, Problem> {
    source.check_units(path)?;
    let platform = Arc::clone(&context.platform);
    for name in source.regions.keys() {
        platform.find_datacenter(name).map_err(|problem| problem.or_at(path.key("regions").key(name)))?;
    }
    let mut by_region = BTreeMap::<String, Vec<DatacenterId>>::new();
    for (id, datacenter) in platform.datacenters().entries() {
        let region = source.regions.get(&datacenter.name).unwrap_or(&datacenter.name);
        by_region.entry(region.to_lowercase()).or_default().push(id);
    }
    let variant = format!("{source:?} {by_region:?}");
    let parse = |file: &_, text: &_| source.parse(file, text, &by_region);
    let found = context.parse_file(&source.file, path.key("file"), &variant, parse)?;
    let file = source.file.display();
    let regions = || found.regions.iter().map(String::as_str);
    let known: BTreeSet<String> = regions().map(str::to_lowercase).collect();
    let is_unknown = |region: &String| !known.contains(&region.to_lowercase());
    if let Some((name, region)) = source.regions.iter().find(|(_, region)| is_unknown(region)) {
        let problem = Problem::at(path.key("regions").key(name), format!("{file} has no region `{region}`"));
        return Err(Problem { help: suggest(region, regions()), ..problem });
    }
    if found.pairs.is_empty() {
        let problem = Problem::at(path.key("file"), format!("no row of {file} joins two of the datacenters"));
        return Err(problem.help(match by_region.keys().find(|region| is_unknown(region)) {
            Some(name) => format!(
                "it has no region `{name}`; name datacenters after regions, or map them with `regions`: {}",
                suggest(name, regions()).unwrap_or_else(|| "the file has none".to_owned())
            ),
            None => "check the values in `where`".to_owned(),
        }));
    }
    context.warnings.extend(found.misspelt.iter().map(|(written, meant)| {
        format!(
            "{file} has rows for `{}`, which are skipped; did you mean `{meant}`?",
            written.escape_debug()
        )
    }));
    if let Some(pairs) = listing(&platform, found.averaged.iter().copied()) {
        context.warnings.push(format!(
            "{file} has rows that disagree {pairs}, so their mean is used; `where` can choose among them"
        ));
    }
    Ok(found)
}

/// "from `a` to `b` and for 3 more pairs", unless there is none.
fn listing(platform: &Platform, mut pairs: impl Iterator<Item = Pair>) -> Option<String> {
    let (from, to) = pairs.next()?;
    let first =
        format!("from `{}` to `{}`", platform.datacenters()[from].name, platform.datacenters()[to].name);
    Some(match pairs.count() {
        0 => first,
        1 => format!("{first} and for 1 more pair"),
        more => format!("{first} and for {more} more pairs"),
    })
}

/// Warns of each quantity that was measured for some pairs and not for others.
fn gaps(
    platform: &Platform,
    merged: &BTreeMap<Pair, Values>,
    taken: &BTreeSet<Pair>,
) -> impl Iterator<Item = String> {
    let sites = platform.datacenters().ids();
    // A datacenter that only `links` names is meant to be reached through those.
    let measured: BTreeSet<_> = merged.keys().map(|&(from, _)| from).collect();
    let linked: BTreeSet<_> = taken.iter().map(|&(from, _)| from).collect();
    let sites: Vec<_> = sites.filter(|site| measured.contains(site) || !linked.contains(site)).collect();
    QUANTITIES.into_iter().enumerate().filter_map(move |(quantity, name)| {
        merged.values().find(|values| values[quantity].is_some())?;
        let pairs = sites.iter().flat_map(|&from| sites.iter().map(move |&to| (from, to)));
        let lacking = pairs.filter(|pair| {
            pair.0 != pair.1
                && !taken.contains(pair)
                && merged.get(pair).is_none_or(|values| values[quantity].is_none())
        });
        Some(format!(
            "no {name} was measured {}; a transfer there needs the scenario to state one",
            listing(platform, lacking)?
        ))
    })
}
