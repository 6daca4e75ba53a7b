use super::{HEAD, NOTES, check};
use crate::parse;

fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|index| line(index, index + 1) + "\n").collect()
}

#[track_caller]
fn assert_refused(body: &str, reason: &str) {
    let problems = check(body).map(drop).unwrap_err().to_string();
    assert!(problems.contains(reason), "{problems}");
}

#[test]
fn a_thousand_tools_load_and_a_thousand_problems_show_twenty() {
    let tools = |ty: &str| {
        let tool = |n, _| format!("  tool{n}: {{description: A., input: {{a: {ty}}}}}");
        check(&format!("tools:\n{}", lines(1000, tool)))
    };
    assert_eq!(tools("string").unwrap().tools[999].line, 1005);
    let problems = tools("strng").unwrap_err();
    assert_eq!((problems.iter().count(), problems.total()), (20, 1000));
    assert!(problems.to_string().ends_with("and 980 more; fix these and check again"));
}

#[test]
fn aliases_work_until_they_explode() {
    let spec = check("tools:\n  a: &same {description: A.}\n  b: *same").unwrap();
    assert_eq!(spec.tools[1].description, "A.");
    let (text, uses) = ("x".repeat(100_000), "*big, ".repeat(100));
    assert_refused(&format!("a: &big {text}\nb: [{uses}]"), "grows past 8 MiB");
}

#[test]
fn deep_yaml_is_refused() {
    assert_refused(&format!("a: {}", "[".repeat(500_000)), "brackets are open");
    assert_refused(&format!("a:\n  {}x", "- ".repeat(10_000)), "more than 64 levels");
    assert_refused("a: &a [*a]", "more than 64 levels");
}

#[test]
fn long_chains_of_types_are_refused_in_either_order() {
    let downward = lines(5000, |n, next| format!("  T{n}: T{next}"));
    assert_refused(&format!("types:\n{downward}  T5000: string\n{NOTES}"), "more than 24 levels");
    let upward = lines(5000, |n, next| format!("  T{next}: T{n}"));
    assert_refused(&format!("types:\n  T0: string\n{upward}{NOTES}"), "more than 24 levels");
}

#[test]
fn types_that_multiply_are_refused() {
    let types = |levels| {
        let level =
            |n, next| format!("  T{next}: {{fields: {{a: T{n}, b: T{n}, c: T{n}, d: T{n}}}}}");
        format!("types:\n  T0: string\n{}", lines(levels, level))
    };
    assert_refused(&format!("{}{NOTES}", types(10)), "larger than 1 MiB");
    let tools = lines(100, |n, _| format!("  tool{n}: {{description: A., output: T7}}"));
    assert_refused(&format!("{}tools:\n{tools}", types(7)), "the schemas pass 16 MiB");
}

#[test]
fn a_damaged_spec_loads_or_is_refused_at_a_place() {
    let pieces =
        ["", "\n", "\r", " ", ":", "{", "]", "&a ", "*a", "é", "\u{85}", "-", "\"", "~", "0"];
    let mut random = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for _ in 0..1500 {
        let mut text = format!("{HEAD}{NOTES}");
        for _ in 0..random.usize(1..4) {
            let start = text.floor_char_boundary(random.usize(..text.len()));
            let end = text.floor_char_boundary(start + random.usize(..8));
            text.replace_range(start..end, pieces[random.usize(..pieces.len())]);
        }
        if let Err(problems) = parse("notes.yaml", &text) {
            assert!(problems.total() > 0 && problems.iter().all(|problem| problem.place.is_some()));
            refused += 1;
        }
    }
    assert!((1..1500).contains(&refused));
}
