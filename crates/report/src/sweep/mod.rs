//! What a sweep writes.

mod charts;
mod findings;
mod judged;
mod means;
mod sheets;
mod tables;
mod winners;
mod words;

use std::collections::BTreeMap;
use std::path::Path;

use cumulo_lab::sweep::{Analysis, Level, PublishedFigure, Results, Status};

use crate::document::{self, Block, TextTable};
use crate::folder::{Folder, Kind, OutputError};
use crate::units::counted;
use charts::Gallery;

const MAX_LISTED: usize = 20;
const TERMINAL_ROWS: usize = 40;

const ABOUT_MEANS: &str = "Means over the replications, ± the half-width of the 95% interval.";
const ABOUT_COMPARISONS: &str = "Variant minus baseline, paired by seed, with a two-sided t-test. The change is that of \
    the summed values, with Fieller's interval. A verdict of lower or higher needs p below 0.05 after Holm's adjustment \
    for all the tests in this table, unless nothing is drawn. Differences that are drawn and all equal get a sign test.";
const ABOUT_CASES: &str = "Each case gives one ratio of means. Their geometric mean is tested on the logarithms, so its \
    95% interval is over cases; that of the sum is over seeds. A win is a case with the better mean.";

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
        let SweepReport { summary, comparison, across, published, .. } = report;
        for (name, table) in
            [("summary", summary), ("comparison", comparison), ("across", across), ("published", published)]
        {
            if !table.is_empty() {
                batch.add_text(&format!("{name}.tex"), &document::tabular(table))?;
            }
        }
        let gallery = Gallery::of(results, analysis);
        for (position, chart) in gallery.groups.iter().flatten().enumerate() {
            batch.add_text(&document::chart_file(position, &chart.title), &chart.svg.0)?;
        }
        let blocks = report.blocks(gallery);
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
    findings: Vec<String>,
    sources: Vec<&'a str>,
    summary: TextTable,
    comparison: TextTable,
    across: TextTable,
    published: TextTable,
}

impl<'a> SweepReport<'a> {
    /// Puts an analysis into words.
    pub fn new(results: &'a Results, analysis: &'a Analysis) -> SweepReport<'a> {
        let mut sources: Vec<&str> =
            results.manifest.questions.published.iter().map(|figure| &*figure.source).collect();
        sources.dedup();
        SweepReport {
            findings: findings::sentences(results, analysis),
            summary: tables::summary(results, analysis),
            comparison: tables::comparison(results, analysis),
            across: tables::across(results, analysis),
            published: tables::published(results, analysis, &sources),
            results,
            analysis,
            sources,
        }
    }

    /// What the sweep shows, a sentence each.
    pub fn findings(&self) -> &[String] {
        &self.findings
    }

    /// The findings and the chief tables, for a terminal.
    pub fn text(&self) -> String {
        let mut blocks =
            vec![Block::Paragraph(format!("{}: {}", self.results.manifest.title, self.extent()))];
        if !self.findings.is_empty() {
            blocks.push(Block::List(self.findings.clone()));
        }
        let chief = if self.across.is_empty() { &self.summary } else { &self.across };
        let tables = [chief, &self.published].into_iter().filter(|table| !table.is_empty());
        blocks.extend(tables.map(|table| Block::Table(table.clone().cut(TERMINAL_ROWS))));
        document::terminal(&blocks)
    }

    /// The runs that did not end well, by cause, and then the runs' own warnings.
    pub fn warnings(&self) -> Vec<String> {
        let results = self.results;
        let runs = || 0..results.manifest.runs();
        let troubles = runs().filter(|&run| results.status(run) != Status::Ok);
        let troubles = troubles.map(|run| (run, (results.status(run).word(), results.cause(run))));
        let warnings =
            runs().flat_map(|run| results.warnings(run).iter().map(move |text| (run, ("", &**text))));
        [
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

    fn blocks(&self, gallery: Gallery) -> Vec<Block> {
        let manifest = &self.results.manifest;
        let paragraph = |text: &str| Block::Paragraph(text.split_whitespace().collect::<Vec<_>>().join(" "));
        let mut blocks = vec![Block::Note(self.extent())];
        if !self.findings.is_empty() {
            blocks.extend([Block::heading("Findings"), Block::List(self.findings.clone())]);
        }
        let cautions = self.warnings();
        if !cautions.is_empty() {
            blocks.extend([Block::heading("Warnings"), Block::Cautions(cautions)]);
        }
        if !manifest.description.is_empty() {
            blocks.push(Block::heading("The experiment"));
            blocks.extend(manifest.description.split("\n\n").map(paragraph));
        }
        if !self.published.is_empty() {
            blocks.extend([Block::heading("Beside published figures"), Block::Table(self.published.clone())]);
            let number = |position: usize| {
                if self.sources.len() > 1 { format!("[{}]", position + 1) } else { "Source:".to_owned() }
            };
            blocks.extend(
                self.sources
                    .iter()
                    .enumerate()
                    .map(|(at, source)| Block::Note(format!("{} {source}", number(at)))),
            );
        }
        if !gallery.groups.is_empty() {
            let mut about =
                "Error bars are 95% intervals. A variant without a verdict is not drawn.".to_owned();
            if gallery.left_out > 0 {
                let more = counted(gallery.left_out, "more chart");
                about += &format!(" {more} are left out; the tables have their values.");
            }
            blocks.extend([Block::heading("Charts"), Block::Note(about)]);
            blocks.extend(gallery.groups.into_iter().map(Block::Charts));
        }
        for (heading, about, table) in [
            ("Across the cases", ABOUT_CASES, &self.across),
            ("Comparisons", ABOUT_COMPARISONS, &self.comparison),
            ("Variants", ABOUT_MEANS, &self.summary),
        ] {
            if !table.is_empty() {
                blocks.extend([Block::heading(heading), Block::note(about), Block::Table(table.clone())]);
            }
        }
        let made = &manifest.provenance;
        blocks.extend([Block::heading("To reproduce"), Block::Code(made.command.clone())]);
        if let Some(experiment) = &made.experiment {
            blocks.push(Block::Code(experiment.clone()));
        }
        blocks.push(Block::Note(format!(
            "Made by Cumulo {}. The SHA-256 of the executable and of each input is in manifest.json.",
            made.version
        )));
        blocks
    }
}
