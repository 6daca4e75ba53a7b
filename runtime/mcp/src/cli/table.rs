//! Lays a JSON reply out for a person.

use serde_json::{Map, Value};
use unicode_width::UnicodeWidthStr;

use super::escape;

pub fn render(value: &Value) -> String {
    match value {
        Value::Object(fields) => record(fields),
        Value::Array(items) if items.is_empty() => "(none)\n".to_owned(),
        Value::Array(items) if items.iter().all(Value::is_object) => table(items),
        Value::String(text) => format!("{}\n", text.trim_end()),
        other => cell(other) + "\n",
    }
}

/// Short fields line up first; tables and long texts follow under their names.
fn record(fields: &Map<String, Value>) -> String {
    let is_block = |value: &Value| match value {
        Value::String(text) => text.contains('\n'),
        Value::Array(items) => items.iter().all(Value::is_object),
        _ => false,
    };
    let (blocks, short): (Vec<_>, Vec<_>) = fields.iter().partition(|(_, value)| is_block(value));
    let rows: Vec<_> = short.iter().map(|(name, value)| vec![escape(name), cell(value)]).collect();
    let mut parts = vec![aligned(&rows)];
    parts.extend(blocks.iter().map(|(name, value)| match fields.len() {
        1 if value.is_array() => render(value),
        _ => format!("{name}:\n{}", render(value)),
    }));
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn table(items: &[Value]) -> String {
    let mut columns = Vec::new();
    for (name, value) in items.iter().filter_map(Value::as_object).flatten() {
        if !cell(value).is_empty() && !columns.contains(&name) {
            columns.push(name);
        }
    }
    let mut rows = vec![columns.iter().map(|name| escape(&name.to_uppercase())).collect()];
    rows.extend(items.iter().map(|item| columns.iter().map(|name| cell(&item[name])).collect()));
    aligned(&rows)
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => escape(text).replace('\n', "\\n").replace('\t', "\\t"),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(", "),
        Value::Object(fields) => {
            let pairs = fields.iter().map(|(name, value)| format!("{name} {}", cell(value)));
            pairs.collect::<Vec<_>>().join(", ")
        }
        other => other.to_string(),
    }
}

fn aligned(rows: &[Vec<String>]) -> String {
    let columns = 0..rows.first().map_or(0, Vec::len);
    let widest = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths: Vec<_> = columns.map(widest).collect();
    let line = |row: &Vec<String>| {
        let pad =
            |(cell, width): (&String, &usize)| cell.clone() + &" ".repeat(width + 2 - cell.width());
        row.iter().zip(&widths).map(pad).collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::render;

    #[test]
    fn columns_line_up_and_control_characters_show() {
        let reply = json!({"more": false, "notes": [
            {"id": 1, "text": "日本", "tag": null},
            {"id": 22, "text": "a\u{1b}[2J\nb", "tag": null},
        ]});
        let expected = "more  false\n\nnotes:\nID  TEXT\n1   日本\n22  a\\u{1b}[2J\\nb\n";
        assert_eq!(render(&reply), expected);
    }
}
