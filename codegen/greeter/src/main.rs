use specsmith_mcp::{Context, Result};

mod api {
    specsmith_mcp::include_spec!("greeter");
}

struct Server;

#[specsmith_mcp::tools(greeter)]
impl api::Tools for Server {
    async fn greet(&self, input: api::GreetInput, _context: &Context) -> Result<String> {
        Ok(format!("Hello, {}!", input.name))
    }
}

fn main() -> std::process::ExitCode {
    specsmith_mcp::main(Server)
}
