//! Asking in the revisions with a handshake: a request to the client, while the call waits.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::{Form, MAX_ANSWER_TIME, unanswered};
use crate::Result;

const MAX_REASON_CHARACTERS: usize = 200;

/// The questions that one client has been sent and has not answered.
#[derive(Default)]
pub struct Elicitations(Mutex<Waiting>);

#[derive(Default)]
struct Waiting {
    last_id: u64,
    by_id: HashMap<u64, oneshot::Sender<Value>>,
    is_closed: bool,
}

/// What a call needs to send questions to its client.
pub struct Eliciting {
    pub elicitations: Arc<Elicitations>,
    /// It is weak, so that a handler that has kept its context cannot ask after its call has ended.
    pub send: Weak<dyn Fn(String) + Send + Sync>,
    pub is_2025_06: bool,
}

impl Elicitations {
    /// Takes a JSON-RPC response from the client. One that answers nothing is ignored.
    pub fn receive(&self, response: Value) {
        if let Some(call) = response["id"].as_u64().and_then(|id| self.0.lock().by_id.remove(&id)) {
            let _cancelled = call.send(response);
        }
    }

    /// Ends every wait, because the client can send nothing more.
    pub fn close(&self) {
        *self.0.lock() = Waiting { is_closed: true, ..Waiting::default() };
    }
}

impl Eliciting {
    /// `None` if the client's revision cannot show this form.
    pub(super) fn request(&self, form: &Form, message: &str) -> Option<Value> {
        let schema = if self.is_2025_06 { form.shown_in_2025_06? } else { form.shown };
        Some(super::request(schema, message))
    }

    pub(super) async fn response(&self, mut request: Value) -> Result<Value> {
        let (answered, answer) = oneshot::channel();
        let id = {
            let waiting = &mut *self.elicitations.0.lock();
            waiting.last_id += 1;
            if !waiting.is_closed {
                waiting.by_id.insert(waiting.last_id, answered);
            } else {
                drop(answered);
            }
            waiting.last_id
        };
        let _withdrawn = Asked { client: self, id };
        (request["jsonrpc"], request["id"]) = ("2.0".into(), id.into());
        self.send.upgrade().ok_or_else(|| unanswered("The call ended"))?(request.to_string());

        let response = timeout(MAX_ANSWER_TIME, answer).await;
        let response = response.map_err(|_| unanswered("15 minutes passed"))?;
        let mut response = response.map_err(|_| unanswered("The client left"))?;
        match response.get_mut("result") {
            Some(result) => Ok(result.take()),
            None => {
                let reason = response["error"]["message"].as_str().unwrap_or_default();
                Err(unanswered(&format!(
                    "The client refused the form ({reason:.MAX_REASON_CHARACTERS$})"
                )))
            }
        }
    }
}

/// Tells the client to close a form that nobody waits for any more.
struct Asked<'a> {
    client: &'a Eliciting,
    id: u64,
}

impl Drop for Asked<'_> {
    fn drop(&mut self) {
        let was_open = self.client.elicitations.0.lock().by_id.remove(&self.id).is_some();
        if let Some(send) = self.client.send.upgrade().filter(|_| was_open) {
            let params = serde_json::json!({"requestId": self.id});
            send(format!(
                r#"{{"jsonrpc":"2.0","method":"notifications/cancelled","params":{params}}}"#
            ));
        }
    }
}
