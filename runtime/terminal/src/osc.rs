//! Finds OSC strings in output before the emulator sees it, because the emulator drops the ones
//! that we need and would buffer an unended one without limit.

const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;
const CAN: u8 = 0x18;
const SUB: u8 = 0x1a;
const MAX_BODY: usize = 4096;

pub enum Piece<'a> {
    /// For the emulator: everything but the excess of an overlong string.
    Output(&'a [u8]),
    /// The body of a string that the preceding output ended.
    Osc(&'a [u8]),
}

#[derive(Default)]
pub struct Watcher {
    place: Place,
    body: Vec<u8>,
}

#[derive(Clone, Copy, Default)]
enum Place {
    #[default]
    Outside,
    AfterEscape,
    Inside,
}

impl Watcher {
    pub fn split(&mut self, bytes: &[u8], mut emit: impl FnMut(Piece)) {
        let (mut passed, mut at) = (0, 0);
        let has_bracket = bytes.contains(&b']');
        while at < bytes.len() {
            let rest = &bytes[at..];
            match self.place {
                Place::Outside => {
                    // Without a bracket no string begins here, and only the last ESC can matter.
                    let escape = if has_bracket {
                        rest.iter().position(|&byte| byte == ESC)
                    } else if rest.contains(&ESC) {
                        rest.iter().rposition(|&byte| byte == ESC)
                    } else {
                        None
                    };
                    let Some(escape) = escape else { break };
                    at += escape + 1;
                    self.place = Place::AfterEscape;
                }
                Place::AfterEscape => {
                    at += 1;
                    self.place = match rest[0] {
                        b']' => Place::Inside,
                        CAN | SUB | 0x20..=0x7e => Place::Outside,
                        _ => Place::AfterEscape,
                    };
                }
                Place::Inside => {
                    let end = rest.iter().position(|&byte| matches!(byte, BEL | CAN | SUB | ESC));
                    let length = end.unwrap_or(rest.len());
                    let kept = length.min(MAX_BODY - self.body.len());
                    self.body.extend_from_slice(&rest[..kept]);
                    if kept < length {
                        emit(Piece::Output(&bytes[passed..at + kept]));
                        passed = at + length;
                    }
                    let Some(end) = end else { break };
                    at += end + 1;
                    if matches!(rest[end], BEL | ESC) {
                        emit(Piece::Output(&bytes[passed..at]));
                        emit(Piece::Osc(&self.body));
                        passed = at;
                    }
                    self.body.clear();
                    self.place = if rest[end] == ESC { Place::AfterEscape } else { Place::Outside };
                }
            }
        }
        emit(Piece::Output(&bytes[passed..]));
    }
}

#[cfg(test)]
mod tests {
    use alacritty_terminal::vte::{Parser, Perform};

    use super::*;

    /// The output passed on, and each body with how much output came before it.
    fn watch(bytes: &[u8], read_size: usize) -> (Vec<u8>, Vec<(usize, Vec<u8>)>) {
        let (mut watcher, mut output, mut bodies) = (Watcher::default(), Vec::new(), Vec::new());
        for read in bytes.chunks(read_size) {
            watcher.split(read, |piece| match piece {
                Piece::Output(bytes) => output.extend_from_slice(bytes),
                Piece::Osc(body) => bodies.push((output.len(), body.to_vec())),
            });
        }
        (output, bodies)
    }

    struct Bodies(Vec<Vec<u8>>);

    impl Perform for Bodies {
        fn osc_dispatch(&mut self, params: &[&[u8]], _: bool) {
            self.0.push(params.join(&b';'));
        }
    }

    #[test]
    fn finds_what_the_parser_finds_however_reads_are_cut() {
        let long = "x".repeat(MAX_BODY + 7);
        let parts =
            ["\x1b", "]", "\x1b]", "\x07", "\x1b\\", "133;A", "\x1b[1m", "\x1bP", "é", &long];
        for seed in 0..300 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let stream: String = (0..24).map(|_| parts[rng.usize(..parts.len())]).collect();
            let whole = watch(stream.as_bytes(), usize::MAX);
            assert_eq!(watch(stream.as_bytes(), rng.usize(1..20)), whole, "seed {seed}");

            let mut parsed = Bodies(Vec::new());
            Parser::new().advance(&mut parsed, &whole.0);
            let bodies: Vec<_> = whole.1.into_iter().map(|(_, body)| body).collect();
            assert_eq!(bodies, parsed.0, "seed {seed}");
            assert!(bodies.iter().all(|body| body.len() <= MAX_BODY));
        }
    }

    #[test]
    fn a_cancelled_string_is_not_reported() {
        let stream = b"a\x1b]133;A\x18b";
        assert_eq!(watch(stream, 3), (stream.to_vec(), vec![]));
    }
}
