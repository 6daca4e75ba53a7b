//! What a viewer passes between a program and the person's own terminal.

use specsmith_terminal::{Copied, Launch, MAX_COPY_BYTES, Size, Terminal, Theme};

use crate::{exit_code, script};

async fn finished(launch: Launch) -> Terminal {
    let terminal = Terminal::spawn(launch).unwrap();
    exit_code(&terminal).await;
    terminal
}

pub async fn a_copy_is_whole_or_refused_and_cannot_be_read_back() {
    let whole = Copied::Text("x".repeat(MAX_COPY_BYTES));
    for (bytes, expected) in [(MAX_COPY_BYTES, whole), (2 * MAX_COPY_BYTES, Copied::TooLong)] {
        let terminal = finished(script(&format!(
            r#"stty -echo; printf '\e]52;c;'; head -c {bytes} /dev/zero | tr '\0' x | base64 -w0
            printf '\a\e]52;c;?\a\e[5n'; read -rdn answer; echo "${{answer:1}}""#
        )))
        .await;
        assert!(terminal.take_copied() == Some(expected));
        assert_eq!((terminal.take_copied(), terminal.screen_text()), (None, "[0".into()));
    }
}

pub async fn a_program_is_told_the_theme() {
    let ask = script(r#"stty -echo; printf '\e]11;?\a'; read -rd $'\a' it; echo "${it:2}""#);
    let theme = Theme { foreground: [0; 3], background: [0xfd, 0xf6, 0xe3] };
    assert_eq!(finished(Launch { theme, ..ask }).await.screen_text(), "11;rgb:fdfd/f6f6/e3e3");
}

pub async fn links_and_wrapped_rows_are_known_in_the_scrollback() {
    let print = script(r"printf 'a \e]8;;http://x/y\a0123456789\e]8;;\a b\n'; seq 5");
    let terminal = finished(Launch { size: Size { cols: 10, rows: 3 }, ..print }).await;
    let top = terminal.frame(99);
    let runs = top.rows.iter().flatten().filter_map(|run| Some((&run.text, run.style.link?)));
    let links: Vec<_> =
        runs.map(|(text, link)| format!("{text} {}", terminal.link(link).unwrap())).collect();
    assert_eq!(links, ["01234567 http://x/y", "89 http://x/y"]);
    assert_eq!(top.wraps, [true, false, false]);
    let rows = [(1, 0), (1, 13), (2, 0), (6, 0)].map(|(line, at)| terminal.row_of(line, at));
    assert_eq!(rows, [-5, -4, -3, 1]);
}
