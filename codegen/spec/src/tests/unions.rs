use serde_json::json;

use super::check;

pub fn tool_with(parameter: &str) -> String {
    format!("tools:\n  a:\n    description: Act.\n    input:\n      b: {parameter}\n")
}

#[test]
fn clients_are_shown_no_union_of_types() {
    for (parameter, listed) in [
        (
            "{anyOf: [integer, {enum: [all]}], description: How many.}",
            json!({"description": "How many. Either integer or one of [\"all\"]."}),
        ),
        ("{type: integer, default: 5, nullable: true}", json!({"type": "integer", "default": 5})),
    ] {
        let spec = check(&tool_with(parameter)).unwrap();
        assert_eq!(spec.tools[0].listing()["inputSchema"]["properties"]["b"], listed);
    }
}

#[test]
fn unclear_choices_are_refused() {
    for (parameter, words) in [
        ("{anyOf: [string]}", "two choices or more"),
        ("{anyOf: [integer, number]}", "same JSON kind"),
        ("{anyOf: [string, any]}", "cannot be a choice"),
        ("{anyOf: [{fields: {a: string}}, {fields: {c: string}}]}", "`tag` and `variants`"),
        ("{anyOf: [string, integer], default: true}", "cannot be true"),
        ("{anyOf: [string, {type: integer, minimum: 1}], default: 0}", "at least 1"),
    ] {
        let problems = check(&tool_with(parameter)).unwrap_err().to_string();
        assert!(problems.contains(words), "{problems}");
    }
}
