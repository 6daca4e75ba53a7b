//! A tool with `http`, whose upstream is on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;

use serde_json::{Value, json};

use crate::client::Client;
use crate::row::{Row, Unit};
use crate::series::{interleave, median_seconds};
use crate::setup::Setup;
use crate::{Job, Result, ensure};

pub const JOBS: &[Job] = &[("http-tool", http_tool)];

fn http_tool(setup: &Setup) -> Result<Vec<Row>> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", listener.local_addr()?);
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            std::thread::spawn(move || answer(&stream));
        }
    });
    let mut ours = Command::new(setup.program("generated-shop"));
    ours.args(["mcp", "--url", &url]);
    let mut fastmcp = Command::new(setup.installed("fastmcp/bin/python"));
    fastmcp.arg(setup.repository().join("tests/bench/peers/shop.py")).arg(&url);
    fastmcp.env("NO_PROXY", "127.0.0.1");
    let (mut ours, mut fastmcp) = (Client::start(&mut ours)?, Client::start(&mut fastmcp)?);
    let [ours, fastmcp] = interleave(
        setup.rounds(),
        [
            ("generated", &mut || seconds_per_call(&mut ours)),
            ("FastMCP's `from_openapi`", &mut || seconds_per_call(&mut fastmcp)),
        ],
    )?;
    let row = Row::new("An `http` tool on a loopback upstream", Unit::Seconds, ours);
    Ok(vec![row.at_most(0.1, fastmcp)])
}

fn seconds_per_call(client: &mut Client) -> Result<f64> {
    let mut call = |number: usize| {
        let reply: Value = client.call("get_item", json!({"id": number}))?.parse()?;
        ensure!(reply == item(&format!("/items/{number}")), "{reply} is not item {number}.");
        Ok(())
    };
    (0..100).try_for_each(&mut call)?;
    median_seconds(300, call)
}

fn item(path: &str) -> Value {
    json!({"path": path, "name": "Kite", "price": 12.5, "tags": ["toy", "outdoors"]})
}

/// Answers each GET on a connection with the item of its path.
fn answer(mut stream: &TcpStream) -> std::io::Result<()> {
    stream.set_nodelay(true)?;
    let mut body = String::new();
    for line in BufReader::new(stream).lines() {
        let line = line?;
        if let Some(target) = line.strip_prefix("GET ") {
            body = item(target.trim_end_matches(" HTTP/1.1")).to_string();
        } else if line.is_empty() {
            let head = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length";
            stream.write_all(format!("{head}: {}\r\n\r\n{body}", body.len()).as_bytes())?;
        }
    }
    Ok(())
}
