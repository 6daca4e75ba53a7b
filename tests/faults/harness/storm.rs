//! Faults at random moments, while writers keep writing.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{env, thread};

use specsmith_testing::wait_until;

use super::Ledger;

const USUAL_ROUNDS: u64 = 4;
/// A pause is a random part of the time that the last two writes took, kept within these.
const MIN_SPAN: Duration = Duration::from_millis(50);
const MAX_SPAN: Duration = Duration::from_millis(500);

/// What it is called, and how to cause it. That gives false if there is nothing to hit just now.
pub type Fault<'a> = (&'a str, &'a dyn Fn() -> bool);

/// `FAULTS_ROUNDS` sets how often each fault strikes, and `FAULTS_SEED` their order and pauses.
pub struct Storm<'a> {
    pub product: &'a str,
    pub ledger: &'a Ledger,
    /// Each is called again and again, on a thread of its own.
    pub writers: Vec<Box<dyn FnMut() + Send + 'a>>,
    pub faults: &'a [Fault<'a>],
}

/// Ends the storm when any of its threads ends, by a panic too.
struct Ending<'a>(&'a AtomicBool);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

impl Storm<'_> {
    pub fn run(self) {
        self.run_one_round_in(1);
    }

    /// For writes that are slow by design.
    pub fn run_one_round_in(self, usual: u64) {
        let Self { product, ledger, writers, faults } = self;
        let rounds = setting("FAULTS_ROUNDS", USUAL_ROUNDS).div_ceil(usual);
        let seed = setting("FAULTS_SEED", 1);
        let (mut random, over) = (fastrand::Rng::with_seed(seed), &AtomicBool::new(false));
        let mut order = faults.repeat(rounds as usize);
        random.shuffle(&mut order);
        let await_progress = || {
            let (before, began) = (ledger.acknowledged(), Instant::now());
            wait_until("writes to go on", || {
                ledger.acknowledged() > before + 1 || over.load(SeqCst)
            });
            began.elapsed().clamp(MIN_SPAN, MAX_SPAN)
        };
        thread::scope(|scope| {
            let _ending = Ending(over);
            for mut write in writers {
                scope.spawn(move || {
                    let _ending = Ending(over);
                    while !over.load(SeqCst) {
                        write();
                    }
                });
            }
            let mut span = MIN_SPAN;
            for (name, strike) in order {
                thread::sleep(span.mul_f64(random.f64()));
                wait_until(&format!("the moment for {name}"), || over.load(SeqCst) || strike());
                // One fault in four falls on the recovery from the last.
                if random.u8(..4) > 0 {
                    span = await_progress();
                }
            }
            await_progress();
        });
        let names: Vec<_> = faults.iter().map(|(name, _)| *name).collect();
        println!("{product}, {rounds} times each of {names:?}, seed {seed}: {}", ledger.summary());
    }
}

pub fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}
