//! `initech serve`

use initech_core::Opening;
use specsmith_mcp::{Result, Subset, log_to_stderr};
use specsmith_terminal::Theme;

use crate::host::Host;

pub fn run(opening: Opening, subset: Subset) -> Result<()> {
    log_to_stderr();
    Host::claim(opening)?.run(Theme::default(), subset)
}
