use std::path::Path;
use std::process::Command;

use specsmith_testing::Home;

use crate::project::{Project, TRACKER, assert_contains};

const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const BUILDS: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/new");
const FROM_GIT: &str = "--git file:///specsmith";

/// A folder that holds only `checkout`, a link to this repository.
fn beside_a_checkout() -> Project {
    let project = Project(Home::new());
    std::os::unix::fs::symlink(CHECKOUT, project.0.path().join("checkout")).unwrap();
    project
}

#[test]
fn a_new_project_has_a_clean_spec_and_current_docs() {
    for name in ["my-notes", "notes_2", "null"] {
        let project = Project(Home::new());
        assert_contains(
            &project.succeeds(&format!("new {name} {FROM_GIT}")).stdout,
            &["cargo test"],
        );
        let read = |file: &str| project.read(&format!("{name}/{file}"));
        assert_contains(&read("Cargo.toml"), &[r#"specsmith-mcp = { git = "file:///specsmith" }"#]);
        assert_contains(&read(&format!("spec/docs/reference/{name}/greet.md")), &["Hello, world!"]);
        assert_eq!(read("spec/specsmith.schema.json"), project.succeeds("schema").stdout);
        assert_eq!(project.succeeds(&format!("check {name}/spec/{name}.yaml")).stderr, "");
        let checked = project.run_in(name, "docs --check");
        assert_eq!(checked.code, Some(0), "{checked:#?}");
    }
}

#[test]
fn a_project_can_start_from_a_spec() {
    let project = Project(Home::new());
    let spec = format!("{TRACKER}# {{{{name}}}} stays.\n");
    project.write("given.yaml", &spec);
    project.succeeds(&format!("new --spec given.yaml {FROM_GIT}"));
    assert_eq!(project.read("tracker/spec/tracker.yaml"), spec);
    assert_contains(&project.read("tracker/Cargo.toml"), &[r#"features = ["asks", "dates"]"#]);
    let handlers = [
        "async fn open_issue(",
        "async fn list_issue_resources(",
        r#"unwritten("check_permission")"#,
    ];
    assert_contains(&project.read("tracker/src/tools.rs"), &handlers);

    project.succeeds(&format!("new bugs --spec given.yaml {FROM_GIT}"));
    assert_eq!(project.run_in("bugs", "docs --check").code, Some(0));
    project.write("given.yaml", "format: 1");
    project.fails(&format!("new broken --spec given.yaml {FROM_GIT}"), &["given.yaml:1:1"]);
    assert!(!project.has("broken"));
}

#[test]
fn a_relative_path_is_written_in_full() {
    let project = beside_a_checkout();
    project.succeeds("new notes --path checkout");
    let harness = Path::new(CHECKOUT).join("tests/support").canonicalize().unwrap();
    assert_contains(&project.read("notes/Cargo.toml"), &[&format!("{{ path = {harness:?} }}")]);
}

#[test]
fn a_bad_name_is_refused() {
    let project = Project(Home::new());
    for (name, fault) in [
        ("Notes", "a-z and 0-9"),
        ("2notes", "starting with a letter"),
        ("notes-", "joined by"),
        ("naïve", "a-z and 0-9"),
        ("", "a-z and 0-9"),
        ("servers/notes", "it is a path"),
        (&"n".repeat(41), "at most 40"),
        ("type", "Rust keyword; try type-server"),
        ("self", "Rust keyword"),
        ("build", "Cargo reserves it"),
        ("specsmith-mcp", "try my-specsmith-mcp"),
    ] {
        project.fails(&format!("new {name} {FROM_GIT}"), &["cannot name a server", fault]);
    }
    assert_eq!(project.0.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_missing_or_bad_source_is_refused() {
    let project = beside_a_checkout();
    project.fails("new notes", &["--git URL", "--path DIR"]);
    project.fails("new notes --git checkout", &["file:///PATH", "use --path"]);
    project.fails("new notes --path nowhere", &["cannot find nowhere"]);
    project.fails("new notes --path checkout/runtime", &["the top folder"]);
    assert_eq!(project.run_in(".", &format!("new notes --path checkout {FROM_GIT}")).code, Some(2));
    assert!(!project.has("notes"));
}

#[test]
fn an_existing_folder_is_left_alone() {
    let project = Project(Home::new());
    project.write("notes/README.md", "mine");
    project.fails(&format!("new notes {FROM_GIT}"), &["notes already exists"]);
    assert_eq!(project.read("notes/README.md"), "mine");
    assert!(!project.has("notes/Cargo.toml"));
}

#[test]
#[ignore = "needs a build of its own"]
fn a_new_project_builds_without_warnings_and_passes_its_tests() {
    let project = beside_a_checkout();
    project.succeeds("new my-notes --path checkout");
    assert_contains(&cargo(&project, "my-notes", &["test"]), &["3 passed"]);

    project.write("given.yaml", TRACKER);
    project.succeeds("new --spec given.yaml --path checkout");
    assert_contains(&cargo(&project, "tracker", &["test"]), &["1 passed"]);
    let mut command = project.0.command(format!("{BUILDS}/debug/tracker"));
    let finished = specsmith_testing::run(command.args(["resource", "conventions"]));
    assert_eq!(finished.stderr, "error: conventions_resource is not written yet.\n");

    project.write("given.yaml", include_str!("../../../fixture/shop.yaml"));
    project.succeeds("new --spec given.yaml --path checkout");
    assert_contains(&cargo(&project, "shop", &["test"]), &["1 passed"]);
}

/// Runs cargo in a new project, and gives its log if it succeeds without a warning.
fn cargo(project: &Project, name: &str, words: &[&str]) -> String {
    // These versions are already downloaded.
    project.write(&format!("{name}/Cargo.lock"), &project.read("checkout/Cargo.lock"));
    let output = Command::new(env!("CARGO"))
        .args(words)
        .args(["--offline", "--color", "never"])
        .current_dir(project.0.path().join(name))
        .env("CARGO_TARGET_DIR", BUILDS)
        .envs([("CARGO_PROFILE_DEV_DEBUG", "false"), ("INSTA_UPDATE", "no")])
        .output()
        .unwrap();
    let log = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success() && !log.contains("warning"), "{log}");
    log
}
