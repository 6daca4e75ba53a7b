//! The settings that a server starts with.

use heck::ToShoutySnakeCase;
use specsmith_yaml::Report;

use super::commands;
use super::keys::Keys;
use super::namespace::Namespace;
use super::types::Types;
use crate::{Field, Type};

const KEYS: &[&str] = &["required", "default", "deprecated", "env", "secret"];
/// Every command accepts a setting's flag, so it must not clash with a flag of a built-in command.
const BUILT_IN_FLAGS: &[&str] = &["version", "listen", "token", "stateless"];

impl<'a> Types<'a> {
    pub fn settings(&mut self, spec: Keys<'a>, server: &str, report: &mut Report) -> Vec<Field> {
        let written = spec.mapping("settings", "port: {type: integer}", report);
        if written.names().next().is_some() {
            self.rust_names.claim("Settings", "settings", spec.offset_of("settings"), report);
        }
        let mut settings = self.members(written, "settings", KEYS, report);
        commands::assign_flags(&mut settings, BUILT_IN_FLAGS.iter().map(|&flag| flag.to_owned()));

        let bearer = format!("{server} token").to_shouty_snake_case();
        let mut variables = Namespace::new("the variable", &[]);
        for (setting, at) in &mut settings {
            let Field { name, rust_name, env, .. } = setting;
            let usual = || format!("{server} {}", rust_name.trim_start_matches("r#"));
            let variable = env.get_or_insert_with(|| usual().to_shouty_snake_case());
            if *variable == bearer {
                let message =
                    format_args!("`{bearer}` holds the token that clients send to `serve`");
                report.error(*at, message, "give this setting another variable, with `env`");
            }
            variables.claim(variable, name, *at, report);
            let is_text = matches!(setting.ty.resolved(), Type::String { .. });
            if setting.secret && (!is_text || setting.default.is_some()) {
                let message =
                    format_args!("`{name}` is secret, so it must be a string with no default");
                report.error(
                    *at,
                    message,
                    "write `type: string`, and keep its value out of the spec",
                );
            }
        }
        settings.into_iter().map(|(setting, _)| setting).collect()
    }
}
