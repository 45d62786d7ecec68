//! One page that needs nothing else.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::{Block, TextTable, plain};
use crate::chart::Chart;

/// The browser itself is told to fetch nothing, and to run no script but ours.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
const ZOOM: &str = include_str!("zoom.js");

pub(crate) fn page(title: &str, blocks: &[Block]) -> String {
    let zooms = blocks.iter().flat_map(Block::charts).any(|chart| chart.zooms);
    // A browser hashes the script with plain line ends, whatever those of the checkout were.
    let script = zooms.then(|| ZOOM.replace('\r', ""));
    let allowed = script
        .as_ref()
        .map(|script| format!("; script-src 'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(script))));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content={ (POLICY) (allowed.unwrap_or_default()) };
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (plain(title)) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                main { h1 { (plain(title)) } @for block in blocks { "\n" (render(block)) } }
                @if let Some(script) = script { script { (PreEscaped(script)) } }
            }
        }
    };
    page.into_string() + "\n"
}

fn render(block: &Block) -> Markup {
    html! {
        @match block {
            Block::Answer(text, chart) => div.opening.beside[chart.as_ref().is_some_and(|chart| !chart.wide)] {
                p.answer { (plain(text)) }
                @if let Some(chart) = chart { (figure(chart)) }
            },
            Block::Subheading(text) => h3 { (plain(text)) },
            Block::Heading(text) => h2 { (plain(text)) },
            Block::Paragraph(text) => p { (plain(text)) },
            Block::Note(text) => p.note { (plain(text)) },
            Block::List(items) => ul { @for item in items { li { (plain(item)) } } },
            Block::Cautions(items) => ul.cautions { @for item in items { li { (plain(item)) } } },
            Block::Facts(facts) => dl { @for (label, value) in facts { dt { (plain(label)) } dd { (plain(value)) } } },
            Block::Table(rows) => (table(rows)),
            Block::Charts(charts) => div.charts { @for chart in charts { (figure(chart)) "\n" } },
            Block::Code(text) => pre { @for line in text.lines() { (plain(line)) "\n" } },
        }
    }
}

fn figure(chart: &Chart) -> Markup {
    html! { figure.wide[chart.wide].zooms[chart.zooms] { (chart.svg) } }
}

fn table(table: &TextTable) -> Markup {
    html! {
        div.table {
            table {
                thead { tr { @for (column, name) in table.header.iter().enumerate() {
                    th.number[table.numbers.contains(&column)] { (plain(name)) }
                } } }
                tbody { @for (at, row) in table.rows.iter().enumerate() {
                    tr.marked[table.marked.get(at) == Some(&true)] { @for (column, cell) in row.iter().enumerate() {
                        td.number[table.numbers.contains(&column)] { (plain(cell)) }
                    } }
                } }
            }
        }
        @if let Some(footnote) = table.footnote() { p.note { (footnote) } }
    }
}
