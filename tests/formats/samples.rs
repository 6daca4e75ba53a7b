//! The files that each release stored, for the suites that open them.

#![allow(dead_code, reason = "each suite uses a part")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use specsmith_testing::{Finished, Value};

/// One product's folder in every release, the oldest first.
pub fn of(product: &str) -> Vec<PathBuf> {
    let releases = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/formats");
    let folders = fs::read_dir(releases).unwrap().map(|entry| entry.unwrap().path().join(product));
    let mut folders: Vec<_> = folders.filter(|folder| folder.is_dir()).collect();
    assert!(!folders.is_empty(), "{product} has no samples");
    folders.sort();
    folders
}

/// Like [`of`], for a format that the first releases did not have.
pub fn having(product: &str, file: &str) -> Vec<PathBuf> {
    let mut folders = of(product);
    folders.retain(|folder| folder.join(file).exists());
    assert!(!folders.is_empty(), "no sample of {product} has {file}");
    folders
}

/// Copies what `folder` holds into `destination`, over any files of the same names.
pub fn copy(folder: &Path, destination: &Path) {
    let copied = Command::new("cp").arg("-R").arg(folder.join(".")).arg(destination).status();
    assert!(copied.unwrap().success());
}

/// Runs each recorded command. JSON may have gained fields since, and nothing else may differ.
#[track_caller]
pub fn assert_same_answers(file: &Path, run: impl Fn(&[&str]) -> Finished) {
    let answers: Vec<Value> = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    assert!(!answers.is_empty());
    for answer in &answers {
        let arguments = answer["arguments"].as_array().unwrap();
        let arguments: Vec<_> = arguments.iter().map(|word| word.as_str().unwrap()).collect();
        let (then, now) = (answer["printed"].as_str().unwrap(), run(&arguments));
        let is_same = match (serde_json::from_str(then), serde_json::from_str(&now.stdout)) {
            (Ok(then), Ok(now)) => holds(&now, &then),
            _ => then == now.stdout,
        };
        assert!(now.code == Some(0) && is_same, "{arguments:?} printed {then}and now {now:#?}");
    }
}

fn holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(_), Value::Object(then)) => {
            then.iter().all(|(name, then)| holds(&now[name], then))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds(now, then))
        }
        _ => now == then,
    }
}

/// Gives `file` format 99, and expects `open` to ask for an upgrade and leave it as it is.
#[track_caller]
pub fn assert_newer_is_refused(file: &Path, open: impl FnOnce() -> Finished) {
    let mut bytes = fs::read(file).unwrap();
    let marks = ["\"version\": ", "format: ", "format = ", "transcript ", "backup ", "cache "];
    if bytes.starts_with(b"SQLite format 3\0") {
        // The last byte of `user_version`.
        bytes[63] = 99;
    } else {
        let after = |mark: &str| {
            let before = |at: &usize| bytes[..*at].ends_with(mark.as_bytes());
            (0..bytes.len()).filter(before).find(|at| bytes[*at].is_ascii_digit())
        };
        let at = marks.into_iter().find_map(after).expect("a version");
        bytes.splice(at..=at, *b"99");
    }
    fs::write(file, &bytes).unwrap();
    let refused = open();
    let said = format!("{}{}", refused.stdout, refused.stderr).to_lowercase();
    let asks = said.contains("upgrade") || said.contains("use a newer");
    assert!(refused.code == Some(1) && asks, "{}: {refused:#?}", file.display());
    assert!(fs::read(file).unwrap() == bytes, "{} was changed", file.display());
}
