use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServerHandler, schemars, tool, tool_handler, tool_router};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct EchoInput {
    /// What to say.
    text: String,
}

/// Keeps its router, which the SDK would otherwise build again for each call.
pub struct Echo {
    router: ToolRouter<Self>,
}

#[tool_router]
impl Echo {
    pub fn new() -> Self {
        Self { router: Self::tool_router() }
    }

    #[tool(description = "Say a text back.")]
    fn echo(&self, Parameters(input): Parameters<EchoInput>) -> String {
        input.text
    }
}

#[tool_handler(router = self.router)]
impl ServerHandler for Echo {}
