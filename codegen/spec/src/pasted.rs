//! Cleans up a spec that was pasted from a web page or a chat, or saved on another system.

use specsmith_yaml::Report;

const NO_BREAK_SPACE: char = '\u{a0}';

/// The text without a BOM or a Markdown fence around it. Every line keeps its number.
pub fn unwrapped(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    let text = if text.contains('\n') { text.to_owned() } else { text.replace('\r', "\n") };
    let is_fenced = text.trim_start().starts_with("```");
    match text.trim_end().strip_suffix("```").filter(|_| is_fenced) {
        Some(open) => {
            let (before, fence) = open.split_at(open.len() - open.trim_start().len());
            format!("{before}{}", &fence[fence.find('\n').unwrap_or(fence.len())..])
        }
        None => text,
    }
}

/// The text with plain spaces, if it has any no-break ones.
pub fn with_plain_spaces(text: &str) -> Option<String> {
    text.contains(NO_BREAK_SPACE).then(|| text.replace(NO_BREAK_SPACE, " "))
}

/// Reports the first no-break space on each line that is next to YAML syntax or at either end of
/// the line. They are not replaced silently, because one in a default or a pattern may be intended.
pub fn report_spaces(text: &str, report: &mut Report) {
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let is_edge = |at: usize| {
            let (before, after) = (line[..at].trim_end(), line[at..].trim_start());
            before.is_empty()
                || before.ends_with([':', ',', '-', '[', '{'])
                || after.is_empty()
                || after.starts_with([':', ',', '#', ']', '}'])
        };
        let firsts = line.match_indices(NO_BREAK_SPACE).map(|(at, _)| at);
        let mut firsts = firsts.filter(|&at| !line[..at].ends_with(NO_BREAK_SPACE));
        if let Some(at) = firsts.find(|&at| is_edge(at)) {
            report_space(start + at, report);
        }
        start += line.len();
    }
}

/// Whether `word` starts or ends with a no-break space. Reports it if so.
pub fn is_padded(word: &str, at: usize, report: &mut Report) -> bool {
    let is_padded = word.trim_matches(NO_BREAK_SPACE) != word;
    if is_padded {
        report_space(at, report);
    }
    is_padded
}

fn report_space(at: usize, report: &mut Report) {
    let message = "here is a no-break space (U+00A0), which YAML does not take for a space";
    report.error(at, message, "replace it with a plain space");
}
