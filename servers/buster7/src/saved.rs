//! The connection that `b7 connect` and the board's settings save.

use buster7_core::api::SPEC;
use serde::{Deserialize, Serialize};
use specsmith_daemon::{Address, Client, Home, Record, Target};
use specsmith_mcp::Result;
use specsmith_mcp::http::Token;

use crate::forwarder::explain;

#[derive(Serialize, Deserialize)]
pub struct Saved {
    pub server: Address,
    token: Option<String>,
}

impl Record for Saved {
    const FILE: &str = "connection.json";
    const VERSION: u32 = 1;
}

impl Saved {
    /// Checks that the server accepts the token, and then saves both.
    pub async fn check_and_save(home: &Home, server: Address, token: Option<Token>) -> Result<()> {
        let text = token.as_ref().map(|token| token.expose().to_owned());
        let client = Client::new(&SPEC, Target::Remote { address: server.clone(), token });
        client.greet().await.map_err(|failure| explain(&failure, client.target()))?;
        Ok(Self { server, token: text }.save(home)?)
    }

    /// The saved token, if it was saved for this very server.
    pub fn token_for(home: &Home, server: &Address) -> Option<Token> {
        Self::load(home).ok()?.filter(|saved| saved.server == *server)?.token()
    }

    pub fn token(&self) -> Option<Token> {
        self.token.clone().map(Token::new)
    }
}
