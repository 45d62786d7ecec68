//! CommonMark with GitHub's tables.

use super::{Block, TextTable, plain};

/// Where the chart at this position among a report's is saved.
pub(crate) fn chart_file(position: usize, title: &str) -> String {
    let title = title.to_ascii_lowercase();
    let words: Vec<&str> =
        title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name = words.join("-");
    format!("charts/{:02}-{}.svg", position + 1, name[..name.len().min(60)].trim_end_matches('-'))
}

fn escape(text: &str) -> String {
    let characters: Vec<char> = plain(text.trim()).chars().collect();
    let is_word =
        |at: Option<usize>| at.and_then(|at| characters.get(at)).is_some_and(|c| c.is_alphanumeric());
    let mut escaped = String::new();
    for (at, &character) in characters.iter().enumerate() {
        // These would start a list or a rule.
        let leads = || characters[..at].iter().all(char::is_ascii_digit) && !is_word(Some(at + 1));
        match character {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '_' if is_word(at.checked_sub(1)) && is_word(Some(at + 1)) => escaped.push('_'),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' => escaped.extend(['\\', character]),
            '-' | '+' | '.' | ')' if leads() => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}

fn table(table: &TextTable) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let row = |cells: &Vec<String>| line(cells.iter().map(|cell| escape(cell)).collect());
    let rule = |column| if table.numbers.contains(&column) { "---:" } else { "---" }.to_owned();
    let head = [row(&table.header), line((0..table.header.len()).map(rule).collect())];
    let footnote = table.footnote().map(|footnote| format!("\n{footnote}"));
    head.into_iter().chain(table.rows.iter().map(row)).chain(footnote).collect::<Vec<_>>().join("\n")
}

fn lines<T>(items: impl IntoIterator<Item = T>, line: impl FnMut(T) -> String) -> String {
    items.into_iter().map(line).collect::<Vec<_>>().join("\n")
}

pub(crate) fn markdown(title: &str, blocks: &[Block]) -> String {
    let mut positions = 0..;
    let mut images = |block: &Block| {
        lines(block.charts().iter().zip(&mut positions), |(chart, position)| {
            format!("![{}]({})", escape(&chart.title), chart_file(position, &chart.title))
        })
    };
    let mut render = |block: &Block| match block {
        Block::Answer(text, _) => format!("{}\n\n{}", escape(text), images(block)).trim_end().to_owned(),
        Block::Subheading(text) => format!("### {}", escape(text)),
        Block::Heading(text) => format!("## {}", escape(text)),
        Block::Paragraph(text) | Block::Note(text) => escape(text),
        Block::List(items) | Block::Cautions(items) => lines(items, |item| format!("- {}", escape(item))),
        Block::Facts(facts) => {
            lines(facts, |(label, value)| format!("- {}: {}", escape(label), escape(value)))
        }
        Block::Table(rows) => table(rows),
        Block::Charts(_) => images(block),
        Block::Code(text) => {
            // A fence longer than any row of backticks inside it cannot be closed from within.
            let fence = "`".repeat(text.split(|c| c != '`').map(str::len).fold(2, usize::max) + 1);
            format!("{fence}\n{}\n{fence}", lines(text.lines(), |line| plain(line).into_owned()))
        }
    };
    blocks.iter().fold(format!("# {}\n", escape(title)), |text, block| text + "\n" + &render(block) + "\n")
}
