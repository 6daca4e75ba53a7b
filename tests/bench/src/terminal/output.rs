//! What the terminals are given to show.

pub const LAST_LINE: &str = "the-last-line";
pub const FLOOD_BYTES: usize = 30_000_000;
/// Shows `ready`, and then each key as it is pressed.
pub const ECHOING: &str = "stty -icanon -echo; echo ready; exec cat";

const WORDS: &str = "Compiling the quick brown fox, which jumps over 13 lazy dogs (twice) and \
    then writes src/main.rs:42 to a log that nobody reads until Friday";

/// Lines of 40 to 119 characters.
pub fn plain(bytes: usize) -> String {
    fill(bytes, |number| format!("{number:07} {}\n", &WORDS[..32 + number * 37 % 80]))
}

/// Coloured words all over the screen, as a full-screen program draws them.
pub fn coloured(bytes: usize) -> String {
    fill(bytes, |number| {
        let (row, column, colour) = (1 + number * 7 % 40, 1 + number * 13 % 100, number % 256);
        let word = &WORDS[number % 100..][..4 + number % 16];
        format!("\x1b[{row};{column}H\x1b[1;38;5;{colour}m{word}\x1b[0m")
    })
}

/// Lines that fill 120 columns, each beginning with its number. Scrollback is compressed, so they
/// hold a hash and words in random order, and shrink no more than a real log does.
pub fn full_lines(count: usize) -> String {
    let (mut random, words) = (fastrand::Rng::with_seed(1), WORDS.split(' ').collect::<Vec<_>>());
    let lines = (0..count).map(|number| {
        let mut line = format!("{number:07} {:016x}", random.u64(..));
        while line.len() < 120 {
            line = line + " " + words[random.usize(..words.len())];
        }
        format!("{line:.119}.\n")
    });
    lines.collect::<String>() + LAST_LINE + "\n"
}

/// A command that shows a file again and again.
pub fn endless(file: &std::path::Path) -> String {
    format!("while cat '{}'; do :; done", file.display())
}

fn fill(bytes: usize, piece: impl Fn(usize) -> String) -> String {
    let (mut text, mut number) = (String::new(), 0);
    while text.len() < bytes {
        text += &piece(number);
        number += 1;
    }
    text + "\x1b[40;1H\n" + LAST_LINE + "\n"
}
