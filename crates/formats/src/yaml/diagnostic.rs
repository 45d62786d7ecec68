//! A problem as people read it: the cause, the line, and the likely fix.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use cumulo_model::{Origin, Position, Problem};

use crate::Files;
use crate::text::lines;

/// A longer line was written by a program, and is left out.
const MAX_LINE: usize = 2000;

/// Text with its control characters written as escapes, so that it cannot steer a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    // The last two ranges reorder the text around them.
    let steers = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Printable text, without its middle if it quotes an enormous name.
fn abridged(text: &str) -> Cow<'_, str> {
    if text.len() <= MAX_LINE {
        return printable(text);
    }
    let head = text.floor_char_boundary(MAX_LINE / 4);
    let tail = text.floor_char_boundary(text.len() - MAX_LINE / 4);
    format!("{} ... {}", printable(&text[..head]), printable(&text[tail..])).into()
}

/// A [`Problem`] with the line that it is about. It prints without colour.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    problem: Problem,
    line: Option<String>,
}

impl From<Problem> for Diagnostic {
    /// Reads the line from the problem's file. Pass a problem with a PATH through `locate` first.
    fn from(problem: Problem) -> Diagnostic {
        let line = match &problem.origin {
            Origin::File(path, Some(position)) => line_of(path, position.line),
            _ => None,
        };
        Diagnostic { problem, line }
    }
}

fn line_of(path: &Path, line: usize) -> Option<String> {
    // A pipe cannot be read twice.
    let index = line.checked_sub(1).filter(|_| path.is_file())?;
    let pick =
        |text: &str| Ok(lines(text).nth(index).filter(|line| line.len() <= MAX_LINE).map(str::to_owned));
    // Columns count the characters that the file's reader saw.
    let files = Files::default();
    let is_yaml = path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
    let line = if is_yaml { files.parsed_as_written(path, "", pick) } else { files.parsed(path, "", pick) };
    Option::clone(&line.ok()?.0)
}

impl Diagnostic {
    /// The problem itself.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// The message on several lines, with a terminal's colours if `styled`.
    pub fn render(&self, styled: bool) -> String {
        let Problem { message, help, origin } = &self.problem;
        let mut group = Group::with_title(Level::ERROR.primary_title(abridged(message)));
        let source = match origin {
            Origin::Unknown => String::new(),
            Origin::Key(path) => printable(&path.to_string()).into_owned(),
            Origin::File(path, _) => printable(&path.to_string_lossy()).into_owned(),
        };
        let bare = annotate_snippets::Origin::path(source.as_str());
        group = match (origin, &self.line) {
            (Origin::Unknown, _) => group,
            (Origin::File(_, Some(at)), Some(line)) => {
                let line: String =
                    line.chars().map(|c| if c.is_control() && c != '\t' { '\u{fffd}' } else { c }).collect();
                let marked = AnnotationKind::Primary.span(value_at(&line, *at));
                group.element(
                    Snippet::source(line).line_start(at.line).path(source.as_str()).annotation(marked),
                )
            }
            (Origin::File(_, Some(at)), None) => group.element(bare.line(at.line).char_column(at.column)),
            _ => group.element(bare),
        };
        group = group.elements(help.iter().map(|help| Level::HELP.message(abridged(help))));
        if styled { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

/// The bytes of `line` from a position to the end of the key, value or cell that starts there.
fn value_at(line: &str, at: Position) -> std::ops::Range<usize> {
    let start = line.char_indices().nth(at.column.saturating_sub(1)).map_or(line.len(), |(offset, _)| offset);
    let rest = &line[start..];
    let end =
        rest.char_indices().skip(1).find(|(_, c)| ",:]}#\t".contains(*c)).map_or(rest.len(), |(end, _)| end);
    start..start + rest[..end].trim_end().len()
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}
