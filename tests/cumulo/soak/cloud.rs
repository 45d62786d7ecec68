//! Random platforms and faults.

use serde_json::{Value, json};

use super::dice::Dice;

/// A platform, and the names that workloads and faults can use.
pub struct Cloud {
    pub platform: Value,
    pub sites: Vec<String>,
    pub groups: Vec<String>,
    pub links: Vec<[String; 2]>,
    /// Whether every fault is repaired, and stores have room for everything.
    pub heals: bool,
}

fn autoscale(dice: &mut Dice) -> Value {
    let policy = match dice.between(0, 4) {
        0 => json!("on-demand"),
        1 => json!({"on-demand": {"idle": dice.seconds(1, 20)}}),
        2 => json!({"queue-length": {"every": dice.seconds(1, 10), "backlog": dice.between(0, 2)}}),
        3 => json!({"target-utilization": {"every": dice.seconds(1, 10), "cooldown": dice.seconds(0, 20)}}),
        _ => {
            let steps = json!([{"at": "5 s", "vms": dice.between(1, 3)}, {"at": "20 s", "vms": 0}, {"at": "40 s", "vms": 3}]);
            json!({"schedule": {"steps": steps, "repeat": dice.pick(&[Value::Null, json!("200 s")])}})
        }
    };
    json!({"min": dice.between(0, 1), "policy": policy})
}

pub fn group(dice: &mut Dice, name: &str, is_dynamic: bool) -> Value {
    let mut group = json!({"name": name, "count": dice.between(1, 3), "cores": dice.pick(&[0.5, 1.0, 2.0, 2.0, 4.0]), "price": "$0.36/h"});
    dice.maybe(0.3, &mut group, "slots", |dice| json!(dice.between(2, 5)));
    dice.maybe(0.5, &mut group, "speed", |dice| json!(dice.pick(&[0.5, 1.5, 2.0, 3.0])));
    dice.maybe(0.4, &mut group, "memory", |dice| dice.megabytes(100, 300));
    dice.maybe(0.7, &mut group, "bandwidth", |dice| json!(dice.pick(&["10 MB/s", "20 MB/s", "1 Gbps"])));
    dice.maybe(0.3, &mut group, "disk_bandwidth", |dice| json!(dice.pick(&["20 MB/s", "70 MB/s"])));
    dice.maybe(0.3, &mut group, "boot", |dice| dice.seconds(1, 10));
    dice.maybe(0.2, &mut group, "billing", |_| json!({"increment": "10 s", "minimum": "1 min"}));
    dice.maybe(0.3, &mut group, "power", |_| json!({"idle": "100 W", "full": "250 W"}));
    if is_dynamic {
        dice.maybe(0.35, &mut group, "autoscale", autoscale);
        dice.maybe(0.15, &mut group, "spot", |dice| {
            json!({"lifetime": dice.seconds(100, 300), "notice": dice.seconds(0, 10), "unavailable": dice.seconds(0, 20)})
        });
    }
    group
}

impl Cloud {
    pub fn random(dice: &mut Dice, is_dynamic: bool) -> Cloud {
        let sites: Vec<String> = (0..dice.between(1, 3)).map(|site| format!("dc{site}")).collect();
        let heals = dice.chance(0.7);
        let mut groups = Vec::new();
        let mut datacenters = Vec::new();
        for (position, name) in sites.iter().enumerate() {
            let vms = dice.list(usize::from(position < 2), 2, |dice, number| {
                groups.push(format!("{name}g{number}"));
                group(dice, &format!("{name}g{number}"), is_dynamic)
            });
            let mut site = json!({"name": name, "vms": vms, "egress_price": "$0.09/GB", "storage_price": "$0.02/GB/month"});
            dice.maybe(0.4, &mut site, "bandwidth", |_| json!("30 MB/s"));
            dice.maybe(if heals { 0.0 } else { 0.3 }, &mut site, "storage", |dice| dice.megabytes(150, 600));
            datacenters.push(site);
        }
        let links: Vec<[String; 2]> =
            sites.windows(2).map(|pair| [pair[0].clone(), pair[1].clone()]).collect();
        let mut link = |ends: &[String; 2]| {
            let mut link = json!({"between": ends});
            dice.maybe(0.8, &mut link, "bandwidth", |dice| json!(dice.pick(&["5 MB/s", "10 MB/s"])));
            dice.maybe(0.5, &mut link, "latency", |dice| json!(dice.pick(&["40 ms", "1 s"])));
            link
        };
        let mut platform =
            json!({"datacenters": datacenters, "links": Value::from_iter(links.iter().map(&mut link))});
        dice.maybe(0.15, &mut platform, "contention", |_| json!("none"));
        Cloud { platform, sites, groups, links, heals }
    }

    pub fn vm_or_group(&self, dice: &mut Dice) -> Value {
        json!(dice.pick(&self.groups) + dice.pick(&["", "-0"]))
    }

    pub fn fault(&self, dice: &mut Dice) -> Value {
        let fault = match dice.between(0, 6) {
            0 => json!({"datacenter": dice.pick(&self.sites)}),
            1 if !self.links.is_empty() => json!({"link": dice.pick(&self.links)}),
            2 => json!({"vm": self.vm_or_group(dice), "slowdown": dice.pick(&[1.5, 4.0])}),
            _ => json!({"vm": self.vm_or_group(dice)}),
        };
        self.timed(fault, dice)
    }

    /// Gives a fault its onset and its repair.
    pub fn timed(&self, mut fault: Value, dice: &mut Dice) -> Value {
        let repaired = if self.heals { 1.0 } else { 0.5 };
        if dice.chance(0.5) {
            fault["at"] = dice.seconds(0, 40);
            dice.maybe(repaired, &mut fault, "for", |dice| dice.seconds(0, 20));
        } else {
            fault["mtbf"] = dice.seconds(5, 60);
            fault["until"] = json!("200 s");
            dice.maybe(repaired, &mut fault, "repair", |dice| dice.seconds(0, 10));
        }
        fault
    }
}
