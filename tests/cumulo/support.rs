//! Runs the binary in a folder of its own and reads what it writes.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A file or folder of the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Reference material beside the checkout. A test that needs it is marked `#[ignore]`.
pub fn shared(path: &str) -> PathBuf {
    repository("../shared").join(path)
}

/// How a command ended.
#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Fails the test unless the exit code is `code`.
    #[track_caller]
    pub fn expect(self, code: i32) -> Finished {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect("the output is JSON")
    }

    #[track_caller]
    pub fn metric(&self, name: &str) -> f64 {
        self.json()["metrics"][name].as_f64().unwrap_or_else(|| panic!("no {name} in {}", self.stdout))
    }
}

/// A temporary working folder.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox(TempDir::new().expect("a temporary folder"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Sandbox {
        let path = self.path(name);
        fs::create_dir_all(path.parent().expect("a folder")).expect("a writable folder");
        fs::write(path, content).expect("a writable file");
        self
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The rows of a CSV file, by column name.
    pub fn table(&self, name: &str) -> Vec<BTreeMap<String, String>> {
        let text = self.read(name);
        let rows: Result<_, _> = csv::Reader::from_reader(text.as_bytes()).deserialize().collect();
        rows.expect("well-formed CSV")
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let binary = std::env::var_os("CUMULO_BINARY").unwrap_or_else(|| env!("CARGO_BIN_EXE_cumulo").into());
        let mut command = Command::new(binary);
        command.args(arguments).current_dir(self.0.path());
        command
    }

    pub fn call(&self, arguments: &[&str]) -> Finished {
        let output = self.command(arguments).output().expect("the binary starts");
        let text = |bytes| String::from_utf8(bytes).expect("UTF-8 output");
        Finished {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Saves a scenario and runs it with `--json --audit` and these further arguments.
    pub fn run(&self, scenario: &str, arguments: &[&str]) -> Finished {
        self.write("scenario.yaml", scenario);
        self.call(&[&["run", "scenario.yaml", "--json", "--audit"], arguments].concat())
    }
}

#[track_caller]
pub fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "`{words}` is not in:\n{text}");
}

/// Runs a scenario that must finish and pass the audit.
#[track_caller]
pub fn run(scenario: &str, arguments: &[&str]) -> Finished {
    Sandbox::new().run(scenario, arguments).expect(0)
}

/// Runs a scenario that must be refused with a message that holds each of `words`.
#[track_caller]
pub fn assert_refused(scenario: &str, words: &[&str]) {
    let stderr = Sandbox::new().run(scenario, &[]).expect(2).stderr;
    for word in words {
        assert!(stderr.contains(word), "`{word}` is not in:\n{stderr}");
    }
}

/// Runs each scenario of a folder, and checks the `# expect` lines with which it starts:
/// `METRIC = N`, `task.NAME.COLUMN = N`, `exit = N` and `stderr ~ TEXT`. A number may end in `+- P%`.
pub fn check_cases(folder: &str) {
    let mut files: Vec<PathBuf> =
        fs::read_dir(repository(folder)).expect("a folder").flatten().map(|file| file.path()).collect();
    files.sort();
    assert!(!files.is_empty());
    let is_broken = |file: &PathBuf| std::panic::catch_unwind(|| check_case(file)).is_err();
    files.retain(is_broken);
    assert!(files.is_empty(), "these cases fail: {files:?}");
}

fn check_case(file: &Path) {
    let text = fs::read_to_string(file).expect("a readable case");
    let sandbox = Sandbox::new();
    let expected: Vec<Vec<&str>> = text
        .lines()
        .filter_map(|line| Some(line.strip_prefix("# expect ")?.splitn(3, ' ').collect()))
        .collect();
    assert!(!expected.is_empty(), "{file:?} expects nothing");
    let run = sandbox.run(&text, &["--out", "out"]);
    let code = expected.iter().find(|line| line[0] == "exit").map_or("0", |line| line[2]);
    assert_eq!(run.code.to_string(), code, "{file:?}: {}", run.stderr);
    for line in expected {
        let found = match line[0].split('.').collect::<Vec<_>>()[..] {
            ["exit"] => continue,
            ["stderr"] => {
                assert!(run.stderr.contains(line[2]), "{file:?} does not say `{}`: {}", line[2], run.stderr);
                continue;
            }
            ["task", name, column] => {
                let row = sandbox.table("out/tasks.csv").into_iter().find(|row| row["task"] == name);
                row.expect("the task has a row")[column].parse().expect("a number")
            }
            _ => run.metric(line[0]),
        };
        let (value, percent) = line[2].trim_end_matches('%').split_once(" +- ").unwrap_or((line[2], "1e-7"));
        let [value, percent]: [f64; 2] = [value, percent].map(|number| number.parse().expect("a number"));
        assert!(
            (found - value).abs() <= value * percent / 100.0,
            "{file:?}: {} is {found}, not {value}",
            line[0]
        );
    }
}
