//! A spec's settings, from flags or else the environment.

use std::fmt;

use clap::{ArgMatches, Command};
use serde_json::{Map, Value};

use super::flags::{self, Parameter};
use super::invocation;
use crate::secret::{self, MIN_MASKED_BYTES};
use crate::{Error, Result, Spec, Tool};

/// The settings as they were given: checked, or else what is wrong with them.
pub(crate) struct Settings(Result<Value>);

/// Adds the flags, which may stand before or after any command's words.
pub(crate) fn with_settings(command: Command, spec: &'static Spec) -> Command {
    let flags =
        spec.extras.settings.iter().flat_map(flags::parameters).flat_map(|each| each.flags());
    command.args(flags.map(|flag| {
        // A list takes one value for each flag, or it would swallow the command's name.
        let takes_several = flag.get_num_args().is_some_and(|count| count.max_values() > 1);
        let flag = if takes_several { flag.num_args(1) } else { flag };
        flag.global(true).help_heading("Settings")
    }))
}

impl Settings {
    pub fn read(spec: &'static Spec, matches: &ArgMatches) -> Self {
        Self(spec.extras.settings.as_ref().map_or(Ok(Value::Null), |table| read(table, matches)))
    }

    pub fn checked(&self) -> Result<&Value> {
        self.0.as_ref().map_err(Error::clone)
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Settings").finish_non_exhaustive()
    }
}

fn read(table: &Tool, matches: &ArgMatches) -> Result<Value> {
    let (mut given, mut missing, mut too_short) = (Map::new(), Vec::new(), None);
    for setting in flags::parameters(table) {
        let mut texts = invocation::by_flag(&setting, matches);
        if texts.is_empty() {
            texts.extend(invocation::by_environment(&setting));
        }
        if setting.field["x-secret"] == true {
            texts.iter().for_each(|text| secret::remember(text));
            if texts.iter().any(|text| (1..MIN_MASKED_BYTES).contains(&text.trim().len())) {
                too_short = Some(setting.name);
            }
        }
        match &texts[..] {
            [] if setting.is_required => missing.push(how_to_give(&setting)),
            [] => {}
            // Standard input may belong to an MCP client, so here a dash does not mean to read it.
            [text] if text == "-" => drop(given.insert(setting.name.to_owned(), "-".into())),
            _ => drop(given.insert(setting.name.to_owned(), invocation::value(&setting, texts)?)),
        }
    }
    if !missing.is_empty() {
        return Err(Error::new(missing.join(" ")));
    }
    let checked = table.check_as("Bad settings", given.into())?;
    match too_short {
        None => Ok(checked),
        Some(name) => Err(Error::new(format!(
            "The secret `{name}` is too short to be kept out of replies and logs. Use a value of \
             at least {MIN_MASKED_BYTES} bytes."
        ))),
    }
}

fn how_to_give(setting: &Parameter) -> String {
    let (name, variable) = (setting.name, setting.field["x-env"].as_str().unwrap_or_default());
    format!("The setting `{name}` is missing: set {variable}, or give {}.", setting.usage())
}
