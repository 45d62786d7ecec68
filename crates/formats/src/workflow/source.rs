//! A file's text, and problems at offsets in it.

use std::path::Path;

use cumulo_model::{Position, Problem};

use crate::files::text_of;

/// How deep brackets, elements or subgraphs may nest.
pub(super) const DEEPEST: usize = 100;

// With these, even the largest file is refused within seconds and 2 GiB.
pub(super) const MAX_TASKS: usize = 2_000_000;
pub(super) const MAX_ROWS: usize = 4_000_000;
pub(super) const MAX_FILES: usize = 4_000_000;
pub(super) const MAX_DEPENDENCIES: usize = 16_000_000;

/// The problem is boxed so that a success fits in registers, since a large file has millions of them.
pub(super) type Parsed<T> = Result<T, Box<Problem>>;

#[derive(Clone, Copy)]
pub(super) struct WorkflowText<'a> {
    pub path: &'a Path,
    /// It is empty for a folder, and for a file that is read in pieces.
    pub text: &'a str,
    size: usize,
}

impl<'a> WorkflowText<'a> {
    pub fn new(path: &'a Path, text: &'a str) -> WorkflowText<'a> {
        WorkflowText { path, text, size: text.len() }
    }

    /// A file that is read whole only if a problem must be placed in it.
    pub fn unread(path: &'a Path, size: usize) -> WorkflowText<'a> {
        WorkflowText { path, text: "", size }
    }

    /// The problem that `describe` finds, given all of the text.
    #[cold]
    pub fn with_text(self, describe: impl FnOnce(WorkflowText) -> Box<Problem>) -> Box<Problem> {
        if self.text.len() == self.size {
            return describe(self);
        }
        text_of(self.path).map_or_else(Box::new, |text| describe(WorkflowText::new(self.path, &text)))
    }

    /// An empty list with room for an item in every so many bytes of the text. Room that is not used costs no
    /// memory, while a list that grows leaves its old copies behind.
    pub fn list<T>(self, bytes_each: usize) -> Vec<T> {
        // Larger lists grow in place.
        Vec::with_capacity((self.size / bytes_each).min(30_000_000 / size_of::<T>()))
    }

    /// Where a slice of the text starts.
    pub fn offset_of(self, part: &str) -> usize {
        part.as_ptr().addr() - self.text.as_ptr().addr()
    }

    /// Places `problem` at the byte `at`. A folder has no text.
    #[cold]
    pub fn place(self, at: usize, problem: Problem) -> Box<Problem> {
        self.with_text(|WorkflowText { path, text, .. }| {
            let position = (!text.is_empty()).then(|| Position::of_offset(text, at));
            Box::new(Problem { help: problem.help, ..Problem::in_file(path, position, problem.message) })
        })
    }

    #[cold]
    pub fn problem(self, at: usize, message: impl Into<String>, help: &str) -> Box<Problem> {
        self.place(at, Problem::new(message).help(help))
    }

    /// "Expected `wanted`", and what stands at `at` instead.
    #[cold]
    pub fn expected(self, at: usize, wanted: &str) -> Box<Problem> {
        self.with_text(|source| {
            let rest = &source.text[source.text.floor_char_boundary(at)..];
            let found: String = rest.chars().take_while(|next| !next.is_control()).take(20).collect();
            if rest.is_empty() {
                source.problem(
                    at,
                    format!("expected {wanted}, but the file ends"),
                    "it may have been cut short",
                )
            } else {
                source.place(at, Problem::new(format!("expected {wanted}, but found `{found}`")))
            }
        })
    }

    #[cold]
    pub fn too_deep(self, at: usize) -> Box<Problem> {
        self.place(at, Problem::new(format!("the nesting is over the limit of {DEEPEST} levels")))
    }

    /// Refuses a `count` of `things` above `most`.
    #[inline]
    pub fn limit(self, at: usize, count: usize, most: usize, things: &str) -> Parsed<()> {
        if count <= most { Ok(()) } else { Err(self.over_limit(at, most, things)) }
    }

    #[cold]
    fn over_limit(self, at: usize, most: usize, things: &str) -> Box<Problem> {
        self.place(at, Problem::new(format!("the workflow file is over the limit of {most} {things}")))
    }

    /// The finite number that `text`, found at `at`, spells.
    #[inline]
    pub fn number(self, at: usize, text: &str) -> Parsed<f64> {
        let number = text.parse().or_else(|_| text.trim().parse());
        number.ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| {
            let help = "write it without a unit or commas, as in `12.5` or `3e9`";
            self.problem(at, format!("`{text}` is not a finite number"), help)
        })
    }
}
