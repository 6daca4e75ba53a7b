//! `b7 connect`

use std::io::{self, Write};

use buster7_core::api::SPEC;
use clap::Args;
use specsmith_daemon::{Address, Client, Failure, Home, Record, Target};
use specsmith_mcp::{Error, Result};

use super::block_on;
use crate::connection::{Flags, SERVER, home, variable};
use crate::forwarder::explain;
use crate::reach;
use crate::saved::Saved;

#[derive(Args)]
pub struct Options {
    /// The server, as host:port or a URL. Without it, shows how to connect to this machine
    #[arg(value_name = "ADDR", conflicts_with = "server")]
    address: Option<Address>,
    /// Forget the saved server, and use the local daemon again
    #[arg(long, conflicts_with_all = ["address", "server"])]
    forget: bool,
}

pub fn run(flags: &Flags, options: Options) -> Result<()> {
    let home = home()?;
    let message = match options.address.or_else(|| flags.server.clone()) {
        _ if options.forget => forget(&home)?,
        Some(server) => block_on(save(flags, &home, server))??,
        None => block_on(describe(home))??,
    };
    let _ = writeln!(io::stdout(), "{message}");
    if variable(SERVER).is_some() {
        let _ = writeln!(io::stderr(), "{SERVER} is set here, and wins over a saved server.");
    }
    Ok(())
}

async fn save(flags: &Flags, home: &Home, server: Address) -> Result<String> {
    let saved = Saved::check_and_save(home, server.clone(), flags.token_to_send(&server)?).await;
    saved.map_err(|error| Error::with_code(error.code(), format!("{error} Nothing was saved.")))?;
    if server.is_exposed() {
        let warning = "The token and all you type travel unencrypted. Prefer HTTPS or a tunnel.";
        let _ = writeln!(io::stderr(), "{warning}");
    }
    Ok(format!("Connected to {server}. b7 uses it until you run `b7 connect --forget`."))
}

fn forget(home: &Home) -> Result<String> {
    let message =
        if Saved::forget(home)? { "Forgot the saved server." } else { "No server was saved." };
    Ok(message.to_owned())
}

async fn describe(home: Home) -> Result<String> {
    let saved = match Saved::load(&home)? {
        Some(saved) => format!("Saved server: {}. `b7 connect --forget` forgets it.", saved.server),
        None => "No server is saved. `b7 connect ADDR --token TOKEN` saves one.".to_owned(),
    };
    let token_file = home.token_path();
    let client = Client::new(&SPEC, Target::Local { home, launcher: None });
    let listening = match client.greet().await {
        Ok(greeting) => greeting.address,
        Err(Failure::NotRunning) => None,
        Err(failure) => return Err(explain(&failure, client.target())),
    };
    let Some(listening) = listening else {
        return Ok(format!(
            "{saved}\n\nThis machine's daemon is not running. Start it with `b7 serve`, then run \
             `b7 connect` to see how another machine connects to it."
        ));
    };
    Ok(format!(
        "{saved}\n\nThis machine's daemon listens on {listening}. On another machine, run:\n\n  \
         {}\n\nTOKEN is the one that `b7 serve` was given, or else the text of {}.",
        reach::remote_connect_command(listening.parse()?).await,
        token_file.display()
    ))
}
