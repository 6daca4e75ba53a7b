//! `b7 open`

use std::io::{self, Write};

use buster7_core::api::SPEC;
use clap::Args;
use specsmith_daemon::{Client, Target};
use specsmith_mcp::Result;
use specsmith_pages::{CODE_LIFETIME, Invitation, open_in_browser};

use super::block_on;
use crate::connection::Flags;
use crate::forwarder::explain;
use crate::reach;

#[derive(Args)]
pub struct Options {
    /// Only print the link
    #[arg(long)]
    no_browser: bool,
}

pub fn run(flags: &Flags, options: &Options) -> Result<()> {
    let client = Client::new(&SPEC, flags.resolve()?.0);
    block_on(async {
        let _ = writeln!(io::stdout(), "{}", new_link(&client).await?);
        // The browser gets a link of its own, so that the printed one still works.
        let is_open = !options.no_browser && open_in_browser(&new_link(&client).await?);
        let lead = if is_open { "Opening the board. Or use" } else { "Open" };
        let minutes = CODE_LIFETIME.as_secs() / 60;
        let _ =
            writeln!(io::stderr(), "{lead} this link, which works once within {minutes} minutes.");
        Ok(())
    })?
}

async fn new_link(client: &Client) -> Result<String> {
    let explain = |failure| explain(&failure, client.target());
    let invitation: Invitation = client.post(Invitation::PATH).await.map_err(explain)?;
    let board = match client.target() {
        Target::Remote { address, .. } => address.url(),
        Target::Local { .. } => format!("http://{}/", reach::local_address(client).await?),
    };
    Ok(invitation.link(&board))
}
