//! Small versioned files in a home.

use std::io;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Home;
use crate::home::{REPAIR_ADVICE, cannot};

/// A struct that is stored as one owner-only JSON file, with a `version` beside its fields.
pub trait Record: Serialize + DeserializeOwned {
    const FILE: &str;
    const VERSION: u32;

    /// `None` if the file is missing.
    fn load(home: &Home) -> io::Result<Option<Self>> {
        let Some(text) = home.read_secret(Self::FILE)? else { return Ok(None) };
        let refuse = |why| cannot("use", &home.path().join(Self::FILE))(io::Error::other(why));
        // Serde's error message could quote a secret.
        let damaged = |error: serde_json::Error| {
            refuse(format!("it is damaged at line {}; {REPAIR_ADVICE}", error.line()))
        };
        let Version { version } = serde_json::from_str(&text).map_err(damaged)?;
        if version > Self::VERSION {
            return Err(refuse(format!(
                "a newer program wrote it (format {version}); upgrade this one"
            )));
        }
        serde_json::from_str(&text).map(Some).map_err(damaged)
    }

    fn save(&self, home: &Home) -> io::Result<()> {
        let stored = Stored { version: Self::VERSION, record: self };
        home.write_secret(Self::FILE, (serde_json::to_string_pretty(&stored)? + "\n").as_bytes())
    }

    /// Deletes the file, and says whether there was one.
    fn forget(home: &Home) -> io::Result<bool> {
        let path = home.path().join(Self::FILE);
        match std::fs::remove_file(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            removed => removed.map(|()| true).map_err(cannot("delete", &path)),
        }
    }
}

#[derive(Deserialize)]
struct Version {
    version: u32,
}

#[derive(Serialize)]
struct Stored<'a, R> {
    version: u32,
    #[serde(flatten)]
    record: &'a R,
}
