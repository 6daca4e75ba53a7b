//! The one rule behind every "did you mean".

const MAX_NAME_BYTES: usize = 256;
const MAX_EDITS: usize = 3;

/// The candidate that `name` most likely misspells, if any is close.
///
/// Letter case, `_` and `-` are ignored. Beyond those, a candidate may be one edit away, and one
/// more for each eight of its characters. The rule is strict because initech refuses a key that is
/// close to one of its own. Of equally close candidates, the first wins.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if name.len() > MAX_NAME_BYTES {
        return None;
    }
    let plain = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let name = plain(name);
    let length = name.chars().count();
    let close = candidates.into_iter().filter_map(|candidate| {
        let (other, max_edits) =
            (plain(candidate), MAX_EDITS.min(1 + candidate.chars().count() / 8));
        let is_comparable = other.chars().count().abs_diff(length) <= max_edits;
        let distance = is_comparable.then(|| strsim::osa_distance(&name, &other))?;
        // Do not match if every letter differs, or any one-letter name would match any other.
        (distance <= max_edits && distance < length.max(other.chars().count()))
            .then_some((distance, candidate))
    });
    close.min_by_key(|&(distance, _)| distance).map(|(_, candidate)| candidate)
}

#[test]
fn a_typo_is_near_and_another_word_is_not() {
    let known = ["command", "description", "from_line", "tags", "żółć", "x"];
    for (typed, meant) in [
        ("comand", Some("command")),
        ("commnad", Some("command")),
        ("comment", None),
        ("discriptin", Some("description")),
        ("FromLines", Some("from_line")),
        ("tag", Some("tags")),
        ("żołć", Some("żółć")),
        ("z", None),
        ("", None),
    ] {
        assert_eq!(nearest(typed, known), meant, "{typed}");
    }
}
