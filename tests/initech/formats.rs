//! What each release stored still opens, and what a later one stores is refused.

#[path = "../formats/samples.rs"]
mod samples;

use std::fs;
use std::path::Path;

use crate::fixture::Project;
use crate::shell_agents::{await_lines, status};

fn restored(sample: &Path) -> Project {
    let project = Project::new(&fs::read_to_string(sample.join("initech.yaml")).unwrap());
    samples::copy(&sample.join("state"), &project.path().join(".initech"));
    project
}

#[test]
fn the_queue_the_timers_and_the_beads_of_each_release_open_intact() {
    for sample in samples::of("initech") {
        let project = restored(&sample);
        let running = project.serve();
        let expected = ["first in the queue", "second, “quoted”", "from a timer"];
        assert_eq!(await_lines(&project, "qa/got", 3), expected);
        assert_eq!(status(&running.mcp(), "qa")["bead_id"], "ini-42");
    }
}

#[test]
fn a_newer_file_is_refused_and_kept() {
    for file in ["initech.yaml", ".initech/initech.db"] {
        let project = restored(&samples::of("initech")[0]);
        samples::assert_newer_is_refused(&project.path().join(file), || project.run(&["serve"]));
    }
}
