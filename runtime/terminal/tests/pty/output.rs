use std::ops::ControlFlow;
use std::process::Command;

use specsmith_terminal::{Key, Launch, Size, Terminal};

use crate::{bash, exit_code, script, shows};

pub const FLOODED: &str = "--take-floods";

pub async fn the_last_output_comes_before_the_exit() {
    for _ in 0..20 {
        let terminal = bash("echo hi; exit 3");
        assert_eq!(exit_code(&terminal).await, 3);
        assert_eq!(terminal.screen_text(), "hi");
    }
    assert_eq!(exit_code(&bash("kill -KILL $$")).await, 137);
}

pub async fn a_bad_launch_is_refused_in_words() {
    let refusal = |launch| Terminal::spawn(launch).err().unwrap().to_string();
    assert_eq!(
        refusal(Launch::new("no-such-program")),
        "could not start no-such-program: it was not found; check the name and PATH"
    );
    assert_eq!(
        refusal(Launch { cwd: "/no/such".into(), ..Launch::new("sh") }),
        "/no/such is not a folder; name one that exists"
    );
}

pub async fn the_environment_loses_secrets_and_the_outer_terminal() {
    let mut launch = script("echo $TERM $KEPT $TOKEN $TMUX $SPECSMITH_DAEMON");
    for name in ["KEPT", "TOKEN", "TMUX", "SPECSMITH_DAEMON"] {
        launch.env.insert(name.into(), name.to_lowercase());
    }
    launch.secret_variables = vec!["TOKEN".into()];
    let terminal = Terminal::spawn(launch).unwrap();
    exit_code(&terminal).await;
    assert_eq!(terminal.screen_text(), "xterm-256color kept");
}

pub async fn a_resize_reaches_the_program() {
    let terminal = bash("echo 界; read; stty size");
    shows(&terminal, "界").await;
    terminal.resize(Size { cols: 1, rows: 0 }).unwrap();
    terminal.input().await.key(Key::ENTER).await.unwrap();
    exit_code(&terminal).await;
    assert_eq!(terminal.last_lines(1)[0].text, "1 2");
}

pub async fn no_line_of_a_flood_is_lost() {
    for flood in ["seq 200000", r"printf '\e[?2026h'; seq 200000; printf '\e[?2026l'"] {
        let terminal = bash(flood);
        exit_code(&terminal).await;
        assert_eq!(terminal.line_range(), 1..=200_001);
        terminal.scan_lines(1, |number, text| {
            assert_eq!(text, if number > 200_000 { String::new() } else { number.to_string() });
            ControlFlow::Continue(())
        });
        assert_eq!(terminal.lines(25_000, 1)[0].text, "25000");
        assert_eq!(terminal.last_lines(100_000)[0].text, "100001");
    }
}

pub async fn an_unended_synchronized_update_is_shown() {
    shows(&bash(r"printf '\e[?2026hheld'; sleep 999"), "held").await;

    let terminal = bash(r"printf '\e[?2026hlast'");
    exit_code(&terminal).await;
    assert_eq!(terminal.screen_text(), "last");
}

pub async fn no_output_outgrows_the_memory_limit() {
    let status = Command::new("bash")
        .args(["-c", r#"ulimit -d 131072 && exec "$0" "$1""#])
        .arg(std::env::current_exe().unwrap())
        .arg(FLOODED)
        .status();
    assert!(status.unwrap().success());
}

/// Any one of the first four would pass 128 MiB if it were kept whole.
pub async fn take_floods() {
    narrow_a_full_screen().await;
    let floods = [
        r"printf '\e]0;'; yes $(printf %01000d 0) | tr -d '\n' | head -c 140000000",
        r#"printf x; yes "$(printf '\314\201%.0s' {1..500})" | tr -d '\n' | head -c 70000000"#,
        r#"yes "$(printf 'x\e[65535b')" | tr -d '\n' | head -c 20000"#,
        r#"yes "$(printf '\e[31mx\e[32my%.0s' {1..50})" | head -c 45000000"#,
        r#"printf '\e[?2026h'; yes "$(printf '\e[99S')" | head -c 10000"#,
        r#"printf '\e]0;%04000d\a' 0; yes "$(printf '\e[22t\e[>1u')" | head -n 9000"#,
        "yes $(printf %0120d 0) | head -n 200000",
    ];
    let terminals = floods.map(|flood| bash(&format!(r"{flood}; printf '\a\e[?2026l\nalive'")));
    for terminal in &terminals {
        assert_eq!(exit_code(terminal).await, 0);
        assert_eq!(terminal.last_lines(1)[0].text, "alive");
    }
    let kept = terminals[6].line_range();
    assert!(*kept.start() > 1 && kept.count() > 100_000);
}

/// In one step, the emulator would take 300 MB for it.
async fn narrow_a_full_screen() {
    let terminal = bash("until [[ $(stty size) = *1000 ]]; do sleep 0.02; done; printf %049000d 0");
    terminal.resize(Size { cols: 1000, rows: 50 }).unwrap();
    assert_eq!(exit_code(&terminal).await, 0);
    terminal.resize(Size { cols: 2, rows: 50 }).unwrap();
    assert_eq!(terminal.last_lines(1)[0].text, "0".repeat(49_000));
}
