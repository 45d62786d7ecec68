//! The CSV file of the `plan` scheduler. Policies read no files, so its rows are added to the parameters.

use std::collections::BTreeMap;
use std::path::Path;

use cumulo_model::scenario::Scenario;
use cumulo_model::units::Duration;
use cumulo_model::{KeyPath, Position, Problem};
use serde_json::{Value, json};

use crate::Context;
use crate::table::{Amounts, Table};

struct Row {
    /// Empty for any workflow.
    workflow: String,
    task: String,
    vm: String,
    order: f64,
    /// From the workflow's start until the VM is leased.
    lease: Option<Duration>,
    line: usize,
}

/// Does nothing unless the scheduler is `plan`.
pub(super) fn load(scenario: &mut Scenario, context: &mut Context) -> Result<(), Problem> {
    let choice = &scenario.policies.scheduler;
    if !choice.name.eq_ignore_ascii_case("plan") {
        return Ok(());
    }
    let key = KeyPath::new("policies").key("scheduler").key(&choice.name).key("file");
    let Some(written) = choice.parameters.get("file").and_then(Value::as_str) else {
        return Err(Problem::at(key, "the scheduler `plan` needs the name of a CSV file")
            .help("write `scheduler: {plan: {file: plan.csv}}`"));
    };
    let rows = context.parse_file(written, key, "", parse)?;
    let file = context.locate(written);
    let mut by_workflow = BTreeMap::<&str, Vec<Value>>::new();
    let mut vms = BTreeMap::new();
    for row in rows.iter() {
        let at_row = |problem: Problem| Problem {
            help: problem.help,
            ..Problem::in_file(&file, Some(Position { line: row.line, column: 1 }), problem.message)
        };
        if !vms.contains_key(&row.vm) {
            vms.insert(&row.vm, vm_number(&row.vm, scenario).map_err(at_row)?);
        }
        let workflow = workflow_name(&row.workflow, scenario).map_err(at_row)?;
        let lease = row.lease.map(|after| after.0);
        by_workflow.entry(workflow).or_default().push(json!([row.task, vms[&row.vm], row.line, lease]));
    }
    let rows =
        by_workflow.into_iter().map(|(workflow, rows)| (workflow.to_owned(), Value::Array(rows))).collect();
    let parameters = &mut scenario.policies.scheduler.parameters;
    parameters.insert("file".to_owned(), file.to_string_lossy().into());
    parameters.insert("rows".to_owned(), Value::Object(rows));
    Ok(())
}

/// The rows by rising `order`, and otherwise as listed.
fn parse(path: &Path, text: &str) -> Result<Vec<Row>, Problem> {
    let mut table = Table::open_without_units(path, text, |row| row.has(&["task", "vm"]))?;
    let task = table.column("task")?;
    let vm = table.column("vm")?;
    let workflow = table.optional("workflow");
    let order = table.optional("order");
    let lease = table.optional("lease_s").and_then(|column| Amounts::<Duration>::in_unit(column, "s"));
    if order.is_none() {
        // Any other column might hold the order that was meant.
        table.allow_only(&["workflow", "task", "vm", "order", "lease_s"])?;
    }
    let mut rows = Vec::new();
    while let Some(row) = table.next_row()? {
        rows.push(Row {
            workflow: workflow.map_or(Ok(""), |column| row.required(column))?.to_owned(),
            task: row.required(task)?.to_owned(),
            vm: row.required(vm)?.to_owned(),
            order: order.map_or(Ok(0.0), |column| row.number(column))?,
            lease: lease
                .iter()
                .find(|times| !row.is_missing(times.column))
                .map(|times| times.read(row))
                .transpose()?,
            line: row.line(),
        });
    }
    // Adding 0 turns a solver's -0 into 0.
    rows.sort_by(|a, b| (a.order + 0.0).total_cmp(&(b.order + 0.0)));
    Ok(rows)
}

/// Cumulo writes an apostrophe before a name that a spreadsheet would take for a formula.
fn unguarded(name: &str) -> &str {
    name.strip_prefix('\'').unwrap_or(name)
}

fn vm_number(name: &str, scenario: &Scenario) -> Result<u32, Problem> {
    let vms = scenario.platform.find_vms(name).or_else(|_| scenario.platform.find_vms(unguarded(name)))?;
    if vms.count != 1 {
        return Err(Problem::new(format!("`{name}` is a group of {} VMs", vms.count))
            .help(format!("name one of them, such as `{name}-0`")));
    }
    Ok(vms.first.0)
}

/// A workflow, a stream of them, one arrival of a stream such as `name#3`, or nothing.
fn workflow_name<'a>(written: &'a str, scenario: &Scenario) -> Result<&'a str, Problem> {
    let names = scenario.workflows.iter().map(|workflow| workflow.name.as_str());
    let is_known = |name: &&str| {
        let stream = name.rsplit_once('#').map_or(*name, |(stream, _)| stream);
        name.is_empty() || names.clone().any(|known| known == *name || known == stream)
    };
    [written, unguarded(written)]
        .into_iter()
        .find(is_known)
        .ok_or_else(|| Problem::unknown("workflow", written, names.clone()))
}
