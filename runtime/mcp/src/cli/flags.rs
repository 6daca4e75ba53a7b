//! A tool's parameters as flags and positional words.
//!
//! clap only gathers text here. Converting and checking it is left to the call, so the command
//! line and MCP accept and refuse the same things in the same words.

use clap::{Arg, ArgAction, Command};
use serde_json::Value;

use crate::arguments::{is_required, without_null};
use crate::{Spec, Tool};

pub struct Parameter<'a> {
    pub name: &'a str,
    /// The schema of its value, apart from `null`.
    pub schema: &'a Value,
    /// What the spec says of it as a parameter: its description, default, flag and variable.
    pub field: &'a Value,
    pub is_required: bool,
    /// Its index among the positional parameters.
    pub position: Option<usize>,
}

pub fn parameters(tool: &Tool) -> impl Iterator<Item = Parameter<'_>> {
    let schema = tool.schema_json();
    schema["properties"].as_object().into_iter().flatten().map(|(name, field)| Parameter {
        name,
        schema: without_null(field),
        field,
        is_required: is_required(schema, name),
        position: tool.positionals.iter().position(|positional| positional == name),
    })
}

pub fn positionals(tool: &Tool) -> Vec<Parameter<'_>> {
    let mut positionals: Vec<_> = parameters(tool).filter(|each| each.position.is_some()).collect();
    positionals.sort_by_key(|each| each.position);
    positionals
}

pub fn describe(command: Command, spec: &Spec, tool: &Tool) -> Command {
    let description = tool.description.trim();
    let first_sentence = description.split_once(". ").map_or(description, |(first, _)| first);
    let positionals = positionals(tool);
    let has_list = positionals.iter().any(Parameter::is_list);
    let words = positionals.iter().enumerate().map(|(index, parameter)| {
        let takes_the_rest = has_list && index + 1 == positionals.len();
        let word = Arg::new(parameter.word_id()).value_name(parameter.name.to_uppercase());
        let word = word.help(parameter.help()).allow_negative_numbers(true);
        if takes_the_rest { word.num_args(1..) } else { word }
    });
    command
        .about(first_sentence.trim_end_matches('.'))
        .long_about(description)
        .override_usage(usage(spec, tool))
        .args(words)
        .args(parameters(tool).flat_map(|parameter| parameter.flags()))
}

pub fn usage(spec: &Spec, tool: &Tool) -> String {
    let flags = parameters(tool).filter(|each| each.is_required && each.position.is_none());
    let words = positionals(tool).into_iter().chain(flags).map(|each| format!(" {}", each.usage()));
    format!("{} {}{} [OPTIONS]", spec.command, tool.cli.join(" "), words.collect::<String>())
}

impl Parameter<'_> {
    pub fn flag_id(&self) -> String {
        format!("flag {}", self.long())
    }

    pub fn negation_id(&self) -> String {
        format!("no {}", self.long())
    }

    pub fn clearing_id(&self) -> String {
        format!("clear {}", self.long())
    }

    /// Whether it has `--clear-NAME`, which sends `null`.
    pub fn is_clearable(&self) -> bool {
        self.field["x-clearable"] == true
    }

    pub fn word_id(&self) -> String {
        format!("word {}", self.name)
    }

    pub fn is_list(&self) -> bool {
        self.schema["type"] == "array"
    }

    pub fn is_map(&self) -> bool {
        self.schema["additionalProperties"].is_object()
    }

    pub fn is_switch(&self) -> bool {
        self.schema["type"] == "boolean"
    }

    pub fn usage(&self) -> String {
        let name = self.name.to_uppercase();
        let more = if self.is_list() { "..." } else { "" };
        match self.position {
            None if self.is_switch() => format!("--[no-]{}", self.long()),
            None => format!("--{} <{name}>", self.long()),
            Some(_) if self.is_required => format!("<{name}>{more}"),
            Some(_) => format!("[{name}]{more}"),
        }
    }

    fn long(&self) -> String {
        let own = || heck::ToKebabCase::to_kebab_case(self.name);
        self.field["x-flag"].as_str().map_or_else(own, str::to_owned)
    }

    pub fn flags(&self) -> Vec<Arg> {
        let mut flags = self.value_flags();
        if self.is_clearable() {
            let clear = Arg::new(self.clearing_id()).long(format!("clear-{}", self.long()));
            let clear = clear.action(ArgAction::SetTrue).conflicts_with(self.flag_id());
            flags.push(clear.help(format!("Clear: {}", self.description())));
        }
        flags
    }

    /// A positional parameter gets a flag too, left out of the help.
    fn value_flags(&self) -> Vec<Arg> {
        let mut flag = Arg::new(self.flag_id()).long(self.long()).help(self.help());
        flag = flag.value_name(self.name.to_uppercase()).hide(self.position.is_some());
        flag = flag.short(self.field["x-short"].as_str().and_then(|letter| letter.chars().next()));
        let is_renamed = self.field.get("x-flag").is_some();
        if self.long() != self.name && !is_renamed && !self.name.starts_with('-') {
            flag = flag.alias(self.name.to_owned());
        }
        if self.is_switch() {
            return self.switches(flag);
        }
        let list = flag.clone().action(ArgAction::Append).allow_negative_numbers(true);
        vec![match self.schema["items"].get("enum") {
            Some(_) => list.value_delimiter(','),
            None if self.is_list() => list.num_args(1..),
            None if self.is_map() => list.value_name("KEY=VALUE"),
            None => flag.allow_hyphen_values(true),
        }]
    }

    /// `--x` and `--no-x` both work; the help shows whichever changes something.
    fn switches(&self, flag: Arg) -> Vec<Arg> {
        let default = self.field["default"].as_bool();
        let on = flag.num_args(0..=1).require_equals(true).default_missing_value("true");
        let off = Arg::new(self.negation_id()).long(format!("no-{}", self.long()));
        let off = off.action(ArgAction::SetTrue).overrides_with(self.flag_id());
        vec![
            on.value_name("BOOL").hide(default == Some(true)),
            off.help(format!("Turn off: {}", self.help())).hide(default == Some(false)),
        ]
    }

    fn description(&self) -> &str {
        self.field["description"].as_str().unwrap_or_default().trim()
    }

    fn help(&self) -> String {
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let mut help = self.description().to_owned();
        if self.schema["format"] == "base64" {
            help += " [@FILE, - for standard input, or base64]";
        }
        if let Some(choices) =
            self.schema["enum"].as_array().or(self.schema["items"]["enum"].as_array())
        {
            help +=
                &format!(" [one of: {}]", choices.iter().map(plain).collect::<Vec<_>>().join(", "));
        }
        for (key, label) in [("x-env", "env"), ("default", "default")] {
            if let Some(value) =
                self.field.get(key).filter(|_| key != "default" || !self.is_switch())
            {
                help += &format!(" [{label}: {}]", plain(value));
            }
        }
        help
    }
}
