use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServerHandler, ServiceExt, schemars, tool, tool_handler, tool_router};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct EchoInput {
    /// What to say.
    text: String,
}

/// Keeps its router, which the SDK would otherwise build again for each call.
struct Echo {
    router: ToolRouter<Self>,
}

#[tool_router]
impl Echo {
    #[tool(description = "Say a text back.")]
    fn echo(&self, Parameters(input): Parameters<EchoInput>) -> String {
        input.text
    }
}

#[tool_handler(router = self.router)]
impl ServerHandler for Echo {}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let echo = Echo { router: Echo::tool_router() };
    echo.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
