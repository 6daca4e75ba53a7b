//! Which daemon to call: the flags, then the environment, then the local one.

use std::{env, io};

use buster7_core::api::ServerSource;
use clap::Args;
use specsmith_daemon::{Address, Home, Launcher, Target};
use specsmith_mcp::http::Token;
use specsmith_mcp::{Error, Result};

const HOME: &str = "B7_HOME";
const SERVER: &str = "B7_SERVER";
const TOKEN: &str = "B7_TOKEN";

#[derive(Args)]
pub struct Flags {
    /// Use the daemon at host:port or a URL instead of the local one [env: B7_SERVER]
    #[arg(long, global = true, value_name = "ADDR", help_heading = "Connection")]
    pub server: Option<Address>,
    /// That daemon's token; for `serve`, the token to require [env: B7_TOKEN]
    #[arg(long, global = true, help_heading = "Connection")]
    token: Option<String>,
}

impl Flags {
    pub fn resolve(&self) -> Result<(Target, ServerSource)> {
        let (address, source) = match (self.server.clone(), server_in_environment()) {
            (Some(address), _) => (address, ServerSource::Flag),
            (None, Some(address)) => (address?, ServerSource::Environment),
            (None, None) => return Ok((local(home()?), ServerSource::Local)),
        };
        let token = self.token_for(Some(&address))?;
        Ok((Target::Remote { address, token }, source))
    }

    /// The token given for a server, or with `None` for the daemon that `serve` runs. Beside
    /// `B7_SERVER`, `B7_TOKEN` belongs to that server and goes to no other.
    pub fn token_for(&self, server: Option<&Address>) -> Result<Option<Token>> {
        let applies = server_in_environment().is_none_or(|its_server| {
            its_server.is_ok_and(|its_server| Some(&its_server) == server)
        });
        let Some(text) = self.token.clone().or_else(|| variable(TOKEN).filter(|_| applies)) else {
            return Ok(None);
        };
        let text = text.trim();
        if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::new(format!(
                "A token is one word of ASCII letters, digits and marks. Check --token and {TOKEN}."
            )));
        }
        Ok(Some(Token::new(text.to_owned())))
    }
}

pub fn home() -> io::Result<Home> {
    Home::from_env(HOME, ".buster7")
}

/// A variable that is set and not blank.
pub fn variable(name: &str) -> Option<String> {
    let value = env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

fn server_in_environment() -> Option<Result<Address>> {
    let refuse = |why| Error::new(format!("{SERVER} is not valid: {why}."));
    variable(SERVER).map(|text| text.parse().map_err(refuse))
}

fn local(home: Home) -> Target {
    let launcher = Launcher::new(["serve"]).env(HOME, home.path()).env_remove(TOKEN);
    Target::Local { home, launcher: Some(launcher) }
}
