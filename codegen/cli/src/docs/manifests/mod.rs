//! Files outside the docs that repeat a spec's facts: package manifests, and skills.

pub mod settings;
mod skill;
mod values;

use std::fs;
use std::path::{Component, Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;
use specsmith_spec::Spec;

use super::reference::Reference;
use super::sources::Sources;
use crate::failure::{Failure, Result};

const FORMAT: u32 = 1;

/// What `manifests.toml` lists.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifests {
    format: u32,
    #[serde(default)]
    manifest: Vec<Manifest>,
    #[serde(default)]
    skill: Vec<Skill>,
    #[serde(skip)]
    list: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    spec: String,
    files: Vec<PathBuf>,
    /// Maps each JSON Pointer to the template of the value to write there.
    set: IndexMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Skill {
    spec: String,
    file: PathBuf,
    #[serde(default)]
    other_names: Vec<String>,
}

impl Manifests {
    pub fn of(sources: &Sources) -> Result<Self> {
        let Some(list) = &sources.manifests else { return Ok(Self::default()) };
        let refuse = |why: String| Failure::new(format!("{}: {}", list.display(), why.trim_end()));
        let mut this: Self = toml::from_str(&read(list)?).map_err(|why| refuse(why.to_string()))?;
        if this.format != FORMAT {
            let why = format!("format {} is unknown; upgrade, or use {FORMAT}", this.format);
            return Err(refuse(why));
        }
        let manifests = this.manifest.iter_mut().flat_map(|manifest| &mut manifest.files);
        for file in manifests.chain(this.skill.iter_mut().map(|skill| &mut skill.file)) {
            if !file
                .components()
                .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
            {
                return Err(refuse(format!("{file:?} is outside the project; start from its top")));
            }
            *file = sources.root.join(&file);
        }
        Ok(Self { list: list.clone(), ..this })
    }

    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let manifests = self.manifest.iter().flat_map(|manifest| &manifest.files);
        manifests.chain(self.skill.iter().map(|skill| &skill.file)).cloned()
    }

    /// The new contents of each manifest that differs from its spec.
    pub fn edits(&self, specs: &[Spec]) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        let mut edited = IndexMap::<&Path, String>::new();
        for manifest in &self.manifest {
            let spec = &specs[self.position(&manifest.spec, specs)?];
            for (file, (pointer, template)) in
                manifest.files.iter().flat_map(|file| manifest.set.iter().map(move |to| (file, to)))
            {
                let text = edited.get(file.as_path()).cloned().map_or_else(|| read(file), Ok)?;
                let refuse = |why| {
                    let (list, file) = (self.list.display(), file.display());
                    Failure::new(format!("{list}: cannot set {pointer:?} in {file}: {why}"))
                };
                let value = values::expand(template, spec).map_err(refuse)?;
                if let Some(text) = values::set(file, &text, pointer, &value).map_err(refuse)? {
                    edited.insert(file, text);
                }
            }
        }
        Ok(edited.into_iter().map(|(file, text)| (file.into(), text.into_bytes())).collect())
    }

    /// `references` are those of `specs`, in the same order.
    pub fn skill_problems(&self, specs: &[Spec], references: &[Reference]) -> Result<Vec<String>> {
        let mut problems = Vec::new();
        for skill in &self.skill {
            let at = self.position(&skill.spec, specs)?;
            let named = skill::names(&read(&skill.file)?);
            let (file, list, server) = (skill.file.display(), self.list.display(), &skill.spec);
            problems.extend(skill::left_out(&named, &specs[at]).map(|tool| {
                format!("{file} never names {server}'s tool `{tool}`; say when to use it")
            }));
            let unknown = skill::unknown(&named, &references[at]);
            problems.extend(unknown.filter(|name| !skill.other_names.contains(name)).map(|name| {
                format!(
                    "{file} names `{name}`, which {server}'s spec lacks; \
                     correct it, or add it to `other_names` in {list}"
                )
            }));
        }
        Ok(problems)
    }

    fn position(&self, name: &str, specs: &[Spec]) -> Result<usize> {
        specs.iter().position(|spec| spec.name == name).ok_or_else(|| {
            let names: Vec<_> = specs.iter().map(|spec| spec.name.as_str()).collect();
            let (list, names) = (self.list.display(), names.join(", "));
            Failure::new(format!("{list}: no spec has the name {name:?}; use one of: {names}"))
        })
    }
}

fn read(file: &Path) -> Result<String> {
    fs::read_to_string(file).map_err(Failure::io("read", file))
}
