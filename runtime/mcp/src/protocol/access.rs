//! What one caller may see and use of a service.

use serde_json::json;

use super::Fault;
use crate::{Service, Spec, Tool, User};

#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub service: &'a dyn Service,
    /// A caller who is no user, such as one on stdio, needs no scopes.
    pub user: Option<&'a User>,
}

impl Access<'_> {
    pub fn spec(self) -> &'static Spec {
        self.service.spec()
    }

    /// Whether the caller's listings show this tool, or the resource or prompt that it handles.
    pub fn allows(self, handler: &Tool) -> bool {
        self.service.offers(handler) && self.missing_scope(handler).is_none()
    }

    pub fn check_scope(self, handler: &Tool) -> Result<(), Fault> {
        let Some(scope) = self.missing_scope(handler) else { return Ok(()) };
        let words = format!("This needs the scope {scope}, which you have not been granted.");
        Err(Fault::new(Fault::FORBIDDEN, words).with_data(json!({"scope": scope})))
    }

    fn missing_scope(self, handler: &Tool) -> Option<&'static str> {
        handler.permission.filter(|scope| self.user.is_some_and(|user| !user.has_scope(scope)))
    }
}
