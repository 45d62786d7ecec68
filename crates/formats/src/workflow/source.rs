//! A file's text, and problems at offsets in it.

use std::path::Path;

use cumulo_model::{Position, Problem};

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
    pub text: &'a str,
}

impl WorkflowText<'_> {
    /// An empty list with room for an item in every so many bytes of the text. Room that is not used costs no
    /// memory, while a list that grows leaves its old copies behind.
    pub fn list<T>(self, bytes_each: usize) -> Vec<T> {
        // Larger lists grow in place.
        Vec::with_capacity((self.text.len() / bytes_each).min(30_000_000 / size_of::<T>()))
    }

    /// Where a slice of the text starts.
    pub fn offset_of(self, part: &str) -> usize {
        part.as_ptr().addr() - self.text.as_ptr().addr()
    }

    /// Places `problem` at the byte `at`. A folder has no text.
    #[cold]
    pub fn place(self, at: usize, problem: Problem) -> Box<Problem> {
        let position = (!self.text.is_empty()).then(|| Position::of_offset(self.text, at));
        let placed = Problem::in_file(self.path, position, problem.message);
        Box::new(Problem { help: problem.help, ..placed })
    }

    #[cold]
    pub fn problem(self, at: usize, message: impl Into<String>, help: &str) -> Box<Problem> {
        self.place(at, Problem::new(message).help(help))
    }

    /// "Expected `wanted`", and what stands at `at` instead.
    #[cold]
    pub fn expected(self, at: usize, wanted: &str) -> Box<Problem> {
        let rest = &self.text[self.text.floor_char_boundary(at)..];
        let found: String = rest.chars().take_while(|next| !next.is_control()).take(20).collect();
        if rest.is_empty() {
            self.problem(at, format!("expected {wanted}, but the file ends"), "it may have been cut short")
        } else {
            self.place(at, Problem::new(format!("expected {wanted}, but found `{found}`")))
        }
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
