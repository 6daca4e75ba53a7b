//! Which daemon to call: the flags, then the environment, then the saved one, then the local one.

use std::{env, io};

use buster7_core::api::ServerSource;
use clap::Args;
use specsmith_daemon::{Address, Home, Launcher, Record, Target};
use specsmith_mcp::http::Token;
use specsmith_mcp::{Error, Result};

use crate::saved::Saved;

const HOME: &str = "B7_HOME";
pub const SERVER: &str = "B7_SERVER";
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
            (None, None) => return self.saved_or_local(),
        };
        let token = self.token_to_send(&address)?;
        Ok((Target::Remote { address, token }, source))
    }

    /// The token that was given for a server, or else saved for it.
    pub fn token_to_send(&self, server: &Address) -> Result<Option<Token>> {
        Ok(self.token_for(Some(server))?.or_else(|| Saved::token_for(&home().ok()?, server)))
    }

    /// The token given for `server`, or for the daemon that `serve` runs if `server` is `None`.
    /// When `B7_SERVER` is set, `B7_TOKEN` belongs to that server and is sent to no other.
    pub fn token_for(&self, server: Option<&Address>) -> Result<Option<Token>> {
        let applies = server_in_environment().is_none_or(|its_server| {
            its_server.is_ok_and(|its_server| Some(&its_server) == server)
        });
        let text = self.token.clone().or_else(|| variable(TOKEN).filter(|_| applies));
        text.map(|text| parse_token(&text, &format!("--token and {TOKEN}"))).transpose()
    }

    /// The saved server, or else the local daemon. `B7_TOKEN` is not sent to the saved server,
    /// since it was not given for that one.
    fn saved_or_local(&self) -> Result<(Target, ServerSource)> {
        let home = home()?;
        let Some(saved) = Saved::load(&home)? else {
            return Ok((local(home), ServerSource::Local));
        };
        let given = self.token.as_ref().map(|text| parse_token(text, "--token")).transpose()?;
        let token = given.or_else(|| saved.token());
        Ok((Target::Remote { address: saved.server, token }, ServerSource::Saved))
    }
}

pub fn parse_token(text: &str, source: &str) -> Result<Token> {
    let text = text.trim_start_matches('\u{feff}').trim();
    if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::invalid_arguments(format!(
            "A token is one word of ASCII letters, digits and marks. Check {source}."
        )));
    }
    Ok(Token::new(text.to_owned()))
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

pub fn local(home: Home) -> Target {
    let launcher = Launcher::new(["serve"]).env(HOME, home.path()).env_remove(TOKEN);
    Target::Local { home, launcher: Some(launcher) }
}
