//! A server with no handler, as `specsmith new` writes one.

mod api {
    specsmith_mcp::include_spec!("shop");
}

struct Shop(api::Upstreams);

#[specsmith_mcp::tools(shop)]
impl api::Tools for Shop {
    fn upstreams(&self) -> &api::Upstreams {
        &self.0
    }
}

fn main() -> std::process::ExitCode {
    specsmith_mcp::App::new(&api::SPEC)
        .start(async |start| api::Upstreams::from_settings(&start.settings()?).map(Shop))
        .run()
}
