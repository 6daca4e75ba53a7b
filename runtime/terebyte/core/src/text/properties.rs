//! Any file that is read as text is saved as the same bytes, and merges lose no change.
//! `tests/fuzz` runs the same checks.

use fastrand::Rng;
use terebyte_documents::Kind;

use crate::text::{Decoded, decode, merge, merge_files, with_line_ends_of};

/// `input` is three versions of a file, with `|` between them. Gives their merge.
pub fn check(input: &[u8]) -> Option<Vec<u8>> {
    let files: [&[u8]; 3] = Vec::from_iter(input.splitn(3, |it| *it == b'|')).try_into().ok()?;
    let texts = files.map(|bytes| {
        // The content decides what a file is, whatever its name says.
        assert!(Kind::by_content(bytes).is_none_or(|kind| Kind::of("a.eml", bytes) == Some(kind)));
        let Decoded { text, encoding } = decode(bytes).ok()?;
        assert_eq!(encoding.encode(&text).unwrap(), bytes);
        Some(text)
    });
    if let [Some(base), Some(ours), _] = &texts {
        assert_eq!(merge(base, ours, base).as_ref(), Ok(ours));
        assert_eq!(merge(base, base, ours).as_ref(), Ok(ours));
        assert_eq!(with_line_ends_of(base, base), *base);
        assert_eq!(with_line_ends_of(base, ours).replace('\r', ""), ours.replace('\r', ""));
    }
    let [base, ours, theirs] = files;
    let merged = merge_files(base, ours, theirs).ok();
    assert_eq!(merge_files(base, theirs, ours).is_ok(), merged.is_some());
    if let ([Some(base), Some(ours), Some(theirs)], Some(merged)) = (&texts, &merged) {
        // These characters mark a line's end or an encoding, which a merge may convert.
        let is_content = |letter: &char| !['\r', '\n', '\u{feff}'].contains(letter);
        let merged = decode(merged).unwrap().text;
        let mut added = ours.chars().chain(theirs.chars()).filter(|it| !base.contains(*it));
        assert_eq!(added.find(|letter| is_content(letter) && !merged.contains(*letter)), None);
    }
    merged
}

pub fn sample(random: &mut Rng) -> Vec<u8> {
    let lines = ["a\n", "b\n", "c\r\n", "é\n", "\n", "d", "\r", "\u{feff}", "%PDF-1 obj\n", "\0"];
    let base: Vec<_> = (0..random.usize(1..8)).map(|_| lines[random.usize(..6)]).collect();
    let versions = [false, true, true].map(|is_edited| {
        let mut version = base.clone();
        if is_edited {
            version[random.usize(..base.len())] = random.choice(lines).unwrap();
        }
        let text = version.concat();
        match random.u8(..8) {
            0 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => text.into_bytes(),
        }
    });
    versions.join(&b'|')
}

#[test]
fn a_text_keeps_its_bytes_and_a_merge_keeps_both_changes() {
    let mut random = Rng::with_seed(1);
    let merged = (0..5000).filter_map(|_| check(&sample(&mut random))).count();
    assert!((1000..4000).contains(&merged), "{merged} were merged");
}
