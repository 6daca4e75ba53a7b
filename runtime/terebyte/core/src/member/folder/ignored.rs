//! Decides which files stay out of a room unless the member names them: secrets, system and editor
//! junk, and whatever ignore files list.

#[cfg(test)]
mod properties;

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs, io};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use terebyte_rooms::{MAX_FILE_BYTES, PathError};

use super::disk::TRASH;
use super::draft::DRAFT_PREFIX;
use crate::text::{self, composed};

const GIT_RULES: &str = ".gitignore";
const OWN_RULES: &str = ".terebyteignore";
/// A larger `.key` file is a Keynote presentation.
const MAX_KEY_BYTES: u64 = 64 << 10;

// These lists are in lower case. A pattern has at most one `*`.
#[rustfmt::skip]
const SECRETS: &[&str] = &[
    ".env", ".env.*", "*.env", ".envrc", ".dev.vars", ".netrc", ".npmrc", ".pypirc", ".pgpass",
    ".git-credentials", ".htpasswd", ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker",
    ".terebyte", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.p8", "*.p12", "*.pfx",
    "*.ppk", "*.jks", "*.keystore", "*.kdbx", "*.tfstate", "*.tfstate.backup", "credentials.json",
    ".credentials.json", "client_secret*.json",
];
const NOT_SECRETS: &[&str] = &[".env.example", ".env.sample", ".env.template", "id_*.pub"];
const TOOLING: &[&str] = &[".git", ".hg", ".svn", ".jj", "node_modules", "__pycache__", ".venv"];
#[rustfmt::skip]
const LITTER: &[&str] = &[
    ".ds_store", "._*", "icon\r", ".localized", "__macosx", ".spotlight-v100", ".fseventsd",
    ".trashes", ".temporaryitems", ".documentrevisions-v100", "thumbs.db", "ehthumbs.db",
    "desktop.ini", "$recycle.bin", "system volume information", ".directory", ".trash", ".trash-*",
    "lost+found", ".nfs0*", ".fuse_hidden*", "~$*", ".~lock.*", "~*.tmp", "*~", ".*.swp", ".*.swo",
    ".*.swx", ".#*", "#*#", ".goutputstream-*", "*.crdownload", "*.crswap",
];

/// Why a file or a folder is left out. The most important come first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Unreadable(String),
    TooLarge,
    Name(String),
    /// Another file's name differs only in case or in how its accents are composed.
    Twin(String),
    /// The path conflicts with a file or a folder in the room.
    Taken(String),
    Secret,
    Listed(&'static str),
    Tooling,
    Link,
    Special,
    Own,
    Junk,
}

/// Reads the ignore file at a relative path, if there is one.
type ReadRules<'a> = Box<dyn Fn(&str) -> io::Result<Option<Vec<u8>>> + Send + 'a>;

/// Decides whether relative paths are left out. The paths need not exist. Each folder's ignore
/// files are read once.
pub struct Filter<'a> {
    read: ReadRules<'a>,
    /// The root's path from the top of the enclosing git repository, with a trailing slash.
    /// `inherited` has the rules of the folders along that path.
    base: String,
    inherited: Rules,
    /// Whether the member picked each top-level name, in which case no rule applies to those names.
    is_top_named: bool,
    folders: HashMap<String, Result<Rules, (String, Reason)>>,
}

/// The ignore files that apply in a folder, the outermost first.
#[derive(Clone, Default)]
pub struct Rules(Vec<Arc<RulesFile>>);

struct RulesFile {
    name: &'static str,
    /// The length in bytes of the path prefix that leads to this ignore file's folder.
    depth: usize,
    patterns: Gitignore,
}

impl<'a> Filter<'a> {
    pub fn on_disk(root: &'a Path) -> Self {
        let (base, inherited) = repository_rules(root).unwrap_or_default();
        let read = Box::new(|relative: &str| read_file(&root.join(relative)));
        Self { read, base, inherited, is_top_named: false, folders: HashMap::new() }
    }

    /// For files that the member picked or dropped. `files` has the text of their ignore files.
    pub fn of_picked(files: HashMap<&'a str, &'a str>) -> Self {
        let read = Box::new(move |path: &str| Ok(files.get(path).map(|text| (*text).into())));
        let (base, inherited, folders) = Default::default();
        Self { read, base, inherited, is_top_named: true, folders }
    }

    /// If a file is left out, returns the reason with its path, or with the path of the excluded
    /// folder that contains it.
    pub fn check(&mut self, relative: &str, size: u64) -> Option<(String, Reason)> {
        match self.rules_in(parent(relative)) {
            Ok(rules) => Some((relative.to_owned(), self.judge(&rules, relative, Some(size))?)),
            Err(left_out) => Some(left_out),
        }
    }

    /// The rules that apply in a folder, or why the folder is left out.
    pub fn rules_in(&mut self, folder: &str) -> Result<Rules, (String, Reason)> {
        if let Some(known) = self.folders.get(folder) {
            return known.clone();
        }
        let found = self.find_rules(folder);
        self.folders.insert(folder.to_owned(), found.clone());
        found
    }

    /// Why one name is left out by the rules of its folder, if it is. `size` is `None` for a
    /// folder.
    pub fn judge(&self, rules: &Rules, relative: &str, size: Option<u64>) -> Option<Reason> {
        let name = relative.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
        if name == TRASH || name.starts_with(DRAFT_PREFIX) {
            return Some(Reason::Own);
        }
        if self.is_top_named && !relative.contains('/') {
            return None;
        }
        let path = match rules.0.is_empty() {
            true => String::new(),
            false => format!("{}{}", self.base, composed(relative)),
        };
        let lists = |file| rules.lists(file, &path, size.is_none());
        match lists(OWN_RULES) {
            Some(is_listed) => is_listed.then_some(Reason::Listed(OWN_RULES)),
            None => by_default(&name, size)
                .or_else(|| lists(GIT_RULES)?.then_some(Reason::Listed(GIT_RULES))),
        }
    }

    fn find_rules(&mut self, folder: &str) -> Result<Rules, (String, Reason)> {
        let (mut rules, prefix) = match folder {
            "" => (self.inherited.clone(), String::new()),
            _ => (self.rules_in(parent(folder))?, format!("{folder}/")),
        };
        if let Some(reason) = self.judge(&rules, folder, None).filter(|_| !folder.is_empty()) {
            return Err((folder.to_owned(), reason));
        }
        // If a folder's ignore files cannot be read, any of its files might be secret, so the whole
        // folder is left out.
        let depth = self.base.len() + composed(&prefix).len();
        let added = rules.add_folder(depth, |name| (self.read)(&format!("{prefix}{name}")));
        added.map_err(|why| (folder.to_owned(), Reason::Unreadable(why.to_string())))?;
        Ok(rules)
    }
}

impl Rules {
    fn add_folder(
        &mut self,
        depth: usize,
        read: impl Fn(&str) -> io::Result<Option<Vec<u8>>>,
    ) -> io::Result<()> {
        let files =
            [(".git/info/exclude", GIT_RULES), (GIT_RULES, GIT_RULES), (OWN_RULES, OWN_RULES)];
        for (file, name) in files {
            let Some(bytes) = read(file)? else { continue };
            let text = text::decode(&bytes)
                .map_or_else(|_| String::from_utf8_lossy(&bytes), |read| Cow::Owned(read.text));
            let mut builder = GitignoreBuilder::new(".");
            builder.case_insensitive(cfg!(target_os = "macos")).map_err(io::Error::other)?;
            for line in composed(&text).lines() {
                let _git_skips_a_bad_pattern_too = builder.add_line(None, line);
            }
            let patterns = builder.build().map_err(io::Error::other)?;
            self.0.push(Arc::new(RulesFile { name, depth, patterns }));
        }
        Ok(())
    }

    /// Whether the nearest file called `name` that mentions `path` excludes or includes it.
    fn lists(&self, name: &str, path: &str, is_folder: bool) -> Option<bool> {
        self.0.iter().rev().filter(|file| file.name == name).find_map(|file| {
            let found = file.patterns.matched(path.get(file.depth..)?, is_folder);
            (!found.is_none()).then(|| found.is_ignore())
        })
    }
}

pub fn is_rules_file(relative: &Path) -> bool {
    relative.file_name().is_some_and(|name| name == GIT_RULES || name == OWN_RULES)
}

fn by_default(name: &str, size: Option<u64>) -> Option<Reason> {
    let is_in = |patterns: &[&str]| patterns.iter().any(|pattern| matches(pattern, name));
    let is_key = name.ends_with(".key") && size.is_some_and(|size| size <= MAX_KEY_BYTES);
    if is_in(LITTER) {
        Some(Reason::Junk)
    } else if is_key || is_in(SECRETS) && !is_in(NOT_SECRETS) {
        Some(Reason::Secret)
    } else {
        is_in(TOOLING).then_some(Reason::Tooling)
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    // Every file is tested against every pattern, so first compare the first and last bytes, which
    // rules out most patterns.
    let (wanted, given) = (pattern.as_bytes(), name.as_bytes());
    let may_match = |wanted: Option<&u8>, given| wanted == given || wanted == Some(&b'*');
    may_match(wanted.first(), given.first())
        && may_match(wanted.last(), given.last())
        && match pattern.split_once('*') {
            Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
            None => pattern == name,
        }
}

/// The rules of the folders between the top of a git repository and `root`. There are none if
/// they exclude `root` itself, since the member named it.
fn repository_rules(root: &Path) -> Option<(String, Rules)> {
    let top = root.ancestors().find(|folder| folder.join(".git").exists())?;
    let (mut base, mut rules, mut folder) = (String::new(), Rules::default(), top.to_owned());
    for name in root.strip_prefix(top).ok()? {
        rules.add_folder(base.len(), |file| read_file(&folder.join(file))).ok()?;
        base += &composed(name.to_str()?);
        if rules.lists(OWN_RULES, &base, true).or(rules.lists(GIT_RULES, &base, true)) == Some(true)
        {
            return None;
        }
        base.push('/');
        folder.push(name);
    }
    Some((base, rules))
}

fn read_file(path: &Path) -> io::Result<Option<Vec<u8>>> {
    path.is_file().then(|| fs::read(path)).transpose()
}

fn parent(relative: &str) -> &str {
    relative.rsplit_once('/').map_or("", |(parent, _)| parent)
}

impl Reason {
    /// Whether the member would expect such a file to be transferred, so that leaving it out counts
    /// as a failure.
    pub fn is_fault(&self) -> bool {
        matches!(self, Self::Unreadable(_) | Self::TooLarge)
    }
}

impl From<PathError> for Reason {
    fn from(error: PathError) -> Self {
        Self::Name(match error {
            PathError::Character(letter) => format!("holds U+{:04X}", u32::from(letter)),
            PathError::TooLong => "is too long or too deep".to_owned(),
            PathError::Empty | PathError::Parent => "is not a file's".to_owned(),
        })
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreadable(why) => write!(out, "it or its ignore file cannot be read: {why}"),
            Self::TooLarge => write!(out, "it is over {} GiB; split it", MAX_FILE_BYTES >> 30),
            Self::Name(fault) => write!(out, "its name {fault}; rename it"),
            Self::Twin(other) => write!(out, "a room cannot tell its name from {other}"),
            Self::Taken(refusal) => write!(out, "{refusal}; rename one"),
            Self::Secret => out.write_str("it may hold secrets"),
            Self::Listed(file) => write!(out, "listed in {file}"),
            Self::Tooling => out.write_str("version control or installed packages"),
            Self::Link => out.write_str("a link, which may lead out of the folder"),
            Self::Special => out.write_str("not a regular file"),
            Self::Own => out.write_str("terebyte's own"),
            Self::Junk => out.write_str("made by the system or an editor"),
        }
    }
}
