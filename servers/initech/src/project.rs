//! A project's folder, and the daemon that runs its fleet.

use std::path::{Path, PathBuf};
use std::{env, io};

use initech_core::config::{self, Config, FILE_NAME};
use initech_core::{StartMode, variables};
use serde::{Deserialize, Serialize};
use specsmith_daemon::{Home, Instance, Launcher, Record, Restart};
use specsmith_mcp::{Error, Result, Subset};
use specsmith_terminal::{Keepers, Theme};

const CANNOT_RELOAD: &str = "This fleet was started by a version of initech that cannot hand \
                                 its agents over. Run `initech down`, then start it again.";

#[derive(Clone)]
pub struct Project {
    pub config_path: PathBuf,
    pub home: Home,
}

/// A record that exists from a fleet's start until it is stopped. A daemon that takes over reads it
/// to keep the same MCP token, so that clients keep working, and to offer no more tools than
/// before.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunningFleet {
    pub environment_token: Option<String>,
    pub generated_token: Option<String>,
    pub read_only: bool,
    pub groups: Vec<String>,
}

impl Record for RunningFleet {
    const FILE: &str = "fleet.json";
    const VERSION: u32 = 1;
}

impl RunningFleet {
    pub fn subset(&self) -> Subset {
        let mut subset = Subset::default();
        (subset.read_only, subset.groups) = (self.read_only, self.groups.clone());
        subset
    }

    pub fn exists(project: &Project) -> bool {
        project.home.path().join(Self::FILE).exists()
    }
}

impl Project {
    /// The project of the current folder. The config is not parsed, since a mistake in it must not
    /// lock anyone out of a running fleet.
    pub fn here() -> Result<Self> {
        Self::at(config::locate(&env::current_dir()?)?)
    }

    /// The project whose fleet listens on `socket`, if that can be told.
    pub fn of_socket(socket: &Path) -> Option<Self> {
        let named = env::var_os(variables::PROJECT).map(PathBuf::from);
        let folders = named.into_iter().chain(socket.ancestors().nth(2).map(Path::to_owned));
        let mut projects = folders.filter_map(|folder| Self::at(folder.join(FILE_NAME)).ok());
        projects.find(|project| project.home.socket_path() == socket)
    }

    fn at(config_path: PathBuf) -> Result<Self> {
        Ok(Self { home: Home::new(config::state_folder(&config_path))?, config_path })
    }

    pub fn config(&self) -> Result<Config> {
        // Otherwise the search would continue upwards, and could find another project's file.
        if !self.config_path.exists() {
            return Err(Error::new(format!(
                "{} is missing. Put it back.",
                self.config_path.display()
            )));
        }
        Config::find(self.folder())
    }

    pub fn keepers(&self) -> Keepers {
        initech_core::keepers(self.home.path())
    }

    pub fn has_daemon(&self) -> io::Result<bool> {
        Instance::is_running(&self.home)
    }

    /// Whether a daemon runs, or any agent that has outlived one.
    pub fn is_up(&self) -> io::Result<bool> {
        Ok(self.has_daemon()? || self.keepers().count() > 0)
    }

    /// Returns once a daemon listens, and starts one in the background if there is none.
    pub async fn ensure_daemon(&self, start_mode: StartMode, theme: Option<Theme>) -> Result<()> {
        if !self.has_daemon()? {
            // Parse the config in this process, so that the user sees its errors in full.
            self.config()?;
        }
        let flag = match start_mode {
            StartMode::Resume => None,
            StartMode::Fresh => Some("--fresh".into()),
            StartMode::TakeOver => Some("--take-over".into()),
        };
        let theme = theme.map(|theme| format!("--theme={}", serde_json::json!(theme)).into());
        let arguments = flag.into_iter().chain(["daemon".into(), self.folder().to_owned()]);
        let launcher = Launcher::new(arguments.chain(theme));
        launcher.ensure_running(&self.home).await.map_err(|error| {
            // The launcher's error quotes the daemon's log. If the log holds an error message, show
            // only that.
            let text = error.to_string();
            Error::new(text.split_once(" says: error: ").map_or(&*text, |(_, refusal)| refusal))
        })
    }

    /// Makes the daemon run this program and read the config again. The agents keep running.
    pub async fn reload(&self) -> Result<()> {
        self.config()?;
        match specsmith_daemon::restart(&self.home).await {
            Ok(Restart::Done(_)) => Ok(()),
            Ok(Restart::NotRunning) => self.ensure_daemon(StartMode::TakeOver, None).await,
            Ok(Restart::Refused(old)) if old.protocol == 0 => Err(Error::new(CANNOT_RELOAD)),
            Ok(Restart::Refused(_)) => {
                Err(Error::new("The fleet is stopping or reloading already. Try again."))
            }
            Err(error) => Err(Error::new(format!(
                "{error} The agents still run, and the next command tries to start a daemon for them."
            ))),
        }
    }

    pub fn already_runs(&self) -> Error {
        Error::new(format!(
            "initech already runs for {}. See it with `initech` or `initech status`, or quit it \
             with `initech down`.",
            self.config_path.display()
        ))
    }

    fn folder(&self) -> &Path {
        self.config_path.parent().unwrap_or(&self.config_path)
    }
}
