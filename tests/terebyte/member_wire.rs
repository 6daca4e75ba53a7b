//! A pinned success and failure of each of the member's tools.

use specsmith_testing::{Client, Outcome, Scenario, assert_every_tool_pinned, json, pin};

use crate::fixture::{Computer, FULL, REVIEWED, edit, succeeded};

const SPEC: &str = "../../spec/terebyte-member.yaml";

/// The room "Notes", whose change 1 saved `Drafts/plan.txt`.
struct Stage {
    computer: Computer,
    scenario: Scenario,
}

impl Stage {
    fn new() -> Self {
        let stage = Self::with_no_member();
        stage.computer.member(&["create", "Notes"]);
        stage.computer.put("Notes", "Drafts/plan.txt", "one\ntwo\nthree\n");
        stage
    }

    fn with_no_member() -> Self {
        let mut scenario = Scenario::new(SPEC);
        scenario.mask_ids("[0-9a-f]{4}(-[0-9a-f]{4}){3}", "fingerprint");
        scenario.mask_ids(r"\b[0-9a-f]{12}\b", "room");
        Self { computer: Computer::new(), scenario }
    }

    /// Claude has door 2, and has edited the plan in change 3.
    fn with_agent(terms: &[&str]) -> (Self, Client) {
        let stage = Self::new();
        let agent = stage.computer.agent("Claude", "Notes", terms);
        edit(&agent, "Drafts/plan.txt", "two", "deux");
        (stage, agent)
    }

    #[track_caller]
    fn run(&mut self, line: &str) -> Outcome {
        let words = shlex::split(&format!("{line} --json")).unwrap();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        self.scenario.run(words[0], self.computer.member_command(&words))
    }

    /// Runs a command that succeeds, and then one that is refused.
    #[track_caller]
    fn both(&mut self, good: &str, bad: &str) {
        self.run(good).ok();
        self.run(bad).refused();
    }
}

#[test]
fn every_tool_is_pinned() {
    assert_every_tool_pinned(SPEC, "../../tests/terebyte/snapshots", &[]);
}

#[test]
fn rooms() {
    let mut stage = Stage::with_no_member();
    stage.run("rooms").refused();
    stage.scenario.mask_field("recovery_words").mask("    [a-z]+( [a-z]+){5}", "    [six words]");
    stage.both("create Notes", "create notes");
    stage.computer.put("Notes", "plan.txt", "one\n");
    stage.both("salvage Notes Copy", "salvage Nowhere Other");
    stage.scenario.mask_field("size");
    stage.run("rooms").ok();
    pin!("member_rooms", stage.scenario);
}

#[test]
fn files() {
    let mut stage = Stage::new();
    stage.computer.put("Notes", "Drafts/plan.txt", "one\n2\nthree\n");
    stage.both("files Notes Drafts", "files Notes Nowhere");
    stage.both("search Notes three", "search Notes three Nowhere");
    stage.both("compare Notes Drafts/plan.txt", "compare Notes Drafts/plan.txt 9");
    stage.both("delete Notes Drafts", "delete Notes Drafts");
    stage.both("restore Notes Drafts", "restore Notes Drafts");
    stage.both("history Notes Drafts/plan.txt", "history Notes ../plan.txt");
    pin!("member_files", stage.scenario);
}

#[test]
fn moving_and_erasing() {
    let mut stage = Stage::new();
    stage.scenario.mask_field("freed").mask(r"freed \d+ bytes", "freed [some] bytes");
    stage.computer.put("Notes", "Drafts/plan.txt", "one\n".repeat(1000));
    stage.both("move Notes Drafts Final", "move Notes Drafts Final");
    stage.both("rename Notes Plans", "rename Plans ' '");
    stage.both("prune Plans --dry-run", "prune Plans");
    stage.both("prune Plans --yes", "prune Plans Nowhere --yes");
    stage.both("purge Plans Final --yes", "purge Plans Nowhere --yes");
    stage.both("activity Plans", "undo Plans 7");
    stage.both("destroy Plans --yes", "destroy Plans --yes");
    pin!("member_erasing", stage.scenario);
}

#[test]
fn doors() {
    let mut stage = Stage::new();
    let pairing = stage.computer.start_pairing("Claude");
    stage.scenario.mask_text(&pairing.code, "code");
    let grant = |code| format!("grant {code} --room Notes --allow read,add,change --until 1d");
    stage.both(&grant(pairing.code.as_str()), &grant("K7Q"));
    succeeded(pairing.process.finish());
    stage.both("doors Notes", "doors Nowhere");
    stage.both(
        "extend Claude --room Notes --until never",
        "extend Claude --room Notes --until soon",
    );
    stage.both("revoke Claude --room Notes", "revoke Claude --room Notes");
    pin!("member_doors", stage.scenario);
}

#[test]
fn board() {
    let (mut stage, agent) = Stage::with_agent(FULL);
    agent.call("claim_open", json!({"path": "Drafts/plan.txt", "why": "Translating"})).ok();
    stage.both("pin Notes 'Write in French.'", "pin Nowhere Hello");
    stage.both("note Notes 'Due Friday.' --path Drafts/plan.txt", "note Notes Hello --path ..");
    stage.both("board Notes", "board Nowhere");
    stage.both("unpin Notes 5", "unpin Notes 5");
    stage.both("release Notes Drafts/plan.txt", "release Notes Drafts/plan.txt");
    pin!("member_board", stage.scenario);
}

#[test]
fn activity() {
    let (mut stage, _agent) = Stage::with_agent(FULL);
    stage.both("undo Notes 3", "undo Notes 3");
    stage.both("activity Notes", "activity Notes --by Codex");
    pin!("member_activity", stage.scenario);
}

#[test]
fn overlaps() {
    let (mut stage, agent) = Stage::with_agent(FULL);
    edit(&agent, "Drafts/plan.txt", "deux", "zwei");
    stage.both("overlaps Notes 3", "overlaps Notes 2");
    stage.scenario.remark("Nothing has changed since.");
    stage.run("overlaps Notes 4").ok();
    pin!("member_overlaps", stage.scenario);
}

#[test]
fn reviews() {
    let (mut stage, agent) = Stage::with_agent(REVIEWED);
    for path in ["new.txt", "stray.txt"] {
        agent.call("files_write", json!({"path": path, "text": "new\n"})).ok();
    }
    stage.both("reviews Notes", "reviews Nowhere");
    stage.both("review Notes 3", "review Notes 9");
    stage.both("approve Notes 3", "approve Notes 3");
    stage.scenario.remark("A new file.");
    stage.run("approve Notes 4").ok();
    assert_eq!(stage.computer.get("Notes", "new.txt"), "new\n");
    stage.both("reject Notes 5 'Not needed.'", "reject Notes 5");
    pin!("member_reviews", stage.scenario);
}

#[test]
fn hand_written_commands() {
    let (home, mut scenario) = (specsmith_testing::Home::new(), Scenario::new(SPEC));
    let member = || {
        let mut command = home.command(crate::fixture::TEREBYTE);
        command.arg("member");
        command
    };
    scenario.help(member, &[]);
    pin!("member_help", scenario);
}
