use specsmith_testing::wait_until;

use super::{open, shells};
use crate::fixture::Project;

#[test]
fn the_command_line_ignores_what_is_typed_or_pasted_past_its_end() {
    let project = Project::exactly(&shells(&["eng"]));
    let pty = open(&project, 300, 10);
    let room = 200 - "focus ".len();
    pty.send(format!("`focus {}\r", "é".repeat(room + 1)));
    pty.wait_for_text(&format!("No agent is called \"{}\".", "é".repeat(room)));
    pty.send(format!("`focus \x1b[200~{}\x1b[201~\r", "x".repeat(100_000)));
    pty.wait_for_text(&format!("No agent is called \"{}\".", "x".repeat(room)));
}

#[test]
fn keys_past_a_full_queue_are_not_sent_and_other_panes_take_theirs() {
    let project = Project::exactly(&shells(&["deaf", "eng"]));
    let pty = open(&project, 120, 20);
    pty.send("stty raw -echo; echo deaf$((1 + 1)); sleep 600\r");
    pty.wait_for_text("deaf2");
    pty.send(format!("\x1b[200~{}\x1b[201~", "x".repeat(200_000)));
    // A write that times out empties the queue, so no fixed number of keys is sure to fill it.
    let (keys, mut sent) = ([b'x'; 8192], 0);
    wait_until("the notice", || {
        pty.send(keys);
        sent += keys.len();
        pty.screen().contains("deaf is not reading, so that was not sent.")
    });
    assert!(sent > 65_536, "{sent}");
    pty.send("\x1b2echo $((6 * 7))!\r");
    pty.wait_for_text("42!");
}

#[test]
fn a_burst_of_keys_arrives_whole_without_a_further_key() {
    let project = Project::exactly(&shells(&["eng"]));
    let pty = open(&project, 120, 20);
    pty.send("stty raw -echo; echo ready$((1 + 1)); echo got$(head -c 3000 | wc -c); sleep 600\r");
    pty.wait_for_text("ready2");
    pty.send([b'x'; 3000]);
    pty.wait_for_text("got3000");
}
