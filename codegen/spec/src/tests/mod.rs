mod diagnostics;
mod limits;
mod pasted;
mod permissions;
mod runtime;
mod types;
mod unions;
mod upstreams;
mod warnings;

use std::path::Path;

use serde_json::json;

use crate::{Problems, Spec, load, parse};

const HEAD: &str = "format: 1\nname: notes\nversion: 0.1.0\ndescription: Keep notes.\n";
const NOTES: &str = "\
tools:
  add_note:
    description: >-
      Save a
      note.
    effect: write
    input:
      text: {type: string, required: true, maxLength: 500, description: What to save.}
      pinned: {type: boolean, default: true}
      keep: {type: duration, maximum: 5m, env: NOTES_KEEP}
      rank: {type: integer, minimum: 0}
";

fn check(body: &str) -> Result<Spec, Problems> {
    parse("notes.yaml", &format!("{HEAD}{body}"))
}

#[test]
fn a_listing_is_small_and_the_schema_is_strict() {
    let tool = check(NOTES).unwrap().tools.remove(0);
    assert_eq!((tool.line, &tool.cli[..]), (6, &["add-note".to_owned()][..]));
    assert_eq!(tool.input[1].flag(), "no-pinned");
    assert_eq!(
        tool.listing(),
        json!({
            "name": "add_note",
            "description": "Save a note.",
            "inputSchema": {"type": "object", "required": ["text"], "properties": {
                "text": {"type": "string", "maxLength": 500, "description": "What to save."},
                "pinned": {"type": "boolean", "default": true},
                "keep": {"type": "string", "description": "A duration up to 5m."},
                "rank": {"type": "integer", "minimum": 0},
            }},
            "annotations": {"readOnlyHint": false, "destructiveHint": false},
        })
    );
    let schema = tool.input_schema();
    assert_eq!(schema["additionalProperties"], false);
    assert_eq!(schema["properties"]["rank"]["maximum"], u64::MAX);
    assert_eq!(
        schema["properties"]["keep"],
        json!({"type": "string", "x-duration": {"maximum": "5m"}, "x-env": "NOTES_KEEP"})
    );
}

#[test]
fn a_bom_and_crlf_change_neither_the_model_nor_a_place() {
    let as_windows =
        |body: &str| parse("notes.yaml", &format!("\u{feff}{HEAD}{body}").replace('\n', "\r\n"));
    assert_eq!(format!("{:?}", as_windows(NOTES).unwrap()), format!("{:?}", check(NOTES).unwrap()));
    for broken in [NOTES.replace("boolean", "bolean"), NOTES.replace("true}", "true")] {
        assert_eq!(
            as_windows(&broken).unwrap_err().to_string(),
            check(&broken).unwrap_err().to_string()
        );
    }
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("notes.yaml");
    let problem = || load(&path).unwrap_err().to_string();
    assert!(problem().contains("notes.yaml: error: cannot read the spec"));
    std::fs::write(&path, b"format: 1\nname: caf\xe9\n").unwrap();
    assert!(problem().contains("notes.yaml:2:10: error: this is not UTF-8"));
    std::fs::write(&path, "#".repeat(9 << 20)).unwrap();
    assert!(problem().contains("larger than 8 MiB"));
}

#[test]
fn the_manuals_sample_and_the_projects_specs_load_without_warnings() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../spec");
    let manual = std::fs::read_to_string(folder.join("docs/spec-format.md")).unwrap();
    let (sample, _) = manual.split_once("```yaml\n").unwrap().1.split_once("```").unwrap();
    let mut specs = vec![parse("sample", sample)];
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_some_and(|ending| ending == "yaml") {
            specs.push(load(&path));
        }
    }
    assert!(specs.len() > 1);
    for spec in specs {
        let spec = spec.unwrap_or_else(|problems| panic!("{problems}"));
        assert!(spec.warnings.is_empty(), "{}", spec.warnings[0]);
        assert!(spec.undescribed.is_empty(), "{}", spec.undescribed[0]);
    }
}
