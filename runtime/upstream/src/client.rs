//! The client that generated code wraps.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;

use serde::Serialize;
use specsmith_mcp::{Context, Error, Reply, Result, Spec, Tool, Value};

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
        Ok(self.send(tool, arguments, context).await?.into_reply())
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
