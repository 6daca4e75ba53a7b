use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::project::{NOTES, Project};

fn schema() -> Value {
    serde_json::from_str(&Project::new().succeeds("schema").stdout).unwrap()
}

/// The alternatives that the loader suggests for the invalid word `zzzzzzzz` in `lines`.
fn offered(lines: &str) -> BTreeSet<String> {
    let text = format!("format: 1\nname: a\nversion: a\ndescription: A.\n{lines}");
    let problems = specsmith_spec::parse("a.yaml", &text).map(drop).unwrap_err();
    let lists = problems.iter().filter_map(|problem| problem.fix.strip_prefix("use one of: "));
    lists.flat_map(|list| list.split(", ")).map(str::to_owned).collect()
}

fn tool(keys: &str) -> String {
    format!("tools: {{a: {{description: A., {keys}}}}}")
}

fn keys(object: &Value) -> BTreeSet<String> {
    object["properties"].as_object().unwrap().keys().cloned().collect()
}

fn words(choice: &Value) -> BTreeSet<String> {
    serde_json::from_value(choice["enum"].clone()).unwrap()
}

#[test]
fn it_has_the_loaders_keys_and_words() {
    let schema = schema();
    let definitions = &schema["definitions"];
    assert_eq!(keys(&schema), offered("zzzzzzzz: 1"));
    assert_eq!(keys(&definitions["tool"]), offered(&tool("zzzzzzzz: 1")));
    for kind in ["resource", "prompt"] {
        assert_eq!(keys(&definitions[kind]), offered(&format!("{kind}s: {{a: {{zzzzzzzz: 1}}}}")));
    }
    assert_eq!(keys(&definitions["upstream"]), offered("upstreams: {a: {zzzzzzzz: 1}}"));
    assert_eq!(keys(&definitions["http"]), offered(&tool("http: {zzzzzzzz: 1}")));
    for key in ["errors", "calls"] {
        assert_eq!(words(&schema["properties"][key]), offered(&format!("{key}: zzzzzzzz")));
    }
    let effect = &definitions["tool"]["properties"]["effect"];
    assert_eq!(words(effect), offered(&tool("effect: zzzzzzzz")));
    let types = offered(&tool("output: zzzzzzzz"));
    assert_eq!(words(&definitions["type"]["anyOf"][0]), types);

    let of_setting = |ty| offered(&format!("settings: {{a: {{type: {ty}, zzzzzzzz: 1}}}}"));
    assert_eq!(keys(&definitions["settingKeys"]), types.iter().flat_map(of_setting).collect());
    for (definition, place) in [
        ("schemaKeys", "output: SCHEMA"),
        ("fieldKeys", "output: {fields: {b: SCHEMA}}"),
        ("parameterKeys", "input: {b: SCHEMA}"),
    ] {
        let of_type =
            |ty| offered(&tool(&place.replace("SCHEMA", &format!("{{type: {ty}, zzzzzzzz: 1}}"))));
        let known: BTreeSet<_> = types.iter().flat_map(of_type).collect();
        assert_eq!(keys(&definitions[definition]), known, "{definition}");
    }
}

#[test]
fn every_key_is_described() {
    let schema = schema();
    let objects = schema["definitions"].as_object().unwrap().values().chain([&schema]);
    for (key, mut property) in objects.filter_map(|each| each["properties"].as_object()).flatten() {
        if let Some(target) = property["$ref"].as_str() {
            property = schema.pointer(&target[1..]).unwrap();
        }
        assert!(property["description"].is_string(), "{key}");
    }
}

#[test]
fn the_projects_specs_name_it_and_fit_it() {
    let validator = jsonschema::validator_for(&schema()).unwrap();
    let mistakes = |text: &str| -> Vec<_> {
        let spec: Value = serde_yaml::from_str(text).unwrap();
        validator.iter_errors(&spec).map(|error| error.to_string()).collect()
    };
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../spec");
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let specs: Vec<_> = files.filter(|file| file.extension() == Some("yaml".as_ref())).collect();
    assert!(!specs.is_empty());
    for file in specs {
        let text = fs::read_to_string(&file).unwrap();
        assert!(text.starts_with("# yaml-language-server: $schema=specsmith.schema.json\n"));
        assert_eq!(mistakes(&text), [""; 0], "{file:?}");
    }
    assert_eq!(mistakes(include_str!("../../../fixture/everything.yaml")), [""; 0]);
    assert_eq!(mistakes(include_str!("../../../fixture/rich-types.yaml")), [""; 0]);
    assert_eq!(mistakes(crate::project::TRACKER), [""; 0]);
    assert_eq!(mistakes(include_str!("../../../fixture/shop.yaml")), [""; 0]);
    assert_eq!(mistakes(NOTES), [""; 0]);
    for (right, wrong) in [("maxLength", "max"), ("effect: read", "effect: see"), ("500", "many")] {
        assert_eq!(mistakes(&NOTES.replace(right, wrong)).len(), 1, "{wrong}");
    }
}
