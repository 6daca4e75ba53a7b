//! Reads `[server, tool, samples]` on each line. Answers with the tool's compiled schemas, and with
//! whether each sample would reach its handler.

use serde_json::{Value, json};
use specsmith_mcp::Tool;
use specsmith_mcp::generated::decode;
use specsmith_mcp::generated::serde::de::DeserializeOwned;

type Row = (&'static str, &'static Tool, fn(Value) -> bool);

include!(concat!(env!("OUT_DIR"), "/tools.rs"));

fn fits<Input: DeserializeOwned>(arguments: Value) -> bool {
    decode::<Input>(arguments).is_ok()
}

fn main() {
    let tools = tools();
    for line in std::io::stdin().lines() {
        let (server, name, samples): (String, String, Vec<Value>) =
            serde_json::from_str(&line.unwrap()).unwrap();
        let row = tools.iter().find(|(owner, tool, _)| *owner == server && tool.name == name);
        let answer = row.map(|(_, tool, fits)| {
            let reached = samples.into_iter().map(|sample| tool.check(sample).is_ok_and(fits));
            json!({"schema": tool.schema.text, "listing": tool.listing, "reached": reached.collect::<Value>()})
        });
        println!("{}", json!(answer));
    }
}
