use specsmith_terminal::{Error, Key, Launch, ShellPhase, Terminal};

use crate::{bash, eventually, exit_code, shows, until};

pub async fn a_shell_reports_each_command_and_is_interrupted() {
    let home = tempfile::tempdir().unwrap();
    let rc = home.path().join("rc");
    let marks = r#"PS0='\e]133;C;nonce=N\a'
        PS1='\[\e]133;D;$?;nonce=N\a\e]133;A;nonce=N\a\]$ \[\e]133;B;nonce=N\a\]'"#;
    std::fs::write(&rc, marks).unwrap();
    let mut launch = Launch::new("bash");
    launch.args = vec!["--rcfile".into(), rc.display().to_string()];
    launch.env.insert("HOME".into(), home.path().display().to_string());
    launch.mark_nonce = Some("N".into());
    let shell = Terminal::spawn(launch).unwrap();
    let prompt = |count| until(&shell, move |shell| shell.state().prompts == count);

    prompt(1).await;
    shell.input().await.type_text("cd /usr; echo A; printf %0300d 7; false\n").await.unwrap();
    prompt(2).await;
    let command = shell.state().command.unwrap().ending().unwrap();
    let output: Vec<_> = shell
        .text_between(command.start, Some(command.end))
        .into_iter()
        .map(|line| line.text)
        .collect();
    assert_eq!(output, ["A".into(), format!("{:0300}", 7)]);
    assert_eq!(command.exit_code, Some(1));
    assert_eq!(shell.cwd(), Some("/usr".into()));

    shell.input().await.type_text("true | sleep 999\n").await.unwrap();
    until(&shell, |shell| shell.state().shell == ShellPhase::Running).await;
    eventually("sleep runs", || shell.foreground().is_some_and(|it| it.name == "sleep")).await;
    shell.input().await.key("C-c".parse().unwrap()).await.unwrap();
    prompt(3).await;
    assert_eq!(shell.state().command.unwrap().ending().unwrap().exit_code, Some(130));
    shell.stop().await;
}

pub async fn keys_and_pastes_follow_the_programs_modes() {
    for (modes, expected) in
        [("", "^[[Ba^M[201~b."), (r"\e[?1h\e[?2004h", "^[OB^[[200~a^M[201~b^[[201~.")]
    {
        let terminal = bash(&format!("stty raw -echo; printf '{modes}>'; cat -v"));
        shows(&terminal, ">").await;
        let mut input = terminal.input().await;
        input.key("Down".parse().unwrap()).await.unwrap();
        input.paste("a\r\n\x1b[201~b").await.unwrap();
        input.type_text(".").await.unwrap();
        shows(&terminal, ".").await;
        assert_eq!(terminal.screen_text(), format!(">{expected}"));
    }
}

pub async fn a_line_that_would_be_cut_is_refused() {
    let terminal = bash(r#"read -r line; echo "read ${#line}""#);
    let mut input = terminal.input().await;
    let Err(Error::LineTooLong { length: 5000, limit }) = input.paste(&"x".repeat(5000)).await
    else {
        panic!("a 5,000-byte line was accepted");
    };
    input.type_text(&"x".repeat(limit)).await.unwrap();
    assert!(matches!(input.type_text("x").await, Err(Error::LineTooLong { .. })));
    input.key(Key::ENTER).await.unwrap();
    shows(&terminal, &format!("read {limit}")).await;
    exit_code(&terminal).await;
    assert!(matches!(input.key(Key::ENTER).await, Err(Error::Exited)));
}

pub async fn a_program_that_never_reads_blocks_nobody() {
    let terminal = bash(r"stty raw -echo; printf '\e[6n%.0s' {1..50000}; echo asked; sleep 999");
    shows(&terminal, "asked").await;
    let result = terminal.input().await.paste(&"x".repeat(1 << 20)).await;
    assert!(matches!(result, Err(Error::Stalled { written, total }) if written < total));
    terminal.stop().await;
}

pub async fn a_password_prompt_shows_in_the_tty_mode() {
    let terminal = bash("read -p Name:; read -sp Password:");
    shows(&terminal, "Name:").await;
    assert!(!terminal.tty_mode().unwrap().asks_for_password());
    terminal.input().await.key(Key::ENTER).await.unwrap();
    eventually("echo goes off", || terminal.tty_mode().unwrap().asks_for_password()).await;
}

pub async fn queries_are_answered() {
    let terminal = bash(
        r#"stty -echo; printf '\e[6n'; read -rdR at; printf '\e]7501;?\e\\'; read -rd'\' agent
        echo "${at:2} ${agent:2:6}""#,
    );
    exit_code(&terminal).await;
    assert_eq!(terminal.screen_text(), "1;1 7501;?");
}
