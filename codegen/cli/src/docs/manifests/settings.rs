//! A spec's settings, in the shapes that manifests have for them.

use serde_json::{Value, json};
use specsmith_spec::{Field, Spec};

/// Expands `template` if it is one of the placeholders for the settings.
pub fn expand(template: &str, spec: &Spec) -> Option<Value> {
    let settings = spec.settings.iter();
    Some(match template {
        "{variables}" => settings.map(variable).collect(),
        "{env}" => settings.map(pass_through).collect(),
        "{settings}" => settings.map(for_registry).collect(),
        "{gemini_settings}" => settings.map(for_gemini).collect(),
        _ => return None,
    })
}

fn variable(setting: &Field) -> &str {
    setting.env.as_deref().unwrap_or_default()
}

/// Passes a setting's variable through to the server. An optional one gets an empty fallback,
/// because clients complain about an unset variable and the server treats an empty one as unset.
fn pass_through(setting: &Field) -> (&str, String) {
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
