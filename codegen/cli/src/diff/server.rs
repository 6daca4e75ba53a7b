//! Changes to a server and its tools.

use serde_json::{Value, json};
use specsmith_spec::{CallOrder, Effect, ErrorStyle, Field, Output, Spec, Term, Tool};

use super::changes::{Changes, Paired, pair_by_name};
use super::schema::{self, Direction};

const SERVER: &str = "server";

pub fn compare(old: &Spec, new: &Spec, changes: &mut Changes) {
    let mut setting = |breaks, key, read: fn(&Spec) -> Value| {
        changes.setting(breaks, SERVER, key, &read(old), &read(new));
    };
    setting(true, "name", |spec| json!(spec.name));
    setting(true, "command", |spec| json!(spec.command));
    setting(false, "version", |spec| json!(spec.version));
    setting(true, "errors", |spec| match spec.errors {
        ErrorStyle::Text => json!("text"),
        ErrorStyle::Json => json!("json"),
    });
    setting(old.calls == CallOrder::InOrder, "calls", |spec| match spec.calls {
        CallOrder::Concurrent => json!("concurrent"),
        CallOrder::InOrder => json!("in_order"),
    });
    changes.text_change(SERVER, "description", &old.description, &new.description);
    changes.text_change(SERVER, "instructions", &old.instructions, &new.instructions);
    built_in_commands(old, new, changes);
    let codes_are_sent = old.errors == ErrorStyle::Json;
    terms("error code", codes_are_sent, [&old.error_codes, &new.error_codes], changes);
    // A permission matters to callers only through the tools that need it.
    terms("permission", false, [&old.permissions, &new.permissions], changes);

    settings(old, new, changes);
    upstreams(old, new, changes);

    let tools = [old, new].map(|spec| spec.tools.iter().map(|tool| (&tool.name, tool)));
    let [before, after] = tools;
    for (name, paired) in pair_by_name(before, after) {
        match paired {
            Paired::Removed => changes.add(true, name, "tool removed"),
            Paired::Added(_) => changes.add(false, name, "tool added"),
            Paired::Kept(before, after) => handler(name, [before, after], old.errors, changes),
        }
    }
}

/// Compares the parts that tools, resources and prompts have in common. `errors` is the old spec's
/// error style.
pub fn handler(name: &str, [old, new]: [&Tool; 2], errors: ErrorStyle, changes: &mut Changes) {
    tool(name, old, new, changes);
    request(name, old, new, changes);
    questions(name, old, new, changes);
    failures(name, old, new, errors == ErrorStyle::Json, changes);
    positions(name, old, new, changes);
    output(name, old, new, changes);
}

/// Settings are compared like an input, because whoever starts the server depends on them.
fn settings(old: &Spec, new: &Spec, changes: &mut Changes) {
    let path = "settings";
    schema::compare(
        Direction::Input,
        path,
        &old.settings_schema(),
        &new.settings_schema(),
        changes,
    );
    flags(path, [&old.settings, &new.settings], changes);
}

/// Callers see an upstream only through its settings and its tools, which are compared too.
fn upstreams(old: &Spec, new: &Spec, changes: &mut Changes) {
    let [before, after] = [old, new].map(|spec| spec.upstreams.iter().map(|one| (&one.name, one)));
    for (name, paired) in pair_by_name(before, after) {
        let upstream = format!("upstream `{name}`");
        match paired {
            Paired::Removed => changes.add(false, SERVER, format_args!("{upstream} removed")),
            Paired::Added(_) => changes.add(false, SERVER, format_args!("{upstream} added")),
            Paired::Kept(old, new) => changes.text_change(SERVER, &upstream, old, new),
        }
    }
}

/// Like a change to a handler's code, a change to a request is listed as safe.
fn request(name: &str, old: &Tool, new: &Tool, changes: &mut Changes) {
    let [before, after] = [old, new]
        .map(|tool| json!(tool.http.as_ref().map(|http| format!("{} {}", http.method, http.path))));
    match before == after {
        true => changes.text_change(name, "http", &old.http, &new.http),
        false => changes.setting(false, name, "http", &before, &after),
    }
}

/// Adding a first question breaks clients that cannot ask the user. Removing one is breaking too,
/// because the user is no longer asked.
fn questions(name: &str, old: &Tool, new: &Tool, changes: &mut Changes) {
    let breaks = old.confirm.is_some() != new.confirm.is_some();
    changes.setting(breaks, name, "confirm", &json!(old.confirm), &json!(new.confirm));
    let [before, after] =
        [old, new].map(|tool| json!(tool.asks.iter().map(|ty| &ty.name).collect::<Vec<_>>()));
    let breaks = new.asks.len() < old.asks.len() || (new.is_asking() && !old.is_asking());
    changes.setting(breaks, name, "asks", &before, &after);
    for (before, after) in old.asks.iter().zip(&new.asks) {
        // Each form is sent whole with its question, so no caller depends on its fields.
        changes.text_change(
            name,
            &format!("question `{}`", after.name),
            before.answer_schema(),
            after.answer_schema(),
        );
    }
}

/// If a tool's command starts with `mcp` or `serve`, the built-in one gets the suffix `-server`.
fn built_in_commands(old: &Spec, new: &Spec, changes: &mut Changes) {
    for word in ["mcp", "serve"] {
        let [before, after] = [old, new].map(|spec| {
            let is_taken = spec.handlers().any(|tool| tool.cli[0] == word);
            json!(if is_taken { format!("{word}-server") } else { word.to_owned() })
        });
        changes.setting(true, SERVER, "built-in command", &before, &after);
    }
}

fn terms(noun: &str, removal_breaks: bool, lists: [&[Term]; 2], changes: &mut Changes) {
    let [old, new] = lists.map(|list| list.iter().map(|term| (&term.name, &term.description)));
    for (name, paired) in pair_by_name(old, new) {
        let term = format!("{noun} `{name}`");
        match paired {
            Paired::Removed => changes.add(removal_breaks, SERVER, format_args!("{term} removed")),
            Paired::Added(_) => changes.add(false, SERVER, format_args!("{term} added")),
            Paired::Kept(old, new) => {
                changes.text_change(SERVER, &format!("meaning of {term}"), old, new)
            }
        }
    }
}

fn tool(name: &str, old: &Tool, new: &Tool, changes: &mut Changes) {
    let mut setting = |breaks, key, read: fn(&Tool) -> Value| {
        changes.setting(breaks, name, key, &read(old), &read(new));
    };
    setting(true, "cli", |tool| json!(tool.cli.join(" ")));
    setting(old.mcp, "mcp", |tool| json!(tool.mcp));
    // Any change is breaking: a different permission locks some callers out, and removing it lets
    // everyone in.
    setting(true, "permission", |tool| json!(tool.permission));
    // These hints are sent only to MCP clients, so they matter only for a tool that MCP offers.
    setting(old.mcp && risk(new).0 > risk(old).0, "effect", |tool| json!(risk(tool).1));
    setting(old.structured && old.mcp, "structured", |tool| json!(tool.structured));
    setting(old.mcp && old.idempotent == Some(true), "idempotent", |tool| json!(tool.idempotent));
    setting(old.mcp && old.open_world == Some(false), "open_world", |tool| json!(tool.open_world));
    setting(false, "title", |tool| json!(tool.title));
    setting(false, "deprecated", |tool| json!(tool.deprecated.as_ref().map(ToString::to_string)));
    setting(false, "group", |tool| json!(tool.group));
    changes.text_change(name, "description", &old.description, &new.description);
    changes.text_change(name, "examples", &old.examples, &new.examples);
    let path = format!("{name} input");
    schema::compare(Direction::Input, &path, &old.input_schema(), &new.input_schema(), changes);
    flags(&path, [&old.input, &new.input], changes);
}

fn flags(path: &str, sides: [&[Field]; 2], changes: &mut Changes) {
    let [old, new] = sides.map(|fields| fields.iter().map(|field| (&field.name, field)));
    for (name, paired) in pair_by_name(old, new) {
        let Paired::Kept(old, new) = paired else { continue };
        let mut setting = |breaks, key, read: fn(&Field) -> Value| {
            changes.setting(breaks, &format!("{path}.{name}"), key, &read(old), &read(new));
        };
        setting(true, "flag", |field| json!(format!("--{}", field.long)));
        setting(old.short.is_some(), "short", |field| json!(field.short));
        setting(old.env.is_some(), "env", |field| json!(field.env));
        setting(old.secret, "secret", |field| json!(field.secret));
    }
}

/// Ranks a tool's effect by risk. Clients use the effect to decide whether a call needs the user's
/// approval.
fn risk(tool: &Tool) -> (u8, &'static str) {
    match tool.effect {
        Effect::Read => (0, "read"),
        Effect::Write => (1, "write"),
        Effect::Destructive => (2, "destructive"),
    }
}

fn failures(name: &str, old: &Tool, new: &Tool, codes_are_sent: bool, changes: &mut Changes) {
    let [before, after] = [old, new].map(|tool| tool.errors.iter().map(|code| (code, ())));
    for (code, paired) in pair_by_name(before, after) {
        let (breaks, verb) = match paired {
            Paired::Removed => (codes_are_sent, "removed"),
            Paired::Added(()) => (false, "added"),
            Paired::Kept(..) => continue,
        };
        changes.add(breaks, name, format_args!("error code `{code}` {verb}"));
    }
}

/// Compares the order of positional parameters. Each also has a flag, so only a command line that
/// relies on positions can break.
fn positions(name: &str, old: &Tool, new: &Tool, changes: &mut Changes) {
    let [before, after]: [Vec<&Field>; 2] =
        [old, new].map(|tool| tool.input.iter().filter(|field| field.positional).collect());
    let [old_names, new_names]: [Vec<_>; 2] =
        [&before, &after].map(|fields| fields.iter().map(|field| &field.name).collect());
    if !new_names.starts_with(&old_names) {
        return changes.setting(true, name, "positions", &json!(old_names), &json!(new_names));
    }
    changes.setting(false, name, "positions", &json!(old_names), &json!(new_names));
    // Required parameters are filled first, so a single argument goes to B in `[A] <B>` but to A in
    // `[A] [B]`.
    let after_optional = before.iter().zip(&after).skip_while(|(old, _)| old.required);
    for (_, field) in after_optional.filter(|(old, new)| old.required && !new.required) {
        let what = format_args!(
            "an earlier positional argument now takes the value meant for `{}`",
            field.name
        );
        changes.add(true, name, what);
    }
}

fn output(name: &str, old: &Tool, new: &Tool, changes: &mut Changes) {
    let [before, after] = [old, new].map(|tool| match tool.output {
        Output::Text => json!("text"),
        Output::Content => json!("content"),
        Output::Messages => json!("messages"),
        Output::Json(_) => json!("JSON"),
    });
    // A prompt's text is sent as a message too.
    let is_prompt = before == "messages" || after == "messages";
    changes.setting(!is_prompt, name, "output", &before, &after);
    if let (Some(before), Some(after)) = (old.output_schema(), new.output_schema()) {
        schema::compare(Direction::Output, &format!("{name} output"), &before, &after, changes);
    }
}
