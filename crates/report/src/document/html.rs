//! One page that needs nothing else.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Block, TextTable, plain};

/// The browser itself is told to fetch and run nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

pub(crate) fn page(title: &str, blocks: &[Block]) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (plain(title)) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { main { h1 { (plain(title)) } @for block in blocks { "\n" (render(block)) } } }
        }
    };
    page.into_string() + "\n"
}

fn render(block: &Block) -> Markup {
    html! {
        @match block {
            Block::Heading(text) => h2 { (plain(text)) },
            Block::Paragraph(text) => p { (plain(text)) },
            Block::Note(text) => p.note { (plain(text)) },
            Block::List(items) => ul { @for item in items { li { (plain(item)) } } },
            Block::Cautions(items) => ul.cautions { @for item in items { li { (plain(item)) } } },
            Block::Facts(facts) => dl { @for (label, value) in facts { dt { (plain(label)) } dd { (plain(value)) } } },
            Block::Table(rows) => (table(rows)),
            Block::Charts(charts) => div.charts { @for chart in charts { figure.wide[chart.wide] { (chart.svg) } "\n" } },
            Block::Code(text) => pre { @for line in text.lines() { (plain(line)) "\n" } },
        }
    }
}

fn table(table: &TextTable) -> Markup {
    html! {
        div.table {
            table {
                thead { tr { @for (column, name) in table.header.iter().enumerate() {
                    th.number[table.numbers.contains(&column)] { (plain(name)) }
                } } }
                tbody { @for row in &table.rows { tr { @for (column, cell) in row.iter().enumerate() {
                    td.number[table.numbers.contains(&column)] { (plain(cell)) }
                } } } }
            }
        }
        @if let Some(footnote) = table.footnote() { p.note { (footnote) } }
    }
}
