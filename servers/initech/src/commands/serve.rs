//! `initech serve`

use initech_core::StartMode;
use specsmith_mcp::{Result, Subset, log_to_stderr};
use specsmith_terminal::Theme;

use crate::host::Host;

pub fn run(start_mode: StartMode, subset: Subset) -> Result<()> {
    log_to_stderr();
    Host::claim(start_mode)?.run(Theme::default(), subset)
}
