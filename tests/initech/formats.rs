//! What each release stored still opens, and what a later one stores is refused.

#[path = "../formats/samples.rs"]
mod samples;

use std::fs;
use std::path::Path;

use rustix::process::Signal;
use specsmith_testing::{Client, Value, json};

use crate::fixture::Project;
use crate::shell_agents::{await_lines, status};

fn restored(sample: &Path) -> Project {
    // The stand-in for Claude Code is run where the sample keeps it.
    let yaml = fs::read_to_string(sample.join("initech.yaml")).unwrap();
    let project = Project::new(&yaml.replace("./", &format!("{}/", sample.display())));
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
fn conversations_are_resumed_and_added_agents_return() {
    for sample in samples::having("initech", "conversation") {
        let project = restored(&sample);
        let _running = project.serve();
        let began = fs::read_to_string(sample.join("conversation")).unwrap();
        let expected = began.trim().replace("--session-id", "--resume");
        assert_eq!(await_lines(&project, "../conversation", 1), [expected]);
        assert_eq!(project.status("eng")["alive"], true);
    }
}

#[test]
fn a_fleet_whose_daemon_died_keeps_its_token_and_its_choice_of_tools() {
    for sample in samples::having("initech", "fleet.json") {
        let project = restored(&sample);
        let mut running = project.serve();
        running.end(Signal::KILL);
        let record = fs::read_to_string(sample.join("fleet.json")).unwrap();
        project.home.write(project.path().join(".initech/fleet.json"), &record);
        project.ok(&["status"]);
        let token = serde_json::from_str::<Value>(&record).unwrap()["generated_token"].take();
        let client = Client::http(&running.url, token.as_str().unwrap());
        let tools = client.request("tools/list", json!({}));
        let offers = |name: &str| tools.to_string().contains(&format!(r#""name":"{name}""#));
        assert!(offers("initech_peek") && !offers("initech_send"), "{tools}");
    }
}

#[test]
fn a_newer_file_is_refused_and_kept() {
    for file in ["initech.yaml", ".initech/initech.db"] {
        let project = restored(&samples::of("initech")[0]);
        samples::assert_newer_is_refused(&project.path().join(file), || project.run(&["serve"]));
    }
}
