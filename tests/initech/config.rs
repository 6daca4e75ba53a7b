//! `initech.yaml`, as people write it.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};

use initech_core::config::{AgentType, Config, SubmitKey};
use specsmith_testing::{insta, run, wait_until};

use crate::fixture::Project;

fn read(yaml: &str) -> Config {
    let project = Project::exactly(yaml);
    Config::find(&project.path()).unwrap_or_else(|error| panic!("{error}"))
}

/// Why `serve` refuses the project, having started nothing.
fn refusal(project: &Project) -> String {
    let refused = project.run(&["serve"]);
    assert_eq!((refused.code, refused.stdout.as_str()), (Some(1), ""), "{}", refused.stderr);
    assert_eq!(fs::read_dir(project.path()).unwrap().count(), 1, "it made files");
    refused.stderr.replace(&format!("{}/", project.path().display()), "")
}

#[test]
fn each_mistake_names_its_line_and_the_fix() {
    let mistakes = [
        "",
        "roles: [a]\nmcp_bnd: 127.0.0.1",
        "roles: [a]\nbind: 127.0.0.1",
        "roles: [a]\nmcp:\n  port: 9200",
        "roles: [a]\nbeads:\n  prefix: x\n  mcp_bind: 127.0.0.1",
        "roles: [a]\nrole_overrides:\n  a:\n    comand: [sh]\n    mcp_bind: 127.0.0.1",
        "roles: [a]\nmcp_port: 1\nMCP-Port: 2",
        "roles: [a]\nmcp_port: 70000\nmcp_bind: 127.0.0.1:9200",
        "roles: [a]\nmcp_token: ${TOKEN}",
        "roles: [a]\nmcp_tokn: not-to-be-shown",
        "roles: [a]\nmcp_token: pässword",
        "roles: [a]\nroot: missing",
        "roles:\n  - a\n  - ../b\n  - a\n  - name: c",
        "roles: [a]\nclaude_command: claude 'open",
        "roles: [a]\nrole_overrides:\n  a: {agent_type: cursor, submit_key: tab}",
        "roles:\n\t- a",
        "- a",
        "```yaml\nroles: [a]\n```",
        "project:\u{a0}demo\nroles: [a]",
        "roles: [a]\nkeys:\n  zom: f2\n  quit: hyper+q\n  search: f3\n  zoom: [F3]",
    ];
    let told = mistakes.map(|yaml| format!("{yaml:?}\n{}", refusal(&Project::exactly(yaml))));
    let (_, stderr) = told[9].split_once('\n').unwrap();
    assert!(!stderr.contains("not-to-be-shown"));
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("config_mistakes", told.join("\n"));
    });
}

#[test]
fn a_file_that_is_too_large_or_not_utf8_is_refused() {
    let project = Project::exactly(&format!("roles: [a]\n#{}", " ".repeat(256 << 10)));
    assert!(refusal(&project).contains("larger than 256 KiB"));
    project.configure(b"roles: [a]\nproject: caf\xe9\n");
    assert!(refusal(&project).contains("line 2 is not UTF-8"));
    project.configure(format!("roles: [a]\nrepos: {}", "[".repeat(5000)));
    assert!(refusal(&project).contains("brackets are open"));
}

#[test]
fn a_file_that_others_could_change_is_refused() {
    let project = Project::exactly("roles: [a]");
    fs::set_permissions(project.config_path(), Permissions::from_mode(0o646)).unwrap();
    assert!(refusal(&project).contains("chmod o-w"));
    assert!(project.run(&["status"]).stderr.contains("anyone can write"));

    project.configure("roles: [a]");
    // Only root can give a file away.
    if chown(project.config_path(), Some(54321), None).is_ok() {
        assert!(refusal(&project).contains("another user (54321) owns it"));
    }
}

#[test]
fn other_spellings_mean_the_obvious() {
    let config = read(
        "\u{feff}Roles: eng1, 007\r\n\r\nCLAUDE-COMMAND: ccs 'my work'\r\nclaude_args: [-n, 1.50]\r\n\
         mcp-port: '9200'\r\nMCP_Bind: localhost\r\nRole_Overrides:\r\n  ENG1:\r\n    \
         Agent-Type: Claude Code\r\n    submit_key: Ctrl-Enter\r\n    no_bracketed_paste: yes\r\n",
    );
    let [first, second] = &config.roles[..] else { panic!("{config:?}") };
    assert_eq!((first.agent_type, first.bracketed_paste), (AgentType::ClaudeCode, false));
    assert_eq!(first.submit_key, Some(SubmitKey::CtrlEnter));
    assert_eq!(second.name, "007");
    assert_eq!(second.command, ["ccs", "my work", "-n", "1.50"]);
    assert_eq!(config.notices, [""; 0]);
    let mcp = config.mcp.unwrap();
    assert_eq!(format!("{}:{}", mcp.bind, mcp.port), "127.0.0.1:9200");
}

#[test]
fn a_token_that_looks_like_a_number_keeps_its_digits() {
    for token in ["0012", "0x1F", "1e10", "1.50", "True", &"9".repeat(30), &"9".repeat(64)] {
        let config = read(&format!("roles: [a]\nmcp_port: 1\nmcp_token: {token}"));
        assert_eq!(config.mcp.unwrap().token.unwrap(), token);
    }
}

#[test]
fn defaults_add_nothing_to_claude_and_open_no_port() {
    for rest in ["", "mcp_port: 0", "mcp_port:\nclaude_command: []\nrole_overrides:\nroot:"] {
        let config = read(&format!("roles: [a]\n{rest}"));
        assert!(config.mcp.is_none());
        assert_eq!(config.roles[0].command, ["claude"]);
        assert_eq!(config.roles[0].dir, config.path.with_file_name("a"));
    }
    assert_eq!(read("roles: [a]\nmcp_port: 1").mcp.unwrap().bind.to_string(), "0.0.0.0");
}

#[test]
fn overrides_shape_a_role_and_the_agents_added_to_it() {
    let config = read(
        "roles: [a, b, c]\nclaude_args: [--continue]\nrole_overrides:\n  a: &shared\n    \
         command: [npx, -y, '@openai/codex@latest']\n    dir: src\n  b: {claude_args: []}\n  \
         c: {<<: *shared, dir: /srv}\n  spare: {command: /bin/sh}",
    );
    let [a, b, c] = &config.roles[..] else { panic!("{config:?}") };
    assert_eq!((a.agent_type, &a.dir), (AgentType::Codex, &config.root.join("src")));
    assert_eq!(b.command, ["claude"]);
    assert_eq!((&c.command, c.dir.to_str()), (&a.command, Some("/srv")));
    let added = config.role("a", "a2");
    assert_eq!((&added.command, added.dir), (&a.command, config.root.join("a2")));
    assert_eq!(config.role("spare", "spare").agent_type, AgentType::Generic);
    assert_eq!(config.role("new", "new").command, ["claude", "--continue"]);
}

#[test]
fn a_file_of_the_go_program_runs_from_a_subfolder_with_one_notice() {
    let project = Project::new(
        "project: demo\nroot: ~/work\nrepos:\n  - {url: 'git@example.com:a/b.git', name: b}\n\
         beads: {prefix: demo}\nweb_port: 0\ntoken: x\nroles: [eng1]\nrole_overrides:\n  eng1:\n    \
         test_cmd: make test\n    command: sh -c 'touch ran; exec cat'",
    );
    project.home.write("work/README", "");
    let deep = project.path().join("src/deep");
    fs::create_dir_all(&deep).unwrap();
    let mut command = project.command();
    command.current_dir(&deep);
    let running = project.serve_with(command);

    wait_until("the agent runs", || project.home.path().join("work/eng1/ran").exists());
    let notice = "no effect: repos, beads, web_port, token, role_overrides.eng1.test_cmd.\n";
    wait_until("the notice", || running.process.stderr().contains(notice));
    assert_eq!(running.process.stderr().matches("no effect").count(), 1);
    assert!(run(project.command().current_dir(deep).arg("status")).stdout.contains("eng1"));
}

#[test]
fn a_merge_takes_the_first_source_and_must_name_mappings() {
    let config = read(
        "one: &one {Claude-Args: [-a]}\ntwo: &two {claude_args: [-b], roles: [x]}\n<<: [*one, *two]",
    );
    assert_eq!(config.roles[0].command, ["claude", "-a"]);
    let forgot_the_star = Project::exactly("one: &one {mcp_bind: localhost}\nroles: [a]\n<<: one");
    assert!(refusal(&forgot_the_star).contains("what `<<` names must hold keys and values"));
}

#[test]
fn a_lone_tilde_is_the_home() {
    let project = Project::new("root: ~\nroles: [eng1]\nclaude_command: cat");
    let _running = project.serve();
    assert!(project.home.path().join("eng1").is_dir());
}

#[test]
fn init_writes_a_file_whose_examples_are_valid_and_never_overwrites() {
    let project = Project::exactly("");
    fs::remove_file(project.config_path()).unwrap();
    assert!(project.run(&["status"]).stderr.contains("`initech init`"));
    assert_eq!(project.run(&["init"]).code, Some(0));
    let config = Config::find(&project.path()).unwrap();
    assert!(config.mcp.unwrap().bind.is_loopback() && config.notices.is_empty());

    let written = fs::read_to_string(project.config_path()).unwrap();
    let examples = ["claude_", "role_overrides", "  ", "mcp_token"].iter();
    let full = examples.fold(written, |text, key| text.replace(&format!("# {key}"), key));
    project.configure(&full);
    let config = Config::find(&project.path()).unwrap();
    assert_eq!((config.roles[2].agent_type, config.notices.len()), (AgentType::Codex, 0));

    assert!(project.run(&["init"]).stderr.contains("already here"));
    assert_eq!(fs::read_to_string(project.config_path()).unwrap(), full);
}
