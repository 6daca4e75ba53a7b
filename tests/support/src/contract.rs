use std::path::Path;
use std::process::Command;

use serde_json::{Deserializer, Value};
use specsmith_spec::{ErrorStyle, Spec, Tool};

use crate::Outcome;

/// What a spec promises about its server's replies.
pub(crate) struct Contract(pub Spec);

impl Contract {
    #[track_caller]
    pub fn load(file: &Path) -> Self {
        match specsmith_spec::load(file) {
            Ok(spec) => Self(spec),
            Err(problems) => panic!("{problems}"),
        }
    }

    pub fn server(&self) -> &str {
        &self.0.name
    }

    #[track_caller]
    pub fn check(&self, tool: &str, outcome: &Outcome) {
        let (declared, text) = (self.tool(tool), outcome.text());
        let faults = match outcome.is_error {
            true => self.check_failure(declared, text),
            false => check_success(declared, text),
        };
        if let Err(faults) = faults {
            panic!("this reply of {tool} breaks the spec: {faults}\n{text}");
        }
    }

    /// Keeps a command from being pinned under the name of another tool.
    #[track_caller]
    pub fn check_command(&self, tool: &str, command: &Command) {
        let words = &self.tool(tool).cli;
        let mut given = command.get_args();
        let runs_it = words.iter().all(|word| given.any(|found| found == word.as_str()));
        assert!(runs_it, "{command:?} does not run {tool}, whose command is {:?}", words.join(" "));
    }

    #[track_caller]
    pub fn tool(&self, name: &str) -> &Tool {
        match self.0.handlers().find(|tool| tool.name == name) {
            Some(tool) => tool,
            None => panic!("the spec of {} has no tool called {name}", self.server()),
        }
    }

    fn check_failure(&self, tool: &Tool, text: &str) -> Result<(), String> {
        if self.0.errors == ErrorStyle::Text {
            return if text.trim().is_empty() { Err("it gives no reason".into()) } else { Ok(()) };
        }
        let error = &leading_json(text)?["error"];
        let (Some(code), Some(_)) = (error["code"].as_str(), error["message"].as_str()) else {
            return Err("it lacks `error.code` or `error.message`".into());
        };
        // A code that no tool lists belongs to the whole server.
        let lists_it = |tool: &Tool| tool.errors.iter().any(|listed| listed == code);
        if !lists_it(tool) && self.0.tools.iter().any(lists_it) {
            return Err(format!("{code} is not among the tool's `errors`"));
        }
        Ok(())
    }
}

fn check_success(tool: &Tool, text: &str) -> Result<(), String> {
    let Some(schema) = tool.output_schema() else { return Ok(()) };
    let validator = jsonschema::validator_for(&schema).map_err(|why| why.to_string())?;
    let reply = leading_json(text)?;
    let faults: Vec<_> = validator
        .iter_errors(&reply)
        .map(|fault| format!("{fault} (at output{})", fault.instance_path()))
        .collect();
    if faults.is_empty() { Ok(()) } else { Err(faults.join("; ")) }
}

/// A server may add text after the JSON of any reply.
fn leading_json(text: &str) -> Result<Value, String> {
    let first = Deserializer::from_str(text).into_iter().next().ok_or("it is empty")?;
    first.map_err(|error| format!("it is not JSON ({error})"))
}
