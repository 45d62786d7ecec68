//! A large file that is read in pieces gives what its whole text does.

use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use super::*;

/// Its names have commas, escapes and accents, so that pieces end within them. One string spans several pieces.
fn large() -> Value {
    let name = |number: usize| format!("t,{number},\"e\u{301}\",");
    let task = |number: usize| {
        let parents = Vec::from_iter(number.checked_sub(1).map(name));
        json!({"id": name(number), "parents": parents, "outputFiles": [format!("f{number}")]})
    };
    let size = |number: usize| json!({"id": format!("f{number}"), "sizeInBytes": number});
    let time = |number: usize| json!({"id": name(number), "runtimeInSeconds": 0.5 * number as f64});
    let list = |item: &dyn Fn(usize) -> Value| Vec::from_iter((0..2500).map(item));
    json!({
        "description": "a,".repeat(100_000),
        "workflow": {"specification": {"tasks": list(&task), "files": list(&size)}, "execution": {"tasks": list(&time)}},
    })
}

fn read_both_ways(bytes: &[u8]) -> Result<WorkflowFile, Problem> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("w.json");
    std::fs::write(&path, bytes).unwrap();
    assert!(Pieces::open(&path, false).is_some());
    let options = ReadOptions::default();
    let whole = crate::files::text_of(&path).and_then(|text| read(&path, &text, &options));
    let in_pieces = load(&path, &options, &Files::with_digests()).map(|(file, digest)| {
        assert_eq!(digest, Some(Sha256::digest(bytes).into()));
        (*file).clone()
    });
    assert_eq!(in_pieces, whole);
    whole
}

#[test]
fn any_layout_gives_the_same_workflow() {
    let value = large();
    for text in [value.to_string(), format!("{value:#}"), format!("{value:#}\n\n").replace('\n', "\r\n")] {
        let outline = outline(&read_both_ways(text.as_bytes()).unwrap());
        assert_eq!(outline.last().unwrap(), "t,2499,\"é\", 1249.5 (t,2498,\"é\",) > f2499=2499");
    }
}

#[test]
fn a_late_problem_has_the_same_place_and_words() {
    let text = format!("{:#}", large());
    let with = |old: &str, new: &str| text.replace(old, new).into_bytes();
    for (bytes, words) in [
        (with("1249.5", "1249,5"), "decimal comma"),
        (with("\"f2499\"\n", "\"f2499\n"), "not closed"),
        (with("t,2499,", "t,7,"), "two tasks"),
        (text.as_bytes()[..text.len() - 9].to_vec(), "the file ends"),
        ([text.as_bytes(), b", 1"].concat(), "the end of the file"),
        ([text.as_bytes(), b"\xe9"].concat(), "not UTF-8"),
    ] {
        let said = read_both_ways(&bytes).unwrap_err().to_string();
        assert!(said.contains(words), "{said}");
    }
}
