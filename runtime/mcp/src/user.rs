//! Who is calling a hosted server.

use std::sync::Arc;
use std::time::SystemTime;

use serde_json::Value;

/// A caller whom OAuth or the `authenticate` hook has identified.
///
/// A user can see and call only what has no `permission`, or one that is among their scopes.
///
/// ```
/// use specsmith_mcp::{Context, Error, Result, User, Via};
///
/// async fn authenticate(context: &Context) -> Result<Option<User>> {
///     let Some(key) = context.header("X-Api-Key") else { return Ok(None) };
///     let name = owner_of(key).await.ok_or_else(|| Error::new("That key is not known."))?;
///     Ok(Some(User::new(name).with_scopes(["read"])))
/// }
/// # async fn owner_of(_: &str) -> Option<String> { None }
///
/// let context = Context::new(Via::Mcp).with_user(Some(User::new("user-1").with_scopes(["read"])));
/// assert!(context.user().is_some_and(|user| user.has_scope("read")));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct User(Arc<Identity>);

#[derive(Clone, Debug, PartialEq)]
struct Identity {
    subject: Arc<str>,
    scopes: Vec<String>,
    claims: Value,
    expires: Option<SystemTime>,
}

impl User {
    /// A user with no scopes and no claims.
    pub fn new(subject: impl AsRef<str>) -> Self {
        let (subject, claims) = (subject.as_ref().into(), Value::Object(Default::default()));
        Self(Arc::new(Identity { subject, scopes: Vec::new(), claims, expires: None }))
    }

    /// Adds these scopes to those that the user has.
    pub fn with_scopes(mut self, scopes: impl IntoIterator<Item: Into<String>>) -> Self {
        Arc::make_mut(&mut self.0).scopes.extend(scopes.into_iter().map(Into::into));
        self
    }

    /// Sets what [`claims`](Self::claims) gives.
    pub fn with_claims(mut self, claims: Value) -> Self {
        Arc::make_mut(&mut self.0).claims = claims;
        self
    }

    /// The user's stable id, which is a token's `sub`. Sessions, questions and the rate limit
    /// belong to it.
    pub fn subject(&self) -> &str {
        &self.0.subject
    }

    /// What the user has been granted.
    pub fn scopes(&self) -> &[String] {
        &self.0.scopes
    }

    /// Whether this is one of the user's scopes.
    pub fn has_scope(&self, scope: &str) -> bool {
        self.0.scopes.iter().any(|granted| granted == scope)
    }

    /// The whole payload of the user's token, as a JSON object.
    pub fn claims(&self) -> &Value {
        &self.0.claims
    }

    pub(crate) fn shared_subject(&self) -> Arc<str> {
        self.0.subject.clone()
    }

    pub(crate) fn expires(&self) -> Option<SystemTime> {
        self.0.expires
    }

    #[cfg(feature = "oauth")]
    pub(crate) fn from_token(claims: specsmith_http::oauth::Claims) -> Self {
        let specsmith_http::oauth::Claims { subject, scopes, expires, all: claims } = claims;
        Self(Arc::new(Identity { subject: subject.into(), scopes, claims, expires: Some(expires) }))
    }
}
