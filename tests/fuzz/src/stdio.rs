//! Serves each input as a whole session, on this process's own standard input and output.

#[allow(dead_code)]
#[path = "../../../runtime/mcp/src/stdio/lines.rs"]
mod lines;

use std::io::{self, Write};
use std::sync::{Arc, LazyLock};

use fastrand::Rng;
use rustix::stdio::{dup2_stdin, dup2_stdout};
use specsmith_mcp::{Call, CallOrder, Context, ErrorStyle, Reply, Service, Spec, Tool, Value};
use tokio::io::{AsyncReadExt, BufReader};
use tokio::net::unix::pipe::Receiver;
use tokio::runtime::{Builder, Runtime};

use self::lines::{Line, read_line};
use crate::answers;
use crate::codegen::{arguments, runtime_tool};

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_current_thread().enable_all().build().unwrap());
static TOOLS: LazyLock<[Tool; 1]> = LazyLock::new(|| [runtime_tool(&arguments::SCHEMA)]);
static SPEC: LazyLock<Spec> = LazyLock::new(|| Spec {
    name: "echo",
    command: "echo",
    version: "0.1.0",
    description: "",
    instructions: None,
    errors: ErrorStyle::Json,
    calls: CallOrder::InOrder,
    extras: &specsmith_mcp::generated::NO_EXTRAS,
    tools: &*TOOLS,
});

struct Echo;

impl Service for Echo {
    fn spec(&self) -> &'static Spec {
        &SPEC
    }

    fn call<'a>(&'a self, tool: &'static Tool, arguments: Value, context: &'a Context) -> Call<'a> {
        let outcome = tool.check(arguments).and_then(|taken| Reply::json(&taken));
        Box::pin(async { SPEC.render(tool, outcome, context) })
    }
}

pub fn check(input: &[u8]) {
    RUNTIME.block_on(async {
        let (longest, read_size) = (input.len() % 97 + 1, input.len() % 13 + 1);
        let whole = split(input, longest, input.len() + 1).await;
        assert_eq!(split(input, longest, read_size).await, whole);
        answers::check(input, &session(input).await.unwrap());
    });
}

async fn split(input: &[u8], longest: usize, read_size: usize) -> Vec<Line> {
    let (mut input, mut lines) = (BufReader::with_capacity(read_size, input), Vec::new());
    while let Some(line) = read_line(&mut input, longest).await.unwrap() {
        lines.push(line);
    }
    lines
}

/// `input` must fit in a pipe.
async fn session(input: &[u8]) -> io::Result<String> {
    let ((stdin, mut requests), (responses, stdout)) = (io::pipe()?, io::pipe()?);
    requests.write_all(input)?;
    drop(requests);
    dup2_stdin(stdin)?;
    dup2_stdout(stdout)?;
    let serving = specsmith_mcp::serve_stdio(Arc::new(Echo));
    let (mut responses, mut output) = (Receiver::from_owned_fd(responses.into())?, String::new());
    tokio::try_join!(serving, responses.read_to_string(&mut output))?;
    Ok(output)
}

pub fn sample(random: &mut Rng) -> Vec<u8> {
    (0..random.usize(1..4)).flat_map(|_| answers::sample(random)).collect()
}
