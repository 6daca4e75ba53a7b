//! A path is refused, or stays inside the room and has one key however it is spelled.

use fastrand::Rng;
use unicode_normalization::UnicodeNormalization;

use crate::{PathError, RoomPath, decode, encode};

pub fn check(input: &[u8]) -> Option<RoomPath> {
    let typed = str::from_utf8(input).ok()?;
    let parsed = RoomPath::parse(typed);
    assert_eq!(decode::<RoomPath>(&encode(typed)).ok(), parsed.clone().ok(), "{typed:?}");
    if let Err(PathError::Character(letter)) = parsed {
        assert!(typed.contains(letter), "{typed:?}");
    }
    let path = parsed.ok()?;
    let (text, key) = (path.as_str(), path.key());
    assert!(text.len() <= 1024 && !text.contains(char::is_control), "{typed:?}");
    for spelling in [text, &key] {
        let is_name = |name: &str| !["", ".", ".."].contains(&name) && !name.contains(['\\', '\0']);
        assert!(spelling.split('/').all(is_name), "{typed:?}");
    }

    let windows = format!(".\\{}\\", text.replace('/', "\\"));
    let from_parts = path.parent().map_or(String::new(), String::from) + "/" + path.name();
    for same in [text, &windows, &from_parts] {
        assert_eq!(RoomPath::parse(same).unwrap().as_str(), text, "{typed:?}");
    }
    for equal in
        [text.nfc().collect(), text.nfd().collect(), text.to_ascii_uppercase(), key.clone()]
    {
        match RoomPath::parse(&equal) {
            Err(PathError::TooLong) => assert!(equal != text),
            other => assert_eq!(other.unwrap().key(), key, "{typed:?}"),
        }
    }
    // A folder's files are found by the start of their keys.
    let folder = key.rsplit_once('/').map(|(folder, _)| folder.to_owned());
    assert_eq!(path.parent().map(|parent| parent.key()), folder, "{typed:?}");
    Some(path)
}

pub fn sample(random: &mut Rng) -> Vec<u8> {
    let long = "É".repeat(63);
    let parts = [
        "a", "B", ".", "/", "\\", " ", "é", "\u{301}", "\u{345}", "İ", "ẞ", "한", "\0", "😀", &long,
    ];
    (0..random.usize(..10)).flat_map(|_| random.choice(parts).unwrap().bytes()).collect()
}

#[test]
fn any_path_is_refused_or_has_one_key() {
    let mut random = Rng::with_seed(2);
    let paths: Vec<_> = (0..5000).filter_map(|_| check(&sample(&mut random))).collect();
    assert!(paths.len() > 1000, "only {} paths", paths.len());
    paths.iter().for_each(|path| assert_ne!(path.numbered(2).unwrap(), *path));
}
