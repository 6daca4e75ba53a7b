//! Making and removing a worktree loses nothing, and leaves nothing half done.

use std::fs;
use std::path::Path;
use std::time::UNIX_EPOCH;

use specsmith_testing::{json, wait_until};

use crate::b7::{B7, refusal};
use crate::repository::{commit, git, shop_project, worktree};

#[test]
fn ignored_files_and_repositories_are_kept_until_they_expire() {
    let b7 = B7::new();
    let (client, _) = shop_project(&b7);
    let expired = b7.home().write(b7.state("kept/until-2020-01-01/shop-old/.env"), "");
    let waiting = b7.home().write(b7.state("kept/until-2999-01-01/shop-old/.env"), "");
    let mut folders = Vec::new();
    for force in [false, true] {
        let path = worktree(&client, "fix");
        b7.home().write(path.join("src/debug.log"), "the only copy");
        b7.home().write(path.join("target/tool/notes"), "not pushed");
        git(&b7, &path.join("target/tool"), "init");
        commit(&b7, &path.join("target/tool"));
        let removed =
            client.call("remove_worktree", json!({"workspace": path, "force": force})).ok().json();
        let kept = Path::new(removed["kept_in"].as_str().unwrap()).to_owned();
        assert!(!path.exists());
        assert_eq!(fs::read_to_string(kept.join("src/debug.log")).unwrap(), "the only copy");
        assert_eq!(git(&b7, &kept.join("target/tool"), "show HEAD:notes"), "not pushed");
        assert!(
            kept.parent()
                .unwrap()
                .ends_with(format!("until-{}", removed["kept_until"].as_str().unwrap()))
        );
        folders.push(kept);
    }
    wait_until("the expired files to go", || !expired.exists());
    assert!(waiting.exists() && folders[0] != folders[1] && folders[0].exists());
}

#[test]
fn a_worktree_that_git_will_not_remove_still_has_its_ignored_files() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    let path = worktree(&client, "fix");
    let log = b7.home().write(path.join("debug.log"), "mine");
    let remove = || client.call("remove_worktree", json!({"workspace": path, "force": true}));
    git(&b7, &shop, "worktree lock fix");
    assert!(refusal(remove(), "git_failed").contains("git worktree unlock"));
    git(&b7, &shop, "worktree unlock fix");
    fs::remove_file(path.join(".git")).unwrap();
    refusal(remove(), "git_failed");
    assert!(log.exists() && path.join("src/main.rs").exists());
}

#[test]
fn a_refusal_names_both_work_and_sessions_and_only_a_removal_ends_them() {
    let b7 = B7::new();
    let (client, _) = shop_project(&b7);
    let path = worktree(&client, "fix");
    let notes = b7.home().write(path.join("notes.txt"), "to do");
    client.call("new_session", json!({"name": "server", "workspace": path})).ok();
    let remove = |kill: bool| {
        client.call("remove_worktree", json!({"workspace": path, "kill_sessions": kill}))
    };
    let sessions = || client.call("list_sessions", json!({})).ok().json()["sessions"].take();
    let told = refusal(remove(false), "worktree_dirty");
    assert!(told.contains("(notes.txt)") && told.contains("(server)"), "{told}");
    refusal(remove(true), "worktree_dirty");
    assert_eq!(sessions()[0]["name"], "server");
    fs::remove_file(notes).unwrap();
    remove(true).ok();
    assert_eq!(sessions(), json!([]));
}

#[test]
fn a_failed_checkout_deletes_only_a_branch_that_it_made() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    b7.home().write("shop/.gitattributes", "*.md filter=vault\n");
    commit(&b7, &shop);
    for arguments in [
        "branch mine",
        "remote add origin .",
        "update-ref refs/remotes/origin/theirs HEAD",
        "config filter.vault.smudge false",
        "config filter.vault.required true",
    ] {
        git(&b7, &shop, arguments);
    }
    for branch in ["new", "theirs", "mine"] {
        refusal(
            client.call("new_worktree", json!({"project": "shop", "branch": branch})),
            "git_failed",
        );
    }
    assert_eq!(git(&b7, &shop, "branch --format=%(refname:short)"), "main\nmine");
    assert!(!git(&b7, &shop, "config --local --list").contains("theirs"));
}

#[test]
fn a_worktree_whose_folder_is_gone_blocks_nothing() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    let path = worktree(&client, "fix");
    fs::remove_dir_all(&path).unwrap();
    let read = client.call("read_file", json!({"workspace": path, "path": "README.md"}));
    assert!(refusal(read, "invalid_path").contains("its folder is gone"));
    assert_eq!(worktree(&client, "fix"), path);

    // A locked one may be on a disk that is not mounted, so git keeps its record.
    git(&b7, &shop, "worktree lock fix");
    fs::remove_dir_all(&path).unwrap();
    assert!(worktree(&client, "fix").join("README.md").exists());
    assert!(git(&b7, &shop, "worktree list").contains("locked"));
}

#[test]
fn a_filtered_file_is_dirty_only_once_it_is_edited() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    for direction in ["clean", "smudge"] {
        git(&b7, &shop, &format!("config filter.swap.{direction} tr\tab\tba"));
    }
    b7.home().write("shop/.gitattributes", "secret* filter=swap\n");
    b7.home().write("shop/secret [1]", "abba");
    commit(&b7, &shop);
    let made = client.call("new_worktree", json!({"project": "shop", "branch": "fix"})).ok().json();
    assert_eq!(made["dirty"], false);
    fs::write(Path::new(made["path"].as_str().unwrap()).join("secret [1]"), "bbbb").unwrap();
    assert_eq!(
        client.call("list_workspaces", json!({})).ok().json()["workspaces"][1]["dirty"],
        true
    );
}

#[test]
#[ignore = "needs git-lfs"]
fn a_touched_lfs_file_is_clean_and_an_edited_one_is_not() {
    let b7 = B7::new();
    let (client, shop) = shop_project(&b7);
    git(&b7, &shop, "lfs install --local");
    git(&b7, &shop, "lfs track *.bin");
    b7.home().write("shop/logo.bin", [1; 5000]);
    commit(&b7, &shop);
    let logo = worktree(&client, "fix").join("logo.bin");
    let dirty =
        || client.call("list_workspaces", json!({})).ok().json()["workspaces"][1]["dirty"].take();
    assert_eq!(dirty(), false);
    fs::File::options().write(true).open(&logo).unwrap().set_modified(UNIX_EPOCH).unwrap();
    assert_eq!(dirty(), false);
    fs::write(logo, [2; 5000]).unwrap();
    assert_eq!(dirty(), true);
}
