//! The local daemon's life: starting, stopping, dying, and what the commands exit with.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;

use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process};
use specsmith_daemon::{Home, Instance};
use specsmith_testing::{Client, Process, Value, json, wait_for, wait_until};

use crate::b7::{B7, refusal};

#[test]
fn the_handshake_and_server_status_start_nothing() {
    let b7 = B7::new();
    let client = b7.mcp();
    assert!(client.request("tools/list", json!({}))["result"]["tools"][0]["name"].is_string());
    let status = client.call("server_status", json!({})).ok().json();
    assert_eq!((&status["source"], &status["reachable"]), (&json!("local"), &json!(false)));
    refusal(client.call("server_status", json!({"verbose": true})), "invalid_arguments");
    assert!(!b7.state("").exists());
}

#[test]
fn ten_racing_clients_share_one_daemon_that_outlives_them() {
    let b7 = B7::new();
    let start = |n| Process::spawn(b7.command().args(["new", &format!("racer{n}")]));
    for racer in (0..10).map(start).collect::<Vec<_>>() {
        let finished = racer.finish();
        assert_eq!(finished.code, Some(0), "{finished:?}");
    }
    assert_eq!(sessions(&b7.mcp()).len(), 10);
    assert!(!b7.state("daemon.log.old").exists(), "a second daemon was started");
}

#[test]
fn the_daemon_survives_the_end_of_its_starters_process_group() {
    let b7 = B7::new();
    let mut starter = Client::stdio(b7.command().arg("mcp").process_group(0));
    starter.call("new_session", json!({})).ok();
    kill_process_group(pid(starter.process().id().into()), Signal::KILL).unwrap();
    starter.process().wait();
    assert_eq!(sessions(&b7.mcp()).len(), 1);
}

#[test]
fn the_home_and_all_in_it_are_owner_only() {
    let b7 = B7::new();
    b7.mcp().call("status", json!({})).ok();
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(&b7.state("")), 0o700);
    let socket = Home::new(b7.state("")).unwrap().socket_path();
    for file in [b7.state("token"), b7.state("daemon.log"), socket] {
        assert_eq!(mode(&file), 0o600, "{}", file.display());
    }
    let token = fs::read_to_string(b7.state("token")).unwrap();
    assert!(!fs::read_to_string(b7.state("daemon.log")).unwrap().contains(token.trim()));
}

#[test]
fn a_taken_default_port_gives_way_to_a_free_one() {
    // If this bind fails, something else has the port, which suits the test too. Nothing connects
    // to it.
    let _taken = TcpListener::bind("127.0.0.1:8787");
    let b7 = B7::new().env("B7_LISTEN", "");
    let client = b7.mcp();
    client.call("status", json!({})).ok();
    let status = client.call("server_status", json!({})).ok().json();
    let port = status["server"].as_str().unwrap().strip_prefix("127.0.0.1:");
    assert!(port.is_some_and(|port| port != "8787"), "{status}");

    // The manual's recipes send the local token to this address, so no other server may take its place.
    let b7 = b7.env("B7_SERVER", "127.0.0.1:1");
    assert_eq!(b7.run(&["address"]).stdout.trim(), status["server"]);
}

#[test]
fn a_failed_start_is_explained_and_tried_again() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let b7 = B7::new().env("B7_LISTEN", &address);
    let client = b7.mcp();
    let message = refusal(client.call("status", json!({})), "unreachable");
    assert!(message.contains(&format!("Cannot listen on {address}")), "{message}");
    drop(taken);
    wait_until("a start on the freed port", || !client.call("status", json!({})).is_error);
}

#[test]
fn a_home_that_is_a_file_gets_a_clear_error() {
    let b7 = B7::new();
    b7.home().write(".buster7", "");
    let message = refusal(b7.mcp().call("status", json!({})), "unreachable");
    assert!(message.contains("Cannot use the folder"), "{message}");
}

#[test]
fn a_long_and_relative_home_works() {
    let long = "long-name-".repeat(15);
    let b7 = B7::new().env("B7_HOME", &long);
    assert_eq!(b7.run(&["new", "deep"]).code, Some(0));
    assert_eq!(sessions(&b7.mcp()).len(), 1);
    let home = Home::new(b7.home().path().join(&long)).unwrap();
    assert!(home.token_path().exists());
    assert_eq!(b7.run(&["stop"]).code, Some(0));
    assert!(!home.socket_path().exists());
}

#[test]
fn sessions_start_from_their_callers_folder_and_environment() {
    let b7 = B7::new();
    b7.mcp().call("status", json!({})).ok();
    let folder = b7.home().write("elsewhere/file", "").with_file_name("");
    let client = Client::stdio(b7.command().arg("mcp").current_dir(folder).env("WHO", "second"));
    client.call("new_session", json!({"name": "s"})).ok();
    let text = "echo $WHO ${PWD##*/} ${SPECSMITH_DAEMON-unmarked}";
    let reply = client.call("send_input", json!({"session": "s", "text": text, "wait": "done"}));
    assert_eq!(reply.ok().json()["output"], "second elsewhere unmarked");
}

#[test]
fn stop_returns_once_the_sessions_are_gone_and_the_next_call_starts_afresh() {
    let b7 = B7::new();
    assert!(b7.run(&["stop"]).stdout.contains("was not running"));
    let client = b7.mcp();
    let shell = pid(client.call("new_session", json!({})).ok().json()["pid"].as_i64().unwrap());

    assert!(b7.run(&["stop"]).stdout.contains("has stopped"));
    assert!(test_kill_process(shell).is_err(), "the shell outlived `b7 stop`");
    assert_eq!(client.call("server_status", json!({})).ok().json()["reachable"], false);
    assert!(sessions(&client).is_empty());
}

#[test]
fn a_signal_ends_the_sessions_and_answers_the_calls_that_wait() {
    for signal in [Signal::INT, Signal::TERM] {
        let b7 = B7::new();
        let (mut daemon, _) = b7.serve(&[]);
        let client = b7.mcp();
        let session = client.call("new_session", json!({"name": "s"})).ok().json();
        let waiting = client.start("send_input", touch_and_wait());
        wait_until("the command to start", || b7.home().path().join("started").exists());

        kill_process(pid(daemon.id().into()), signal).unwrap();
        assert!(daemon.wait().success(), "{}", daemon.stderr());
        assert!(!waiting.wait().text().contains("outcome_unknown"));
        assert!(test_kill_process(pid(session["pid"].as_i64().unwrap())).is_err());
    }
}

#[test]
fn a_killed_daemon_leaves_a_write_unknown_and_is_replaced() {
    let b7 = B7::new();
    let (mut daemon, _) = b7.serve(&[]);
    let client = b7.mcp();
    client.call("new_session", json!({"name": "s"})).ok();
    let waiting = client.start("send_input", touch_and_wait());
    wait_until("the command to start", || b7.home().path().join("started").exists());
    // Leaves a second connection idle, to be found dead.
    client.call("status", json!({})).ok();

    kill_process(pid(daemon.id().into()), Signal::KILL).unwrap();
    daemon.wait();
    refusal(waiting.wait(), "outcome_unknown");
    assert_eq!(sessions(&client)[0]["state"], "running");
}

#[test]
fn a_second_serve_is_refused_and_harms_nothing() {
    let b7 = B7::new();
    let client = b7.mcp();
    client.call("new_session", json!({})).ok();
    let second = b7.run(&["serve"]);
    assert_eq!(second.code, Some(1));
    assert!(second.stderr.contains("already runs"), "{second:?}");
    assert_eq!(sessions(&b7.mcp()).len(), 1);
}

#[test]
fn a_daemon_of_another_protocol_is_named_and_can_be_stopped() {
    let b7 = B7::new();
    let home = Home::new(b7.state("")).unwrap();
    let instance = wait_for("the home", || Instance::claim(&home).unwrap());
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let socket = runtime.block_on(async { instance.listen().unwrap().into_std().unwrap() });
    socket.set_nonblocking(false).unwrap();
    let older = std::thread::spawn(move || {
        let _instance = instance;
        let greeting = json!({"name": "buster7", "version": "0.0.1"}).to_string();
        let (mut requests, mut open) = (Vec::new(), Vec::new());
        for stream in socket.incoming().map(Result::unwrap) {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let length = greeting.len();
            write!(&stream, "HTTP/1.1 200 OK\r\nContent-Length: {length}\r\n\r\n{greeting}")
                .unwrap();
            requests.push(head[0].clone());
            // A daemon that hangs up is taken to be stopping.
            open.push(stream);
            if head[0].starts_with("POST") {
                break;
            }
        }
        requests
    });

    let client = b7.mcp();
    let message = refusal(client.call("new_session", json!({})), "version_mismatch");
    assert!(message.contains("0.0.1") && message.contains("b7 stop"), "{message}");
    assert_eq!(b7.run(&["stop"]).code, Some(0));
    assert_eq!(older.join().unwrap(), ["GET /daemon HTTP/1.1", "POST /stop HTTP/1.1"]);
    client.call("status", json!({})).ok();
}

#[test]
fn commands_exit_with_0_for_success_1_for_failure_and_2_for_bad_usage() {
    let b7 = B7::new();
    for (arguments, code, words) in [
        (&["--help"][..], 0, "serve"),
        (&["mcp", "--help"], 0, "--server"),
        (&["--version"], 0, "b7 "),
        (&["completions", "bash"], 0, "_b7"),
        (&["status", "--json"], 0, r#""uptime_seconds""#),
        (&["read", "nobody"], 1, "nobody"),
        (&["serve", "--token", ""], 1, "token"),
        (&[], 2, "Usage"),
        (&["statsu"], 2, "status"),
        (&["read"], 2, "SESSION"),
        (&["ls", "--server", "no-port"], 2, "host:port"),
        (&["stop", "--server", "127.0.0.1:0"], 2, "local daemon"),
    ] {
        let finished = b7.run(arguments);
        assert_eq!(finished.code, Some(code), "{arguments:?}: {finished:?}");
        let said = if code == 0 { &finished.stdout } else { &finished.stderr };
        assert!(said.contains(words), "{arguments:?}: {finished:?}");
    }
}

fn touch_and_wait() -> Value {
    json!({"session": "s", "text": "touch started; sleep 999", "wait": "done", "timeout": "50s"})
}

fn sessions(client: &Client) -> Vec<Value> {
    client.call("list_sessions", json!({})).ok().json()["sessions"].as_array().unwrap().clone()
}

fn pid(number: i64) -> Pid {
    Pid::from_raw(number.try_into().unwrap()).unwrap()
}
