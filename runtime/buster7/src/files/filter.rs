//! The `glob` and `contains` of `list_files`.

use std::path::Path;

use ignore::overrides::{Override, OverrideBuilder};
use specsmith_mcp::Result;

use crate::api::{ErrorCode, ListFilesInput};

pub struct Filter {
    glob: Override,
    /// In lower case.
    contains: Option<String>,
}

impl Filter {
    pub fn new(root: &Path, input: &ListFilesInput) -> Result<Self> {
        let glob = OverrideBuilder::new(root)
            .add(input.glob.as_deref().unwrap_or("*"))
            .and_then(|builder| builder.build())
            .map_err(|error| {
                ErrorCode::InvalidPattern
                    .error(format!("{error}. Write a glob such as src/**/*.rs."))
            })?;
        Ok(Self { glob, contains: input.contains.as_ref().map(|text| text.to_lowercase()) })
    }

    /// `path` is a file's, relative to the workspace.
    pub fn admits(&self, path: &Path) -> bool {
        let holds = |text: &String| path.to_string_lossy().to_lowercase().contains(text);
        !self.glob.matched(path, false).is_ignore() && self.contains.as_ref().is_none_or(holds)
    }
}
