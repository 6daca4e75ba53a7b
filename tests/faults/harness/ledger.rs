//! What each write was answered, and so what must be found afterwards.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use specsmith_testing::wait_until;

const PREFIX: &str = "write";
const DIGITS: usize = 6;
/// A writer that is refused leaves the processor to the server that it waits for.
const BACK_OFF: Duration = Duration::from_millis(50);

#[derive(Debug)]
pub enum Answer {
    Done(String),
    /// The product said that nothing was changed.
    Refused(String),
    /// The client died first, or the product said that it cannot tell.
    Unknown(String),
}

/// The failures that a fault may cause, each known by a phrase. Any other fails the test.
#[derive(Clone, Copy)]
pub struct Words {
    pub unknown: &'static [&'static str],
    pub refused: &'static [&'static str],
}

impl Words {
    #[track_caller]
    pub fn judge(self, failure: String) -> Answer {
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| failure.contains(phrase));
        if says(self.unknown) {
            return Answer::Unknown(failure);
        }
        assert!(says(self.refused), "no fault excuses this failure: {failure}");
        Answer::Refused(failure)
    }
}

impl Answer {
    pub fn is_done(&self) -> bool {
        matches!(self, Self::Done(_))
    }

    pub fn text(&self) -> &str {
        let (Self::Done(text) | Self::Refused(text) | Self::Unknown(text)) = self;
        text
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Present,
    Absent,
    Either,
}

#[derive(Default)]
pub struct Ledger {
    fates: Mutex<BTreeMap<String, Fate>>,
    named: AtomicUsize,
    /// How many answers were done, refused and unknown.
    counts: [AtomicUsize; 3],
}

impl Ledger {
    /// Gives `attempt` a new name to store.
    pub fn write(&self, attempt: impl FnOnce(&str) -> Answer) -> (String, Answer) {
        let name = format!("{PREFIX}{:0DIGITS$}", self.named.fetch_add(1, SeqCst));
        let answer = attempt(&name);
        self.set(&name, self.count(&answer));
        if let Answer::Refused(_) = answer {
            std::thread::sleep(BACK_OFF);
        }
        (name, answer)
    }

    /// Repeats `attempt` until `name` is removed, or the failure holds the phrase `missing`.
    pub fn remove(&self, name: &str, missing: &str, mut attempt: impl FnMut() -> Answer) {
        wait_until(&format!("the removal of {name}"), || {
            let (answer, fate) = (attempt(), self.fates.lock().unwrap()[name]);
            self.count(&answer);
            match answer {
                Answer::Done(_) => {
                    assert_ne!(fate, Fate::Absent, "{name} was refused, and stored");
                    self.set(name, Fate::Absent);
                    true
                }
                Answer::Refused(why) if why.contains(missing) => {
                    assert_ne!(fate, Fate::Present, "{name} was acknowledged, and lost: {why}");
                    true
                }
                Answer::Unknown(_) if fate == Fate::Present => {
                    self.doubt(name);
                    false
                }
                _ => false,
            }
        });
    }

    /// For a write of which the product has since said that it cannot tell.
    pub fn doubt(&self, name: &str) {
        self.set(name, Fate::Either);
    }

    pub fn acknowledged(&self) -> usize {
        self.counts[0].load(SeqCst)
    }

    /// `found` is every name that the product holds, as often as it does.
    #[track_caller]
    pub fn check(&self, found: &[String]) {
        let mut counts = BTreeMap::<&str, usize>::new();
        found.iter().for_each(|name| *counts.entry(name).or_default() += 1);
        for (name, fate) in self.fates.lock().unwrap().iter() {
            match (fate, counts.remove(name.as_str()).unwrap_or(0)) {
                (Fate::Present, 0) => panic!("{name} was acknowledged, and is lost"),
                (Fate::Absent, 1..) => panic!("{name} was refused or removed, and is there"),
                (_, count) => assert!(count <= 1, "{name} is there {count} times"),
            }
        }
        assert!(counts.is_empty(), "nobody wrote {counts:?}");
        assert!(self.acknowledged() > 0, "no write was acknowledged");
    }

    pub fn summary(&self) -> String {
        let [done, refused, unknown] = self.counts.each_ref().map(|count| count.load(SeqCst));
        format!("{done} writes acknowledged, {refused} refused, {unknown} unknown")
    }

    fn count(&self, answer: &Answer) -> Fate {
        let (index, fate) = match answer {
            Answer::Done(_) => (0, Fate::Present),
            Answer::Refused(_) => (1, Fate::Absent),
            Answer::Unknown(_) => (2, Fate::Either),
        };
        self.counts[index].fetch_add(1, SeqCst);
        fate
    }

    fn set(&self, name: &str, fate: Fate) {
        self.fates.lock().unwrap().insert(name.to_owned(), fate);
    }
}

/// Each of a ledger's names in `text`, in order.
pub fn names_in(text: &str) -> Vec<String> {
    let numbers = text.split(PREFIX).skip(1).filter_map(|rest| rest.get(..DIGITS));
    let numbers = numbers.filter(|number| number.bytes().all(|byte| byte.is_ascii_digit()));
    numbers.map(|number| format!("{PREFIX}{number}")).collect()
}
