//! Each release's specs, transcripts and manifest lists still work, and later ones are refused.

#[path = "../../../../tests/formats/samples.rs"]
mod samples;

use std::path::Path;

use specsmith_testing::Home;

use crate::project::{Project, assert_contains};

fn restored(sample: &Path) -> Project {
    let project = Project(Home::new());
    samples::copy(sample, project.0.path());
    project.write("package.json", r#"{"name": "", "tools": []}"#);
    project
}

/// The upgrade step from 0.1.0: each tool that `check` points to gets `permission: none`.
fn name_open_tools(project: &Project, file: &str) {
    let (mut text, refusal) = (project.read(file), project.run_in(".", &format!("check {file}")));
    for line in refusal.stderr.lines().filter(|line| line.contains("names no permission")) {
        let tool = format!("\n  {}:\n", line.split('`').nth(1).unwrap());
        text = text.replace(&tool, &format!("{tool}    permission: none\n"));
    }
    project.write(file, &text);
}

#[test]
fn a_project_from_each_release_still_works() {
    for sample in samples::of("specsmith") {
        let project = restored(&sample);
        project.succeeds("docs");
        project.write("before.yaml", &project.read("spec/everything.yaml"));
        name_open_tools(&project, "spec/everything.yaml");
        project.succeeds("check spec/notes.yaml spec/everything.yaml");
        assert_contains(
            &project.succeeds("diff before.yaml spec/everything.yaml").stdout,
            &["no changes"],
        );
        assert_contains(&project.read("package.json"), &[r#""name": "notes""#, r#""greet""#]);
        assert_contains(&project.read("spec/docs/reference/notes/greet.md"), &["Hello, "]);
    }
}

#[test]
fn a_newer_file_is_refused_and_kept() {
    for file in ["spec/notes.yaml", "spec/manifests.toml", "tests/snapshots/greet.snap"] {
        let project = restored(&samples::of("specsmith")[0]);
        let file = project.0.path().join(file);
        samples::assert_newer_is_refused(&file, || project.run_in(".", "docs"));
    }
}
