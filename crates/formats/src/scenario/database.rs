//! The scenarios that PostgreSQL's records run in when they come alone. Each one's name says what it assumes.

use std::path::Path;

use cumulo_model::Problem;

use super::document::{Document, stem};
use crate::Files;
use crate::hybrid::statistics;
use crate::table::Table;
use crate::tenancy::postgres::{Format, statements};
use crate::yaml::{Node, Override, parse_path};

const SERVER: &str = "
platform:
  datacenters:
    - {name: dc, vms: [{name: server, count: 1, cores: 8, price: $0.32/h}]}
";

const AT_A_RATE: &str = "tenants: [{name: db, arrivals: {poisson: 100/s}, duration: 1 min}]";

const TWO_SIDES: &str = "
platform:
  datacenters:
    - {name: office, vms: [{name: own, count: 4}]}
    - {name: cloud, vms: [{name: rented, count: 16, boot: 60 s, price: $0.10/h}]}
  wan: {bandwidth: 100 Mbps, latency: 30 ms}
hybrid:
  private: {datacenter: office, throughput_per_vm: 2 MB/s}
  public: {datacenter: cloud, throughput_per_vm: 2 MB/s}
  catalog: {dialect: postgresql}
";

/// The most tables that get a query, from the largest down.
const MAX_SCANS: usize = 10;

#[derive(Clone, Copy)]
enum Record {
    Log,
    Statements,
    Statistics,
}

impl Record {
    fn of(path: &Path, text: &str) -> Option<Record> {
        // A header is looked for only where a whole one is, so the rows may be as damaged as they like.
        let has = |is_header: fn(&Table) -> bool| {
            let found = std::cell::Cell::new(false);
            let _ = Table::open(path, text, |row| {
                found.set(found.get() || is_header(row));
                found.get()
            });
            found.get()
        };
        if Format::of(text).is_some() {
            Some(Record::Log)
        } else if has(statements::is_header) {
            Some(Record::Statements)
        } else {
            has(statistics::is_header).then_some(Record::Statistics)
        }
    }
}

/// The name and the SQL of a query for each of the largest tables.
fn scans(path: &Path, files: &Files) -> Result<Vec<(String, String)>, Problem> {
    let (tables, _) = files.parsed(path, "", |text| statistics::read(path, text))?;
    let mut tables = Vec::from_iter(tables.iter());
    tables.sort_by_key(|table| std::cmp::Reverse(table.rows));
    let quoted = |name: &str| format!("\"{}\"", name.replace('"', "\"\"").replacen('.', "\".\"", 1));
    let mut settings = Vec::new();
    for (position, table) in tables.into_iter().take(MAX_SCANS).enumerate() {
        settings.push((format!("hybrid.queries.{position}.name"), table.name.clone()));
        settings.push((
            format!("hybrid.queries.{position}.sql"),
            format!("SELECT * FROM {}", quoted(&table.name)),
        ));
    }
    Ok(settings)
}

impl Document {
    /// The scenario around the file at `path`, if that is one of PostgreSQL's records.
    pub(super) fn around_database(path: &Path, files: &Files) -> Result<Option<Document>, Problem> {
        // A pipe has been read by now.
        let record = path.is_file().then(|| files.parsed(path, "", |text| Ok(Record::of(path, text))).ok());
        let Some(record) = record.flatten().and_then(|(record, _)| *record) else { return Ok(None) };
        let (text, key, assumed) = match record {
            Record::Log => (format!("{SERVER}tenants: [{{name: db}}]"), "tenants.0.arrivals.replay.file", ""),
            Record::Statements => {
                (format!("{SERVER}{AT_A_RATE}"), "tenants.0.queries.file", ", at an assumed rate")
            }
            Record::Statistics => (
                TWO_SIDES.to_owned(),
                "hybrid.catalog.statistics",
                ", with assumed queries and nothing sensitive",
            ),
        };
        let file = path.to_string_lossy();
        let mut settings =
            vec![(key.to_owned(), file.to_string()), ("name".to_owned(), stem(path) + assumed)];
        if let Record::Statistics = record {
            settings.extend(scans(path, files)?);
        }
        let mut tree = Node::parse_argument(&file, &text)?;
        for (key, text) in settings {
            tree.set(&Override::new(parse_path(&key)?, tree.with_text(&text)))?;
        }
        let mut document = Document::new(path, tree);
        document.is_bare = true;
        Ok(Some(document))
    }
}
