//! Where the MCP server is, and the commands that connect to it.

use specsmith_mcp::http::Token;

use crate::api::{self, Connection};

/// Details of the MCP server that serves the fleet.
pub struct EndpointInfo {
    /// The URL that the start-up banner shows.
    pub url: String,
    /// For a client on this machine.
    pub local_url: String,
    pub token: Token,
    pub clients: Box<dyn Fn() -> usize + Send + Sync>,
}

impl EndpointInfo {
    pub(crate) fn describe(&self, port: u16, token: &str) -> Connection {
        let quoted = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
        let url = quoted(&self.local_url);
        let header = quoted(&format!("Authorization: Bearer {token}"));
        let call = serde_json::json!({
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": api::tool::INITECH_STATUS.name},
        });
        Connection {
            url: self.url.clone(),
            port: port.into(),
            token: token.to_owned(),
            clients: (self.clients)() as u64,
            // `--header` takes every word after it, so it comes last.
            claude: format!("claude mcp add --transport http initech {url} --header {header}"),
            curl: format!(
                "curl -s {url} -H {header} -H 'Content-Type: application/json' -d '{call}'"
            ),
        }
    }
}
