use crate::project::{NOTES, Project, assert_contains};

const REFERENCE: &str = "spec/docs/reference/notes";

fn snapshot(server: &str, exchanges: &str) -> String {
    format!("---\nsource: wire.rs\n---\ntranscript 1 of {server}\n\n{exchanges}")
}

#[test]
fn the_reference_is_written_from_the_spec_and_its_snapshots() {
    let project = Project::new();
    let setup = "> call add_note {\"text\":\"setup\"}\n< ok\n| {}\n";
    let own = "# The *first* note.\n> call add_note {\"text\":\"Buy milk\"}\n< ok\n\
               | {\"id\":1,\"from\":null}\n\n> call add_note {}\n< refused\n| ```\n| no\n";
    let command = "> run tidy notes store tidy\n< ok\n| Dropped 2.\n";
    project.write("tests/a/snapshots/add_note.snap", &snapshot("another", setup));
    project.write("tests/notes/snapshots/aardvark.snap", &snapshot("notes", setup));
    project.write("tests/notes/snapshots/add_note.snap", &snapshot("notes", own));
    project.write("tests/snapshots/tidy.snap", &snapshot("notes", command));
    assert_eq!(project.succeeds("docs").stderr, "");
    for page in ["README", "add_note", "tidy"] {
        insta::assert_snapshot!(page, project.read(&format!("{REFERENCE}/{page}.md")));
    }
}

#[test]
fn check_names_what_is_stale_and_writes_nothing() {
    let project = Project::new();
    project.fails("docs --check", &["run `specsmith docs`", "add_note.md is missing"]);
    assert!(!project.has("spec/docs") && !project.has("target"));

    project.succeeds("docs");
    let tidy = format!("{REFERENCE}/tidy.md");
    project.write(&tidy, &project.read(&tidy).replace('\n', "\r\n"));
    project.succeeds("docs --check");

    project.write("spec/notes.yaml", &NOTES.replace("500", "400").replace("  tidy:", "  sweep:"));
    project.fails("docs --check", &["add_note.md differs", "tidy.md is left over"]);
    project.succeeds("docs");
    project.succeeds("docs --check");
    assert!(!project.has(&tidy) && !project.has("target/site/reference/notes/tidy.html"));
}

#[test]
fn the_project_is_found_from_a_folder_inside_it() {
    let project = Project::new();
    assert_eq!(project.run_in("spec", "docs").stdout, "../target/site/index.html\n");
    assert!(project.has("target/site/reference/notes/add_note.html"));
}

#[test]
fn any_spec_is_documented_into_a_folder() {
    let project = Project::new();
    project.write("guide/start.md", "# Start");
    project.write("pins/a.snap", &snapshot("notes", "> call index {}\n< ok\n| No notes yet.\n"));
    let command = "docs spec/notes.yaml --out out --pages guide --snapshots pins";
    project.fails(&format!("{command} --check"), &[&format!("run `specsmith {command}`")]);
    project.succeeds(command);
    project.succeeds(&format!("{command} --check"));
    assert_contains(&project.read("out/index.html"), &["Keep short notes.", "start.html"]);
    assert_contains(&project.read("out/reference/notes/index.tool.html"), &["No notes yet."]);
    assert!(project.has("out/reference/notes/add_note.md") && !project.has("spec/docs"));
}

#[test]
fn files_that_a_person_wrote_are_kept() {
    let project = Project::new();
    project.write("out/index.html", "mine");
    project.fails("docs spec/notes.yaml --out out", &["out/index.html is in the way"]);
    assert_eq!(project.read("out/index.html"), "mine");
    assert!(!project.has("out/reference"));

    project.write("site/about.html", "mine");
    project.succeeds("docs spec/notes.yaml --out site");
    assert_eq!(project.read("site/about.html"), "mine");
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let project = Project::new();
    assert_eq!(project.run_in(".", "docs spec/notes.yaml").code, Some(2));
    project.fails("docs spec/notes.yaml --out out --snapshots typo", &["typo"]);
    project.write("copy.yaml", NOTES);
    project.fails("docs spec/notes.yaml copy.yaml --out out", &["both have the name `notes`"]);
    project.write("tests/snapshots/new.snap", "---\n\n---\ntranscript 2 of notes");
    project.fails("docs", &["new.snap", "upgrade"]);
    project.write("spec/notes.yaml", "format: 1");
    project.fails("docs", &["spec/notes.yaml:"]);
    assert!(!project.has("out") && !project.has("target"));
}

#[test]
fn settings_resources_prompts_and_questions_are_in_the_reference_and_the_manifests() {
    let project = Project::new();
    project.write("spec/tracker.yaml", crate::project::TRACKER);
    let pinned = include_str!("../../../tracker/tests/tracker/snapshots/discussion.snap");
    project.write("tests/snapshots/discussion.snap", pinned);
    project.write("server.json", r#"{"env": {}, "registry": [], "gemini": []}"#);
    let set = r#"{"/env" = "{env}", "/registry" = "{settings}", "/gemini" = "{gemini_settings}"}"#;
    let list =
        format!("format = 1\n[[manifest]]\nspec = 'tracker'\nfiles = ['server.json']\nset = {set}");
    project.write("spec/manifests.toml", &list);
    project.succeeds("docs");
    project.succeeds("docs --check");

    let pages = ["README", "issue_resource", "plan_prompt", "close_issue", "find_issues"];
    let pages = pages.map(|page| project.read(&format!("spec/docs/reference/tracker/{page}.md")));
    insta::assert_snapshot!("tracker", pages.join("\n"));
    let manifest: serde_json::Value = project.read("server.json").parse().unwrap();
    assert_eq!(manifest["env"]["TRACKER_HOOK_KEY"], "${TRACKER_HOOK_KEY:-}");
    assert_eq!(manifest["registry"][0]["default"], "issues.db");
    assert_eq!(manifest["registry"][3]["isSecret"], true);
    assert_eq!(manifest["gemini"][3]["envVar"], "TRACKER_HOOK_KEY");
}

#[test]
fn a_snapshot_with_a_merge_conflict_is_an_error() {
    let project = Project::new();
    let whole = snapshot("notes", "> call index {}\n< ok\n| No notes yet.\n");
    let at_the_top = format!("<<<<<<< HEAD\n{whole}");
    for damaged in [at_the_top, whole.replace("transcript", "<<<<<<< HEAD\ntranscript")] {
        project.write("tests/snapshots/index.snap", &damaged);
        project.fails("docs", &["index.snap", "merge conflict"]);
    }
}

#[test]
fn an_example_with_a_name_that_the_spec_lacks_fails_the_check() {
    let project = Project::new();
    let check = |exchanges: &str| {
        project.write("tests/snapshots/add_note.snap", &snapshot("notes", exchanges));
        project.succeeds("docs");
        project.run_in(".", "docs --check").stderr
    };
    let old_parameter = check("> call add_note {\"body\":\"a\"}\n< ok\n| {}\n");
    assert_contains(&old_parameter, &["`add_note` uses `body`", "record its snapshot again"]);
    assert_contains(&check("> run add_note notes add a --old=1\n< ok\n| {}\n"), &["`--old`"]);
    assert_eq!(check("> run add_note notes add 'a --b' --json\n< ok\n| {}\n"), "");
    assert_eq!(check("> call add_note {\"txet\":1}\n< refused\n| txet: unknown\n"), "");
}

#[test]
fn a_pinned_help_documents_what_is_hand_written() {
    let project = Project::new();
    let helps = "> run --help notes export all --help\n< ok\n| Write a file. Any.\n|\n|   --to <A>\n\n\
                 > run --help notes store tidy --help\n< ok\n|   --quietly\n";
    project.write("tests/snapshots/help.snap", &snapshot("notes", helps));
    assert_eq!(project.succeeds("docs").stderr, "");
    let page = |name: &str| project.read(&format!("{REFERENCE}/{name}.md"));
    let row = "| [`notes export all`](export-all.command.md) | Write a file. |";
    assert_contains(&page("README"), &[row]);
    assert_contains(&page("export-all.command"), &["# `notes export all`", "--to <A>"]);
    assert_contains(&page("tidy"), &["--quietly"]);
}
