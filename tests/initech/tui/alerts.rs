//! The person is told what happens out of their sight, and asked before work is cut short.

use specsmith_testing::wait_until;

use super::{open, shells, wait_until_gone};
use crate::fixture::Project;

fn report(state: &str) -> String {
    format!("printf '\\e]7501;state={state}\\e\\\\'")
}

#[test]
fn what_happens_unseen_is_marked_named_and_notified_until_it_is_seen() {
    let names = ["eng", "qa", "ops", "docs", "spare"];
    let project = Project::exactly(&(shells(&names) + "notify: true"));
    let pty = open(&project, 120, 24);
    pty.send("`grid 1x1\r");
    pty.wait_for_text("page 1/5");
    project.run(&["stop", "spare"]);
    project.run(&["send", "eng", &report("done")]);
    project.run(&["send", "qa", &report("done")]);
    project.run(&["send", "ops", &report("error:msg=NTI5")]);
    project.run(&["send", "docs", "exit 3"]);
    pty.wait_for_text("docs died (Alt+w)  ops failed  qa done");
    let written = String::from_utf8_lossy(&pty.output()).into_owned();
    let raised = written.split("\x1b]9;initech: ").skip(1);
    let mut raised: Vec<_> = raised.filter_map(|rest| rest.split('\x1b').next()).collect();
    raised.sort_unstable();
    let failure = "ops stopped: its last turn failed: 529";
    assert_eq!(raised, ["docs died: exited with code 3", failure, "qa has finished"]);

    pty.send("`grid 2x2\r");
    pty.wait_for_text("qa  ✓ done");
    for title in ["▸docs  × dead", "▸ops  ! failed", "▸qa  ○ idle"] {
        pty.send("\x1bw");
        pty.wait_for_text(title);
    }
    pty.send("\x1bw");
    pty.wait_for_text("No agent needs you.");

    // When the window itself loses the focus, its focused pane also counts as unseen.
    pty.send("\x1b[O\x1bz");
    pty.wait_for_text("zoomed");
    project.run(&["send", "qa", &format!("{}; {}", report("working"), report("done"))]);
    pty.wait_for_text("qa done");
    pty.send("\x1b[I");
    wait_until_gone(&pty, "qa done");
}

#[test]
fn remove_asks_before_it_ends_a_working_agent() {
    let project = Project::exactly(&shells(&["eng"]));
    let pty = open(&project, 100, 24);
    pty.send(format!("{}\r", report("working")));
    wait_until("a report", || pty.screen().matches("<eng>").count() == 2);
    pty.wait_for_text("running");
    pty.send("`remove\r");
    pty.wait_for_text("eng is still working. Remove it?");
    pty.send("necho $((6 * 7))!\r");
    pty.wait_for_text("42!");
    pty.send("`remove\ry");
    pty.wait_for_text("Removed eng.");
}
