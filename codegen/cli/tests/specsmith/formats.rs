//! Each release's specs, transcripts and manifest lists still work, and later ones are refused.

#[path = "../../../../tests/formats/samples.rs"]
mod samples;

use std::path::Path;

use specsmith_testing::Home;

use crate::project::{Project, assert_holds};

fn restored(sample: &Path) -> Project {
    let project = Project(Home::new());
    samples::copy(sample, project.0.path());
    project.write("package.json", r#"{"name": "", "tools": []}"#);
    project
}

#[test]
fn a_project_is_whole() {
    for sample in samples::of("specsmith") {
        let project = restored(&sample);
        project.succeeds("check spec/notes.yaml spec/everything.yaml");
        project.succeeds("docs");
        assert_holds(&project.read("package.json"), &[r#""name": "notes""#, r#""greet""#]);
        assert_holds(&project.read("spec/docs/reference/notes/greet.md"), &["Hello, "]);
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
