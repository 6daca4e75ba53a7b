//! Agents with a worktree and a branch each.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use specsmith_testing::{Client, Scenario, Value, json, pin, run, wait_for};

use crate::fixture::{Project, SPEC};
use crate::shell_agents::status;

const FLEET: &str = "roles: [eng, qa]\nworktrees: true\nclaude_command: [cat]\n";

#[track_caller]
fn git(project: &Project, folder: &Path, arguments: &[&str]) -> String {
    let mut command = project.home.command("git");
    command.args(["-c", "user.name=Test", "-c", "user.email=test@example.com", "-C"]).arg(folder);
    let finished = run(command.args(arguments));
    assert_eq!(finished.code, Some(0), "{}", finished.stderr);
    finished.stdout
}

/// Makes the project a repository with one commit, on `main`.
pub fn commit_project(project: &Project) {
    project.home.write("project/file", "one\n");
    project.home.write("project/web/page", "page\n");
    git(project, &project.path(), &["init", "--initial-branch=main"]);
    git(project, &project.path(), &["add", "file", "web"]);
    git(project, &project.path(), &["commit", "-m", "One"]);
}

fn repository(yaml: &str) -> Project {
    let project = Project::new(yaml);
    commit_project(&project);
    project
}

/// Waits for a field of the status to have `value`. On a loaded machine, the status can lag behind
/// git.
fn await_field(client: &Client, agent: &str, field: &str, value: Value) -> Value {
    wait_for(field, || Some(status(client, agent)).filter(|status| status[field] == value))
}

fn folder(client: &Client, agent: &str) -> PathBuf {
    status(client, agent)["worktree"].as_str().unwrap().into()
}

fn script(project: &Project, path: &str, text: &str) -> PathBuf {
    let path = project.home.write(path, format!("#!/bin/sh\n{text}"));
    fs::set_permissions(&path, Permissions::from_mode(0o755)).unwrap();
    path
}

#[test]
fn init_turns_worktrees_on_only_in_a_repository() {
    let project = Project::exactly("");
    let written = || {
        fs::remove_file(project.config_path()).unwrap();
        project.run(&["init"]);
        fs::read_to_string(project.config_path()).unwrap()
    };
    assert!(!written().contains("\nworktrees: true"));
    project.configure(FLEET);
    assert!(project.run(&["serve"]).stderr.contains("is not in a git repository"));
    commit_project(&project);
    assert!(written().contains("\nworktrees: true"));
}

#[test]
fn status_and_diff_show_an_agents_own_work() {
    let project = repository(&format!("{FLEET}role_overrides: {{qa: {{worktrees: false}}}}"));
    let running = project.serve();
    let (client, mut scenario) = (running.mcp(), Scenario::new(SPEC));
    let eng = folder(&client, "eng");
    assert!(!eng.starts_with(project.path()));
    let mut diff = |arguments: &[&str]| {
        let mut command = project.command();
        command.arg("diff").args(arguments);
        scenario.run("diff", command)
    };
    diff(&["eng"]).ok();
    fs::write(eng.join("file"), "two\n").unwrap();
    git(&project, &eng, &["commit", "-am", "Two"]);
    fs::write(eng.join("web/new"), "new\n").unwrap();
    let seen = await_field(&client, "eng", "changed", json!(2));
    assert_eq!((&seen["branch"], &seen["ahead"]), (&json!("initech/eng"), &json!(1)));
    diff(&["eng"]).ok();
    diff(&["eng", "--path", "web"]).ok();
    diff(&["qa"]).refused();
    pin!("diff", scenario);

    fs::write(eng.join("big"), "line\n".repeat(20_000)).unwrap();
    git(&project, &eng, &["init", "inner"]);
    let peeked = client.call("initech_peek", json!({"agent": "eng", "diff": true})).ok();
    let text = peeked.text();
    assert!(text.starts_with("[Cut to fit: it leaves out 1 file (big)."), "{text}");
    assert!(text.contains("-one\n+two\n") && text.contains("show: \"inner/\""), "{text}");
    assert_eq!(fs::read_to_string(project.path().join("file")).unwrap(), "one\n");
    git(&project, &project.path(), &["merge", "initech/eng"]);
    await_field(&client, "eng", "merged", json!(true));
}

#[test]
fn work_outlasts_a_restart_a_removal_and_the_fleet() {
    let project = repository(FLEET);
    let running = project.serve();
    let client = running.mcp();
    let (eng, qa) = (folder(&client, "eng"), folder(&client, "qa"));
    git(&project, &eng, &["switch", "-c", "feature"]);
    fs::write(eng.join("draft"), "unsaved").unwrap();
    git(&project, &qa, &["commit", "--allow-empty", "-m", "Kept"]);
    client.call("initech_restart", json!({"agent": "eng"})).ok();
    client.call("initech_remove", json!({"agent": "eng"})).ok();
    client.call("initech_add", json!({"role": "qa"})).ok();
    await_field(&client, "qa2", "branch", json!("initech/qa2"));
    drop(running);
    fs::remove_dir_all(&qa).unwrap();

    let running = project.serve();
    let client = running.mcp();
    await_field(&client, "eng", "branch", json!("feature"));
    await_field(&client, "qa", "ahead", json!(1));
    assert_eq!(fs::read_to_string(eng.join("draft")).unwrap(), "unsaved");
    assert_eq!(git(&project, &project.path(), &["status", "--porcelain"]), "?? initech.yaml\n");
}

#[test]
fn two_projects_in_one_repository_share_no_worktree() {
    let yaml =
        "roles: [eng]\nworktrees: true\nclaude_command: [sh, -c, 'pwd >>~/starts; exec cat']";
    let project = Project::exactly(yaml);
    commit_project(&project);
    project.home.write("project/web/initech.yaml", yaml);
    let _first = project.serve();
    crate::shell_agents::await_lines(&project, "../starts", 1);
    let mut command = project.command();
    command.current_dir(project.path().join("web"));
    let _second = project.serve_with(command);
    let starts = crate::shell_agents::await_lines(&project, "../starts", 2);
    assert!(starts[1].ends_with("/eng/web"), "{starts:?}");
    let branch = |start: &String| git(&project, start.as_ref(), &["branch", "--show-current"]);
    assert_eq!([branch(&starts[0]), branch(&starts[1])], ["initech/eng\n", "initech/eng-2\n"]);
}

#[test]
fn an_agent_waits_for_the_first_commit() {
    let project = Project::new(FLEET);
    git(&project, &project.path(), &["init", "--initial-branch=main"]);
    let running = project.serve();
    let client = running.mcp();
    assert!(status(&client, "eng")["problem"].as_str().unwrap().contains("has no commit yet"));
    commit_project(&project);
    client.call("initech_start", json!({"agent": "eng"})).ok();
}

#[test]
fn reading_runs_none_of_the_repositorys_code() {
    let project = repository(FLEET);
    let running = project.serve();
    let client = running.mcp();
    let (eng, spy) = (folder(&client, "eng"), script(&project, "spy", "touch ~/ran; cat"));
    for key in ["core.fsmonitor", "filter.spy.clean", "diff.external", "diff.spy.textconv"] {
        git(&project, &eng, &["config", key, spy.to_str().unwrap()]);
    }
    fs::write(eng.join(".gitattributes"), "* filter=spy diff=spy\n").unwrap();
    fs::write(eng.join("file"), "two\n").unwrap();
    await_field(&client, "eng", "changed", json!(2));
    assert!(project.run(&["diff", "eng"]).stdout.contains("+two"));
    assert!(!project.home.path().join("ran").exists());
}

#[test]
fn a_status_does_not_wait_for_git_and_says_that_its_counts_are_old() {
    let project = repository(FLEET);
    let slow = "while [ -e ~/hold ]; do sleep 0.05; done; PATH=${PATH#*:}; exec git \"$@\"";
    let bin = script(&project, "bin/git", slow).with_file_name("");
    let mut command = project.command();
    command.env("PATH", format!("{}:{}", bin.display(), std::env::var("PATH").unwrap()));
    let running = project.serve_with(command);
    let client = running.mcp();
    await_field(&client, "eng", "changed", json!(0));
    let hold = project.home.write("hold", "");
    let seen = status(&client, "eng");
    assert!(seen["worktree_problem"].as_str().unwrap().contains("counts are from"), "{seen}");
    fs::write(Path::new(seen["worktree"].as_str().unwrap()).join("new"), "").unwrap();
    fs::remove_file(hold).unwrap();
    await_field(&client, "eng", "changed", json!(1));
}
