//! What a handler sees of a call that comes through a daemon's socket.

use std::sync::Arc;
use std::time::Duration;

use specsmith_daemon::{Client, Failure, Home, Instance, Server, Target};
use specsmith_mcp::{
    Call, CallOrder, Context, Effect, ErrorStyle, OutputKind, Reply, Service, Spec, Tool, Value,
    Via, http,
};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

static TOOLS: [Tool; 1] = [Tool {
    name: "wait",
    description: "Waits until its caller gives up.",
    effect: Effect::Write,
    mcp: false,
    cli: &["wait"],
    positionals: &[],
    output: OutputKind::Text,
    listing: "{}",
    schema: specsmith_mcp::generated::Schema::new("{}"),
}];

static SPEC: Spec = Spec {
    name: "waiter",
    command: "waiter",
    version: "1.0.0",
    description: "Waits.",
    instructions: None,
    errors: ErrorStyle::Text,
    calls: CallOrder::Concurrent,
    extras: &specsmith_mcp::generated::NO_EXTRAS,
    tools: &TOOLS,
};

/// Reports each step of its handler.
struct Waiter(UnboundedSender<String>);

impl Service for Waiter {
    fn spec(&self) -> &'static Spec {
        &SPEC
    }

    fn call<'a>(&'a self, _: &'static Tool, _: Value, context: &'a Context) -> Call<'a> {
        Box::pin(async move {
            let cwd = context.caller().map(|caller| &caller.cwd);
            self.0.send(format!("{:?} from {cwd:?}", context.via())).unwrap();
            context.cancelled().await;
            tokio::task::yield_now().await;
            self.0.send("finished".into()).unwrap();
            Reply::text("")
        })
    }
}

#[tokio::test]
async fn a_dropped_call_is_cancelled_and_its_handler_runs_to_the_end() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::new(folder.path()).unwrap();
    let instance = Instance::claim(&home).unwrap().unwrap();
    assert!(Instance::claim(&home).unwrap().is_none());
    let (report, mut steps) = unbounded_channel();
    let server = Server::new(Arc::new(Waiter(report)), None);
    tokio::spawn(http::serve(instance.listen().unwrap(), server.local_router(), server.stopping()));

    let client = Client::new(&SPEC, Target::Local { home, launcher: None });
    let began = tokio::select! {
        outcome = client.call(&TOOLS[0], Value::Null, Via::Mcp) => panic!("{outcome:?}"),
        step = steps.recv() => step.unwrap(),
    };
    assert_eq!(began, format!("Mcp from {:?}", std::env::current_dir().ok()));
    let last = tokio::time::timeout(Duration::from_secs(90), steps.recv()).await.unwrap();
    assert_eq!(last.unwrap(), "finished");

    // A daemon that stops cancels a call whose client still waits, and answers it.
    let stop = async {
        steps.recv().await;
        server.calls_finished().await;
    };
    let (reply, ()) = tokio::join!(client.call(&TOOLS[0], Value::Null, Via::Mcp), stop);
    assert!(reply.is_ok() && steps.try_recv().unwrap() == "finished");
}

#[tokio::test]
async fn a_command_that_mcp_does_not_offer_is_unknown_over_tcp() {
    let (report, mut steps) = unbounded_channel();
    let server = Server::new(Arc::new(Waiter(report)), None);
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string().parse().unwrap();
    tokio::spawn(http::serve(listener, server.remote_router(), server.stopping()));

    let client = Client::new(&SPEC, Target::Remote { address, token: None });
    tokio::select! {
        outcome = client.call(&TOOLS[0], Value::Null, Via::Cli) => {
            assert!(matches!(outcome, Err(Failure::Unreachable { cause, .. }) if cause.contains("404")));
        }
        step = steps.recv() => panic!("the handler ran: {step:?}"),
    }
}
