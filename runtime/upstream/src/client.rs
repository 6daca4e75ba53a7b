//! The client that generated code wraps.

use std::fmt;
use std::io::{self, Write};
use std::pin::Pin;
use std::sync::Arc;

use serde::Serialize;
use specsmith_mcp::generated::masked;
use specsmith_mcp::{Context, Error, Reply, Result, Spec, Tool, Value, Via};

use crate::endpoint::{Endpoint, Setting};
use crate::request::Request;
use crate::table::Api;
use crate::{Response, exchange};

/// A request to an upstream, which is sent when it is awaited. `T` is the tool's `output`.
///
/// It fails with the code `upstream_not_found` for a 404, `upstream_refused` for any other status
/// from 400 to 499, and `upstream_failed` for everything else that goes wrong on the way.
pub type Call<'a, T = Value> = Pin<Box<dyn Future<Output = Result<Response<T>>> + Send + 'a>>;

/// Clones share their connections.
#[derive(Clone)]
pub struct Client {
    api: &'static Api,
    /// One for each of the API's upstreams.
    endpoints: Arc<[Endpoint]>,
}

impl Client {
    pub fn new(spec: &Spec, api: &'static Api, settings: &[Setting]) -> Result<Self> {
        let endpoints = api.upstreams.iter().map(|one| Endpoint::new(spec, one, settings));
        Ok(Self { api, endpoints: endpoints.collect::<Result<_>>()? })
    }

    /// Answers a call of a tool, whose arguments are already checked.
    pub async fn reply(&self, tool: &Tool, arguments: &Value, context: &Context) -> Result<Reply> {
        let response = self.send(tool, arguments, context).await?;
        let more = response.link_to_next_page().map(|link| {
            format!("This is one page, and more follow. The upstream's Link header says: {link}")
        });
        let mut reply = response.into_reply();
        match more {
            // A command's output may go to a program that expects only the body.
            Some(more) if context.via() == Via::Cli => {
                let _closed = writeln!(io::stderr(), "{}", masked(&more));
            }
            Some(more) => reply.text += &format!("\n\n{more}"),
            None => {}
        }
        Ok(reply)
    }

    /// Makes a tool's request for a handler. The input is checked as a caller's would be.
    pub fn call<'a, T: 'a>(
        &'a self,
        tool: &'static Tool,
        input: &impl Serialize,
        context: &'a Context,
    ) -> Call<'a, T> {
        let arguments = serde_json::to_value(input);
        Box::pin(async move {
            Ok(self.send(tool, &tool.check(arguments?)?, context).await?.with_type())
        })
    }

    async fn send(&self, tool: &Tool, arguments: &Value, context: &Context) -> Result<Response> {
        let operations = self.api.operations;
        let Ok(index) = operations.binary_search_by_key(&tool.name, |one| one.tool) else {
            return Err(Error::new(format!("{} has no `http`.", tool.name)));
        };
        let operation = &operations[index];
        let endpoint = &self.endpoints[operation.upstream];
        let request = Request::new(operation, endpoint, arguments, context)?;
        exchange::send(operation, endpoint, request, context).await
    }
}

/// It shows only the names, because the rest holds credentials.
impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.api.upstreams.iter().map(|one| one.name)).finish()
    }
}
