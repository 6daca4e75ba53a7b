//! A spec's settings, in the shapes that manifests have for them.

use serde_json::{Value, json};
use specsmith_spec::{Field, Spec};

/// The value of a template that stands for the settings, if `template` is one.
pub fn expand(template: &str, spec: &Spec) -> Option<Value> {
    let settings = spec.settings.iter();
    Some(match template {
        "{variables}" => settings.map(variable).collect(),
        "{env}" => settings.map(passed_on).collect(),
        "{settings}" => settings.map(for_registry).collect(),
        "{gemini_settings}" => settings.map(for_gemini).collect(),
        _ => return None,
    })
}

fn variable(setting: &Field) -> &str {
    setting.env.as_deref().unwrap_or_default()
}

/// A client complains of an unset variable that has no fallback. An empty one counts as unset.
fn passed_on(setting: &Field) -> (&str, String) {
    let fallback = if setting.required { "" } else { ":-" };
    (variable(setting), format!("${{{}{fallback}}}", variable(setting)))
}

pub fn for_registry(setting: &Field) -> Value {
    let mut entry = json!({
        "name": variable(setting),
        "description": setting.description,
        "isRequired": setting.required,
        "isSecret": setting.secret,
    });
    if let Some(default) = &setting.default {
        entry["default"] =
            default.as_str().map_or_else(|| default.to_string(), str::to_owned).into();
    }
    entry
}

fn for_gemini(setting: &Field) -> Value {
    json!({
        "name": setting.name,
        "description": setting.description,
        "envVar": variable(setting),
        "sensitive": setting.secret,
    })
}
