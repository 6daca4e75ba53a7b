//! Starting and ending a fleet, and who gets in.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;

use rustix::process::{Pid, Signal, test_kill_process};
use specsmith_testing::{http_request, json, run, wait_for};

use crate::fixture::{INITECH, Project};

const ONE_AGENT: &str = "roles: [eng1]\nclaude_command: sh -c 'echo $$ > pid; exec cat'";

fn agent_process(project: &Project) -> Pid {
    wait_for("the agent's id", || {
        let written = fs::read_to_string(project.path().join("eng1/pid")).ok()?;
        Pid::from_raw(written.strip_suffix('\n')?.parse().ok()?)
    })
}

#[test]
fn every_request_without_the_token_gets_401() {
    let project = Project::new(ONE_AGENT);
    let running = project.serve();
    let almost = format!("Bearer {}", &running.token[1..]);
    for path in ["/mcp", "/", "/mcp/x", "/.well-known/oauth-protected-resource"] {
        for method in ["GET", "POST", "DELETE", "OPTIONS"] {
            for headers in [&[][..], &[("Authorization", almost.as_str())]] {
                let url = running.url.replace("/mcp", path);
                assert_eq!(http_request(method, &url, headers, "").status, 401, "{method} {path}");
            }
        }
    }
    assert_eq!(running.mcp().call("initech_status", json!({})).json()[0]["name"], "eng1");
}

#[test]
fn a_generated_token_is_new_at_each_start_and_never_logged() {
    let project = Project::new(ONE_AGENT);
    let tokens = [(); 2].map(|()| {
        let mut running = project.serve();
        let token = running.token.clone();
        assert!(token.len() == 64 && token.bytes().all(|byte| byte.is_ascii_hexdigit()));
        assert_eq!(running.banner, format!("MCP: {} (token: {}...)", running.url, &token[..8]));
        running.mcp().call("initech_status", json!({})).ok();
        running.end(Signal::TERM);
        assert_eq!(running.process.next_line(), None);
        assert!(!running.process.stderr().contains(&token[..8]));
        token
    });
    assert_ne!(tokens[0], tokens[1]);
}

#[test]
fn the_environments_token_wins_unless_it_is_empty() {
    let project = Project::new(&format!("{ONE_AGENT}\nmcp_token: from-the-file"));
    for (given, token, shown) in [("", "from-the-file", "fro"), ("abc\n", "abc", "")] {
        let mut command = project.command();
        command.env("INITECH_MCP_TOKEN", given);
        let running = project.serve_with(command);
        assert_eq!(running.token, token);
        assert!(running.banner.ends_with(&format!("(token: {shown}...)")), "{}", running.banner);
        running.mcp().call("initech_status", json!({})).ok();
    }
}

#[test]
fn a_port_in_use_is_refused_before_any_agent_runs() {
    let holder = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = holder.local_addr().unwrap().port();
    let project = Project::exactly(&format!("{ONE_AGENT}\nmcp_bind: 127.0.0.1\nmcp_port: {port}"));
    let refused = project.run(&["serve"]);
    assert_eq!(refused.code, Some(1));
    assert!(refused.stderr.contains(&format!("{port}: the port is in use")), "{}", refused.stderr);
    assert!(!project.path().join("eng1").exists());
}

#[test]
fn a_second_instance_is_refused_and_the_first_goes_on() {
    let project = Project::new(ONE_AGENT);
    let _running = project.serve();
    let second = project.run(&["serve"]);
    assert!(second.code == Some(1) && second.stderr.contains("already runs"), "{}", second.stderr);
    assert_eq!(project.run(&["status"]).code, Some(0));
}

#[test]
fn a_signal_ends_the_fleet_and_its_agents() {
    for signal in [Signal::INT, Signal::TERM, Signal::QUIT] {
        let project = Project::new(ONE_AGENT);
        let mut running = project.serve();
        let agent = agent_process(&project);
        assert_eq!(running.end(signal), Some(0));
        assert!(test_kill_process(agent).is_err());
        assert!(!project.path().join(".initech/daemon.sock").exists());
    }
}

#[test]
fn a_crash_leaves_nothing_in_the_way_of_the_next_start() {
    let project = Project::new(ONE_AGENT);
    project.serve().end(Signal::KILL);
    project.serve().mcp().call("initech_status", json!({})).ok();
}

#[test]
fn commands_work_without_a_port_and_down_returns_once_all_has_ended() {
    let project = Project::exactly(ONE_AGENT);
    let mut running = project.serve();
    assert!(running.banner.starts_with("MCP: off"));
    assert!(project.run(&["mcp"]).stderr.contains("mcp_port"));
    let agent = agent_process(&project);

    project.configure("roles: [broken");
    assert!(project.run(&["status"]).stdout.contains("eng1"));
    assert_eq!(project.run(&["down"]).code, Some(0));
    assert!(test_kill_process(agent).is_err());
    assert_eq!(running.wait(), Some(0));
}

#[test]
fn an_agent_reaches_its_fleet_from_anywhere_however_long_the_path() {
    for folder in [".".to_owned(), "x".repeat(120)] {
        let project = Project::exactly("");
        let agent = format!("[sh, -c, 'cd / && \"$0\" bead ini-7; exec cat', {INITECH:?}]");
        let yaml = format!("roles: [eng1]\nclaude_command: {agent}");
        let config = project.home.write(project.path().join(folder).join("initech.yaml"), yaml);
        let in_folder = || {
            let mut command = project.command();
            command.current_dir(config.parent().unwrap());
            command
        };
        let _running = project.serve_with(in_folder());
        wait_for("the bead", || run(in_folder().arg("status")).stdout.find("ini-7"));
    }
}

#[test]
fn a_stale_socket_variable_is_named() {
    let project = Project::exactly(ONE_AGENT);
    let refused = run(project.command().env("INITECH_SOCKET", "gone.sock").arg("status"));
    assert!(refused.stderr.contains("gone.sock, which INITECH_SOCKET names"), "{}", refused.stderr);
}

#[test]
fn mcp_prints_commands_on_lines_of_their_own() {
    let project = Project::new(ONE_AGENT);
    let running = project.serve();
    let shown = project.run(&["mcp"]).stdout;
    assert!(shown.starts_with(&format!("URL:     {}\nToken:   {}\n", running.url, running.token)));
    for start in ["claude mcp add ", "curl "] {
        let line = shown.lines().find(|line| line.starts_with(start)).expect(&shown);
        assert!(line.contains(&running.token) && line.contains("http://localhost:"), "{line}");
    }
}

#[test]
fn state_is_private_and_out_of_git() {
    let project = Project::new(ONE_AGENT);
    let _running = project.serve();
    for name in [".initech", ".initech/daemon.sock"] {
        assert_eq!(fs::metadata(project.path().join(name)).unwrap().mode() & 0o077, 0, "{name}");
    }
    let git =
        |words: &[&str]| run(project.home.command("git").arg("-C").arg("project").args(words));
    git(&["init"]);
    let untracked = git(&["status", "--porcelain"]).stdout;
    assert!(untracked.contains("initech.yaml") && !untracked.contains(".initech"), "{untracked}");
}

#[test]
fn the_tui_without_a_terminal_points_to_serve() {
    let project = Project::exactly(ONE_AGENT);
    let refused = project.run(&[]);
    assert!(refused.code == Some(1) && refused.stderr.contains("`initech serve`"));
    assert!(!project.path().join("eng1").exists());
}
