//! Real git worktrees: what is made, what is kept, and what is never run.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use specsmith_testing::json;

use crate::b7::{B7, refusal};
use crate::repository::{commit, git, shop, shop_project, worktree};

#[test]
fn a_bad_cwd_branch_or_base_makes_nothing() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    for branch in ["--force", "a b", "-b", "../up", "HEAD", "@", "@{-1}", "a\0b", "x.lock", "main"]
    {
        let arguments = json!({"project": "shop", "branch": branch});
        refusal(client.call("new_worktree", arguments), "invalid_branch");
    }
    for base in ["--orphan", "nowhere", "main\0"] {
        let arguments = json!({"project": "shop", "branch": "new", "base": base});
        refusal(client.call("new_worktree", arguments), "invalid_branch");
    }
    let lost = json!({"workspace": "shop", "cwd": "missing"});
    refusal(client.call("new_session", lost), "invalid_path");
    client.call("add_project", json!({"path": "shop/src"})).ok();
    let plain = json!({"project": "src", "branch": "new"});
    refusal(client.call("new_worktree", plain), "not_a_repository");

    assert_eq!(git(&b7, &shop, "branch"), "* main");
    assert!(!b7.state("worktrees").exists());
    assert_eq!(client.call("list_sessions", json!({})).ok().json()["sessions"], json!([]));
}

#[test]
fn a_worktree_takes_a_local_branch_a_remote_one_or_a_base() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    let first = git(&b7, &shop, "rev-parse HEAD");
    git(&b7, &shop, "branch a/b");
    git(&b7, &shop, "remote add origin .");
    git(&b7, &shop, "update-ref refs/remotes/origin/theirs HEAD");
    git(&b7, &shop, "update-ref refs/remotes/origin/both HEAD");
    commit(&b7, &shop);
    git(&b7, &shop, "tag theirs");
    git(&b7, &shop, "remote add team/fork .");
    git(&b7, &shop, "update-ref refs/remotes/team/fork/both HEAD");
    let unclear = client.call("new_worktree", json!({"project": "shop", "branch": "both"}));
    assert!(refusal(unclear, "invalid_branch").contains("fork/both"));
    git(&b7, &shop, "config checkout.defaultRemote origin");
    for (branch, base) in [("a/b", None), ("theirs", None), ("both", None), ("a-b", Some("main~1"))]
    {
        let arguments = json!({"project": "shop", "branch": branch, "base": base});
        let made = client.call("new_worktree", arguments).ok().json();
        assert_eq!(made["branch"], branch);
        assert_eq!(git(&b7, made["path"].as_str().unwrap().as_ref(), "rev-parse HEAD"), first);
    }
    assert_eq!(git(&b7, &shop, "config branch.theirs.remote"), "origin");
}

#[test]
fn a_broken_configuration_is_not_blamed_on_the_branch() {
    let b7 = B7::new();
    let (client, _) = shop_project(&b7);
    b7.home().write(".gitconfig", "[\n");
    let made = client.call("new_worktree", json!({"project": "shop", "branch": "fix"}));
    assert!(refusal(made, "git_failed").contains(".gitconfig"));
}

#[test]
fn a_worktree_stays_while_it_holds_work_or_a_session() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    let path = worktree(&client, "fix");
    let remove = || client.call("remove_worktree", json!({"workspace": path}));
    git(&b7, &shop, "config status.showUntrackedFiles no");
    fs::write(path.join("notes.txt"), "to do").unwrap();
    assert!(refusal(remove(), "worktree_dirty").contains("notes.txt"));

    git(&b7, &path, "switch --detach");
    commit(&b7, &path);
    assert!(refusal(remove(), "worktree_dirty").contains("commits on no branch"));

    git(&b7, &path, "switch -c saved");
    let session = client.call("new_session", json!({"name": "s", "cwd": path.join("src")})).ok();
    let listed = client.call("list_workspaces", json!({})).ok().json();
    assert_eq!(session.json()["workspace"], listed["workspaces"][1]["id"]);
    assert!(refusal(remove(), "worktree_in_use").contains("(s)"));
    client.call("kill_sessions", json!({"sessions": ["s"]})).ok();

    git(&b7, &path, "worktree add target/inner");
    assert!(refusal(remove(), "worktree_in_use").contains("another workspace"));
    fs::remove_dir_all(path.join("target")).unwrap();
    client.call("remove_worktree", json!({"workspace": path.join("target/inner")})).ok();

    remove().ok();
    assert!(!path.exists());
    assert_eq!(git(&b7, &shop, "show saved:notes.txt"), "to do");
}

#[test]
fn a_worktree_stays_while_it_holds_work_that_git_status_does_not_show() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    commit(&b7, &shop);
    let path = worktree(&client, "fix");
    let remove = || client.call("remove_worktree", json!({"workspace": path}));
    let original = fs::read(path.join("README.md")).unwrap();
    for flag in ["skip-worktree", "assume-unchanged"] {
        git(&b7, &path, &format!("update-index --{flag} README.md"));
        fs::write(path.join("README.md"), "mine").unwrap();
        assert!(refusal(remove(), "worktree_dirty").contains("hides (README.md)"));
        git(&b7, &path, &format!("update-index --no-{flag} README.md"));
    }
    let mut rebase = b7.home().command("git");
    rebase.current_dir(&path).args(["rebase", "--autostash", "--exec=false", "HEAD~1"]);
    assert!(!rebase.output().unwrap().status.success());
    assert!(refusal(remove(), "worktree_dirty").contains("unfinished rebase"));
    git(&b7, &path, "rebase --abort");
    fs::write(path.join("né.txt"), "").unwrap();
    assert!(refusal(remove(), "worktree_dirty").contains("(README.md, né.txt)"));

    fs::write(path.join("README.md"), original).unwrap();
    git(&b7, &path, "update-index --skip-worktree README.md");
    fs::rename(path.join("né.txt"), path.join("né.log")).unwrap();
    b7.home().write(path.join("target/debug/shop"), "");
    assert_eq!(remove().ok().json()["ignored_files"], "né.log, target/");
}

#[test]
fn work_in_a_submodule_is_shown_and_kept() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    let path = worktree(&client, "fix");
    let add = format!("-c protocol.file.allow=always submodule add {} part", shop.display());
    git(&b7, &path, &add);
    commit(&b7, &path);
    let dirty =
        || client.call("list_workspaces", json!({})).ok().json()["workspaces"][1]["dirty"].take();
    assert_eq!(dirty(), false);
    fs::write(path.join("part/README.md"), "edited").unwrap();
    assert_eq!(dirty(), true);

    commit(&b7, &path.join("part"));
    commit(&b7, &path);
    assert_eq!(dirty(), false);
    let removed = client.call("remove_worktree", json!({"workspace": path}));
    assert!(refusal(removed, "worktree_dirty").contains("submodules"));
}

#[test]
fn a_worktree_stays_while_an_unused_submodules_folder_holds_files() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    let add = format!("-c protocol.file.allow=always submodule add {} part", shop.display());
    git(&b7, &shop, &add);
    commit(&b7, &shop);
    let path = worktree(&client, "fix");
    let remove = || client.call("remove_worktree", json!({"workspace": path}));
    fs::write(path.join("part/notes.txt"), "to do").unwrap();
    assert!(refusal(remove(), "worktree_dirty").contains("(part)"));
    fs::remove_file(path.join("part/notes.txt")).unwrap();
    remove().ok();
}

#[test]
fn a_worktree_that_git_half_deleted_is_said_to_be_forgotten() {
    let b7 = B7::new();
    let (client, _) = shop_project(&b7);
    let path = worktree(&client, "fix");
    // Git cannot delete a path that is longer than the system's limit, even as root.
    let deep = format!("{}/", "d".repeat(200)).repeat(3);
    for _ in 0..8 {
        fs::create_dir_all(path.join("deep")).unwrap();
        fs::create_dir_all(path.join("outer").join(&deep)).unwrap();
        fs::rename(path.join("deep"), path.join("outer").join(&deep).join("inner")).unwrap();
        fs::rename(path.join("outer"), path.join("deep")).unwrap();
    }
    let removed = client.call("remove_worktree", json!({"workspace": path, "force": true}));
    let told = refusal(removed, "git_failed");
    assert!(told.contains("Delete the rest by hand") && !told.contains("try again"), "{told}");
    assert!(path.exists());
}

#[test]
fn a_bare_repository_is_clean_and_a_broken_worktree_is_not_reported_as_clean() {
    let b7 = B7::new();
    shop(&b7);
    git(&b7, b7.home().path(), "clone --bare shop bare/.git");
    let client = b7.mcp();
    client.call("add_project", json!({"path": "bare", "name": "shop"})).ok();
    fs::remove_file(worktree(&client, "main").join(".git")).unwrap();
    let listed = &client.call("list_workspaces", json!({})).ok().json()["workspaces"];
    assert_eq!(
        (&listed[0]["dirty"], &listed[1]["dirty"]),
        (&json!(false), &json!(null)),
        "{listed}"
    );
}

#[test]
fn listing_runs_no_fsmonitor_filter_or_hook() {
    let b7 = B7::new();
    let shop = shop(&b7);
    let inner = b7.home().write("shop/inner/.gitattributes", "* filter=inner\n");
    let inner = inner.parent().unwrap();
    git(&b7, inner, "init");
    commit(&b7, inner);
    b7.home().write("shop/.gitattributes", "*.md filter=a=b\n*.rs filter=long\n");
    commit(&b7, &shop);

    let log = b7.home().path().join("ran");
    let recorder = |name: &str| {
        let script = format!("#!/bin/sh\necho {name} >> '{}'\nexit 1\n", log.display());
        let file = b7.home().write(format!("shop/.git/hooks/{name}"), script);
        fs::set_permissions(&file, fs::Permissions::from_mode(0o755)).unwrap();
        file.display().to_string()
    };
    recorder("post-index-change");
    git(&b7, &shop, &format!("config core.fsmonitor {}", recorder("monitor")));
    git(&b7, &shop, &format!("config filter.a=b.clean {}", recorder("clean")));
    git(&b7, &shop, &format!("config filter.long.process {}", recorder("process")));
    git(&b7, inner, &format!("config filter.inner.clean {}", recorder("submodule")));
    // With the same size and another time, git has to compare the contents.
    for file in ["README.md", "src/main.rs", "inner/.gitattributes"] {
        let file = fs::File::options().write(true).open(shop.join(file)).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
    }

    let client = b7.mcp();
    client.call("add_project", json!({"path": "shop"})).ok();
    client.call("list_files", json!({"workspace": "shop"})).ok();
    let listed = client.call("list_workspaces", json!({})).ok().json();
    assert_eq!(listed["workspaces"][0]["dirty"], false, "{listed}");
    assert!(!log.exists(), "{:?}", fs::read_to_string(&log));

    // A plain `git status` does run them, so the check above can fail.
    b7.home().command("git").current_dir(&shop).arg("status").output().unwrap();
    let ran = fs::read_to_string(log).unwrap();
    assert!(["monitor", "clean", "process"].iter().all(|name| ran.contains(name)), "{ran}");
}

#[test]
fn listing_runs_no_filter_at_the_end_of_a_long_configuration() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    b7.home().write("shop/.gitattributes", "*.md filter=late\n");
    commit(&b7, &shop);
    // Git prints a section's name with each of its keys, which comes to 5 MB.
    let padding = format!("[padding \"{}\"]\n{}", "x".repeat(1000), "key\n".repeat(5000));
    b7.home().write(".gitconfig", padding + "[filter \"late\"]\nclean = touch ../ran && cat\n");
    let readme = fs::File::options().write(true).open(shop.join("README.md")).unwrap();
    readme.set_modified(std::time::UNIX_EPOCH).unwrap();

    let listed = client.call("list_workspaces", json!({})).ok().json();
    assert_eq!(listed["workspaces"][0]["dirty"], false, "{listed}");
    let ran = b7.home().path().join("ran");
    assert!(!ran.exists());
    git(&b7, &shop, "status");
    assert!(ran.exists());
}

#[test]
fn a_project_whose_worktrees_git_cannot_list_is_asked_nothing_more() {
    let b7 = B7::new();
    shop(&b7);
    let script = "#!/bin/sh\necho $3 >> \"$0.log\"\necho $3 is broken >&2\nexit 128\n";
    let broken = b7.home().write("bin/git", script);
    fs::set_permissions(&broken, fs::Permissions::from_mode(0o755)).unwrap();
    let b7 = b7.env("PATH", broken.parent().unwrap());
    let client = b7.mcp();
    client.call("add_project", json!({"path": "shop"})).ok();
    let main = &client.call("list_workspaces", json!({})).ok().json()["workspaces"][0];
    assert_eq!(fs::read_to_string(broken.with_extension("log")).unwrap(), "worktree\n");
    assert_eq!(main["dirty"], json!(null));
    assert!(main["problem"].as_str().unwrap().contains("worktree is broken"), "{main}");
}

#[test]
fn the_daemons_git_variables_do_not_reach_git() {
    let b7 = B7::new();
    shop(&b7);
    let b7 = b7.env("GIT_DIR", "elsewhere").env("GIT_INDEX_FILE", "nothing");
    let client = b7.mcp();
    client.call("add_project", json!({"path": "shop"})).ok();
    let main = &client.call("list_workspaces", json!({})).ok().json()["workspaces"][0];
    assert_eq!((&main["branch"], &main["dirty"]), (&json!("main"), &json!(false)));
}
