//! Finds a secret in a text, however its characters are escaped.
//!
//! Libraries disagree on which characters to escape, so each one is matched separately. This is not
//! a regular expression, because that would link the regex compiler into every server.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Pattern {
    /// The leading ASCII letters and digits, which nothing escapes.
    prefix: String,
    /// For each further character, the ways to write it.
    rest: Vec<Vec<String>>,
}

impl Pattern {
    /// The patterns of `secret` itself, and of its base64 in either alphabet.
    pub fn all_for(secret: &str) -> Vec<Self> {
        let mut encodings = vec![STANDARD.encode(secret)];
        // Within a longer value, such as `user:secret`, it may start at any byte of a group of
        // three. Only the characters that depend on no neighbouring byte are known.
        for offset in 0..3_usize {
            let bytes = [&[0; 2][..offset], secret.as_bytes()].concat();
            let known = (offset * 8).div_ceil(6)..bytes.len() * 8 / 6;
            encodings.push(STANDARD_NO_PAD.encode(bytes)[known].to_owned());
        }
        let for_urls = encodings.iter().map(|text| text.replace('+', "-").replace('/', "_"));
        let texts = for_urls.chain(encodings.iter().cloned()).chain([secret.to_owned()]);
        texts.map(|text| Self::new(&text)).collect()
    }

    fn new(text: &str) -> Self {
        let rest = text.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric());
        let prefix = text[..text.len() - rest.len()].to_owned();
        Self { prefix, rest: rest.chars().map(spellings).collect() }
    }

    /// In characters, without escapes.
    pub fn len(&self) -> usize {
        self.prefix.len() + self.rest.len()
    }

    /// `text` with each match replaced, or `None` if there is no match.
    pub fn replace(&self, text: &str, replacement: &str) -> Option<String> {
        // `contains` is several times as fast as `find`, and most texts hold no secret.
        if !text.contains(&self.prefix) {
            return None;
        }
        let (mut replaced, mut copied, mut from) = (String::new(), 0, 0);
        while let Some(found) = text.get(from..).and_then(|rest| rest.find(&self.prefix)) {
            let start = from + found;
            if let Some(end) = self.end_of_rest(text, start + self.prefix.len()) {
                replaced.extend([&text[copied..start], replacement]);
                (copied, from) = (end, end);
            } else {
                from = start + text[start..].chars().next().map_or(1, char::len_utf8);
            }
        }
        (copied > 0).then(|| replaced + &text[copied..])
    }

    /// Where the longest match of `rest` ends. One spelling may begin another, as `%` does `%25`,
    /// so every possible end is followed.
    fn end_of_rest(&self, text: &str, start: usize) -> Option<usize> {
        let ends_after = |start: usize, spellings: &[String], ends: &mut Vec<usize>| {
            let found = spellings.iter().filter(|spelling| text[start..].starts_with(*spelling));
            ends.extend(found.map(|spelling| start + spelling.len()));
        };
        let Some((first, others)) = self.rest.split_first() else { return Some(start) };
        let mut ends = Vec::new();
        ends_after(start, first, &mut ends);
        for spellings in others {
            if ends.is_empty() {
                break;
            }
            for start in std::mem::take(&mut ends) {
                ends_after(start, spellings, &mut ends);
            }
            ends.sort_unstable();
            ends.dedup();
        }
        ends.into_iter().max()
    }
}

/// A character as it is, and as Rust, JSON, URLs and HTML may escape it.
fn spellings(letter: char) -> Vec<String> {
    let (plain, code) = (letter.to_string(), u32::from(letter));
    if letter.is_ascii_alphanumeric() {
        return vec![plain];
    }
    let mut all = vec![letter.escape_debug().to_string(), in_json(&plain)];
    all.extend([format!("&#{code};"), format!("&#{code:03};")]);
    for case in [str::to_ascii_lowercase, str::to_ascii_uppercase] {
        let hex = |number: u32, width: usize| case(&format!("{number:0width$x}"));
        all.push(plain.encode_utf16().map(|unit| format!("\\u{}", hex(unit.into(), 4))).collect());
        all.push(plain.bytes().map(|byte| format!("%{}", hex(byte.into(), 2))).collect());
        all.push(format!("&#x{};", hex(code, 2)));
    }
    all.extend(short_escape(letter).map(str::to_owned));
    // JSON may be quoted in JSON, and a URL in a URL.
    let twice = |once: &String| {
        let quoted = in_json(once);
        [quoted.replace('/', "\\/"), quoted, once.replace('%', "%25")]
    };
    all.extend(all.iter().flat_map(twice).collect::<Vec<_>>());
    all.push(plain);
    all.sort_unstable();
    all.dedup();
    all
}

fn short_escape(letter: char) -> Option<&'static str> {
    Some(match letter {
        '/' => "\\/",
        ' ' => "+",
        '&' => "&amp;",
        '<' => "&lt;",
        '>' => "&gt;",
        '"' => "&quot;",
        '\'' => "&apos;",
        _ => return None,
    })
}

fn in_json(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::URL_SAFE_NO_PAD;

    use super::*;

    fn masked(secret: &str, text: &str) -> String {
        let replace = |text: String, pattern: &Pattern| pattern.replace(&text, "*").unwrap_or(text);
        Pattern::all_for(secret).iter().fold(text.to_owned(), replace)
    }

    #[test]
    fn each_character_may_be_escaped_in_its_own_way() {
        for (secret, written) in [
            ("a/b c+d", "a/b c+d"),
            ("a/b c+d", "a%2fb+c%2Bd"),
            ("a/b c+d", "a%252Fb%2520c%252Bd"),
            ("a/b c+d", r"a\\\/b c\\u002Bd"),
            ("é😀\"key", r#"\u00e9\ud83d\ude00\"key"#),
            ("é😀\"key", "%C3%A9%F0%9F%98%80%22key"),
            ("<it's&>", "&lt;it&#039;s&amp;&#x3E;"),
            ("%25\\\u{1}%", r"%2525\\\u{1}%25"),
        ] {
            assert_eq!(masked(secret, &format!("é {written}, {written}")), "é *, *", "{written}");
        }
    }

    #[test]
    fn a_match_may_begin_within_a_near_match() {
        assert_eq!(masked("aa-aab", "aaa-aa-aab"), "aaa-*");
        assert_eq!(masked("aa-aab", "aa-aa AA-AAB"), "aa-aa AA-AAB");
    }

    #[test]
    fn base64_is_found_at_any_offset_and_in_either_alphabet() {
        let secret = "k?y>>>of~~~shop";
        for (before, after) in [("", "!"), ("a:", ""), ("bob:", "\n"), ("al:", "!?")] {
            for engine in [STANDARD, URL_SAFE_NO_PAD] {
                let encoded = engine.encode([before, secret, after].concat());
                let left = masked(secret, &encoded);
                assert!(left.contains('*') && left.len() <= encoded.len() - 18, "{left}");
            }
        }
    }
}
