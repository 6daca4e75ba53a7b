use insta::assert_snapshot;

use super::{HEAD, check};
use crate::parse;

fn problems(body: &str) -> String {
    check(body).unwrap_err().to_string()
}

#[test]
fn files() {
    let texts = [
        "",
        "format: 2\nnovelty: true",
        "fromat: 1\nname: my notes\nversion: 1.0\nerrors: jsno\ntools: {}",
        "format: 1\n---\nformat: 1",
        "name: é€\ntools:\n\tping: {}",
        "name: é€\ndescription: Note: short",
        "name: !secret x",
        &format!("{HEAD}tools:\n  ping: {{description: A.}}\n  ping: {{description: B.}}"),
        &format!("{HEAD}tools:\n  - ping"),
        &format!("{HEAD}tools:\n  \"\\e[2Jping\": {{description: A.}}"),
    ];
    let all = texts.map(|text| parse("notes.yaml", text).unwrap_err().to_string());
    assert_snapshot!(all.join("\n\n"));
}

#[test]
fn schemas() {
    assert_snapshot!(problems(
        "\
types:
  Note: {fields: {owner: string}}
  Tree: {type: array, items: Branch}
  Branch: {type: object, additionalProperties: Tree}
tools:
  add:
    description: Add.
    input:
      a: {type: strng, default: 1}
      b: {type: string, max_length: 5}
      c: {type: string, description: One, or two}
      d: {type: array}
      e: {type: object, properties: {}}
      f: {type: integer, minimum: 5, maximum: 1}
      g: {type: [string, 'null']}
      h: {type: Note, clearable: true, required: true}
      i: {enum: [1, a]}
      j: {type: string, pattern: '(a'}
      k: {type: duration, maximum: 50}
      l: {type: array, items: duration}
      m: {description: No type.}
      n: {type: object}
      o: {type: string, required: yes}
      p: {tpye: string}
    output: Notes
"
    ));
}

#[test]
fn defaults_and_examples() {
    assert_snapshot!(problems(
        "\
tools:
  add:
    description: Add.
    input:
      a: {type: integer, maximum: 9, default: 10}
      b: {enum: [red, green], default: blue}
      c: {type: duration, default: 30}
      d: {type: string, required: true, default: x}
      e: {type: array, items: number, uniqueItems: true, default: [1, 1]}
  find:
    description: Find.
    input:
      text: {type: string, required: true, pattern: '^a', maxLength: 3}
      near: {type: array, maxItems: 1, items: {fields: {x: number}}}
      env: {type: object, additionalProperties: string}
    examples:
      - {txet: abc}
      - {text: b, env: {DEBUG: 1}}
      - text: abcd
        near: [{x: left}, {}]
"
    ));
}

#[test]
fn names_and_references() {
    assert_snapshot!(problems(
        "\
error_codes: {not_found: Gone., not-found: Lost.}
types:
  Option: {enum: [in-review, in-review]}
  AddNoteInput: string
parameters: {room: string}
tools:
  add_note: {description: Add.}
  instructions: {description: A hook.}
  list:
    description: List.
    uses: [rom, room]
    permission: read
    errors: [not_fond]
    input: {room: string, $top: integer}
    output: txet
  List: {description: Again.}
  show: {descripton: Show., effect: reads, structured: true}
"
    ));
}

#[test]
fn commands() {
    assert_snapshot!(problems(
        "\
tools:
  bead: {description: A.}
  bead_set: {description: A., cli: bead set}
  other: {description: A., cli: bead}
  help: {description: A.}
  send:
    description: A.
    input:
      json: {type: boolean, short: j}
      enter: {type: boolean, positional: true}
      jump: {type: string, short: j}
      keys: {type: array, items: string, positional: true}
      text: {type: string, positional: true}
"
    ));
}

#[test]
fn settings_and_questions() {
    let body = "\
settings:
  token: string
  pin: {type: integer, secret: true}
  home: {type: string, env: NOTES_PIN}
types:
  Word: string
  Upload: {fields: {file: bytes}}
tools:
  a: {description: A., asks: [Uplod, Word, Upload]}
  b: {description: B., confirm: true}
  c: {description: C., confirm: 'Drop {nam} and {tag}?', input: {name: string, tag: string}}
";
    let problems = problems(body);
    assert_snapshot!(problems);
}

#[test]
fn resources_and_prompts() {
    let body = "\
resources:
  a: {description: A.}
  b: {description: B., uri: notes/b}
  c: {description: C., uri: 'notes://{x}{y}'}
  d: {description: D., uri: 'notes://d/{id}', input: {key: string}}
  e: {description: E., uri: 'notes://e/{ids}', input: {ids: {type: array, items: string}}}
  f: {description: F., uri: 'notes://f', list: true, output: content, mime_type: png}
  g: {description: G., uri: 'notes://f'}
prompts:
  h: {description: H., output: string, complete: [nam], input: {name: string}, effect: read}
";
    let problems = problems(body);
    assert_snapshot!(problems);
}

#[test]
fn warnings() {
    let (name, long) = ("a".repeat(60), "word ".repeat(900));
    let body = format!(
        "tools:\n  {name}:\n    description: {long}\n    input: {{a: {{type: any, description: {long}}}}}"
    );
    let warnings: Vec<_> = check(&body).unwrap().warnings.iter().map(ToString::to_string).collect();
    assert_snapshot!(warnings.join("\n\n"));
}
