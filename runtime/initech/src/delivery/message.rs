//! Prepares a message's text so that no program interprets part of it as key presses.

#[derive(Debug, thiserror::Error)]
#[error("the message is empty; give it some text, or use `keys` to press a key such as Enter")]
pub struct EmptyMessage;

/// Refuses what can never be delivered.
pub fn check_message(text: &str) -> Result<(), EmptyMessage> {
    if text.trim().is_empty() { Err(EmptyMessage) } else { Ok(()) }
}

/// Normalizes line endings to `\n` and removes trailing ones. Other control characters, except Tab,
/// become Unicode control pictures such as `␛`.
pub fn sanitize(text: &str) -> String {
    let picture = |c| match c {
        '\n' | '\t' => c,
        '\r' => '\n',
        '\0'..' ' => char::from_u32(0x2400 + c as u32).unwrap_or(char::REPLACEMENT_CHARACTER),
        '\x7f' => '␡',
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.trim_end_matches(['\r', '\n']).replace("\r\n", "\n").chars().map(picture).collect()
}

/// Whether the end of the text would stop the submit key from submitting. After `\` the key inserts
/// a line break, and after `@word` or `$word` it picks a file or a skill.
pub fn needs_trailing_space(text: &str) -> bool {
    text.ends_with('\\')
        || text.rsplit(char::is_whitespace).next().is_some_and(|word| word.starts_with(['@', '$']))
}

/// Whether it is a command that the agent runs itself, perhaps without reporting any work.
pub fn is_command(text: &str) -> bool {
    text.starts_with(['/', '!'])
}
