//! A table for `\input`, which needs no package and fits the text of an `article`.
//!
//! A table that is too wide gets a smaller font, then cells of several lines, and at last is cut into parts.

mod escape;

use super::{TextTable, plain};
use escape::{FALLBACK, escape};

/// The width of an article's text, and the space between two columns, in points.
const TEXT_WIDTH: f64 = 345.0;
const GAP: f64 = 6.0;
/// A longer word is broken if room is short, in ems.
const MAX_WORD: f64 = 7.0;
/// Where a word is best broken.
const PUNCTUATION: [char; 6] = ['.', '_', '/', '-', ',', ':'];

/// A font's size and the width of its em, in points. The small sizes have wider letters.
#[derive(Clone, Copy)]
struct Font {
    size: u32,
    em: f64,
}

const FONTS: [Font; 3] = [Font { size: 10, em: 10.0 }, Font { size: 9, em: 9.3 }, Font { size: 8, em: 8.55 }];
const SMALLEST: Font = Font { size: 7, em: 8.1 };

/// A header and the cells below it.
#[derive(Clone)]
struct Column {
    cells: Vec<String>,
    is_numeric: bool,
    /// The width of its widest cell, and the least width that it can do with, in ems.
    full: f64,
    least: f64,
}

fn width(text: &str) -> f64 {
    text.chars().map(escape::width).sum()
}

impl Column {
    fn new(cells: Vec<String>, is_numeric: bool) -> Column {
        let full = cells.iter().map(|cell| width(cell)).fold(0.0, f64::max);
        let words = cells.iter().flat_map(|cell| cell.split(' '));
        let least = if is_numeric {
            // A number is never broken.
            words.map(width).fold(0.0, f64::max).min(2.0 * MAX_WORD)
        } else {
            words
                .flat_map(|word| word.split_inclusive(PUNCTUATION))
                .map(width)
                .fold(0.0, f64::max)
                .min(MAX_WORD)
        };
        Column { cells, is_numeric, full, least }
    }

    /// The cell of this row, in a column of this many ems.
    fn cell(&self, row: usize, ems: f64, font: Font) -> String {
        let text = &self.cells[row];
        if width(text) <= ems {
            return escape(text);
        }
        let words: Vec<String> = text.split(' ').map(|word| breakable(word, ems)).collect();
        let side = if self.is_numeric { "left" } else { "right" };
        format!(r"\parbox[t]{{{:.1}pt}}{{\ragged{side} {}\strut}}", ems * font.em, words.join(" "))
    }
}

/// A word in pieces of at most this many ems, which end in punctuation where they can.
fn breakable(word: &str, ems: f64) -> String {
    if width(word) <= ems {
        return escape(word);
    }
    let mut pieces = Vec::new();
    for part in word.split_inclusive(PUNCTUATION) {
        let mut piece = String::new();
        for character in part.chars() {
            if !piece.is_empty() && width(&piece) + escape::width(character) > ems {
                pieces.push(escape(&std::mem::take(&mut piece)));
            }
            piece.push(character);
        }
        pieces.push(escape(&piece));
    }
    pieces.join(r"\allowbreak{}")
}

/// The share of the text's width that `columns` take if none is wider than `most` ems, unless it must be.
fn share(columns: &[Column], most: f64, font: Font) -> f64 {
    let ems: f64 = columns.iter().map(|column| column.full.min(most).max(column.least)).sum();
    (ems * font.em + GAP * columns.len().saturating_sub(1) as f64) / TEXT_WIDTH
}

/// The columns in parts that each fit. Each part starts with the `keys` that tell the rows apart, or with
/// row numbers if those leave too little room.
fn parts(columns: Vec<Column>, keys: usize) -> Vec<Vec<Column>> {
    if share(&columns, 0.0, SMALLEST) <= 1.0 {
        return vec![columns];
    }
    let mut start = columns[..keys].to_vec();
    let mut rest = &columns[keys..];
    if keys == 0 || share(&start, 0.0, SMALLEST) > 0.6 {
        let numbers = (1..columns[0].cells.len()).map(|row| row.to_string());
        start = vec![Column::new(["row".to_owned()].into_iter().chain(numbers).collect(), true)];
        rest = &columns;
    }
    let mut parts = Vec::new();
    let mut part = start.clone();
    for column in rest {
        part.push(column.clone());
        if part.len() > start.len() + 1 && share(&part, MAX_WORD, SMALLEST) > 1.0 {
            part.pop();
            parts.push(part);
            part = [&start[..], std::slice::from_ref(column)].concat();
        }
    }
    parts.push(part);
    parts
}

fn fitted(columns: &[Column], fonts: &[Font]) -> String {
    let fits = |most, font| share(columns, most, font) <= 1.0;
    let unwrapped = fonts.iter().copied().find(|&font| fits(f64::INFINITY, font));
    let wrapped = fonts.last().copied().filter(|&font| fits(MAX_WORD, font));
    let font = unwrapped.or(wrapped).unwrap_or(SMALLEST);
    // In tenths of an em, from wider than the text.
    let most =
        (0..500).rev().map(|tenths| f64::from(tenths) / 10.0).find(|&most| fits(most, font)).unwrap_or(0.0);
    let alignment: String = columns.iter().map(|column| if column.is_numeric { 'r' } else { 'l' }).collect();
    let mut text = format!(
        "{{\\fontsize{{{}}}{{{}}}\\selectfont\\setlength{{\\tabcolsep}}{{{}pt}}%\n\\noindent\\begin{{tabular}}{{@{{}}{alignment}@{{}}}}\n\\hline\n",
        font.size,
        font.size + 2,
        GAP / 2.0
    );
    for row in 0..columns.first().map_or(0, |column| column.cells.len()) {
        let cells: Vec<String> = columns
            .iter()
            .map(|column| column.cell(row, column.full.min(most).max(column.least), font))
            .collect();
        text += &cells.join(" & ");
        text += if row == 0 { " \\\\\n\\hline\n" } else { " \\\\\n" };
    }
    text + "\\hline\n\\end{tabular}}%\n"
}

pub(crate) fn tabular(table: &TextTable) -> String {
    let column = |at: usize| {
        let rows = [&table.header].into_iter().chain(&table.rows);
        Column::new(rows.map(|row| plain(&row[at]).into_owned()).collect(), table.numbers.contains(&at))
    };
    let parts = parts((0..table.header.len()).map(column).collect(), table.numbers.start);
    let fonts = if parts.len() == 1 { &FONTS[..] } else { &[] };
    let tables: Vec<String> = parts.iter().map(|part| fitted(part, fonts)).collect();
    let body = tables.join("\\par\\medskip\n");
    let fallback = if body.contains(r"\CumuloChar") { FALLBACK } else { "" };
    let footnote = table.footnote().map(|footnote| format!("\n{footnote}\n")).unwrap_or_default();
    format!("{fallback}{body}{footnote}")
}
