//! Interprets arbitrary bytes as actions. They draw on few names and numbers, so that they often
//! affect the same file, request or review.

use crate::{Action, Answer, Content, Erasure, Move, RoomPath, Save, decode, encode};

const PATHS: [&str; 8] = ["a", "A", "a/b", "d/c", "D/C", "d", "a (2)", "ß/ss"];

pub struct Script<'a>(pub &'a [u8]);

impl<'a> Script<'a> {
    /// Zero once the script has run out.
    pub fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[usize::from(self.byte()) % choices.len()].clone()
    }

    pub fn bytes(&mut self) -> &'a [u8] {
        let length = usize::from(self.byte() % 64).min(self.0.len());
        self.0.split_off(..length).unwrap()
    }

    /// `position` is the entry's own. Requests, reviews and rules are named by earlier ones.
    pub fn action(&mut self, position: u64) -> Action {
        let (path, text) = (self.path(), self.pick(&["", "Why."]).to_owned());
        let earlier = position - 1 - u64::from(self.byte() % 4);
        let revision = earlier + self.pick(&[0, 0, 1]);
        let number = self.pick(&[0, 0, 0, 1, 1, 2, 3, 5, u64::MAX]);
        match self.byte() % 24 {
            0 => Action::Note { path: Some(path), text },
            1 | 2 => Action::Claim { path, why: text },
            3 => Action::Release { path },
            4 => Action::Request { path, why: text, urgency: number as u8 },
            5 => {
                let answer = self.pick(&[Answer::Through, Answer::After, Answer::Include]);
                Action::Answer { request: earlier, answer, note: text }
            }
            6 => Action::Reserve { path, from_line: number, to_line: earlier, why: text },
            7 => Action::Pin { text },
            8 => Action::Unpin { rule: earlier },
            9 => {
                Action::Approve { review: earlier, revision, base: number, content: self.content() }
            }
            10 => Action::Reject { review: earlier, revision, note: text },
            11 => Action::Save {
                files: (0..self.byte() % 4).map(|_| self.save()).collect(),
                undoes: self.pick(&[None, Some(earlier)]),
            },
            12..=14 => Action::Move {
                files: (0..self.pick(&[1, 1, 1, 2, 0]))
                    .map(|_| Move { from: self.path(), to: self.path() })
                    .collect(),
                undoes: self.pick(&[None, None, None, Some(earlier)]),
            },
            15 => Action::Rename { name: text, undoes: self.pick(&[None, Some(earlier)]) },
            16 | 17 => {
                let keep_from = self.pick(&[None, Some(number), Some(2)]);
                Action::Erase { files: vec![Erasure { path, keep_from }] }
            }
            _ => {
                let files = vec![Save { path, base: number, content: Some(self.content()) }];
                Action::Save { files, undoes: None }
            }
        }
    }

    fn save(&mut self) -> Save {
        let (path, base, content) = (self.path(), u64::from(self.byte() % 3), self.content());
        Save { path, base, content: self.pick(&[None, Some(content)]) }
    }

    fn path(&mut self) -> RoomPath {
        let typed = match self.byte() {
            255 => String::from_utf8_lossy(self.bytes()).into_owned(),
            254 => vec!["ſ".repeat(102); 5].join("/"),
            253 => vec!["s".repeat(102); 4].join("/") + "/" + &"x".repeat(255),
            known => PATHS[usize::from(known) % PATHS.len()].to_owned(),
        };
        RoomPath::parse(&typed).or_else(|_| RoomPath::parse("a")).unwrap()
    }

    pub fn content(&mut self) -> Content {
        let size: u64 = self.pick(&[0, 1, 2, 3, 4, 5, 4 << 20, 9 << 20, u64::MAX << 41]);
        let (key, part) = ([0_u8; 32], [0_u8; 32]);
        let Some(epoch) = self.pick(&[None, None, None, Some(0_u32), Some(1)]) else {
            return decode(&encode(&(size, key, vec![part]))).unwrap();
        };
        // A file in shared parts has a flag in its size, and lists where each part ends.
        let ends =
            self.pick(&[vec![size], vec![size], vec![size / 2, size], vec![size, 1], vec![]]);
        let chunks: Vec<_> = ends.iter().map(|end| (end, key)).collect();
        let parts = vec![part; ends.len().max(1)];
        decode(&encode(&(size | 1 << 40, key, parts, (epoch, key, chunks)))).unwrap()
    }
}
