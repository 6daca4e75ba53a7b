//! A pinned success and failure of each of the member's tools.

use specsmith_testing::{Client, Outcome, Scenario, assert_every_tool_pinned, json, pin};

use crate::fixture::{Computer, FULL, REVIEWED, edit, succeeded};

const SPEC: &str = "../../spec/terebyte-member.yaml";

/// The room "Notes", whose change 1 saved `Drafts/plan.txt`.
struct Fixture {
    computer: Computer,
    scenario: Scenario,
}

impl Fixture {
    fn new() -> Self {
        let fixture = Self::with_no_member();
        fixture.computer.member(&["create", "Notes"]);
        fixture.computer.put("Notes", "Drafts/plan.txt", "one\ntwo\nthree\n");
        fixture
    }

    fn with_no_member() -> Self {
        let mut scenario = Scenario::new(SPEC);
        scenario.mask_ids("[0-9a-f]{4}(-[0-9a-f]{4}){3}", "fingerprint");
        scenario.mask_ids(r"\b[0-9a-f]{12}\b", "room");
        Self { computer: Computer::new(), scenario }
    }

    /// Claude has door 2, and has edited the plan in change 3.
    fn with_agent(terms: &[&str]) -> (Self, Client) {
        let fixture = Self::new();
        let agent = fixture.computer.agent("Claude", "Notes", terms);
        edit(&agent, "Drafts/plan.txt", "two", "deux");
        (fixture, agent)
    }

    #[track_caller]
    fn run(&mut self, line: &str) -> Outcome {
        let words = shlex::split(&format!("{line} --json")).unwrap();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        self.scenario.run(words[0], self.computer.member_command(&words))
    }

    /// Runs a command that succeeds, and then one that is refused.
    #[track_caller]
    fn run_good_and_bad(&mut self, good: &str, bad: &str) {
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
    let mut fixture = Fixture::with_no_member();
    fixture.run("rooms").refused();
    fixture.scenario.mask_field("recovery_words").mask("    [a-z]+( [a-z]+){5}", "    [six words]");
    fixture.run_good_and_bad("create Notes", "create notes");
    fixture.computer.put("Notes", "plan.txt", "one\n");
    fixture.run_good_and_bad("salvage Notes Copy", "salvage Nowhere Other");
    fixture.scenario.mask_field("size");
    fixture.run("rooms").ok();
    pin!("member_rooms", fixture.scenario);
}

#[test]
fn files() {
    let mut fixture = Fixture::new();
    fixture.computer.put("Notes", "Drafts/plan.txt", "one\n2\nthree\n");
    fixture.run_good_and_bad("files Notes Drafts", "files Notes Nowhere");
    fixture.run_good_and_bad("search Notes three", "search Notes three Nowhere");
    fixture.run_good_and_bad("compare Notes Drafts/plan.txt", "compare Notes Drafts/plan.txt 9");
    fixture.run_good_and_bad("delete Notes Drafts", "delete Notes Drafts");
    fixture.run_good_and_bad("restore Notes Drafts", "restore Notes Drafts");
    fixture.run_good_and_bad("history Notes Drafts/plan.txt", "history Notes ../plan.txt");
    pin!("member_files", fixture.scenario);
}

#[test]
fn moving_and_erasing() {
    let mut fixture = Fixture::new();
    fixture.scenario.mask_field("freed").mask(r"freed \d+ bytes", "freed [some] bytes");
    fixture.computer.put("Notes", "Drafts/plan.txt", "one\n".repeat(1000));
    fixture.run_good_and_bad("move Notes Drafts Final", "move Notes Drafts Final");
    fixture.run_good_and_bad("rename Notes Plans", "rename Plans ' '");
    fixture.run_good_and_bad("prune Plans --dry-run", "prune Plans");
    fixture.run_good_and_bad("prune Plans --yes", "prune Plans Nowhere --yes");
    fixture.run_good_and_bad("purge Plans Final --yes", "purge Plans Nowhere --yes");
    fixture.run_good_and_bad("activity Plans", "undo Plans 7");
    fixture.run_good_and_bad("destroy Plans --yes", "destroy Plans --yes");
    pin!("member_erasing", fixture.scenario);
}

#[test]
fn doors() {
    let mut fixture = Fixture::new();
    let pairing = fixture.computer.start_pairing("Claude");
    fixture.scenario.mask_text(&pairing.code, "code");
    let grant = |code| format!("grant {code} --room Notes --allow read,add,change --until 1d");
    fixture.run_good_and_bad(&grant(pairing.code.as_str()), &grant("K7Q"));
    succeeded(pairing.process.finish());
    fixture.run_good_and_bad("doors Notes", "doors Nowhere");
    fixture.run_good_and_bad(
        "extend Claude --room Notes --until never",
        "extend Claude --room Notes --until soon",
    );
    fixture.run_good_and_bad("revoke Claude --room Notes", "revoke Claude --room Notes");
    pin!("member_doors", fixture.scenario);
}

#[test]
fn board() {
    let (mut fixture, agent) = Fixture::with_agent(FULL);
    agent.call("claim_open", json!({"path": "Drafts/plan.txt", "why": "Translating"})).ok();
    fixture.run_good_and_bad("pin Notes 'Write in French.'", "pin Nowhere Hello");
    fixture.run_good_and_bad(
        "note Notes 'Due Friday.' --path Drafts/plan.txt",
        "note Notes Hello --path ..",
    );
    fixture.run_good_and_bad("board Notes", "board Nowhere");
    fixture.run_good_and_bad("unpin Notes 5", "unpin Notes 5");
    fixture.run_good_and_bad("release Notes Drafts/plan.txt", "release Notes Drafts/plan.txt");
    pin!("member_board", fixture.scenario);
}

#[test]
fn activity() {
    let (mut fixture, _agent) = Fixture::with_agent(FULL);
    fixture.run_good_and_bad("undo Notes 3", "undo Notes 3");
    fixture.run_good_and_bad("activity Notes", "activity Notes --by Codex");
    pin!("member_activity", fixture.scenario);
}

#[test]
fn overlaps() {
    let (mut fixture, agent) = Fixture::with_agent(FULL);
    edit(&agent, "Drafts/plan.txt", "deux", "zwei");
    fixture.run_good_and_bad("overlaps Notes 3", "overlaps Notes 2");
    fixture.scenario.remark("Nothing has changed since.");
    fixture.run("overlaps Notes 4").ok();
    pin!("member_overlaps", fixture.scenario);
}

#[test]
fn reviews() {
    let (mut fixture, agent) = Fixture::with_agent(REVIEWED);
    for path in ["new.txt", "stray.txt"] {
        agent.call("files_write", json!({"path": path, "text": "new\n"})).ok();
    }
    fixture.run_good_and_bad("reviews Notes", "reviews Nowhere");
    fixture.run_good_and_bad("review Notes 3", "review Notes 9");
    fixture.run_good_and_bad("approve Notes 3", "approve Notes 3");
    fixture.scenario.remark("A new file.");
    fixture.run("approve Notes 4").ok();
    assert_eq!(fixture.computer.get("Notes", "new.txt"), "new\n");
    fixture.run_good_and_bad("reject Notes 5 'Not needed.'", "reject Notes 5");
    pin!("member_reviews", fixture.scenario);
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
