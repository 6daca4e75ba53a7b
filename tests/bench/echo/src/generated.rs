//! An echo server as `specsmith new` lays one out.

use specsmith_mcp::{Context, Result, tools};

mod api {
    specsmith_mcp::include_spec!("echo");
}

struct Echo;

#[tools(echo)]
impl api::Tools for Echo {
    async fn echo(&self, input: api::EchoInput, _: &Context) -> Result<String> {
        Ok(input.text)
    }
}

fn main() -> std::process::ExitCode {
    specsmith_mcp::main(Echo)
}
