//! The parts of a new project that come from a given spec.

use std::fs;
use std::path::Path;

use specsmith_build::manifest::{Manifest, Method};
use specsmith_spec::Spec;

use crate::failure::{Failure, Result};

const UNWRITTEN: &str = r#"
fn unwritten(handler: &str) -> Error {
    Error::new(format!("{handler} is not written yet."))
}
"#;

pub struct Given {
    pub spec: Spec,
    text: String,
}

impl Given {
    pub fn load(file: &Path) -> Result<Self> {
        let spec =
            specsmith_spec::load(file).map_err(|why| Failure::diagnostics(&[why.to_string()]))?;
        Ok(Self { spec, text: fs::read_to_string(file).map_err(Failure::io("read", file))? })
    }

    /// The name of its binary, which is the project's unless another is given.
    pub fn name(&self) -> &str {
        self.spec.command.split_whitespace().next().unwrap_or_default()
    }

    /// The values of the templates' placeholders. The spec comes last, so that nothing in its text
    /// is mistaken for a placeholder.
    pub fn placeholders(&self) -> Vec<(&'static str, String)> {
        let methods = Manifest::new(&self.spec, "").methods;
        let handlers = methods.iter().filter(|method| !method.is_accessor());
        let handlers: Vec<_> = handlers.map(unwritten).collect();
        let (imports, helper) = match handlers.is_empty() {
            true => ("Result", ""),
            false => ("{Context, Error, Result}", UNWRITTEN),
        };
        let gap = if self.spec.upstreams.is_empty() || handlers.is_empty() { "" } else { "\n" };
        vec![
            ("server", self.spec.name.clone()),
            ("imports", imports.to_owned()),
            ("handlers", format!("{gap}{}", handlers.join("\n"))),
            ("unwritten", helper.to_owned()),
            ("spec", self.text.clone()),
        ]
    }

    /// The files that differ from those of the sample server.
    pub fn files(&self) -> [(&'static str, &'static str); 4] {
        let (main, tools) = match self.spec.settings.is_empty() {
            true => {
                (include_str!("template/main.rs.in"), include_str!("template/given/tools.rs.in"))
            }
            false if !self.spec.upstreams.is_empty() => (
                include_str!("template/given/main-with-settings.rs.in"),
                include_str!("template/given/tools-with-upstreams.rs.in"),
            ),
            false => (
                include_str!("template/given/main-with-settings.rs.in"),
                include_str!("template/given/tools-with-settings.rs.in"),
            ),
        };
        [
            ("spec/{{name}}.yaml", "{{spec}}"),
            ("src/main.rs", main),
            ("src/tools.rs", tools),
            ("tests/wire.rs", include_str!("template/given/wire.rs.in")),
        ]
    }
}

/// A stub that returns an error, so that an unwritten permission check refuses everyone. It is
/// formatted as rustfmt would format it.
fn unwritten(method: &Method) -> String {
    const WIDTH: usize = 100 - "    ".len();
    let signature = method.signature("api");
    let signature = signature
        .replace("\n    input:", "\n    _input:")
        .replace("\n    permission:", "\n    _permission:");
    let signature = signature
        .replace("&specsmith_mcp::Context", "&Context")
        .replace("specsmith_mcp::Result", "Result");
    let one_line = signature.replace("(\n    ", "(").replace(",\n    ", ", ").replace(",\n)", ")");
    let signature = if one_line.len() + " {".len() <= WIDTH { one_line } else { signature };
    let lines = format!(
        "{signature} {{\n    Err(unwritten({:?}))\n}}",
        method.name.trim_start_matches("r#")
    );
    lines.lines().map(|line| format!("    {line}\n")).collect()
}
