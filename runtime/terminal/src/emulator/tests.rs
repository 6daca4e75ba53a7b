use std::ops::ControlFlow;

use alacritty_terminal::term::{Config, Term};

use super::Emulator;
use crate::{AgentState, Color, Frame, Mouse, MouseAction, MouseButton, ShellPhase, Size, text};

fn showing(cols: u16, rows: u16, output: &str) -> Emulator {
    let mut emulator = Emulator::new(Size { cols, rows }, Some("N".into()));
    emulator.feed(output.replace('\n', "\r\n").as_bytes());
    emulator
}

fn mark(kind: &str) -> String {
    format!("\x1b]133;{kind};nonce=N\x07")
}

fn lines(emulator: &Emulator) -> Vec<String> {
    let mut lines = Vec::new();
    text::excerpt(&emulator.screen, 1).scan(|_, text| {
        lines.push(text.to_owned());
        ControlFlow::Continue(())
    });
    lines
}

fn command_output(emulator: &Emulator) -> Vec<String> {
    let command = emulator.state().command.unwrap().ending().unwrap();
    let mut lines = Vec::new();
    let excerpt = text::excerpt(&emulator.screen, command.start.line);
    excerpt.scan_between(command.start, Some(command.end), |_, text| {
        lines.push(text.to_owned());
        ControlFlow::Continue(())
    });
    lines
}

#[test]
fn a_commands_output_has_no_prompt_and_no_echo() {
    let long = "界x ".repeat(50) + "end";
    for (output, expected) in [
        ("", vec![]),
        ("a\n\nb\n", vec!["a", "", "b"]),
        ("no newline", vec!["no newline"]),
        ("10%\r50%\r100%\n", vec!["100%"]),
        (&format!("{long}\n"), vec![&long]),
        (&long, vec![&long]),
        ("\x1b[H\x1b[2J\x1b[3Jafter\n", vec!["after"]),
        ("\x1b[H\x1b[Jafter\n", vec!["after"]),
        ("\x1bcafter\n", vec!["after"]),
        ("\x1b[?1049hfull screen\x1b[?1049lback\n", vec!["back"]),
        ("a\tb\t\n123456789\t\tc\n", vec!["a\tb\t", "123456789\t\tc"]),
        ("a\tb\rxyz\n", vec!["xyz\tb"]),
        ("\x1b[Hhome\n", vec!["home"]),
        ("one\n\x1b[5Atwo\n", vec!["two"]),
        ("one\ntwo\n\x1b[2A", vec!["one", "two"]),
        ("passed\rfail", vec!["failed"]),
        ("shown\n\x1b[?1049hnever left", vec!["shown"]),
        ("\x1b[?2026hheld\n", vec!["held"]),
        ("a\n\x1b]133;D;9;nonce=other\x07\x1b]133;D;9\x07b\n", vec!["a", "b"]),
    ] {
        let prompt = format!("{}$ {}", mark("A"), mark("B"));
        let session = format!("{prompt}run\n\n{}{output}{}{prompt}", mark("C"), mark("D;3"));
        let mut emulator = showing(10, 4, &session);
        assert_eq!(command_output(&emulator), expected, "{output:?}");
        emulator.screen.resize(Size { cols: 33, rows: 9 });
        assert_eq!(command_output(&emulator), expected, "{output:?}, resized");
        let state = emulator.state();
        assert_eq!((state.shell, state.prompts), (ShellPhase::Ready, 2));
        assert_eq!(state.command.unwrap().ending().unwrap().exit_code, Some(3));
    }
}

#[test]
fn lines_keep_their_numbers_through_resizes_and_cut_reads() {
    for seed in 0..200 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut emulator = showing(20, 5, "");
        let mut written = Vec::new();
        for _ in 0..20 {
            let line: String =
                (0..rng.usize(..60)).map(|_| ['a', 'é', '界'][rng.usize(..3)]).collect();
            format!("{line}\r\n").as_bytes().chunks(rng.usize(1..9)).for_each(|c| emulator.feed(c));
            written.push(line);
            let covered = rng.bool();
            emulator.feed(if covered { b"\x1b[?1049hvi" } else { b"" });
            emulator.screen.resize(Size { cols: rng.u16(2..50), rows: rng.u16(1..12) });
            emulator.feed(if covered { b"\x1b[?1049l" } else { b"" });
            assert_eq!(lines(&emulator), [&written[..], &[String::new()]].concat(), "seed {seed}");
        }
    }
}

#[test]
fn sequences_that_the_emulator_gets_wrong_act_as_in_xterm() {
    for (output, expected) in [
        ("kept\n\x1b[!p\x1b[?3;4l\x1b[4l\x1b>too", &["kept", "too"][..]),
        ("abcdef\x1b[4G\x1b[99P", &["abc"]),
        ("one\ntwo\x1b[2G\x1b[1J", &["", "  o"]),
        ("\x1b[50;60r1\n2\n3\n4\n5", &["1", "2", "3", "4", "5"]),
    ] {
        assert_eq!(lines(&showing(10, 3, output)), expected, "{output:?}");
    }
}

#[test]
fn narrowing_keeps_text_on_a_screen_with_room() {
    let mut emulator = showing(20, 10, "0123456789abcde\n$ ");
    emulator.screen.resize(Size { cols: 10, rows: 10 });
    assert_eq!(text::screen(&emulator.screen), "0123456789\nabcde\n$");
}

#[test]
fn any_mix_of_sequences_and_sizes_gives_a_frame_that_fits() {
    let text = ["x", "界", "\u{301}", "\r", "\n", "\t", "\x08", "\x1b7", "\x1b8", "\x1bM", "\x1bc"];
    let modes = ["?1049", "?6", "?7", "4", "?2026", "?3"];
    for seed in 0..300 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut emulator = showing(8, 4, "");
        for _ in 0..300 {
            let (a, b) = (rng.u8(..12), rng.u8(..12));
            let output = match rng.u8(..12) {
                0 => format!("\x1b[{}{}", modes[rng.usize(..6)], ['h', 'l'][rng.usize(..2)]),
                1..4 => {
                    format!("\x1b[{a};{b}{}", *rng.choice(b"@ABCDHJKLMPSTXZbmr").unwrap() as char)
                }
                4 => mark(["A", "B", "C", "D;0"][rng.usize(..4)]),
                5 => {
                    emulator.screen.resize(Size { cols: a.into(), rows: b.into() }.clamped());
                    continue;
                }
                _ => text[rng.usize(..text.len())].repeat(a.into()),
            };
            emulator.feed(output.as_bytes());
            let frame = Frame::of(&emulator, rng.usize(..3));
            assert_eq!(frame.rows.len(), usize::from(frame.size.rows), "seed {seed}");
            for runs in &frame.rows {
                assert!(runs.iter().map(|run| run.cells).sum::<u16>() <= frame.size.cols);
            }
            let last = *text::line_range(&emulator.screen).end();
            assert!(emulator.state().cursor.line <= last, "seed {seed}");
        }
    }
}

#[test]
fn a_frame_carries_styles_widths_and_modes_as_json() {
    let emulator = showing(10, 2, "\x1b[1;31ma\x1b[0;48;2;1;2;3m界\x1b[m\x1b[?1h\x1b[6 q");
    let frame = Frame::of(&emulator, 0);
    let json = serde_json::to_value(&frame).unwrap();
    let expected = serde_json::json!([
        [
            {"text": "a", "cells": 1, "fg": 1, "bold": true},
            {"text": "界", "cells": 2, "wide": true, "bg": [1, 2, 3]},
        ],
        [],
    ]);
    assert_eq!(json["rows"], expected);
    assert_eq!(json["cursor"], serde_json::json!({"row": 0, "col": 3, "shape": "bar"}));
    assert!(frame.modes.application_cursor);
    let received = serde_json::from_value::<Frame>(json).unwrap();
    assert_eq!(received, Frame { caret: (0, 0), wraps: Vec::new(), ..frame });
}

#[test]
fn scrolling_back_rewraps_and_keeps_colours() {
    let emulator = showing(4, 2, "\x1b[32mabcdef\x1b[m\n1\n2\n3");
    let texts = |frame: &Frame| frame.rows.iter().map(|r| r[0].text.clone()).collect::<Vec<_>>();
    assert_eq!(texts(&Frame::of(&emulator, 1)), ["1", "2"]);
    let top = Frame::of(&emulator, 99);
    assert_eq!(texts(&top), ["abcd", "ef"]);
    assert_eq!((top.scroll_back, top.cursor), (3, None));
    assert_eq!(top.rows[1][0].style.fg, Some(Color::Indexed(2)));
}

#[test]
fn the_styled_text_marks_a_suggestion_a_selection_and_the_cursor() {
    let emulator = showing(20, 3, "\x1b[7mYes\x1b[m No\n> \x1b7\x1b[2mtry this\x1b8");
    assert_eq!(
        text::styled(&Frame::of(&emulator, 0)),
        "<highlight>Yes</highlight> No\n> <cursor/><dim>try this</dim>"
    );
}

#[test]
fn an_agents_query_is_answered_in_order_and_its_report_is_kept() {
    let report = "\x1b]7501;state=blocked:app=codex:kind=permission:msg=UnVuPw==\x1b\\";
    let emulator = showing(20, 3, &format!("\x1b[5n\x1b]7501;?\x1b\\\x1b[c{report}"));
    assert_eq!(emulator.events.outbox().replies, b"\x1b[0n\x1b]7501;?\x1b\\\x1b[?6c");
    let agent = emulator.state().agent.unwrap();
    assert_eq!(agent.state, AgentState::Blocked);
    assert_eq!(
        [agent.app, agent.kind, agent.message].map(Option::unwrap),
        ["codex", "permission", "Run?"]
    );
}

#[test]
fn the_mouse_is_encoded_as_the_program_asked() {
    let release = MouseAction::Release(MouseButton::Left);
    for (modes, action, expected) in [
        ("", release, None),
        ("\x1b[?1000h", release, Some("\x1b[M##\"")),
        ("\x1b[?1000;1006h", release, Some("\x1b[<0;3;2m")),
        ("\x1b[?1002;1006h", MouseAction::Move, None),
        ("\x1b[?1003;1006h", MouseAction::Move, Some("\x1b[<35;3;2M")),
        ("\x1b[?1049h", MouseAction::WheelUp, Some("\x1b[A")),
    ] {
        let mouse = Mouse { action, row: 1, col: 2, modifiers: Default::default() };
        let bytes = mouse.encode(Frame::of(&showing(9, 3, modes), 0).modes);
        assert_eq!(bytes.as_deref(), expected.map(str::as_bytes), "{modes:?}");
    }
}

#[test]
fn the_short_path_for_ascii_draws_what_the_emulator_would() {
    let parts = [
        "q",
        "abc",
        "界",
        "e\u{301}",
        "\r",
        "\r\n",
        "\x08",
        "\x1b[A",
        "\x1b[4h",
        "\x1b[4l",
        "\x1b(0",
        "\x1b(B",
        "\x1b[1;41m",
        "\x1b[m",
        "\x1b[?7l",
        "\x1b[?7h",
        "z\x1b[9b",
        "\x1b[K",
        "\x1b[P",
        "\x1b[M",
        "\x1b[S",
        "\x1b[?1049h",
        "\x1b[?1049l",
    ];
    for seed in 0..500 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let output: String = (0..40).map(|_| parts[rng.usize(..parts.len())]).collect();
        let (mut ours, mut stock) = (showing(7, 60, ""), showing(7, 60, ""));
        stock.screen.term = Term::new(Config::default(), &ours.screen.size(), stock.events.clone());
        ours.feed(output.as_bytes());
        stock.parser.advance(&mut stock.screen.term, output.as_bytes());
        assert_eq!(Frame::of(&ours, 0), Frame::of(&stock, 0), "seed {seed}");
    }
}

#[test]
fn only_repeats_within_one_synchronized_update_are_cut_short() {
    let repeats = "x\x1b[65535b".repeat(65);
    let shown = |emulator: &Emulator| lines(emulator).concat().len();
    assert_eq!(shown(&showing(80, 5, &format!("\x1b[?2026h{repeats}\x1b[?2026l"))), 4 << 20);

    let mut emulator = showing(80, 5, "");
    repeats.as_bytes().chunks(crate::pump::SLICE_BYTES).for_each(|slice| emulator.feed(slice));
    assert_eq!(shown(&emulator), 65 << 16);
}
