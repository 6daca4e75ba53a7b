//! The saved connection: `b7 connect`, the board's settings, and its place in the order.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use specsmith_testing::{Process, Value, json, run};

use crate::b7::B7;
use crate::live::Page;

const TOKEN: &str = "test-token";
const FILE: &str = "connection.json";

/// A daemon on another machine.
struct Host {
    daemon: Process,
    address: String,
    b7: B7,
}

impl Host {
    fn start() -> Self {
        let b7 = B7::new();
        let (daemon, address) = b7.serve(&["--token", TOKEN]);
        Self { daemon, address, b7 }
    }

    /// A user who has saved this host.
    fn guest(&self) -> B7 {
        let guest = B7::new();
        let saved = guest.run(&["connect", &self.address, "--token", TOKEN]);
        assert!(saved.code == Some(0) && !saved.stdout.contains(TOKEN), "{saved:?}");
        guest
    }
}

#[test]
fn flags_then_the_environment_then_the_saved_server_then_the_local_one() {
    let (host, other) = (Host::start(), Host::start());
    let guest = host.guest();
    let (saved, other) = (host.address.as_str(), other.address.as_str());
    for (variables, arguments, server, source, reachable) in [
        (&[][..], &[][..], saved, "saved", true),
        (&[("B7_TOKEN", "for another")], &[], saved, "saved", true),
        (&[], &["--token", "wrong"], saved, "saved", false),
        (&[("B7_SERVER", other), ("B7_TOKEN", TOKEN)], &[], other, "environment", true),
        (&[("B7_SERVER", other)], &["--server", saved], saved, "flag", true),
        // The other server would accept the saved token, had it been sent.
        (&[("B7_SERVER", other)], &[], other, "environment", false),
        (&[], &["--server", other], other, "flag", false),
    ] {
        let found = connection(&guest, variables, arguments);
        let found = json!([found["server"], found["source"], found["reachable"]]);
        assert_eq!(found, json!([server, source, reachable]), "{variables:?} {arguments:?}");
    }
    assert!(guest.run(&["connect", "--forget"]).stdout.contains("Forgot"));
    assert_eq!(connection(&guest, &[], &[])["source"], "local");
}

#[test]
fn agents_and_the_board_use_the_saved_server_and_never_fall_back() {
    let host = Host::start();
    let guest = host.guest();
    assert_eq!(fs::metadata(guest.state(FILE)).unwrap().permissions().mode() & 0o777, 0o600);
    guest.mcp().call("new_session", json!({"name": "far"})).ok();
    assert!(host.b7.run(&["ls"]).stdout.contains("far"));
    assert_eq!(Page::open(&guest).address, host.address);

    drop(host.daemon);
    for command in ["ls", "open"] {
        let failed = guest.run(&[command]);
        assert!(failed.code == Some(1) && failed.stderr.contains(&host.address), "{failed:?}");
    }
    assert!(!guest.state("daemon.lock").exists(), "it fell back to a local daemon");
}

#[test]
fn a_refused_token_leaves_what_was_saved() {
    let host = Host::start();
    let guest = host.guest();
    let refused = guest.run(&["connect", &host.address, "--token", "guess"]);
    assert!(refused.code == Some(1) && refused.stderr.contains("Nothing was saved"), "{refused:?}");
    assert_eq!(connection(&guest, &[], &[])["reachable"], true);
}

#[test]
fn an_edited_file_is_read_and_a_newer_or_damaged_one_is_refused() {
    let host = Host::start();
    let guest = host.guest();
    let clean = fs::read_to_string(guest.state(FILE)).unwrap();
    fs::write(guest.state(FILE), format!("\u{feff}{}", clean.replace('\n', "\r\n"))).unwrap();
    assert_eq!(connection(&guest, &[], &[])["reachable"], true);
    for (text, cause) in [(r#"{"version":2}"#, "newer"), (&clean[..20], "damaged")] {
        fs::write(guest.state(FILE), text).unwrap();
        let failed = guest.run(&["ls"]);
        assert!(failed.stderr.contains(FILE) && failed.stderr.contains(cause), "{failed:?}");
    }
    assert_eq!(guest.run(&["connect", "--forget"]).code, Some(0));
}

#[test]
fn without_an_address_it_shows_how_to_connect_here_and_hides_the_token() {
    assert!(B7::new().run(&["connect"]).stdout.contains("not running"));
    let host = Host::start();
    let shown = host.b7.run(&["connect"]).stdout;
    assert!(
        shown.contains(&format!("ssh -fN -o ExitOnForwardFailure=yes -L 9787:{} ", host.address)),
        "{shown}"
    );
    assert!(shown.contains("b7 connect 127.0.0.1:9787 --token TOKEN") && !shown.contains(TOKEN));
}

#[test]
fn the_boards_settings_save_and_forget_the_same_connection() {
    let (host, other, user) = (Host::start(), Host::start(), B7::new());
    let page = Page::open(&user);
    let save = |server: &str, token: &str| {
        page.request("PUT", "/connection", &json!({"server": server, "token": token}).to_string())
    };
    assert_eq!(save("two words", TOKEN).json()["error"]["code"], "invalid_arguments");
    assert_eq!(save(&host.address, TOKEN).status, 200);
    assert_eq!(save(&host.address, "").status, 200);
    assert_eq!(save(&other.address, "").json()["error"]["code"], "unauthorized");
    let shown = page.request("GET", "/connection", "").json();
    assert_eq!(shown["saved"], json!({"server": host.address, "has_token": true}));
    assert_eq!(connection(&user, &[], &[])["source"], "saved");

    assert_eq!(page.request("DELETE", "/connection", "").json()["saved"], Value::Null);
    assert_eq!(connection(&user, &[], &[])["source"], "local");
}

fn connection(b7: &B7, variables: &[(&str, &str)], arguments: &[&str]) -> Value {
    let mut command = b7.command();
    command.envs(variables.iter().copied()).args(["server-status", "--json"]).args(arguments);
    serde_json::from_str(&run(&mut command).stdout).unwrap()
}
