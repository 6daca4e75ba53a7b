//! A `pattern` is ECMAScript's to clients and to the runtime, and `regex` reads some otherwise.

use regex::Regex;

const SPACE: &str =
    r"\t-\r\x20\xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}";
const WORD: &str = "A-Za-z0-9_";

pub struct Mistake {
    pub reason: String,
    pub fix: &'static str,
}

/// Matches what the runtime will.
pub fn compile(pattern: &str) -> Result<Regex, Mistake> {
    let compiled = |pattern: &str| {
        Regex::new(pattern).map_err(|error| Mistake {
            reason: error.to_string().rsplit("error: ").next().unwrap_or_default().to_owned(),
            fix: "write a regular expression without look-around or backreferences",
        })
    };
    let (as_written, translated) = (compiled(pattern)?, translated(pattern)?);
    if translated == pattern { Ok(as_written) } else { compiled(&translated) }
}

fn translated(pattern: &str) -> Result<String, Mistake> {
    let foreign = |piece: &str, fix| {
        Err(Mistake { reason: format!("clients read `{piece}` there differently"), fix })
    };
    let (mut translated, mut in_class) = (String::new(), false);
    let mut letters = pattern.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => match letters.next().unwrap_or_default() {
                'a' => return foreign(r"\a", r"write `\x07`"),
                class @ ('d' | 'D' | 's' | 'S' | 'w' | 'W') => {
                    let members = match class.to_ascii_lowercase() {
                        'd' => "0-9",
                        's' => SPACE,
                        _ => WORD,
                    };
                    let negation = if class.is_ascii_uppercase() { "^" } else { "" };
                    translated += &format!("[{negation}{members}]");
                }
                other => translated.extend(['\\', other]),
            },
            '[' if in_class => {
                return foreign("[", r"list the characters, as in `[a-z]`, or write `\[`");
            }
            '&' | '~' | '-' if in_class && letters.peek() == Some(&letter) => {
                return foreign(&format!("{letter}{letter}"), "put a backslash before each");
            }
            '.' if !in_class => translated += r"[^\n\r\x{2028}\x{2029}]",
            _ => {
                in_class = letter == '[' || (in_class && letter != ']');
                translated.push(letter);
            }
        }
    }
    Ok(translated)
}
