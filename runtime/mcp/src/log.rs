//! Where a server's log goes.

use tracing::level_filters::LevelFilter;

use crate::secret::MaskedStderr;

/// Sends `tracing` output to stderr, at the level in `SPECSMITH_LOG` or else `info`. It does
/// nothing if the program has a subscriber already.
///
/// [`App`](crate::App) calls this before it starts a service, but not for your own commands.
///
/// ```
/// specsmith_mcp::log_to_stderr();
/// tracing::info!("ready");
/// ```
pub fn log_to_stderr() {
    let level = std::env::var("SPECSMITH_LOG").ok().and_then(|level| level.parse().ok());
    let logger = tracing_subscriber::fmt().with_writer(|| MaskedStderr).with_target(false);
    // Its report of a failed write would panic once stderr is closed, as it is after a hangup.
    let logger = logger.log_internal_errors(false);
    let _already_set = logger.with_max_level(level.unwrap_or(LevelFilter::INFO)).try_init();
}
