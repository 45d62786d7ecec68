//! An explanation in words and tables, and as JSON.

use cumulo_lab::explain::{Explanation, Latency, Part, Stretch, TenantLatency, WhatIf};
use cumulo_lab::stats::NEGLIGIBLE;
use cumulo_model::outcome::Outcome;
use cumulo_model::units::{Duration, Money, percent};
use serde_json::{Map, Value, json};

use crate::document::{Block, TextTable, terminal};
use crate::outcome_json;
use crate::units::{Show, Unit};

/// How many stretches, items of the bill and tenants people are shown.
const SHOWN: usize = 8;

/// "31% sooner", "2% later", or `None` for a change too small to mention.
fn moved(cut: f64, [down, up]: [&str; 2]) -> Option<String> {
    if cut.abs() >= NEGLIGIBLE {
        Some(format!("{} {}", percent(cut.abs()), if cut > 0.0 { down } else { up }))
    } else {
        None
    }
}

fn sentence(what_if: &WhatIf) -> String {
    let latencies = [(what_if.latency_cut, "latency"), (what_if.index_latency_cut, "index latency")];
    let latency = |(cut, name): (Option<f64>, &str)| {
        Some(format!("{} {name}", moved(cut?, ["lower", "higher"]).as_deref().unwrap_or("the same")))
    };
    let mut effects: Vec<String> = latencies.into_iter().filter_map(latency).collect();
    if let Some([old, new]) = what_if.lost_shares {
        effects.push(format!("{} of queries lost instead of {}", percent(new), percent(old)));
    }
    if let Some(change) = moved(what_if.sooner, ["sooner", "later"]) {
        effects.push(change);
    } else if effects.is_empty() {
        effects.push("no sooner".to_owned());
    }
    let saved = what_if.saved.0;
    if saved.abs() > NEGLIGIBLE * what_if.cost.0 {
        effects.push(format!("{} {}", Money(saved.abs()), if saved > 0.0 { "less" } else { "more" }));
    }
    if what_if.has_other_plan {
        effects.push("with another plan".to_owned());
    }
    format!("{}: {}", what_if.change, effects.join(", "))
}

/// The change that helps most, with its effects, if any helps.
pub(crate) fn best_help(explanation: &Explanation) -> Option<String> {
    let helps = |what_if: &&WhatIf| {
        [Some(what_if.sooner), what_if.index_latency_cut].into_iter().flatten().any(|cut| cut >= NEGLIGIBLE)
    };
    explanation.what_ifs.first().filter(helps).map(sentence)
}

/// Shows times in the one unit that suits the longest of them.
fn in_one_unit(times: &mut dyn Iterator<Item = f64>) -> impl Fn(f64) -> String + use<> {
    let unit = Unit::Seconds.scaled(times.fold(0.0, f64::max));
    move |seconds| unit.show(seconds)
}

fn latency_sentence(latency: &Latency) -> String {
    let [mean, p99] = [latency.mean, latency.p99].map(|time| Unit::Seconds.show(time));
    let mut text = format!("The latency of the {} has a mean of {mean} and a p99 of {p99}", latency.queries);
    if latency.lost_share > 0.0 {
        text += &format!(", without the {} lost", percent(latency.lost_share));
    }
    text + "."
}

fn time_blocks(explanation: &Explanation) -> Vec<Block> {
    let (Some(chain), Some(split)) = (&explanation.chain, explanation.split()) else {
        return vec![Block::note("This run has too many events to follow the chain that set its makespan.")];
    };
    let makespan: Duration = split.iter().map(|part| part.1).sum();
    if makespan == Duration::ZERO {
        return vec![Block::Paragraph(
            "Nothing was completed after time 0, so the makespan is 0 s.".to_owned(),
        )];
    }
    let is_paced = split.iter().any(|&(part, time)| part == Part::Scheduled && time.0 > makespan.0 / 2);
    if is_paced && !explanation.latencies.is_empty() {
        return vec![Block::Paragraph(format!(
            "The makespan of {makespan} is mostly the wait for work to arrive."
        ))];
    }
    let parts = split.iter().filter(|part| part.1 > Duration::ZERO);
    let show = in_one_unit(&mut split.iter().map(|part| part.1.seconds()));
    let row = |&(part, time): &(Part, Duration)| {
        vec![part.label().to_owned(), show(time.seconds()), percent(time.seconds() / makespan.seconds())]
    };
    let mut longest: Vec<&Stretch> = chain.iter().collect();
    longest.sort_by_key(|stretch| std::cmp::Reverse(stretch.length()));
    longest.truncate(SHOWN);
    longest.sort_by_key(|stretch| stretch.start);
    let from = in_one_unit(&mut longest.iter().map(|stretch| stretch.start.seconds()));
    let length = in_one_unit(&mut longest.iter().map(|stretch| stretch.length().seconds()));
    let stretch = |stretch: &Stretch| {
        let words = [stretch.part.label(), &stretch.what, &stretch.place].map(str::to_owned);
        words.into_iter().chain([from(stretch.start.seconds()), length(stretch.length().seconds())]).collect()
    };
    vec![
        Block::Paragraph(format!("The chain of events that set the makespan of {makespan}:")),
        Block::Table(TextTable::new(
            [&["part"], &["time", "share"], &[]],
            Vec::from_iter(parts.map(row)).into_iter(),
        )),
        Block::Paragraph(format!("Its longest stretches, of {}:", chain.len())),
        Block::Table(TextTable::new(
            [&["part", "what", "where"], &["from", "for"], &[]],
            longest.into_iter().map(stretch),
        )),
    ]
}

fn tenant_table(tenants: &[TenantLatency]) -> Option<TextTable> {
    let columns: Vec<&str> =
        ["latency"].into_iter().chain(tenants.first()?.parts.map(|part| part.0.label())).collect();
    let show = in_one_unit(&mut tenants.iter().map(|tenant| tenant.mean));
    let row = |tenant: &TenantLatency| {
        let times = [tenant.mean].into_iter().chain(tenant.parts.map(|part| part.1));
        [tenant.tenant.clone()].into_iter().chain(times.map(&show)).collect()
    };
    Some(TextTable::new([&["tenant"], &columns, &[]], tenants.iter().map(row)).cut(SHOWN))
}

fn time_section(explanation: &Explanation) -> Vec<Block> {
    let mut blocks = vec![Block::heading("Where the time went")];
    blocks.extend(explanation.latencies.iter().map(latency_sentence).map(Block::Paragraph));
    if let Some(table) = tenant_table(&explanation.tenants) {
        blocks.extend([
            Block::Paragraph("Mean latency by tenant, slowest first:".to_owned()),
            Block::Table(table),
        ]);
    }
    blocks.extend(explanation.planned.map(|planned| {
        Block::Paragraph(format!(
            "The scheduler planned for {planned}, and the run took far longer. A plan foresees no faults, noise \
             or dispatch, and most take each link to be free."
        ))
    }));
    blocks.extend(time_blocks(explanation));
    let link = explanation.busiest_link.iter().map(|link| {
        format!("The busiest link is {}: {}, {} of its capacity.", link.name, link.bytes, percent(link.share))
    });
    let vm = explanation.busiest_vm.iter();
    let vm = vm.map(|vm| {
        format!(
            "The busiest VM is {}: completed work fills {} of its cores' time.",
            vm.name,
            percent(vm.share)
        )
    });
    blocks.push(Block::List(link.chain(vm).collect()));
    blocks
}

fn money_section(explanation: &Explanation) -> Vec<Block> {
    let total: f64 = explanation.bill.iter().map(|line| line.amount.0).sum();
    let rows = explanation.bill.iter().map(|line| {
        vec![line.kind.clone(), line.item.clone(), line.amount.to_string(), percent(line.amount.0 / total)]
    });
    let table = TextTable::new([&["kind", "item"], &["cost", "share"], &[]], rows).cut(SHOWN);
    if table.is_empty() {
        Vec::new()
    } else {
        vec![Block::heading("Where the money went"), Block::Table(table)]
    }
}

fn help_section(explanation: &Explanation) -> Vec<Block> {
    if explanation.what_ifs.is_empty() {
        return Vec::new();
    }
    let replanned = explanation.what_ifs.iter().any(|what_if| what_if.has_other_plan);
    let caution = " With another plan, tasks moved to other VMs, and that may be what helped or hurt.";
    vec![
        Block::heading("What would help"),
        Block::List(explanation.what_ifs.iter().map(sentence).collect()),
        Block::Note(format!(
            "Each is one more run under the same seed, at the same prices per VM.{}",
            if replanned { caution } else { "" }
        )),
    ]
}

/// The sections of a run's report, which has the whole bill of its own.
pub(crate) fn blocks(explanation: &Explanation) -> Vec<Block> {
    [time_section(explanation), help_section(explanation)].concat()
}

/// What `cumulo explain` prints.
pub fn explanation_text(explanation: &Explanation) -> String {
    let blocks = [time_section(explanation), money_section(explanation), help_section(explanation)].concat();
    let marked = |block| match block {
        Block::Heading(title) => Block::Paragraph(format!("== {title} ==")),
        other => other,
    };
    "\n".to_owned() + &terminal(&Vec::from_iter(blocks.into_iter().map(marked)))
}

/// What `cumulo explain --json` prints: the run's own JSON, and the explanation beside it.
pub fn explanation_json(name: &str, seed: u64, outcome: &Outcome, explanation: &Explanation) -> Value {
    let seconds = |parts: &mut dyn Iterator<Item = (Part, f64)>| -> Map<String, Value> {
        parts.map(|(part, seconds)| (format!("{}_s", part.name()), seconds.into())).collect()
    };
    let split = explanation
        .split()
        .map(|split| seconds(&mut split.iter().map(|&(part, time)| (part, time.seconds()))));
    let stretch = |stretch: &Stretch| {
        json!({"part": stretch.part.name(), "what": stretch.what, "where": stretch.place,
               "start_s": stretch.start.seconds(), "finish_s": stretch.end.seconds()})
    };
    let tenant = |tenant: &TenantLatency| json!({"tenant": tenant.tenant, "latency_mean_s": tenant.mean, "split": seconds(&mut tenant.parts.into_iter())});
    let what_if = |what_if: &WhatIf| {
        json!({"change": what_if.change, "makespan_s": what_if.makespan, "sooner_share": what_if.sooner,
               "latency_cut_share": what_if.latency_cut, "index_latency_cut_share": what_if.index_latency_cut,
               "lost_shares": what_if.lost_shares,
               "cost_usd": what_if.cost.0, "saved_usd": what_if.saved.0, "other_plan": what_if.has_other_plan})
    };
    let bill = explanation
        .bill
        .iter()
        .map(|line| json!({"kind": line.kind, "item": line.item, "usd": line.amount.0}));
    let link = explanation.busiest_link.as_ref();
    let mut all: Value =
        serde_json::from_str(&outcome_json(name, seed, outcome)).expect("it was just written");
    all["split"] = json!(split);
    all["critical_path"] =
        json!(explanation.chain.as_ref().map(|chain| Vec::from_iter(chain.iter().map(stretch))));
    all["busiest_link"] =
        json!(link.map(|link| json!({"name": link.name, "bytes": link.bytes.0, "share": link.share})));
    all["busiest_vm"] =
        json!(explanation.busiest_vm.as_ref().map(|vm| json!({"name": vm.name, "share": vm.share})));
    all["bill"] = bill.collect();
    all["tenants"] = explanation.tenants.iter().map(tenant).collect();
    all["what_if"] = explanation.what_ifs.iter().map(what_if).collect();
    all
}
