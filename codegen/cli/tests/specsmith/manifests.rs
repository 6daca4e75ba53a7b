use specsmith_testing::{Value, json};

use crate::project::{NOTES, Project, assert_contains};

const LIST: &str = r#"format = 1
[[manifest]]
spec = "notes"
files = ["package.json"]
set = { "/version" = "{version}", "/bins/1/a~1b" = "${ROOT}/{name}", "/tools" = "{tools}" }
[[manifest]]
spec = "notes"
files = ["pyproject.toml"]
set = { "/project/version" = "{version}", "/project/description" = "{description}" }
"#;
const PACKAGE: &str =
    "\u{feff} {\r\n\t\"version\" : \"0\", \"bins\": [1, {\"a/b\": \"\"}], \"tools\": [ ] }\r\n";
const SKILL: &str =
    "format = 1\n[[skill]]\nspec = 'notes'\nfile = 'SKILL.md'\nother_names = ['npx']";

fn project() -> Project {
    let project = Project::new();
    let head = "format: 1\nname: notes\nversion: 2.0.0\ndescription: Say \"hi\" {name}.\n";
    let tools = "tools:\n  a: {description: A.}\n  b: {description: B., mcp: false}\n";
    project.write("spec/notes.yaml", &format!("{head}{tools}"));
    project.write("spec/manifests.toml", LIST);
    project.write("package.json", PACKAGE);
    project.write("pyproject.toml", "[project]\nversion = '0' # mine\ndescription = ''\n");
    project
}

#[test]
fn values_are_set_and_every_other_byte_is_kept() {
    let project = project();
    project.succeeds("docs");
    let package = PACKAGE.replace("\"0\"", "\"2.0.0\"").replace("\"\"", "\"${ROOT}/notes\"");
    assert_eq!(project.read("package.json"), package.replace("[ ]", "[\"a\"]"));
    assert_eq!(
        project.read("pyproject.toml"),
        "[project]\nversion = \"2.0.0\" # mine\ndescription = \"Say \\\"hi\\\" {name}.\"\n"
    );
}

#[test]
fn a_drift_fails_the_check_and_names_the_command() {
    let project = project();
    project.succeeds("docs");
    project.succeeds("docs --check");
    let drifted = project.read("package.json").replace("2.0.0", "1.9.0");
    project.write("package.json", &drifted);
    project.fails("docs --check", &["run `specsmith docs`", "package.json differs"]);
    assert_eq!(project.read("package.json"), drifted);

    let command = "docs spec/notes.yaml --out out --manifests spec/manifests.toml";
    project.fails(&format!("{command} --check"), &[&format!("run `specsmith {command}`")]);
    project.succeeds(command);
    assert_eq!(project.run_in("spec", "docs --check").code, Some(0));

    let spec = project.read("spec/notes.yaml").replace("2.0.0", "3.0.0");
    project.write("spec/notes.yaml", &spec.replace(", mcp: false", ""));
    project.fails("docs --check", &["package.json differs", "pyproject.toml differs"]);
    project.succeeds("docs");
    let package: Value = serde_json::from_str(&project.read("package.json")[3..]).unwrap();
    assert_eq!(json!([package["version"], package["tools"]]), json!(["3.0.0", ["a", "b"]]));
}

#[test]
fn a_skill_names_every_tool_and_nothing_that_is_gone() {
    let project = Project::new();
    project.write("spec/manifests.toml", SKILL);
    project.write("SKILL.md", "`add_note` with `text`, `index`, `tidy`, `npx`, `HOME` or `a b`.");
    assert_eq!(project.succeeds("docs").stderr, "");
    project.succeeds("docs --check");

    project.write("spec/notes.yaml", &NOTES.replace("add_note", "jot"));
    let faults = ["SKILL.md never names notes's tool `jot`", "SKILL.md names `add_note`"];
    assert_contains(&project.succeeds("docs").stderr, &faults);
    project.fails("docs --check", &faults);
}

#[test]
fn a_bad_list_is_refused_and_nothing_is_written() {
    let project = project();
    for (good, bad, message) in [
        ("format = 1", "format = 2", "format 2 is unknown"),
        ("files = [\"py", "flies = [\"py", "line 8"),
        ("\"notes\"", "\"nots\"", "use one of: notes"),
        ("pyproject.toml", "../pyproject.toml", "outside the project"),
        ("pyproject.toml", "absent.toml", "cannot read absent.toml"),
        ("pyproject.toml", "spec/notes.yaml", "it is not JSON"),
        ("/project/version", "/project", "there is no string there"),
        ("/project/version", "project/version", "there is no string there"),
        ("{description}", "{title}", "is no template"),
    ] {
        project.write("spec/manifests.toml", &LIST.replace(good, bad));
        project.fails("docs", &[message]);
    }
    assert_eq!(project.read("package.json"), PACKAGE);
    assert!(!project.has("target"));
}
