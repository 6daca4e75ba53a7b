//! Asking in the stateless revision: the question is the call's result, and the client calls again
//! with the answer. What was asked and answered so far travels with the client, signed.

use std::collections::{BTreeMap, HashMap};
use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Form, MAX_ANSWER_TIME, signature};
use crate::{Effect, Error, Result, Tool};

/// One round of a call.
pub struct Rounds {
    /// The user and the call that the state belongs to. It is signed with the state.
    call: String,
    /// Answers that came without a state, so nothing shows which question the person saw.
    unprompted: Value,
    round: Mutex<Round>,
}

#[derive(Default)]
struct Round {
    asked: BTreeMap<String, Asked>,
    /// How often the handler has asked each question in this round.
    counts: HashMap<&'static str, usize>,
    /// The requests that the client must answer before the next round.
    open: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
struct State {
    /// In seconds since 1970.
    expires: u64,
    asked: BTreeMap<String, Asked>,
}

#[derive(Serialize, Deserialize)]
struct Asked {
    message: String,
    response: Option<Value>,
}

impl Rounds {
    /// `None` if the request has a state that this server did not give to this user for this call.
    pub fn resume(
        server: &str,
        user: Option<&str>,
        tool: &Tool,
        arguments: &Value,
        params: &Value,
    ) -> Option<Self> {
        let mut arguments = if arguments.is_null() { json!({}) } else { arguments.clone() };
        arguments.sort_all_objects();
        let call = json!([server, user, tool.name, arguments]).to_string();
        let responses = &params["inputResponses"];
        let Some(token) = params.get("requestState").filter(|token| !token.is_null()) else {
            // A handler that changes something accepts only answers to questions that it has asked.
            let unprompted =
                if tool.effect == Effect::Read { responses.clone() } else { Value::Null };
            return Some(Self { call, unprompted, round: Mutex::default() });
        };
        let (payload, signature) = token.as_str()?.split_once('.')?;
        signature::verify(&format!("{payload}.{call}"), signature).then_some(())?;
        let State { expires, mut asked } =
            serde_json::from_slice(&URL_SAFE_NO_PAD.decode(payload).ok()?).ok()?;
        if expires < now() {
            asked.clear();
        }
        for (key, asked) in asked.iter_mut().filter(|(_, asked)| asked.response.is_none()) {
            asked.response = response_in(responses, key);
        }
        Some(Self {
            call,
            unprompted: Value::Null,
            round: Mutex::new(Round { asked, ..Round::default() }),
        })
    }

    /// The person's response, or else an error that ends this round.
    pub(super) fn response(&self, form: &'static Form, message: &str) -> Result<Value> {
        let round = &mut *self.round.lock();
        let count = round.counts.entry(form.fields.name).or_default();
        *count += 1;
        let key = match *count {
            1 => form.fields.name.to_owned(),
            count => format!("{}.{count}", form.fields.name),
        };
        let earlier = round.asked.remove(&key).filter(|asked| asked.message == message);
        let response = earlier
            .and_then(|asked| asked.response)
            .or_else(|| response_in(&self.unprompted, &key));
        round
            .asked
            .insert(key.clone(), Asked { message: message.to_owned(), response: response.clone() });
        response.ok_or_else(|| {
            round.open.insert(key, super::request(form.shown, message));
            Error::with_code("input_required", "The call goes on once the person has answered.")
        })
    }

    /// The result that asks the client the unanswered questions, if there are any.
    pub fn input_required(&self) -> Option<Value> {
        let Round { asked, open, .. } = std::mem::take(&mut *self.round.lock());
        if open.is_empty() {
            return None;
        }
        let state = State { expires: now() + MAX_ANSWER_TIME.as_secs(), asked };
        let payload = URL_SAFE_NO_PAD.encode(serde_json::to_vec(&state).ok()?);
        let token = format!("{payload}.{}", signature::sign(&format!("{payload}.{}", self.call)));
        Some(json!({"resultType": "input_required", "inputRequests": open, "requestState": token}))
    }
}

fn response_in(responses: &Value, key: &str) -> Option<Value> {
    let action = responses[key]["action"].as_str()?;
    ["accept", "decline", "cancel"].contains(&action).then(|| responses[key].clone())
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

#[cfg(all(test, feature = "asks"))]
mod tests {
    use super::*;

    static FORM: Form =
        Form { fields: Tool::unlisted("name", "{}"), shown: "{}", shown_in_2025_06: None };

    #[test]
    fn an_expired_state_is_asked_again() {
        let answered_with_time_left = |seconds: i64| {
            let call =
                Rounds::resume("s", None, &FORM.fields, &Value::Null, &json!({})).unwrap().call;
            let state =
                json!({"expires": now() as i64 + seconds, "asked": {"name": {"message": "Who?"}}});
            let payload = URL_SAFE_NO_PAD.encode(state.to_string());
            let token = format!("{payload}.{}", signature::sign(&format!("{payload}.{call}")));
            let params =
                json!({"requestState": token, "inputResponses": {"name": {"action": "accept"}}});
            Rounds::resume("s", None, &FORM.fields, &Value::Null, &params)
                .unwrap()
                .response(&FORM, "Who?")
                .is_ok()
        };
        assert!(answered_with_time_left(600));
        assert!(!answered_with_time_left(-1));
    }
}
