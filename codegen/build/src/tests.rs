use std::fs;

use tempfile::TempDir;

const NOTES: &str = "\
format: 1
name: notes
version: 0.1.0
description: Keep short notes.
error_codes:
  full: There is no room.
types:
  Note:
    description: One saved note.
    fields:
      id: {type: integer, minimum: 0, required: true, description: Its number.}
tools:
  add_note:
    description: Save a [short] note.
    effect: write
    input:
      type: {type: string, required: true, positional: true, description: Its kind.}
      keepFor: {type: duration, description: How long to keep it.}
    output: Note
";

/// Returns the folder that it wrote to, and what Cargo is told.
fn generate(spec: &str) -> (TempDir, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("notes.yaml");
    fs::write(&path, spec).unwrap();
    let directives = crate::directives(&path, folder.path());
    (folder, directives)
}

#[test]
fn generated_rust() {
    let (folder, directives) = generate(NOTES);
    assert_eq!(directives, "");
    insta::assert_snapshot!(fs::read_to_string(folder.path().join("notes.rs")).unwrap());
}

#[test]
fn each_line_of_a_problem_is_a_directive() {
    let (folder, directives) = generate(&NOTES.replace("output: Note", "output: Nte"));
    assert_eq!(directives.lines().filter(|line| line.starts_with("cargo::error=")).count(), 4);
    assert!(directives.contains("notes.yaml:19:13: error: `Nte` is not a type"), "{directives}");
    assert!(!folder.path().join("notes.rs").exists());
}

#[test]
fn a_warning_does_not_fail_the_build() {
    let (folder, directives) = generate(&NOTES.replace("[short]", &"long ".repeat(500)));
    assert!(directives.starts_with("cargo::warning=") && !directives.contains("cargo::error"));
    assert!(folder.path().join("notes.rs").exists());
}
