//! Whose files are replaced, and whose are spared.

use std::io::Write;

use super::*;

fn save(root: &Path, files: &[(&str, &str)]) -> Result<Vec<String>, OutputError> {
    let folder = Folder::open(root, Kind::Run, &[])?;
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
    for (name, cause) in [("b.csv", "was changed"), ("c.csv", "did not write"), ("c.csv/d", "did not write")]
    {
        let error = save(root, &[("a.csv", "2"), (name, "2")]).unwrap_err();
        assert!(
            matches!(&error, OutputError::Refused(problem) if problem.message.contains(cause)),
            "{error}"
        );
        assert!(Folder::open(root, Kind::Run, &[name]).is_err());
    }
    assert_eq!(read(root, "a.csv").unwrap(), "1");
    assert_eq!(read(root, "c.csv").unwrap(), "mine");
}

#[test]
fn a_failed_write_leaves_the_last_set_whole() {
    let root = tempfile::tempdir().unwrap();
    save(root.path(), &[("a.csv", "1")]).unwrap();
    let folder = Folder::open(root.path(), Kind::Run, &["a.csv"]).unwrap();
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
    let outside = root.path().join("keep");
    let out = root.path().join("out");
    fs::write(&outside, "mine").unwrap();
    save(&out, &[]).unwrap();
    fs::write(out.join(".cumulo/written"), format!("{}  ../keep\n", checksum(&outside).unwrap())).unwrap();
    save(&out, &[]).unwrap();
    assert!(outside.exists());
}
