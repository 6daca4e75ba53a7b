//! Agents outlive their daemon, through a crash, a reload and an upgrade, until they are stopped.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use specsmith_testing::{Process, json, run, wait_until};

use crate::fixture::{Project, is_running};
use crate::shell_agents::{self, READER, await_lines, await_text, send};

/// Agents that run [`READER`], and note their process id and `$ORIGIN` at each start.
fn project(roles: &[&str]) -> Project {
    shell_agents::project(roles, &format!("echo $$ >>pids; echo $ORIGIN >>origins; {READER}"))
}

fn pids(project: &Project, agent: &str) -> Vec<String> {
    await_lines(project, &format!("{agent}/pids"), 1)
}

#[test]
fn a_command_after_a_crash_finds_the_fleet_as_it_was() {
    let project = project(&["eng", "stopped", "removed", "mortal"]);
    let mut command = project.command();
    command.env("ORIGIN", "the fleet");
    let mut running = project.serve_with(command);
    let client = running.mcp();
    send(&client, "eng", "before");
    await_text(&client, "eng", "got before");
    for words in [["add", "eng"], ["stop", "stopped"], ["remove", "removed"]] {
        project.ok(&words);
    }
    send(&client, "eng2", "work");
    shell_agents::await_activity(&client, "eng2", "running");
    let mortal = pids(&project, "mortal").remove(0);
    running.end(Signal::KILL);

    project.home.write("project/eng2/done", "");
    kill_process(Pid::from_raw(mortal.parse().unwrap()).unwrap(), Signal::KILL).unwrap();
    let mut stranger = project.command();
    stranger.env("ORIGIN", "a command").env("INITECH_MCP_TOKEN", "another-fleets-token");
    assert!(run(stranger.args(["peek", "eng"])).stdout.contains("got before"));
    project.ok(&["wait", "eng2"]);
    wait_until("the exit", || project.status("mortal")["problem"] == "ended by signal 9");
    assert_eq!(project.status("stopped")["problem"], "stopped");
    assert!(project.status("removed").is_null());

    // The generated token still works, and nothing was started a second time.
    send(&running.mcp(), "eng", "after");
    assert_eq!(await_lines(&project, "eng/got", 2), ["before", "after"]);
    assert_eq!((pids(&project, "eng").len(), pids(&project, "eng2").len()), (1, 1));
    project.ok(&["restart", "eng"]);
    assert_eq!(await_lines(&project, "eng/origins", 2), ["the fleet", "the fleet"]);

    project.ok(&["down"]);
    assert_ne!(project.serve().token, running.token);
    assert!(project.run(&["status"]).stderr.contains("No fleet runs"));
}

#[test]
fn a_draft_in_a_shell_is_still_protected_after_a_crash() {
    let project = project(&["eng"]);
    let mut running = project.serve();
    await_text(&running.mcp(), "eng", "is ready");
    project.ok(&["send", "eng", "half", "--enter=false"]);
    running.end(Signal::KILL);
    assert!(project.ok(&["send", "eng", "whole"]).starts_with("Queued"));
    project.ok(&["send", "eng", "", "--keys", "enter"]);
    assert_eq!(await_lines(&project, "eng/got", 2), ["half", "whole"]);
}

#[test]
fn a_reload_keeps_the_process_the_agents_and_a_wait_and_reads_the_config_again() {
    let project = project(&["eng", "dropped"]);
    let mut running = project.serve();
    let client = running.mcp();
    send(&client, "eng", "work");
    shell_agents::await_activity(&client, "eng", "running");
    let mut waiting = Process::spawn(project.command().args(["wait", "eng"]));

    let yaml = fs::read_to_string(project.config_path()).unwrap();
    project.configure("roles: [broken");
    let refused = project.run(&["reload"]);
    assert!(refused.code == Some(1) && refused.stderr.contains("cannot be used"), "{refused:?}");
    project.configure(yaml.replace("dropped", "new"));
    for _ in 0..3 {
        assert!(project.ok(&["reload"]).starts_with("Reloaded."));
    }
    assert!(!waiting.has_exited(), "{}", waiting.stderr());
    project.home.write("project/eng/done", "");
    assert_eq!(waiting.finish().code, Some(0));

    let status = running.mcp().call("initech_status", json!({})).ok().json();
    let names: Vec<_> = status.as_array().unwrap().iter().map(|it| it["name"].clone()).collect();
    assert_eq!(names, ["eng", "new", "dropped"]);
    let all = ["eng", "new", "dropped"].map(|agent| pids(&project, agent)).concat();
    assert!(all.len() == 3 && all.iter().all(|pid| is_running(pid)), "{all:?}");
    assert_eq!(running.end(Signal::TERM), Some(0));
    assert!(!all.iter().any(|pid| is_running(pid)));
}

#[test]
#[cfg(target_os = "linux")]
fn a_newer_command_replaces_an_older_daemon_and_older_commands_work_on() {
    let project = project(&["eng"]);
    // Only a daemon in the background is replaced without being asked.
    project.serve().end(Signal::KILL);
    project.ok(&["status"]);
    let daemon = project.daemon().as_raw_pid();
    let newer = project.home.path().join("initech");
    let version = env!("CARGO_PKG_VERSION").replace('.', r"\.");
    let next = format!("9{}", &env!("CARGO_PKG_VERSION")[1..]);
    let patch = format!(r#"LC_ALL=C sed 's/{version}/{next}/g' "$0" >"$1" && chmod +x "$1""#);
    let patched =
        run(project.home.command("sh").args(["-c", &patch, crate::fixture::INITECH]).arg(&newer));
    assert_eq!(patched.code, Some(0), "{patched:?}");
    let program = || fs::read_link(format!("/proc/{daemon}/exe")).unwrap();

    let sent =
        run(project.home.command(&newer).current_dir(project.path()).args(["send", "eng", "new"]));
    assert!(sent.stdout.starts_with("Delivered"), "{sent:?}");
    assert_eq!(program(), newer);
    project.ok(&["send", "eng", "old"]);
    assert_eq!(program(), newer);
    assert_eq!(await_lines(&project, "eng/got", 2), ["new", "old"]);
    assert_eq!(pids(&project, "eng").len(), 1);
}

#[test]
fn down_ends_the_agents_of_a_dead_daemon_whatever_the_config_says() {
    let project = project(&["eng"]);
    let mut running = project.serve();
    let agent = pids(&project, "eng").remove(0);
    running.end(Signal::KILL);
    assert!(project.run(&["serve", "--fresh"]).stderr.contains("already runs"));
    project.configure("roles: [broken");
    assert!(project.run(&["status"]).stderr.contains("cannot be used") && is_running(&agent));
    assert_eq!(project.ok(&["down"]), "Every agent has stopped.\n");
    assert!(!is_running(&agent));
    assert!(project.run(&["down"]).stderr.contains("No fleet runs"));
}

#[test]
fn deleting_the_state_folder_ends_the_agents_with_or_without_a_daemon() {
    for has_daemon in [true, false] {
        let project = project(&["eng"]);
        let mut running = project.serve();
        let agent = pids(&project, "eng").remove(0);
        if !has_daemon {
            running.end(Signal::KILL);
        }
        fs::remove_dir_all(project.path().join(".initech")).unwrap();
        wait_until("the agent's end", || !is_running(&agent));
        running.wait();
        assert!(!project.path().join(".initech").exists());
    }
}

#[test]
fn a_read_only_server_stays_so_through_a_reload_and_a_crash() {
    let project = project(&["eng"]);
    let mut command = project.command();
    command.args(["serve", "--read-only"]);
    let running = project.serve_with(command);
    let tools = || running.mcp().request("tools/list", json!({})).to_string();
    let offered = tools();
    assert!(
        offered.contains("\"initech_peek\"") && !offered.contains("\"initech_stop\""),
        "{offered}"
    );
    project.ok(&["reload"]);
    assert_eq!(tools(), offered);
    project.kill_daemon();
    project.ok(&["send", "eng", "The socket keeps every tool."]);
    assert_eq!(tools(), offered);
}

#[test]
fn an_agents_command_can_start_the_daemon_which_then_outlives_that_agent() {
    let script = format!(
        "echo $$ >>pids; until [ -e go ]; do sleep 0.05; done; '{}' add qa >added; exec cat",
        crate::fixture::INITECH
    );
    let project = shell_agents::project(&["eng"], &script);
    project.serve().end(Signal::KILL);
    project.home.write("project/eng/go", "");
    assert_eq!(await_lines(&project, "eng/added", 1), ["Added qa."]);
    let qa = pids(&project, "qa").remove(0);
    // The new agent's keeper is now an orphan among the processes of the first agent.
    project.kill_daemon();
    project.ok(&["stop", "eng"]);
    assert!(is_running(&qa) && project.status("qa")["alive"] == true);
}

#[test]
fn serve_outlives_its_terminal() {
    let project = project(&["eng"]);
    let running = project.serve();
    kill_process(Pid::from_raw(running.process.id().cast_signed()).unwrap(), Signal::HUP).unwrap();
    send(&running.mcp(), "eng", "still there");
    assert_eq!(await_lines(&project, "eng/got", 1), ["still there"]);
}

#[test]
fn after_a_reboot_a_command_says_what_became_of_the_fleet() {
    let project = project(&["eng"]);
    project.reboot(project.serve());
    let refused = project.run(&["status"]).stderr;
    assert!(refused.contains("No fleet runs") && refused.contains("as by a reboot"), "{refused}");
}
