//! A large JSON file, a piece at a time. Its text then takes no memory, and is parsed while it is in the cache.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use cumulo_model::Problem;
use sha2::{Digest as _, Sha256};

use crate::files::{self, Digest};
use crate::text::{decode, normalised};

/// The bytes of one read.
const PIECE: usize = 1 << 16;

/// Each piece but the first begins with a comma, so only a string can run on from one to the next.
pub(in crate::workflow) struct Pieces<'a> {
    path: &'a Path,
    file: File,
    /// The file's size, and how much of it has yet to be read.
    pub size: usize,
    left: usize,
    /// What has been read is at its start, up to `filled`.
    buffer: Vec<u8>,
    filled: usize,
    digest: Option<Sha256>,
    failure: Option<Problem>,
}

impl Pieces<'_> {
    /// There are none unless the file is a JSON object of several pieces, and can be read again to place a problem.
    pub fn open(path: &Path, takes_digest: bool) -> Option<Pieces<'_>> {
        let size = files::plain_size(path).filter(|&size| size > PIECE)?;
        let mut pieces = Pieces {
            path,
            file: File::open(path).ok()?,
            size,
            left: size,
            buffer: Vec::new(),
            filled: 0,
            digest: takes_digest.then(Sha256::new),
            failure: None,
        };
        pieces.read().ok()?;
        pieces.buffer.trim_ascii_start().starts_with(b"{").then_some(pieces)
    }

    /// The start of the file, until a piece has been taken.
    pub fn head(&self) -> &str {
        self.buffer.utf8_chunks().next().map_or("", |chunk| chunk.valid())
    }

    fn read(&mut self) -> Result<(), Problem> {
        let end = self.filled + self.left.min(PIECE);
        self.buffer.resize(end.max(self.buffer.len()), 0);
        let fresh = &mut self.buffer[self.filled..end];
        self.file.read_exact(fresh).map_err(|error| files::unreadable(self.path, &error))?;
        if let Some(digest) = &mut self.digest {
            digest.update(&*fresh);
        }
        self.left -= fresh.len();
        self.filled = end;
        Ok(())
    }

    /// Appends the next piece, and returns whether there was one. There is none after a failure.
    pub fn append_to(&mut self, text: &mut String) -> bool {
        if self.filled == 0 || self.failure.is_some() {
            return false;
        }
        self.failure = self.take(text).err();
        self.failure.is_none()
    }

    fn take(&mut self, text: &mut String) -> Result<(), Problem> {
        let mut searched = 1;
        let end = loop {
            if self.left == 0 {
                break self.filled;
            }
            if let Some(comma) = self.buffer[searched..self.filled].iter().rposition(|&byte| byte == b',') {
                break searched + comma;
            }
            searched = self.filled;
            self.read()?;
        };
        // Only the whole file can tell on which line a bad byte is.
        let in_whole = |problem| files::text_of(self.path).err().unwrap_or(problem);
        text.push_str(&normalised(decode(self.path, &self.buffer[..end]).map_err(in_whole)?));
        self.buffer.copy_within(end..self.filled, 0);
        self.filled -= end;
        Ok(())
    }

    /// The digest of what has been read, if that is taken.
    pub fn finish(self) -> Result<Option<Digest>, Problem> {
        self.failure.map_or_else(|| Ok(self.digest.map(|digest| digest.finalize().into())), Err)
    }
}
