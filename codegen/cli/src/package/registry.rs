//! `server.json`, which tells the MCP registry where the packages are and how to run them.

use serde_json::{Value, json};

use super::archive::File;
use super::note;
use super::release::{Release, shortened};
use crate::docs::setting_for_registry;
use crate::failure::{Failure, Result};

const SCHEMA: &str = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json";
/// The registry refuses a longer description.
const MAX_DESCRIPTION_CHARS: usize = 100;

/// The packages that were made.
pub struct Packages<'a> {
    pub bundle: Option<&'a File<'a>>,
    pub npm: bool,
    pub pypi: bool,
}

pub fn server_json(release: &Release, made: &Packages) -> Result<File<'static>> {
    let Release { spec, version, options, .. } = release;
    let arguments = release.arguments("mcp").into_iter();
    let arguments: Value =
        arguments.map(|word| json!({"type": "positional", "value": word})).collect();
    let variables: Value = spec.settings.iter().map(setting_for_registry).collect();
    let package = |registry, runner, name: &str, version: &str| {
        json!({
            "registryType": registry,
            "identifier": name,
            "version": version,
            "runtimeHint": runner,
            "transport": {"type": "stdio"},
            "packageArguments": arguments,
            "environmentVariables": variables,
        })
    };
    let mut packages = Vec::new();
    if made.npm && !options.private {
        packages.push(package("npm", "npx", &release.npm_name, &version.semver));
    }
    if made.pypi && !options.private {
        packages.push(package("pypi", "uvx", &release.plain_name(), &version.python));
    }
    if let (Some(bundle), Some(url)) = (made.bundle, &options.release_url) {
        packages.push(json!({
            "registryType": "mcpb",
            "identifier": format!("{}/{}", url.trim_end_matches('/'), bundle.path),
            "fileSha256": hex::encode(bundle.sha256()),
            "transport": {"type": "stdio"},
        }));
    }
    if packages.is_empty() {
        return Err(Failure::new(
            "server.json would list no package; add npm or wheel without --private, add mcpb with \
             --release-url, or choose the other formats with --only",
        ));
    }
    let name = release.registry_name().unwrap_or_else(|| {
        note("server.json names the server under com.example; give --namespace before you publish");
        format!("com.example/{}", spec.name)
    });
    let document = json!({
        "$schema": SCHEMA,
        "name": name,
        "description": shortened(&release.summary(), MAX_DESCRIPTION_CHARS),
        "version": version.semver,
        "packages": packages,
    });
    Ok(File::json("server.json", &document))
}
