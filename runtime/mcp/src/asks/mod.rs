//! Questions from a handler to the person behind a call.
//!
//! An answer comes from a terminal or from the client's own form. It is never a tool's argument,
//! which is all that a model can write.

mod elicitation;
mod rounds;
mod signature;
mod terminal;

use std::io::{self, IsTerminal};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

pub(crate) use self::elicitation::{Elicitations, Eliciting};
pub(crate) use self::rounds::Rounds;
pub(crate) use self::signature::{has_configured_key, share_key};
use crate::{Context, Error, Result, Tool, Via, cli, secret};

/// How long the person has to answer a client's form.
const MAX_ANSWER_TIME: Duration = Duration::from_secs(15 * 60);

/// A type that a spec lists under `asks`. See [`Context::ask`].
pub trait Question: DeserializeOwned {
    #[doc(hidden)]
    fn form() -> &'static Form;
}

pub struct Form {
    /// Has the question's name on the wire, and the schema that an answer must fit.
    pub fields: Tool,
    /// The `requestedSchema`, as compact JSON.
    pub shown: &'static str,
    /// The same for the first revision that had forms, unless that cannot show this one.
    pub shown_in_2025_06: Option<&'static str>,
}

/// The channel on which a call asks its questions. A call without one cannot ask.
pub(crate) enum Asker {
    Terminal,
    Eliciting(Eliciting),
    Rounds(Box<Rounds>),
}

/// The names of the questions that the running handler has under `asks`.
pub struct Declared(pub &'static [&'static str]);

impl Context {
    /// Puts a question to the person, through the client's form or on the command's terminal.
    /// `T` must be among the `asks` of the tool, resource or prompt.
    ///
    /// **Ask before you change anything, and pass a failure on with `?`.** With a client of
    /// 2026-07-28, a question ends the call, and the handler runs again from its start once the
    /// answer is in. An answer counts only for the same `message`.
    ///
    /// It fails with the code `declined` if the person refuses, and with `cannot_ask` if there is
    /// no way to reach one.
    ///
    /// ```
    /// use specsmith_mcp::{Context, Question, Result};
    ///
    /// async fn handler<Address: Question>(context: &Context) -> Result<Address> {
    ///     context.ask("Where should the parcel go?").await
    /// }
    /// ```
    pub async fn ask<T: Question>(&self, message: impl AsRef<str>) -> Result<T> {
        let name = T::form().fields.name;
        if !self.get::<Declared>().is_some_and(|declared| declared.0.contains(&name)) {
            let words = format!("The handler asked for `{name}`, which is not among its `asks`.");
            return Err(Error::with_code("internal", words));
        }
        crate::generated::decode(ask_form(self, T::form(), message.as_ref()).await?)
    }

    /// Lets [`ask`](Self::ask) use this process's terminal, if it has one. A tool's command does
    /// this already; use it if you [`call`](crate::call) a tool yourself.
    ///
    /// ```
    /// let context = specsmith_mcp::Context::new(specsmith_mcp::Via::Cli).with_terminal();
    /// ```
    pub fn with_terminal(self) -> Self {
        if io::stdin().is_terminal() && io::stderr().is_terminal() {
            self.insert(Asker::Terminal);
        }
        self
    }
}

/// Runs a tool's `confirm`. Each `{name}` in `text` stands for that argument.
pub async fn confirm(context: &Context, text: &str, arguments: &Value) -> Result<()> {
    // Some clients accept a form without fields unseen, so this one has a box to tick.
    const SCHEMA: &str = r#"{"type":"object","properties":{"confirm":{"type":"boolean","description":"Go ahead."}},"required":["confirm"]}"#;
    static FORM: Form = Form {
        fields: Tool::unlisted("confirm", SCHEMA),
        shown: SCHEMA,
        shown_in_2025_06: Some(SCHEMA),
    };
    let mut pieces = text.split('{');
    let mut message = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        message += &match piece.split_once('}') {
            // A text keeps its quotes, so that a model's words cannot pass for the server's.
            Some((name, rest)) => format!("{}{rest}", cli::escape(&arguments[name].to_string())),
            None => format!("{{{piece}"),
        };
    }
    let answer = ask_form(context, &FORM, &message).await?;
    if answer["confirm"] == true { Ok(()) } else { Err(declined()) }
}

async fn ask_form(context: &Context, form: &'static Form, message: &str) -> Result<Value> {
    let message = secret::masked(message);
    let Some(asker) = context.get::<Asker>() else {
        return Err(cannot_ask(context, &message));
    };
    let response = match &*asker {
        Asker::Rounds(rounds) => rounds.response(form, &message)?,
        Asker::Terminal => unless_cancelled(context, terminal::ask(form, &message)).await?,
        Asker::Eliciting(client) => {
            let request =
                client.request(form, &message).ok_or_else(|| cannot_ask(context, &message))?;
            unless_cancelled(context, client.response(request)).await?
        }
    };
    if response["action"] != "accept" {
        return Err(declined());
    }
    let known = &form.fields.schema_json()["properties"];
    let given = response["content"].as_object().into_iter().flatten();
    let given = given.filter(|(name, _)| known.get(name).is_some());
    let given: Map<_, _> = given.map(|(name, value)| (name.clone(), value.clone())).collect();
    form.fields.check_as("The person's answer does not fit the question", given.into())
}

async fn unless_cancelled(
    context: &Context,
    answer: impl Future<Output = Result<Value>>,
) -> Result<Value> {
    tokio::select! {
        answer = answer => answer,
        () = context.cancelled() => Err(unanswered("The call was cancelled")),
    }
}

/// Whether a client with these capabilities shows forms. An empty `elicitation` means that it does.
pub(crate) fn shows_forms(capabilities: &Value) -> bool {
    let modes = capabilities["elicitation"].as_object();
    modes.is_some_and(|modes| modes.contains_key("form") || !modes.contains_key("url"))
}

/// An `elicitation/create`, without the parts that only JSON-RPC needs.
fn request(schema: &str, message: &str) -> Value {
    let schema: Value = schema.parse().expect("the generator writes JSON");
    json!({"method": "elicitation/create", "params": {"message": message, "requestedSchema": schema}})
}

fn declined() -> Error {
    Error::with_code("declined", "The person said no. Do not try again unless they ask you to.")
}

fn unanswered(why: &str) -> Error {
    Error::with_code("cannot_ask", format!("{why} before the person answered."))
}

fn cannot_ask(context: &Context, message: &str) -> Error {
    let why = match context.via() {
        Via::Cli => "there is no terminal to ask on. Run the command in one.",
        _ => {
            "this client cannot ask them. You cannot answer for them: tell them to use a client \
             that supports elicitation, or to run the command in a terminal."
        }
    };
    Error::with_code("cannot_ask", format!("A person must answer {message:?}, and {why}"))
}
