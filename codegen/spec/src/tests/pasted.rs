use super::{HEAD, NOTES, check};
use crate::parse;

fn notes() -> String {
    format!("{HEAD}errors: json\n{NOTES}")
}

fn problems(text: &str) -> String {
    parse("notes.yaml", text).map(drop).unwrap_err().to_string()
}

#[track_caller]
fn assert_same(text: &str) {
    let [plain, other] = [notes().as_str(), text].map(|text| {
        let spec = parse("notes.yaml", text).unwrap_or_else(|problems| panic!("{problems}"));
        (spec.errors, spec.tools[0].listing(), spec.tools[0].input_schema())
    });
    assert_eq!(plain, other);
}

#[test]
fn the_formats_own_words_may_be_in_any_case() {
    let words = "format tools description: effect write input type string maxLength required json";
    for word in words.split(' ') {
        assert_same(&notes().replace(word, &word.to_uppercase()));
    }
    let twice = problems(&notes().replace("maxLength: 500", "maxLength: 500, maxlength: 5"));
    assert!(twice.contains("`maxLength` is given twice"), "{twice}");
}

#[test]
fn an_authors_names_keep_their_case() {
    let example = problems(&format!("{}    examples: [{{Text: a}}]", notes()));
    assert!(example.contains("has `Text`, which is not declared"), "{example}");
    let spec = check("types: {Text: integer}\ntools: {a: {description: A., output: Text}}");
    assert_eq!(spec.unwrap().tools[0].output_schema().unwrap()["type"], "integer");
}

#[test]
fn a_number_or_a_flag_may_be_quoted() {
    assert_same(&notes().replace("500", "'500'").replace("required: true", "required: \"true\""));
}

#[test]
fn a_fence_or_old_line_ends_move_no_line() {
    assert_same(&format!("\n```yaml\n{}```\n", notes()));
    let broken = notes().replace("json", "xml");
    assert!(problems(&format!("\n```yaml\n{broken}```\n")).starts_with("notes.yaml:7:9:"));
    assert!(problems(&broken.replace('\n', "\r")).starts_with("notes.yaml:5:9:"));
    assert!(problems("```").contains("must be a mapping"));
}

#[test]
fn a_no_break_space_is_named_unless_it_is_in_a_text() {
    for (plain, pasted, place) in [
        ("format: 1", "format:\u{a0}1", "1:8"),
        ("    effect", "\u{a0}\u{a0}\u{a0}\u{a0}effect", "11:1"),
        (", minimum", ",\u{a0}minimum", "16:28"),
        ("type: integer, minimum: 0", "enum: [a,\u{a0}b]", "16:23"),
    ] {
        let problems = problems(&notes().replace(plain, pasted));
        let start = format!("notes.yaml:{place}: error: here is a no-break space");
        assert!(problems.starts_with(&start), "{problems}");
    }
    let french = notes().replace("Keep notes.", "'Notes\u{a0}: courtes'");
    assert_eq!(parse("notes.yaml", &french).unwrap().description, "Notes\u{a0}: courtes");
    assert!(problems(&french.replace("json", "xml")).contains("`errors` cannot be `xml`"));
}

#[test]
fn a_letter_that_only_looks_plain_is_named() {
    assert!(problems(&notes().replace("json", "ｊｓｏｎ")).contains("(U+FF4A) is not ASCII"));
}
