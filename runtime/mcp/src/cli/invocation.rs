//! From a parsed command line to a call, and from its reply to the screen.

use std::collections::VecDeque;
use std::io::{self, IsTerminal, Read};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{ArgMatches, Command};
use serde_json::{Map, Value};

use super::flags::{self, Parameter};
use super::{JSON, escape, fail, table, write_out};
use crate::protocol::MAX_MESSAGE_LENGTH;
use crate::shutdown::Shutdown;
use crate::{
    Bytes, Caller, Context, Error, ErrorStyle, OutputKind, Reply, Result, Service, Spec, Tool, Via,
};

/// A tool's command, as it was typed.
///
/// ```no_run
/// # use runtime_fixture::journal::{Journal, api::SPEC};
/// use specsmith_mcp::{App, Context, Via, call, cli};
///
/// App::new(&SPEC)
///     .tool_commands(|mut invocation, _| {
///         let (journal, context) = (Journal::default(), Context::new(Via::Cli));
///         let arguments = invocation.arguments.take();
///         let mut reply = cli::block_on(call(&journal, invocation.tool, arguments, &context))?;
///         if !invocation.is_exact() {
///             reply.text = reply.text.to_uppercase();
///         }
///         Ok(invocation.print(&reply))
///     })
///     .run();
/// ```
#[derive(Debug)]
pub struct Invocation {
    /// The tool that the command's words name.
    pub tool: &'static Tool,
    /// The arguments as typed, not yet repaired or validated.
    pub arguments: Value,
    /// The command's flags, with any that [`App::customize`](crate::App::customize) added.
    pub options: ArgMatches,
    errors: ErrorStyle,
    is_exact: bool,
}

impl Invocation {
    /// `None` if the command is not one of the spec's tools. Like clap, exits 2 on bad usage.
    pub(crate) fn parse(spec: &'static Spec, mut matches: &ArgMatches) -> Option<Result<Self>> {
        let mut words = Vec::new();
        while let Some((word, inner)) = matches.subcommand() {
            words.push(word);
            matches = inner;
        }
        let tool = spec.tools.iter().find(|tool| tool.cli == words)?;
        let given = gather(tool, matches).unwrap_or_else(|mistake| {
            let mut command = Command::new(spec.command).override_usage(flags::usage(spec, tool));
            command.error(ErrorKind::MissingRequiredArgument, escape(&mistake)).exit()
        });
        let arguments = given
            .into_iter()
            .map(|(parameter, texts)| Ok((parameter.name.to_owned(), value(&parameter, texts)?)));
        Some(arguments.collect::<Result<Map<_, _>>>().map(|arguments| Self {
            tool,
            arguments: arguments.into(),
            options: matches.clone(),
            errors: spec.errors,
            is_exact: matches.get_flag(JSON),
        }))
    }

    /// Whether `--json` was given.
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// Shows the reply, and gives exit code 1 if the tool failed.
    pub fn print(&self, reply: &Reply) -> ExitCode {
        self.deliver(reply, || {})
    }

    /// Calls the tool and shows its reply.
    pub(crate) async fn run(mut self, service: &dyn Service) -> Result<ExitCode> {
        let shutdown = Shutdown::watch()?;
        let context = Context::with_cancellation(Via::Cli, shutdown.token());
        let context = context.with_caller(Some(Caller::current())).with_terminal();
        let reply = crate::call(service, self.tool, self.arguments.take(), &context).await;
        let code = self.deliver(&reply, || context.mark_delivered());
        shutdown.pass_signal_on();
        Ok(code)
    }

    /// Like [`print`](Self::print), and calls `when_written` once the reply has left this process.
    pub fn deliver(&self, reply: &Reply, when_written: impl FnOnce()) -> ExitCode {
        let parsed = || serde_json::from_str::<Value>(&reply.text).ok();
        if reply.is_error && !self.is_exact {
            let failure = parsed().filter(|_| self.errors == ErrorStyle::Json).unwrap_or_default();
            let code = fail(failure["error"]["message"].as_str().unwrap_or(&reply.text));
            when_written();
            return code;
        }
        let is_json = matches!(self.tool.output, OutputKind::Json | OutputKind::Structured);
        let mut text = match io::stdout().is_terminal() {
            false => reply.text.clone(),
            true => match parsed().filter(|_| is_json && !self.is_exact) {
                Some(value) => escape(&table::render(&value)),
                None => escape(&reply.text),
            },
        };
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        let is_raw = self.tool.output == OutputKind::Bytes && !self.is_exact;
        let raw = is_raw.then(|| serde_json::from_str::<Bytes>(&reply.text).ok()).flatten();
        // Raw bytes could hold escape sequences, so a terminal is shown the base64.
        let raw = raw.filter(|_| !io::stdout().is_terminal());
        match write_out(raw.as_deref().unwrap_or(text.as_bytes())) {
            Ok(true) => when_written(),
            Ok(false) => {}
            Err(error) => return fail(error),
        }
        if reply.is_error { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

/// The texts given for each parameter: by flag, else by position, else by the environment.
fn gather<'a>(
    tool: &'a Tool,
    matches: &ArgMatches,
) -> Result<Vec<(Parameter<'a>, Vec<String>)>, String> {
    let texts = |id: String| matches.get_many::<String>(&id).into_iter().flatten().cloned();
    let by_flag = |parameter: &Parameter| by_flag(parameter, matches);
    let needs_word = |each: &Parameter| {
        each.is_required && by_flag(each).is_empty() && by_environment(each).is_none()
    };

    let mut parameters = flags::positionals(tool);
    let mut words: VecDeque<_> = parameters.iter().flat_map(|each| texts(each.word_id())).collect();
    let mut words_needed = parameters.iter().filter(|each| needs_word(each)).count();
    parameters.extend(flags::parameters(tool).filter(|each| each.position.is_none()));

    let mut given = Vec::new();
    for parameter in parameters {
        let mut texts = by_flag(&parameter);
        if texts.is_empty() && parameter.position.is_some() {
            let is_needed = usize::from(needs_word(&parameter));
            words_needed -= is_needed;
            let spare = words.len().saturating_sub(words_needed).max(is_needed).min(words.len());
            texts.extend(words.drain(..if parameter.is_list() { spare } else { spare.min(1) }));
        }
        let is_cleared = parameter.is_clearable() && matches.get_flag(&parameter.clearing_id());
        if texts.is_empty() && !is_cleared {
            texts.extend(by_environment(&parameter));
        }
        if !texts.is_empty() || is_cleared {
            given.push((parameter, texts));
        } else if parameter.is_required {
            return Err(format!("{} is required", parameter.usage()));
        }
    }
    words.front().map_or(Ok(given), |extra| Err(format!("unexpected argument '{extra}'")))
}

pub(super) fn by_flag(parameter: &Parameter, matches: &ArgMatches) -> Vec<String> {
    match parameter.is_switch() && matches.get_flag(&parameter.negation_id()) {
        true => vec!["false".to_owned()],
        false => matches.get_many(&parameter.flag_id()).into_iter().flatten().cloned().collect(),
    }
}

pub(super) fn by_environment(parameter: &Parameter) -> Option<String> {
    std::env::var(parameter.field["x-env"].as_str()?).ok().filter(|text| !text.is_empty())
}

pub(super) fn value(parameter: &Parameter, mut texts: Vec<String>) -> Result<Value> {
    // Only `--clear-NAME` gives no text. A required parameter has no other way to be null.
    let takes_null = parameter.is_required && parameter.field["anyOf"][1]["type"] == "null";
    if texts.is_empty() || (takes_null && texts == ["null"]) {
        return Ok(Value::Null);
    }
    let is_one_json_object = matches!(&texts[..], [only] if only.starts_with('{'));
    if parameter.is_map() && !is_one_json_object {
        let pairs = texts.iter().map(|pair| {
            let mistake = || format!("`{}` takes KEY=VALUE, not {pair:?}.", parameter.name);
            pair.split_once('=').ok_or_else(|| Error::invalid_arguments(mistake()))
        });
        return pairs.collect();
    }
    if texts.len() > 1 {
        return Ok(texts.into());
    }
    let mut text = texts.remove(0);
    if parameter.schema["format"] == "base64" {
        return bytes_argument(text);
    }
    if text == "-" && !parameter.is_list() {
        text = read_input()?;
    }
    // A person who types `[wip]` means that one word, though a model may mean a list.
    if parameter.is_list() && !text.contains(['"', '\'', ',']) && text.parse::<Value>().is_err() {
        return Ok(vec![text].into());
    }
    let is_any_json = parameter.schema.get("type").is_none();
    Ok(is_any_json.then(|| serde_json::from_str(&text).ok()).flatten().unwrap_or(text.into()))
}

/// `@FILE` and `-` give the bytes themselves. Any other text is base64 already.
fn bytes_argument(text: String) -> Result<Value> {
    let unreadable = |error| Error::invalid_arguments(format!("Cannot read {text}: {error}."));
    let source: Box<dyn Read> = match text.strip_prefix('@') {
        Some(path) => Box::new(std::fs::File::open(path).map_err(unreadable)?),
        None if text == "-" => Box::new(io::stdin()),
        None => return Ok(text.into()),
    };
    let mut bytes = Vec::new();
    source.take(MAX_MESSAGE_LENGTH as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > MAX_MESSAGE_LENGTH {
        let words = format!("{text} is over {} MiB. Send less.", MAX_MESSAGE_LENGTH >> 20);
        return Err(Error::invalid_arguments(words));
    }
    Ok(Bytes(bytes).to_base64().into())
}

fn read_input() -> Result<String> {
    let text =
        io::read_to_string(io::stdin().take(MAX_MESSAGE_LENGTH as u64 + 1)).map_err(|error| {
            Error::invalid_arguments(format!("Cannot read standard input: {error}."))
        })?;
    if text.len() > MAX_MESSAGE_LENGTH {
        let words = format!("Standard input is over {} MiB. Send less.", MAX_MESSAGE_LENGTH >> 20);
        return Err(Error::invalid_arguments(words));
    }
    Ok(text)
}
