//! Where the docs come from, and where they go.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use specsmith_spec::{Spec, Strictness};
use specsmith_transcript::{Snapshot, read_snapshots};

use super::Arguments;
use crate::check::load_all;
use crate::failure::{Failure, Result};

pub struct Sources {
    pub specs: Vec<PathBuf>,
    pub snapshots: Vec<PathBuf>,
    pub pages: Option<PathBuf>,
    /// The folder that gets `reference/`, as Markdown, besides the site's own copy.
    pub reference: Option<PathBuf>,
    pub manifests: Option<PathBuf>,
    /// The folder that the paths in `manifests` are relative to.
    pub root: PathBuf,
    pub site: PathBuf,
}

impl Sources {
    pub fn find(arguments: &Arguments) -> Result<Self> {
        let Arguments { specs, out, pages, snapshots, manifests, .. } = arguments;
        let (false, Some(out)) = (specs.is_empty(), out) else {
            return Self::of_project(out.clone());
        };
        for folder in pages.iter().chain(snapshots) {
            fs::read_dir(folder).map_err(Failure::io("read the folder", folder))?;
        }
        Ok(Self {
            specs: specs.clone(),
            snapshots: snapshots.clone(),
            pages: pages.clone(),
            reference: None,
            manifests: manifests.clone(),
            root: PathBuf::new(),
            site: out.clone(),
        })
    }

    fn of_project(out: Option<PathBuf>) -> Result<Self> {
        let here = env::current_dir().map_err(Failure::io("find", Path::new(".")))?;
        for (depth, _) in here.ancestors().enumerate() {
            let root = PathBuf::from("../".repeat(depth));
            let mut specs = entries(&root.join("spec"))?;
            specs.retain(|file| has_extension(file, "yaml") || has_extension(file, "yml"));
            if specs.is_empty() {
                continue;
            }
            let mut suites = entries(&root.join("tests"))?;
            suites.retain(|suite| suite.is_dir());
            suites.push(root.join("tests"));
            return Ok(Self {
                specs,
                snapshots: suites.iter().map(|suite| suite.join("snapshots")).collect(),
                pages: Some(root.join("spec/docs")),
                reference: Some(root.join("spec/docs")),
                manifests: Some(root.join("spec/manifests.toml")).filter(|list| list.exists()),
                site: out.unwrap_or_else(|| root.join("target/site")),
                root,
            });
        }
        Err(Failure::new(
            "found no spec/*.yaml here or above; name a spec: specsmith docs SPEC --out DIR",
        ))
    }

    pub fn load_specs(&self) -> Result<Vec<Spec>> {
        let specs = load_all(&self.specs, Strictness::Lenient)?;
        let mut files = HashMap::new();
        for (spec, file) in specs.iter().zip(&self.specs) {
            if let Some(first) = files.insert(spec.name.to_lowercase(), file) {
                let (first, second) = (first.display(), file.display());
                return Err(Failure::new(format!(
                    "{first} and {second} both have the name `{}`; rename one",
                    spec.name
                )));
            }
        }
        Ok(specs)
    }

    pub fn load_snapshots(&self) -> Result<Vec<Snapshot>> {
        let mut snapshots = Vec::new();
        for folder in &self.snapshots {
            snapshots.extend(read_snapshots(folder).map_err(Failure::new)?);
        }
        Ok(snapshots)
    }
}

/// A folder's entries, sorted and without hidden ones. A missing folder has none.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let mut paths: Vec<_> = fs::read_dir(folder)
        .and_then(|list| list.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>())
        .map_err(Failure::io("read", folder))?;
    paths.retain(|path| !file_name(path).starts_with('.'));
    paths.sort();
    Ok(paths)
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
