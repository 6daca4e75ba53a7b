//! Generates every output from the sources, in one pass.

use std::io::{self, Write};
use std::path::Path;

use super::manifests::Manifests;
use super::manual::Manual;
use super::output::{self, Changes, Output};
use super::pictures;
use super::reference::Reference;
use super::site::Site;
use super::sources::Sources;
use crate::failure::{Failure, Result};

pub struct Build {
    pub site: Site,
    changes: Changes,
    /// A sentence about each problem that a person has to fix.
    problems: Vec<String>,
}

impl Build {
    /// Writes nothing. Without `with_site`, the site's folder is left out of the comparison.
    pub fn new(sources: &Sources, with_site: bool) -> Result<Self> {
        let (specs, snapshots) = (sources.load_specs()?, sources.load_snapshots()?);
        let manual = sources.pages.as_deref().map(Manual::read).transpose()?.unwrap_or_default();
        let references: Vec<_> =
            specs.iter().map(|spec| Reference::new(spec, &snapshots)).collect();
        let site = Site::build(&manual, &references)?;

        let mut outputs = Vec::new();
        outputs.extend(sources.reference.iter().map(|to| Output::reference(to, &references)));
        if with_site {
            let mut files = site.files.clone();
            if sources.pages.as_deref().is_some_and(|pages| is_same_folder(pages, &sources.site)) {
                manual.all_pages().for_each(|page| _ = files.remove(&page.path));
            } else if !manual.images.is_empty() {
                files.insert(pictures::LIST.into(), pictures::list(&manual.images));
            }
            outputs.push(Output::site(&sources.site, files));
        }
        let mut changes = output::compare(outputs)?;
        let manifests = Manifests::of(sources)?;
        changes.write.extend(manifests.edits(&specs)?);
        let mut problems = site.broken_links.clone();
        problems.extend(references.iter().flat_map(|one| one.stale_examples.clone()));
        problems.extend(manifests.skill_problems(&specs, &references)?);
        Ok(Self { site, changes, problems })
    }

    pub fn write(self) -> Result<Site> {
        self.changes.apply()?;
        for fault in &self.problems {
            let _ = writeln!(io::stderr(), "warning: {fault}");
        }
        Ok(self.site)
    }

    /// `command` is the one that would write the changes.
    pub fn check(&self, command: &str) -> Result {
        let mut errors: Vec<_> =
            self.problems.iter().map(|text| format!("error: {text}")).collect();
        let stale = self.changes.describe().join("\n  ");
        if !stale.is_empty() {
            errors.push(format!("error: generated files are stale; run `{command}`\n  {stale}"));
        }
        if errors.is_empty() { Ok(()) } else { Err(Failure::diagnostics(&errors)) }
    }
}

fn is_same_folder(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}
