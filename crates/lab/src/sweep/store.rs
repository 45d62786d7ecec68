//! The run store: append-only files in `store/`, which one process writes and any number read.
//!
//! A file is a row of frames: a mark, the payload's length, its CRC-32, and the payload, which is the format's
//! version, a [`Record`] in bincode, and a byte for [`Record::has_drawn`], which release 0.1.0 neither wrote nor reads.
//! Each frame stands alone, so damage costs only the runs that it touches.
//! Stores outlive releases: to change a record, raise [`FORMAT`] and keep a decoder for each older version.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use bincode::config::{self, Config};
use cumulo_model::Problem;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::SweepError;

/// The version of the frames and of the manifest.
pub(super) const FORMAT: u8 = 1;

const FOLDER: &str = "store";
const ENDING: &str = ".runs";
/// The first byte cannot occur in UTF-8, so no name looks like a mark.
const MARK: [u8; 4] = *b"\xffRUN";
const HEADER: usize = 12;
const MAX_RECORD: usize = 1 << 30;
/// A new file is begun past this size, so that a reader can hold one whole.
const FILE_SIZE: usize = 8 << 20;

fn encoding() -> impl Config {
    config::standard().with_limit::<MAX_RECORD>()
}

/// The hash of all that decides a run's results, but its seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(super) struct Key(pub [u8; 32]);

impl From<Key> for String {
    fn from(key: Key) -> String {
        format!("{:x}", sha2::digest::Output::<sha2::Sha256>::from(key.0))
    }
}

impl TryFrom<String> for Key {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Key, &'static str> {
        let byte = |at: usize| u8::from_str_radix(text.get(2 * at..2 * at + 2)?, 16).ok();
        let bytes: Option<Vec<u8>> = (0..text.len().div_ceil(2)).map(byte).collect();
        bytes.and_then(|bytes| bytes.try_into().ok()).map(Key).ok_or("a key is 64 hexadecimal digits")
    }
}

/// How a run ended. The order is part of the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    /// All of its work was done.
    Ok,
    /// It ended with work left.
    Unfinished,
    /// It stopped on an error or a panic.
    Failed,
    /// Its variant cannot run.
    Infeasible,
    /// It has not been run yet.
    Missing,
}

impl Status {
    /// Its word in `runs.csv`.
    pub fn word(self) -> &'static str {
        match self {
            Status::Ok => "ok",
            Status::Unfinished => "unfinished",
            Status::Failed => "failed",
            Status::Infeasible => "infeasible",
            Status::Missing => "missing",
        }
    }
}

/// One finished run.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Record<'a> {
    pub key: [u8; 32],
    pub seed: u64,
    pub status: Status,
    pub cause: &'a str,
    pub warnings: Vec<&'a str>,
    pub names: Vec<&'a str>,
    pub values: Vec<f64>,
    /// Whether the run is known to have drawn a random number.
    #[serde(skip)]
    pub has_drawn: bool,
}

impl Record<'_> {
    /// The record as a frame.
    pub fn frame(&self) -> Vec<u8> {
        let mut frame = Vec::with_capacity(1024);
        frame.resize(HEADER, 0);
        bincode::serde::encode_into_std_write((FORMAT, self, self.has_drawn), &mut frame, encoding())
            .expect("memory takes any write");
        let (header, payload) = frame.split_at_mut(HEADER);
        let words = [MARK, (payload.len() as u32).to_le_bytes(), crc32fast::hash(payload).to_le_bytes()];
        header.copy_from_slice(words.as_flattened());
        frame
    }
}

/// The payload of the frame that `bytes` starts with, if that is whole and sound.
fn payload(bytes: &[u8]) -> Option<&[u8]> {
    let (length, rest) = bytes.strip_prefix(&MARK)?.split_first_chunk()?;
    let (checksum, rest) = rest.split_first_chunk()?;
    let payload = rest.get(..u32::from_le_bytes(*length) as usize)?;
    (!payload.is_empty() && crc32fast::hash(payload) == u32::from_le_bytes(*checksum)).then_some(payload)
}

pub(super) fn too_new(path: &Path, format: u8) -> Problem {
    Problem::in_file(path, None, format!("this has format {format}, and this release reads up to {FORMAT}"))
        .help("use a later release of Cumulo")
}

/// The files of runs in a sweep's folder.
pub(super) fn files(folder: &Path) -> Result<Vec<PathBuf>, SweepError> {
    let store = folder.join(FOLDER);
    let listed = fs::read_dir(&store).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = match listed {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        listed => listed.map_err(SweepError::io("read", &store))?,
    };
    paths.retain(|path| path.as_os_str().as_encoded_bytes().ends_with(ENDING.as_bytes()));
    Ok(paths)
}

/// Shows `visit` every sound record in a sweep's folder.
pub(super) fn read(folder: &Path, mut visit: impl FnMut(Record)) -> Result<(), SweepError> {
    for path in files(folder)? {
        let bytes = fs::read(&path).map_err(SweepError::io("read", &path))?;
        let mut rest = bytes.as_slice();
        while !rest.is_empty() {
            let Some(payload) = payload(rest) else {
                rest = &rest[1..];
                continue;
            };
            if payload[0] > FORMAT {
                return Err(too_new(&path, payload[0]).into());
            }
            if let Ok((record, length)) = bincode::serde::borrow_decode_from_slice(&payload[1..], encoding())
            {
                visit(Record { has_drawn: payload.get(1 + length) == Some(&1), ..record });
            }
            rest = &rest[HEADER + payload.len()..];
        }
    }
    Ok(())
}

/// A file in the store under a name that no other process has, with the permissions of any new file.
pub(super) fn new_file(folder: &Path, ending: &str) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder.join(FOLDER))?;
    let create = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
    tempfile::Builder::new().prefix("").rand_bytes(12).suffix(ending).make_in(folder.join(FOLDER), create)
}

/// Appends frames. Each reaches the system at once, so killing the process loses none.
pub(super) struct Writer<'a> {
    folder: &'a Path,
    file: Option<File>,
    written: usize,
}

impl Writer<'_> {
    pub fn new(folder: &Path) -> Writer<'_> {
        Writer { folder, file: None, written: 0 }
    }

    pub fn append(&mut self, frame: &[u8]) -> Result<(), SweepError> {
        if self.written >= FILE_SIZE {
            self.close()?;
        }
        self.written += frame.len();
        let file = match self.file.take() {
            Some(file) => Ok(file),
            None => new_file(self.folder, ENDING).and_then(|file| Ok(file.keep()?.0)),
        };
        file.and_then(|file| self.file.insert(file).write_all(frame)).map_err(|error| self.failure(error))
    }

    /// Waits until the frames are on the disk.
    pub fn close(&mut self) -> Result<(), SweepError> {
        self.written = 0;
        self.file.take().map_or(Ok(()), |file| file.sync_all()).map_err(|error| self.failure(error))
    }

    fn failure(&self, error: io::Error) -> SweepError {
        SweepError::io("write", &self.folder.join(FOLDER))(error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(seed: u64) -> Record<'static> {
        let names = vec!["makespan_s", "cost_usd"];
        let values = vec![0.1 + 0.2, seed as f64];
        Record {
            key: [7; 32],
            seed,
            status: Status::Unfinished,
            cause: "why",
            warnings: vec!["w"],
            names,
            values,
            has_drawn: seed == 1,
        }
    }

    fn seeds_in(bytes: &[u8]) -> Result<Vec<u64>, SweepError> {
        let folder = tempfile::tempdir().unwrap();
        Writer::new(folder.path()).append(bytes).unwrap();
        let mut seeds = Vec::new();
        read(folder.path(), |found| {
            assert_eq!(found, record(found.seed));
            seeds.push(found.seed);
        })?;
        Ok(seeds)
    }

    #[test]
    fn damage_to_any_byte_costs_only_the_run_that_holds_it() {
        let bytes: Vec<u8> = (0..3).flat_map(|seed| record(seed).frame()).collect();
        let frame = bytes.len() / 3;
        for at in 0..bytes.len() {
            let whole: Vec<u64> = (0..(at / frame) as u64).collect();
            assert_eq!(seeds_in(&bytes[..at]).unwrap(), whole, "cut at {at}");
            let mut flipped = bytes.clone();
            flipped[at] ^= 1 << (at % 8);
            let others: Vec<u64> = (0..3).filter(|&seed| seed != (at / frame) as u64).collect();
            assert_eq!(seeds_in(&flipped).unwrap(), others, "flipped at {at}");
        }
    }

    #[test]
    fn a_later_format_is_refused() {
        let payload = [FORMAT + 1];
        let frame =
            [&MARK[..], &1_u32.to_le_bytes(), &crc32fast::hash(&payload).to_le_bytes(), &payload].concat();
        assert!(seeds_in(&frame).unwrap_err().to_string().contains("use a later release"));
    }
}
