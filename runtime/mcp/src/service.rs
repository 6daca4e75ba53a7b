//! The one way in which every transport calls a server.

use std::panic::AssertUnwindSafe;
use std::pin::Pin;

use futures_util::FutureExt;
use serde_json::Value;

use crate::{Context, Error, Reply, Result, Spec, Tool, User, secret};

/// A call under way.
pub type Call<'a> = Pin<Box<dyn Future<Output = Reply> + Send + 'a>>;

/// A run of the `authenticate` hook. See [`User`] for an example.
pub type Authentication<'a> = Pin<Box<dyn Future<Output = Result<Option<User>>> + Send + 'a>>;

/// Something that answers a spec's tools. `#[tools]` implements it.
///
/// Implement it yourself to wrap a service, or to pass calls on to another process. A wrapper
/// must also pass on each other method that the inner service has.
///
/// ```
/// # use runtime_fixture::journal::Journal;
/// use specsmith_mcp::{Call, Context, Effect, Error, Service, Spec, Tool, Value};
///
/// struct ReadOnly(Journal);
///
/// impl Service for ReadOnly {
///     fn spec(&self) -> &'static Spec {
///         self.0.spec()
///     }
///
///     fn call<'a>(&'a self, tool: &'static Tool, input: Value, context: &'a Context) -> Call<'a> {
///         if tool.effect == Effect::Read {
///             return self.0.call(tool, input, context);
///         }
///         let refusal = Err(Error::new("This journal is read-only."));
///         Box::pin(async { self.spec().render(tool, refusal, context) })
///     }
/// }
/// ```
pub trait Service: Send + Sync + 'static {
    /// The tool table that it answers.
    fn spec(&self) -> &'static Spec;

    /// What a client is told on connecting.
    fn instructions(&self) -> Option<String> {
        self.spec().instructions.map(str::to_owned)
    }

    /// Whether MCP clients can see and use this tool, or the resource or prompt that it handles.
    fn offers(&self, _tool: &Tool) -> bool {
        true
    }

    /// Says who sent an HTTP request, before its body is read. A user is let in, an error refuses
    /// the request, and `None` leaves the decision to the server's token or OAuth issuer.
    fn authenticate<'a>(&'a self, _context: &'a Context) -> Authentication<'a> {
        Box::pin(async { Ok(None) })
    }

    /// False only if there is no [`authenticate`](Self::authenticate) hook, which saves its cost.
    #[doc(hidden)]
    fn may_authenticate(&self) -> bool {
        true
    }

    /// Answers one call. `arguments` are as the caller sent them.
    fn call<'a>(&'a self, tool: &'static Tool, arguments: Value, context: &'a Context) -> Call<'a>;
}

/// Calls a tool, and turns a handler's panic into a failed reply. Secrets are masked in its text.
///
/// ```
/// # use runtime_fixture::journal::{Journal, api};
/// use specsmith_mcp::{Context, Value, Via, call};
///
/// # specsmith_mcp::cli::block_on(async {
/// let (journal, context) = (Journal::default(), Context::new(Via::Mcp));
/// assert_eq!(call(&journal, api::tool::ENTRIES, Value::Null, &context).await.text, "[]");
/// # }).unwrap();
/// ```
pub async fn call(
    service: &dyn Service,
    tool: &'static Tool,
    arguments: Value,
    context: &Context,
) -> Reply {
    let answer = async { Ok(service.call(tool, arguments, context).await) };
    let mut reply = service.spec().render(tool, catch_panic(tool, answer).await, context);
    [&mut reply.text].into_iter().chain(&mut reply.checked_json).for_each(secret::mask);
    reply
}

/// Turns a panic in a call of `tool` into an error.
pub async fn catch_panic(tool: &Tool, call: impl Future<Output = Result<Reply>>) -> Result<Reply> {
    AssertUnwindSafe(call).catch_unwind().await.unwrap_or_else(|_| {
        let message = format!(
            "{} hit a fault in the server and may have done part of its work. \
             Check the result before you try again; the server's log has the details.",
            tool.name
        );
        Err(Error::with_code("internal", message))
    })
}
