//! Each test edits one spec, and compares the two in both directions.

use crate::project::{NOTES, Project, TRACKER, assert_contains};

const BREAKS: bool = true;
const SAFE: bool = false;

/// Asserts that the diff from `old` to `new` contains `line`. `forward` says whether that diff is
/// breaking, and `back` whether the reverse diff is.
#[track_caller]
fn assert_diff([old, new]: [String; 2], line: &str, [forward, back]: [bool; 2]) {
    let project = Project::new();
    project.write("old.yaml", &old);
    project.write("new.yaml", &new);
    let verdict = if forward { "breaking" } else { "safe    " };
    let finished = project.run_in(".", "diff old.yaml new.yaml");
    assert_contains(
        &format!("{}{}", finished.stdout, finished.stderr),
        &[&format!("  {verdict}  {line}\n")],
    );
    assert_eq!(finished.code, Some(forward.into()), "{finished:#?}");
    let finished = project.run_in(".", "diff new.yaml old.yaml");
    assert_eq!(finished.code, Some(back.into()), "{finished:#?}");
}

fn edit(from: &str, to: &str) -> [String; 2] {
    assert!(NOTES.contains(from), "{from}");
    [NOTES.to_owned(), NOTES.replace(from, to)]
}

fn tracker(from: &str, to: &str) -> [String; 2] {
    assert!(TRACKER.contains(from), "{from}");
    [TRACKER.to_owned(), TRACKER.replace(from, to)]
}

fn tool(old: &str, new: &str) -> [String; 2] {
    [old, new].map(|keys| format!("{NOTES}  t: {{description: T., {keys}}}\n"))
}

fn inputs(old: &str, new: &str) -> [String; 2] {
    tool(&format!("input: {{{old}}}"), &format!("input: {{{new}}}"))
}

/// The keys of one parameter, `a`.
fn input(old: &str, new: &str) -> [String; 2] {
    inputs(&format!("a: {{{old}}}"), &format!("a: {{{new}}}"))
}

/// The keys of one field of an output, `a`.
fn output(old: &str, new: &str) -> [String; 2] {
    let [old, new] = [old, new].map(|keys| format!("output: {{fields: {{a: {{{keys}}}}}}}"));
    tool(&old, &new)
}

macro_rules! cases {
    ($($name:ident: $specs:expr, $line:literal, $verdicts:expr;)*) => {
        $(#[test]
        fn $name() {
            assert_diff($specs, $line, $verdicts);
        })*
    };
}

cases! {
    server_name: edit("name: notes", "name: memos\ncommand: notes"),
        r#"server: name changed from "notes" to "memos""#, [BREAKS, BREAKS];
    command: edit("name: notes", "name: notes\ncommand: n"),
        r#"server: command changed from "notes" to "n""#, [BREAKS, BREAKS];
    version: edit("0.1.0", "0.2.0"),
        r#"server: version changed from "0.1.0" to "0.2.0""#, [SAFE, SAFE];
    error_style: edit("errors: json", "errors: text"),
        r#"server: errors changed from "json" to "text""#, [BREAKS, BREAKS];
    call_order: edit("errors: json", "errors: json\ncalls: in_order"),
        r#"server: calls changed from "concurrent" to "in_order""#, [SAFE, BREAKS];
    error_code: edit("error_codes:", "error_codes:\n  gone: Gone."),
        "server: error code `gone` added", [SAFE, BREAKS];
    error_code_of_a_tool: tool("errors: [full]", ""),
        "t: error code `full` removed", [BREAKS, SAFE];
    unsent_error_code: edit("full", "packed").map(|spec| spec.replace("errors: json", "")),
        "server: error code `full` removed", [SAFE, SAFE];
    permission: edit("permissions:", "permissions:\n  see: See."),
        "server: permission `see` added", [SAFE, SAFE];
    permission_of_a_tool: tool("", "permission: change"),
        r#"t: permission changed from none to "change""#, [BREAKS, BREAKS];
    built_in_command: edit("tools:\n", "tools:\n  serve: {description: Serve tea.}\n"),
        r#"server: built-in command changed from "serve" to "serve-server""#, [BREAKS, BREAKS];

    tool_removed: edit("  index:\n    description: List the notes.\n    effect: read\n    permission: none\n", ""),
        "index: tool removed", [BREAKS, SAFE];
    cli_word: edit("cli: store tidy", "cli: tidy"),
        r#"tidy: cli changed from "store tidy" to "tidy""#, [BREAKS, BREAKS];
    hidden_from_mcp: tool("", "mcp: false"), "t: mcp changed from true to false", [BREAKS, SAFE];
    effect: tool("effect: read", "effect: write"),
        r#"t: effect changed from "read" to "write""#, [BREAKS, SAFE];
    idempotent: tool("idempotent: true", ""),
        "t: idempotent changed from true to none", [BREAKS, SAFE];
    open_world: tool("open_world: false", "open_world: true"),
        "t: open_world changed from false to true", [BREAKS, SAFE];
    description: edit("List the notes.", "List them."), "index: description changed", [SAFE, SAFE];

    confirmation: tool("confirm: Sure?", ""), r#"t: confirm changed from "Sure?" to none"#, [BREAKS, BREAKS];
    confirmation_reworded: tool("confirm: Sure?", "confirm: Certain?"),
        r#"t: confirm changed from "Sure?" to "Certain?""#, [SAFE, SAFE];
    question: tool("", "asks: [Place]"), r#"t: asks changed from [] to ["Place"]"#, [BREAKS, BREAKS];
    optional_setting: tracker("settings:\n", "settings:\n  port: integer\n"), "settings.port: added", [SAFE, BREAKS];
    required_setting: tracker("secret: true", "secret: true, required: true"),
        "settings.hook_key: now required", [BREAKS, SAFE];
    secret: tracker("secret: true,", ""), "settings.hook_key: secret changed from true to false", [BREAKS, SAFE];
    resource_uri: tracker("tracker://issues/", "tracker://bugs/"),
        r#"resource issue: uri changed from "tracker://issues/{id}" to "tracker://bugs/{id}""#, [BREAKS, BREAKS];
    resource_opened: tracker("{id}\n    permission: browse", "{id}\n    permission: none"),
        r#"resource issue: permission changed from "browse" to none"#, [BREAKS, BREAKS];
    resource_list: tracker("    list: true\n", ""), "resource issue: list changed from true to false", [BREAKS, SAFE];
    prompt_added: tracker("prompts:\n", "prompts:\n  greet: {description: Greet.}\n"), "prompt greet: added", [SAFE, BREAKS];
    prompt_argument: tracker("[outline, thorough]", "[outline]"),
        r#"prompt plan input.depth: enum value "thorough" removed"#, [BREAKS, SAFE];

    parameter_removed: inputs("a: string", ""), "t input.a: removed", [BREAKS, SAFE];
    required_parameter_added: inputs("", "a: {type: string, required: true}"),
        "t input.a: added, and required", [BREAKS, BREAKS];
    newly_required: input("type: string, default: x", "type: string, required: true"),
        "t input.a: now required", [BREAKS, SAFE];
    parameter_type: input("type: string", "type: duration"),
        r#"t input.a: type changed from "string" to "duration""#, [BREAKS, SAFE];
    unrelated_type: input("type: string", "type: boolean"),
        r#"t input.a: type changed from "string" to "boolean""#, [BREAKS, BREAKS];
    wider_number: input("type: integer", "type: number"),
        r#"t input.a: type changed from "integer" to "number""#, [SAFE, BREAKS];
    wider_number_with_a_limit: input("type: integer", "type: number, maximum: 5"),
        "t input.a: maximum changed from none to 5", [BREAKS, BREAKS];
    enum_becomes_its_range: input("enum: [1, 2]", "type: integer, minimum: 1, maximum: 3"),
        "t input.a: enum changed from [1,2] to none", [SAFE, BREAKS];
    format: input("type: string", "type: date"),
        r#"t input.a: format changed from none to "date""#, [BREAKS, SAFE];
    deprecation: tool("", "deprecated: true"),
        r#"t: deprecated changed from none to "Deprecated.""#, [SAFE, SAFE];
    short_flag: input("type: string, short: a", "type: string"),
        r#"t input.a: short changed from "a" to none"#, [BREAKS, SAFE];
    flag_taken: inputs("_id: string", "_id: string, id: string"),
        r#"t input._id: flag changed from "--id" to "--underscore-id""#, [BREAKS, BREAKS];
    clearable: input("type: string", "type: string, clearable: true"),
        "t input.a: now clearable", [BREAKS, BREAKS];
    required_takes_null: input("type: string, required: true", "type: string, required: true, nullable: true"),
        "t input.a: now nullable", [SAFE, BREAKS];
    item_takes_null: input("type: array, items: string", "type: array, items: {type: string, nullable: true}"),
        "t input.a[]: now nullable", [SAFE, BREAKS];
    input_variant: input("tag: k, variants: {x: {}}", "tag: k, variants: {x: {}, y: {}}"),
        r#"t input.a: variant "y" added"#, [SAFE, BREAKS];
    field_of_a_variant: input("tag: k, variants: {x: {fields: {b: any}}}", "tag: k, variants: {x: {}}"),
        "t input.a(x).b: removed", [BREAKS, SAFE];
    output_variant: output("tag: k, variants: {x: {}}", "tag: k, variants: {x: {}, y: {}}"),
        r#"t output.a: variant "y" added"#, [BREAKS, BREAKS];
    key_may_be_absent: output("type: string, nullable: true", "type: string"),
        "t output.a: now optional", [BREAKS, BREAKS];
    within_recursion: ["string", "{type: string, maxLength: 1}"].map(|leaf| {
        let types = format!("types:\n  Tree: {{fields: {{leaf: {leaf}, next: Tree}}}}");
        tool("input: {a: Tree}", "")[0].replace("types:", &types)
    }),
        "t input.a.next.leaf: maxLength changed from none to 1", [BREAKS, SAFE];
    default_changed: input("type: integer, default: 1", "type: integer, default: 2"),
        "t input.a: default changed from 1 to 2", [BREAKS, BREAKS];
    input_enum_value: input("enum: [x, y]", "enum: [x]"),
        r#"t input.a: enum value "y" removed"#, [BREAKS, SAFE];
    input_becomes_enum: input("type: string", "enum: [x]"),
        r#"t input.a: enum changed from none to ["x"]"#, [BREAKS, SAFE];
    input_choice: input("anyOf: [string, integer]", "type: string"),
        r#"t input.a: no longer "integer""#, [BREAKS, SAFE];
    limit_of_a_choice: input(
        "anyOf: [string, integer]",
        "anyOf: [integer, {type: string, maxLength: 1}]"
    ),
        "t input.a: maxLength changed from none to 1", [BREAKS, SAFE];
    meaning_of_null: input("type: string, default: x", "type: string, default: x, nullable: true"),
        "t input.a: now nullable", [BREAKS, BREAKS];
    environment: input("type: string, env: A", "type: string"),
        r#"t input.a: env changed from "A" to none"#, [BREAKS, SAFE];
    nested_field: input(
        "type: array, items: {fields: {b: any}}",
        "type: array, items: {fields: {}}"
    ),
        "t input.a[].b: removed", [BREAKS, SAFE];
    value_of_a_map: input(
        "type: object, additionalProperties: any",
        "type: object, additionalProperties: string"
    ),
        r#"t input.a.*: type changed from "any" to "string""#, [BREAKS, SAFE];

    minimum: input("type: integer", "type: integer, minimum: 0"),
        "t input.a: minimum changed from none to 0", [BREAKS, SAFE];
    maximum: input("type: number, maximum: 10", "type: number, maximum: 9.5"),
        "t input.a: maximum changed from 10 to 9.5", [BREAKS, SAFE];
    duration: input("type: duration, maximum: 1h", "type: duration, maximum: 50m"),
        r#"t input.a: maximum changed from "1h" to "50m""#, [BREAKS, SAFE];
    min_length: input("type: string, minLength: 1", "type: string, minLength: 2"),
        "t input.a: minLength changed from 1 to 2", [BREAKS, SAFE];
    max_length: edit("500", "100"),
        "add_note input.text: maxLength changed from 500 to 100", [BREAKS, SAFE];
    min_items: edit("maxItems: 8", "maxItems: 8, minItems: 1"),
        "add_note input.tags: minItems changed from none to 1", [BREAKS, SAFE];
    max_items: edit("maxItems: 8", "maxItems: 7"),
        "add_note input.tags: maxItems changed from 8 to 7", [BREAKS, SAFE];
    unique_items: edit("maxItems: 8", "maxItems: 8, uniqueItems: true"),
        "add_note input.tags: uniqueItems changed from none to true", [BREAKS, SAFE];
    pattern_added: input("type: string", "type: string, pattern: x"),
        r#"t input.a: pattern changed from none to "x""#, [BREAKS, SAFE];
    pattern_replaced: input("type: string, pattern: x", "type: string, pattern: y"),
        r#"t input.a: pattern changed from "x" to "y""#, [BREAKS, BREAKS];

    position_lost: input("type: any, positional: true", "type: any"),
        r#"t: positions changed from ["a"] to []"#, [BREAKS, SAFE];
    positions_swapped: inputs(
        "a: &p {type: any, positional: true}, b: *p",
        "b: &p {type: any, positional: true}, a: *p"
    ),
        r#"t: positions changed from ["a","b"] to ["b","a"]"#, [BREAKS, BREAKS];
    word_taken: inputs(
        "a: &p {type: any, positional: true}, b: {type: any, positional: true, required: true}",
        "a: &p {type: any, positional: true}, b: *p"
    ),
        "t: an earlier positional argument now takes the value meant for `b`", [BREAKS, BREAKS];

    output_kind: tool("", "output: string"),
        r#"t: output changed from "text" to "JSON""#, [BREAKS, BREAKS];
    no_longer_structured: tool("output: Note, structured: true", "output: Note"),
        "t: structured changed from true to false", [BREAKS, SAFE];
    output_field_removed: output("fields: {b: {type: any, required: true}}", "fields: {}"),
        "t output.a.b: removed", [BREAKS, SAFE];
    output_type: output("type: integer", "type: number"),
        r#"t output.a: type changed from "integer" to "number""#, [BREAKS, SAFE];
    output_choice: output("type: string", "anyOf: [string, integer]"),
        r#"t output.a: may now be "integer""#, [BREAKS, SAFE];
    output_optional: output("type: any, required: true", "type: any"),
        "t output.a: now optional", [BREAKS, SAFE];
    output_nullable: output(
        "type: string, required: true",
        "type: string, required: true, nullable: true"
    ),
        "t output.a: now nullable", [BREAKS, SAFE];
    output_enum_value: output("enum: [x]", "enum: [x, y]"),
        r#"t output.a: enum value "y" added"#, [BREAKS, BREAKS];
    output_limit_within_nullable: edit("maximum: 90", "maximum: 91"),
        "add_note output.from.north: maximum changed from 90 to 91", [BREAKS, SAFE];
}

#[test]
fn another_way_to_write_the_same_is_no_change() {
    let project = Project::new();
    for [old, new] in [
        edit("Place", "Point"),
        edit("    permission: none\n", ""),
        output("type: string, nullable: true", "type: string, nullable: true, required: true"),
        input(
            "type: duration, default: 60s, maximum: 60m",
            "type: duration, default: 1m, maximum: 1h",
        ),
        input("type: number, default: 1", "type: number, default: 1.0"),
        input("type: string", "type: string, minLength: 0"),
        input("enum: [x, y]", "enum: [y, x]"),
        inputs("a: any, b: any", "b: any, a: any"),
    ] {
        project.write("old.yaml", &old);
        project.write("new.yaml", &new);
        assert_eq!(project.succeeds("diff old.yaml new.yaml").stdout, "new.yaml: no changes\n");
    }
}

#[test]
fn breaks_come_first_and_are_counted() {
    let project = Project::new();
    project.write("new.yaml", &NOTES.replace("0.1.0", "0.2.0").replace("index:", "list:"));
    let finished = project.run_in(".", "diff spec/notes.yaml new.yaml");
    let expected = r#"new.yaml: 1 breaking, 2 safe
  breaking  index: tool removed
  safe      server: version changed from "0.1.0" to "0.2.0"
  safe      list: tool added
"#;
    assert_eq!(finished.stdout, expected);
    assert_contains(&finished.stderr, &["1 change breaks callers"]);
}

#[test]
fn it_needs_two_good_specs() {
    let project = Project::new();
    assert_eq!(project.run_in(".", "diff spec/notes.yaml").code, Some(2));
    project.write("bad.yaml", &NOTES.replace("errors: json", "errors: jsno"));
    project.fails("diff bad.yaml absent.yaml", &["bad.yaml:6:", "absent.yaml: error: cannot read"]);
}
