//! What a worktree has changed since its base, and whether that is merged.

use std::fs;
use std::path::Path;

use specsmith_testing::{Client, Value, json};

use crate::b7::{B7, refusal};
use crate::repository::{commit, git, shop_project, worktree};

/// These fields of the workspace on `branch`.
fn fields(client: &Client, branch: &str, names: &str) -> Value {
    let listed = client.call("list_workspaces", json!({})).ok().json();
    let found = listed["workspaces"]
        .as_array()
        .unwrap()
        .iter()
        .find(|one| one["branch"] == branch)
        .unwrap();
    assert_eq!(found["problem"], json!(null));
    names.split(' ').map(|name| found[name].clone()).collect()
}

fn save(b7: &B7, folder: &Path, file: &str, text: &str) {
    b7.home().write(folder.join(file), text);
    commit(b7, folder);
}

#[test]
fn changes_are_those_since_the_base_whether_committed_or_not() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    save(&b7, &shop, "undone", "old\n");
    let tree = worktree(&client, "fix");
    save(&b7, &shop, "theirs", "not this worktree's\n");
    save(&b7, &tree, "undone", "new\n");
    fs::remove_file(tree.join("src/main.rs")).unwrap();
    save(&b7, &tree, "README.md", "# Shop\n\nSells tea.\n");
    for (file, text) in
        [("undone", "old\n"), ("app/[id].ts", "one\ntwo"), ("app/i.ts", "\0"), ("debug.log", "")]
    {
        b7.home().write(tree.join(file), text);
    }
    assert_eq!(
        fields(&client, "fix", "base ahead behind changed merged dirty"),
        json!(["main", 2, 1, 4, false, true])
    );
    assert_eq!(fields(&client, "main", "base changed"), json!([null, 0]));

    let list = |mut arguments: Value| {
        (arguments["workspace"], arguments["changed"]) = (json!("fix"), json!(true));
        client.call("list_files", arguments).ok().json()
    };
    assert_eq!(
        list(json!({}))["files"],
        json!([
            {"path": "README.md", "size": 19, "change": "modified", "added": 1, "removed": 1},
            {"path": "app/[id].ts", "size": 7, "change": "added", "added": 2, "removed": 0},
            {"path": "app/i.ts", "size": 1, "change": "added"},
            {"path": "src/main.rs", "size": 0, "change": "deleted", "added": 0, "removed": 1},
        ])
    );
    assert_eq!(list(json!({"path": "app", "limit": 1}))["next_offset"], 1);
    assert_eq!(list(json!({"glob": "*.rs"}))["files"][0]["path"], "src/main.rs");

    let diff =
        |path| client.call("read_file", json!({"workspace": "fix", "path": path, "diff": true}));
    for (path, end) in [
        ("README.md", "-Sells things.\n+Sells tea.\n"),
        ("./app/[id].ts", "+one\n+two\n\\ No newline at end of file\n"),
        ("app/i.ts", "differ\n"),
        ("src/main.rs", "-fn main() {}\n"),
    ] {
        let text = diff(path).ok().json()["text"].take();
        assert!(text.as_str().unwrap().ends_with(end), "{text}");
    }
    assert_eq!(diff("undone").ok().json()["text"], "");
    for path in ["missing", "app", "."] {
        refusal(diff(path), "invalid_path");
    }
    refusal(diff("../../../token"), "outside_workspace");
}

#[test]
fn a_branch_is_merged_by_a_merge_a_squash_or_a_rebase_and_only_then_deleted() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    for (branch, merge) in [
        ("plain", "merge --no-edit plain"),
        ("squash", "merge --squash squash"),
        ("rebase", "cherry-pick rebase~2..rebase"),
    ] {
        let tree = worktree(&client, branch);
        commit(&b7, &shop);
        assert_eq!(fields(&client, branch, "merged"), json!([false]), "{branch} has no commit");
        save(&b7, &tree, branch, "one\n");
        save(&b7, &tree, branch, "one\ntwo\n");
        let remove = || {
            client.call(
                "remove_worktree",
                json!({"workspace": branch, "delete_branch": true, "force": true}),
            )
        };
        refusal(remove(), "branch_not_merged");

        git(&b7, &shop, merge);
        commit(&b7, &shop);
        save(&b7, &shop, branch, "rewritten since\n");
        assert_eq!(fields(&client, branch, "merged"), json!([true]), "{branch}");
        save(&b7, &tree, "later", "work\n");
        assert_eq!(fields(&client, branch, "merged"), json!([false]), "{branch} has gone on");

        git(&b7, &tree, "reset --hard HEAD~1");
        let head = git(&b7, &tree, "rev-parse HEAD");
        let removed = remove().ok().json();
        assert_eq!(
            (&removed["branch"], &removed["deleted_branch_at"]),
            (&json!(null), &json!(head))
        );
    }
    assert_eq!(git(&b7, &shop, "branch"), "* main");
}

#[test]
fn a_worktree_keeps_its_base_until_that_is_deleted() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    git(&b7, &shop, "branch release/1");
    client
        .call("new_worktree", json!({"project": "shop", "branch": "patch", "base": "release/1"}))
        .ok();
    worktree(&client, "feature");
    git(&b7, &shop, "switch -c elsewhere");
    assert_eq!(
        [fields(&client, "patch", "base"), fields(&client, "feature", "base")],
        [json!(["release/1"]), json!(["main"])]
    );
    git(&b7, &shop, "branch -D release/1");
    assert_eq!(fields(&client, "patch", "base"), json!(["elsewhere"]));
}

#[test]
fn a_review_runs_no_code_of_the_repositorys_and_shows_no_file_of_the_daemons() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    save(&b7, &shop, ".gitattributes", "* diff=own filter=own\n");
    let tree = worktree(&client, "fix");
    save(&b7, &tree, "README.md", "Committed.\n");
    save(&b7, &shop, "README.md", "Theirs.\n");
    let ran = b7.home().path().join("ran");
    for key in ["diff.own.textconv", "diff.own.command", "diff.external", "filter.own.clean"] {
        git(&b7, &shop, &format!("config {key} touch\t{};cat", ran.display()));
    }
    for path in ["README.md", "new"] {
        fs::write(tree.join(path), "Uncommitted\n").unwrap();
        client.call("read_file", json!({"workspace": "fix", "path": path, "diff": true})).ok();
    }
    client.call("list_files", json!({"workspace": "fix", "changed": true})).ok();
    assert_eq!(fields(&client, "fix", "changed"), json!([2]));
    assert!(!ran.exists());
    b7.home().command("git").current_dir(&tree).arg("diff").output().unwrap();
    assert!(ran.exists());

    git(&b7, b7.home().path(), "init");
    client.call("add_project", json!({"path": "~", "name": "home"})).ok();
    let diff =
        |path| client.call("read_file", json!({"workspace": "home", "path": path, "diff": true}));
    assert!(diff(".bashrc").ok().text().contains("+PS1"));
    refusal(diff(".buster7/token"), "invalid_path");
}
