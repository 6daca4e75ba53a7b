//! A pane behaves as the person's own terminal does.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use specsmith_testing::{Pty, wait_until};

use super::{ESCAPE, open, shells, wait_until_gone};
use crate::fixture::Project;
use crate::shell_agents::await_lines;

fn written(pty: &Pty) -> String {
    String::from_utf8_lossy(&pty.output()).into_owned()
}

/// Everything that has been put on the clipboard, once there are `count` copies.
fn copies(pty: &Pty, count: usize) -> Vec<String> {
    let all = || -> Vec<String> {
        let decode = |text| String::from_utf8(STANDARD.decode(text).unwrap()).unwrap();
        let written = written(pty);
        let requests = written.split("\x1b]52;c;").skip(1);
        requests.filter_map(|rest| Some(decode(rest.split_once('\x07')?.0.to_owned()))).collect()
    };
    wait_until("a copy", || all().len() >= count);
    all()
}

#[test]
fn only_the_focused_agent_can_copy() {
    let project = Project::exactly(&shells(&["a", "b"]));
    let pty = open(&project, 161, 24);
    let copy = |text: &str| format!("printf '\\e]52;c;{}\\a'", STANDARD.encode(text));
    pty.wait_for_text("<b>");
    project.run(&["send", "b", &format!("{}; echo $((6 * 7))!", copy("unfocused"))]);
    pty.wait_for_text("42!");
    pty.send(format!("\x1b2{}\r", copy("focused")));
    assert_eq!(copies(&pty, 1), ["focused"]);
}

#[test]
fn a_drag_copies_within_one_pane_and_joins_wrapped_rows() {
    let project = Project::exactly(&shells(&["a", "b"]));
    let pty = open(&project, 81, 8);
    pty.wait_for_text("<b>");
    pty.send("`grid 2x1\rclear; printf '%050d\\n世界 two\\n' 7\r");
    pty.wait_for_text("\n世界 two");
    wait_until_gone(&pty, "printf");
    pty.send("\x1b[<0;1;2M\x1b[<32;70;4M\x1b[<0;70;4m");
    assert_eq!(copies(&pty, 1), [format!("{:050}\n世界 two", 7)]);

    // Above the pane, each move scrolls back a row.
    pty.send("clear; seq -f n%g 20\r");
    pty.wait_for_text("n20");
    wait_until("the prompt", || pty.screen().lines().nth(6).unwrap().starts_with("<a>"));
    pty.send("\x1b[<0;3;3M\x1b[<32;2;1M\x1b[<32;1;1M\x1b[<0;1;1m");
    assert_eq!(copies(&pty, 2)[1], "n14\nn15\nn16\nn17");
}

#[test]
fn links_are_passed_on_whole() {
    let project = Project::exactly(&shells(&["a"]));
    let pty = open(&project, 40, 12);
    let zeros = "0".repeat(50);
    pty.send("printf '\\e]8;;file:///%s\\adocs\\e]8;;\\a http://%s/%050d.\\n' notes host 0\r");
    for (target, text) in [("file:///notes", "d"), (&format!("http://host/{zeros}"), "0")] {
        wait_until(target, || written(&pty).contains(&format!(";{target}\x1b\\{text}")));
    }
    pty.wait_for_text("docs http://host/000");
}

#[test]
fn agents_are_told_the_colours_of_the_window() {
    let ask = r#"stty -echo; printf '\e]11;?\a'; read -rd $'\a' it; echo "${it:5}" >told"#;
    let command = serde_json::json!(["bash", "-c", ask]);
    let project = Project::exactly(&format!("roles: [a]\nclaude_command: {command}"));
    // initech waits only a second for the terminal's colours, so send the answer before it starts.
    let mut initech = project.home.command("bash");
    let script = "stty raw -echo; echo ready; until read -t 0; do sleep 0.01; done; exec $0";
    initech.current_dir(project.path()).args(["-c", script, crate::fixture::INITECH]);
    let pty = Pty::spawn(&mut initech, 80, 24);
    pty.wait_for_text("ready");
    pty.send("\x1b]10;rgb:0000/0000/0000\x07\x1b]11;rgb:fdfd/f6f6/e3e3\x07\x1b[?62c");
    assert_eq!(await_lines(&project, "a/told", 1), ["rgb:fdfd/f6f6/e3e3"]);
}

#[test]
fn modified_keys_are_asked_for_and_a_shell_gets_a_plain_enter() {
    let project = Project::exactly(&shells(&["a"]));
    let mut pty = open(&project, 80, 24);
    assert!(written(&pty).contains("\x1b[>5u"));
    pty.send("junk\x1b[117;5uecho $((6 * 7))!\x1b[13;2u");
    pty.wait_for_text("42!");
    pty.send("\x1b[113;3uy");
    assert!(pty.wait().success());
    wait_until("the keyboard to be restored", || written(&pty).contains("\x1b[<1u"));
}

#[test]
fn the_scrollback_can_be_searched() {
    let project = Project::exactly(&shells(&["a"]));
    let pty = open(&project, 80, 12);
    pty.send("seq -f Line%g. 300\r");
    pty.wait_for_text("Line300.\n<a>");
    pty.send("\x1b/line");
    pty.wait_for_text("301/301");
    pty.send("7");
    assert!(pty.wait_for_text("11/11").contains("Line79."));
    pty.send("\x1b[B");
    assert!(pty.wait_for_text(" 1/11").contains("Line7."));
    pty.send("x");
    pty.wait_for_text("no match");
    pty.send(ESCAPE);
    pty.wait_for_text("back to the end");
}

#[test]
fn a_backtick_in_a_draft_is_text() {
    let project = Project::exactly(&shells(&["a"]));
    let pty = open(&project, 80, 24);
    pty.send("echo `expr 6 + 36`!\r`help\r");
    pty.wait_for_text("Open the command line");
    pty.send("qecho half\x1bxzoom\r");
    pty.wait_for_text("zoomed");
    pty.wait_for_text("42!");
}

#[test]
fn keys_can_be_rebound_and_unbound() {
    let keys = "keys: {commands: Ctrl+G, zoom: [f2, alt+q], focus-right: none}\n";
    let project = Project::exactly(&(shells(&["a", "b"]) + keys));
    let pty = open(&project, 161, 24);
    pty.wait_for_text("Ctrl+g commands");
    pty.send("stty raw; echo ready$?; head -c 9 >read; echo >>read\r");
    pty.wait_for_text("ready0");
    pty.send("`\x1bz\x1b[1;3C");
    assert_eq!(await_lines(&project, "a/read", 1), ["`\x1bz\x1b[1;3C"]);
    pty.send("\x1bq");
    pty.wait_for_text("zoomed");
    pty.send("\x07help\r");
    pty.wait_for_text("F2, Alt+q");
}
