//! The loader refuses any spec that the runtime would refuse, misread or fail on.

use super::check;
use super::unions::tool_with;

#[test]
fn a_parameter_that_the_runtime_would_read_differently_is_refused() {
    for (parameter, reason) in [
        (r"{type: string, pattern: '\a'}", "ECMAScript"),
        ("{type: string, pattern: '[[:alpha:]]'}", "list the characters"),
        (r"{type: string, pattern: '^\w$', default: é}", r"text that matches ^\w$"),
        ("{type: duration, default: 5M}", "6months"),
        ("{type: duration, minimum: 1M}", "6months"),
        ("{type: duration, default: 101years}", "up to 100years"),
        ("{type: duration, maximum: 101years}", "up to 100years"),
        ("{type: array, items: any, uniqueItems: true, default: [[1], [1.0]]}", "without repeats"),
    ] {
        let problems = check(&tool_with(parameter)).map(drop).expect_err(parameter).to_string();
        assert!(problems.contains(reason), "{problems}");
    }
}

#[test]
fn a_parameter_that_the_runtime_reads_the_same_way_loads() {
    for parameter in [
        r"{type: string, pattern: '^[\w.\[-]+\D\\a.$', default: 'a.[-é\a!'}",
        "{type: string, pattern: '^[a-z&&b]$', default: '&'}",
        "{type: duration, maximum: 100years, default: 1h}",
        "{type: array, items: number, uniqueItems: true, default: [1, 1.5, 1e300, 1e301]}",
    ] {
        check(&tool_with(parameter)).unwrap_or_else(|problems| panic!("{problems}"));
    }
}
