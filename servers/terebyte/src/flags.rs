//! The flags that every command takes.

use clap::Args;
use specsmith_daemon::Home;
use specsmith_mcp::Result;
use terebyte_core::Settings;

pub const HOME_VARIABLE: &str = "TEREBYTE_HOME";

#[derive(Args, Clone, Debug)]
pub struct Flags {
    /// A relay's URL, or several for one store, with commas between [env: TEREBYTE_RELAY]
    #[arg(long, global = true, value_name = "URL", display_order = 1000)]
    pub relay: Option<String>,
    /// Which of this home's agents to act as
    #[arg(long, global = true, env = "TEREBYTE_AGENT", value_name = "NAME", display_order = 1001)]
    pub agent: Option<String>,
}

impl Flags {
    pub fn settings(&self) -> Result<Settings> {
        let variable = |name| std::env::var(name).ok().filter(|text| !text.trim().is_empty());
        let urls = |list: String| {
            list.split([',', ' ']).filter(|url| !url.is_empty()).map(str::to_owned).collect()
        };
        Ok(Settings {
            home: home()?,
            relay: self.relay.clone().or_else(|| variable("TEREBYTE_RELAY")).map(urls),
            relay_token: variable("TEREBYTE_RELAY_TOKEN"),
        })
    }
}

pub fn home() -> Result<Home> {
    Ok(Home::from_env(HOME_VARIABLE, ".terebyte")?)
}
