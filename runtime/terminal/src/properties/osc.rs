//! However reads are cut, the watcher finds the strings that the emulator's parser does.

use alacritty_terminal::vte::{Parser, Perform};
use fastrand::Rng;

use crate::osc::{MAX_BODY, OscScanner, Piece};

/// Stands for a run of text, so that a short input can make an overlong string.
const RUN: u8 = 0xf8;

/// Each string's body, after how much output.
type Bodies = Vec<(usize, Vec<u8>)>;

/// The first byte is the size of a read. Gives how many strings there are.
pub fn check(input: &[u8]) -> usize {
    let Some((read_size, stream)) = input.split_first() else { return 0 };
    let stream = stream.splitn(4, |byte| *byte == RUN).collect::<Vec<_>>();
    let stream = stream.join(&[b'x'; MAX_BODY / 2][..]);
    let (output, bodies) = watch(&stream, usize::MAX);
    assert!(watch(&stream, usize::from(*read_size) + 1) == (output.clone(), bodies.clone()));
    assert!(bodies.iter().all(|(_, body)| body.len() <= MAX_BODY || body.starts_with(b"52;")));
    assert!(output == stream || stream.len() > MAX_BODY, "only an overlong string is cut");

    let found: Bodies = bodies.iter().map(|(at, body)| (*at, as_parsed(body))).collect();
    assert_eq!(found, parse(&output));
    assert_eq!(parse(&stream).len(), found.len(), "cutting a string changes no other");
    found.len()
}

fn watch(bytes: &[u8], read_size: usize) -> (Vec<u8>, Bodies) {
    let (mut osc_scanner, mut output, mut bodies) = (OscScanner::default(), Vec::new(), Vec::new());
    for read in bytes.chunks(read_size) {
        osc_scanner.split(read, |piece| match piece {
            Piece::Output(bytes) => output.extend_from_slice(bytes),
            Piece::Osc(body) => bodies.push((output.len(), body.to_vec())),
        });
    }
    (output, bodies)
}

/// Leaves out the strings that CAN or SUB cancelled, which the parser reports too.
fn parse(bytes: &[u8]) -> Bodies {
    struct Latest(Option<Vec<u8>>);
    impl Perform for Latest {
        fn osc_dispatch(&mut self, params: &[&[u8]], _: bool) {
            self.0 = Some(params.join(&b';'));
        }
    }
    let (mut parser, mut at) = (Parser::new(), 0);
    let ended = bytes.split_inclusive(|byte| *byte < b' ').filter_map(|run| {
        let mut latest = Latest(None);
        parser.advance(&mut latest, run);
        at += run.len();
        Some((at, latest.0.filter(|_| !matches!(run.last(), Some(0x18 | 0x1a)))?))
    });
    ended.collect()
}

/// The parser skips control characters, and keeps 16 parameters.
fn as_parsed(body: &[u8]) -> Vec<u8> {
    let text: Vec<u8> = body.iter().take(MAX_BODY).copied().filter(|byte| *byte >= b' ').collect();
    text.split(|byte| *byte == b';').take(16).collect::<Vec<_>>().join(&b';')
}

pub fn sample(random: &mut Rng) -> Vec<u8> {
    let parts =
        b"\x1b ] \x1b] \x1b] \x07 \x1b\\ 133;A \x1b[1m \x1bP \xc3\xa9 \xc3 \x18 \r \x9c \xf8 \xf8";
    let parts: Vec<_> = parts.split(|byte| *byte == b' ').collect();
    let mut input = vec![random.u8(..20)];
    (0..24).for_each(|_| input.extend(*random.choice(&parts).unwrap()));
    input
}

#[test]
fn finds_what_the_parser_finds_however_reads_are_cut() {
    let mut random = Rng::with_seed(1);
    let strings: usize = (0..500).map(|_| check(&sample(&mut random))).sum();
    assert!(strings > 500, "only {strings} strings");
}
