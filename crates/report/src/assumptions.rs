//! The section that says what hardware and prices the results rest on.

use cumulo_lab::sweep::{Assumptions, VmKind};
use cumulo_model::units::{TimePrice, significant};

use crate::document::{Block, TextTable};
use crate::units::{Show, Unit};

const GIB: f64 = (1_u64 << 30) as f64;

pub(crate) fn blocks(assumptions: &Assumptions) -> Vec<Block> {
    let Assumptions { vms, vms_left_out, hosts, data_prices, unlimited } = assumptions;
    if vms.is_empty() {
        return Vec::new();
    }
    // Catalogues give memory in GiB, and scenarios often in GB.
    let sizes = || vms.iter().filter_map(|(kind, _)| kind.memory_bytes);
    let mut memory = Unit::Bytes.scaled(sizes().max().unwrap_or(0) as f64);
    if sizes().any(|bytes| bytes % 1_000_000 != 0 && bytes % (1 << 20) == 0) {
        memory.size = GIB;
        memory.symbol = "GiB";
    }
    let row = |(kind, [least, most]): &(VmKind, [u32; 2])| {
        let terms = [(kind.autoscales, "leased as needed"), (kind.is_spot, "spot")];
        vec![
            kind.group.clone(),
            kind.vm_type.clone().unwrap_or_default(),
            kind.datacenter.clone(),
            kind.region.clone().unwrap_or_default(),
            if least == most { most.to_string() } else { format!("{least} to {most}") },
            significant(kind.cores, 6),
            significant(kind.speed, 4),
            kind.memory_bytes.map_or("unlimited".to_owned(), |bytes| memory.show(bytes as f64)),
            TimePrice(kind.usd_per_hour).to_string(),
            Vec::from_iter(terms.iter().filter(|term| term.0).map(|term| term.1)).join(", "),
        ]
    };
    let header: [&[&str]; 3] = [
        &["VM group", "type", "datacenter", "region"],
        &["count", "cores", "speed", "memory", "price"],
        &["terms"],
    ];
    let mut blocks =
        vec![Block::heading("Assumptions"), Block::Table(TextTable::new(header, vms.iter().map(row)))];
    if *vms_left_out > 0 {
        blocks.push(Block::Note(format!(
            "The first {} of {} kinds of VM.",
            vms.len(),
            vms.len() + vms_left_out
        )));
    }
    let listed = |items: &[String]| if items.is_empty() { "none".to_owned() } else { items.join(", ") };
    let hosts = (!hosts.is_empty()).then(|| ("hosts", hosts.join("; ")));
    let facts = hosts
        .into_iter()
        .chain([("prices of data", listed(data_prices)), ("left unlimited", listed(unlimited))]);
    blocks.push(Block::Facts(facts.map(|(label, text)| (label.to_owned(), text)).collect()));
    blocks
}
