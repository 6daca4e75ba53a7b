//! What the member's moves and the agents' have in common.

use terebyte_rooms::Moved;

use crate::plural::count;

/// As in `“a” to “b”`, or `3 files from “Drafts” to “Final”`.
pub fn describe(files: &[Moved]) -> String {
    if let [only] = files {
        return format!("“{}” to “{}”", only.from, only.to);
    }
    let what = count(files.len(), "file");
    let mut ends = files.iter().map(folders);
    let Some((from, to)) = ends.next().filter(|first| ends.all(|other| other == *first)) else {
        return what;
    };
    let name = |folder: &str| match folder {
        "" => "the top of the room".to_owned(),
        folder => format!("“{folder}”"),
    };
    format!("{what} from {} to {}", name(from), name(to))
}

/// The two paths without the names at their ends that are the same.
fn folders(file: &Moved) -> (&str, &str) {
    let (mut from, mut to) = (file.from.as_str(), file.to.as_str());
    loop {
        let [old, new] = [from, to].map(|path| path.rsplit_once('/').unwrap_or(("", path)));
        if old.1 != new.1 || from.is_empty() {
            return (from, to);
        }
        (from, to) = (old.0, new.0);
    }
}
