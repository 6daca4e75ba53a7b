//! Random commands from several senders give what they give without a terminal.
//!
//! `B7_TEST_SHELL` names another shell to try, `B7_TEST_RC` a file for its rc file to read, and
//! `B7_TEST_SEEDS` how many sessions to run.

use std::env;
use std::process::Stdio;

use fastrand::Rng;
use specsmith_testing::{Client, json};

use crate::b7::B7;
use crate::shell::Shell;

const SENDERS: u64 = 3;
const COMMANDS: usize = 12;

const BASH_RC: &[&str] = &[
    "set -o vi",
    "set -H; shopt -u interactive_comments",
    "bind '\"(\": \"()\\C-b\"'; bind '\"e\": \"E\"'; bind 'set enable-bracketed-paste off'",
    "PROMPT_COMMAND='echo hook; sleep 0.02; PS1=\"two\\nlines> \"'; PS0='go\\n'",
    "trap 'last=$BASH_COMMAND' DEBUG",
    "echo Welcome; sleep 0.3",
    "unset LANG; export LC_ALL=C",
    "set -u -o noclobber; IFS=x",
    "alias eval=false printf='printf' read=false",
];
const ZSH_RC: &[&str] = &[
    "bindkey -v",
    "setopt correct_all bang_hist no_interactive_comments",
    "autoload -Uz url-quote-magic; zle -N self-insert url-quote-magic",
    "mine() { BUFFER+=' wrong'; zle .accept-line }; zle -N accept-line mine",
    "precmd() { echo hook; sleep 0.02; PS1=$'two\\nlines> ' }; preexec() { echo go }; RPROMPT=right",
    "shrink() { PS1='> '; zle reset-prompt }; zle -N zle-line-finish shrink",
    "echo Welcome; sleep 0.3",
    "unset LANG; export LC_ALL=C",
    "setopt no_unset no_clobber no_prompt_sp ksh_arrays",
];
const FISH_RC: &[&str] = &[
    "fish_vi_key_bindings",
    "function fish_prompt; echo two; echo 'lines> '; end; function fish_right_prompt; echo r; end",
    "function hook --on-event fish_postexec; echo hook; sleep 0.02; end",
    "function go --on-event fish_preexec; echo go; end",
    "bind e 'commandline -i E'",
    "echo Welcome; sleep 0.3",
    "set -e LANG; set -gx LC_ALL C",
];
/// Each leaves the terminal in a bad state, and its own output is not checked.
const MESSES: &[&str] = &[
    r"printf '\033[?1049hfull screen'",
    r"printf '\033(0\033[4h\033[?7l\033[?1000h'",
    r"printf '\033[3;6r'",
    r"printf 'stale\nstale\nstale\n\033[3A'",
    r"printf '\033]2;open'",
    r"printf '\033[c'",
];
const WORDS: &[&str] = &[
    "plain",
    "\t",
    " ",
    "Grüße",
    "日本語",
    "🦀",
    "!x",
    "!!",
    "(",
    "\"",
    "$HOME",
    "`",
    "#",
    "*",
    "}",
    "http://localhost:3000/?a=1&b",
    ";",
    "\n",
    "%s",
    "~",
];

fn command(rng: &mut Rng, is_fish: bool) -> String {
    let mut parts = Vec::new();
    for _ in 0..rng.usize(1..4) {
        let text: String = (0..rng.usize(..60)).map(|_| WORDS[rng.usize(..WORDS.len())]).collect();
        parts.push(match rng.u8(..9) {
            0 => format!("seq {}", rng.u32(1..300)),
            1 => format!("sleep 0.0{}", rng.u8(..9)),
            2 => format!("printf '%s\\n' '{text}' >&2"),
            3 => format!("printf %s '{text}'"),
            4 => "echo a#b # it's a comment".into(),
            5 if !is_fish => format!("cat <<'END'\n{text}\nEND"),
            6 if !is_fish => format!("set -e\nsh -c 'exit {}'\necho on", rng.u8(..2)),
            7 if !is_fish => "echo \"done!x\" ehco".into(),
            _ => format!("printf '%s\\n' '{text}'"),
        });
    }
    parts.push(format!("sh -c 'exit {}'", rng.u8(..2) * rng.u8(..126)));
    parts.join("\n")
}

/// The exit code and output of `text` in a shell without a terminal or rc files. A terminal cannot
/// show the spaces at the end of a line, nor whether the last line has an end.
fn expected(b7: &B7, program: &str, text: &str) -> (i64, String) {
    let (reader, writer) = std::io::pipe().unwrap();
    let no_config = program.ends_with("fish").then_some("--no-config");
    let mut child = (b7.home().command(program).args(no_config).args(["-c", text]))
        .stdin(Stdio::null())
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .spawn()
        .unwrap();
    let output = std::io::read_to_string(reader).unwrap();
    let lines: Vec<_> = output.split('\n').map(|line| line.trim_end_matches(' ')).collect();
    let lines = lines.strip_suffix(&[""]).unwrap_or(&lines);
    (child.wait().unwrap().code().unwrap().into(), lines.join("\n"))
}

fn send_commands(b7: &B7, client: &Client, program: &str, seed: u64, rc: &str) {
    let mut rng = Rng::with_seed(seed);
    let screen =
        || client.call("read_screen", json!({"session": "t", "lines": 80})).text().to_owned();
    let send = |text: &str| {
        let arguments = json!({"session": "t", "text": text, "wait": "done", "timeout": "50s"});
        let reply = client.call("send_input", arguments).json();
        assert!(reply["error"].is_null(), "{reply}\nrc file:\n{rc}\nscreen:\n{}", screen());
        reply
    };
    for _ in 0..COMMANDS {
        if rng.u8(..4) == 0 {
            assert_eq!(send(MESSES[rng.usize(..MESSES.len())])["exit_code"], 0, "seed {seed}");
        }
        let text = command(&mut rng, program.ends_with("fish"));
        let (reply, (code, output)) = (send(&text), expected(b7, program, &text));
        let got = (&reply["status"], &reply["exit_code"], &reply["output"]);
        let wanted = (&json!("done"), &json!(code), &json!(output));
        assert_eq!(
            got,
            wanted,
            "seed {seed}, command:\n{text}\nrc file:\n{rc}\nscreen:\n{}",
            screen()
        );
    }
}

fn check(program: &str, own_rc: Option<String>) {
    let (rc_file, habits) = match program.rsplit('/').next() {
        Some("zsh") => (".zshrc", ZSH_RC),
        Some("fish") => (".config/fish/config.fish", FISH_RC),
        _ => (".bashrc", BASH_RC),
    };
    for seed in 0..env::var("B7_TEST_SEEDS").map_or(4, |count| count.parse().unwrap()) {
        let mut rng = Rng::with_seed(seed);
        let rc: Vec<_> = own_rc.as_deref().into_iter().collect();
        let rc = [rc, habits.iter().copied().filter(|_| rng.bool()).collect()].concat().join("\n");
        let b7 = B7::new();
        b7.home().write(rc_file, &rc);
        let size = (rng.u16(30..160), rng.u16(5..50));
        let shell =
            Shell::start(b7, json!({"env": {"SHELL": program}, "cols": size.0, "rows": size.1}));
        std::thread::scope(|scope| {
            for sender in 0..SENDERS {
                let (b7, rc, client) = (&shell.b7, &rc, shell.b7.mcp());
                scope.spawn(move || {
                    send_commands(b7, &client, program, seed * SENDERS + sender, rc)
                });
            }
        });
    }
}

#[test]
fn in_bash_or_the_shell_that_is_named() {
    let own_rc = env::var("B7_TEST_RC").ok().map(|file| format!("source '{file}'"));
    check(&env::var("B7_TEST_SHELL").unwrap_or("bash".into()), own_rc);
}

#[test]
#[ignore = "needs zsh"]
fn in_zsh() {
    check("zsh", None);
}

#[test]
#[ignore = "needs fish"]
fn in_fish() {
    check("fish", None);
}
