//! Reads an agent's latest output, and adds a note if part of its answer may be missing.

use super::Agent;
use crate::config::AgentType;
use crate::excerpt::{self, counted};

const FULL_SCREEN_NOTE: &str = "[Only the screen is shown: this agent is on the alternate screen, \
                                which keeps no earlier lines.]";

impl Agent {
    pub(crate) fn last_text(&self, count: u64, budget: usize) -> String {
        let Some(terminal) = self.terminal() else {
            return self.problem().map(|problem| format!("[{problem}]")).unwrap_or_default();
        };
        let is_generic = self.role.agent_type == AgentType::Generic;
        let is_full_screen = self.is_coding_agent() && terminal.state().full_screen;
        let (lines, earlier_bytes) = terminal.last_lines_within(count as usize, budget);
        let text = excerpt::tail(&lines, earlier_bytes, budget);
        let oldest = *terminal.line_range().start();
        match lines.first().map_or(0, |first| first.number.saturating_sub(oldest)) {
            _ if is_full_screen => format!("{FULL_SCREEN_NOTE}\n{text}"),
            earlier @ 1.. if !is_generic && !text.starts_with(excerpt::CUT_NOTE) => {
                let earlier = counted(earlier, "earlier line");
                format!("[Not shown: {earlier}. Raise `lines` to read further back.]\n{text}")
            }
            _ => text,
        }
    }
}
