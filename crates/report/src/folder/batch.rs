//! A set of files that takes the place of the last set.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::{Folder, Ledger, OutputError, Owner, at, checksum, ledger};

/// Files that are written aside, and moved into the folder when all of them are complete.
pub(crate) struct Batch<'a> {
    pub(super) folder: &'a Folder,
    pub(super) staging: PathBuf,
    pub(super) files: Vec<(String, String)>,
    pub(super) _lock: File,
}

impl Batch<'_> {
    /// Adds a file, whose name may begin with a subfolder.
    pub fn add(
        &mut self,
        name: &str,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<(), OutputError> {
        let staged = self.staging.join(self.files.len().to_string());
        write_whole(&staged, write).map_err(at(&self.folder.path.join(name)))?;
        self.files.push((name.to_owned(), checksum(&staged).map_err(at(&staged))?));
        Ok(())
    }

    /// Adds a file that holds `text`.
    pub fn add_text(&mut self, name: &str, text: &str) -> Result<(), OutputError> {
        self.add(name, |out| out.write_all(text.as_bytes()))
    }

    /// The names of the files so far.
    pub fn names(&self) -> Vec<String> {
        self.files.iter().map(|(name, _)| name.clone()).collect()
    }

    /// Moves the files in and removes those of the last set that this one lacks. Returns a warning for each
    /// such file that had to stay because the user has edited it.
    pub fn commit(self) -> Result<Vec<String>, OutputError> {
        let (old, new): (Ledger, Ledger) = (ledger(&self.folder.path)?, self.files.iter().cloned().collect());
        let both: Ledger = old.union(&new).cloned().collect();
        self.folder.refuse_other_kind(&old)?;
        for (name, sum) in &self.files {
            // Nothing is lost with a file that has the same bytes, as in a folder that was copied without its ledger.
            if self.folder.owner(name, &Ledger::from([(name.clone(), sum.clone())]))? == Owner::User {
                self.folder.claim(name, &old)?;
            }
        }
        // Whenever the process dies from here on, each file in the folder is in the ledger.
        self.save_ledger(&both)?;
        let mut warnings = Vec::new();
        let mut stale: BTreeSet<&String> = old.iter().map(|(name, _)| name).collect();
        stale.retain(|name| !self.files.iter().any(|(current, _)| current == *name));
        for name in stale {
            let path = self.folder.path.join(name);
            match self.folder.owner(name, &old)? {
                Owner::Nobody => {}
                Owner::Cumulo => fs::remove_file(&path).map_err(at(&path))?,
                Owner::User => warnings
                    .push(format!("{} is from an earlier run; it was edited, so it is kept", path.display())),
            }
        }
        for (position, (name, _)) in self.files.iter().enumerate() {
            let path = self.folder.path.join(name);
            path.parent().map_or(Ok(()), fs::create_dir_all).map_err(at(&path))?;
            fs::rename(self.staging.join(position.to_string()), &path).map_err(at(&path))?;
        }
        self.save_ledger(&new)?;
        Ok(warnings)
    }

    fn save_ledger(&self, ledger: &Ledger) -> Result<(), OutputError> {
        let staged = self.staging.join("ledger");
        let path = self.folder.private("written");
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
