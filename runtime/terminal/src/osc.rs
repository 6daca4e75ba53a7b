//! Finds OSC strings in output before the emulator sees it. The emulator ignores the ones that we
//! need, and would buffer an unterminated one without limit.

use crate::clipboard::MAX_COPY_BODY;

const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;
const CAN: u8 = 0x18;
const SUB: u8 = 0x1a;
pub const MAX_BODY: usize = 4096;

pub enum Piece<'a> {
    /// Bytes to pass to the emulator. Only the excess of an overlong string is left out.
    Output(&'a [u8]),
    /// The body of a string that has just ended. Only OSC 52 may be longer than `MAX_BODY`.
    Osc(&'a [u8]),
}

#[derive(Default)]
pub struct OscScanner {
    state: State,
    body: Vec<u8>,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Outside,
    AfterEscape,
    Inside,
}

impl OscScanner {
    pub fn split(&mut self, bytes: &[u8], mut emit: impl FnMut(Piece)) {
        let (mut passed, mut at) = (0, 0);
        let has_bracket = memchr::memchr(b']', bytes).is_some();
        while at < bytes.len() {
            let rest = &bytes[at..];
            match self.state {
                State::Outside => {
                    // Without a bracket no string begins here, and only the last ESC can matter.
                    let escape = if has_bracket {
                        rest.iter().position(|&byte| byte == ESC)
                    } else {
                        memchr::memrchr(ESC, rest)
                    };
                    let Some(escape) = escape else { break };
                    at += escape + 1;
                    self.state = State::AfterEscape;
                }
                State::AfterEscape => {
                    at += 1;
                    self.state = match rest[0] {
                        b']' => State::Inside,
                        CAN | SUB | 0x20..=0x7e => State::Outside,
                        _ => State::AfterEscape,
                    };
                }
                State::Inside => {
                    let end = rest.iter().position(|&byte| matches!(byte, BEL | CAN | SUB | ESC));
                    let length = end.unwrap_or(rest.len());
                    let kept = length.min(MAX_BODY.saturating_sub(self.body.len()));
                    self.body.extend_from_slice(&rest[..kept]);
                    if self.body.starts_with(b"52;") {
                        let more = (length - kept).min(MAX_COPY_BODY - self.body.len());
                        self.body.extend_from_slice(&rest[kept..kept + more]);
                    }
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
                    self.body.shrink_to(MAX_BODY);
                    self.state = if rest[end] == ESC { State::AfterEscape } else { State::Outside };
                }
            }
        }
        emit(Piece::Output(&bytes[passed..]));
    }
}

#[test]
fn a_cancelled_string_is_not_reported() {
    let mut output = Vec::new();
    OscScanner::default().split(b"a\x1b]133;A\x18b", |piece| match piece {
        Piece::Output(bytes) => output.extend_from_slice(bytes),
        Piece::Osc(body) => panic!("{body:?} was reported"),
    });
    assert_eq!(output, b"a\x1b]133;A\x18b");
}
