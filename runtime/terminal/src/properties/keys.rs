//! A key's name is refused in a few safe words, or survives printing and sends something.

use fastrand::Rng;

use crate::{Key, Modes, Modifiers};

pub fn check(input: &[u8]) -> Option<Key> {
    let name = str::from_utf8(input).ok()?;
    let key = (name.parse::<Key>())
        .inspect_err(|error| {
            let words = error.to_string();
            assert!(words.len() < 1000 && !words.contains(char::is_control), "{words:?}");
        })
        .ok()?;
    assert_eq!(key.to_string().parse::<Key>().unwrap(), key, "{name:?}");
    assert_eq!(serde_json::from_value::<Key>(serde_json::json!(key)).unwrap(), key, "{name:?}");
    let with_alt = Key { modifiers: Modifiers { alt: true, ..key.modifiers }, ..key };
    assert_eq!(format!("Alt+{key}").parse::<Key>().unwrap(), with_alt, "{name:?}");
    for application_cursor in [false, true] {
        let sent = key.encode(Modes { application_cursor, ..Modes::default() });
        assert!(sent.chars().count() == 1 || sent.starts_with('\x1b'), "{name:?}: {sent:?}");
    }
    Some(key)
}

pub fn sample(random: &mut Rng) -> Vec<u8> {
    let parts = ["C-", "alt+", "S-", "-", "+", "^", "F", "1", "é", "界", " ", "esc", "Up", "\n"];
    (0..random.usize(..5)).flat_map(|_| random.choice(parts).unwrap().bytes()).collect()
}

#[test]
fn any_name_is_refused_or_survives_printing() {
    let mut random = Rng::with_seed(1);
    let keys = (0..20_000).filter_map(|_| check(&sample(&mut random))).count();
    assert!(keys > 1000, "only {keys} keys");
}
