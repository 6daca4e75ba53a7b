//! Asking on a command's terminal, one field on a line.

use std::io::{self, Write};

use serde_json::{Map, Value, json};
use tokio::sync::Mutex;

use super::Form;
use crate::arguments::is_required;
use crate::cli::escape;
use crate::{Result, Tool};

/// Gives the answer in the shape that a client's form would send.
pub async fn ask(form: &'static Form, message: &str) -> Result<Value> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::const_new(());
    let _turn = ONE_AT_A_TIME.lock().await;
    let message = escape(message);
    let content = tokio::task::spawn_blocking(move || fill_in(&form.fields, &message)).await??;
    Ok(content.map_or(
        json!({"action": "cancel"}),
        |content| json!({"action": "accept", "content": content}),
    ))
}

/// `None` if the input ends first.
fn fill_in(form: &Tool, message: &str) -> io::Result<Option<Map<String, Value>>> {
    // What was typed before the question appeared is no answer to it.
    #[cfg(unix)]
    rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush)?;
    writeln!(io::stderr(), "{message}")?;
    let (schema, mut content) = (form.schema_json(), Map::new());
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let alone = json!({"type": "object", "properties": {name: field}});
        loop {
            write!(io::stderr(), "{}: ", escape(&label(name, field)))?;
            let mut line = String::new();
            if io::stdin().read_line(&mut line)? == 0 {
                return writeln!(io::stderr()).map(|()| None);
            }
            let value = match (line.trim(), is_required(schema, name)) {
                ("", false) => break,
                ("", true) if field["type"] != "boolean" => continue,
                (text, _) => typed(text, field),
            };
            match form.schema.checker_of(&alone).check("Try again", json!({name: value})) {
                Ok(_) => break drop(content.insert(name.clone(), value)),
                Err(mistake) => writeln!(io::stderr(), "{}", escape(mistake.message()))?,
            }
        }
    }
    Ok(Some(content))
}

fn label(name: &str, field: &Value) -> String {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut label = name.to_owned();
    if let Some(description) = field["description"].as_str() {
        label += &format!(" ({})", description.trim_end_matches('.'));
    }
    if field["type"] == "boolean" {
        return label + if field["default"] == true { " [Y/n]" } else { " [y/N]" };
    }
    if let Some(values) = field["enum"].as_array().or(field["items"]["enum"].as_array()) {
        let how_many = if field["type"] == "array" { "any" } else { "one" };
        label += &format!(
            " [{how_many} of: {}]",
            values.iter().map(plain).collect::<Vec<_>>().join(", ")
        );
    }
    if let Some(default) = field.get("default") {
        label += &format!(" [default: {}]", plain(default));
    }
    label
}

/// Other types stay text here, and argument repair converts them.
fn typed(text: &str, field: &Value) -> Value {
    match (field["type"].as_str(), text.to_lowercase().as_str()) {
        (Some("boolean"), "y" | "yes") => true.into(),
        (Some("boolean"), "" | "n" | "no") => false.into(),
        (Some("array"), _) => text.split(',').map(str::trim).collect(),
        _ => text.into(),
    }
}
