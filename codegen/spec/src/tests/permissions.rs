use super::{HEAD, check};
use crate::Strictness;

fn tool(keys: &str) -> String {
    format!(
        "permissions: {{write: Change things.}}\ntools:\n  act: {{description: Act., {keys}}}\n"
    )
}

#[test]
fn a_tool_must_name_its_permission_or_none() {
    let problems = check(&tool("")).unwrap_err().to_string();
    assert!(problems.starts_with("notes.yaml:7:3: error: `act` names no permission"), "{problems}");
    assert!(problems.contains("`permission: none`"), "{problems}");
    assert!(check(&tool("permission: ")).is_err());
    assert_eq!(check(&tool("permission: none")).unwrap().tools[0].permission, None);
}

#[test]
fn lenient_loading_reads_a_missing_permission_as_none() {
    let read =
        |body: String| Strictness::Lenient.decode("old.yaml", (HEAD.to_owned() + &body).as_bytes());
    assert_eq!(read(tool("")).unwrap().tools[0].permission, None);

    // A permission that was named `none` must not silently open its tools.
    let guarded = tool("permission: none").replace("write:", "none:");
    assert!(check(&guarded).unwrap_err().to_string().contains("`none` cannot be declared"));
    assert_eq!(read(guarded).unwrap().tools[0].permission.as_deref(), Some("none"));
}
