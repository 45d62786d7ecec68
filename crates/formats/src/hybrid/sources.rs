//! Where SQL comes from: the scenario, a file or a folder.

use std::path::{Path, PathBuf};

use cumulo_model::{KeyPath, Problem};

use super::sql::{self, Analysis, Parameters, Refusal, Schema};
use crate::Context;

/// Analyses the SQL of one item of `queries`, and names each query in it.
pub(super) struct SqlReader<'a> {
    pub schema: &'a Schema<'a>,
    pub parameters: &'a Parameters,
    /// The key that gives the SQL or its place.
    pub path: KeyPath,
}

pub(super) type Named = Vec<(String, Analysis)>;

/// One query takes the name, and several are numbered from 1.
fn numbered(name: &str, analyses: Vec<Analysis>) -> Named {
    let count = analyses.len();
    let name =
        |position: usize| if count == 1 { name.to_owned() } else { format!("{name}-{}", position + 1) };
    analyses.into_iter().enumerate().map(|(position, analysis)| (name(position), analysis)).collect()
}

/// The file's name without `.sql` or `.sql.gz`, if it has such an ending.
fn sql_stem(file: &Path) -> Option<String> {
    let name = file.file_name()?.to_string_lossy();
    let ending =
        [".sql", ".sql.gz"].into_iter().find(|ending| name.to_ascii_lowercase().ends_with(ending))?;
    Some(name[..name.len() - ending.len()].to_owned())
}

impl SqlReader<'_> {
    pub fn inline(&self, name: &str, text: &str, context: &Context) -> Result<Named, Problem> {
        let analysed = || {
            if context.is_folded(&self.path) {
                sql::forbid_line_comments(text, self.schema.dialect)?;
            }
            sql::analyse(text, self.schema, self.parameters)
        };
        let analyses = analysed().map_err(|Refusal { at, message, help }| {
            let names_a_file = !text.contains('\n') && sql_stem(Path::new(text.trim())).is_some();
            let help =
                if names_a_file { Some("to read SQL from a file, write `file:`".to_owned()) } else { help };
            let message = format!("{message} (line {}, column {} of the SQL)", at.line, at.column);
            Problem { help, ..Problem::at(self.path.clone(), message) }
        });
        Ok(numbered(name, analyses?))
    }

    /// Without a name, the file's own is used.
    pub fn file(&self, name: Option<&str>, file: &Path, context: &mut Context) -> Result<Named, Problem> {
        // Only the text is kept between runs, since the analysis depends on the catalogue.
        let text = context.parse_file(file, self.path.clone(), "sql", |_, text| Ok(text.to_owned()))?;
        let analyses =
            sql::analyse(&text, self.schema, self.parameters).map_err(|Refusal { at, message, help }| {
                Problem { help, ..Problem::in_file(context.locate(file), Some(at), message) }
            });
        let stem = sql_stem(file)
            .unwrap_or_else(|| file.file_stem().unwrap_or_default().to_string_lossy().into_owned());
        Ok(numbered(name.unwrap_or(&stem), analyses?))
    }

    /// Reads the SQL files that stand directly in the folder, in the order of their names.
    pub fn folder(
        &self,
        prefix: Option<&str>,
        folder: &Path,
        context: &mut Context,
    ) -> Result<Named, Problem> {
        let place = context.locate(folder);
        let entries = std::fs::read_dir(&place).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
        let entries = entries.map_err(|error| {
            Problem::at(self.path.clone(), format!("cannot read {}: {error}", place.display()))
        })?;
        let files = entries.iter().map(|entry| folder.join(entry.file_name()));
        // Editors and macOS leave hidden files beside the real ones.
        let visible =
            files.filter_map(|file| Some((sql_stem(&file).filter(|stem| !stem.starts_with('.'))?, file)));
        let mut files: Vec<(String, PathBuf)> = visible.collect();
        if files.is_empty() {
            return Err(Problem::at(self.path.clone(), format!("{} holds no `.sql` file", place.display())));
        }
        files.sort();
        let mut queries = Vec::new();
        for (stem, file) in files {
            let name = prefix.map(|prefix| format!("{prefix}-{stem}"));
            queries.extend(self.file(name.as_deref(), &file, context)?);
        }
        Ok(queries)
    }
}
