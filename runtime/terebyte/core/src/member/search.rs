//! The member's `search`.

use specsmith_mcp::{Context, Result};
use terebyte_rooms::{File, Page};

use super::open_room::OpenRoom;
use super::{api, files};
use crate::reading::Source;
use crate::search::{Found, Match, Query, Skip};

const MAX_NAMED_SKIPS: usize = 1000;

pub fn search(
    open: &OpenRoom,
    input: &api::SearchInput,
    context: &Context,
) -> Result<api::SearchOutput> {
    let query = Query::new(&input.pattern, input.regex, input.encoding.as_deref(), input.limit)?;
    let within = files::place(input.path.as_deref().unwrap_or_default())?;
    let files = open.read(|room| match &within {
        Some(path) if room.folder(path)?.is_none() => {
            Ok(vec![room.file(path)?.ok_or_else(|| files::absent(room, path))?])
        }
        folder => Ok(room.files(folder.as_ref(), Page::ALL)?),
    })?;
    let sources: Vec<_> = files.iter().filter_map(source).collect();
    let Found { matches, has_more, mut skipped } = query.run(&open.replica, &sources, context)?;

    let matches = matches.into_iter().map(|Match { path, line }| api::SearchOutputMatchesItem {
        path: path.to_string(),
        line: line.as_ref().map(|line| line.number),
        section: line.as_ref().and_then(|line| line.section.clone()),
        text: line.map(|line| line.text),
    });
    skipped.sort_by_key(|(_, why)| *why == Skip::Picture);
    let named = skipped.iter().take(MAX_NAMED_SKIPS).map(|(path, why)| {
        api::SearchOutputSkippedItem { path: path.to_string(), why: why.to_string() }
    });
    Ok(api::SearchOutput {
        matches: matches.collect(),
        has_more,
        skipped: named.collect(),
        skipped_files: skipped.len() as u64,
    })
}

fn source(file: &File) -> Option<Source<'_>> {
    Some(Source { path: &file.path, content: file.latest.content.as_ref()? })
}
