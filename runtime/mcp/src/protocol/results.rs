//! The `result` of each method, as JSON text.

use serde_json::{Value, json};

use super::revision::{self, Era};
use crate::output::structured_content;
use crate::{OutputKind, Reply, Service, Spec, Tool};

pub fn initialize(service: &dyn Service, params: &Value) -> String {
    let result = json!({
        "protocolVersion": revision::agreed(&params["protocolVersion"]),
        "capabilities": {"tools": {}},
        "serverInfo": server_info(service.spec()),
    });
    with_instructions(result, service)
}

pub fn discover(service: &dyn Service) -> String {
    let result = json!({
        "resultType": "complete",
        "supportedVersions": revision::ALL,
        "capabilities": {"tools": {}},
        "ttlMs": 0,
        "cacheScope": "private",
        "_meta": meta(service.spec()),
    });
    with_instructions(result, service)
}

fn meta(spec: &Spec) -> Value {
    json!({"io.modelcontextprotocol/serverInfo": server_info(spec)})
}

fn server_info(spec: &Spec) -> Value {
    json!({"name": spec.name, "version": spec.version})
}

fn with_instructions(mut result: Value, service: &dyn Service) -> String {
    if let Some(instructions) = service.instructions() {
        result["instructions"] = instructions.into();
    }
    result.to_string()
}

pub fn list_tools(spec: &Spec, era: Era) -> String {
    let offered = spec.tools.iter().filter(|tool| tool.mcp);
    let tools = offered.map(|tool| tool.listing).collect::<Vec<_>>().join(",");
    let caching = match era {
        Era::Handshake => "",
        Era::Stateless => r#","ttlMs":0,"cacheScope":"private""#,
    };
    close(format!(r#"{{"tools":[{tools}]{caching}"#), spec, era)
}

pub fn call_tool(spec: &Spec, tool: &Tool, reply: &mut Reply, era: Era) -> String {
    let is_structured = tool.output == OutputKind::Structured && !reply.is_error;
    let structured = is_structured.then(|| structured_content(tool, reply)).flatten();
    // Clients rely on the listed schema, so a reply that does not fit it is no success.
    reply.is_error |= is_structured && structured.is_none();
    let text = serde_json::to_string(&reply.text).expect("a string is JSON");
    let mut result = format!(r#"{{"content":[{{"type":"text","text":{text}}}"#);
    for image in &reply.images {
        result += &format!(
            ",{}",
            json!({"type": "image", "data": image.data, "mimeType": image.mime_type})
        );
    }
    result += if reply.is_error { r#"],"isError":true"# } else { r#"],"isError":false"# };
    if let Some(structured) = structured {
        result += &format!(r#","structuredContent":{structured}"#);
    }
    close(result, spec, era)
}

/// Ends an open object. With no handshake, each result says what it is and who sent it.
fn close(mut result: String, spec: &Spec, era: Era) -> String {
    if era == Era::Stateless {
        result += &format!(r#","resultType":"complete","_meta":{}"#, meta(spec));
    }
    result + "}"
}
