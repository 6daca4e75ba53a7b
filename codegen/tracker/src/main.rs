//! An issue tracker on SQLite, which shows how to use each feature of a spec.

mod handlers;
mod hook;
mod store;

mod api {
    specsmith_mcp::include_spec!("tracker");
}

fn main() -> std::process::ExitCode {
    specsmith_mcp::App::new(&api::SPEC)
        .start(async |start| handlers::Tracker::open(start.settings()?))
        .run()
}
