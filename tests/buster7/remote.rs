//! Reaching a daemon over TCP: tokens, HTTPS, `/mcp`, and servers that do not answer.

use std::fs;
use std::net::TcpListener;
use std::sync::Arc;

use specsmith_testing::{Client, http_request, json, run};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;

use crate::b7::{B7, refusal};

const TOKEN: &str = "test-token";

#[test]
fn the_flags_win_over_the_environment_and_work_after_mcp() {
    let (host, guest) = (B7::new(), B7::new());
    let (_daemon, address) = host.serve(&["--token", TOKEN]);
    let (_silent, elsewhere) = silent_server();
    let guest = guest.env("B7_SERVER", elsewhere).env("B7_TOKEN", "another");
    let client = connect(&guest, &format!("http://{address}/"), TOKEN);
    assert_eq!(
        client.call("server_status", json!({})).ok().json(),
        json!({"server": address, "source": "flag", "reachable": true})
    );
    client.call("new_session", json!({"name": "far"})).ok();
    assert!(host.run(&["ls"]).stdout.contains("far"));
}

#[test]
fn a_token_from_the_environment_goes_only_to_its_own_server() {
    let (host, guest) = (B7::new(), B7::new().env("B7_TOKEN", TOKEN));
    let (_daemon, address) = host.serve(&["--token", TOKEN]);
    let (_silent, elsewhere) = silent_server();
    let status = |its_server: &str, arguments: &[&str]| {
        run(guest.command().env("B7_SERVER", its_server).arg("status").args(arguments))
    };
    assert_eq!(status(&address, &[]).code, Some(0));
    assert_eq!(status("", &["--server", &address]).code, Some(0));
    assert_eq!(status(&format!("http://{address}"), &["--server", &address]).code, Some(0));
    let withheld = status(&elsewhere, &["--server", &address]);
    assert!(withheld.stderr.contains("wrong or missing"), "{withheld:?}");
}

#[test]
fn a_wrong_token_is_refused_and_never_shown() {
    let b7 = B7::new();
    let (_daemon, address) = b7.serve(&["--token", TOKEN]);
    let client = connect(&b7, &address, "guess");
    refusal(client.call("new_session", json!({})), "unauthorized");
    let status = client.call("server_status", json!({})).ok();
    assert_eq!(status.json()["reachable"], false);
    assert!(!status.text().contains("guess"));
}

#[test]
fn a_server_that_is_down_is_unreachable_until_it_returns() {
    let (host, guest) = (B7::new(), B7::new());
    let (daemon, address) = host.serve(&["--token", TOKEN]);
    let client = connect(&guest, &address, TOKEN);
    client.call("status", json!({})).ok();
    drop(daemon);
    let message = refusal(client.call("new_session", json!({})), "unreachable");
    assert!(message.contains(&address), "{message}");
    assert!(!guest.state("").exists(), "it fell back to a local daemon");

    let _daemon = host.serve(&["--token", TOKEN, "--listen", &address]);
    client.call("new_session", json!({})).ok();
}

#[test]
fn a_server_that_never_answers_is_unreachable() {
    let (_silent, address) = silent_server();
    let b7 = B7::new();
    let message =
        refusal(connect(&b7, &address, TOKEN).call("new_session", json!({})), "unreachable");
    assert!(message.contains("no answer"), "{message}");
}

#[test]
fn mcp_over_http_takes_the_generated_token_and_shares_the_sessions() {
    let b7 = B7::new();
    let local = b7.mcp();
    local.call("new_session", json!({"name": "s"})).ok();
    let status = local.call("server_status", json!({})).ok().json();
    let url = format!("http://{}/mcp", status["server"].as_str().unwrap());
    assert_eq!(http_request("POST", &url, &[], "{}").status, 401);

    let client = Client::http(&url, fs::read_to_string(b7.state("token")).unwrap().trim());
    let input = json!({"session": "s", "text": "echo $((6 * 7))", "wait": "done"});
    assert_eq!(client.call("send_input", input).ok().json()["output"], "42");
}

#[test]
fn tcp_takes_plain_calls_but_none_of_the_owners_rights() {
    let b7 = B7::new();
    let (_daemon, address) = b7.serve(&["--token", TOKEN]);
    let bearer = format!("Bearer {TOKEN}");
    let post = |path: &str, extra: Option<(&str, &str)>, body: &str| {
        let headers: Vec<_> =
            [("Authorization", bearer.as_str())].into_iter().chain(extra).collect();
        http_request("POST", &format!("http://{address}{path}"), &headers, body)
    };
    assert_eq!(post("/call/status", None, "").json()["is_error"], false);
    assert_eq!(post("/call/status", None, "{").status, 400);
    assert_eq!(post("/call/nothing", None, "").status, 404);
    assert_eq!(post("/call/status", Some(("Origin", "http://other.example")), "").status, 403);
    assert_eq!(post("/call/status", Some(("Specsmith-Server", "buster7/0.0.1")), "").status, 409);
    assert_eq!(post("/stop", None, "").status, 404);

    let body = json!({"arguments": {"cwd": "."}, "caller": {"cwd": b7.home().path(), "env": {}}});
    let reply = post("/call/new_session", None, &body.to_string());
    assert!(reply.body.contains("invalid_path"), "{reply:?}");
}

#[test]
fn https_works_only_with_a_trusted_certificate() {
    let b7 = B7::new();
    let (_daemon, address) = b7.serve(&["--token", TOKEN]);
    let runtime = Runtime::new().unwrap();
    let (url, certificate) = runtime.block_on(https_proxy(address));
    let arguments = ["status", "--server", &url, "--token", TOKEN];

    let untrusted = b7.run(&arguments);
    assert!(untrusted.stderr.contains("certificate"), "{untrusted:?}");
    let file = b7.home().write("trusted.pem", certificate);
    let b7 = b7.env("SSL_CERT_FILE", file);
    let trusted = b7.run(&arguments);
    assert_eq!(trusted.code, Some(0), "{trusted:?}");

    b7.run(&["connect", &url, "--token", TOKEN]);
    let opened = b7.run(&["open"]);
    assert!(opened.stdout.starts_with(&format!("{url}/#code=")), "{opened:?}");
}

fn connect(b7: &B7, server: &str, token: &str) -> Client {
    Client::stdio(b7.command().args(["mcp", "--server", server, "--token", token]))
}

/// A server that accepts connections and never answers.
fn silent_server() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    (listener, address)
}

/// Starts a TLS-terminating proxy in front of `daemon`. Returns its URL and its self-signed
/// certificate.
async fn https_proxy(daemon: String) -> (String, String) {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivateKeyDer::try_from(identity.signing_key.serialize_der()).unwrap();
    #[allow(deprecated, reason = "ring is the only provider built")]
    let config = ServerConfig::builder().with_no_client_auth();
    let config = config.with_single_cert(vec![identity.cert.der().clone()], key).unwrap();
    let acceptor = TlsAcceptor::from(Arc::new(config));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let (acceptor, daemon) = (acceptor.clone(), daemon.clone());
            tokio::spawn(async move {
                let mut outer = acceptor.accept(stream).await?;
                let mut inner = tokio::net::TcpStream::connect(daemon).await?;
                tokio::io::copy_bidirectional(&mut outer, &mut inner).await
            });
        }
    });
    (url, identity.cert.pem())
}

#[test]
fn a_read_only_daemon_has_no_other_way_in_over_tcp() {
    let (host, guest) = (B7::new(), B7::new());
    let (_daemon, address) = host.serve(&["--token", TOKEN, "--read-only"]);
    host.mcp().call("new_session", json!({"name": "own"})).ok();
    let local = Client::stdio(host.command().args(["mcp", "--read-only"]));
    for client in [Client::http(&format!("http://{address}/mcp"), TOKEN), local] {
        assert!(client.call("list_sessions", json!({})).ok().text().contains("own"));
        assert!(client.request("tools/call", json!({"name": "new_session"}))["error"].is_object());
    }
    connect(&guest, &address, TOKEN).call("new_session", json!({})).refused();
    let bearer = format!("Bearer {TOKEN}");
    for path in ["", "live", "connection"] {
        let url = format!("http://{address}/{path}");
        assert_eq!(http_request("GET", &url, &[("Authorization", &bearer)], "").status, 403);
    }
}
