use specsmith_testing::{Finished, Home, Value, run};

use crate::{assert_contains, tracker};

#[track_caller]
fn succeeds(home: &Home, words: &str) -> Finished {
    let finished = run(tracker(home).args(words.split(' ')));
    assert_eq!(finished.code, Some(0), "{finished:#?}");
    finished
}

#[test]
fn rich_types_have_flags() {
    let home = Home::new();
    let json = |words| succeeds(&home, words).stdout.parse::<Value>().unwrap();
    assert_eq!(json("open A -p 1 --due 2030-01-02")["priority"], 1);
    assert_eq!(json("edit 1 --assignee a@example.com")["due"], "2030-01-02");
    let cleared = json("edit 1 --clear-due");
    assert_eq!((cleared.get("due"), &cleared["assignee"]), (None, &"a@example.com".into()));
    assert_eq!(
        run(tracker(&home).args(["edit", "1", "--clear-due", "--due", "2030-01-02"])).code,
        Some(2)
    );
    json("open B");
    assert_eq!(json("find -n 1 --order -id")[0]["title"], "B");
    assert_eq!(json(r#"find --page-size 1 --where {"is":"about","text":"a"}"#)[0]["title"], "A");
}

#[test]
fn bytes_go_from_a_file_and_come_back_unchanged() {
    let home = Home::new();
    let bytes: Vec<u8> = (0..=255).collect();
    home.write("all.bin", &bytes);
    succeeds(&home, "open A");
    let uri = succeeds(&home, "attach 1 @all.bin").stdout;
    let key = uri.trim().trim_matches('"').rsplit('/').next().unwrap();
    assert_eq!(
        tracker(&home).args(["resource", "attachment", key]).output().unwrap().stdout,
        bytes
    );
    assert_contains(
        run(tracker(&home).args(["attach", "1", "@absent"])).stderr,
        "Cannot read @absent",
    );
}

#[test]
fn resources_and_prompts_are_commands() {
    let home = Home::new();
    succeeds(&home, "open Leak");
    assert_contains(succeeds(&home, "resource conventions").stdout, "# Conventions");
    assert_contains(succeeds(&home, "resource issue 1").stdout, r#""title":"Leak""#);
    assert_contains(succeeds(&home, "prompt plan 1 --depth thorough").stdout, "step by step");
}
