//! A tool's form on the command line.

use serde_json::Value;
use specsmith_spec::{Choice, Field, Spec, Tool, Type};

use super::example::Examples;
use super::help::Help;
use super::markdown::{Markdown, code};

/// The tool's command, and then its parameters and flags.
pub fn names(spec: &Spec, tool: &Tool, pinned: &Examples) -> Vec<String> {
    let mut names = vec![format!("{} {}", spec.command, tool.cli.join(" "))];
    for field in &tool.input {
        names.extend([field.name.clone(), field.flag()]);
        names.extend(is_two_way_switch(field).then(|| format!("no-{}", field.long)));
    }
    names.extend(pinned.help(tool).into_iter().flat_map(|help| help.names().into_iter().skip(1)));
    names.dedup();
    names
}

pub fn write(page: &mut Markdown, spec: &Spec, tool: &Tool, pinned: Option<&Help>) {
    page.heading(2, "Command line");
    let command = format!("{} {}", spec.command, tool.cli.join(" "));
    let (positionals, flags): (Vec<_>, Vec<_>) =
        tool.input.iter().partition(|field| field.positional);
    let words = positionals.iter().chain(&flags).map(|field| synopsis(field));
    page.code_block("text", &wrap(&command, words.chain(["[--json]".into()])));

    for field in &tool.input {
        if let Some(variable) = &field.env {
            let (name, variable) = (code(&field.name), code(&format!("${variable}")));
            page.block(format!("Without {name}, the command uses {variable}."));
        }
    }
    let example = |arguments| invocation(&command, &positionals, &flags, arguments);
    let examples: Vec<_> = tool.examples.iter().map(example).collect();
    if !examples.is_empty() {
        page.code_block("sh", &examples.join("\n"));
    }
    if let Some(help) = pinned {
        page.block("The command has options of its own, which its help lists:");
        page.code_block("text", help.text);
    }
}

/// A boolean with no default is set by either of two flags.
fn is_two_way_switch(field: &Field) -> bool {
    matches!(field.ty.resolved(), Type::Boolean) && field.default.is_none() && !field.positional
}

fn synopsis(field: &Field) -> String {
    let name = field.name.to_uppercase();
    let (value, repeats) = match field.ty.resolved() {
        Type::Enum(choices) if !field.positional => {
            (choices.choices.iter().map(Choice::text).collect::<Vec<_>>().join("|"), "")
        }
        Type::Bytes => ("@FILE".into(), ""),
        Type::Array { .. } => (name, "..."),
        Type::Map(_) => ("KEY=VALUE".into(), "..."),
        Type::Object(_) | Type::Tagged(_) | Type::Any if !field.positional => ("JSON".into(), ""),
        _ => (name, ""),
    };
    let short = field.short.filter(|_| field.flag() == field.long);
    let short = short.map(|letter| format!("-{letter}|")).unwrap_or_default();
    let mut form = match field.ty.resolved() {
        _ if field.positional => value,
        Type::Boolean => format!("{short}--{}", field.flag()),
        _ => format!("{short}--{} {value}", field.flag()),
    };
    if is_two_way_switch(field) {
        form += &format!(" | --no-{}", field.long);
    }
    if field.clearable {
        form += &format!(" | --clear-{}", field.long);
    }
    let is_optional = !field.required || field.env.is_some();
    if is_optional { format!("[{form}]{repeats}") } else { format!("{form}{repeats}") }
}

fn wrap(command: &str, words: impl Iterator<Item = String>) -> String {
    const WIDTH: usize = 88;
    let mut lines = vec![command.to_owned()];
    for word in words {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < WIDTH => *line += &format!(" {word}"),
            _ => lines.push(format!("{} {word}", " ".repeat(command.len()))),
        }
    }
    lines.join("\n")
}

/// The command that sends these arguments.
fn invocation(
    command: &str,
    positionals: &[&Field],
    flags: &[&Field],
    arguments: &Value,
) -> String {
    let given = |field: &Field| arguments.get(&field.name).map(|value| values(field, value));
    let by_position: Vec<_> =
        positionals.iter().filter_map(|field| given(field)).flatten().collect();
    let mut by_name = Vec::new();
    for field in flags {
        if field.clearable && arguments.get(&field.name).is_some_and(Value::is_null) {
            by_name.push(format!("--clear-{}", field.long));
            continue;
        }
        let flag = format!("--{}", field.flag());
        for value in given(field).unwrap_or_default() {
            let is_switch = matches!(field.ty.resolved(), Type::Boolean);
            match (is_switch, &field.default) {
                (true, Some(default)) if *default == arguments[&field.name] => {}
                (true, Some(_)) => by_name.push(flag.clone()),
                (true, None) if value == "true" => by_name.push(flag.clone()),
                (true, None) => by_name.push(format!("--no-{}", field.flag())),
                (false, _) if value.starts_with('-') => by_name.push(format!("{flag}={value}")),
                (false, _) => by_name.push(format!("{flag} {value}")),
            }
        }
    }
    let words = match by_position.iter().any(|word| word.trim_start_matches('\'').starts_with('-'))
    {
        true => [by_name, vec!["--".into()], by_position].concat(),
        false => [by_position, by_name].concat(),
    };
    [vec![command.to_owned()], words].concat().join(" ")
}

/// The shell words for one argument: several for a list or a map.
fn values(field: &Field, value: &Value) -> Vec<String> {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let words = match (field.ty.resolved(), value) {
        (Type::Array { .. }, Value::Array(items)) => items.iter().map(plain).collect(),
        (Type::Map(_), Value::Object(entries)) => {
            entries.iter().map(|(key, value)| format!("{key}={}", plain(value))).collect()
        }
        (Type::Any, _) => vec![value.to_string()],
        _ => vec![plain(value)],
    };
    words.iter().map(|word| quote(word)).collect()
}

/// One shell word, in single quotes where a person would use them.
pub fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:@+,=".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
