//! What a scalar is for, as far as its key tells.

use std::borrow::Cow;

use cumulo_model::Problem;

use crate::text::{check_name_length, normalised};

/// The keys of scenarios and experiments that hold the path of a file or a folder.
const PATH_KEYS: [&str; 11] = [
    "file",
    "folder",
    "trace",
    "catalogue",
    "scenario",
    "glob",
    "statistics",
    "planetlab",
    "bitbrains",
    "azure",
    "csv",
];

#[derive(Clone, Copy)]
pub(super) enum Role {
    Name,
    Path,
    Other,
}

impl Role {
    /// The role of what stands under `key`, which may be a whole PATH.
    pub fn under(key: &str) -> Role {
        match key.rsplit('.').next().unwrap_or(key).trim() {
            "name" => Role::Name,
            last if PATH_KEYS.contains(&last) => Role::Path,
            _ => Role::Other,
        }
    }

    /// The text as it counts. A file system tells apart the spellings of an accent, so a path keeps its own.
    pub fn read(self, text: &str) -> Result<Cow<'_, str>, Problem> {
        match self {
            Role::Name => check_name_length(text).map(|()| normalised(text)),
            Role::Path => Ok(text.into()),
            Role::Other => Ok(normalised(text)),
        }
    }
}
