//! Finds the commands and options that a server adds by hand, which its spec cannot document.

use std::process::Command;

use specsmith_spec::Spec;

use crate::process::command_line;

/// Each such command's line, ending in `--help`, and what it printed.
#[track_caller]
pub(crate) fn hand_written(
    spec: &Spec,
    command: &dyn Fn() -> Command,
    skipped: &[&str],
) -> Vec<(String, String)> {
    let help = |words: &[String]| {
        let mut command = command();
        let finished = crate::run(command.args(words).arg("--help"));
        assert_eq!(finished.code, Some(0), "{command:?} failed: {finished:#?}");
        (command_line(&command), finished.stdout.trim_end().to_owned())
    };
    let (_, top) = help(&[]);
    let shared: Vec<_> = options(&top).collect();
    let mut waiting: Vec<_> = subcommands(&top)
        .filter(|name| !skipped.contains(name))
        .map(|name| vec![name.to_owned()])
        .collect();
    let mut found = Vec::new();
    while let Some(words) = waiting.pop() {
        let (line, text) = help(&words);
        let below: Vec<_> =
            subcommands(&text).map(|name| [&words[..], &[name.to_owned()]].concat()).collect();
        let is_documented = match spec.handlers().find(|tool| tool.cli == words) {
            Some(tool) => options(&text).all(|option| {
                shared.contains(&option) || tool.input.iter().any(|field| field.has_flag(option))
            }),
            None => !below.is_empty(),
        };
        waiting.extend(below);
        if !is_documented {
            found.push((line, text));
        }
    }
    found.reverse();
    found
}

fn subcommands(help: &str) -> impl Iterator<Item = &str> {
    let section = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let rows = section.take_while(|line| !line.is_empty());
    rows.filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
}

/// The long options, without their dashes.
fn options(help: &str) -> impl Iterator<Item = &str> {
    // clap starts each in the seventh column, after the room for a short one.
    let rows = help.lines().filter(|line| line.starts_with("  "));
    rows.filter_map(|line| line.get(6..)?.strip_prefix("--")?.split([' ', '[', '=', '.']).next())
}
