//! Keeps a result that breaks its schema from passing as a success.

mod finite;

use serde::Serialize;
use serde_json::{Deserializer, Value};

pub(crate) use self::finite::require_finite;
use crate::arguments::Schema;
use crate::{Error, OutputKind, Reply, Result, Tool};

impl Schema {
    /// The reply that holds a handler's result, if the result fits.
    pub fn reply(&self, tool: &Tool, result: &impl Serialize) -> Result<Reply> {
        require_finite(result).map_err(|problem| broken(tool, &problem.to_string()))?;
        let value = serde_json::to_value(result)?;
        if let Some(problems) = self.checker().check_result(&value) {
            return Err(broken(tool, &problems));
        }
        let mut reply = Reply::text(serde_json::to_string(&value)?);
        reply.checked_json = (tool.output == OutputKind::Structured).then(|| reply.text.clone());
        Ok(reply)
    }
}

fn broken(tool: &Tool, problems: &str) -> Error {
    tracing::error!(tool = %tool.name, "the result breaks its output schema");
    let message = format!(
        "{} ran, but its result breaks its output schema: {problems} Check what it did before \
         you try again.",
        tool.name
    );
    Error::with_code("internal", message)
}

/// The JSON for a successful reply's `structuredContent`, or `None` if it holds none that fits.
pub(crate) fn structured_content(tool: &Tool, reply: &mut Reply) -> Option<String> {
    // A hook may have put a notice before the result or after it.
    if let Some(json) = reply.checked_json.take().filter(|json| reply.text.contains(json)) {
        return Some(json);
    }
    // A hook wrote or rewrote the result, or another process did, so it is checked again.
    let value: Value = Deserializer::from_str(&reply.text).into_iter().next()?.ok()?;
    let listing: Value = serde_json::from_str(tool.listing).ok()?;
    let checker = tool.schema.checker_of(listing.get("outputSchema")?);
    checker.check_result(&value).is_none().then(|| value.to_string())
}
