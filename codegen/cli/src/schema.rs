//! `specsmith schema`.

use std::io::{self, Write};

use crate::failure::{Failure, Result};

const SCHEMA: &str = include_str!("../specsmith.schema.json");

/// Print the JSON Schema that gives an editor completion in a spec
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: &Arguments) -> Result {
    match io::stdout().write_all(SCHEMA.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot print the schema: {error}")))
        }
        _ => Ok(()),
    }
}
