//! Calls over HTTP, from 64 connections that each keep one call under way.

#[allow(dead_code, reason = "the runtime's tests use the rest of it")]
#[path = "../../fixture/tests/runtime/issuer.rs"]
mod issuer;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::JoinSet;

use self::issuer::{Issuer, Key};
use crate::row::{Row, Unit};
use crate::series::{Series, interleave, quantile};
use crate::setup::Setup;
use crate::{Job, Result, ensure};

pub const JOBS: &[Job] = &[("http", http)];

const CONNECTIONS: usize = 64;
const TOKEN: &str = "benchmark";

fn http(setup: &Setup) -> Result<Vec<Row>> {
    let (issuer, key) = (Issuer::start(), Key::new("rsa", "RS256"));
    issuer.publish(&[&key.jwk]);
    let token_of =
        |user| key.sign(json!({}), &issuer.claims(json!({"sub": format!("user-{user}")})));
    let users: Vec<_> = (0..CONNECTIONS).map(token_of).collect();
    let fixed = vec![TOKEN.to_owned(); CONNECTIONS];

    // Ours logs each call to a file, as it would by default. rmcp logs nothing and checks no token.
    let logs = setup.scratch()?;
    let ours = |log: &str, flags: &[&str]| {
        let mut command = Command::new(setup.program("generated-echo"));
        command.args(["serve", "--stateless", "--listen=127.0.0.1:0"]).args(flags);
        Server::start(command.stderr(std::fs::File::create(logs.path().join(log))?))
    };
    let servers = [
        ("fixed token", ours("fixed", &["--token", TOKEN])?, &fixed),
        (
            "OAuth",
            ours("oauth", &["--oauth-issuer", &issuer.url, "--oauth-audience=notes"])?,
            &users,
        ),
        (
            "rmcp",
            Server::start(&mut Command::new(setup.installed("rmcp/release/rmcp-http-echo")))?,
            &fixed,
        ),
    ];
    let time = Duration::from_secs(if setup.quick { 1 } else { 3 });
    let mut p99s = servers.each_ref().map(|(name, ..)| Series::new(name, Vec::new()));
    let mut slots = p99s.iter_mut();
    let mut contenders = servers.each_ref().map(|(name, server, tokens)| {
        let p99 = slots.next().expect("each server has one");
        let measure = move || {
            server.load(tokens, time / 10)?;
            let start = Instant::now();
            let latencies = server.load(tokens, time)?;
            let seconds = start.elapsed().as_secs_f64();
            p99.samples.push(quantile(&latencies, 0.99));
            Ok(seconds / latencies.len() as f64 * 10_000.0)
        };
        (*name, measure)
    });
    let contenders = contenders.each_mut().map(|(name, measure)| (*name, measure as _));
    let [fixed, oauth, rmcp] = interleave(setup.rounds(), contenders)?;
    let [fixed_p99, _, rmcp_p99] = p99s;
    let row = |work, ours| Row::new(work, Unit::Seconds, ours);
    Ok(vec![
        row("10,000 calls over HTTP, 64 connections", fixed.clone()).at_most(0.5, rmcp),
        row("The p99 of those calls", fixed_p99).at_most(1.0, rmcp_p99),
        row("The same 10,000 calls from 64 OAuth users", oauth).at_most(1.25, fixed),
    ])
}

struct Server {
    process: Child,
    address: String,
}

impl Server {
    fn start(command: &mut Command) -> Result<Self> {
        let process = command.env_clear().stdout(Stdio::piped()).spawn()?;
        let mut server = Self { process, address: String::new() };
        let mut line = String::new();
        BufReader::new(server.process.stdout.as_mut().ok_or("No pipe")?).read_line(&mut line)?;
        server.address = line.split('/').nth(2).ok_or("The server printed no URL.")?.to_owned();
        Ok(server)
    }

    /// Calls for `time`, with a connection for each token, and gives each call's seconds.
    fn load(&self, tokens: &[String], time: Duration) -> Result<Vec<f64>> {
        tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
            let (mut clients, end) = (JoinSet::new(), Instant::now() + time);
            for (number, token) in tokens.iter().enumerate() {
                clients.spawn(call_until(end, self.address.clone(), token.clone(), number));
            }
            Ok(clients.join_all().await.into_iter().collect::<Result<Vec<_>>>()?.concat())
        })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ended = self.process.kill().and_then(|()| self.process.wait());
    }
}

async fn call_until(
    end: Instant,
    address: String,
    token: String,
    number: usize,
) -> Result<Vec<f64>> {
    let text = format!("This is connection {number}.");
    let params = json!({"name": "echo", "arguments": {"text": text}});
    let body =
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string();
    let request = format!(
        "POST /mcp HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n\
         Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n\
         MCP-Protocol-Version: 2025-11-25\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    let mut stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true)?;
    let (mut latencies, mut received, mut checked) = (Vec::new(), Vec::with_capacity(4096), None);
    loop {
        let start = Instant::now();
        stream.write_all(request.as_bytes()).await?;
        received.clear();
        let reply = loop {
            ensure!(stream.read_buf(&mut received).await? > 0, "The server hung up.");
            if let Some(reply) = whole_body(&received)? {
                break reply;
            }
        };
        latencies.push(start.elapsed().as_secs_f64());
        // The client shares the machine, so it parses only a reply that differs from the last.
        if checked.as_deref() != Some(reply) {
            let answer: Value = serde_json::from_slice(reply)?;
            ensure!(answer["result"]["content"][0]["text"] == text, "{answer} is not the echo.");
            checked = Some(reply.to_vec());
        }
        if start > end {
            return Ok(latencies);
        }
    }
}

/// The body of an HTTP response, once all of it has come.
fn whole_body(received: &[u8]) -> Result<Option<&[u8]>> {
    let mut headers = [httparse::EMPTY_HEADER; 16];
    let mut head = httparse::Response::new(&mut headers);
    let httparse::Status::Complete(start) = head.parse(received)? else { return Ok(None) };
    ensure!(head.code == Some(200), "{}", String::from_utf8_lossy(received));
    let length = head.headers.iter().find(|one| one.name.eq_ignore_ascii_case("content-length"));
    let length: usize = str::from_utf8(length.ok_or("The reply has no length.")?.value)?.parse()?;
    Ok(received.get(start..start + length))
}
