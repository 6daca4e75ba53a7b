use crate::project::{NOTES, Project};

#[test]
fn a_good_spec_passes_however_it_was_saved() {
    let project = Project::new();
    project.write("windows.yaml", &format!("\u{feff}{}", NOTES.replace('\n', "\r\n")));
    let finished = project.succeeds("check spec/notes.yaml windows.yaml");
    assert_eq!(finished.stdout, "spec/notes.yaml: ok, 3 tools\nwindows.yaml: ok, 3 tools\n");
}

#[test]
fn one_run_reports_every_bad_file() {
    let project = Project::new();
    project.write("bad.yaml", &NOTES.replace("errors: json", "errors: jsno"));
    project.fails(
        "check bad.yaml spec/notes.yaml absent.yaml",
        &["bad.yaml:6:", "errors: jsno", "fix:", "absent.yaml: error: cannot read"],
    );
}

#[test]
fn no_file_is_bad_usage() {
    assert_eq!(Project::new().run_in(".", "check").code, Some(2));
}

#[test]
fn a_warning_fails_only_a_strict_check() {
    let project = Project::new();
    project.succeeds("check --strict spec/notes.yaml");
    project.write("terse.yaml", &NOTES.replace(", description: What to save.", ""));
    let warning = "terse.yaml:31:7: warning: the parameter `text` has no description";
    assert!(project.succeeds("check terse.yaml").stderr.contains(warning));
    project.fails("check --strict terse.yaml", &[warning, "--strict allows no warnings"]);
}
