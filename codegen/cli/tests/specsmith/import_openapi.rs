//! `specsmith import --openapi`.

use serde_json::{Map, Value, json};
use specsmith_spec::Spec;

use crate::project::{Project, assert_contains};

const LIBRARY: &str = include_str!("library-api.yaml");
const IMPORT: &str = "import --openapi api";

fn with(document: &str) -> Project {
    let project = Project::new();
    project.write("api", document);
    project
}

fn import(document: &str, flags: &str) -> (Spec, String) {
    let finished = with(document).succeeds(format!("{IMPORT} {flags}").trim_end());
    (specsmith_spec::parse("imported", &finished.stdout).unwrap(), finished.stderr)
}

/// A document with one operation, whose body is the schema `T0`.
fn with_body(schemas: Value) -> String {
    let body =
        json!({"content": {"application/json": {"schema": {"$ref": "#/components/schemas/T0"}}}});
    let paths = json!({"/a": {"post": {"summary": "Add.", "requestBody": body}}});
    json!({"openapi": "3.1.0", "paths": paths, "components": {"schemas": schemas}}).to_string()
}

fn names(spec: &Spec) -> Vec<&str> {
    spec.tools.iter().map(|tool| tool.name.as_str()).collect()
}

#[test]
fn a_document_is_translated_and_each_loss_is_told() {
    let finished = with(LIBRARY).succeeds(IMPORT);
    insta::assert_snapshot!(format!("{}\n--- stderr\n{}", finished.stdout, finished.stderr));
}

#[test]
fn json_and_a_file_from_windows_give_the_same_spec() {
    let json = serde_yaml::from_str::<Value>(LIBRARY).unwrap();
    let expected = with(LIBRARY).succeeds(IMPORT).stdout;
    for text in [format!("{json:#}"), LIBRARY.to_owned()] {
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(with(&saved).succeeds(IMPORT).stdout, expected);
    }
}

#[test]
fn operations_are_chosen_by_tag_and_by_name() {
    let (spec, _) = import(LIBRARY, "--tag books --only getScan,lend --name town");
    assert_eq!(names(&spec), ["list_books", "books_add", "edit_book", "get_scan", "lend"]);
    assert_eq!(spec.name, "town");
    let (spec, _) = import(LIBRARY, "--only get_scan");
    assert_eq!(
        spec.settings.iter().map(|one| &*one.name).collect::<Vec<_>>(),
        ["scans_url", "key"]
    );

    let project = with(LIBRARY);
    project.fails(&format!("{IMPORT} --tag Boks"), &["The document's tags: Books"]);
    project.fails(&format!("{IMPORT} --only listBoks"), &["Did you mean"]);
    project.fails(&format!("{IMPORT} --name Town"), &["cannot name a server"]);
    project.fails(&format!("{IMPORT} --only addScan"), &["multipart/form-data", "no tools"]);
    for usage in ["import --tag a -- true", "import --openapi api --url a"] {
        assert_eq!(project.run_in(".", usage).code, Some(2), "{usage}");
    }
}

#[test]
fn an_update_sends_no_default_of_the_document() {
    let (spec, _) = import(LIBRARY, "--only editBook");
    assert!(!spec.tools[0].input_schema().to_string().contains("\"default\""));
}

#[test]
fn long_and_clashing_names_stay_apart() {
    let long = "word ".repeat(20);
    let ids = ["getV1", "get_v_1", "+++", "2fa", &long, &format!("{long} more")];
    let paths = ids
        .iter()
        .enumerate()
        .map(|(index, id)| (format!("/p{index}"), json!({"get": {"operationId": id}})));
    let document = json!({"openapi": "3.1.1", "paths": paths.collect::<Map<_, _>>()});
    let (spec, notes) = import(&document.to_string(), "");
    let [whole, numbered] =
        [format!("{}word", "word_".repeat(12)), format!("{}2", "word_".repeat(12))];
    assert_eq!(names(&spec), ["get_v1", "get_v_1_2", "get_p2", "x2fa", &whole, &numbered]);
    assert_contains(
        &notes,
        &["no whole address", "a bearer token is assumed", "renamed from get_v_1"],
    );
}

#[test]
fn schemas_that_multiply_or_loop_are_cut_short() {
    let to = |index: usize| json!({"$ref": format!("#/components/schemas/T{index}")});
    let chain = |link: &dyn Fn(Value) -> Value| {
        with_body((0..30).map(|index| (format!("T{index}"), link(to(index + 1)))).collect())
    };
    let wide = chain(
        &|next| json!({"properties": {"a": next, "b": next, "c": next, "d": next, "e": next}}),
    );
    let (spec, notes) = import(&wide, "");
    assert!(spec.tools[0].input_schema().to_string().len() < 100_000);
    assert_contains(&notes, &["lies too deep"]);
    with(&chain(&|next| json!({"anyOf": [next, next, next]})))
        .fails(IMPORT, &["too large to write out"]);
    assert_contains(&import(&with_body(json!({"T0": to(0)})), "").1, &["T0 contains itself"]);
}

#[test]
fn a_value_of_the_wrong_kind_anywhere_is_no_crash() {
    fn places(value: &Value, pointer: String, all: &mut Vec<String>) {
        let items = value
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .map(|(at, one)| (at.to_string(), one));
        let entries =
            value.as_object().into_iter().flatten().map(|(key, one)| (key.replace('/', "~1"), one));
        items
            .chain(entries)
            .for_each(|(key, inner)| places(inner, format!("{pointer}/{key}"), all));
        all.push(pointer);
    }
    let (original, mut all) = (serde_yaml::from_str::<Value>(LIBRARY).unwrap(), Vec::new());
    places(&original, String::new(), &mut all);
    let odd = [
        json!(null),
        json!("{é"),
        json!(-1.5),
        json!([[]]),
        json!({"$ref": "#"}),
        json!(true),
        json!({}),
    ];
    let project = Project::new();
    for round in 0..40 {
        let mut document = original.clone();
        for (index, pointer) in all.iter().enumerate().skip(round).step_by(40) {
            let Some(place) =
                document.pointer_mut(pointer).filter(|_| pointer.matches('/').count() > 2)
            else {
                continue;
            };
            *place = odd[index % odd.len()].clone();
        }
        project.write("api", &document.to_string());
        let finished = project.run_in(".", IMPORT);
        assert!(matches!(finished.code, Some(0 | 1)), "{document}\n{}", finished.stderr);
    }
}

#[test]
fn each_bad_file_gets_a_clear_message() {
    for (text, message) in [
        ("swagger: '2.0'", "convert it to OpenAPI 3"),
        ("openapi: 4.0.0", "not OpenAPI 3.0 or 3.1"),
        ("<html></html>", "not OpenAPI 3.0 or 3.1"),
        ("{\"openapi\": \"3.0.0\",", "not valid JSON"),
        ("openapi: 3.0.0\n\tpaths: {}", "api:2:"),
        ("openapi: 3.1", "no operations"),
    ] {
        with(text).fails(IMPORT, &[message]);
    }
    let project = Project::new();
    project.fails(IMPORT, &["cannot read api"]);
    std::fs::File::create(project.0.path().join("api")).unwrap().set_len(1 << 30).unwrap();
    project.fails(IMPORT, &["larger than 64 MiB"]);
}

#[test]
fn check_diff_new_and_docs_know_of_upstreams() {
    let project = with(LIBRARY);
    let spec = project.succeeds(IMPORT).stdout;
    project.write("old.yaml", &spec);
    assert_contains(&project.succeeds("check old.yaml").stdout, &["ok, 7 tools, 2 upstreams"]);

    project.write("new.yaml", &spec.replace("/loans", "/lendings").replace("Bearer {", "Token {"));
    let changes =
        ["0 breaking, 2 safe", "upstream `api` changed", "lend: http changed from \"POST /loans\""];
    assert_contains(&project.succeeds("diff old.yaml new.yaml").stdout, &changes);

    project.succeeds("new --spec old.yaml --git file:///specsmith");
    let read = |file: &str| project.read(&format!("town-library/{file}"));
    assert_contains(&read("Cargo.toml"), &["specsmith-upstream = { git"]);
    assert!(!read("src/tools.rs").contains("unwritten"));
    assert_contains(
        &read("spec/docs/reference/town-library/lend.md"),
        &["It sends `POST /loans`", "upstream_refused"],
    );
}
