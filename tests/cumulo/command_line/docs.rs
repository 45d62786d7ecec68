//! Runs the commands that README.md and docs/ show, each page in order in a folder of its own.
//!
//! - In a `sh` block, each `cumulo` command must exit 0, or as a closing `# exits N` says.
//! - In a `console` block, it must also print the lines below it, where `...` stands for any.
//! - In a block marked `slow`, and for a shipped experiment, the arguments and the file are only checked.
//! - A block with `title="NAME"` is saved under that name.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Sandbox, repository};

const PROMPTS: [&str; 3] = ["cumulo ", "cargo run -- ", "target/release/cumulo "];

/// A command's arguments, split as a shell would.
#[derive(Debug, Default, PartialEq)]
struct Call {
    arguments: Vec<String>,
    code: i32,
    saves_to: Option<String>,
}

impl Call {
    fn parse(line: &str) -> Option<Call> {
        let rest = PROMPTS.iter().find_map(|prompt| line.strip_prefix(prompt))?;
        let mut call = Call::default();
        let mut word = None::<String>;
        let mut quote = None;
        for (at, character) in rest.char_indices() {
            match (character, quote) {
                ('\'' | '"', None) => (quote, word) = (Some(character), word.or(Some(String::new()))),
                _ if Some(character) == quote => quote = None,
                (' ', None) => call.arguments.extend(word.take()),
                ('#', None) if word.is_none() => {
                    call.code = rest[at..]
                        .strip_prefix("# exits ")
                        .map_or(0, |code| code.parse().expect("an exit code"));
                    break;
                }
                _ => word.get_or_insert_default().push(character),
            }
        }
        call.arguments.extend(word);
        if let Some(at) = call.arguments.iter().position(|word| word == ">") {
            call.saves_to = call.arguments.split_off(at).pop();
        }
        Some(call)
    }

    fn run(&self, sandbox: &Sandbox, slow: bool, shown: &[&str]) -> Result<(), String> {
        let arguments: Vec<&str> = self.arguments.iter().map(String::as_str).collect();
        if slow || matches!(arguments[..], ["sweep", file, ..] if file.starts_with("experiments/")) {
            return check(sandbox, &arguments);
        }
        let ended = sandbox.call(&arguments);
        let printed = format!("{}{}", ended.stderr, ended.stdout);
        if ended.code != self.code || !shows(&printed, shown) {
            return Err(format!("exits {} and prints:\n{printed}", ended.code));
        }
        if let Some(name) = &self.saves_to {
            sandbox.write(name, ended.stdout);
        }
        Ok(())
    }
}

/// Has the arguments parsed, and the file validated if it is there.
fn check(sandbox: &Sandbox, arguments: &[&str]) -> Result<(), String> {
    let mut calls = vec![[arguments, &["--help"]].concat()];
    if let ["run" | "sweep" | "compare" | "explain" | "check", file, ..] = arguments
        && sandbox.path(file).exists()
    {
        let overrides = arguments.windows(2).filter(|pair| pair[0] == "--set").flatten().copied();
        calls.push(["check", file].into_iter().chain(overrides).collect());
    }
    calls
        .iter()
        .map(|call| sandbox.call(call))
        .find(|ended| ended.code != 0)
        .map_or(Ok(()), |ended| Err(ended.stderr))
}

/// Whether the lines `shown` were printed, in that order.
fn shows(printed: &str, shown: &[&str]) -> bool {
    let mut lines = printed.lines().map(str::trim_end);
    shown
        .iter()
        .filter(|line| !matches!(line.trim(), "" | "..."))
        .all(|wanted| lines.any(|line| line == wanted.trim_end()))
}

fn copy(folder: &Path, sandbox: &Sandbox) {
    for entry in repository("").join(folder).read_dir().into_iter().flatten() {
        let entry = entry.expect("a readable folder");
        let name = folder.join(entry.file_name());
        if entry.path().is_dir() {
            copy(&name, sandbox);
        } else {
            sandbox.write(
                name.to_str().expect("a UTF-8 name"),
                fs::read(entry.path()).expect("a readable file"),
            );
        }
    }
}

/// What came of each command of a page.
fn follow(page: &Path) -> Vec<Result<(), String>> {
    let sandbox = Sandbox::new();
    ["scenarios", "experiments"].iter().for_each(|folder| copy(Path::new(folder), &sandbox));
    let text = fs::read_to_string(page).expect("a readable page");
    let mut results = Vec::new();
    for block in text.split("\n```").skip(1).step_by(2) {
        let (info, body) = block.split_once('\n').unwrap_or_default();
        if let Some((_, title)) = info.split_once("title=") {
            sandbox.write(title.trim_matches('"'), format!("{body}\n"));
        }
        let body = format!("\n{}", body.replace("\\\n", " "));
        let commands = match info.split(' ').next() {
            Some("sh") => body.split("\n"),
            Some("console") => body.split("\n$ "),
            _ => continue,
        };
        for command in commands {
            let lines: Vec<&str> = command.lines().collect();
            if let Some(call) = lines.first().and_then(|line| Call::parse(line)) {
                let result = call.run(&sandbox, info.ends_with(" slow"), &lines[1..]);
                results.push(result.map_err(|cause| format!("{}: `{}` {cause}", page.display(), lines[0])));
            }
        }
    }
    results
}

#[test]
fn the_commands_in_the_docs_work_as_shown() {
    let docs = repository("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages: Vec<PathBuf> = docs
        .chain([repository("README.md")])
        .filter(|path| path.extension() == Some("md".as_ref()))
        .collect();
    let results: Vec<_> = pages.iter().flat_map(|page| follow(page)).collect();
    let failures: Vec<String> = results.iter().filter_map(|result| result.clone().err()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    assert!(results.len() > 10);
}

#[test]
fn the_examples_in_the_help_work_on_the_starter_without_a_warning() {
    for command in ["run", "explain", "check", "compare"] {
        let sandbox = Sandbox::new();
        sandbox.call(&["init"]).expect(0);
        let help = sandbox.call(&[command, "--help"]).expect(0).stdout;
        for call in
            help.lines().filter(|line| line.contains(" scenario.yaml")).map(|line| Call::parse(line.trim()))
        {
            let arguments = call.unwrap().arguments;
            let ended = sandbox.call(&Vec::from_iter(arguments.iter().map(String::as_str))).expect(0);
            assert!(
                !ended.stderr.contains("warning") && !ended.stdout.contains("changed nothing"),
                "{ended:?}"
            );
        }
    }
}

#[test]
fn a_page_that_is_wrong_is_caught() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "page.md",
        "\n```sh\ncumulo init\ncumulo init # exits 2\ncumulo run scenario.yaml --set 'seed=a b'\n```\n\
         \n```console\n$ cumulo check scenario.yaml\nscenario.yaml is valid\n$ cumulo run scenario.yaml\nfast\n```\n\
         \n```sh slow\ncumulo run absent.yaml\ncumulo run scenario.yaml --sed 1\ncumulo run scenario.yaml --set x=1\n```\n",
    );
    let passed: Vec<bool> = follow(&sandbox.path("page.md")).iter().map(Result::is_ok).collect();
    assert_eq!(passed, [true, true, false, true, false, true, false, false]);
}
