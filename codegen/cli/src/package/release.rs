//! The validated spec, binary and options from which every package format is made.

use std::fs;

use memchr::memmem;
use specsmith_spec::{Spec, Strictness};

use super::platform::{Platform, System};
use super::version::Version;
use super::{Arguments, note};
use crate::check::load_all;
use crate::failure::{Failure, Result};

pub struct Release<'a> {
    pub options: &'a Arguments,
    pub spec: Spec,
    pub binary: Vec<u8>,
    pub platform: Platform,
    pub version: Version,
    /// It may have a scope, as `@acme/notes` does.
    pub npm_name: String,
}

impl<'a> Release<'a> {
    pub fn load(options: &'a Arguments) -> Result<Self> {
        check_options(options)?;
        let spec = load_all(std::slice::from_ref(&options.spec), Strictness::Strict)?.remove(0);
        let version = Version::parse(&spec.version).ok_or_else(|| {
            Failure::new(format!(
                "npm and PyPI cannot both take the version {:?}; write the spec's `version` as \
                 1.2.3, or as 1.2.3-rc.1 with alpha, beta, rc or dev",
                spec.version
            ))
        })?;
        let path = &options.binary;
        let binary = fs::read(path).map_err(Failure::io("read", path))?;
        let platform = Platform::of(&binary).ok_or_else(|| {
            Failure::new(format!(
                "{} is not a program for Linux, macOS or Windows on one of x86-64 and ARM64; give \
                 the file that `cargo build --release` made",
                path.display()
            ))
        })?;
        if !platform.unusual_libraries.is_empty() {
            let libraries = platform.unusual_libraries.join(", ");
            note(format!("users must install {libraries}, so PyPI will refuse the wheel"));
        }
        let npm_name = options.name.clone().unwrap_or_else(|| spec.name.to_lowercase());
        let release = Self { options, spec, binary, platform, version, npm_name };
        release.check_binary_is_current().map(|()| release)
    }

    /// The spec's strings are compiled into the binary, so a binary that lacks them was built from
    /// another spec or from an older version of this one.
    fn check_binary_is_current(&self) -> Result {
        let Spec { version, description, tools, .. } = &self.spec;
        let mut texts = [version, description].into_iter().chain(tools.iter().map(|one| &one.name));
        match texts.find(|text| !self.binary_contains(text)) {
            None => Ok(()),
            Some(missing) => Err(Failure::new(format!(
                "{} was not built from {} as it is now, for it lacks {missing:?}; build it again",
                self.options.binary.display(),
                self.options.spec.display()
            ))),
        }
    }

    pub fn binary_contains(&self, text: &str) -> bool {
        memmem::find(&self.binary, text.as_bytes()).is_some()
    }

    /// The command that a package installs.
    pub fn command(&self) -> &str {
        self.spec.command.split_whitespace().next().unwrap_or(&self.spec.name)
    }

    /// The command's file.
    pub fn file_name(&self) -> String {
        let ending = if self.platform.system == System::Windows { ".exe" } else { "" };
        format!("{}{ending}", self.command())
    }

    /// The arguments that run the built-in command `mcp` or `serve`.
    pub fn arguments(&self, word: &str) -> Vec<String> {
        let is_taken =
            self.spec.tools.iter().any(|tool| tool.cli.first().is_some_and(|own| own == word));
        let word = if is_taken { format!("{word}-server") } else { word.to_owned() };
        self.spec.command.split_whitespace().skip(1).map(str::to_owned).chain([word]).collect()
    }

    /// The name without npm's punctuation: `acme-notes` for `@acme/notes`.
    pub fn plain_name(&self) -> String {
        let words = self.npm_name.split(['@', '/', '.', '_', '-']).filter(|word| !word.is_empty());
        words.collect::<Vec<_>>().join("-")
    }

    /// The name in the MCP registry, which looks for it in each package as proof of ownership.
    pub fn registry_name(&self) -> Option<String> {
        Some(format!("{}/{}", self.options.namespace.as_ref()?, self.spec.name))
    }

    /// The description, on one line.
    pub fn summary(&self) -> String {
        self.spec.description.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The page that npm and PyPI show.
    pub fn readme(&self) -> String {
        let Spec { name, description, .. } = &self.spec;
        let start = format!("{} {}", self.command(), self.arguments("mcp").join(" "));
        let mut text = format!(
            "# {name}\n\n{}\n\nThis is an MCP server. Have your client run `{start}`.\n",
            description.trim()
        );
        if let Some(name) = self.registry_name() {
            text += &format!("\n<!-- mcp-name: {name} -->\n");
        }
        text
    }
}

/// The first sentence, cut to at most `limit` characters.
pub fn shortened(text: &str, limit: usize) -> String {
    if text.chars().count() <= limit {
        return text.to_owned();
    }
    let start: String = text.chars().take(limit - 1).collect();
    match (start.find(". "), start.rfind(' ')) {
        (Some(end), _) => start[..=end].to_owned(),
        (None, space) => format!("{}…", &start[..space.unwrap_or(start.len())]),
    }
}

fn check_options(options: &Arguments) -> Result {
    fn is_word(text: &str, punctuation: &str) -> bool {
        text.starts_with(|first: char| first.is_ascii_alphanumeric())
            && text.len() <= 100
            && text.chars().all(|one| one.is_ascii_alphanumeric() || punctuation.contains(one))
    }
    let check = |value: &Option<String>, is_valid: fn(&str) -> bool, fix: &str| match value {
        Some(text) if !is_valid(text) => Err(Failure::new(format!("cannot use {text:?}; {fix}"))),
        _ => Ok(()),
    };
    let is_name = |text: &str| {
        let scoped = text.strip_prefix('@').and_then(|rest| rest.split_once('/'));
        let (scope, name) = scoped.unwrap_or((text, text));
        is_word(scope, "._-") && is_word(name, "._-") && text == text.to_lowercase()
    };
    let is_line = |text: &str| !text.trim().is_empty() && !text.contains(char::is_control);
    let is_url = |text: &str| text.starts_with("https://") && !text.contains(char::is_whitespace);
    check(&options.name, is_name, "write --name in small letters, as notes-mcp or @acme/notes")?;
    check(&options.namespace, |text| is_word(text, ".-"), "write --namespace as io.github.acme")?;
    check(&options.release_url, is_url, "give --release-url an https:// URL")?;
    check(&options.author, is_line, "give --author one line of text")?;
    check(&options.license, is_line, "give --license one line of text")
}
