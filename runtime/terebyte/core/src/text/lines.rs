//! Line-by-line diffs and three-way merges.
//!
//! Both use imara-diff, whose heuristics keep a completely changed file from taking quadratic time.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

/// How many unchanged lines a diff shows around each change.
const CONTEXT: usize = 3;

/// Both sides changed the same lines, or lines next to each other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overlap;

/// The lines `old` of one text became the lines `new` of another.
struct Change {
    old: Range<usize>,
    new: Range<usize>,
}

fn split(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

fn changes(old: &str, new: &str) -> Vec<Change> {
    let input = InternedInput::new(old, new);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let widen = |lines: Range<u32>| lines.start as usize..lines.end as usize;
    diff.hunks().map(|hunk| Change { old: widen(hunk.before), new: widen(hunk.after) }).collect()
}

/// The hunks of a unified diff, without its two header lines.
pub fn diff(old: &str, new: &str) -> String {
    let (all, old, new, mut patch) = (changes(old, new), split(old), split(new), String::new());
    for hunk in all.chunk_by(|one, next| next.old.start - one.old.end <= 2 * CONTEXT) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let (before, after) =
            (first.old.start.min(CONTEXT), (old.len() - last.old.end).min(CONTEXT));
        let span = |first: &Range<usize>, last: &Range<usize>| {
            let start = first.start - before;
            match last.end + after - start {
                0 => format!("{start},0"),
                1 => format!("{}", start + 1),
                length => format!("{},{length}", start + 1),
            }
        };
        patch +=
            &format!("@@ -{} +{} @@\n", span(&first.old, &last.old), span(&first.new, &last.new));
        let mut shown = first.old.start - before;
        for change in hunk {
            push_lines(&mut patch, ' ', &old[shown..change.old.start]);
            push_lines(&mut patch, '-', &old[change.old.clone()]);
            push_lines(&mut patch, '+', &new[change.new.clone()]);
            shown = change.old.end;
        }
        push_lines(&mut patch, ' ', &old[shown..shown + after]);
    }
    patch
}

fn push_lines(patch: &mut String, sign: char, lines: &[&str]) {
    for line in lines {
        patch.push(sign);
        patch.push_str(line);
        if !line.ends_with('\n') {
            patch.push_str("\n\\ No newline at end of file\n");
        }
    }
}

/// Applies both sides' changes to `base`. A change that both sides made is applied once.
pub fn merge([base, ours, theirs]: [&str; 3]) -> Result<String, Overlap> {
    let mut edits = Vec::new();
    for side in [ours, theirs] {
        let lines = split(side);
        edits.extend(changes(base, side).into_iter().map(|it| (it.old, lines[it.new].concat())));
    }
    edits.sort_by_key(|(replaced, _)| replaced.start);
    edits.dedup();
    let (base, mut merged, mut copied) = (split(base), String::new(), None);
    for (replaced, text) in edits {
        // Two changes from the same side are never adjacent, so if this change touches the previous
        // one, they are from different sides.
        if copied.is_some_and(|end| replaced.start <= end) {
            return Err(Overlap);
        }
        merged.extend(base[copied.unwrap_or(0)..replaced.start].iter().copied());
        merged += &text;
        copied = Some(replaced.end);
    }
    merged.extend(base[copied.unwrap_or(0)..].iter().copied());
    Ok(merged)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diff_has_hunks_with_their_context() {
        let old: String = (1..=12).map(|number| format!("{number}\n")).collect();
        let new = old.replacen("1\n", "", 1).replace("12\n", "end");
        let expected = "@@ -1,4 +1,3 @@\n-1\n 2\n 3\n 4\n\
            @@ -9,4 +8,4 @@\n 9\n 10\n 11\n-12\n+end\n\\ No newline at end of file\n";
        assert_eq!(diff(&old, &new), expected);
        assert_eq!(diff("", "a\n"), "@@ -0,0 +1 @@\n+a\n");
        assert_eq!(diff("a\n", "a\n"), "");
    }

    #[test]
    fn random_changes_on_each_side_of_a_fixed_line_all_survive_a_merge() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut text = |lines: [&str; 3]| -> String {
                (0..random.usize(..12)).map(|_| lines[random.usize(..3)]).collect()
            };
            let [top, new_top] = [(); 2].map(|()| text(["a\n", "b\n", "c\n"]));
            let [end, new_end] = [(); 2].map(|()| text(["x\n", "y\n", "z\n"]));
            let whole = |top: &str, end: &str| format!("{top}fixed\n{end}");
            let (base, ours, theirs) =
                (whole(&top, &end), whole(&new_top, &end), whole(&top, &new_end));
            assert_eq!(merge([&base, &ours, &theirs]), Ok(whole(&new_top, &new_end)));
            assert_eq!(merge([&base, &ours, &ours]), Ok(ours.clone()));
            let signs = |sign| diff(&base, &ours).lines().filter(|it| it.starts_with(sign)).count();
            assert_eq!(split(&base).len() + signs('+') - signs('-'), split(&ours).len());
        }
    }

    /// A quadratic algorithm would take hours over this.
    #[test]
    fn a_long_file_that_changed_wholly_is_compared_and_merged() {
        let old: String = (0..100_000).map(|number| format!("{number},name\n")).collect();
        let new = old.replace(',', ";");
        assert_eq!(diff(&old, &new).lines().count(), 200_001);
        assert_eq!(merge([&old, &new, &old.replacen("name", "title", 1)]), Err(Overlap));
    }
}
