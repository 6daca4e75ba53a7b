//! Inputs that other terminal servers get wrong.

#[cfg(target_os = "linux")]
use std::process::{Command, Stdio};

use specsmith_testing::{json, wait_until};

use crate::b7::{B7, refusal};
use crate::shell::Shell;

#[test]
fn each_command_gets_its_own_output_and_exit_code() {
    let shell = Shell::bash();
    shell.check("echo A; false", 1, "A");
    shell.check("echo B", 0, "B");
    shell.check("printf 'no newline'", 0, "no newline");
    shell.check("true", 0, "");
}

#[test]
fn the_shell_keeps_its_state() {
    let shell = Shell::bash();
    shell.check("cd /usr; export X=1", 0, "");
    shell.check("pwd; echo $X", 0, "/usr\n1");
}

#[test]
fn control_c_interrupts() {
    let shell = Shell::bash();
    assert_eq!(shell.send(json!({"text": "sleep 999"}))["status"], "running");
    wait_until("sleep to start", || shell.described()["foreground"] == "sleep");
    shell.expect(json!({"keys": ["C-c"], "wait": "done"}), "done", Some(130), "");
}

#[test]
fn until_matches_the_output_and_not_the_echo() {
    let shell = Shell::bash();
    let arguments = json!({"text": "sleep 1; echo DONE; sleep 999", "until": "DONE"});
    shell.expect(arguments, "matched", None, "DONE");
}

#[test]
fn a_heredoc_arrives_exactly() {
    let shell = Shell::bash();
    shell.check("cat > made <<EOF\na\tb!\n\n  é!x\nEOF", 0, "");
    assert_eq!(shell.file("made"), "a\tb!\n\n  é!x\n");
}

#[test]
fn a_cursor_query_is_answered() {
    let shell = Shell::bash();
    shell.check(r#"stty -echo; printf '\e[6n'; read -rsdR x; stty echo; echo "${x#??}""#, 0, "2;1");
}

#[test]
fn keys_follow_the_cursor_mode() {
    let shell = Shell::bash();
    shell.reach(r#"printf '\e[?1h'; read -rsn3 -p ready x; printf %s "$x" > key"#, "ready");
    shell.expect(json!({"keys": ["Down"], "wait": "done"}), "done", Some(0), "");
    assert_eq!(shell.file("key"), "\x1bOB");
}

#[test]
fn a_long_line_arrives_whole_or_is_refused() {
    let shell = Shell::bash();
    let line = "x".repeat(5000);
    shell.check(&format!("echo {line} | wc -c | tr -d ' '"), 0, "5001");

    shell.reach("echo ready; cat > got", "ready");
    refusal(shell.call("send_input", json!({"text": line})), "input_refused");
    shell.send(json!({"text": "short", "wait": "none"}));
    shell.send(json!({"keys": ["C-d"], "wait": "done"}));
    assert_eq!(shell.file("got"), "short\n");
}

#[test]
fn long_output_keeps_its_ends_and_the_middle_can_be_reached() {
    let shell = Shell::bash();
    let reply = shell.send(json!({"text": "seq 1 50000", "wait": "done"}));
    let output = reply["output"].as_str().unwrap();
    let shown: Vec<u64> = output.lines().filter_map(|line| line.parse().ok()).collect();
    assert_eq!((shown[0], shown[shown.len() - 1]), (1, 50_000));
    assert_eq!(reply["omitted_lines"], 50_000 - shown.len());
    let first = reply["first_line"].as_u64().unwrap();
    assert_eq!(reply["last_line"], first + 49_999);
    let head = shown.iter().zip(1..).take_while(|(shown, number)| *shown == number).count() as u64;
    assert!(output.contains(&format!("from_line={} ", first + head)));

    let middle = first + 24_999;
    assert_eq!(shell.read(json!({"from_line": middle, "lines": 2})), "25000\n25001");
    let found = shell.call("search_screen", json!({"pattern": "25000"})).ok().json();
    assert_eq!(found["matches"][0]["line"], middle);
}

#[test]
fn output_is_rendered() {
    let shell = Shell::bash();
    shell.check(r"for n in 1 50 100; do printf '\r%d%%' $n; done; echo", 0, "100%");
    shell.check(r"printf '%0300d\n' 0", 0, &"0".repeat(300));
    shell.check(r"printf '\e[31mred\e[0m\n'", 0, "red");
}

#[test]
fn a_command_is_readable_after_it_exits() {
    let shell = Shell::start(B7::new(), json!({"command": "echo hi"}));
    shell.expect(json!({"wait": "done"}), "exited", Some(0), "hi");
    assert_eq!(shell.read(json!({})), "hi");
    let session = shell.described();
    assert_eq!((&session["state"], &session["exit_code"]), (&json!("exited"), &json!(0)));
    refusal(shell.call("send_input", json!({"text": "more"})), "session_exited");
}

#[test]
#[cfg(target_os = "linux")]
fn killing_leaves_no_survivor() {
    let shell = Shell::bash();
    let sleeper = "sh -c 'echo $$ >> pids; exec sleep 999'";
    shell.send(
        json!({"text": format!(": > pids; setsid {sleeper} & nohup {sleeper} &"), "wait": "done"}),
    );
    wait_until("both to start", || shell.file("pids").lines().count() == 2);
    let alive = || {
        let is_alive = |pid: &&str| {
            let mut probe = Command::new("bash");
            probe.args(["-c", "kill -0 $0", pid]).stderr(Stdio::null()).status().unwrap().success()
        };
        shell.file("pids").lines().filter(is_alive).count()
    };
    assert_eq!(alive(), 2);
    shell.client.call("kill_sessions", json!({"sessions": ["t"]})).ok();
    assert_eq!(alive(), 0);
}

#[test]
fn a_dim_suggestion_is_marked() {
    let shell = Shell::bash();
    shell.reach(r"printf '> git \e[2mstatus\e[0m\e[6D'; sleep 999", "status");
    wait_until("the cursor to move back", || {
        shell.read(json!({"styles": true})).ends_with("\n> git <cursor/><dim>status</dim>")
    });
}

#[test]
fn a_missing_folder_makes_nothing() {
    let b7 = B7::new();
    let client = b7.mcp();
    let message = refusal(client.call("new_session", json!({"cwd": "gone"})), "invalid_path");
    assert!(message.contains("/gone: it does not exist"), "{message}");
    assert_eq!(client.call("list_sessions", json!({})).ok().json(), json!({"sessions": []}));
}

#[test]
#[ignore = "needs vi"]
fn vi_edits_and_saves_in_three_calls() {
    let shell = Shell::bash();
    shell.b7.home().write("note", "world\n");
    shell.reach("vi note", "(?s)world.*~");
    shell.send(json!({"text": "ihello ", "keys": ["Escape"]}));
    let reply = shell.send(json!({"text": ":wq", "wait": "done"}));
    assert_eq!((&reply["status"], &reply["exit_code"]), (&json!("done"), &json!(0)));
    assert_eq!(shell.file("note"), "hello world\n");
}

#[test]
#[ignore = "needs less"]
fn less_searches_in_three_calls() {
    let shell = Shell::bash();
    assert!(shell.reach("seq -f 'row %g' 500 | less", "row 39").starts_with("row 1\n"));
    assert!(shell.reach("/row 321", "row 359").starts_with("row 321\n"));
    shell.expect(json!({"keys": ["q"], "wait": "done"}), "done", Some(0), "");
}

#[test]
#[ignore = "needs python3"]
fn a_python_repl_answers_without_prompt_or_echo() {
    let shell = Shell::bash();
    shell.reach("PYTHON_BASIC_REPL=1 python3 -q", ">>> $");
    shell.expect(json!({"text": "6 * 7", "until": ">>> $"}), "matched", None, "42");
    shell.check("exit(3)", 3, "");
}
