//! Rooms with ten times the files, and ten times the log.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use ed25519_dalek::{Signer, SigningKey};
use serde_json::json;

use super::computer::{Computer, ROOM, read, save, text};
use super::large::succeed;
use crate::row::{Row, Unit};
use crate::series::{Series, interleave, quantile, seconds};
use crate::setup::Setup;
use crate::{Result, ensure};

const SIZES: [usize; 2] = [10_000, 100_000];
/// Ten times the work may take this many times as long.
const IN_STEP: f64 = 12.0;
/// The number of rounds for work that takes seconds.
const FEW_ROUNDS: usize = 3;
const FILE: &str = "notes.txt";

pub fn files(setup: &Setup) -> Result<Vec<Row>> {
    let sources = setup.scratch()?;
    // Each size's folder holds the one before.
    let largest = sources.path();
    let [tiny, small] = [largest.join("0/0"), largest.join("0")];
    for number in 0..SIZES[1] {
        let folder = largest.join(format!("{}/{}", number / 10_000, number / 100 % 100));
        if number % 100 == 0 {
            fs::create_dir_all(&folder)?;
        }
        fs::write(folder.join(format!("{number}.txt")), format!("This is file {number}.\n"))?;
    }
    succeed(Command::new("sync").arg("-f").arg(largest))?;
    let (mut small_room, mut large_room) = (None, None);
    let put = |room: &mut Option<Computer>, folder: &Path, count: usize| {
        // Every file has the same path in every room, since a deeper one is more work.
        let path = Path::new("Many").join(folder.strip_prefix(largest)?);
        let computer = room.insert(Computer::member(setup)?);
        seconds(|| {
            let said = computer.put(folder, path.to_string_lossy().trim_end_matches('/'))?;
            ensure!(said.contains(&format!("Saved {count} files")), "{said}");
            Ok(())
        })
    };
    let puts = interleave(
        FEW_ROUNDS,
        [
            ("terebyte", &mut || put(&mut large_room, largest, SIZES[1])),
            ("10,000", &mut || put(&mut small_room, &small, SIZES[0])),
        ],
    )?;
    let mut tiny_room = None;
    put(&mut tiny_room, &tiny, 100)?;
    let (Some(tiny), Some(small), Some(large)) = (tiny_room, small_room, large_room) else {
        return Err("A room is missing.".into());
    };
    for computer in [&tiny, &small, &large] {
        computer.admit(computer, "Agent")?;
        save(&mut computer.agent()?, FILE, &text(0))?;
    }

    let [reopened, tiny_reopened] = interleave(
        setup.rounds(),
        [("terebyte", &mut || reopen(&large)), ("a room of 100", &mut || reopen(&tiny))],
    )?;
    let searches = interleave(
        FEW_ROUNDS,
        [("terebyte", &mut || search(&large)), ("10,000", &mut || search(&small))],
    )?;
    Ok(vec![
        Row::new("Reopen a room of 100,000 files, read and save", Unit::Seconds, reopened)
            .at_most(2.0, tiny_reopened),
        in_step("`put` of 100,000 small files", puts),
        in_step("`files_search` of 100,000 files", searches),
    ])
}

pub fn log(setup: &Setup) -> Result<Vec<Row>> {
    let [short, long] = long_logs(setup)?;
    let [reopened, short_reopened] = interleave(
        setup.rounds(),
        [("terebyte", &mut || reopen(&long)), ("10,000", &mut || reopen(&short))],
    )?;
    let join = |member: &Computer| {
        let guest = member.guest(setup, "Newcomer")?;
        let took = seconds(|| {
            ensure!(read(&mut guest.agent()?, FILE)? == text(0), "A read gave the wrong text.");
            Ok(())
        });
        member.run(&["member", "revoke", "Newcomer", "--room", ROOM])?;
        took
    };
    let rounds = if setup.quick { 1 } else { FEW_ROUNDS };
    let [joins, signatures] = interleave(
        rounds,
        [("terebyte", &mut || join(&long)), ("its signatures, one by one", &mut verify_each)],
    )?;
    Ok(vec![
        Row::new("Reopen a log of 100,000 entries, read and save", Unit::Seconds, reopened)
            .at_most(2.0, short_reopened),
        Row::new("A new agent checks 100,000 entries", Unit::Seconds, joins)
            .at_most(0.5, signatures),
    ])
}

/// Verifies as many signatures as the long log has, of its headers' size, on one core.
fn verify_each() -> Result<f64> {
    let key = SigningKey::from_bytes(&[7; 32]);
    let sign = |number: usize| {
        let header = format!("{number:0200}");
        (key.sign(header.as_bytes()), header)
    };
    let (signed, public): (Vec<_>, _) = ((0..SIZES[1]).map(sign).collect(), key.verifying_key());
    seconds(|| {
        for (signature, header) in &signed {
            ensure!(public.verify_strict(header.as_bytes(), signature).is_ok(), "It is not valid.");
        }
        Ok(())
    })
}

/// Making this many saves takes a minute or two, so their homes are kept for later runs.
fn long_logs(setup: &Setup) -> Result<[Computer; 2]> {
    let kept = SIZES.map(|size| setup.installed(&format!("log-of-{size}")));
    let copy = |from: &Path, to: &Path| succeed(Command::new("cp").arg("-aT").args([from, to]));
    if !kept[1].exists() {
        let computer = Computer::serving(setup, tempfile::tempdir_in("/dev/shm")?)?;
        computer.run(&["member", "create", ROOM])?;
        computer.admit(&computer, "Agent")?;
        save(&mut computer.agent()?, FILE, &text(0))?;
        for (saves, kept) in [0..SIZES[0], SIZES[0]..SIZES[1]].into_iter().zip(&kept) {
            let (mut agent, folder) = (computer.agent()?, saves.end);
            for number in saves {
                save(
                    &mut agent,
                    &format!("{folder}/{}.txt", number % 100),
                    &format!("Save {number}"),
                )?;
            }
            drop(agent);
            computer.run(&["member", "get", ROOM, FILE])?;
            let draft = setup.scratch()?;
            copy(&computer.home(), &draft.path().join("home"))?;
            let _none_at_first = fs::remove_dir_all(kept);
            fs::rename(draft.path().join("home"), kept)?;
        }
    }
    let serve = |kept: &Path| {
        let folder = setup.scratch()?;
        copy(kept, &folder.path().join("home"))?;
        succeed(Command::new("sync").arg("-f").arg(folder.path()))?;
        Computer::serving(setup, folder)
    };
    Ok([serve(&kept[0])?, serve(&kept[1])?])
}

/// The time from starting a server to its first save.
fn reopen(computer: &Computer) -> Result<f64> {
    let (mut times, expected) = (Vec::new(), text(0));
    for _ in 0..9 {
        let began = Instant::now();
        let mut agent = computer.agent()?;
        ensure!(read(&mut agent, FILE)? == expected, "A read gave the wrong text.");
        save(&mut agent, FILE, &expected)?;
        times.push(began.elapsed().as_secs_f64());
    }
    Ok(quantile(&times, 0.5))
}

fn search(computer: &Computer) -> Result<f64> {
    let mut agent = computer.agent()?;
    seconds(|| {
        let found = agent.call("files_search", json!({"pattern": "file 4321."}))?;
        ensure!(
            found.lines().count() == 1 && found.ends_with("/4321.txt:1: This is file 4321."),
            "{found}"
        );
        Ok(())
    })
}

fn in_step(work: &str, [large, small]: [Series; 2]) -> Row {
    Row::new(work, Unit::Seconds, large).at_most(IN_STEP, small)
}
