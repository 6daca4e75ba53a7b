use std::fs;

use specsmith_testing::wait_until;

use super::{ALT_DOWN, ALT_RIGHT, ESCAPE, open, shells};
use crate::fixture::Project;

#[test]
fn keys_go_to_the_focused_agent_whose_terminal_fits_its_pane() {
    let project = Project::exactly(&shells(&["a", "b", "c", "d"]));
    let pty = open(&project, 101, 31);
    let ask = |keys: &str, answer: &str| {
        pty.send(format!("{keys}echo $INITECH_AGENT is $(stty size)\r"));
        pty.wait_for_text(answer);
    };
    ask("", "a is 14 50");
    ask(ALT_RIGHT, "b is 14 50");
    ask(ALT_DOWN, "d is 14 50");
    ask("\x1b[<0;5;20M\x1b[<0;5;20m", "c is 14 50");
    ask("\x1bz", "c is 29 101");
    assert!(!pty.screen().contains("<a>"));
    ask("`grid 4x1\r", "c is 29 24");
    pty.resize(83, 21);
    wait_until("narrower panes", || pty.screen().chars().position(|c| c == '│') == Some(20));
    ask("\x1b1", "a is 19 20");
}

#[test]
fn a_paste_the_mouse_and_a_doubled_backtick_reach_the_program() {
    let project = Project::exactly(&shells(&["a", "b"]));
    let pty = open(&project, 161, 24);
    pty.wait_for_text("<b>");
    pty.send("\x1b2stty raw; printf '\\e[?2004h\\e[?1000h\\e[?1006hready%s' :; cat >read\r");
    pty.wait_for_text("ready:");
    pty.send("\x1b1\x1b[<0;90;9M\x1b[<0;90;9m");
    pty.send("``\x1b[200~a `b`\x1b[201~\x1b[<0;84;4M\x1bb");
    let expected = "`\x1b[200~a `b`\x1b[201~\x1b[<0;3;3M\x1bb";
    let read = || fs::read_to_string(project.path().join("b/read")).unwrap_or_default();
    wait_until("the input to arrive", || read().len() >= expected.len());
    assert_eq!(read(), expected);
}

#[test]
fn twenty_agents_are_paged_in_a_small_window() {
    let names: Vec<_> = (1..=20).map(|number| format!("e{number}")).collect();
    let project = Project::exactly(&shells(&names.iter().map(String::as_str).collect::<Vec<_>>()));
    let pty = open(&project, 80, 24);
    pty.wait_for_text("page 1/5");
    pty.send(format!("{ALT_DOWN}{ALT_DOWN}"));
    pty.wait_for_text("page 2/5");
    pty.wait_for_text("▸e5");
    pty.resize(200, 50);
    wait_until("every prompt", || names.iter().all(|it| pty.screen().contains(&format!("<{it}>"))));
}

#[test]
fn scrolled_back_text_stands_still_under_new_output() {
    let project = Project::exactly(&shells(&["eng"]));
    let pty = open(&project, 80, 12);
    pty.send("seq -f n%g. 100\r");
    pty.wait_for_text("n100.\n<eng>");
    pty.send("\x1b[5~");
    assert_eq!(pty.wait_for_text("9 rows back").lines().nth(1), Some("n83."));

    project.run(&["send", "eng", "seq -f m%g. 30"]);
    wait_until("more output", || project.run(&["peek", "eng"]).stdout.contains("m30.\n<eng>"));
    pty.send("\x1b[<64;5;5M");
    assert_eq!(pty.wait_for_text("43 rows back").lines().nth(1), Some("n80."));
    pty.send(ESCAPE);
    pty.wait_for_text("m30.");
}

#[test]
fn a_title_shows_the_bead_as_text() {
    let project = Project::exactly(&shells(&["eng"]));
    let pty = open(&project, 80, 24);
    project.run(&["bead", "ini-7\u{202e}x", "--agent", "eng"]);
    pty.wait_for_text("ini-7\\u{202e}x");
}

#[test]
fn a_dead_agent_says_why_and_enter_starts_it() {
    let yaml =
        shells(&["eng"]).replace("[eng]", "[eng, lost]") + "  lost: {command: [no-such-cli]}";
    let project = Project::exactly(&yaml);
    let pty = open(&project, 160, 24);
    pty.wait_for_text("no-such-cli");
    pty.wait_for_text("`start lost starts it again.");
    pty.send("seq -f n%g. 50; exit 3\r");
    pty.wait_for_text("Enter starts it again.");
    pty.wait_for_text("exited with code 3");
    pty.wait_for_text("n50.");
    pty.send("\r");
    pty.wait_for_text("Started eng.");
    pty.wait_for_text("<eng>");
}

#[test]
fn an_agent_that_reads_nothing_or_floods_holds_up_no_other() {
    let project = Project::exactly(&shells(&["deaf", "loud", "eng"]));
    let pty = open(&project, 120, 40);
    pty.send("stty raw -echo; echo deaf$((1 + 1)); sleep 600\r");
    pty.wait_for_text("deaf2");
    pty.send(format!("\x1b[200~{}\x1b[201~", "x".repeat(200_000)));
    pty.send("\x1b2timeout 20 yes\r\x1b3echo $((6 * 7))!\r");
    assert!(!pty.wait_for_text("42!").contains("did not take"));
    pty.send("\x1b2\x03");
    pty.wait_for_text("deaf did not take all that you typed");
}

#[test]
fn a_waiting_agent_out_of_view_is_named_and_rings_once() {
    let yaml = shells(&["eng", "qa"]) + "    agent_type: claude-code\n";
    let project = Project::exactly(&yaml);
    let pty = open(&project, 60, 12);
    let bells = || pty.output().iter().filter(|&&byte| byte == 7).count();
    let in_queries = bells();
    pty.send("\x1b2printf '\\e]7501;state=blocked:app=claude-code\\e\\\\'\r\x1b1");
    pty.wait_for_text("page 1/2  qa waiting (Alt+w)");
    project.run(&["send", "qa", "hello"]);
    pty.send("\x1bw");
    pty.wait_for_text("▸qa  ▲ waiting  1 queued");
    assert_eq!(bells(), in_queries + 1);
}
