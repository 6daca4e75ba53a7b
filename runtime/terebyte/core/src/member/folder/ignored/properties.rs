//! Whatever a `.gitignore` says, it lets no secret in, and it judges a path alike however either is
//! saved. `tests/fuzz` runs the same checks.

use std::collections::HashMap;

use fastrand::Rng;
use unicode_normalization::UnicodeNormalization;

use super::{Filter, Reason};

const FOLDER: &str = "Entwürfe";

/// `input` is a path on one line, and then the `.gitignore` of its folder and of the one above.
pub fn check(input: &[u8]) -> Option<Reason> {
    let (path, rules) = str::from_utf8(input).ok()?.split_once('\n')?;
    // A room refuses a path that is deeper than this or has an empty name.
    if path.split('/').count() > 60 || path.split('/').any(str::is_empty) {
        return None;
    }
    assert!(judge(FOLDER, &format!("{path}/.env"), rules).is_some());

    let verdict = judge(FOLDER, path, rules);
    let decomposed = |text: &str| text.nfd().collect::<String>();
    let is_listed = |verdict: &Option<Reason>| matches!(verdict, Some(Reason::Listed(_)));
    if verdict.is_none() || is_listed(&verdict) {
        let as_macos = judge(&decomposed(FOLDER), &decomposed(path), rules);
        assert!(as_macos.is_some() || verdict.is_none(), "{verdict:?}");
        assert!(!is_listed(&as_macos) || verdict.is_some(), "{as_macos:?}");
    }
    assert_eq!(judge(FOLDER, path, &decomposed(rules)), verdict);
    if !rules.contains(['\r', '\0', '\u{feff}']) {
        let as_windows = format!("\u{feff}{}", rules.replace('\n', "\r\n"));
        assert_eq!(judge(FOLDER, path, &as_windows), verdict);
    }
    verdict
}

fn judge(folder: &str, path: &str, rules: &str) -> Option<Reason> {
    let inner = format!("{folder}/.gitignore");
    let mut filter = Filter::of_picked(HashMap::from([(".gitignore", rules), (&*inner, rules)]));
    filter.check(&format!("{folder}/{path}"), 1).map(|(_, reason)| reason)
}

pub fn sample(random: &mut Rng) -> Vec<u8> {
    let names = ["a", "é", "e\u{301}.md", "a b", ".env", "Entwürfe"];
    let signs = ["*", "**/", "/", "?", "[", "[a-é]", "\\", " ", "#", "\n", "\n", "\n!", "\n/"];
    let path: Vec<_> = (0..random.usize(1..3)).map(|_| random.choice(names).unwrap()).collect();
    let pieces = [&names[..], &signs].concat();
    let rules: String = (0..random.usize(..8)).map(|_| *random.choice(&pieces).unwrap()).collect();
    format!("{}\n{rules}", path.join("/")).into()
}

#[test]
fn no_gitignore_lets_a_secret_in_or_depends_on_how_it_is_saved() {
    let mut random = Rng::with_seed(1);
    let verdicts = (0..1000).filter_map(|_| check(&sample(&mut random)));
    let listed = verdicts.filter(|reason| matches!(reason, Reason::Listed(_))).count();
    assert!(listed > 30, "only {listed} paths were listed");
}
