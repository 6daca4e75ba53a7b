use insta::assert_snapshot;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use specsmith_build::manifest::Manifest;
use syn::{File, Item, LitStr};

const NOTES: &str = "\
format: 1
name: notes
version: 0.1.0
description: Keep short notes.
tools:
  add_note:
    description: Save a note.
    input: {text: string}
    output: {type: object, additionalProperties: {type: array, items: {fields: {id: integer}}}}
  type:
    description: A keyword.
";

/// The messages of the compile errors that `#[tools(name)] item` expands to.
fn errors(spec: &str, name: TokenStream, item: TokenStream) -> Vec<String> {
    let spec = specsmith_spec::parse("notes.yaml", spec).unwrap();
    let read = |name: &str| (name == "notes").then(|| Manifest::new(&spec, "notes.yaml"));
    let file: File = syn::parse2(crate::expand::tools(name, item, read)).unwrap();
    let messages = file.items.into_iter().filter_map(|item| match item {
        Item::Macro(error) => Some(error.mac.parse_body::<LitStr>().unwrap().value()),
        _ => None,
    });
    messages.collect()
}

fn handler_errors(spec: &str, handlers: impl ToTokens) -> Vec<String> {
    errors(spec, quote!(notes), quote!(impl crate::api::Tools for Notes { #handlers }))
}

#[track_caller]
fn only(mut errors: Vec<String>) -> String {
    assert_eq!(errors.len(), 1, "{errors:?}");
    errors.remove(0)
}

fn functions(names: &[&str]) -> TokenStream {
    names
        .iter()
        .map(|name| format!("async fn {name}() {{}}").parse::<TokenStream>().unwrap())
        .collect()
}

#[test]
fn missing_handler() {
    let error = only(handler_errors(NOTES, functions(&["r#type"])));
    assert_snapshot!(error);
    let pasted: TokenStream = error.split_once("\n\n").unwrap().1.parse().unwrap();
    let rest = functions(&["r#type", "before_call", "after_call", "instructions"]);
    assert_eq!(handler_errors(NOTES, quote!(#pasted #rest)), [""; 0]);
}

#[test]
fn missing_permission_check() {
    let spec = format!("{NOTES}    permission: read\npermissions: {{read: See notes.}}");
    let spec = spec.replace("  add_note:\n", "  add_note:\n    permission: none\n");
    assert_snapshot!(only(handler_errors(&spec, functions(&["add_note", "r#type"]))));
}

#[test]
fn handler_without_a_tool() {
    assert_snapshot!(only(handler_errors(NOTES, functions(&["add_note", "r#type", "tidy"]))));
}

#[test]
fn misspelt_handler() {
    assert_snapshot!(only(handler_errors(NOTES, functions(&["add_notes", "r#type"]))));
}

#[test]
fn misplaced_attribute() {
    let handlers = quote!(impl api::Tools for Notes {});
    let cases = [
        (quote!(), handlers.clone()),
        (quote!(my - notes), handlers),
        (quote!(notes), quote!(impl Tools for Notes {})),
        (
            quote!(notes),
            quote!(
                struct Notes;
            ),
        ),
    ];
    assert_snapshot!(cases.map(|(name, item)| only(errors(NOTES, name, item))).join("\n\n"));
}
