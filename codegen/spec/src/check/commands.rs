//! The command line that a spec implies: words, flags and positions.

use std::collections::{HashMap, HashSet};

use heck::ToKebabCase;
use specsmith_yaml::Report;

use super::keys::{self, Keys};
use super::namespace::Namespace;
use crate::{Field, Type, names};

const RESERVED_COMMANDS: &[&str] = &["completions"];
const RESERVED_FLAGS: &[&str] = &["help", "json"];
/// The most words in a tool's command.
const MAX_WORDS: usize = 4;

/// The commands so far, and the groups that hold them, by their words.
#[derive(Default)]
pub struct Commands(HashMap<String, Use>);

struct Use {
    at: usize,
    is_group: bool,
}

impl Commands {
    /// Reads a tool's command from `cli`, or uses `usual` if that key is absent.
    pub fn words(&mut self, usual: String, keys: Keys, report: &mut Report) -> Vec<String> {
        let at = keys.offset_of("cli");
        let command = keys.text("cli", report).unwrap_or(usual);
        let words: Vec<_> = command.split_whitespace().map(str::to_owned).collect();
        let fix = "give this tool other words with `cli`";
        if words.len() > MAX_WORDS {
            report.error(at, format_args!("a command has at most {MAX_WORDS} words"), fix);
            return words;
        }
        for (index, word) in words.iter().enumerate() {
            let start = words[..=index].join(" ");
            let is_group = index + 1 < words.len();
            if !keys::name(word, at, report) {
                break;
            }
            if word == "help" || RESERVED_COMMANDS.contains(&start.as_str()) {
                report.error(at, format_args!("the command `{start}` is built in"), fix);
                break;
            }
            match self.0.get(&start) {
                Some(first) if first.is_group && is_group => {}
                Some(first) => {
                    let line = report.line(first.at);
                    let role = if first.is_group { "a group of commands" } else { "a command" };
                    report.error(
                        at,
                        format_args!("`{start}` is already {role}, on line {line}"),
                        fix,
                    );
                    break;
                }
                None => drop(self.0.insert(start, Use { at, is_group })),
            }
        }
        words
    }
}

/// Assigns each parameter a flag that is neither in `taken` nor built in. If a parameter's natural
/// flag is not free, `-value` is appended.
pub fn assign_flags(parameters: &mut [(Field, usize)], taken: impl Iterator<Item = String>) {
    let mut taken: HashSet<_> =
        taken.chain(RESERVED_FLAGS.iter().map(|&flag| flag.into())).collect();
    for (field, _) in parameters {
        let own = field.name.to_kebab_case();
        let is_plain = !own.is_empty() && field.rust_name == names::member(&field.name);
        field.long = if is_plain { own } else { field.rust_name.to_kebab_case() };
        while flags(field).any(|flag| taken.contains(&flag)) {
            field.long += "-value";
        }
        taken.extend(flags(field));
    }
}

/// Every long flag of a parameter, without its dashes.
pub fn flags(field: &Field) -> impl Iterator<Item = String> {
    let is_switch = matches!(field.ty.resolved(), Type::Boolean);
    let prefixes = [("", true), ("no-", is_switch), ("clear-", field.clearable)];
    prefixes
        .into_iter()
        .filter(|(_, has)| *has)
        .map(|(prefix, _)| format!("{prefix}{}", field.long))
}

/// Checks that a command line can tell these parameters apart. Each comes with its offset in the
/// spec.
pub fn check_parameters(parameters: &[(Field, usize)], report: &mut Report) {
    let mut letters = Namespace::new("the flag", &[]);
    let mut list: Option<&str> = None;
    for (field, at) in parameters {
        let name = field.name.as_str();
        let ty = field.ty.resolved();
        if let Some(letter) = field.short {
            letters.claim(&format!("-{letter}"), name, *at, report);
        }
        if !field.positional {
            continue;
        }
        if matches!(ty, Type::Boolean) {
            let message = format_args!("`{name}` is a boolean, which is always a flag");
            report.error(*at, message, "remove `positional`");
        } else if let Some(list) = list {
            let message = format_args!(
                "`{name}` comes after `{list}`, a list that takes every remaining word"
            );
            report.error(*at, message, "put the list last, or remove `positional` from one");
        } else if matches!(ty, Type::Array { .. }) {
            list = Some(name);
        }
    }
}
