//! Any OpenAPI document is refused, or becomes a spec that loads and accounts for each operation.
//! `tests/fuzz` runs the same checks.

use std::io::Write;

use fastrand::Rng;
use serde_json::{Value, json};
use specsmith_spec::Spec;

use super::{openapi, repair};

pub fn check(input: &[u8]) -> Option<Spec> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(input).unwrap();
    let (mut draft, operations) = openapi::draft(file.path(), None, &Default::default()).ok()?;
    let text = repair::until_valid(&mut draft);
    let notes: Vec<_> = draft.notes.iter().map(ToString::to_string).collect();
    assert!(!notes.concat().contains(char::is_control), "{notes:?}");
    let (kept, _) = draft.count_tools();
    let left_out = notes.iter().filter(|note| note.contains("left out")).count();
    assert!(kept + left_out >= operations, "an operation is missing without a note: {notes:?}");

    // One bad part of a document must not cost its other operations.
    let text = text.inspect_err(|failure| assert_eq!(kept, 0, "{failure}")).ok()?;
    let spec = specsmith_spec::parse("any.yaml", &text).unwrap();
    assert_eq!(spec.tools.len(), kept, "{text}");
    Some(spec)
}

/// A document with two operations of random parts, in which one value may be of the wrong kind.
pub fn sample(random: &mut Rng) -> Vec<u8> {
    let mut document = json!({
        "openapi": "3.1.0",
        "info": {"title": name(random), "version": "1"},
        "servers": [{"url": "https://{host}/v1", "variables": {"host": {"default": "a.example"}}}],
        "security": [{"key": []}],
        "paths": {"/items/{id}": {"get": operation(random), "post": operation(random)}},
        "components": {
            "schemas": {"A": schema(random, 2), "B": schema(random, 1)},
            "securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": name(random)}},
        },
    });
    let odd = json!([null, true, -1, "", "\u{1b}[2J\n# {a}", [], {}, {"$ref": "#"}]);
    if let Some(value) = odd.get(random.usize(..12)) {
        *descendant(&mut document, random) = value.clone();
    }
    document.to_string().into()
}

fn operation(random: &mut Rng) -> Value {
    let place = random.choice(["query", "header", "cookie", "path"]);
    let media = random.choice(["application/json", "application/x-www-form-urlencoded"]).unwrap();
    json!({
        "operationId": name(random),
        "summary": name(random),
        "parameters": [
            {"name": "id", "in": "path", "required": true, "schema": {"type": "string"}},
            {"name": name(random), "in": place, "explode": random.bool(), "schema": schema(random, 1)},
        ],
        "requestBody": {"required": random.bool(), "content": {media: {"schema": schema(random, 2)}}},
    })
}

fn schema(random: &mut Rng, depth: u8) -> Value {
    let inner = |random: &mut Rng| schema(random, depth - 1);
    match random.u8(..if depth == 0 { 5 } else { 10 }) {
        0 => json!({"$ref": format!("#/components/schemas/{}", random.char('A'..='C'))}),
        1 => json!({"type": "integer", "minimum": random.i8(..), "maximum": 9, "default": 5}),
        2 => json!({"type": ["string", "null"], "pattern": name(random), "format": "date"}),
        3 => json!({"enum": [name(random), name(random)], "nullable": true}),
        4 => json!({"const": name(random)}),
        5 => json!({"type": "array", "items": inner(random)}),
        6 => json!({"type": "object", "additionalProperties": inner(random)}),
        7 => {
            let keyword = random.choice(["oneOf", "anyOf", "allOf"]).unwrap();
            json!({keyword: [inner(random), inner(random)]})
        }
        _ => {
            let properties = json!({name(random): inner(random), name(random): inner(random)});
            json!({"properties": properties, "required": [name(random)]})
        }
    }
}

fn name(random: &mut Rng) -> &'static str {
    random.choice(["id", "ID", "type", "a-b", "a_b", "7", "é", "a[b]", "help", "a: #b"]).unwrap()
}

fn descendant<'a>(value: &'a mut Value, random: &mut Rng) -> &'a mut Value {
    let count = value.as_object().map(|it| it.len()).or(value.as_array().map(Vec::len));
    let index = count.filter(|count| *count > 0 && random.u8(..6) > 0).map(|it| random.usize(..it));
    match (value, index) {
        (Value::Object(map), Some(index)) => {
            descendant(map.values_mut().nth(index).unwrap(), random)
        }
        (Value::Array(list), Some(index)) => descendant(&mut list[index], random),
        (value, _) => value,
    }
}

#[test]
fn a_document_is_refused_or_becomes_a_spec_that_loads() {
    let mut random = Rng::with_seed(1);
    let is_imported = |_: &usize| {
        let document = sample(&mut random);
        println!("{}", String::from_utf8_lossy(&document));
        check(&document).is_some()
    };
    let imported = (0..200).filter(is_imported).count();
    assert!(imported > 120, "only {imported} were imported");
}
