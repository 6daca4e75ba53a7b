//! Turns a document's names into names that a spec accepts.

use std::collections::HashMap;

use heck::ToSnakeCase;

pub const MAX_NAME_LENGTH: usize = 64;
/// Clients join a server's name to a tool's, and cap the two together.
const MAX_SERVER_NAME_LENGTH: usize = 20;
/// The words of a title that come after the product's name.
const GENERIC_WORDS: [&str; 7] =
    ["api", "apis", "rest", "http", "openapi", "official", "documentation"];

/// The names given so far. Two names clash if they differ only in case and punctuation, because
/// their Rust names or their flags could then be the same.
pub struct Names(HashMap<String, usize>);

impl Names {
    pub fn new<'a>(taken: impl IntoIterator<Item = &'a str>) -> Self {
        Self(taken.into_iter().map(|name| (letters(name), 1)).collect())
    }

    pub fn is_taken(&self, name: &str) -> bool {
        self.0.contains_key(&letters(name))
    }

    /// Reserves and returns the ASCII name `wanted`, shortened if it is too long and numbered if it
    /// is taken.
    pub fn claim(&mut self, wanted: &str) -> String {
        let first = shortened(wanted, MAX_NAME_LENGTH);
        let mut name = first.to_owned();
        while self.is_taken(&name) {
            let number = self.0.entry(letters(first)).and_modify(|last| *last += 1).or_default();
            let suffix = format!("_{number}");
            name = format!("{}{suffix}", shortened(wanted, MAX_NAME_LENGTH - suffix.len()));
        }
        self.0.insert(letters(&name), 1);
        name
    }
}

fn letters(name: &str) -> String {
    name.replace(['_', '-', '.'], "").to_lowercase()
}

/// Cuts between two words where it can.
fn shortened(name: &str, length: usize) -> &str {
    match name.get(..=length) {
        None => name,
        Some(start) => start.rsplit_once('_').map_or(&name[..length], |(words, _)| words),
    }
}

/// A tool's or a setting's name. `None` if `given` has no ASCII letter or digit.
pub fn snake(given: &str) -> Option<String> {
    let snake = given.replace(|letter: char| !letter.is_ascii_alphanumeric(), " ").to_snake_case();
    let prefix = if snake.chars().next()?.is_ascii_digit() { "x" } else { "" };
    Some(format!("{prefix}{snake}"))
}

/// Whether clients accept `name` for a parameter or a field.
pub fn is_field_name(name: &str) -> bool {
    (1..=MAX_NAME_LENGTH).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

/// The API's own name where clients accept it, so `page[size]` is `page_size` and `petId` stays.
pub fn parameter(given: &str) -> String {
    match is_field_name(given) {
        true => given.to_owned(),
        false => snake(given).unwrap_or_else(|| "value".to_owned()),
    }
}

/// The product's name from a title: `Pet Store REST API (v2)` gives `pet-store`.
pub fn server(title: &str) -> String {
    let title = title.to_lowercase().replace("'s ", " ");
    let start = title.split(['(', ':', '|', ',']).next().unwrap_or_default();
    let words = start.split(|letter: char| !letter.is_ascii_alphanumeric());
    let words = words.filter(|word| !word.is_empty() && !["the", "an"].contains(word));
    let words = words.skip_while(|word| word.starts_with(|first: char| first.is_ascii_digit()));
    let words: Vec<_> = words.take_while(|word| !GENERIC_WORDS.contains(word)).collect();
    match shortened(&words.join("_"), MAX_SERVER_NAME_LENGTH) {
        "" => "api".to_owned(),
        name => name.replace('_', "-"),
    }
}
