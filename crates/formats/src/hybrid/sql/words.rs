//! The words of the raw text that some database may take for code. The parser has no part in finding them.

use cumulo_model::hybrid::same_name_key;
use sqlparser::tokenizer::Location;

use super::Refusal;
use super::dialect::{Reading, is_word_part};
use super::lexer::{Kind, Lexer, Piece};
use super::tokens::Locator;

/// Symbols that can neither name data nor change which block a name is in.
const HARMLESS: &[u8] = b".,:'-_!?=<>+/%&";
/// Each statement that a database would find unclosed costs a pass over the rest of the text.
const MAX_UNCLOSED: usize = 100;

/// What a byte is part of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    /// With names in brackets, which are code wherever brackets are subscripts.
    Code,
    /// Between `"` or `` ` ``, and so a name in some database or mode.
    Quoted,
    /// A string or a comment.
    Inert,
}

#[derive(Clone, Debug)]
pub(super) struct Word {
    pub key: String,
    pub at: Location,
    /// Whether databases disagree on what it is part of.
    pub is_disputed: bool,
    /// Whether it is in the same quotes as the word before it.
    pub continues: bool,
}

/// The keys of the words in a name.
pub(super) fn keys(name: &str) -> Vec<String> {
    name.split(|next| !is_word_part(next)).filter(|word| !word.is_empty()).map(same_name_key).collect()
}

pub(super) fn disagreement(at: Location, what: &str) -> Refusal {
    Refusal::new(at, format!("databases disagree on whether {what} is in a comment or a string, so it might hide a column"))
        .help("put a space after `--`, leave `\\` and nested comments out, or name the database in `catalog.dialect`")
}

/// The words outside what every one of the `others` agrees to be strings and comments. Disputed text may
/// hold only words and harmless symbols.
pub(super) fn words(text: &str, pieces: &[Piece], others: &[Reading]) -> Result<Vec<Word>, Refusal> {
    let mut parts = vec![Part::Code; text.len()];
    for piece in pieces {
        parts[piece.range.clone()].fill(part_of(piece, text));
    }
    let mut disputed = vec![false; text.len()];
    for reading in others {
        let theirs = read(text, reading, &parts)?;
        let differs = |at: usize| theirs.get(at) != parts.get(at);
        for (at, character) in text.char_indices().filter(|&(at, _)| differs(at)) {
            disputed[at] = true;
            // What is left of a nested comment is no star.
            let closes_comment = text[at..].starts_with("*/") && differs(at + 1);
            let is_harmless =
                is_word_part(character) || character.is_whitespace() || HARMLESS.contains(&(character as u8));
            if !is_harmless && !closes_comment {
                return Err(disagreement(Locator::new(text).locate(at), &format!("this `{character}`")));
            }
        }
    }
    Ok(split(text, &parts, &disputed))
}

fn part_of(piece: &Piece, text: &str) -> Part {
    match text.as_bytes()[piece.range.start] {
        b'[' => Part::Code,
        b'"' | b'`' => Part::Quoted,
        _ => Part::Inert,
    }
}

/// What each byte is part of in another reading. Where that database would refuse the rest of a statement,
/// it has no opinion of its own.
fn read(text: &str, reading: Reading, parsed: &[Part]) -> Result<Vec<Part>, Refusal> {
    let mut parts = vec![Part::Code; text.len()];
    let mut lexer = Lexer::new(text, 0, reading);
    let mut unclosed = 0;
    while let Some(piece) = lexer.next() {
        if piece.kind != Kind::Unclosed {
            parts[piece.range.clone()].fill(part_of(&piece, text));
            continue;
        }
        let start = piece.range.start;
        unclosed += 1;
        if unclosed > MAX_UNCLOSED {
            return Err(disagreement(Locator::new(text).locate(start), "what follows"));
        }
        let ends_statement = |&at: &usize| text.as_bytes()[at] == b';' && parsed[at] == Part::Code;
        let end = piece.range.clone().find(ends_statement).unwrap_or(text.len());
        parts[start..end].copy_from_slice(&parsed[start..end]);
        lexer = Lexer::new(text, end, reading);
    }
    Ok(parts)
}

fn split(text: &str, parts: &[Part], disputed: &[bool]) -> Vec<Word> {
    let mut words = Vec::new();
    let mut locator = Locator::new(text);
    let mut open: Option<usize> = None;
    let mut continues = false;
    let mut is_disputed = false;
    for (at, character) in text.char_indices().chain([(text.len(), ' ')]) {
        if is_word_part(character) && (disputed[at] || parts[at] != Part::Inert) {
            open.get_or_insert(at);
            is_disputed |= disputed[at];
            continue;
        }
        if let Some(start) = open.take() {
            words.push(Word {
                key: same_name_key(&text[start..at]),
                at: locator.locate(start),
                is_disputed,
                continues,
            });
            continues = !is_disputed;
            is_disputed = false;
        }
        continues &= parts.get(at) == Some(&Part::Quoted) && !disputed[at] && !matches!(character, '"' | '`');
    }
    words
}
