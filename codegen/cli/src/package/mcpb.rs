//! The MCPB bundle, which a desktop client installs from one file.

use serde_json::{Map, Value, json};
use specsmith_spec::{Field, Type};

use super::archive::{self, File};
use super::release::Release;
use crate::failure::Result;

pub fn bundle(release: &Release) -> Result<File<'static>> {
    let Release { spec, platform, version, options, .. } = release;
    let program = format!("server/{}", release.file_name());
    let tools = spec.tools.iter().filter(|tool| tool.mcp);
    let tools = tools.map(|tool| json!({"name": tool.name, "description": tool.description}));
    let (mut variables, mut form) = (Map::new(), Map::new());
    for setting in &spec.settings {
        let variable = setting.env.clone().unwrap_or_default();
        variables.insert(variable.clone(), format!("${{user_config.{variable}}}").into());
        form.insert(variable, form_field(setting));
    }
    let mut manifest = json!({
        "manifest_version": "0.3",
        "name": spec.name,
        "version": version.semver,
        "description": release.summary(),
        "author": {"name": options.author.as_ref().unwrap_or(&spec.name)},
        "server": {
            "type": "binary",
            "entry_point": program,
            "mcp_config": {
                "command": format!("${{__dirname}}/{program}"),
                "args": release.arguments("mcp"),
                "env": variables,
            },
        },
        "tools": tools.collect::<Value>(),
        "prompts_generated": !spec.prompts.is_empty(),
        "user_config": form,
        "compatibility": {"platforms": [platform.node_os()]},
    });
    if let Some(license) = &options.license {
        manifest["license"] = license.as_str().into();
    }
    let (os, cpu) = (platform.node_os(), platform.node_cpu());
    let name = format!("{}-{}-{os}-{cpu}.mcpb", release.plain_name(), version.semver);
    archive::zip(
        name,
        &[File::json("manifest.json", &manifest), File::program(program, &release.binary)],
    )
}

/// A setting, as a field of the form that the client shows when it installs the bundle.
fn form_field(setting: &Field) -> Value {
    let default = setting.default.as_ref().filter(|default| !default.is_null());
    // For a field with no value, a client passes the literal text `${user_config.NAME}`. An
    // optional setting therefore becomes a string with an empty default, which the server treats as
    // unset.
    let has_value = setting.required || default.is_some();
    let kind = match setting.ty.resolved() {
        Type::Boolean if has_value => "boolean",
        Type::Integer(_) | Type::Number(_) if has_value => "number",
        _ => "string",
    };
    let mut field = json!({
        "type": kind,
        "title": setting.name,
        "description": setting.description,
        "required": setting.required,
        "sensitive": setting.secret,
    });
    match default {
        Some(other) if kind == "string" && !other.is_string() => {
            field["default"] = other.to_string().into();
        }
        Some(default) => field["default"] = default.clone(),
        None if !setting.required => field["default"] = "".into(),
        None => {}
    }
    field
}
