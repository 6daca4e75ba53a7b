//! What Linux says a process uses.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use crate::Result;

/// Resident memory, in bytes.
pub fn resident(pid: u32) -> Result<f64> {
    memory(pid, "smaps_rollup", "Rss:")
}

/// The most that was ever resident, in bytes.
pub fn peak_resident(pid: u32) -> Result<f64> {
    memory(pid, "status", "VmHWM:")
}

/// Resident memory with each shared page split among its users (PSS), in bytes.
pub fn proportional(pid: u32) -> Result<f64> {
    memory(pid, "smaps_rollup", "Pss:")
}

fn memory(pid: u32, file: &str, label: &str) -> Result<f64> {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}"))?;
    let figure = text.lines().find_map(|line| line.strip_prefix(label)?.strip_suffix("kB"));
    Ok(figure.ok_or_else(|| format!("Process {pid} has no {label}"))?.trim().parse::<f64>()?
        * 1024.0)
}

/// A process and all its descendants.
pub fn family(pid: u32) -> Result<Vec<u32>> {
    let all = fs::read_dir("/proc")?.filter_map(|entry| {
        let pid: u32 = entry.ok()?.file_name().to_str()?.parse().ok()?;
        Some((pid, stat(pid).ok()?[1].parse::<u32>().ok()?))
    });
    let (all, mut family, mut visited): (Vec<_>, _, _) = (all.collect(), vec![pid], 0);
    while let Some(&member) = family.get(visited) {
        family.extend(all.iter().filter(|(_, parent)| *parent == member).map(|(child, _)| child));
        visited += 1;
    }
    Ok(family)
}

/// The fields of `stat` after the program's name, which may hold spaces.
fn stat(pid: u32) -> Result<Vec<String>> {
    let text = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let (_, fields) = text.rsplit_once(')').ok_or("No name in stat")?;
    Ok(fields.split_whitespace().map(str::to_owned).collect())
}

/// How busy the processes are over the next `time`. 1.0 is one core.
pub fn share_of_a_core(processes: &[u32], time: Duration) -> Result<f64> {
    let before = nanoseconds_run(processes)?;
    sleep(time);
    let run = nanoseconds_run(processes)?.saturating_sub(before);
    Ok(Duration::from_nanos(run).div_duration_f64(time))
}

/// Reads the scheduler's count of nanoseconds. Clock ticks are too coarse to measure 1% of a core.
fn nanoseconds_run(processes: &[u32]) -> Result<u64> {
    let mut total = 0;
    for pid in processes {
        for thread in fs::read_dir(format!("/proc/{pid}/task"))? {
            let counts = fs::read_to_string(thread?.path().join("schedstat"))?;
            total += counts.split(' ').next().unwrap_or_default().parse::<u64>()?;
        }
    }
    Ok(total)
}
