//! What a sweep's report says, and in what order: the answer, the ranking, the assumptions and the details.

use super::SweepReport;
use super::charts::Gallery;
use crate::assumptions;
use crate::chart::Chart;
use crate::document::{Block, TextTable};
use crate::units::counted;

const ABOUT_MEANS: &str = "Means over the replications, ± the half-width of the 95% interval.";
const ABOUT_COMPARISONS: &str = "Variant minus baseline, paired by seed, with a two-sided t-test. The change is that of \
    the summed values, with Fieller's interval. A verdict of lower or higher, which the plots show in blue, needs p below \
    0.05 after Holm's adjustment for all the tests in these tables, unless nothing is drawn. Differences that are drawn \
    and all equal get a sign test.";
const ABOUT_CASES: &str = "Each case gives one ratio of means. Their geometric mean is tested on the logarithms, so its \
    95% interval is over cases; that of the sum is over seeds. A win is a case with the better mean.";

fn section(heading: &str, about: &str, table: &TextTable) -> Vec<Block> {
    if table.is_empty() {
        return Vec::new();
    }
    vec![Block::heading(heading), Block::Table(table.clone()), Block::note(about)]
}

impl SweepReport<'_> {
    pub(super) fn blocks(&self) -> Vec<Block> {
        let manifest = &self.results.manifest;
        let Gallery { lead, forests, groups, left_out } = Gallery::of(self.analysis, &self.columns);
        let mut blocks = vec![Block::Answer(self.findings.answer.join(" "), lead)];
        let mut notes = self.findings.notes.clone();
        let troubled = self.results.troubled();
        if troubled > 0 {
            notes.push(format!(
                "{troubled} of {} did not end well; the warnings say why.",
                counted(manifest.runs(), "run")
            ));
        }
        if !notes.is_empty() {
            blocks.push(Block::List(notes));
        }
        blocks.push(Block::Note(self.extent()));
        let (first, later) = if self.ranks_by_cases() {
            (section("Ranking", ABOUT_CASES, &self.across), section("Each case", ABOUT_MEANS, &self.ranking))
        } else {
            (
                section("Ranking", ABOUT_MEANS, &self.ranking),
                section("Across the cases", ABOUT_CASES, &self.across),
            )
        };
        blocks.extend(first);
        blocks.extend(assumptions::blocks(&manifest.assumptions));
        let cautions = self.warnings();
        if !cautions.is_empty() {
            blocks.extend([Block::heading("Warnings"), Block::Cautions(cautions)]);
        }
        if !manifest.description.is_empty() {
            let paragraph =
                |text: &str| Block::Paragraph(text.split_whitespace().collect::<Vec<_>>().join(" "));
            blocks.push(Block::heading("The experiment"));
            blocks.extend(manifest.description.split("\n\n").map(paragraph));
        }
        blocks.extend(self.published_section());
        blocks.extend(charts_section(groups, left_out));
        blocks.extend(self.comparisons_section(forests));
        blocks.extend(later);
        blocks.extend(self.provenance_section());
        blocks
    }

    fn published_section(&self) -> Vec<Block> {
        if self.published.is_empty() {
            return Vec::new();
        }
        let mut blocks =
            vec![Block::heading("Beside published figures"), Block::Table(self.published.clone())];
        for (source, number) in self.sources.iter().zip(1..) {
            let label = if self.sources.len() > 1 { format!("[{number}]") } else { "Source:".to_owned() };
            blocks.push(Block::Note(format!("{label} {source}")));
        }
        blocks
    }

    fn comparisons_section(&self, forests: Vec<Chart>) -> Vec<Block> {
        if self.analysis.comparisons.is_empty() {
            return Vec::new();
        }
        let mut blocks = vec![Block::heading("Comparisons"), Block::note(ABOUT_COMPARISONS)];
        if !forests.is_empty() {
            blocks.push(Block::Charts(forests));
        }
        blocks.extend(self.comparisons.iter().cloned().map(Block::Table));
        blocks
    }

    fn provenance_section(&self) -> Vec<Block> {
        let made = &self.results.manifest.provenance;
        let mut blocks = vec![Block::heading("To reproduce"), Block::Code(made.command.clone())];
        blocks.extend(made.experiment.clone().map(Block::Code));
        blocks.push(Block::Note(format!(
            "Made by Cumulo {}. The SHA-256 of the executable and of each input is in manifest.json.",
            made.version
        )));
        blocks
    }
}

fn charts_section(groups: Vec<Vec<Chart>>, left_out: usize) -> Vec<Block> {
    if groups.is_empty() {
        return Vec::new();
    }
    let mut about = "Error bars are 95% intervals. A variant without a verdict is not drawn.".to_owned();
    if left_out > 0 {
        about +=
            &format!(" That leaves out {}, whose values are in the tables.", counted(left_out, "more chart"));
    }
    [Block::heading("Charts"), Block::Note(about)]
        .into_iter()
        .chain(groups.into_iter().map(Block::Charts))
        .collect()
}
