use super::check;
use super::unions::tool_with;

#[test]
fn a_mistake_in_a_rich_type_is_located_and_explained() {
    for (parameter, words) in [
        ("{type: date, default: 2026-02-30}", "a date, such as"),
        ("{type: datetime, default: '2026-02-03T10:00:00'}", "with its offset"),
        ("{type: bytes, default: abc}", "base64"),
        ("{type: string, format: uid}", "did you mean `uuid`?"),
        ("{type: string, format: uri, default: example.com}", "a URI"),
        ("{type: integer, enum: [1, a]}", "must be an integer"),
        ("{enum: [1, 2], default: 3}", "one of: 1, 2"),
        ("{enum: [a, b], enumNames: [A]}", "does not match"),
        ("{enum: {a: }}", "the meaning of `a`"),
        ("{variants: {x: {}}}", "`tag` is missing"),
        ("{tag: k, variants: {x: {fields: {k: string}}}}", "`k` is the tag"),
        ("{tag: k, variants: {cat: {}}, default: {k: cats}}", "did you mean `cat`?"),
        ("{type: string, clearable: true, default: a}", "is clearable"),
        ("{type: string, short: h}", "one letter other than `h`"),
    ] {
        let problems = check(&tool_with(parameter)).map(drop).expect_err(parameter).to_string();
        assert!(problems.starts_with("notes.yaml:9:") && problems.contains(words), "{problems}");
    }
}

#[test]
fn a_type_may_contain_itself_if_its_values_can_end() {
    let with = |types: &str| check(&format!("types: {{{types}}}\n{}", tool_with("A")));
    for types in [
        "A: {fields: {next: A}}",
        "A: {fields: {next: {type: A, required: true, nullable: true}}}",
        "B: {fields: {a: A}}, A: {fields: {b: {type: B, required: true}}}",
        "A: {type: array, items: B}, B: {fields: {more: A}}",
    ] {
        let tool = with(types).unwrap_or_else(|problems| panic!("{problems}")).tools.remove(0);
        assert!(tool.input_schema()["$defs"].is_object(), "{types}");
        assert!(tool.listing().to_string().contains("with the same fields"), "{types}");
    }
    for (types, words) in [
        ("A: {fields: {next: {type: A, required: true}}}", "never ends"),
        ("A: {tag: k, variants: {x: {fields: {a: {type: A, required: true}}}}}", "never ends"),
        ("A: {fields: {next: {type: A, default: {}}}}", "no `A` in a default"),
        ("A: {type: array, items: A}", "only a type with `fields` or `variants`"),
    ] {
        let problems = with(types).map(drop).expect_err(types).to_string();
        assert!(problems.contains(words), "{problems}");
    }
}

#[test]
fn a_type_that_a_spec_named_date_keeps_its_meaning() {
    let spec = check(&format!("types: {{date: integer}}\n{}", tool_with("date"))).unwrap();
    assert_eq!(spec.tools[0].input[0].ty.json_kind(), Some("integer"));
}

#[test]
fn clashing_names_get_their_own_members_and_flags() {
    let input =
        "{_id: any, id: any, json: any, wait: boolean, no_wait: any, 2fa: any, page.size: any}";
    let spec = check(&format!("tools: {{a: {{description: A., input: {input}}}}}")).unwrap();
    let named: Vec<_> = spec.tools[0]
        .input
        .iter()
        .map(|field| format!("{} --{}", field.rust_name, field.long))
        .collect();
    let expected = [
        "underscore_id --underscore-id",
        "id --id",
        "json --json-value",
        "wait --wait",
        "no_wait --no-wait-value",
        "v2fa --2fa",
        "page_size --page-size",
    ];
    assert_eq!(named, expected);
}

#[test]
fn prose_that_yaml_cut_at_a_hash_is_warned_of() {
    for (description, lost) in [
        ("Close one, such as #12, for good.", Some("`#12, for good.`")),
        ("Close one. #12 is an example.", Some("`#12 is an example.`")),
        ("Count the # of things.", Some("`# of things.`")),
        ("Close one,\n      such as #12.", Some("`#12.`")),
        ("Close one.  # A real comment.", None),
        ("'Close one' # A real comment.", None),
        ("Compile C# code.", None),
        (">\n      Close one, such as #12.", None),
    ] {
        let spec = check(&format!("tools:\n  a:\n    description: {description}\n")).unwrap();
        let warning = spec.warnings.first().map(|warning| &warning.message);
        assert_eq!(warning.is_some(), lost.is_some(), "{description}");
        assert!(
            warning.zip(lost).is_none_or(|(warning, lost)| warning.contains(lost)),
            "{warning:?}"
        );
    }
}
