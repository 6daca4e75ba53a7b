use super::check;

fn messages(body: &str) -> [Vec<String>; 2] {
    let spec = check(body).unwrap_or_else(|problems| panic!("{problems}"));
    [spec.warnings, spec.undescribed].map(|list| list.into_iter().map(|it| it.message).collect())
}

/// `body` builds a spec of a given size. Asserts that it has no warning at `limit`, and exactly one
/// just above it.
#[track_caller]
fn assert_warns_past(limit: usize, body: impl Fn(usize) -> String, warning: &str) {
    assert_eq!(messages(&body(limit))[0], [""; 0]);
    let [warnings, _] = messages(&body(limit + 1));
    assert!(matches!(&warnings[..], [only] if only.contains(warning)), "{warnings:?}");
}

fn tool(keys: &str) -> String {
    format!("tools: {{a: {{description: A., {keys}}}}}")
}

#[test]
fn long_names() {
    let body =
        |size| format!("tools: {{{}: {{description: A.}}}}", "a".repeat(size - "notes".len()));
    assert_warns_past(57, body, "have 58 characters together");
}

#[test]
fn a_long_description() {
    let body = |size| format!("tools: {{a: {{description: {}}}}}", "é".repeat(size));
    assert_warns_past(2048, body, "`description` has 2049 characters");
}

#[test]
fn long_instructions() {
    let body = |size| format!("instructions: {}\n{}", "é".repeat(size), tool(""));
    assert_warns_past(2048, body, "`instructions` has 2049 characters");
}

#[test]
fn a_large_schema() {
    let frame = r#"{"type":"object","properties":{"b":{"description":""}}}"#.len();
    let body = |size| {
        tool(&format!("input: {{b: {{type: any, description: {}}}}}", "a".repeat(size - frame)))
    };
    assert_warns_past(4000, body, "has 4001 bytes");
}

#[test]
fn a_large_result() {
    let text = |size| tool(&format!("output: {{type: string, maxLength: {size}}}"));
    assert_warns_past(40_000, text, "a result of 40001 characters");
    let item = "{fields: {b: {type: string, maxLength: 98, nullable: true}}}";
    let list = |size| tool(&format!("output: {{type: array, maxItems: {size}, items: {item}}}"));
    assert_warns_past(400, list, "a result of 40100 characters");
}

#[test]
fn no_client_sees_a_command() {
    let (name, text) = ("a".repeat(60), "a".repeat(3000));
    assert_eq!(
        messages(&format!("tools: {{{name}: {{description: {text}, mcp: false}}}}"))[0],
        [""; 0]
    );
}

#[test]
fn a_missing_description_is_named_once_where_it_is_written() {
    let [_, undescribed] = messages(
        "\
types:
  Id: {type: integer, description: A number.}
  Note: {fields: {id: Id, text: string}}
parameters: {room: string}
tools:
  a: {description: A., uses: [room], input: {id: {type: Id}, note: Note}, output: Note}
  b:
    description: B.
    uses: [room]
    output: {type: array, items: {fields: {size: integer, age: {type: integer, description: Days.}}}}
",
    );
    let expected = ["field `text`", "parameter `room`", "parameter `note`", "field `size`"];
    assert_eq!(undescribed, expected.map(|what| format!("the {what} has no description")));
}

#[test]
fn warnings_past_twenty_are_counted() {
    let parameters: String = (0..25).map(|index| format!("p{index}: string, ")).collect();
    let [_, undescribed] = messages(&tool(&format!("input: {{{parameters}}}")));
    assert_eq!(undescribed[20..], ["and 5 more"]);
}
