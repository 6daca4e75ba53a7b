//! Keeps the optional flags of `mcp` and `serve` from clashing with an author's own.
//!
//! A setting or a global flag keeps its name, such as `--read-only`, and the built-in flag then
//! becomes `--mcp-read-only`.

use clap::{Arg, Command};

const ID_PREFIX: &str = "built-in ";

/// A flag that may be renamed. Its id is `built-in ` and then its usual name.
pub fn optional_flag(id: &'static str) -> Arg {
    Arg::new(id).long(&id[ID_PREFIX.len()..])
}

pub fn avoid_clashes(mut root: Command) -> Command {
    rename_below(&mut root, Vec::new());
    root
}

fn rename_below(command: &mut Command, mut taken: Vec<String>) {
    let clashes = |flag: &Arg| {
        let name = flag.get_id().as_str().strip_prefix(ID_PREFIX);
        name.is_some_and(|name| taken.iter().any(|other| other == name))
    };
    if command.get_arguments().any(clashes) {
        *command = std::mem::take(command).mut_args(|flag| match flag.get_long() {
            Some(name) if clashes(&flag) => {
                let name = format!("mcp-{name}");
                flag.long(name)
            }
            _ => flag,
        });
    }
    let global = command.get_arguments().filter(|flag| flag.is_global_set());
    taken.extend(global.filter_map(Arg::get_long).map(str::to_owned));
    command.get_subcommands_mut().for_each(|inner| rename_below(inner, taken.clone()));
}
