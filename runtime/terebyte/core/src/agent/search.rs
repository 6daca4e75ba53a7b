//! `files_search`: the wording of its matches, and of the files that it skipped.

use specsmith_mcp::{Context, Result};
use terebyte_rooms::RoomPath;

use super::api;
use super::session::ToolCall;
use super::view::{VisibleFile, scope};
use super::wording::{MAX_REPLY_BODY_BYTES, one_line, take_fitting};
use crate::plural::count;
use crate::reading::Unreadable;
use crate::search::{Found, Line, Match, Query, Skip};
use crate::text::NotText;

const MAX_FILES: usize = 10_000_000;
/// The part of a reply that may go to naming skipped files.
const MAX_SKIPPED_BYTES: usize = 6_000;
/// A room may have thousands of photos, and nobody expects them to be searched.
const MAX_NAMED_PICTURES: usize = 20;

impl ToolCall<'_> {
    pub fn search(&self, input: api::FilesSearchInput, context: &Context) -> Result<String> {
        let query =
            Query::new(&input.pattern, input.regex, input.encoding.as_deref(), input.limit)?;
        let within = scope(input.path.as_deref())?;
        let (files, _) = self.door.view(|view| view.files(within.as_ref(), 0, MAX_FILES))?;
        let sources: Vec<_> = files.iter().map(VisibleFile::source).collect();
        let Found { matches, has_more, skipped } = self.door.search(&query, &sources, context)?;

        let skipped_lines = skipped_lines(&skipped);
        let room_left = MAX_REPLY_BODY_BYTES - skipped_lines.iter().map(String::len).sum::<usize>();
        let mut lines = take_fitting(matches.iter().map(match_line), room_left);
        if matches.is_empty() {
            let is_whole_file = |(_, why): &&(_, Skip)| !matches!(why, Skip::Gaps(_));
            let searched = files.len() - skipped.iter().filter(is_whole_file).count();
            lines.push(format!("No match in {}.", count(searched as u64, "file")));
        } else if has_more || matches.len() > lines.len() {
            lines
                .push("There are more matches. Narrow pattern or path, or raise limit.".to_owned());
        }
        lines.extend(skipped_lines);
        Ok(lines.join("\n"))
    }
}

fn match_line(Match { path, line }: &Match) -> String {
    let Some(Line { number, section, text }) = line else {
        return format!("{path}  (its path matches)");
    };
    let section = section.as_ref().map(|name| format!("[{}] ", one_line(name))).unwrap_or_default();
    let cells: Vec<_> = text.split('\t').map(one_line).collect();
    format!("{path}:{number}: {section}{}", cells.join("\t"))
}

fn skipped_lines(skipped: &[(&RoomPath, Skip)]) -> Vec<String> {
    if skipped.is_empty() {
        return Vec::new();
    }
    let is_picture = |(_, why): &&(_, Skip)| *why == Skip::Picture;
    let pictures = skipped.iter().filter(is_picture).take(MAX_NAMED_PICTURES);
    let listed = skipped.iter().filter(|each| !is_picture(each)).chain(pictures);
    let line = |(path, why): &(&RoomPath, Skip)| match why {
        Skip::Gaps(gaps) => format!("- {path}, in part: {gaps}"),
        why => format!("- {path}: {}", one_line(&why.to_string())),
    };
    let mut lines = take_fitting(listed.map(line), MAX_SKIPPED_BYTES);
    let unnamed = skipped.len() - lines.len();
    lines.insert(0, format!("Skipped {}:", count(skipped.len() as u64, "file")));
    if unnamed > 0 {
        let others = skipped.iter().filter(|each| !is_picture(each)).count();
        let what = if others < lines.len() { ", all pictures" } else { "" };
        lines.push(format!("- and {unnamed} more{what}. Narrow path to have them named."));
    }
    let is_any = |wanted: fn(&Skip) -> bool| skipped.iter().any(|(_, why)| wanted(why));
    if is_any(|why| matches!(why, Skip::Unreadable(Unreadable::NotText(NotText::Invalid(_))))) {
        lines.push("To search text that is not UTF-8, give encoding, such as windows-1252.".into());
    }
    if is_any(|why| *why == Skip::OutOfTime) {
        lines
            .push("Search again: the files read so far are cached, so it will get further.".into());
    }
    lines
}
