//! Plain text with aligned columns.

use super::{Block, TextTable, plain};

fn table(table: &TextTable) -> Vec<String> {
    let rows = || [&table.header].into_iter().chain(&table.rows);
    let width = |column: usize| rows().map(|row| plain(&row[column]).chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..table.header.len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            // Beyond this, padding helps nobody, and the formatter refuses it.
            let cell = plain(cell);
            let width = width.min(200);
            if table.numbers.contains(&column) { format!("{cell:>width$}") } else { format!("{cell:width$}") }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows().map(line).chain(table.footnote()).collect()
}

/// The sentences, facts and tables among the blocks.
pub(crate) fn terminal(blocks: &[Block]) -> String {
    let lines = |block: &Block| match block {
        Block::Paragraph(text) | Block::Note(text) => Some(vec![plain(text).into_owned()]),
        Block::List(items) | Block::Cautions(items) => {
            Some(items.iter().map(|item| format!("- {}", plain(item))).collect())
        }
        Block::Facts(facts) => {
            let width = facts.iter().map(|(label, _)| plain(label).chars().count()).max().unwrap_or(0);
            let line = |(label, text): &(String, String)| format!("{:width$}  {}", plain(label), plain(text));
            Some(facts.iter().map(line).collect())
        }
        Block::Table(rows) => Some(table(rows)),
        _ => None,
    };
    blocks.iter().filter_map(lines).map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}
