//! The difference between two versions of a file. Documents are compared by their text.

use specsmith_mcp::Result;
use terebyte_rooms::{Content, RoomPath};

use super::api;
use super::open_room::OpenRoom;
use super::paging::Paging;
use crate::reading::{Reading, Source};
use crate::text::{self, Charset};

/// A version that is `None` did not exist, and counts as empty.
pub fn diff(
    open: &OpenRoom,
    path: &RoomPath,
    versions: [&Option<Content>; 2],
    charset: Option<Charset>,
    paging: Paging,
) -> Result<api::Diff> {
    let (mut texts, mut notes) = ([String::new(), String::new()], Vec::new());
    for (text, content) in texts.iter_mut().zip(versions) {
        let Some(content) = content else { continue };
        *text = match open.replica.reading(Source { path, content }, charset)? {
            Reading::Text(text) => text,
            Reading::Document(document) => {
                notes = vec![
                    "Only the document's text is compared, not its formatting or pictures"
                        .to_owned(),
                ];
                notes.extend(document.gaps);
                document.text
            }
            Reading::Picture(_) => return Ok(not_compared("it is a picture")),
            Reading::Unreadable(why) => return Ok(not_compared(&why.to_string())),
        };
    }
    let whole = text::diff(&texts[0], &texts[1]);
    let lines = whole.split_inclusive('\n');
    let mut page: Vec<_> = lines.clone().skip(paging.offset).take(paging.limit + 1).collect();
    let (next, total_lines) = (paging.cut(&mut page), lines.count() as u64);
    let note = (!notes.is_empty()).then(|| notes.join("; ") + ".");
    Ok(api::Diff { diff: page.concat(), total_lines, next, not_compared: None, note })
}

fn not_compared(why: &str) -> api::Diff {
    let not_compared = Some(format!("The file cannot be compared, because {why}."));
    api::Diff { diff: String::new(), total_lines: 0, next: None, not_compared, note: None }
}
