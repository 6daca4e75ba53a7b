//! The methods that a spec asks of its author, apart from the hooks.

use proc_macro2::TokenStream;
use quote::quote;
use specsmith_spec::{Spec, Tool, names};

use crate::syntax::{ident, output_type};

pub struct Method<'a> {
    /// Its Rust name.
    pub name: String,
    pub role: Role,
    /// The tool, resource or prompt that it serves, whose permission it needs.
    pub owner: &'a Tool,
    /// What in the spec asks for it, such as "the tool `add_note`".
    pub purpose: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Tool,
    /// Gives a resource or a prompt.
    Content,
    Lister,
    Completer,
}

pub fn of(spec: &Spec) -> Vec<Method<'_>> {
    let mut methods = Vec::new();
    let mut add = |name, role, owner, purpose| methods.push(Method { name, role, owner, purpose });
    for tool in spec.tools.iter().filter(|tool| tool.http.is_none()) {
        add(names::member(&tool.name), Role::Tool, tool, format!("the tool `{}`", tool.name));
    }
    let resources = spec.resources.iter().map(|resource| {
        let label = format!("the resource `{}`", resource.name);
        (label, &resource.handler, &resource.completed, resource.is_listed)
    });
    let prompts = spec.prompts.iter().map(|prompt| {
        (format!("the prompt `{}`", prompt.name), &prompt.handler, &prompt.completed, false)
    });
    for (label, owner, completed, is_listed) in resources.chain(prompts) {
        add(names::member(&owner.name), Role::Content, owner, label.clone());
        if is_listed {
            add(names::lister(&owner.name), Role::Lister, owner, format!("the list of {label}"));
        }
        for (parameter, name) in completers(owner, completed) {
            add(
                name,
                Role::Completer,
                owner,
                format!("the completion of `{parameter}` in {label}"),
            );
        }
    }
    methods
}

/// Each parameter that a handler completes, with that handler's name.
pub fn completers<'a>(owner: &'a Tool, completed: &[String]) -> Vec<(&'a str, String)> {
    let fields = owner.input.iter().filter(|field| completed.contains(&field.name));
    fields.map(|field| (&*field.name, names::completer(&owner.name, &field.rust_name))).collect()
}

impl Method<'_> {
    /// The name of its row in the table, by which a call is dispatched.
    pub fn row_name(&self) -> &str {
        match self.role {
            Role::Tool | Role::Content => &self.owner.name,
            Role::Lister | Role::Completer => &self.name,
        }
    }

    /// Its input and its output. `module` is as for [`output_type`].
    pub fn types(&self, module: &TokenStream) -> [TokenStream; 2] {
        let input = ident(&names::input_type(&self.owner.name));
        match self.role {
            Role::Tool | Role::Content => {
                [quote!(#module #input), output_type(&self.owner.output, module)]
            }
            Role::Lister => {
                [quote!(specsmith_mcp::Cursor), quote!(specsmith_mcp::Page<#module #input>)]
            }
            Role::Completer => [quote!(specsmith_mcp::Completion), quote!(Vec<String>)],
        }
    }
}
