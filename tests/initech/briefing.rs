//! What each agent is told when it starts.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use specsmith_testing::wait_for;

use crate::fixture::Project;

const RECORDER: &str = "#!/bin/sh\n[ \"$1\" = --help ] && exit\n\
    printf '%s\\0' \"$INITECH_INSTRUCTIONS\" \"$@\" >part; mv part told; exec cat";
const YAML: &str = r#"
roles: [eng, own, qa, careful, docs, wrapped]
role_overrides:
  eng: {command: [env, A=b, ../claude, x], instructions: "Say \"hi\".\nThen $stop."}
  own: {command: [../claude, --append-system-prompt=Be brief.]}
  qa: {command: [../codex], instructions: "Test \"it\"."}
  careful: {command: [../codex]}
  docs: {command: [../gemini]}
  wrapped: {command: [../wrapper], agent_type: claude-code, instructions: Wrap.}
"#;

#[test]
fn each_program_is_told_in_its_own_way_and_keeps_the_persons_instructions() {
    let project = Project::exactly(YAML);
    for program in ["claude", "codex", "gemini", "wrapper"] {
        let path = project.home.write(format!("project/{program}"), RECORDER);
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }
    project.home.write("project/careful/.codex/config.toml", "developer_instructions = 'Mine.'");
    let _running = project.serve();
    let told = |agent: &str| {
        let file = project.path().join(agent).join("told");
        let text = wait_for(agent, || fs::read_to_string(&file).ok());
        let mut words = text.split_terminator('\0').map(str::to_owned);
        let (text, mut arguments) = (words.next().unwrap(), words.collect::<Vec<_>>());
        if arguments.first().is_some_and(|first| first == "--session-id") {
            arguments.drain(..2);
        }
        (text, arguments)
    };

    let (text, arguments) = told("eng");
    assert!(text.starts_with("You are eng,") && text.contains("initech send NAME"), "{text}");
    assert!(text.contains("Your team: own, qa, careful, docs, wrapped."), "{text}");
    assert!(text.ends_with("\n\nSay \"hi\".\nThen $stop."), "{text}");
    assert_eq!(arguments, ["--append-system-prompt", &text, "x"]);

    let (text, arguments) = told("own");
    assert_eq!(arguments, [format!("--append-system-prompt={text}\n\nBe brief.")]);

    let (text, arguments) = told("qa");
    let value = arguments[1].strip_prefix("developer_instructions=").unwrap();
    assert_eq!((&*arguments[0], serde_json::from_str::<String>(value).unwrap()), ("-c", text));
    assert!(!told("careful").1.concat().contains("developer_instructions"));

    let (text, arguments) = told("docs");
    assert!(arguments[0] == "--prompt-interactive" && arguments[1].starts_with(&text));

    let (text, arguments) = told("wrapped");
    assert!(text.ends_with("Wrap.") && arguments.is_empty(), "{text} {arguments:?}");
}
