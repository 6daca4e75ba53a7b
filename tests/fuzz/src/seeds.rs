//! What libFuzzer starts from: a target's own samples, and a dictionary of their words.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use fastrand::Rng;

pub fn write(folder: &Path, sample: fn(&mut Rng) -> Vec<u8>) -> io::Result<()> {
    let (mut random, mut words) = (Rng::with_seed(0), BTreeSet::new());
    for number in 0..200 {
        let seed = sample(&mut random);
        let text = String::from_utf8_lossy(&seed);
        let found = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        let usable = found.filter(|word| (3..32).contains(&word.len()));
        words.extend(usable.map(|word| format!("\"{word}\"\n")));
        fs::write(folder.join(format!("corpus/seed-{number}")), seed)?;
    }
    fs::write(folder.join("words"), String::from_iter(words))
}
