//! The echo server on stateless Streamable HTTP, set up for speed: it answers with plain JSON, and
//! all requests share one router.

mod echo;

use std::sync::Arc;

use axum::serve::ListenerExt;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let (echo, sessions) = (Arc::new(echo::Echo::new()), Arc::new(NeverSessionManager::default()));
    let config = StreamableHttpServerConfig::default().with_legacy_session_mode(false);
    let config = config.with_json_response(true);
    let service = StreamableHttpService::new(move || Ok(echo.clone()), sessions, config);
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    println!("MCP: http://{}/mcp", listener.local_addr()?);
    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    axum::serve(listener, axum::Router::new().route_service("/mcp", service)).await
}
