//! The one place where input files become text.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cumulo_model::Problem;
use cumulo_model::units::Bytes;
use flate2::read::MultiGzDecoder;
use sha2::{Digest as _, Sha256};

use crate::text;

/// The most that an input file may hold, packed or unpacked.
const MAX_FILE: Bytes = Bytes(1_000_000_000);

/// The SHA-256 of a file's unpacked bytes.
pub type Digest = [u8; 32];

/// A file, what it is parsed to, and under which settings.
type Key = (PathBuf, TypeId, String);
type Parsed = Result<(Arc<dyn Any + Send + Sync>, Option<Digest>), Problem>;

/// Reads input files, and keeps what they parsed to, so that a sweep parses each once.
#[derive(Debug, Default)]
pub struct Files {
    parsed: Mutex<BTreeMap<Key, Arc<OnceLock<Parsed>>>>,
    digests: bool,
}

impl Files {
    /// Also fingerprints each file, which a single run has no use for.
    pub fn with_digests() -> Files {
        Files { digests: true, ..Files::default() }
    }

    /// The files that have been read.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.parsed.lock().unwrap_or_else(PoisonError::into_inner).keys().map(|key| key.0.clone()).collect()
    }

    /// What `parse` makes of the file's text, and the file's digest if those are taken.
    /// `variant` tells apart the settings under which one file is parsed to one type.
    /// The file holds names and numbers, so characters that look the same get one spelling.
    pub fn parsed<T: Any + Send + Sync>(
        &self,
        path: &Path,
        variant: &str,
        parse: impl FnOnce(&str) -> Result<T, Problem>,
    ) -> Result<(Arc<T>, Option<Digest>), Problem> {
        self.parsed_as_written(path, variant, |text| parse(&text::normalised(text)))
    }

    /// Like [`Files::parsed`], for a file that also holds paths, whose spelling must be kept.
    pub fn parsed_as_written<T: Any + Send + Sync>(
        &self,
        path: &Path,
        variant: &str,
        parse: impl FnOnce(&str) -> Result<T, Problem>,
    ) -> Result<(Arc<T>, Option<Digest>), Problem> {
        self.kept(path, variant, || self.parse_whole(path, parse))
    }

    pub(crate) fn parse_whole<T>(
        &self,
        path: &Path,
        parse: impl FnOnce(&str) -> Result<T, Problem>,
    ) -> Result<(T, Option<Digest>), Problem> {
        let bytes = read(path)?;
        let digest = self.digests.then(|| Sha256::digest(&bytes).into());
        Ok((parse(&text::decode(path, &bytes)?)?, digest))
    }

    pub(crate) fn takes_digests(&self) -> bool {
        self.digests
    }

    /// What `make` gives for a folder, whose files it reads through this.
    pub(crate) fn derived<T: Any + Send + Sync>(
        &self,
        folder: &Path,
        variant: &str,
        make: impl FnOnce() -> Result<T, Problem>,
    ) -> Result<Arc<T>, Problem> {
        Ok(self.kept(folder, variant, || Ok((make()?, None)))?.0)
    }

    /// The table is not locked while `make` runs, since that may read further files.
    pub(crate) fn kept<T: Any + Send + Sync>(
        &self,
        path: &Path,
        variant: &str,
        make: impl FnOnce() -> Result<(T, Option<Digest>), Problem>,
    ) -> Result<(Arc<T>, Option<Digest>), Problem> {
        let key = (path.to_owned(), TypeId::of::<T>(), variant.to_owned());
        let entry =
            Arc::clone(self.parsed.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default());
        let erased = || -> Parsed { make().map(|(value, digest)| (Arc::new(value) as _, digest)) };
        let (value, digest) = entry.get_or_init(erased).clone()?;
        Ok((value.downcast().expect("the key holds the value's type"), digest))
    }
}

/// A file's text, as [`Files::parsed`] gives it.
pub(crate) fn text_of(path: &Path) -> Result<String, Problem> {
    let bytes = read(path)?;
    let changed = match text::normalised(text::decode(path, &bytes)?) {
        Cow::Borrowed(text) if text.len() == bytes.len() => None,
        text => Some(text.into_owned()),
    };
    // A copy would double the memory that the largest file takes.
    Ok(changed.unwrap_or_else(|| String::from_utf8(bytes).unwrap_or_default()))
}

/// The size of a file that is within the limit, and is neither packed nor a pipe.
pub(crate) fn plain_size(path: &Path) -> Option<usize> {
    let about = path.metadata().ok()?;
    (about.is_file() && about.len() <= MAX_FILE.0 && !is_packed(path)).then_some(about.len() as usize)
}

fn is_packed(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz"))
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Problem {
    Problem::new(format!("cannot read {}: {error}", path.display()))
}

/// The file's bytes, unpacked if its name ends in `.gz`.
fn read(path: &Path) -> Result<Vec<u8>, Problem> {
    let unreadable = |error| unreadable(path, &error);
    let too_large = || Problem::in_file(path, None, format!("the file is over the limit of {MAX_FILE}"));
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    if size > MAX_FILE.0 {
        return Err(too_large());
    }
    let source: Box<dyn Read> =
        if is_packed(path) { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let mut bytes = Vec::with_capacity(size as usize + 1);
    source.take(MAX_FILE.0 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > MAX_FILE.0 { Err(too_large()) } else { Ok(bytes) }
}
