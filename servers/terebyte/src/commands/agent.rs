//! The service behind `terebyte mcp` and the agent's generated commands.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use shlex::try_quote;
use specsmith_mcp::cli::{self, Invocation};
use specsmith_mcp::{Context, Result, Start, Via, call};
use terebyte_core::Settings;
use terebyte_core::agent::{Agent, PipedRead};

use crate::flags::Flags;
use crate::shell_words::program_in_home;

pub fn start(Start { flags, .. }: &Start<Flags>) -> Result<Agent> {
    let settings = flags.settings()?;
    let pairing = pairing_command(&settings, flags.agent.as_deref())?;
    Ok(Agent::for_server(settings, flags.agent.clone(), pairing))
}

/// Runs a tool from the command line. When `files_read` writes to a pipe, stdout gets the whole
/// file and nothing else, and the board's news goes to stderr.
pub fn run_tool(mut invocation: Invocation, Start { flags, .. }: Start<Flags>) -> Result<ExitCode> {
    specsmith_mcp::log_to_stderr();
    let agent = Agent::for_command(flags.settings()?, flags.agent.clone());
    let context = Context::new(Via::Cli);
    if invocation.tool.name == "files_read" && !invocation.is_exact() && !io::stdout().is_terminal()
    {
        context.insert(PipedRead::new(output_file_name()));
    }
    let reply =
        cli::block_on(call(&agent, invocation.tool, invocation.arguments.take(), &context))?;
    let Some(piped) = PipedRead::of(&context).filter(|_| !reply.is_error) else {
        return Ok(invocation.deliver(&reply, || context.mark_delivered()));
    };
    match io::stdout().write_all(piped.text().as_bytes()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => return Err(error.into()),
        _ => {}
    }
    let news = reply.text.trim_start();
    if news.is_empty() || writeln!(io::stderr(), "{}", cli::escape(news)).is_ok() {
        context.mark_delivered();
    }
    Ok(ExitCode::SUCCESS)
}

/// The name of the file that standard output goes to, if the system can tell.
fn output_file_name() -> Option<String> {
    #[cfg(target_os = "macos")]
    let path = PathBuf::from(rustix::fs::getpath(io::stdout()).ok()?.to_str().ok()?);
    #[cfg(not(target_os = "macos"))]
    let path = PathBuf::from("/proc/self/fd/1").read_link().ok()?;
    Some(path.file_name()?.to_str()?.to_owned())
}

/// The command that pairs this server, written to work in a shell that lacks its settings.
fn pairing_command(settings: &Settings, agent: Option<&str>) -> Result<String> {
    let name = try_quote(agent.filter(|name| !name.trim().is_empty()).unwrap_or("NAME"))?;
    let relay = match settings.relay.as_deref() {
        None | Some([]) => String::new(),
        Some(urls) => format!(" --relay {}", try_quote(&urls.join(","))?),
    };
    Ok(format!("{} pair --name {name}{relay}", program_in_home()?))
}
