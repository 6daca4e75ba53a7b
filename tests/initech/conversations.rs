//! Each coding agent resumes its own conversation. `tests/clients` tries the real programs.

use specsmith_testing::wait_until;

use crate::fixture::Project;
use crate::shell_agents::await_lines;

const OTHER_ID: &str = "11111111-2222-4333-8444-555555555555";

/// A fake for all three programs. At each start it appends a line to `NAME.runs` that says how it
/// was started. It stores its conversation's id where the real program of the same name does.
const AGENT: &str = r#"
[ "$1" = --help ] && exit
how=blank id=
while [ $# -gt 0 ]; do
    case $1 in
        --session-id) how=new id=$2 ;;
        --resume | resume) how=resumed id=$2 ;;
        --continue) how=continued ;;
        --prompt-interactive) told=' told' ;;
    esac
    shift
done
echo "$how $id$told" >>"$INITECH_AGENT.runs"
[ $how = new ] && [ -e old ] && { echo "Unknown argument: session-id"; exit 1; }
[ $how = resumed ] && [ ! -e "$id" ] && { echo "No such session"; exit 42; }
[ -e broken ] && exit 1
[ -n "$id" ] || id=$(printf '%08d-0000-4000-8000-000000000000' $$)
report() { printf '\033]7501;state=%s\033\\' $1; }
report idle
while read -r line; do
    [ "$line" = switch ] && id=11111111-2222-4333-8444-555555555555
    echo "$line" >>"$id"
    case $0 in
        *claude)
            mkdir -p ~/.claude/sessions
            printf '{"sessionId":"%s","startedAt":%s999,"kind":"interactive"}' $id $(date +%s) \
                >~/.claude/sessions/$$.json ;;
        *codex)
            echo '{"payload":{"id":"'$id'","source":"cli"}}' >rollout-$id.jsonl
            echo '{"payload":{"id":"99999999-2222-4333-8444-555555555555","source":{}}}' >rollout-sub.jsonl
            exec 7<rollout-$id.jsonl 8<rollout-sub.jsonl ;;
    esac
    report working; echo "heard $line"; report done
done
"#;

/// The agents `a` and `b` share the project's folder. They are `generic`, so that they need not
/// draw a composer.
fn project(command: &str) -> Project {
    let role = format!("{{command: {command}, dir: ., agent_type: generic}}");
    let project =
        Project::exactly(&format!("roles: [a, b]\nrole_overrides: {{a: {role}, b: {role}}}"));
    for program in ["claude", "codex", "gemini"] {
        project.write_program(program, AGENT);
    }
    project
}

fn talk(project: &Project, agent: &str, message: &str) {
    project.ok(&["send", agent, message]);
    wait_until("an answer", || project.ok(&["peek", agent]).contains(&format!("heard {message}")));
    project.ok(&["wait", agent]);
}

/// How an agent's run number `number` was started, counting from 1.
fn run_of(project: &Project, agent: &str, number: usize) -> String {
    await_lines(project, &format!("{agent}.runs"), number).swap_remove(number - 1)
}

/// What was said in the conversation that a run resumed.
fn resumed(project: &Project, agent: &str, number: usize) -> Vec<String> {
    let run = run_of(project, agent, number);
    await_lines(project, run.strip_prefix("resumed ").expect(&run), 1)
}

#[test]
fn agents_that_share_a_folder_resume_their_own_conversations_unless_fresh() {
    for program in ["./claude", "./codex", "./gemini"] {
        let project = project(program);
        let mut running = project.serve();
        talk(&project, "a", "apples");
        talk(&project, "b", "bananas");
        project.ok(&["down"]);
        running.wait();

        let running = project.serve();
        assert_eq!(
            [resumed(&project, "a", 2), resumed(&project, "b", 2)],
            [["apples"], ["bananas"]]
        );
        assert!(project.ok(&["restart", "a"]).contains("resuming its conversation"));
        assert_eq!(resumed(&project, "a", 3), ["apples"]);
        assert_eq!(project.ok(&["restart", "a", "--fresh"]), "Restarted a.\n");
        talk(&project, "a", "apricots");
        project.ok(&["stop", "a"]);
        project.reboot(running);

        let mut running = project.serve();
        assert_eq!(
            [resumed(&project, "a", 5), resumed(&project, "b", 3)],
            [["apricots"], ["bananas"]]
        );
        project.ok(&["down"]);
        running.wait();
        let mut command = project.command();
        command.arg("--fresh");
        let _running = project.serve_with(command);
        assert!(!run_of(&project, "b", 4).starts_with("resumed"));
    }
}

#[test]
fn a_conversation_that_the_agent_switches_to_is_the_one_resumed() {
    for program in ["[./claude, --continue]", "./codex"] {
        let project = project(program);
        let _running = project.serve();
        talk(&project, "a", "apples");
        talk(&project, "a", "switch");
        project.ok(&["restart", "a"]);
        assert_eq!(run_of(&project, "a", 2), format!("resumed {OTHER_ID}"));
    }
}

#[test]
fn geminis_clear_is_followed_through_its_log() {
    let project = project("./gemini");
    let _running = project.serve();
    talk(&project, "a", "apples");
    let first = run_of(&project, "a", 1);
    let id = first.strip_prefix("new ").and_then(|rest| rest.strip_suffix(" told")).unwrap();
    let log = format!(
        r#"[{{"sessionId":"{id}","message":"/clear","timestamp":"2027-01-01T00:00:05Z"}}]"#
    );
    project.home.write(".gemini/tmp/project/logs.json", log);
    for (id, second) in [(id, 1), (OTHER_ID, 6), (&OTHER_ID.replace('1', "7"), 9)] {
        let chat = format!(
            r#"{{"sessionId":"{id}","startTime":"2027-01-01T00:00:0{second}Z","kind":"main"}}"#
        );
        project.home.write(format!(".gemini/tmp/project/chats/{id}.jsonl"), chat);
    }
    project.ok(&["restart", "a"]);
    assert_eq!(run_of(&project, "a", 2), format!("resumed {OTHER_ID}"));
}

#[test]
fn a_command_that_names_its_own_conversation_is_left_alone() {
    let project = project("[./claude, --resume, mine]");
    project.home.write("project/mine", "");
    let _running = project.serve();
    talk(&project, "a", "switch");
    assert!(project.run(&["restart", "a", "--fresh"]).stderr.contains("chooses its conversation"));
    project.ok(&["restart", "a"]);
    assert_eq!(run_of(&project, "a", 2), "resumed mine");
}

#[test]
fn a_failed_resume_starts_afresh_says_so_and_keeps_the_old_id_until_there_is_a_new_one() {
    let project = project("./claude");
    let _running = project.serve();
    talk(&project, "a", "apples");
    let id = run_of(&project, "a", 1).replace("new ", "");
    let broken = project.home.write("project/broken", "");
    project.ok(&["restart", "a"]);
    assert!(run_of(&project, "a", 3).starts_with("new "));
    wait_until("its death", || project.status("a")["problem"] == "exited with code 1");
    std::fs::remove_file(broken).unwrap();
    project.ok(&["start", "a"]);
    assert_eq!(resumed(&project, "a", 4), ["apples"]);

    project.ok(&["stop", "a"]);
    std::fs::remove_file(project.path().join(&id)).unwrap();
    project.ok(&["start", "a"]);
    let notice = format!("a could not resume its conversation {id}, and has started a new one.");
    wait_until("the notice", || project.status("a")["notice"] == notice);
    talk(&project, "a", "apricots");
}

#[test]
fn a_version_that_takes_no_id_still_runs() {
    let project = project("./gemini");
    project.home.write("project/old", "");
    let _running = project.serve();
    assert_eq!(run_of(&project, "a", 2), "blank  told");
    wait_until("the notice", || {
        project.status("a")["notice"].to_string().contains("not be resumed")
    });
}

#[test]
fn added_agents_return_until_they_are_removed_or_the_fleet_is_fresh() {
    let project = Project::exactly("roles: [a]\nclaude_command: [cat]");
    let names = |flags: &[&str], commands: &[[&str; 2]]| {
        let mut command = project.command();
        command.args(flags);
        let _running = project.serve_with(command);
        let patrol = project.ok(&["patrol", "--json"]).parse::<serde_json::Value>().unwrap();
        commands.iter().for_each(|words| drop(project.ok(words)));
        patrol.as_object().unwrap().keys().cloned().collect::<Vec<_>>()
    };
    assert_eq!(names(&[], &[["add", "a"], ["add", "qa"], ["remove", "a"]]), ["a"]);
    assert_eq!(names(&[], &[["remove", "qa"]]), ["a", "a2", "qa"]);
    assert_eq!(names(&[], &[]), ["a", "a2"]);
    assert_eq!(names(&["--fresh"], &[]), ["a"]);
}
