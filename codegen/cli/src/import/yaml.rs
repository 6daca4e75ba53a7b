//! Writes a draft as YAML. This is done by hand because no serialiser can place comments or mix the
//! block and flow styles.

use std::collections::HashMap;

use serde_json::Value;

use super::draft::{Draft, Note, Path, is_special, within};
use super::repair::ends_in_name;

const WIDTH: usize = 100;
const HEADING: &str = "\
# Written by `specsmith import`. Each comment below is something that it could not express.
# Every tool here refuses unknown parameters.
";

/// The spec as a person would write it, with each note above the place that it is about.
pub fn readable(draft: &Draft) -> String {
    let mut notes = HashMap::<_, Vec<_>>::new();
    for note in &draft.notes {
        let mut starts = (1..=note.path.len()).map(|length| &note.path[..length]);
        let found = starts.rfind(|start| draft.get(start).is_some()).unwrap_or_default();
        for length in 0..found.len() {
            notes.entry(&found[..length]).or_default();
        }
        notes.entry(found).or_default().push(note);
    }
    let mut writer = Writer { notes, is_readable: true, text: HEADING.into(), paths: Vec::new() };
    writer.comments(&[]);
    writer.entries(&draft.spec, &[]);
    writer.text
}

/// The spec with one key on each line, and the path of each line.
pub fn key_per_line(draft: &Draft) -> (String, Vec<Path>) {
    let mut writer = Writer::default();
    writer.entries(&draft.spec, &[]);
    (writer.text, writer.paths)
}

#[derive(Default)]
struct Writer<'a> {
    /// Has an entry for each place that has notes, or has some within it.
    notes: HashMap<&'a [String], Vec<&'a Note>>,
    is_readable: bool,
    text: String,
    paths: Vec<Path>,
}

impl Writer<'_> {
    fn entries(&mut self, mapping: &Value, owner: &[String]) {
        for (index, (key, value)) in mapping.as_object().into_iter().flatten().enumerate() {
            let path = within(owner, key);
            let is_section = ["tools", "resources", "prompts"].contains(&path[0].as_str());
            if self.is_readable && is_section && (path.len() == 1 || (path.len() == 2 && index > 0))
            {
                self.text.push('\n');
            }
            self.comments(&path);
            self.entry(key, value, &path);
        }
    }

    fn entry(&mut self, key: &str, value: &Value, path: &[String]) {
        let indent = "  ".repeat(path.len() - 1);
        let head = format!("{indent}{}:", scalar(key));
        let line = format!("{head} {}", flow(value));
        let is_short = line.chars().count() <= WIDTH;
        self.paths.push(path.to_vec());
        match value {
            Value::Object(keys) if !keys.is_empty() => {
                let is_data = ["default", "enum"].contains(&key) && !ends_in_name(path);
                let is_schema = path.len() > 3
                    && (ends_in_name(path) || !["fields", "variants"].contains(&key));
                let has_notes = keys.keys().any(|key| self.notes.contains_key(&*within(path, key)));
                let is_inline = self.is_readable && is_schema && is_short && !has_notes;
                if !is_data && !is_inline {
                    self.text += &format!("{head}\n");
                    return self.entries(value, path);
                }
            }
            Value::String(prose) if self.is_readable && (!is_short || prose.contains('\n')) => {
                if let Some((style, lines)) = block(prose, WIDTH.saturating_sub(indent.len() + 2)) {
                    self.text += &format!("{head} {style}\n");
                    for line in lines {
                        let margin =
                            if line.is_empty() { String::new() } else { format!("{indent}  ") };
                        self.text += &format!("{margin}{line}\n");
                    }
                    return;
                }
            }
            _ => {}
        }
        self.text += &format!("{line}\n");
    }

    fn comments(&mut self, path: &[String]) {
        let indent = "  ".repeat(path.len().saturating_sub(1));
        for note in self.notes.get(path).into_iter().flatten() {
            self.text += &format!("{indent}# {}\n", note.relative_to(path.len()));
        }
    }
}

/// The style and lines of a block that reads back as exactly `prose`, if there is one.
fn block(prose: &str, width: usize) -> Option<(&'static str, Vec<String>)> {
    if prose.trim() != prose || prose.contains(|letter| letter != '\n' && is_special(letter)) {
        return None;
    }
    if prose.contains('\n') || prose.contains("  ") {
        return Some(("|-", prose.lines().map(String::from).collect()));
    }
    let mut lines: Vec<String> = Vec::new();
    for word in prose.split(' ') {
        match lines.last_mut().filter(|line| line.len() + word.len() < width) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word.into()),
        }
    }
    Some((">-", lines))
}

fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => scalar(text),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", "))
        }
        Value::Object(keys) => {
            let entries =
                keys.iter().map(|(key, value)| format!("{}: {}", scalar(key), flow(value)));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
        }
        _ => value.to_string(),
    }
}

fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && !text.ends_with(' ')
        && text.chars().all(|letter| letter.is_alphanumeric() || " _-./()'\";`".contains(letter))
        && !["true", "false", "null"].contains(&text.to_lowercase().as_str());
    if is_plain {
        return text.into();
    }
    let escape = |letter| match is_special(letter) {
        true => format!("\\u{:04x}", u32::from(letter)),
        false => String::from(letter),
    };
    Value::from(text).to_string().chars().map(escape).collect()
}
