//! Interprets arbitrary bytes as actions. They draw on few names and numbers, so that they often
//! affect the same file, request or review.

use crate::{Action, Answer, Content, RoomPath, Save, decode, encode};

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
        match self.byte() % 16 {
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

    fn content(&mut self) -> Content {
        let size: u64 = self.pick(&[0, 1, 2, 3, 4, 5, 4 << 20, 9 << 20, u64::MAX << 41]);
        decode(&encode(&(size, [0_u8; 32], vec![[0_u8; 32]]))).unwrap()
    }
}
