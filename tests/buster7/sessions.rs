//! How sessions start, and how replies that would pass 32 KB are cut.

use specsmith_testing::json;

use crate::b7::{B7, refusal};
use crate::shell::{REPLY_LIMIT, Shell};

#[test]
fn a_session_starts_from_its_callers_folder_and_environment() {
    let b7 = B7::new().env("MINE", "kept").env("PAGER", "less").env("CLAUDECODE", "1");
    b7.home().write("deep/marker", "");
    let shell = Shell::start(b7, json!({"cwd": "deep", "env": {"GIT_PAGER": "more"}}));
    let id = shell.described()["id"].as_str().unwrap().to_owned();
    let variables = "echo * $MINE $PAGER $GIT_PAGER ${CLAUDECODE-unset} $B7_SESSION";
    shell.check(variables, 0, &format!("marker kept cat more unset {id}"));
}

#[test]
fn racing_for_a_name_makes_one_session() {
    let b7 = B7::new();
    let client = b7.mcp();
    let calls: Vec<_> =
        (0..5).map(|_| client.start("new_session", json!({"name": "one"}))).collect();
    assert_eq!(calls.into_iter().map(|call| call.wait()).filter(|made| !made.is_error).count(), 1);
}

#[test]
fn unusable_arguments_are_refused() {
    let shell = Shell::bash();
    for (arguments, code) in [
        (json!({"name": "a\u{1b}b"}), "invalid_arguments"),
        (json!({"env": {"A=B": "c"}}), "invalid_arguments"),
        (json!({"cwd": "~/.bashrc"}), "invalid_path"),
        (json!({"env": {"SHELL": "/no/such/shell"}}), "terminal_failed"),
    ] {
        refusal(shell.client.call("new_session", arguments), code);
    }
    refusal(shell.call("send_input", json!({"text": "echo x", "keys": ["Nope"]})), "invalid_key");
    shell.check("echo y", 0, "y");
}

#[test]
fn a_line_longer_than_a_reply_can_be_read_in_parts() {
    let shell = Shell::bash();
    let reply =
        shell.send(json!({"text": r#"printf '"%.0s' {1..20000}; echo end"#, "wait": "done"}));
    let output = reply["output"].as_str().unwrap();
    assert!(output.contains("[12252 characters omitted; read_screen with from_line=2 offset=3875"));
    assert!(output.ends_with("\"end"));

    let first = shell.read(json!({"from_line": 2, "lines": 1}));
    let (start, note) = first.split_once('\n').unwrap();
    assert!(note.ends_with(&format!("from_line=2 offset={}]", start.len())), "{note}");
    let rest = shell.read(json!({"from_line": 2, "lines": 1, "offset": start.len()}));
    assert_eq!(format!("{start}{rest}"), "\"".repeat(20_000) + "end");
}

#[test]
fn a_truncated_scrollback_says_where_to_continue() {
    let shell = Shell::bash();
    shell.send(json!({"text": "seq 2 20000", "wait": "done"}));

    let forward = shell.read(json!({"from_line": 2}));
    let [note, last, ..] = forward.lines().rev().collect::<Vec<_>>()[..] else { panic!() };
    let next = last.parse::<u64>().unwrap() + 1;
    assert_eq!(note, format!("[cut at 32 KB: go on with from_line={next}]"));

    let backward = shell.read(json!({"lines": 1_000_000}));
    let [note, first, ..] = backward.lines().collect::<Vec<_>>()[..] else { panic!() };
    let before = first.parse::<u64>().unwrap() - 1;
    assert!(note.contains(&format!("lines 1 to {before} are left out")), "{note}");

    let search = json!({"pattern": "1", "limit": 1000, "context": 20});
    assert_eq!(shell.call("search_screen", search).ok().json()["truncated"], true);
}

#[test]
fn output_that_outgrows_the_scrollback_is_still_counted() {
    let shell = Shell::bash();
    let reply = shell.send(json!({"text": "seq 1 300000", "wait": "done", "timeout": "50s"}));
    let lines = reply["output"].as_str().unwrap().lines();
    assert_eq!(
        reply["omitted_lines"],
        300_000 - lines.filter(|line| !line.starts_with('[')).count()
    );
}

#[test]
fn a_large_screen_and_a_long_list_are_cut() {
    let b7 = B7::new();
    let client = b7.mcp();
    let command = format!("printf '%060000d' 0 # {}", "x".repeat(3000));
    let start =
        |_| client.start("new_session", json!({"command": command, "cols": 500, "rows": 200}));
    for made in (0..20).map(start).collect::<Vec<_>>() {
        assert!(made.wait().ok().text().len() <= REPLY_LIMIT);
    }
    client.call("send_input", json!({"session": "term-1", "wait": "done"})).ok();
    let screen = client.call("read_screen", json!({"session": "term-1"})).ok();
    assert!(screen.text().starts_with("[cut to fit") && screen.text().len() <= REPLY_LIMIT);

    let page = client.call("list_sessions", json!({})).ok();
    assert!(page.text().len() <= REPLY_LIMIT);
    let rest = client.call("list_sessions", json!({"offset": page.json()["next_offset"]})).ok();
    let count = |page: specsmith_testing::Value| page["sessions"].as_array().unwrap().len();
    assert_eq!(count(page.json()) + count(rest.json()), 20);
}
