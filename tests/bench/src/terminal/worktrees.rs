//! Worktrees among many projects, and paging through their files.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::buster7::Buster7;
use super::home::Home;
use crate::row::{Row, Unit};
use crate::series::{interleave, median_seconds, seconds};
use crate::setup::Setup;
use crate::{Result, ensure};

const MANY: usize = 30;

pub fn among_projects(setup: &Setup) -> Result<Vec<Row>> {
    let home = Home::new()?;
    let mut daemons = [Buster7::start(setup, 0)?, Buster7::start(setup, 0)?];
    let last = format!("p{}", MANY - 1);
    for number in 0..MANY {
        let path = repository(&home, &format!("p{number}"), 1)?;
        daemons
            .iter_mut()
            .try_for_each(|b7| b7.call_for_json("add_project", json!({"path": path})).map(drop))?;
    }
    let [in_worktree, in_main] = &mut daemons;
    let worktree = in_worktree
        .call_for_json("new_worktree", json!({"project": last, "branch": "fix"}))?["id"]
        .take();
    let main = json!(last);
    let read = |b7: &mut Buster7, workspace: &Value| {
        median_seconds(200, |_| {
            let read =
                b7.call_for_json("read_file", json!({"workspace": workspace, "path": "0"}))?;
            ensure!(read["text"] == "text\n", "read_file gave {read}");
            Ok(())
        })
    };
    let start = |b7: &mut Buster7, workspace: &Value| {
        let time = seconds(|| {
            b7.call_for_json("new_session", json!({"name": "s", "workspace": workspace})).map(drop)
        })?;
        b7.call_for_json("kill_sessions", json!({"sessions": ["s"]})).map(|_| time)
    };
    let mut row = |tool: &str, time: &dyn Fn(&mut Buster7, &Value) -> Result<f64>| -> Result<Row> {
        let [ours, usual] = interleave(
            setup.rounds(),
            [
                ("buster7", &mut || time(in_worktree, &worktree)),
                ("in the main checkout", &mut || time(in_main, &main)),
            ],
        )?;
        Ok(Row::new(format!("`{tool}` in a worktree, among 30 projects"), Unit::Seconds, ours)
            .at_most(2.0, usual))
    };
    Ok(vec![row("read_file", &read)?, row("new_session", &start)?])
}

pub fn listing(setup: &Setup) -> Result<Vec<Row>> {
    let (home, mut b7) = (Home::new()?, Buster7::start(setup, 0)?);
    let mut folders = vec![repository(&home, "shop", 500)?];
    b7.call_for_json("add_project", json!({"path": folders[0]}))?;
    for number in 0..MANY {
        let made = b7.call_for_json(
            "new_worktree",
            json!({"project": "shop", "branch": format!("task{number}")}),
        )?;
        let folder = made["path"].as_str().ok_or("No path")?.to_owned();
        fs::write(Path::new(&folder).join("0"), format!("{number}\n"))?;
        git(&home, &folder, "commit -qam Work")?;
        folders.push(folder);
    }
    let mut list = || {
        let listed = b7.call_for_json("list_workspaces", json!({}))?;
        ensure!(listed["workspaces"][MANY]["changed"] == 1, "list_workspaces gave {listed}");
        Ok(())
    };
    let by_hand = || folders.iter().try_for_each(|folder| git(&home, folder, "status"));
    let [ours, theirs] = interleave(
        setup.rounds(),
        [
            ("buster7", &mut || seconds(&mut list)),
            ("`git status` in each", &mut || seconds(by_hand)),
        ],
    )?;
    Ok(vec![
        Row::new("`list_workspaces` of 30 worktrees", Unit::Seconds, ours).at_most(1.0, theirs),
    ])
}

pub fn pages(setup: &Setup) -> Result<Vec<Row>> {
    let home = Home::new()?;
    let sized = |files: usize| -> Result<Buster7> {
        let folder = home.path().join(files.to_string());
        fs::create_dir(&folder)?;
        (1..files).try_for_each(|number| fs::write(folder.join(number.to_string()), ""))?;
        fs::write(folder.join("long"), "A line of twenty-five b.\n".repeat(20 * files))?;
        let mut b7 = Buster7::start(setup, 0)?;
        b7.call_for_json("add_project", json!({"path": folder, "name": "p"})).map(|_| b7)
    };
    let (mut large, mut small) = (sized(40_000)?, sized(4000)?);
    let mut row = |work: &str, tool: &str, path: &str, [given, next]: [&str; 2]| -> Result<Row> {
        let all_pages = |b7: &mut Buster7| {
            let mut arguments = json!({"workspace": "p", "path": path});
            while let place @ Value::Number(_) =
                b7.call_for_json(tool, arguments.clone())?[next].take()
            {
                arguments[given] = place;
            }
            ensure!(arguments[given].as_u64() > Some(3000), "{tool} ended at {arguments}");
            Ok(())
        };
        let [ours, tenth] = interleave(
            setup.rounds(),
            [
                ("buster7", &mut || seconds(|| all_pages(&mut large))),
                ("a tenth the size", &mut || seconds(|| all_pages(&mut small))),
            ],
        )?;
        Ok(Row::new(work, Unit::Seconds, ours).at_most(12.0, tenth))
    };
    Ok(vec![
        row("All pages of `read_file`, 20 MB", "read_file", "long", ["from_line", "next_line"])?,
        row(
            "All pages of `list_files`, 40,000 files",
            "list_files",
            "",
            ["offset", "next_offset"],
        )?,
    ])
}

/// Makes a repository whose files are named 0, 1 and so on, and gives its path.
fn repository(home: &Home, name: &str, files: usize) -> Result<String> {
    let folder = home.path().join(name).display().to_string();
    fs::create_dir(&folder)?;
    (0..files).try_for_each(|number| fs::write(format!("{folder}/{number}"), "text\n"))?;
    ["init -q", "add .", "commit -qm First"]
        .iter()
        .try_for_each(|words| git(home, &folder, words))?;
    Ok(folder)
}

fn git(home: &Home, folder: &str, words: &str) -> Result<()> {
    let identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"];
    let ran =
        home.command("git").current_dir(folder).args(identity).args(words.split(' ')).output()?;
    ensure!(ran.status.success(), "git {words} failed in {folder}.");
    Ok(())
}
