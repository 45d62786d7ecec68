//! The output folder: files appear whole, and only Cumulo's own are replaced or removed.
//!
//! A ledger in `.cumulo/` lists the checksum of each file that Cumulo wrote. A file that is not listed, or
//! that was edited since, is the user's.

mod batch;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use cumulo_lab::sweep::Manifest;
use cumulo_model::Problem;
use sha2::{Digest, Sha256};

pub(crate) use batch::Batch;

const PRIVATE: &str = ".cumulo";

/// Why results could not be saved.
#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    /// The folder is the wrong one to write to. Nothing in it was changed.
    #[error(transparent)]
    Refused(#[from] Problem),
    /// The system failed to read or write.
    #[error("cannot write {}: {source}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> OutputError {
    move |source| OutputError::Io { path: path.to_owned(), source }
}

/// Refuses a folder in which one of a command's `inputs` is an earlier result, since new results would replace it.
pub fn refuse_inputs_in<P: AsRef<Path>>(
    folder: &Path,
    inputs: impl IntoIterator<Item = P>,
) -> Result<(), OutputError> {
    let Some(folder) = fs::canonicalize(folder).ok().filter(|folder| folder.is_dir()) else {
        return Ok(());
    };
    let written: BTreeSet<PathBuf> = ledger(&folder)?.iter().map(|(name, _)| folder.join(name)).collect();
    let is_result = |input: &P| fs::canonicalize(input).is_ok_and(|input| written.contains(&input));
    inputs.into_iter().find(is_result).map_or(Ok(()), |input| {
        let message =
            format!("{} is an input, and would be replaced by the results", input.as_ref().display());
        Err(Problem::new(message).help("copy it elsewhere, or give --out another folder").into())
    })
}

/// Pairs of a file's name and a checksum that Cumulo gave it.
type Ledger = BTreeSet<(String, String)>;

fn ledger(folder: &Path) -> Result<Ledger, OutputError> {
    let path = folder.join(PRIVATE).join("written");
    let bytes = match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read.map_err(at(&path))?,
    };
    let inside = |name: &str| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    Ok(String::from_utf8_lossy(&bytes)
        .lines()
        .filter_map(|line| line.split_once("  "))
        .filter(|(_, name)| inside(name))
        .map(|(sum, name)| (name.to_owned(), sum.to_owned()))
        .collect())
}

/// Whose results a folder holds.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Run,
    Sweep,
}

/// A folder that results may be saved in.
#[derive(Debug)]
pub(crate) struct Folder {
    path: PathBuf,
    kind: Kind,
    /// The folders that opening it made, innermost first.
    made: Vec<PathBuf>,
}

impl Folder {
    /// Makes the folder if need be, and refuses at once if any of the `expected` files is the user's, so
    /// that no long run is wasted.
    pub fn open(path: &Path, kind: Kind, expected: &[&str]) -> Result<Folder, OutputError> {
        if let Some(file) = path.ancestors().find(|place| place.exists()).filter(|place| !place.is_dir()) {
            let problem = Problem::new(format!("{} is a file, not a folder", file.display()));
            return Err(problem.help("give --out a folder").into());
        }
        let private = path.join(PRIVATE);
        let made = private.ancestors().take_while(|place| !place.exists()).map(Path::to_owned).collect();
        let folder = Folder { path: path.to_owned(), kind, made };
        let ledger = ledger(path)?;
        folder.refuse_other_kind(&ledger)?;
        for name in expected {
            folder.claim(name, &ledger)?;
        }
        fs::create_dir_all(&private).map_err(at(path))?;
        Ok(folder)
    }

    /// Removes the folders that opening it made, as far as they are still empty.
    pub fn abandon(self) {
        let _ = self.made.iter().try_for_each(fs::remove_dir);
    }

    /// Starts a set of files that will take the place of the last set. Waits for any other writer.
    pub fn begin(&self) -> Result<Batch<'_>, OutputError> {
        let lock = self.lock()?;
        let staging = self.private("staging");
        if staging.exists() {
            fs::remove_dir_all(&staging).map_err(at(&staging))?;
        }
        fs::create_dir(&staging).map_err(at(&staging))?;
        Ok(Batch { folder: self, staging, files: Vec::new(), _lock: lock })
    }

    /// Removes the last set of files, but for those that the user has edited. Shards may do so at once.
    pub fn clear(&self) -> Result<(), OutputError> {
        let _lock = self.lock()?;
        let ledger = ledger(&self.path)?;
        for (name, _) in &ledger {
            if self.owner(name, &ledger)? == Owner::Cumulo {
                let path = self.path.join(name);
                match fs::remove_file(&path) {
                    Err(error) if error.kind() != ErrorKind::NotFound => return Err(at(&path)(error)),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn lock(&self) -> Result<File, OutputError> {
        let path = self.private("lock");
        let lock = File::create(&path).map_err(at(&path))?;
        match lock.lock() {
            // Some cluster file systems have no locks.
            Err(error) if error.kind() != ErrorKind::Unsupported => Err(at(&path)(error)),
            _ => Ok(lock),
        }
    }

    fn private(&self, name: &str) -> PathBuf {
        self.path.join(PRIVATE).join(name)
    }

    /// A new set of files removes the last, and a sweep's tables must not go for a run's or the other way round.
    fn refuse_other_kind(&self, ledger: &Ledger) -> Result<(), OutputError> {
        let holds =
            |name: &str| ledger.iter().any(|(listed, _)| listed == name) && self.path.join(name).exists();
        let (theirs, ours) = match self.kind {
            // A sweep that is under way, or in shards, has only its manifest.
            Kind::Run if holds("runs.csv") || Manifest::load(&self.path).is_ok() => {
                ("a sweep", "a single run")
            }
            Kind::Sweep if holds("result.json") => ("a single run", "a sweep"),
            _ => return Ok(()),
        };
        let message =
            format!("{} holds the results of {theirs}, which {ours} would replace", self.path.display());
        Err(Problem::new(message).help("move them away, or give --out another folder").into())
    }

    fn owner(&self, name: &str, ledger: &Ledger) -> Result<Owner, OutputError> {
        let path = self.path.join(name);
        let is_ours = |found: fs::Metadata| {
            Ok(found.is_file() && ledger.contains(&(name.to_owned(), checksum(&path)?)))
        };
        match fs::symlink_metadata(&path).and_then(is_ours) {
            Ok(true) => Ok(Owner::Cumulo),
            Ok(false) => Ok(Owner::User),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Owner::Nobody),
            Err(error) if error.kind() == ErrorKind::NotADirectory => Ok(Owner::User),
            Err(error) => Err(at(&path)(error)),
        }
    }

    fn claim(&self, name: &str, ledger: &Ledger) -> Result<(), OutputError> {
        if self.owner(name, ledger)? != Owner::User {
            return Ok(());
        }
        let mut help = "move that file away, or give --out another folder".to_owned();
        let cause = if ledger.iter().any(|(listed, _)| listed == name) {
            "it was changed after Cumulo wrote it".to_owned()
        } else if ledger.is_empty() && Manifest::load(&self.path).is_ok() {
            help = format!(
                "copy the hidden folder `{PRIVATE}` too, or move the old tables and reports away; \
                 `cumulo report` takes over those that it would write alike"
            );
            format!(
                "{}, the list of the files that Cumulo wrote, is missing",
                self.private("written").display()
            )
        } else {
            "Cumulo did not write it".to_owned()
        };
        let problem = Problem::new(format!("will not overwrite {}: {cause}", self.path.join(name).display()));
        Err(problem.help(help).into())
    }
}

#[derive(PartialEq)]
enum Owner {
    Nobody,
    Cumulo,
    User,
}

fn checksum(path: &Path) -> io::Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(format!("{:x}", hasher.finalize()))
}
