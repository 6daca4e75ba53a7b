//! Real programs on real PTYs.

mod adoption;
mod input;
mod output;
mod resources;
mod tree;
mod viewer;

use std::io::Write;
use std::time::Duration;

use specsmith_terminal::{Launch, Terminal};

fn main() {
    specsmith_terminal::run_keeper_if_asked();
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let has = |flag: &str| arguments.iter().any(|argument| argument == flag);
    let filter = arguments.iter().find(|argument| !argument.starts_with('-'));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    if has(output::FLOODED) {
        return runtime.block_on(output::take_floods());
    }
    if has(resources::MAX_SCREEN) {
        return runtime.block_on(resources::fill_largest_screen());
    }
    if has(resources::MANY_TERMINALS) {
        return runtime.block_on(resources::open_many_terminals());
    }
    if has(adoption::ADOPTER) {
        return runtime.block_on(adoption::adopt_and_wait());
    }
    if has(tree::OWNER) {
        return runtime.block_on(tree::own_a_terminal());
    }

    macro_rules! run {
        ($($test:path,)*) => {$(
            let name = stringify!($test);
            if has("--list") {
                println!("{name}: test");
            } else if !has("--ignored") && filter.is_none_or(|filter| name.contains(filter)) {
                print!("test {name} ... ");
                std::io::stdout().flush().unwrap();
                runtime.block_on($test());
                println!("ok");
            }
        )*};
    }
    run! {
        adoption::a_program_without_an_owner_is_read_answered_and_seen_to_exit,
        adoption::owners_killed_in_a_flood_lose_and_double_no_line,
        adoption::a_terminal_that_has_an_owner_is_not_taken_but_can_be_ended,
        adoption::a_terminal_without_an_owner_ends_when_asked_or_deleted,
        input::a_shell_reports_each_command_and_is_interrupted,
        input::keys_and_pastes_follow_the_programs_modes,
        input::a_line_that_would_be_cut_is_refused,
        input::a_program_that_never_reads_blocks_nobody,
        input::a_password_prompt_shows_in_the_tty_mode,
        input::queries_are_answered,
        output::the_last_output_comes_before_the_exit,
        output::a_bad_launch_is_refused_in_words,
        output::the_environment_loses_secrets_and_the_outer_terminal,
        output::a_resize_reaches_the_program,
        output::no_line_of_a_flood_is_lost,
        output::an_unended_synchronized_update_is_shown,
        output::no_output_outgrows_the_memory_limit,
        resources::the_largest_screen_stays_under_the_memory_limit,
        resources::terminals_outnumber_a_soft_limit_on_files_and_programs_keep_it,
        resources::the_last_lines_are_copied_only_as_far_as_they_can_fit,
        tree::stopping_leaves_no_survivor,
        tree::a_killed_owner_leaves_no_survivor,
        tree::our_own_daemon_is_spared,
        tree::memory_counts_the_whole_tree,
        viewer::a_copy_is_whole_or_refused_and_cannot_be_read_back,
        viewer::a_program_is_told_the_theme,
        viewer::links_and_wrapped_rows_are_known_in_the_scrollback,
    }
}

fn script(script: &str) -> Launch {
    Launch { args: vec!["-c".into(), script.into()], ..Launch::new("bash") }
}

fn bash(text: &str) -> Terminal {
    Terminal::spawn(script(text)).unwrap()
}

async fn until(terminal: &Terminal, condition: impl Fn(&Terminal) -> bool) {
    let mut changes = terminal.changes();
    while !condition(terminal) {
        let changed = tokio::time::timeout(Duration::from_secs(120), changes.changed()).await;
        assert!(changed.is_ok(), "still waiting at:\n{}", terminal.screen_text());
    }
}

async fn shows(terminal: &Terminal, text: &str) {
    until(terminal, |terminal| terminal.screen_text().contains(text)).await;
}

async fn exit_code(terminal: &Terminal) -> i32 {
    until(terminal, |terminal| terminal.state().exit.is_some()).await;
    terminal.state().exit.unwrap().code
}

/// Waits for something that a terminal does not announce.
async fn eventually(what: &str, condition: impl Fn() -> bool) {
    for _ in 0..6000 {
        if condition() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("never happened: {what}");
}
