//! Folders and room lists, with a relay that is 50 ms away.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::computer::{Computer, ROOM};
use super::folders::fill;
use super::large::succeed;
use super::proxy::Proxy;
use crate::row::{Row, Unit};
use crate::series::{Series, interleave, seconds};
use crate::setup::Setup;
use crate::{Result, ensure};

const ROUND_TRIP: Duration = Duration::from_millis(50);

pub fn folders(setup: &Setup) -> Result<Vec<Row>> {
    let (host, scratch) = (Computer::serving(setup, setup.scratch()?)?, setup.scratch()?);
    let proxy = Proxy::before(&host.relay_url()?, ROUND_TRIP)?;
    let [many, one] = [(); 2].map(|()| Computer::member_on(setup, &proxy.url));
    let (many, one) = (many?, one?);
    let [small, medium] = ["small", "medium"].map(|name| scratch.path().join(name));
    fill(&small, 1000)?;
    fs::create_dir(&medium)?;
    for number in 1..=60 {
        fs::write(medium.join(number.to_string()), number.to_string().repeat(number * 8000))?;
    }
    let [small_get, small_put] = get_and_put(setup, &many, &small)?;
    let [medium_get, medium_put] = get_and_put(setup, &many, &medium)?;

    (1..10)
        .try_for_each(|number| many.run(&["member", "create", &number.to_string()]).map(drop))?;
    let list = |computer: &Computer| {
        seconds(|| {
            ensure!(computer.run(&["member", "rooms"])?.contains(ROOM), "The room is not listed.");
            Ok(())
        })
    };
    let [ten_rooms, one_room] = interleave(
        setup.rounds(),
        [("terebyte", &mut || list(&many)), ("one room", &mut || list(&one))],
    )?;
    Ok(vec![
        Row::new("`get` of 1,000 small files, 50 ms away", Unit::Seconds, small_get)
            .at_most(2.0, small_put),
        Row::new("`get` of 60 files of up to 1 MB, 50 ms away", Unit::Seconds, medium_get)
            .at_most(2.0, medium_put),
        Row::new("`rooms` with 10 rooms, 50 ms away", Unit::Seconds, ten_rooms)
            .at_most(1.5, one_room),
    ])
}

/// Gives `work` the URL of a new relay that is 50 ms away.
pub fn with_far_relay<T>(setup: &Setup, work: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let host = Computer::serving(setup, setup.scratch()?)?;
    work(&Proxy::before(&host.relay_url()?, ROUND_TRIP)?.url)
}

fn get_and_put(setup: &Setup, member: &Computer, folder: &Path) -> Result<[Series; 2]> {
    let (copies, name) = (setup.scratch()?, folder.file_name().unwrap_or_default().display());
    let (original, mut gets, mut puts) = (format!("{name} original"), 0.., 0..);
    member.put(folder, &original)?;
    interleave(
        setup.rounds(),
        [
            ("terebyte", &mut || {
                let copy = copies.path().join(format!("{:?}", gets.next()));
                let words = ["member", "get", ROOM, &original, &copy.to_string_lossy()];
                succeed(Command::new("sync").arg("-f").arg(folder))?;
                let took = seconds(|| member.run(&words).map(drop));
                succeed(Command::new("diff").arg("-rq").args([folder, &copy])).and(took)
            }),
            ("our `put`", &mut || {
                seconds(|| member.put(folder, &format!("{name} {:?}", puts.next())).map(drop))
            }),
        ],
    )
}
