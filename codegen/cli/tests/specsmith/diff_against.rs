use specsmith_testing::run;

use crate::project::{NOTES, Project, assert_contains};

const TIGHTENED: &str = "breaking  add_note input.text: maxLength changed from 500 to 100";

/// A repository whose `main` has `committed` as its spec. The spec has been tightened since.
fn repository(committed: &str) -> Project {
    let project = Project::new();
    project.write("spec/notes.yaml", committed);
    for arguments in
        ["init -b main", "add spec", "-c user.name=test -c user.email= commit -m first"]
    {
        let finished = run(project.0.command("git").args(arguments.split(' ')));
        assert_eq!(finished.code, Some(0), "{finished:#?}");
    }
    project.write("spec/notes.yaml", &NOTES.replace("500", "100"));
    project
}

#[test]
fn a_break_is_found_from_any_folder_and_through_a_link() {
    let project = repository(NOTES);
    project.write("server/build.rs", "");
    let link = project.0.path().join("server/link.yaml");
    std::os::unix::fs::symlink("../spec/notes.yaml", link).unwrap();
    for (folder, file) in [
        (".", "spec/notes.yaml"),
        ("spec", "notes.yaml"),
        ("server", "../spec/notes.yaml"),
        ("server", "link.yaml"),
    ] {
        let finished = project.run_in(folder, &format!("diff {file} --against main"));
        assert_eq!(finished.code, Some(1), "{finished:#?}");
        assert_contains(&finished.stdout, &[TIGHTENED]);
    }
}

#[test]
fn a_break_is_found_from_a_hook() {
    let Project(home) = repository(NOTES);
    let git_dir = home.path().join(".git");
    let project = Project(home.env("GIT_DIR", git_dir));
    assert_contains(
        &project.run_in(".", "diff spec/notes.yaml --against HEAD").stdout,
        &[TIGHTENED],
    );
}

#[test]
fn a_new_spec_and_an_unchanged_one_pass() {
    let project = repository(NOTES);
    for file in ["spec/notes.yaml", "spec/n*.yaml", "later/notes.yaml"] {
        project.write(file, NOTES);
    }
    assert_eq!(
        project
            .succeeds("diff spec/notes.yaml spec/n*.yaml later/notes.yaml --against main")
            .stdout,
        "spec/notes.yaml: no changes\nspec/n*.yaml: new since main\nlater/notes.yaml: new since main\n"
    );
}

#[test]
fn a_bad_ref_fails_and_is_never_an_option_of_git() {
    let project = repository(NOTES);
    for reference in ["mian", "--all", "-h", "main:spec", ""] {
        let message = format!("`{reference}` is not a branch, tag or commit");
        project.fails(&format!("diff spec/notes.yaml --against={reference}"), &[&message]);
    }
}

#[test]
fn outside_a_repository_it_offers_two_files() {
    let messages = ["not a git repository", "specsmith diff OLD NEW"];
    Project::new().fails("diff spec/notes.yaml --against main", &messages);
}

#[test]
fn a_problem_in_the_old_spec_names_the_ref() {
    let project = repository(&NOTES.replace("errors: json", "errors: jsno"));
    project.fails("diff spec/notes.yaml --against main", &["main:spec/notes.yaml:6:"]);
}
