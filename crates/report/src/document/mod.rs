//! A report as blocks, and its forms as a page, as Markdown, as LaTeX and on a terminal.
//!
//! Blocks hold plain text. Each form escapes all of it, so no name from a user can become markup.

mod html;
mod latex;
mod markdown;
mod terminal;

use std::borrow::Cow;

pub(crate) use html::page;
pub(crate) use latex::tabular;
pub(crate) use markdown::{chart_file, markdown};
pub(crate) use terminal::terminal;

use crate::chart::Chart;

/// The most rows of a table that people are shown. The CSV files have them all.
const MAX_ROWS: usize = 500;

/// Text that any of the forms can hold: on one line, and without characters that XML forbids.
pub(crate) fn plain(text: &str) -> Cow<'_, str> {
    const FORBIDDEN: [char; 2] = ['\u{fffe}', '\u{ffff}'];
    let text = cumulo_formats::yaml::printable(text);
    if text.contains(FORBIDDEN) { text.replace(FORBIDDEN, "\u{fffd}").into() } else { text }
}

/// A table for people to read.
#[derive(Clone, Debug)]
pub(crate) struct TextTable {
    header: Vec<String>,
    /// The columns that hold numbers, and are aligned on the right.
    numbers: std::ops::Range<usize>,
    rows: Vec<Vec<String>>,
    /// Whether each of the first rows stands out.
    marked: Vec<bool>,
    left_out: usize,
}

impl TextTable {
    /// Columns of words, then of numbers, then of remarks. A column without any text is left out.
    pub fn new(groups: [&[&str]; 3], rows: impl ExactSizeIterator<Item = Vec<String>>) -> TextTable {
        let left_out = rows.len().saturating_sub(MAX_ROWS);
        let mut rows: Vec<Vec<String>> = rows.take(MAX_ROWS).collect();
        let mut header: Vec<String> = groups.concat().into_iter().map(str::to_owned).collect();
        let mut numbers = groups[0].len()..groups[0].len() + groups[1].len();
        for column in (0..header.len()).rev() {
            if !rows.is_empty() && rows.iter().all(|row| row[column].is_empty()) {
                for row in &mut rows {
                    row.remove(column);
                }
                header.remove(column);
                numbers = numbers.start - usize::from(column < numbers.start)
                    ..numbers.end - usize::from(column < numbers.end);
            }
        }
        TextTable { header, numbers, rows, marked: Vec::new(), left_out }
    }

    /// The table with these of its rows standing out on a page.
    pub fn marking(self, marked: impl Iterator<Item = bool>) -> TextTable {
        TextTable { marked: marked.take(self.rows.len()).collect(), ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The table with at most this many rows.
    pub fn cut(mut self, most: usize) -> TextTable {
        self.left_out += self.rows.len().saturating_sub(most);
        self.rows.truncate(most);
        self
    }

    fn footnote(&self) -> Option<String> {
        if self.left_out == 0 {
            return None;
        }
        Some(format!("The first {} of {} rows.", self.rows.len(), self.rows.len() + self.left_out))
    }
}

/// A part of a report.
#[derive(Clone, Debug)]
pub(crate) enum Block {
    /// What a page opens with: its answer, and the chart that supports that.
    Answer(String, Option<Chart>),
    Heading(String),
    Subheading(String),
    Paragraph(String),
    /// Small print.
    Note(String),
    List(Vec<String>),
    /// Reasons for care.
    Cautions(Vec<String>),
    /// Labels, each with its value.
    Facts(Vec<(String, String)>),
    Table(TextTable),
    Charts(Vec<Chart>),
    /// Lines to be copied as they are.
    Code(String),
}

impl Block {
    pub fn charts(&self) -> &[Chart] {
        match self {
            Block::Answer(_, chart) => chart.as_slice(),
            Block::Charts(charts) => charts,
            _ => &[],
        }
    }

    pub fn heading(text: &str) -> Block {
        Block::Heading(text.to_owned())
    }

    pub fn note(text: &str) -> Block {
        Block::Note(text.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTILE: &str = "[<b>&_x_ a_b|$5\\input{y}%\n# `z`";

    fn table() -> TextTable {
        let rows = [vec![HOSTILE.to_owned(), String::new(), "1 ± 2".to_owned()]];
        TextTable::new([&["name", "unused"], &["mean"], &[]], rows.into_iter())
    }

    #[test]
    fn names_stay_text_in_markdown() {
        let row = r"| \[&lt;b&gt;&amp;\_x\_ a_b\|\$5\\input{y}%\\n\# \`z\` | 1 ± 2 |";
        assert_eq!(
            markdown("1. t", &[Block::Table(table())]),
            format!("# 1\\. t\n\n| name | mean |\n| --- | ---: |\n{row}\n")
        );
    }

    #[test]
    fn names_stay_text_in_latex() {
        let name = r"{[}\textless{}b\textgreater{}\&\_x\_ a\_b\textbar{}\$5\textbackslash{}input\{y\}\%\textbackslash{}n\# {`}z{`}";
        let rows = format!("name & mean \\\\\n\\hline\n{name} & 1 $\\pm$ 2 \\\\\n");
        assert!(tabular(&table()).contains(&rows), "{}", tabular(&table()));
    }

    #[test]
    fn names_stay_text_in_a_page() {
        let blocks =
            [Block::Table(table()), Block::List(vec![HOSTILE.to_owned()]), Block::Code(HOSTILE.to_owned())];
        let html = page(HOSTILE, &blocks);
        assert_eq!((html.matches("<b>").count(), html.matches("&lt;b&gt;&amp;").count()), (0, 5));
    }
}
