//! `terebyte member put` and `get` of one large file, beside age.

use std::fs::{self, File};
use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use super::computer::{Computer, ROOM};
use crate::process::peak_resident;
use crate::row::{Row, Unit};
use crate::series::{Series, interleave, seconds};
use crate::setup::Setup;
use crate::{Result, ensure};

const SIZE: u64 = 512 << 20;
const MAX_MEMORY: f64 = (64 << 20) as f64;

pub fn put_and_get(setup: &Setup) -> Result<Vec<Row>> {
    let (computer, folder) = (Computer::member(setup)?, setup.scratch()?);
    let [source, key, sealed, copy] =
        ["source", "key", "sealed", "copy"].map(|name| folder.path().join(name));
    let mut file = File::create(&source)?;
    io::copy(&mut File::open("/dev/urandom")?.take(SIZE), &mut file)?;
    file.sync_all()?;
    succeed(Command::new("age-keygen").arg("-o").arg(&key).stderr(Stdio::null()))?;
    let age = |verb: &str| {
        let mut age = Command::new("age");
        age.args([verb, "-i"]).arg(&key);
        age
    };

    let mut peaks = Vec::new();
    let [ours, theirs] = interleave(
        setup.rounds(),
        [
            ("terebyte", &mut || {
                seconds(|| {
                    // Under the same path, it would be skipped as unchanged.
                    let path = peaks.len().to_string();
                    let mut put = computer.command(&["member", "put", ROOM, "--to", &path]);
                    peaks.push(
                        peak_of(put.arg(&source).stdout(Stdio::null()))?
                            + peak_resident(computer.relay_pid()?)?,
                    );
                    Ok(())
                })
            }),
            ("age, synced", &mut || {
                let _none_at_first = fs::remove_file(&sealed);
                seconds(|| {
                    succeed(age("-e").arg("-o").arg(&sealed).arg(&source))?;
                    Ok(File::open(&sealed)?.sync_all()?)
                })
            }),
        ],
    )?;
    let mut get_peaks = Vec::new();
    let checked = |took: Result<f64>| {
        succeed(Command::new("cmp").args([&source, &copy]))?;
        fs::remove_file(&copy)?;
        took
    };
    let [our_gets, their_gets] = interleave(
        setup.rounds(),
        [
            ("terebyte", &mut || {
                checked(seconds(|| {
                    let mut get = computer.command(&["member", "get", ROOM, "0"]);
                    get_peaks.push(
                        peak_of(get.arg(&copy).stdout(Stdio::null()))?
                            + peak_resident(computer.relay_pid()?)?,
                    );
                    Ok(())
                }))
            }),
            ("age, synced", &mut || {
                checked(seconds(|| {
                    succeed(age("-d").arg("-o").arg(&copy).arg(&sealed))?;
                    Ok(File::open(&copy)?.sync_all()?)
                }))
            }),
        ],
    )?;
    let memory =
        |work, peaks| Row::new(work, Unit::Bytes, Series::new("terebyte", peaks)).under(MAX_MEMORY);
    Ok(vec![
        Row::new("`put` of 512 MiB", Unit::Seconds, ours).at_most(0.9, theirs),
        memory("That `put`'s peak memory, with the relay's", peaks),
        Row::new("`get` of 512 MiB", Unit::Seconds, our_gets).at_most(0.9, their_gets),
        memory("That `get`'s peak memory, with the relay's", get_peaks),
    ])
}

/// Runs a command to its end, and gives the most memory that it was seen to have used.
fn peak_of(command: &mut Command) -> Result<f64> {
    let (mut child, mut peak) = (command.spawn()?, 0.0);
    while child.try_wait()?.is_none() {
        peak = peak_resident(child.id()).unwrap_or(peak);
        sleep(Duration::from_millis(5));
    }
    ensure!(child.wait()?.success(), "{command:?} failed.");
    Ok(peak)
}

pub fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().map_err(|error| format!("Cannot start {command:?}: {error}"))?;
    ensure!(status.success(), "{command:?} failed.");
    Ok(())
}
