//! The front page shows this server's own files, and what it really prints.

use std::path::Path;

use specsmith_testing::{Home, run};

const README: &str = include_str!("../../../README.md");

fn first_block(language: &str) -> &'static str {
    let (_, rest) = README.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0
}

#[test]
fn the_spec_and_the_handler_are_these_files() {
    assert_eq!(first_block("yaml"), include_str!("../greeter.yaml"));
    assert_eq!(first_block("rust"), include_str!("../src/main.rs"));
}

#[test]
fn each_command_prints_what_is_shown() {
    let folder = Path::new(env!("CARGO_BIN_EXE_greeter")).parent().unwrap();
    let home = Home::new().env("PATH", format!("{}:/usr/bin:/bin", folder.display()));
    let steps: Vec<_> = first_block("console").split("$ ").skip(1).collect();
    assert_eq!(steps.len(), 2);
    for step in steps {
        let (command, shown) = step.split_once('\n').unwrap();
        assert_eq!(run(home.command("bash").args(["-c", command])).stdout, shown);
    }
}
