//! Turns a spec's names into Rust names, and finds the name that a typo meant.

use std::collections::{HashMap, HashSet};

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
pub use specsmith_spelling::nearest;

/// The methods of the generated trait that are not tools.
pub const HOOKS: [&str; 4] = ["before_call", "after_call", "instructions", "check_permission"];

/// This hook's name is not reserved. A spec with a tool of that name just lacks the hook.
pub const AUTHENTICATE: &str = "authenticate";

const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub \
    ref return static struct trait true try type typeof unsafe unsized use virtual where while \
    yield";

/// A field or method: `type` becomes `r#type`, and `self`, which cannot be raw, `self_`.
pub fn member(name: &str) -> String {
    let snake = name.to_snake_case();
    match snake.as_str() {
        "" if !name.is_empty() => member(&spell_symbols(name)),
        word if word.starts_with(|first: char| first.is_ascii_digit()) => format!("v{snake}"),
        "self" | "super" | "crate" => snake + "_",
        word if KEYWORDS.split(' ').any(|keyword| keyword == word) => format!("r#{snake}"),
        _ => snake,
    }
}

/// A type or variant: `in-review` becomes `InReview`, `2xl` `V2xl` and `>=` `U3eU3d`.
pub fn camel(name: &str) -> String {
    let has_word = name.contains(|character: char| character.is_ascii_alphanumeric());
    let spell = |character: char| match character {
        _ if character.is_ascii() && has_word => character.to_string(),
        _ => format!(" u{:x} ", u32::from(character)),
    };
    let camel = name.chars().map(spell).collect::<String>().to_upper_camel_case();
    match camel.as_str() {
        "Self" => camel + "_",
        word if word.starts_with(|first: char| first.is_ascii_alphabetic()) => camel,
        _ => format!("V{camel}"),
    }
}

/// Converts the names of one struct's fields or one enum's variants. If some would collide, their
/// symbols are spelled out, as in `CPlusPlus` beside `C`. If they still collide, a number is added.
pub fn distinct(names: &[&str], convert: fn(&str) -> String) -> Vec<String> {
    let mut converted: Vec<_> = names.iter().map(|name| convert(name)).collect();
    let mut counts = HashMap::<String, usize>::new();
    converted.iter().for_each(|name| *counts.entry(name.clone()).or_default() += 1);
    let (kept, clashing): (Vec<_>, Vec<_>) = (0..names.len())
        .partition(|&index| counts[&converted[index]] == 1 || converted[index] == names[index]);
    let mut taken: HashSet<_> = kept.iter().map(|&index| converted[index].clone()).collect();
    let mut numbers = HashMap::<String, usize>::new();
    for index in clashing {
        let spelled = spell_symbols(names[index]);
        let mut name = convert(&spelled);
        let number = numbers.entry(name.clone()).or_insert(1);
        while !taken.insert(name.clone()) {
            *number += 1;
            name = convert(&format!("{spelled} {number}"));
        }
        converted[index] = name;
    }
    converted
}

/// Spells out each symbol as a word, except for a separator between two words.
fn spell_symbols(name: &str) -> String {
    let in_word = |character: char| character.is_alphanumeric();
    let spell = |(at, character): (usize, char)| {
        let word = match character {
            '-' | '_' | ' '
                if name[..at].ends_with(in_word) && name[at + 1..].starts_with(in_word) =>
            {
                ""
            }
            '+' => "plus",
            '-' => "minus",
            '#' => "sharp",
            '.' => "dot",
            '_' => "underscore",
            '*' => "star",
            '/' => "slash",
            '!' => "not",
            '<' => "less",
            '>' => "greater",
            '=' => "equal",
            _ if character.is_ascii_alphanumeric() => return character.to_string(),
            _ => return format!(" u{:x} ", u32::from(character)),
        };
        format!(" {word} ")
    };
    name.char_indices().map(spell).collect()
}

/// A static: `send_input` becomes `SEND_INPUT`.
pub fn constant(name: &str) -> String {
    name.to_shouty_snake_case()
}

/// The method that lists the resources of a template, from the name of the one that reads them.
pub fn lister(handler: &str) -> String {
    member(&format!("list {handler}s"))
}

/// The method that completes a parameter of a resource or a prompt.
pub fn completer(handler: &str, member_name: &str) -> String {
    member(&format!("complete {handler} {}", member_name.trim_start_matches("r#")))
}

/// The struct that holds a tool's parameters.
pub fn input_type(tool: &str) -> String {
    camel(&format!("{tool} input"))
}
