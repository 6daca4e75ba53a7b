//! Generates every spec in `specs`, and a table of their tools for `main.rs`.

use std::path::Path;
use std::{env, fs};

use specsmith_spec::names;

fn main() {
    println!("cargo::rerun-if-changed=specs");
    let (mut modules, mut rows) = (String::new(), String::new());
    let files = fs::read_dir("specs").unwrap().map(|entry| entry.unwrap().path());
    for file in files.filter(|file| file.extension().is_some_and(|ending| ending == "yaml")) {
        specsmith_build::generate(&file);
        let server = file.file_stem().unwrap().to_str().unwrap();
        modules += &format!("pub mod {server} {{ specsmith_mcp::include_spec!({server:?}); }}\n");
        for tool in specsmith_spec::load(&file).unwrap().tools {
            let (entry, input) = (names::constant(&tool.name), names::input_type(&tool.name));
            rows += &format!("({server:?}, {server}::tool::{entry}, fits::<{server}::{input}>),\n");
        }
    }
    let code = format!("{modules} fn tools() -> Vec<Row> {{ vec![{rows}] }}");
    fs::write(Path::new(&env::var("OUT_DIR").unwrap()).join("tools.rs"), code).unwrap();
}
