//! A table for `\input`, which needs no package.

use super::{TextTable, plain};

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in plain(text).chars() {
        match character {
            '\\' => escaped += r"\textbackslash{}",
            '^' => escaped += r"\textasciicircum{}",
            '~' => escaped += r"\textasciitilde{}",
            '<' => escaped += r"\textless{}",
            '>' => escaped += r"\textgreater{}",
            '|' => escaped += r"\textbar{}",
            '±' => escaped += r"$\pm$",
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => escaped.extend(['\\', character]),
            // The first two would be read as part of the line break before them, and the last makes ligatures.
            '[' | '*' | '`' => escaped.extend(['{', character, '}']),
            _ => escaped.push(character),
        }
    }
    escaped
}

pub(crate) fn tabular(table: &TextTable) -> String {
    let row = |cells: &Vec<String>| {
        cells.iter().map(|cell| escape(cell)).collect::<Vec<_>>().join(" & ") + " \\\\\n"
    };
    let columns: String =
        (0..table.header.len()).map(|at| if table.numbers.contains(&at) { 'r' } else { 'l' }).collect();
    let (header, rows): (String, String) = (row(&table.header), table.rows.iter().map(row).collect());
    let footnote = table.footnote().map(|footnote| format!("\n{footnote}\n")).unwrap_or_default();
    format!(
        "\\begin{{tabular}}{{{columns}}}\n\\hline\n{header}\\hline\n{rows}\\hline\n\\end{{tabular}}\n{footnote}"
    )
}
