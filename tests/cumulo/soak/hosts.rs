//! Random hosts, loads, migrations and electricity under a scenario's VMs.

use serde_json::{Value, json};

use super::cloud::Cloud;
use super::dice::Dice;

fn host_group(dice: &mut Dice, name: String, is_roomy: bool) -> Value {
    let mut group =
        json!({"name": name, "count": dice.between(2, 4), "cores": dice.pick(&[4, 4, 8]), "speed": 3});
    dice.maybe(if is_roomy { 0.0 } else { 0.5 }, &mut group, "memory", |dice| dice.megabytes(300, 700));
    dice.maybe(0.7, &mut group, "bandwidth", |dice| json!(dice.pick(&["15 MB/s", "100 MB/s"])));
    dice.maybe(0.5, &mut group, "wake", |dice| dice.seconds(0, 8));
    dice.maybe(0.5, &mut group, "price", |_| json!("$0.72/h"));
    dice.maybe(0.9, &mut group, "power", |dice| {
        let table = [90, 97, 101, 105, 110, 116, 121, 125, 129, 133, 135].map(|watts| format!("{watts} W"));
        let mut power = dice.pick(&[json!({"idle": "100 W", "full": "250 W"}), json!({"table": table})]);
        dice.maybe(0.8, &mut power, "sleep", |_| json!("5 W"));
        power
    });
    group
}

fn consolidation(dice: &mut Dice) -> Value {
    let every = dice.seconds(1, 15);
    match dice.between(0, 3) {
        0 => json!("none"),
        1 => json!({"headroom": {"every": every, "first": dice.seconds(0, 5)}}),
        _ => json!({"classic": {
            "every": every,
            "detector": dice.pick(&["thr", "iqr", "mad", "lr", "lrr"]),
            "selector": dice.pick(&["mmt", "mu", "rs", "mc"]),
            "like_cloudsim": dice.chance(0.3),
        }}),
    }
}

fn append(scenario: &mut Value, section: &str, item: Value) {
    let earlier = scenario[section].as_array().cloned().unwrap_or_default();
    scenario[section] = earlier.into_iter().chain([item]).collect();
}

fn add_electricity(dice: &mut Dice, site: &mut Value) {
    dice.maybe(0.5, site, "pue", |_| json!(1.4));
    dice.maybe(
        0.5,
        site,
        "carbon",
        |dice| json!({"values": ["400 g/kWh", "50 g/kWh"], "step": dice.seconds(1, 30)}),
    );
    dice.maybe(
        0.3,
        site,
        "electricity_price",
        |dice| json!({"values": ["$0.30/kWh", "$0.20/kWh", "-$0.01/kWh"], "step": dice.seconds(1, 30)}),
    );
}

/// Gives `low-carbon` the carbon and the power that it needs, whatever else has been drawn.
pub fn meter_everything(scenario: &mut Value) {
    let power = json!({"idle": "100 W", "full": "250 W"});
    for (position, site) in scenario["platform"]["datacenters"].as_array_mut().unwrap().iter_mut().enumerate()
    {
        site["carbon"] =
            json!({"values": ["400 g/kWh", "50 g/kWh"], "step": format!("{} s", 15 + 10 * position)});
        let metered = if site["hosts"].is_null() { "vms" } else { "hosts" };
        for group in site[metered].as_array_mut().unwrap().iter_mut().filter(|group| group["power"].is_null())
        {
            group["power"] = power.clone();
        }
    }
}

/// Returns whether every VM is sure to find room.
pub fn add_hosts(dice: &mut Dice, cloud: &Cloud, scenario: &mut Value) -> bool {
    let is_roomy = dice.chance(0.5);
    let mut additions = Vec::new();
    for site in scenario["platform"]["datacenters"].as_array_mut().unwrap() {
        add_electricity(dice, site);
        if dice.chance(0.25) {
            continue;
        }
        let name = site["name"].as_str().unwrap().to_owned();
        site["hosts"] =
            dice.list(1, 2, |dice, number| host_group(dice, format!("{name}h{number}"), is_roomy));
        site["overcommit"] =
            json!({"cpu": if is_roomy { json!("unlimited") } else { json!(dice.pick(&[1.0, 1.5])) }});
        let host = |dice: &mut Dice| format!("{name}h0-{}", dice.between(0, 1));
        for group in site["vms"].as_array_mut().unwrap() {
            group.as_object_mut().unwrap().remove("power");
            if group["memory"].is_null() {
                group["memory"] = json!("300 MB");
            }
            dice.maybe(0.15, group, "host", |dice| json!(host(dice)));
            for _ in 0..dice.between(0, 2) {
                additions.push((
                    "migrations",
                    json!({"vm": group["name"], "to": host(dice), "at": dice.seconds(0, 40)}),
                ));
            }
        }
        for _ in 0..dice.between(0, 2) {
            let mut fault = json!({"host": if dice.chance(0.3) { format!("{name}h0") } else { host(dice) }});
            dice.maybe(0.2, &mut fault, "slowdown", |_| json!(3));
            additions.push(("faults", cloud.timed(fault, dice)));
        }
    }
    for group in &cloud.groups {
        if dice.chance(0.5) {
            let values = dice.list(1, 8, |dice, _| json!(dice.pick(&[0.0, 0.1, 0.37, 0.8, 1.0])));
            additions.push((
                "loads",
                json!({"name": group, "vms": group, "values": values, "step": dice.seconds(1, 15)}),
            ));
        }
    }
    for (section, item) in additions {
        append(scenario, section, item);
    }
    scenario["recovery"]["evacuate"] = json!(dice.chance(0.5));
    scenario["policies"]["allocation"] = json!(dice.pick(&["first-fit", "best-fit", "spread"]));
    scenario["policies"]["consolidation"] = consolidation(dice);
    is_roomy
}
