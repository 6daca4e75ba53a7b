//! Where a new server gets specsmith's crates, which are in no registry.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::failure::{Failure, Result};

/// The crates that a server names, and their folders in a checkout.
const CRATES: [(&str, &str); 3] = [
    ("specsmith-mcp", "runtime/mcp"),
    ("specsmith-build", "codegen/build"),
    ("specsmith-testing", "tests/support"),
];

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct Source {
    /// Get specsmith's crates from this git repository
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// Get them from this checkout of specsmith
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
}

impl Source {
    /// Each crate's name, and its value in `Cargo.toml`.
    pub fn dependencies(
        &self,
        features: &[&str],
        is_stdio_only: bool,
    ) -> Result<Vec<(&'static str, String)>> {
        let mut runtime =
            String::from(if is_stdio_only { ", default-features = false" } else { "" });
        if !features.is_empty() {
            runtime += &format!(", features = {features:?}");
        }
        let dependency = |(name, folder)| {
            let options = if name == "specsmith-mcp" { &runtime } else { "" };
            Ok((name, self.dependency(folder, options)?))
        };
        CRATES.into_iter().map(dependency).collect()
    }

    /// The line of `Cargo.toml` for the HTTP client, which only a spec with upstreams needs.
    pub fn upstream_line(&self, is_needed: bool) -> Result<String> {
        if !is_needed {
            return Ok(String::new());
        }
        Ok(format!("specsmith-upstream = {}\n", self.dependency("runtime/upstream", "")?))
    }

    fn dependency(&self, folder: &str, options: &str) -> Result<String> {
        let (key, place) = match (&self.git, &self.path) {
            (Some(url), _) => ("git", checked_url(url)?),
            (_, Some(checkout)) => ("path", crate_path(checkout, folder)?),
            (None, None) => {
                return Err(Failure::new(
                    "specsmith's crates are in no registry, so say where they are: \
                     --git URL for its repository, or --path DIR for a checkout",
                ));
            }
        };
        // A JSON string is also a valid TOML string.
        Ok(format!("{{ {key} = {}{options} }}", Value::from(place)))
    }
}

fn checked_url(url: &str) -> Result<String> {
    match url.split_once("://") {
        Some((scheme, rest)) if !scheme.is_empty() && !rest.is_empty() => Ok(url.to_owned()),
        _ => Err(Failure::new(format!(
            "{url:?} is not a URL that Cargo takes; write https://HOST/PATH, \
             ssh://git@HOST/PATH or file:///PATH, or use --path for a folder"
        ))),
    }
}

fn crate_path(checkout: &Path, folder: &str) -> Result<String> {
    let path = checkout.canonicalize().map_err(Failure::io("find", checkout))?.join(folder);
    if !path.join("Cargo.toml").is_file() {
        return Err(Failure::new(format!(
            "{} has no {folder}/Cargo.toml; give --path the top folder of specsmith's checkout",
            checkout.display()
        )));
    }
    path.into_os_string().into_string().map_err(|path| {
        Failure::new(format!("Cargo cannot use {path:?}, which is not UTF-8; move the checkout"))
    })
}
