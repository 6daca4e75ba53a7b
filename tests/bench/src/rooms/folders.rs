//! `terebyte member sync` beside rclone with a local `crypt` remote, and `--watch` on a large folder.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::computer::{Computer, ROOM, read, save, text};
use super::large::succeed;
use crate::process::share_of_a_core;
use crate::row::{Row, Unit};
use crate::series::{Series, interleave, seconds};
use crate::setup::Setup;
use crate::{Result, ensure};

const SYNCED_FILES: usize = 20_000;
const WATCHED_FILES: usize = 100_000;
/// Longer than one of the relay's polls.
const IDLE_TIME: Duration = Duration::from_secs(30);
const PATIENCE: Duration = Duration::from_secs(30);

pub fn sync(setup: &Setup) -> Result<Vec<Row>> {
    let scratch = setup.scratch()?;
    let [source, remote, copy] = ["Work", "remote", "copy"].map(|name| scratch.path().join(name));
    fill(&source, SYNCED_FILES)?;
    let password = Command::new("rclone").args(["obscure", "benchmark"]).output()?.stdout;
    let rclone = |verb: &str, from: &Path, to: &Path| {
        let mut rclone = Command::new("rclone");
        rclone.args([verb, "--config", "/dev/null"]).args([from, to]);
        rclone.env("RCLONE_CONFIG_ROOM_TYPE", "crypt").env("RCLONE_CONFIG_ROOM_REMOTE", &remote);
        rclone.env("RCLONE_CONFIG_ROOM_PASSWORD", String::from_utf8_lossy(&password).trim());
        timed(scratch.path(), || succeed(&mut rclone))
    };
    let sync = |computer: &Computer, folder: &Path| {
        let words = ["member", "sync", ROOM, &folder.to_string_lossy(), "--to", "Work"];
        timed(scratch.path(), || computer.run(&words).map(drop))
    };
    let (crypt, rounds, mut computer) = (Path::new("room:"), setup.rounds(), None);

    let [first, rclone_first] = interleave(
        rounds,
        [
            ("terebyte", &mut || sync(computer.insert(Computer::member(setup)?), &source)),
            ("rclone sync", &mut || {
                let _none_at_first = fs::remove_dir_all(&remote);
                rclone("sync", &source, crypt)
            }),
        ],
    )?;
    let computer = computer.ok_or("No room was made.")?;
    let [again, rclone_again] = interleave(
        rounds,
        [
            ("terebyte", &mut || sync(&computer, &source)),
            ("rclone sync", &mut || rclone("sync", &source, crypt)),
        ],
    )?;
    let [salvaged, put] = interleave(
        rounds,
        [
            ("terebyte", &mut || {
                let member = Computer::member(setup)?;
                member.put(&source, "Work")?;
                timed(scratch.path(), || {
                    let said = member.run(&["member", "salvage", ROOM, "Salvaged"])?;
                    ensure!(said.starts_with(&format!("Copied {SYNCED_FILES} files")), "{said}");
                    Ok(())
                })
            }),
            ("our `put`", &mut || {
                let member = Computer::member(setup)?;
                timed(scratch.path(), || member.put(&source, "Work").map(drop))
            }),
        ],
    )?;
    let checked = |copy: &Path, took: Result<f64>| {
        succeed(Command::new("diff").arg("-rq").args([&source, copy])).and(took)
    };
    let (mut ours, mut theirs) = (0.., 0..);
    let [fetched, rclone_fetched] = interleave(
        rounds,
        [
            ("terebyte", &mut || {
                let copy = copy.join(format!("ours {:?}", ours.next()));
                checked(&copy, sync(&computer, &copy))
            }),
            ("rclone copy", &mut || {
                let copy = copy.join(format!("theirs {:?}", theirs.next()));
                checked(&copy, rclone("copy", crypt, &copy))
            }),
        ],
    )?;
    Ok(vec![
        Row::new("The first `sync` of 20,000 small files", Unit::Seconds, first)
            .at_most(0.5, rclone_first),
        Row::new("`sync` of those, with nothing changed", Unit::Seconds, again)
            .at_most(0.3, rclone_again),
        Row::new("`sync` of those into an empty folder", Unit::Seconds, fetched)
            .at_most(0.7, rclone_fetched),
        Row::new("`salvage` of those", Unit::Seconds, salvaged).at_most(2.0, put),
    ])
}

pub fn watch(setup: &Setup) -> Result<Vec<Row>> {
    let (computer, scratch) = (Computer::member(setup)?, setup.scratch()?);
    let folder = scratch.path().join("Work");
    fill(&folder, WATCHED_FILES)?;
    let mut watch = computer.command(&["member", "sync", ROOM, "--watch"]);
    let mut watch = Watching(watch.arg(&folder).stdout(Stdio::piped()).spawn()?);
    let mut lines = BufReader::new(watch.0.stdout.take().ok_or("No stdout")?).lines();
    ensure!(lines.any(|line| line.is_ok_and(|line| line.starts_with("Watching"))), "It ended.");
    computer.admit(&computer, "Agent")?;
    let (mut agent, mut inward, mut outward) = (computer.agent()?, Vec::new(), Vec::new());
    let (file, path) = (folder.join("0/0/0.txt"), "Work/0/0/0.txt");
    sleep(Duration::from_secs(3));
    for round in 1..=3 * setup.rounds() {
        let [mine, theirs] = [text(2 * round), text(2 * round + 1)];
        fs::write(&file, &mine)?;
        inward.push(until(|| Ok(read(&mut agent, path)? == mine))?);
        save(&mut agent, path, &theirs)?;
        outward.push(until(|| Ok(fs::read_to_string(&file)? == theirs))?);
    }
    sleep(Duration::from_secs(1));
    let idle = share_of_a_core(&[watch.0.id()], IDLE_TIME)?;
    let row = |work, unit, samples| Row::new(work, unit, Series::new("terebyte", samples));
    Ok(vec![
        row("`--watch` of 100,000 files: a save on disk, to an agent", Unit::Seconds, inward)
            .under(1.0),
        row("The same: an agent's save, to the disk", Unit::Seconds, outward).under(1.0),
        row("The same, idle", Unit::Cores, vec![idle]).under(0.01),
    ])
}

struct Watching(Child);

impl Drop for Watching {
    fn drop(&mut self) {
        let _ended = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Notes of up to 2 KB, a hundred to a folder.
pub fn fill(folder: &Path, count: usize) -> Result<()> {
    for number in 0..count {
        let inner = folder.join(format!("{}/{}", number / 10_000, number / 100 % 100));
        if number % 100 == 0 {
            fs::create_dir_all(&inner)?;
        }
        let note = format!("This is file {number}.\n").repeat(1 + number % 100);
        fs::write(inner.join(format!("{number}.txt")), note)?;
    }
    Ok(())
}

/// Flushes the disk first, so that terebyte does not pay for what rclone left unflushed.
fn timed(on_disk: &Path, work: impl FnOnce() -> Result<()>) -> Result<f64> {
    succeed(Command::new("sync").arg("-f").arg(on_disk))?;
    seconds(work)
}

fn until(mut has_arrived: impl FnMut() -> Result<bool>) -> Result<f64> {
    let began = Instant::now();
    while !has_arrived()? {
        ensure!(began.elapsed() < PATIENCE, "A save never arrived.");
        sleep(Duration::from_millis(5));
    }
    Ok(began.elapsed().as_secs_f64())
}
