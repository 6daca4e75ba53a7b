//! Sessions through a killed daemon, a restart, an upgrade and a reboot.

use std::fs;
use std::time::SystemTime;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use specsmith_daemon::{Home, Instance};
use specsmith_testing::{Value, json, wait_until};

use crate::attach::attach;
use crate::b7::{B7, refusal};
use crate::shell::Shell;

const WAIT_FOR_GO: &str = "until [ -e go ]; do sleep 0.02; done";

/// The process that listens on the daemon's socket.
fn daemon(b7: &B7) -> Pid {
    let socket = Home::new(b7.state("")).unwrap().socket_path();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap();
    let stream = runtime.block_on(tokio::net::UnixStream::connect(socket)).unwrap();
    Pid::from_raw(stream.peer_cred().unwrap().pid().unwrap()).unwrap()
}

fn kill_daemon(b7: &B7) {
    kill_process(daemon(b7), Signal::KILL).unwrap();
    wait_until("the daemon's end", || !is_daemon_running(b7));
}

fn is_daemon_running(b7: &B7) -> bool {
    Instance::is_running(&Home::new(b7.state("")).unwrap()).unwrap()
}

fn pid(number: &Value) -> Pid {
    Pid::from_raw(number.as_i64().unwrap().try_into().unwrap()).unwrap()
}

fn keeper(shell: &Shell) -> Pid {
    let reply = shell.send(json!({"text": "echo $PPID", "wait": "done"}));
    Pid::from_raw(reply["output"].as_str().unwrap().parse().unwrap()).unwrap()
}

fn wait_for_file(shell: &Shell, name: &str) {
    wait_until(name, || shell.b7.home().path().join(name).exists());
}

#[test]
fn a_command_ends_while_no_daemon_runs_and_each_line_is_given_once() {
    let shell = Shell::bash();
    shell.client.call("new_session", json!({"name": "brief", "command": "echo bye; exit 5"})).ok();
    shell.check("kept=yes", 0, "");
    let command = format!("echo before; {WAIT_FOR_GO}; seq 3; touch ended; (exit 7)");
    assert_eq!(shell.reach(&command, "before"), "before");
    let mut described = shell.described();
    kill_daemon(&shell.b7);
    shell.b7.home().write("go", "");
    wait_for_file(&shell, "ended");

    shell.expect(json!({"wait": "done"}), "done", Some(7), "1\n2\n3");
    shell.check("echo $kept", 0, "yes");
    let listed = shell.client.call("list_sessions", json!({})).ok().json()["sessions"].take();
    for field in ["id", "name", "pid", "command", "made_by", "created_at"] {
        assert_eq!(listed[0][field], described[field].take(), "{field}");
    }
    assert_eq!((&listed[1]["name"], &listed[1]["exit_code"]), (&json!("brief"), &json!(5)));
}

#[test]
fn a_command_that_a_killed_daemon_left_unsent_never_runs() {
    let shell = Shell::bash();
    kill_daemon(&shell.b7);
    let folders = fs::read_dir(shell.b7.state("shell")).unwrap().map(|it| it.unwrap().path());
    let file = folders.map(|folder| folder.join("command")).find(|file| file.exists()).unwrap();
    fs::write(&file, "5 -\0touch ran\0touch ran\0").unwrap();
    shell.described();
    assert!(!fs::read_to_string(&file).unwrap().contains("touch"));
    shell.check("ls", 0, "");
}

#[test]
fn a_restart_keeps_the_process_its_settings_and_the_sessions() {
    let b7 = B7::new();
    let (mut served, address) = b7.serve(&["--token", "sesame"]);
    let shell = Shell::start(b7, json!({}));
    let limit = shell.send(json!({"text": "ulimit -n", "wait": "done"}))["output"].take();
    let text = format!("echo one; touch started; {WAIT_FOR_GO}; echo two");
    let arguments = json!({"session": "t", "text": text, "wait": "done", "timeout": "50s"});
    let waiting = shell.client.start("send_input", arguments);
    wait_for_file(&shell, "started");

    assert!(shell.b7.run(&["restart"]).stdout.ends_with("with 1 session.\n"));
    assert!(refusal(waiting.wait(), "restarted").contains("do not send it again"));
    shell.b7.home().write("go", "");
    shell.expect(json!({"wait": "done"}), "done", Some(0), "one\ntwo");
    assert!(!served.has_exited());
    let remote = B7::new().run(&["read", "t", "--server", &address, "--token", "sesame"]);
    assert!(remote.stdout.contains("two"), "{remote:?}");

    // The keeper is still the daemon's child, and must not be left as a zombie.
    let keeper = keeper(&shell);
    shell.client.call("kill_sessions", json!({"sessions": ["t"]})).ok();
    assert!(test_kill_process(keeper).is_err());
    shell.client.call("new_session", json!({"name": "t"})).ok();
    shell.check("ulimit -n", 0, limit.as_str().unwrap());
}

#[test]
fn attach_reconnects_and_a_half_typed_line_stays_protected() {
    let shell = Shell::bash();
    let person = attach(&shell, "$");
    let restart = |b7: &B7| assert_eq!(b7.run(&["restart"]).code, Some(0));
    let kill = |b7: &B7| kill_process(daemon(b7), Signal::KILL).unwrap();
    for (number, interrupt) in [(6, &restart as &dyn Fn(&B7)), (8, &kill)] {
        person.send(format!("echo $(({number} * "));
        person.wait_for_text(&format!("(({number} *"));
        assert_eq!(shell.described()["state"], "idle");
        interrupt(&shell.b7);
        person.wait_for_text("Reconnected");
        let intrusion = json!({"text": "echo mine", "timeout": "100ms"});
        refusal(shell.call("send_input", intrusion), "person_typing");
        person.send("7))\r");
        person.wait_for_text(&format!("\n{}\n$", number * 7));
    }
}

#[test]
fn stop_and_a_deleted_home_end_the_sessions_without_a_daemon() {
    for deletes in [false, true] {
        let shell = Shell::bash();
        shell.reach("trap '' HUP TERM; echo up; sleep 999", "up");
        let program = pid(&shell.described()["pid"]);
        kill_daemon(&shell.b7);
        if deletes {
            fs::remove_dir_all(shell.b7.state("")).unwrap();
            wait_until("the session's end", || test_kill_process(program).is_err());
            continue;
        }
        assert!(shell.b7.run(&["stop"]).stdout.contains("The session that it left has ended"));
        assert!(test_kill_process(program).is_err() && !is_daemon_running(&shell.b7));
        let message = refusal(shell.call("read_screen", json!({})), "session_not_found");
        assert!(message.contains("when the daemon was stopped"), "{message}");
    }
}

#[test]
fn a_lost_sessions_error_says_what_became_of_it() {
    for (made, words) in [(SystemTime::UNIX_EPOCH, "shut down"), (SystemTime::now(), "was killed")]
    {
        let shell = Shell::bash();
        let (keeper, described) = (keeper(&shell), shell.described());
        kill_daemon(&shell.b7);
        kill_process(keeper, Signal::KILL).unwrap();
        // A session that was created before the last boot cannot have survived it.
        for folder in fs::read_dir(shell.b7.state("shell")).unwrap() {
            if let Ok(label) = fs::File::open(folder.unwrap().path().join("session.json")) {
                label.set_modified(made).unwrap();
            }
        }
        for session in [&described["id"], &described["name"]] {
            let reply = shell.client.call("read_screen", json!({"session": session}));
            let message = refusal(reply, "session_not_found");
            assert!(message.contains(words), "{message}");
            shell.b7.run(&["restart"]);
        }
        assert_eq!(fs::read_dir(shell.b7.state("terminals")).unwrap().count(), 0);

        shell.client.call("new_session", json!({"name": "t"})).ok();
        shell.client.call("kill_sessions", json!({"sessions": ["t"]})).ok();
        assert!(
            !refusal(shell.call("read_screen", json!({})), "session_not_found").contains(words)
        );
    }
}

/// Changing a program's bytes would break its signature on macOS.
#[cfg(target_os = "linux")]
#[test]
fn a_newer_client_replaces_an_idle_daemon_and_the_older_client_works_on() {
    let shell = Shell::bash();
    let version = || shell.client.call("status", json!({})).ok().json()["version"].take();
    let old = version().as_str().unwrap().to_owned();
    let new = format!("9{}", &old[1..]);
    let patch =
        format!("sed 's/{}/{new}/g' \"$0\" >newer && chmod +x newer", old.replace('.', "[.]"));
    let (home, ours) = (shell.b7.home(), env!("CARGO_BIN_EXE_b7"));
    let patched = home.command("sh").env("LC_ALL", "C").args(["-c", &patch, ours]).status();
    assert!(patched.unwrap().success());
    let newer = || specsmith_testing::run(home.command(home.path().join("newer")).arg("ls"));

    let text = format!("kept=yes; touch started; {WAIT_FOR_GO}");
    let arguments = json!({"session": "t", "text": text, "wait": "done", "timeout": "50s"});
    let waiting = shell.client.start("send_input", arguments);
    wait_for_file(&shell, "started");
    assert_eq!(newer().code, Some(0));
    assert_eq!(version(), old, "a call was under way");
    home.write("go", "");
    assert_eq!(waiting.wait().ok().json()["exit_code"], 0);

    let address = shell.b7.run(&["address"]).stdout;
    wait_until("the upgrade", || newer().code == Some(0) && version() == new);
    shell.check("echo $kept", 0, "yes");
    assert_eq!(shell.b7.run(&["address"]).stdout, address);
    assert_eq!(version(), new, "an older client replaces nothing");
}
