//! The `platform` section.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use cumulo_model::platform::{Contention, Datacenter, DatacenterId, LinkBasis, Platform, VmGroup, WanLink};
use cumulo_model::units::{
    Bandwidth, Bytes, CarbonIntensity, DataPrice, Duration, EnergyPrice, StoragePrice,
};
use cumulo_model::{Id, KeyPath, Problem};
use schemars::JsonSchema;
use serde::Deserialize;

use super::catalogue::Catalogue;
use super::checks::{check_limit, check_name};
use super::group::GroupSection;
use super::hosts::{self, HostSection, OvercommitSection};
use super::limit::Limit;
use super::supply::{self, SeriesSection};
use crate::Context;
use crate::placement::{Fallbacks, MeasuredSection};

const MAX_DATACENTERS: usize = 1_000;
const MAX_VMS: usize = 1_000_000;

/// The datacenters, their VMs and the links between them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PlatformSection {
    /// Whether transfers slow each other down. Default: `max-min`.
    contention: Option<ContentionChoice>,
    /// A CSV file of VM types, for groups that give a `type`.
    catalogue: Option<PathBuf>,
    /// The sites.
    datacenters: Vec<DatacenterSection>,
    /// Links between two datacenters.
    #[serde(default)]
    links: Vec<LinkSection>,
    /// CSV files of measured links, for the pairs that `links` does not list.
    #[serde(default)]
    measured: MeasuredSection,
    /// A direct link for each pair of datacenters that has no other.
    wan: Option<WanSection>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum ContentionChoice {
    /// Flows get max-min fair rates.
    MaxMin,
    /// Each flow gets its route's narrowest bandwidth.
    None,
}

/// A site, with a store and perhaps some VMs.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct DatacenterSection {
    /// Unique in the platform.
    name: String,
    /// Its region in the `catalogue`. Default: its name.
    region: Option<String>,
    /// The store's capacity. Default: unlimited.
    #[serde(default)]
    storage: Limit<Bytes>,
    /// The store's uplink, and its downlink. Default: unlimited.
    #[serde(default)]
    bandwidth: Limit<Bandwidth>,
    /// Paid once on bytes that leave the datacenter. Default: 0.
    egress_price: Option<DataPrice>,
    /// Paid on what the store holds. A month is 730 h.
    #[serde(default)]
    storage_price: StoragePrice,
    /// Groups of identical VMs.
    #[serde(default)]
    vms: Vec<GroupSection>,
    /// Groups of identical physical hosts. If there are any, each VM is on one.
    #[serde(default)]
    hosts: Vec<HostSection>,
    /// How many times what it has a host may promise to VMs.
    overcommit: Option<OvercommitSection>,
    /// The share of its grant that a VM loses while it migrates. Default: 0.1.
    migration_slowdown: Option<f64>,
    /// What the site draws for each watt of its hosts and VMs. Default: 1.
    pue: Option<f64>,
    /// The carbon intensity of its electricity: a constant or a series.
    carbon: Option<SeriesSection<CarbonIntensity>>,
    /// The price of its electricity: a constant or a series.
    electricity_price: Option<SeriesSection<EnergyPrice>>,
}

/// A link. Each direction has the whole bandwidth to itself.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LinkSection {
    /// What a PATH calls the link. Without a name it goes by position.
    name: Option<String>,
    /// Two datacenters.
    between: [String; 2],
    /// Default: unlimited.
    #[serde(default)]
    bandwidth: Limit<Bandwidth>,
    /// One way.
    #[serde(default)]
    latency: Duration,
    /// Replaces the sender's `egress_price` between these two.
    egress_price: Option<DataPrice>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WanSection {
    /// Of each direction of each link. Default: unlimited.
    bandwidth: Option<Limit<Bandwidth>>,
    /// One way. Default: 0.
    latency: Option<Duration>,
}

impl PlatformSection {
    pub fn resolve(self, context: &mut Context) -> Result<Platform, Problem> {
        let path = KeyPath::new("platform");
        let read = |file| context.parse_file(file, path.key("catalogue"), "", Catalogue::read);
        let catalogue = self.catalogue.map(read).transpose()?;
        if let Some(count) = catalogue.iter().map(|catalogue| catalogue.passed_over).find(|&count| count > 0)
        {
            context.warnings.push(format!(
                "rows of the catalogue that name no type, as for accelerators, are passed over: {count}"
            ));
        }
        let datacenters = datacenters(&self.datacenters, &path.key("datacenters"), context)?;
        context
            .warnings
            .extend(self.datacenters.iter().flat_map(|site| &site.vms).filter_map(GroupSection::warning));
        let has_price = self.datacenters.iter().map(|site| site.egress_price.is_some()).collect();
        let starts: Vec<_> =
            self.datacenters.iter().flat_map(|site| &site.vms).map(|group| group.host.clone()).collect();
        let mut groups = groups(self.datacenters, catalogue.as_deref(), &path.key("datacenters"))?;
        hosts::link(&mut groups, &starts, &datacenters, &mut context.warnings)?;
        let mut links = listed_links(self.links, &datacenters, &path.key("links"))?;
        let bandwidth = self.wan.as_ref().and_then(|wan| wan.bandwidth);
        let fallbacks = Fallbacks {
            has_wan: self.wan.is_some(),
            bandwidth: bandwidth.map(|limit| limit.positive(&path.key("wan"), "bandwidth")).transpose()?,
            latency: self.wan.and_then(|wan| wan.latency),
            has_price,
        };
        // Measurements are matched to datacenters by name, which is all that this platform has.
        context.platform =
            Arc::new(Platform::new(Contention::default(), datacenters.clone(), Vec::new(), Vec::new()));
        let listed = links.len();
        links.extend(self.measured.resolve(&links, &fallbacks, context)?);
        if fallbacks.has_wan {
            let joined: BTreeSet<_> = links.iter().map(|link| (link.from, link.to)).collect();
            let ids = (0..datacenters.len()).map(DatacenterId::new);
            let pairs = ids.clone().flat_map(|from| ids.clone().map(move |to| (from, to)));
            let apart = pairs.filter(|pair| pair.0 != pair.1 && !joined.contains(pair));
            links.extend(apart.map(|(from, to)| WanLink {
                from,
                to,
                bandwidth: fallbacks.bandwidth.unwrap_or(Bandwidth::UNLIMITED),
                latency: fallbacks.latency.unwrap_or_default(),
                egress_price: None,
                basis: LinkBasis::Stated,
            }));
            if links.len() == listed {
                let warning = "`platform.wan` is not used: it joins the pairs of datacenters that `platform.links` \
                    does not list, and there are none";
                context.warnings.push(warning.to_owned());
            }
        }
        let contention = match self.contention {
            None | Some(ContentionChoice::MaxMin) => Contention::MaxMin,
            Some(ContentionChoice::None) => Contention::None,
        };
        Ok(Platform::new(contention, datacenters, groups, links))
    }
}

fn datacenters(
    sections: &[DatacenterSection],
    path: &KeyPath,
    context: &mut Context,
) -> Result<Vec<Datacenter>, Problem> {
    if sections.is_empty() {
        return Err(Problem::at(path.clone(), "the platform has no datacenter")
            .help("add {name: east, vms: [{name: small}]}"));
    }
    check_limit(sections.len() as f64, MAX_DATACENTERS, "datacenters", path)?;
    let mut names = BTreeSet::new();
    let mut datacenters = Vec::new();
    for (position, section) in sections.iter().enumerate() {
        check_name("datacenter", &section.name, names.insert(&section.name), || path.item(position))?;
        let site = path.item(position);
        datacenters.push(Datacenter {
            name: section.name.clone(),
            region: section.region.clone(),
            storage: section.storage.bytes(),
            bandwidth: section.bandwidth.positive(&site, "bandwidth")?,
            egress_price: section.egress_price.unwrap_or_default(),
            states_egress_price: section.egress_price.is_some(),
            storage_price: section.storage_price,
            hosting: hosts::hosting(
                &section.hosts,
                section.overcommit,
                section.migration_slowdown,
                &site,
                context,
            )?,
            supply: supply::resolve(
                section.pue,
                &section.carbon,
                &section.electricity_price,
                &site,
                context,
            )?,
        });
    }
    Ok(datacenters)
}

fn groups(
    sections: Vec<DatacenterSection>,
    catalogue: Option<&Catalogue>,
    path: &KeyPath,
) -> Result<Vec<VmGroup>, Problem> {
    let mut groups = Vec::new();
    let mut sizes = BTreeMap::new();
    let mut vms = 0.0;
    for (site, datacenter) in sections.into_iter().enumerate() {
        for (path, section) in each_type(&datacenter, catalogue, &path.item(site).key("vms"))? {
            let (count, count_path) = section.size(&path);
            let new = sizes.insert(section.name.clone(), (count, path.clone())).is_none();
            check_name("VM group", &section.name, new, || path.clone())?;
            vms += f64::from(count);
            check_limit(vms, MAX_VMS, "VMs", &count_path)?;
            let find = |name: &String| match catalogue {
                Some(catalogue) => catalogue.find(name, datacenter.region.as_deref(), &datacenter.name),
                None => Err(Problem::new("a `type` needs a catalogue")
                    .help("add `catalogue: FILE.csv` to the platform")),
            };
            let vm_type = section
                .vm_type
                .as_ref()
                .map(find)
                .transpose()
                .map_err(|problem| problem.or_at(path.key("type")))?;
            groups.push(section.resolve(DatacenterId::new(site), vm_type, &path)?);
        }
    }
    for (name, (_, path)) in &sizes {
        if let Some((stem, digits)) = name.rsplit_once('-')
            && let (Some((count, _)), Ok(number)) = (sizes.get(stem), digits.parse::<u32>())
            && number < *count
            && digits == number.to_string()
        {
            let message = format!("`{name}` is already the name of a VM of the group `{stem}`");
            return Err(Problem::at(path.key("name"), message).help("rename one of the two groups"));
        }
    }
    Ok(groups)
}

/// A datacenter's groups, each with its path. One whose `type` is a glob becomes a group for each match.
fn each_type(
    datacenter: &DatacenterSection,
    catalogue: Option<&Catalogue>,
    list: &KeyPath,
) -> Result<Vec<(KeyPath, GroupSection)>, Problem> {
    let mut sections = Vec::new();
    for (position, section) in datacenter.vms.iter().enumerate() {
        let path = list.item(position);
        let Some((glob, catalogue)) =
            section.vm_type.as_ref().zip(catalogue).filter(|(name, catalogue)| catalogue.is_pattern(name))
        else {
            sections.push((path, section.clone()));
            continue;
        };
        let names = catalogue.matching(glob, datacenter.region.as_deref(), &datacenter.name);
        for name in names.map_err(|problem| problem.or_at(path.key("type")))? {
            let mut typed = section.clone();
            typed.name = format!("{}-{name}", section.name);
            typed.vm_type = Some(name.to_owned());
            sections.push((path.clone(), typed));
        }
    }
    Ok(sections)
}

fn listed_links(
    sections: Vec<LinkSection>,
    datacenters: &[Datacenter],
    path: &KeyPath,
) -> Result<Vec<WanLink>, Problem> {
    let ids: BTreeMap<&str, DatacenterId> =
        datacenters.iter().map(|site| site.name.as_str()).zip((0..).map(DatacenterId)).collect();
    let mut links = Vec::new();
    let mut pairs = BTreeSet::new();
    let mut names = BTreeSet::new();
    for (position, section) in sections.into_iter().enumerate() {
        let path = path.item(position);
        if let Some(name) = &section.name {
            check_name("link", name, names.insert(name.clone()), || path.clone())?;
        }
        let end = |end: usize| {
            let name = section.between[end].as_str();
            let unknown = || Problem::unknown("datacenter", name, ids.keys().copied());
            ids.get(name).copied().ok_or_else(|| unknown().or_at(path.key("between").item(end)))
        };
        let first = end(0)?;
        let second = end(1)?;
        if first == second {
            return Err(Problem::at(path.key("between"), "a link must join two different datacenters")
                .help("within a datacenter, the `bandwidth` of its VMs and its store are the limits"));
        }
        if !pairs.insert((first.min(second), first.max(second))) {
            return Err(Problem::at(
                path.key("between"),
                "this link is a duplicate: the two are joined already",
            )
            .help("one link serves both directions"));
        }
        let LinkSection { latency, egress_price, .. } = section;
        let bandwidth = section.bandwidth.positive(&path, "bandwidth")?;
        links.extend([(first, second), (second, first)].map(|(from, to)| WanLink {
            from,
            to,
            bandwidth,
            latency,
            egress_price,
            basis: LinkBasis::Stated,
        }));
    }
    Ok(links)
}
