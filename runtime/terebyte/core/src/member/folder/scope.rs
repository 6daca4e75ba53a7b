//! The part of a folder that one pass looks at.

use std::collections::{HashMap, HashSet};

use terebyte_rooms::RoomPath;

use super::mapping::folders_above;

/// Either everything, or a set of paths in the room and all that is below them.
#[derive(Default)]
pub struct Scope {
    is_everything: bool,
    paths: HashMap<String, RoomPath>,
    above: HashSet<String>,
}

impl Scope {
    pub fn everything() -> Self {
        Self { is_everything: true, ..Self::default() }
    }

    pub fn is_everything(&self) -> bool {
        self.is_everything
    }

    pub fn is_empty(&self) -> bool {
        !self.is_everything && self.paths.is_empty()
    }

    /// The paths that no other one covers, or `None` for everything.
    pub fn roots(&self) -> Option<Vec<&RoomPath>> {
        let is_top = |key: &str| !folders_above(key).any(|above| self.paths.contains_key(above));
        let roots = self.paths.iter().filter(|(key, _)| is_top(key)).map(|(_, path)| path);
        (!self.is_everything).then(|| roots.collect())
    }

    pub fn covers(&self, key: &str) -> bool {
        self.is_everything
            || self.paths.contains_key(key)
            || folders_above(key).any(|above| self.paths.contains_key(above))
    }

    /// Whether a walk must enter this folder to reach something that is covered.
    pub fn leads_into(&self, key: &str) -> bool {
        self.above.contains(key)
    }
}

impl Extend<RoomPath> for Scope {
    fn extend<I: IntoIterator<Item = RoomPath>>(&mut self, paths: I) {
        for path in paths {
            let key = path.key();
            for folder in folders_above(&key) {
                if !self.above.insert(folder.to_owned()) {
                    break;
                }
            }
            self.paths.insert(key, path);
        }
    }
}

impl FromIterator<RoomPath> for Scope {
    fn from_iter<I: IntoIterator<Item = RoomPath>>(paths: I) -> Self {
        let mut scope = Self::default();
        scope.extend(paths);
        scope
    }
}
