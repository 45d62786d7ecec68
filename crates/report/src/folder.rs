//! The output folder: files appear whole, and only Cumulo's own are replaced or removed.
//!
//! A ledger in `.cumulo/` lists the checksum of each file that Cumulo wrote. A file that is not listed, or
//! that was edited since, is the user's.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use cumulo_model::Problem;
use sha2::{Digest, Sha256};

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
    let Some(folder) = fs::canonicalize(folder).ok().filter(|folder| folder.is_dir()).map(Folder) else {
        return Ok(());
    };
    let written: BTreeSet<PathBuf> = folder.ledger()?.iter().map(|(name, _)| folder.0.join(name)).collect();
    let is_result = |input: &P| fs::canonicalize(input).is_ok_and(|input| written.contains(&input));
    inputs.into_iter().find(is_result).map_or(Ok(()), |input| {
        let message =
            format!("{} is an input, and would be replaced by the results", input.as_ref().display());
        Err(Problem::new(message).help("copy it elsewhere, or give --out another folder").into())
    })
}

/// Pairs of a file's name and a checksum that Cumulo gave it.
type Ledger = BTreeSet<(String, String)>;

/// A folder that results may be saved in.
#[derive(Debug)]
pub(crate) struct Folder(PathBuf);

impl Folder {
    /// Makes the folder if need be, and refuses at once if any of the `expected` files is the user's, so
    /// that no long run is wasted.
    pub fn open(path: &Path, expected: &[&str]) -> Result<Folder, OutputError> {
        if let Some(file) = path.ancestors().find(|place| place.exists()).filter(|place| !place.is_dir()) {
            let problem = Problem::new(format!("{} is a file, not a folder", file.display()));
            return Err(problem.help("give --out a folder").into());
        }
        let folder = Folder(path.to_owned());
        let ledger = folder.ledger()?;
        for name in expected {
            folder.claim(name, &ledger)?;
        }
        fs::create_dir_all(path.join(PRIVATE)).map_err(at(path))?;
        Ok(folder)
    }

    /// Starts a set of files that will take the place of the last set. Waits for any other writer.
    pub fn begin(&self) -> Result<Batch<'_>, OutputError> {
        let (lock_path, staging) = (self.private("lock"), self.private("staging"));
        let lock = File::create(&lock_path).map_err(at(&lock_path))?;
        match lock.lock() {
            // Some cluster file systems have no locks.
            Err(error) if error.kind() != ErrorKind::Unsupported => return Err(at(&lock_path)(error)),
            _ => {}
        }
        if staging.exists() {
            fs::remove_dir_all(&staging).map_err(at(&staging))?;
        }
        fs::create_dir(&staging).map_err(at(&staging))?;
        Ok(Batch { folder: self, staging, files: Vec::new(), _lock: lock })
    }

    fn private(&self, name: &str) -> PathBuf {
        self.0.join(PRIVATE).join(name)
    }

    fn ledger(&self) -> Result<Ledger, OutputError> {
        let path = self.private("written");
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.map_err(at(&path))?,
        };
        let inside =
            |name: &str| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        Ok(String::from_utf8_lossy(&bytes)
            .lines()
            .filter_map(|line| line.split_once("  "))
            .filter(|(_, name)| inside(name))
            .map(|(sum, name)| (name.to_owned(), sum.to_owned()))
            .collect())
    }

    fn owner(&self, name: &str, ledger: &Ledger) -> Result<Owner, OutputError> {
        let path = self.0.join(name);
        Ok(match fs::symlink_metadata(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Owner::Nobody,
            Err(error) if error.kind() == ErrorKind::NotADirectory => Owner::User,
            Err(error) => return Err(at(&path)(error)),
            Ok(found) if found.is_file() && ledger.contains(&(name.to_owned(), checksum(&path)?)) => {
                Owner::Cumulo
            }
            Ok(_) => Owner::User,
        })
    }

    fn claim(&self, name: &str, ledger: &Ledger) -> Result<(), OutputError> {
        if self.owner(name, ledger)? != Owner::User {
            return Ok(());
        }
        let edited = ledger.iter().any(|(listed, _)| listed == name);
        let cause = if edited { "it was changed after Cumulo wrote it" } else { "Cumulo did not write it" };
        let problem = Problem::new(format!("will not overwrite {}: {cause}", self.0.join(name).display()));
        Err(problem.help("move that file away, or give --out another folder").into())
    }
}

#[derive(PartialEq)]
enum Owner {
    Nobody,
    Cumulo,
    User,
}

fn checksum(path: &Path) -> Result<String, OutputError> {
    let mut hasher = Sha256::new();
    File::open(path).and_then(|mut file| io::copy(&mut file, &mut hasher)).map_err(at(path))?;
    Ok(format!("{:x}", hasher.finalize()))
}

/// Files that are written aside, and moved into the folder when all of them are complete.
pub(crate) struct Batch<'a> {
    folder: &'a Folder,
    staging: PathBuf,
    files: Vec<(String, String)>,
    _lock: File,
}

impl Batch<'_> {
    /// Adds a file, whose name may begin with a subfolder.
    pub fn add(
        &mut self,
        name: &str,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<(), OutputError> {
        let staged = self.staging.join(self.files.len().to_string());
        write_whole(&staged, write).map_err(at(&self.folder.0.join(name)))?;
        self.files.push((name.to_owned(), checksum(&staged)?));
        Ok(())
    }

    /// Adds a file that holds `text`.
    pub fn add_text(&mut self, name: &str, text: &str) -> Result<(), OutputError> {
        self.add(name, |out| out.write_all(text.as_bytes()))
    }

    /// Moves the files in and removes those of the last set that this one lacks. Returns a warning for each
    /// such file that had to stay because the user has edited it.
    pub fn commit(self) -> Result<Vec<String>, OutputError> {
        let (old, new): (Ledger, Ledger) = (self.folder.ledger()?, self.files.iter().cloned().collect());
        let both: Ledger = old.union(&new).cloned().collect();
        for (name, _) in &self.files {
            self.folder.claim(name, &old)?;
        }
        // Whenever the process dies from here on, each file in the folder is in the ledger.
        self.save_ledger(&both)?;
        let mut warnings = Vec::new();
        let mut stale: BTreeSet<&String> = old.iter().map(|(name, _)| name).collect();
        stale.retain(|name| !self.files.iter().any(|(current, _)| current == *name));
        for name in stale {
            let path = self.folder.0.join(name);
            match self.folder.owner(name, &old)? {
                Owner::Nobody => {}
                Owner::Cumulo => fs::remove_file(&path).map_err(at(&path))?,
                Owner::User => warnings
                    .push(format!("{} is from an earlier run; it was edited, so it is kept", path.display())),
            }
        }
        for (position, (name, _)) in self.files.iter().enumerate() {
            let path = self.folder.0.join(name);
            path.parent().map_or(Ok(()), fs::create_dir_all).map_err(at(&path))?;
            fs::rename(self.staging.join(position.to_string()), &path).map_err(at(&path))?;
        }
        self.save_ledger(&new)?;
        Ok(warnings)
    }

    fn save_ledger(&self, ledger: &Ledger) -> Result<(), OutputError> {
        let (staged, path) = (self.staging.join("ledger"), self.folder.private("written"));
        write_whole(&staged, |out| ledger.iter().try_for_each(|(name, sum)| writeln!(out, "{sum}  {name}")))
            .and_then(|()| fs::rename(&staged, &path))
            .map_err(at(&path))
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        // If this fails, the next batch clears it.
        let _ = fs::remove_dir_all(&self.staging);
    }
}

fn write_whole(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, File::create(path)?);
    write(&mut out)?;
    out.into_inner()?.sync_all()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn save(root: &Path, files: &[(&str, &str)]) -> Result<Vec<String>, OutputError> {
        let folder = Folder::open(root, &[])?;
        let mut batch = folder.begin()?;
        for (name, text) in files {
            batch.add_text(name, text)?;
        }
        batch.commit()
    }

    fn read(root: &Path, name: &str) -> Option<String> {
        fs::read_to_string(root.join(name)).ok()
    }

    #[test]
    fn a_new_set_replaces_the_last_and_leaves_the_users_files() {
        let root = tempfile::tempdir().unwrap();
        let root = root.path();
        fs::write(root.join("notes.txt"), "mine").unwrap();
        save(root, &[("a.csv", "1"), ("charts/b.svg", "1"), ("c.csv", "1")]).unwrap();
        fs::write(root.join("c.csv"), "edited").unwrap();
        let warnings = save(root, &[("a.csv", "2")]).unwrap();
        assert_eq!(read(root, "a.csv").unwrap(), "2");
        assert_eq!(read(root, "charts/b.svg"), None);
        assert_eq!(read(root, "c.csv").unwrap(), "edited");
        assert_eq!(read(root, "notes.txt").unwrap(), "mine");
        assert!(matches!(&warnings[..], [only] if only.contains("c.csv is from an earlier run")));
    }

    #[test]
    fn a_foreign_or_edited_file_stops_the_whole_set() {
        let root = tempfile::tempdir().unwrap();
        let root = root.path();
        save(root, &[("a.csv", "1"), ("b.csv", "1")]).unwrap();
        fs::write(root.join("b.csv"), "edited").unwrap();
        fs::write(root.join("c.csv"), "mine").unwrap();
        for (name, cause) in
            [("b.csv", "was changed"), ("c.csv", "did not write"), ("c.csv/d", "did not write")]
        {
            let error = save(root, &[("a.csv", "2"), (name, "2")]).unwrap_err();
            assert!(
                matches!(&error, OutputError::Refused(problem) if problem.message.contains(cause)),
                "{error}"
            );
            assert!(Folder::open(root, &[name]).is_err());
        }
        assert_eq!(read(root, "a.csv").unwrap(), "1");
        assert_eq!(read(root, "c.csv").unwrap(), "mine");
    }

    #[test]
    fn a_failed_write_leaves_the_last_set_whole() {
        let root = tempfile::tempdir().unwrap();
        save(root.path(), &[("a.csv", "1")]).unwrap();
        let folder = Folder::open(root.path(), &["a.csv"]).unwrap();
        let mut batch = folder.begin().unwrap();
        let full = batch.add("a.csv", |out| out.write_all(b"half").and(Err(ErrorKind::StorageFull.into())));
        assert!(full.is_err());
        drop(batch);
        assert_eq!(read(root.path(), "a.csv").unwrap(), "1");
        assert!(!folder.private("staging").exists());
    }

    #[test]
    fn a_ledger_cannot_name_files_outside_its_folder() {
        let root = tempfile::tempdir().unwrap();
        let (outside, out) = (root.path().join("keep"), root.path().join("out"));
        fs::write(&outside, "mine").unwrap();
        save(&out, &[]).unwrap();
        fs::write(out.join(".cumulo/written"), format!("{}  ../keep\n", checksum(&outside).unwrap()))
            .unwrap();
        save(&out, &[]).unwrap();
        assert!(outside.exists());
    }
}
