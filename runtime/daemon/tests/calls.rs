//! What a handler sees of a call that comes through a daemon's socket.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::Request;
use axum::middleware::map_request;
use specsmith_daemon::{Client, Failure, Home, Instance, Server, Target};
use specsmith_mcp::{
    Call, CallOrder, Context, Effect, ErrorStyle, Reply, Service, Spec, Tool, Value, Via, http,
};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

static TOOLS: [Tool; 3] =
    [tool("wait", Effect::Write), tool("read", Effect::Read), tool("write", Effect::Write)];

const fn tool(name: &'static str, effect: Effect) -> Tool {
    let mut tool = Tool::unlisted(name, "{}");
    tool.effect = effect;
    tool
}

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

/// Reports each step of its handler. `wait` waits until its caller gives up, and the other tools
/// echo their text.
struct Waiter(UnboundedSender<String>);

impl Service for Waiter {
    fn spec(&self) -> &'static Spec {
        &SPEC
    }

    fn call<'a>(&'a self, tool: &'static Tool, text: Value, context: &'a Context) -> Call<'a> {
        Box::pin(async move {
            let cwd = context.caller().map(|caller| &caller.cwd);
            self.0.send(format!("{:?} from {cwd:?}", context.via())).unwrap();
            if tool.name != "wait" {
                return Reply::text(text.as_str().unwrap_or_default());
            }
            context.cancelled().await;
            tokio::task::yield_now().await;
            self.0.send("finished".into()).unwrap();
            Reply::text("")
        })
    }
}

#[tokio::test]
async fn a_dropped_call_is_cancelled_and_its_handler_runs_to_the_end() {
    // The first goes on a channel, and the second over HTTP.
    drop_a_call(Via::Mcp).await;
    drop_a_call(Via::Cli).await;
}

async fn drop_a_call(via: Via) {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::new(folder.path()).unwrap();
    let instance = Instance::claim(&home).unwrap().unwrap();
    assert!(Instance::claim(&home).unwrap().is_none());
    let (report, mut steps) = unbounded_channel();
    let server = Server::new(Arc::new(Waiter(report)), None);
    tokio::spawn(http::serve(instance.listen().unwrap(), server.local_router(), server.stopping()));

    let client = Client::new(&SPEC, Target::Local { home, launcher: None });
    let began = tokio::select! {
        outcome = client.call(&TOOLS[0], Value::Null, via) => panic!("{outcome:?}"),
        step = steps.recv() => step.unwrap(),
    };
    assert_eq!(began, format!("{via:?} from {:?}", std::env::current_dir().ok()));
    let last = tokio::time::timeout(Duration::from_secs(90), steps.recv()).await.unwrap();
    assert_eq!(last.unwrap(), "finished");

    // A daemon that stops cancels a call whose client still waits, and answers it.
    let stop = async {
        steps.recv().await;
        server.calls_finished().await;
    };
    let (reply, ()) = tokio::join!(client.call(&TOOLS[0], Value::Null, via), stop);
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

#[tokio::test]
async fn many_calls_share_one_channel_and_each_runs_once_when_the_daemon_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::new(folder.path()).unwrap();
    let client = Client::new(&SPEC, Target::Local { home: home.clone(), launcher: None });
    // Each daemon after the first finds the client holding a channel to the one before.
    for tool in [&TOOLS[1], &TOOLS[2], &TOOLS[1]] {
        let instance = Instance::claim(&home).unwrap().unwrap();
        let (report, steps) = unbounded_channel();
        let server = Server::new(Arc::new(Waiter(report)), None);
        let (note, requests) = unbounded_channel();
        let router = server.local_router().layer(map_request(move |request: Request| {
            note.send(request.uri().clone()).unwrap();
            async { request }
        }));
        let serving =
            tokio::spawn(http::serve(instance.listen().unwrap(), router, server.stopping()));
        for number in 0..100 {
            // One text is larger than the socket's buffer, in both directions.
            let text = "é\n".repeat(if number == 50 { 500_000 } else { number });
            let reply = client.call(tool, text.as_str().into(), Via::Mcp).await.unwrap();
            assert!(reply.text == text, "call {number} got another text");
        }
        assert_eq!(steps.len(), 100);
        assert!(requests.len() <= 4, "{} HTTP requests were made", requests.len());
        server.stop();
        serving.await.unwrap();
    }
    let outcome = client.call(&TOOLS[2], Value::Null, Via::Mcp).await;
    assert!(matches!(outcome, Err(Failure::NotRunning)), "{outcome:?}");
}
