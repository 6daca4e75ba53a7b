use std::process::Command;

use specsmith_terminal::{Launch, Size, Terminal};

use crate::{bash, exit_code, script, shows};

pub const MAX_SCREEN: &str = "--fill-largest-screen";
pub const MANY_TERMINALS: &str = "--open-many-terminals";

pub async fn the_largest_screen_stays_under_the_memory_limit() {
    run_under("-d 131072", MAX_SCREEN);
}

pub async fn terminals_outnumber_a_soft_limit_on_files_and_programs_keep_it() {
    run_under("-S -n 32", MANY_TERMINALS);
}

pub async fn the_last_lines_are_copied_only_as_far_as_they_can_fit() {
    let terminal = bash(r"printf '%09d\n' {1..100}");
    exit_code(&terminal).await;
    for (bytes, copied) in [(0, 1), (18, 2), (19, 3), (9999, 80)] {
        let (lines, earlier) = terminal.last_lines_within(80, bytes);
        assert_eq!((lines, earlier), (terminal.last_lines(copied), (80 - copied) * 10));
    }
}

fn run_under(limit: &str, flag: &str) {
    let status = Command::new("bash")
        .args(["-c", &format!(r#"ulimit {limit} && exec "$0" {flag}"#)])
        .arg(std::env::current_exe().unwrap())
        .status();
    assert!(status.unwrap().success());
}

pub async fn fill_largest_screen() {
    let filled = async |program: &str| {
        let launch = script(&format!("{program}; printf alive; sleep 999"));
        let terminal = Terminal::spawn(Launch { size: Size { cols: 1000, rows: 500 }, ..launch });
        let terminal = terminal.unwrap();
        // Reading so large a screen at each change would be most of the work.
        while terminal.state().title.is_none() {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
            assert!(terminal.state().exit.is_none());
        }
        shows(&terminal, "alive").await;
        terminal
    };
    let done = r"printf '\e]0;full\a'";

    let marked = r#"yes "$(printf 'x\314\201\e[7b%.0s' {1..1000})" | head -n 499"#;
    let terminal = filled(&format!(r"{marked}; printf '\e[?1049h'; {marked}; {done}")).await;
    let cell = format!("x{}", "\u{301}".repeat(8));
    assert_eq!(terminal.last_lines(2)[0].text, cell.repeat(1000));
    terminal.stop().await;
    drop(terminal);

    let terminal = filled(&format!("printf '%01000d\\n' {{1..499}}; {done}")).await;
    terminal.resize(Size { cols: 2, rows: 500 }).unwrap();
    let lines: Vec<_> = terminal.lines(1, 499).into_iter().map(|line| line.text).collect();
    assert!(lines.into_iter().eq((1..500).map(|number| format!("{number:01000}"))));
}

pub async fn open_many_terminals() {
    let terminals: Vec<_> = (0..20).map(|_| bash("ulimit -n")).collect();
    for terminal in terminals {
        exit_code(&terminal).await;
        assert_eq!(terminal.screen_text(), "32");
    }
}
