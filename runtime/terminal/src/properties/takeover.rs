//! Wherever a process dies, the next one shows what an unbroken emulator would.

use std::io::Write;
use std::ops::ControlFlow;
use std::os::fd::{AsFd, OwnedFd};

use fastrand::Rng;

use crate::emulator::Emulator;
use crate::store::{Arena, Journal, Memory, READ_BYTES};
use crate::{Frame, Size, text};

/// `^` stands for ESC.
const PIECES: &str = "word|a long run of text that wraps around|\r\n|\r\n|\r\n\n\n|\r|\t|\x08|界|é|\
    e\u{301}|😀|^[3b|^[1;31m|^[4;48;2;1;2;3m|^[7;38;5;200m|^[m|^[H|^[3;7H|^[2A|^[K|^[J|^[2J|^[2L|\
    ^[M|^[2@|^[P|^[2S|^[T|^M|^7|^8|^[2;4r|^[r|^[?6h|^[?6l|^[?7l|^[?7h|^[4h|^[4l|^[?1049h|\
    ^[?1049l|^[?1h|^=|^[?25l|^[?1002h|^[?1006h|^[?2004h|^[?1007l|^[5 q|^(0|^(B|^)0|\x0e|\x0f|^H|\
    ^[3g|^c|\x07|^]0;one\x07|^]2;two^\\|^[22t|^[23t|^]8;;http://a\x07|^]8;;\x07|^]9;hi\x07|\
    ^]133;A\x07|^]133;B\x07|^]133;C\x07|^]133;D;3\x07|^]7501;state=working\x07|^Pq#1^\\";

/// One process's hold on the shared memory.
struct Holder {
    journal: Journal,
    emulator: Emulator,
}

impl Holder {
    fn start(memory: &OwnedFd, size: Size) -> Self {
        let mut emulator = Emulator::new(size, None);
        let arena = Arena::new(Memory::map(Some(memory.as_fd())).unwrap());
        Self { journal: Journal::start(arena, &mut emulator), emulator }
    }

    fn take_over(memory: &OwnedFd) -> Self {
        let arena = Arena::new(Memory::map(Some(memory.as_fd())).unwrap());
        let (journal, emulator) = Journal::recover(arena).unwrap();
        Self { journal, emulator }
    }

    /// Only reads, as a process does that is killed inside the system call.
    fn read(&mut self, bytes: &[u8]) {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(bytes).unwrap();
        assert_eq!(self.journal.read(reader.as_fd(), &mut [0; READ_BYTES]).unwrap(), bytes);
    }

    fn feed(&mut self, bytes: &[u8]) {
        self.read(bytes);
        self.emulator.feed(bytes);
    }
}

fn everything(emulator: &Emulator) -> impl PartialEq + std::fmt::Debug {
    let mut lines = Vec::new();
    text::excerpt(&emulator.screen, 1).scan(|number, text| {
        lines.push((number, text.to_owned()));
        ControlFlow::Continue(())
    });
    let state = crate::State { last_output: None, ..emulator.state() };
    (format!("{state:?}"), lines, [0, 3, usize::MAX].map(|back| Frame::of(emulator, back)))
}

/// `input` is a program's output. Its length seeds the choice of reads, resizes and deaths.
pub fn check(input: &[u8]) {
    // The journal takes zero bytes at its end for unused space. They draw nothing, but are counted.
    let input: Vec<u8> = input.iter().copied().filter(|byte| *byte != 0).collect();
    let mut random = Rng::with_seed(input.len() as u64);
    let (size, memory) = (Size { cols: 20, rows: 6 }, Memory::create_object().unwrap());
    let (mut holder, mut unbroken) = (Holder::start(&memory, size), Emulator::new(size, None));
    let mut rest = &input[..];
    while !rest.is_empty() {
        let bytes = rest.split_off(..random.usize(1..30).min(rest.len())).unwrap();
        unbroken.feed(bytes);
        if random.u8(..4) == 0 {
            holder.read(bytes);
            holder = Holder::take_over(&memory);
            let output = input[..input.len() - rest.len()].escape_ascii();
            assert_eq!(everything(&holder.emulator), everything(&unbroken), "after {output}");
            continue;
        }
        holder.feed(bytes);
        if random.u8(..12) == 0 {
            let size = Size { cols: random.u16(5..30), rows: random.u16(2..9) };
            unbroken.screen.resize(size);
            holder.emulator.screen.resize(size);
        } else if random.bool() {
            continue;
        }
        holder.journal.checkpoint(&mut holder.emulator);
    }
}

pub fn sample(random: &mut Rng) -> Vec<u8> {
    let pieces: Vec<_> = PIECES.split('|').collect();
    let output: String =
        (0..random.usize(..300)).map(|_| *random.choice(&pieces).unwrap()).collect();
    output.replace('^', "\x1b").into()
}

#[test]
fn random_output_is_the_same_after_any_takeover() {
    let mut random = Rng::with_seed(1);
    (0..400).for_each(|_| check(&sample(&mut random)));
}

#[test]
fn a_coloured_scrollback_is_the_same_when_stored_and_when_compressed() {
    let (size, memory) = (Size::default(), Memory::create_object().unwrap());
    let (mut holder, mut unbroken) = (Holder::start(&memory, size), Emulator::new(size, None));
    let line = |n: u32| format!("\x1b[{};38;5;{}m{n:060}\x1b[m é\r\n", n % 10, n % 256);
    for bytes in (0..40_000).map(line).collect::<String>().as_bytes().chunks(READ_BYTES) {
        unbroken.feed(bytes);
        holder.feed(bytes);
        if holder.journal.is_checkpoint_due(false) {
            holder.journal.checkpoint(&mut holder.emulator);
        }
    }
    holder = Holder::take_over(&memory);
    assert!(everything(&holder.emulator) == everything(&unbroken));

    let before = rustix::fs::fstat(&memory).unwrap().st_blocks;
    while holder.journal.needs_compacting() {
        holder.journal.compact(&mut holder.emulator);
    }
    let after = rustix::fs::fstat(&memory).unwrap().st_blocks;
    assert!(!cfg!(target_os = "linux") || after < before / 2, "{before} to {after} blocks");
    holder = Holder::take_over(&memory);
    assert!(everything(&holder.emulator) == everything(&unbroken));
    assert_eq!(Frame::of(&holder.emulator, 9000), Frame::of(&unbroken, 9000));
}

#[test]
fn output_that_found_no_room_is_marked_as_lost() {
    let memory = Memory::create_object().unwrap();
    let arena = Arena::new(Memory::map(Some(memory.as_fd())).unwrap());
    let mut emulator = Emulator::new(Size::default(), None);
    let mut holder = Holder { journal: Journal::start(arena.clone(), &mut emulator), emulator };
    let sizes = (0..27).rev().map(|power| 1 << power);
    let fill = |size| {
        std::iter::from_fn({
            let (arena, bytes) = (arena.clone(), vec![0; size]);
            move || arena.store(&bytes)
        })
    };
    let _filler: Vec<_> = sizes.flat_map(fill).collect();
    holder.feed(b"before\r\n");
    holder.journal.checkpoint(&mut holder.emulator);
    holder.feed(b"after");
    let screen = text::screen(&Holder::take_over(&memory).emulator.screen);
    assert_eq!(screen, "\n[Some output was lost here, when the daemon was replaced.]\nafter");
}

#[test]
fn deferring_plain_lines_changes_nothing() {
    let pieces: Vec<_> = PIECES.split('|').map(|piece| piece.replace('^', "\x1b")).collect();
    let mut deferred = 0;
    for seed in 0..600 {
        let mut random = Rng::with_seed(seed);
        let size = Size { cols: random.u16(2..30), rows: random.u16(1..9) };
        let (mut quick, mut slow) = (Emulator::new(size, None), Emulator::new(size, None));
        for _ in 0..4 {
            let mut other =
                random.choice(&pieces).unwrap().clone() + random.choice(&pieces).unwrap();
            other.truncate(other.floor_char_boundary(other.len() - random.usize(..2)));
            let odd_ends = if random.bool() { 2 } else { 0 };
            let line = |_| {
                let end = ["\r", "\n"].get(random.usize(2 - odd_ends..40)).unwrap_or(&"\r\n");
                "ab c".repeat(random.usize(..9)) + &" ".repeat(random.usize(..3) * 5) + end
            };
            let lines: String = (0..40).map(line).collect();
            for bytes in [other.as_bytes()].into_iter().chain(lines.as_bytes().chunks(301)) {
                slow.feed(bytes);
                if quick.defer(bytes) {
                    deferred += 1;
                } else {
                    quick.catch_up();
                    quick.feed(bytes);
                }
            }
            quick.catch_up();
            assert_eq!(everything(&quick), everything(&slow), "seed {seed}");
        }
    }
    assert!(deferred > 2000, "only {deferred} reads were deferred");
}
