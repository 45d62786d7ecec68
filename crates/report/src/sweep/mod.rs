//! What a sweep writes.

mod charts;
mod findings;
mod goal;
mod means;
mod page;
mod pairs;
mod plots;
mod ranking;
mod scatter;
mod sheets;
mod tables;
mod winners;
mod words;

use std::collections::BTreeMap;
use std::path::Path;

use cumulo_lab::sweep::{Analysis, Level, Manifest, PublishedFigure, Results, Status};

use crate::document::{self, Block, TextTable};
use crate::folder::{Folder, Kind, OutputError, refuse_inputs_in};
use crate::units::counted;
use findings::Findings;
use means::Columns;

const MAX_LISTED: usize = 20;
const TERMINAL_ROWS: usize = 40;

/// The axes whose levels are cases.
fn cases(results: &Results) -> &[usize] {
    results.manifest.questions.contrast.as_ref().map_or(&[], |contrast| &contrast.across)
}

/// The axis whose levels are the rivals.
fn compared_axis(results: &Results) -> Option<usize> {
    results.manifest.questions.contrast.as_ref().map(|contrast| contrast.by)
}

fn baseline_of<'a>(results: &'a Results, figure: &PublishedFigure) -> Option<&'a Level> {
    Some(&results.manifest.grid.axes[compared_axis(results)?].levels[figure.measure.baseline()?])
}

/// The folder of a sweep's tables and reports.
#[derive(Debug)]
pub struct SweepFolder(Folder);

impl SweepFolder {
    /// Call this before the runs: it makes the folder, and refuses one whose files would be lost.
    pub fn open(path: &Path) -> Result<SweepFolder, OutputError> {
        Folder::open(
            path,
            Kind::Sweep,
            &["runs.csv", "summary.csv", "comparison.csv", "report.md", "report.html"],
        )
        .map(SweepFolder)
    }

    /// As `open`, for the sweep of this manifest, whose inputs must not be among the folder's files.
    pub fn open_for(manifest: &Manifest, path: &Path) -> Result<SweepFolder, OutputError> {
        refuse_inputs_in(path, manifest.provenance.inputs_sha256.keys())?;
        SweepFolder::open(path)
    }

    /// For a folder whose runs are all there, so that no time is lost if a file turns out to be the user's.
    pub fn reopen(path: &Path) -> Result<SweepFolder, OutputError> {
        Folder::open(path, Kind::Sweep, &[]).map(SweepFolder)
    }

    /// Removes the tables, charts and reports, which a new manifest or new runs are about to outdate.
    pub fn clear(&self) -> Result<(), OutputError> {
        self.0.clear()
    }

    /// Saves the tables, charts and reports in place of any earlier ones. Returns warnings.
    pub fn write(&self, report: &SweepReport) -> Result<Vec<String>, OutputError> {
        let results = report.results;
        let analysis = report.analysis;
        let mut batch = self.0.begin()?;
        batch.add("runs.csv", |out| sheets::runs(out, results))?;
        batch.add("summary.csv", |out| sheets::summary(out, results, analysis))?;
        batch.add("comparison.csv", |out| sheets::comparison(out, results, analysis))?;
        if !analysis.across.is_empty() {
            batch.add("across.csv", |out| sheets::across(out, results, analysis))?;
        }
        if !analysis.goal.is_empty() {
            batch.add("goal.csv", |out| sheets::goal(out, results, analysis))?;
        }
        if !analysis.published.is_empty() {
            batch.add("published.csv", |out| sheets::published(out, results, analysis))?;
        }
        let SweepReport { ranking, comparisons, across, published, .. } = report;
        let one = std::slice::from_ref;
        for (name, tables) in [
            ("summary", one(ranking)),
            ("comparison", comparisons),
            ("across", one(across)),
            ("published", one(published)),
        ] {
            let tables: Vec<String> =
                tables.iter().filter(|table| !table.is_empty()).map(document::tabular).collect();
            if !tables.is_empty() {
                batch.add_text(&format!("{name}.tex"), &tables.join("\\par\\medskip\n"))?;
            }
        }
        let blocks = report.blocks();
        for (position, chart) in blocks.iter().flat_map(Block::charts).enumerate() {
            batch.add_text(&document::chart_file(position, &chart.title), &chart.svg.0)?;
        }
        batch.add_text("report.md", &document::markdown(&results.manifest.title, &blocks))?;
        batch.add_text("report.html", &document::page(&results.manifest.title, &blocks))?;
        batch.commit()
    }
}

/// A sweep's findings and tables.
#[derive(Debug)]
pub struct SweepReport<'a> {
    results: &'a Results,
    analysis: &'a Analysis,
    columns: Columns<'a>,
    findings: Findings,
    sources: Vec<&'a str>,
    ranking: TextTable,
    /// One for each metric.
    comparisons: Vec<TextTable>,
    across: TextTable,
    published: TextTable,
}

impl<'a> SweepReport<'a> {
    /// Puts an analysis into words.
    pub fn new(results: &'a Results, analysis: &'a Analysis) -> SweepReport<'a> {
        let mut sources: Vec<&str> =
            results.manifest.questions.published.iter().map(|figure| &*figure.source).collect();
        sources.dedup();
        let columns = Columns::new(results, analysis);
        SweepReport {
            findings: Findings::of(results, analysis, &columns),
            ranking: ranking::table(analysis, &columns),
            comparisons: columns.all.iter().map(|means| pairs::table(analysis, means)).collect(),
            across: pairs::across(results, analysis),
            published: tables::published(results, analysis, &sources),
            results,
            analysis,
            columns,
            sources,
        }
    }

    /// The answer, and then what else is to be known of it.
    pub fn findings(&self) -> Vec<String> {
        [&self.findings.answer[..], &self.findings.notes].concat()
    }

    /// The findings and the chief tables, for a terminal.
    pub fn text(&self) -> String {
        let title = Block::Paragraph(format!("{}: {}", self.results.manifest.title, self.extent()));
        let mut blocks = vec![title, Block::List(self.findings())];
        let table =
            |table: &TextTable| (!table.is_empty()).then(|| Block::Table(table.clone().cut(TERMINAL_ROWS)));
        if self.ranks_by_cases() {
            blocks.extend(table(&self.across));
        } else {
            blocks.extend(table(&self.ranking));
            if self.analysis.goal.is_empty() {
                blocks.extend(table(&pairs::overview(self.analysis, &self.columns)));
            }
        }
        blocks.extend(table(&self.published));
        document::terminal(&blocks)
    }

    fn ranks_by_cases(&self) -> bool {
        self.analysis.goal.is_empty() && !self.across.is_empty()
    }

    /// What the experiment overlooks, the runs that did not end well, by cause, and then the runs' own warnings.
    pub fn warnings(&self) -> Vec<String> {
        let results = self.results;
        let runs = || 0..results.manifest.runs();
        let troubles = runs().filter(|&run| results.status(run) != Status::Ok);
        let troubles = troubles.map(|run| (run, (results.status(run).word(), results.cause(run))));
        let warnings =
            runs().flat_map(|run| results.warnings(run).iter().map(move |text| (run, ("", &**text))));
        let like_cores = results.manifest.assumptions.group_of_like_cores().map(|group| {
            format!("the types of `{group}` have one `speed`, so all their cores count alike; give the catalogue a column `speed`")
        });
        [
            Vec::from_iter(like_cores),
            self.tally(troubles, |run, count| words::fate(results.status(run), count)),
            self.tally(warnings, |_, _| "warned"),
        ]
        .concat()
    }

    /// A line for each distinct kind and text, in the order of the first run to have them.
    fn tally<'b>(
        &self,
        notes: impl Iterator<Item = (usize, (&'b str, &'b str))>,
        verb: impl Fn(usize, usize) -> &'static str,
    ) -> Vec<String> {
        let manifest = &self.results.manifest;
        let mut counts = BTreeMap::new();
        for (run, note) in notes {
            counts.entry(note).or_insert((run, 0)).1 += 1;
        }
        let mut counts: Vec<_> =
            counts.into_iter().map(|((_, text), (first, count))| (first, count, text)).collect();
        counts.sort_by_key(|&(first, ..)| first);
        let line = |&(first, count, text): &(usize, usize, &str)| {
            let text = if text.is_empty() { String::new() } else { format!(": {text}") };
            if count == manifest.runs() {
                return format!("every run {}{text}", verb(first, 1));
            }
            let variant = words::variant(self.results, first / manifest.replications);
            let example =
                format!("{}{variant}, seed {}", if count > 1 { "first " } else { "" }, manifest.seed(first));
            format!("{} ({example}) {}{text}", counted(count, "run"), verb(first, count))
        };
        let mut lines: Vec<String> = counts.iter().take(MAX_LISTED).map(line).collect();
        if counts.len() > MAX_LISTED {
            lines.push(format!("and {} more, in runs.csv", counts.len() - MAX_LISTED));
        }
        lines
    }

    fn extent(&self) -> String {
        let manifest = &self.results.manifest;
        let variants = counted(manifest.grid.size(), "variant");
        let first = manifest.first_seed;
        match manifest.replications {
            1 => format!(
                "{variants}, with one replication (seed {first}), so no interval over seeds and no test of noise."
            ),
            count => format!(
                "{variants}, {count} replications each (seeds {first} to {}).",
                manifest.seed(count - 1)
            ),
        }
    }
}
