//! The confirmation prompt before `purge`, `prune` and `destroy`.

use std::io::{self, IsTerminal, Write};

use specsmith_mcp::cli::{self, Invocation, block_on};
use specsmith_mcp::{Context, Error, Result, Value, call};
use terebyte_core::member::Member;

/// On a terminal, shows a dry run and asks. Elsewhere the tool itself refuses without `--yes`.
pub fn ask_first(member: &Member, invocation: &mut Invocation, context: &Context) -> Result<()> {
    let (tool, arguments) = (invocation.tool, &mut invocation.arguments);
    let erases = matches!(tool.name, "purge" | "prune" | "destroy");
    let is_decided = arguments["yes"] == true || arguments["dry_run"] == true;
    if !erases || is_decided || !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Ok(());
    }
    let mut dry_run = arguments.clone();
    dry_run["dry_run"] = true.into();
    let reply = block_on(call(member, tool, dry_run, context))?;
    let plan: Value = serde_json::from_str(&reply.text).unwrap_or_default();
    // If the dry run fails or finds nothing to erase, skip the prompt and let the real call report
    // it.
    let has_work = tool.name == "destroy" || plan["versions"] != 0;
    let Some(question) = plan["message"].as_str().filter(|_| has_work) else { return Ok(()) };
    write!(io::stderr(), "{}\nType yes to go ahead: ", cli::escape(question))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    if !answer.trim().eq_ignore_ascii_case("yes") {
        return Err(Error::new("Nothing was erased."));
    }
    arguments["yes"] = true.into();
    arguments["as_of"] = plan["position"].clone();
    Ok(())
}
