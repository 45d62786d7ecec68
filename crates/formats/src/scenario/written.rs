//! A scenario that a command has made, as a file for people to edit.

use std::path::Path;

use cumulo_model::{KeyPath, Problem};

use super::Document;
use crate::yaml::{Node, Override};

impl Document {
    /// The text of its file, starting with a line break.
    pub fn to_yaml(&self) -> String {
        block(self.tree(), "")
    }

    /// The same scenario for a file in another folder: each of these `files` that it names goes by its whole path.
    pub fn with_whole_paths(mut self, files: &[&Path]) -> Result<Document, Problem> {
        let mut open = vec![(KeyPath::default(), self.tree().clone())];
        while let Some((path, node)) = open.pop() {
            for (key, value) in node.entries().unwrap_or_default() {
                if let Some(key) = key.text().filter(|&key| key != "name") {
                    open.push((path.key(key), value.clone()));
                }
            }
            let items = node.items().unwrap_or_default().iter().enumerate();
            open.extend(items.map(|(position, item)| (path.item(position), item.clone())));
            let file = node.text().map(|text| node.folder().join(text));
            if let Some(file) = file.filter(|file| files.contains(&file.as_path()) && file.exists()) {
                let whole = std::path::absolute(file).map_err(|error| Problem::new(error.to_string()))?;
                self.set(&Override::new(path, node.with_text(&whole.to_string_lossy())))?;
            }
        }
        Ok(self)
    }
}

/// YAML with a line for each key of a mapping and for each item of a list, each starting with its line break.
fn block(node: &Node, indent: &str) -> String {
    match (node.entries(), node.items()) {
        (Some(entries), _) => {
            let inner = format!("{indent}  ");
            entries.iter().map(|(key, value)| format!("\n{indent}{key}:{}", block(value, &inner))).collect()
        }
        (_, Some(items)) => items.iter().map(|item| format!("\n{indent}- {item}")).collect(),
        _ => format!(" {node}"),
    }
}
