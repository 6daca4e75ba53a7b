//! Spaces, quotes and dashes that look alike, which people and models type for one another.

use terebyte_rooms::{Page, Result, Room, RoomPath};

use crate::text::composed;

/// The first of each family is the one on a keyboard.
const FAMILIES: [&str; 4] = [
    " \t\u{a0}\u{2002}\u{2003}\u{2004}\u{2005}\u{2006}\u{2007}\u{2008}\u{2009}\u{200a}\u{202f}\u{205f}\u{3000}",
    "'‘’‚‛′ʼ",
    "\"“”„‟″",
    "-‐‑‒–—−",
];
const INVISIBLE: &str = "\u{ad}\u{200b}\u{200e}\u{200f}\u{2060}\u{feff}";
const MAX_DIFFERENCES: usize = 3;
/// How many names in a folder are compared with a name that was not found.
const MAX_COMPARED: usize = 10_000;

/// A regex for the literal text, in which each look-alike stands for its whole family.
pub fn pattern(literal: &str) -> String {
    let class = |letter: char| match family(letter) {
        Some(family) => format!("[{}]", regex::escape(family)),
        None => regex::escape(letter.encode_utf8(&mut [0; 4])),
    };
    literal.chars().map(class).collect()
}

/// Finds `typed` in `text` when they differ only in look-alikes. Returns the line number and a
/// description of the difference.
pub fn find(text: &str, typed: &str) -> Option<(usize, String)> {
    let [text, typed] = &[text, typed].map(|text| composed(text).replace("\r\n", "\n"));
    let (plain_text, plain_typed) = (fold(text), fold(typed));
    let before =
        &plain_text[..plain_text.find(&plain_typed).filter(|_| !plain_typed.is_empty())?];
    let mut visible = text.char_indices().filter(|(_, letter)| !INVISIBLE.contains(*letter));
    let (start, _) = visible.nth(before.chars().count())?;
    let (offset, description) = differences(&text[start..], typed)?;
    Some((text[..start + offset].matches('\n').count() + 1, description))
}

/// A sentence that suggests a path which differs from `typed` only in look-alikes, or else nothing.
pub fn path_hint(room: &Room, typed: &RoomPath) -> Result<String> {
    let Some(found) = resolve(room, typed)? else { return Ok(String::new()) };
    let description = differences(&found.key(), &typed.key());
    Ok(description.map_or_else(String::new, |(_, description)| {
        format!(" Did you mean “{found}”? It has {description}.")
    }))
}

fn resolve(room: &Room, typed: &RoomPath) -> Result<Option<RoomPath>> {
    if room.folder(typed)?.is_some() {
        return Ok(Some(typed.clone()));
    }
    let folder = match typed.parent().map(|parent| resolve(room, &parent)).transpose()? {
        Some(None) => return Ok(None),
        folder => folder.flatten(),
    };
    let (page, wanted) = (Page::forwards(0, MAX_COMPARED), fold(&typed.key()));
    let folders = room.folders_in(folder.as_ref(), page)?.into_iter().map(|folder| folder.path);
    let files = room.files_in(folder.as_ref(), page)?.into_iter().map(|file| file.path);
    Ok(folders.chain(files).find(|path| fold(&path.key()) == wanted))
}

/// Where the start of `actual` first differs from `typed`, and its first few differences in words.
fn differences(actual: &str, typed: &str) -> Option<(usize, String)> {
    let (mut actual, mut typed) = (actual.char_indices().peekable(), typed.chars().peekable());
    let (mut first, mut description) = (None, Vec::new());
    while let Some((&(at, has), &given)) = actual.peek().zip(typed.peek()) {
        let difference = if has == given {
            (_, _) = (actual.next(), typed.next());
            continue;
        } else if INVISIBLE.contains(has) {
            actual.next();
            format!("an extra {}", describe(has))
        } else if INVISIBLE.contains(given) {
            typed.next();
            format!("no {}", describe(given))
        } else {
            (_, _) = (actual.next(), typed.next());
            format!("{} where you gave {}", describe(has), describe(given))
        };
        first.get_or_insert(at);
        if description.len() < MAX_DIFFERENCES && !description.contains(&difference) {
            description.push(difference);
        }
    }
    Some((first?, description.join(", and ")))
}

fn describe(letter: char) -> String {
    let name = match letter {
        ' ' => "a space".to_owned(),
        '\t' => "a tab".to_owned(),
        '\u{a0}' => "a no-break space".to_owned(),
        '\u{202f}' => "a narrow no-break space".to_owned(),
        _ if letter.is_whitespace() => "a special space".to_owned(),
        _ if INVISIBLE.contains(letter) => "invisible".to_owned(),
        _ => letter.to_string(),
    };
    format!("U+{:04X} ({name})", u32::from(letter))
}

fn family(letter: char) -> Option<&'static str> {
    FAMILIES.into_iter().find(|family| !letter.is_ascii_alphanumeric() && family.contains(letter))
}

fn fold(text: &str) -> String {
    let visible = text.chars().filter(|letter| letter.is_ascii() || !INVISIBLE.contains(*letter));
    visible
        .map(|letter| family(letter).and_then(|all| all.chars().next()).unwrap_or(letter))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_and_the_difference_are_named() {
        let description = |text, typed| {
            find(text, typed).map(|(line, description)| format!("{line}: {description}"))
        };
        for (text, typed, expected) in [
            ("a\nit’s", "it's", "2: U+2019 (’) where you gave U+0027 (')"),
            (
                "é\r\n5\u{a0}km",
                "é\n5 km",
                "2: U+00A0 (a no-break space) where you gave U+0020 (a space)",
            ),
            ("\u{200b}x a\u{200b}b", "ab", "1: an extra U+200B (invisible)"),
            ("ab", "a\u{ad}b", "1: no U+00AD (invisible)"),
        ] {
            assert_eq!(description(text, typed).as_deref(), Some(expected));
        }
        assert_eq!(description("abc", "abd"), None);
        assert_eq!(description("abc", "\u{200b}"), None);
    }
}
