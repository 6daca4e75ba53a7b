//! The tables of settings, resources, prompts and questions.

use std::collections::HashSet;

use heck::ToSnakeCase;
use proc_macro2::{Literal, TokenStream};
use quote::quote;
use specsmith_spec::{DeclaredType, FormRevision, Prompt, Resource, Spec, Tool, UriPart, names};

use crate::methods::completers;
use crate::syntax::{doc, ident};

/// The value of `Spec::extras`.
pub fn reference(spec: &Spec) -> TokenStream {
    if has_any(spec) { quote!(&EXTRAS) } else { quote!(&specsmith_mcp::generated::NO_EXTRAS) }
}

fn has_any(spec: &Spec) -> bool {
    let has_content = !spec.resources.is_empty() || !spec.prompts.is_empty();
    has_content || !spec.settings.is_empty() || spec.handlers().any(Tool::is_asking)
}

pub fn emit(spec: &Spec) -> TokenStream {
    if !has_any(spec) {
        return quote!();
    }
    let schema = spec.settings_schema().to_string();
    let settings = match spec.settings.is_empty() {
        true => quote!(None),
        false => quote!(Some(specsmith_mcp::Tool::unlisted("settings", #schema))),
    };
    let resources = spec.resources.iter().map(resource);
    let prompts = spec.prompts.iter().map(prompt);
    let counts = [spec.resources.len(), spec.prompts.len()].map(Literal::usize_unsuffixed);
    let [resource_count, prompt_count] = counts;
    let handles = spec.resources.iter().enumerate().map(handle);
    let asking: Vec<_> =
        spec.handlers().filter(|tool| tool.is_asking()).map(|tool| &tool.name).collect();
    let needs_asks = (!asking.is_empty()).then(|| quote!(specsmith_mcp::needs_asks!();));
    let mut asked = HashSet::new();
    let questions = spec.handlers().flat_map(|tool| &tool.asks).filter(|ty| asked.insert(&ty.name));
    let questions = questions.map(|ty| question(ty));
    quote! {
        static EXTRAS: specsmith_mcp::generated::Extras = specsmith_mcp::generated::Extras {
            settings: #settings,
            resources: &RESOURCE_TABLE,
            prompts: &PROMPT_TABLE,
            asking: &[#(#asking),*],
        };

        static RESOURCE_TABLE: [specsmith_mcp::generated::Resource; #resource_count] = [#(#resources),*];

        static PROMPT_TABLE: [specsmith_mcp::generated::Prompt; #prompt_count] = [#(#prompts),*];

        #(#handles)*
        #needs_asks
        #(#questions)*
    }
}

/// The name of the row that checks only whether a caller may hear of changes to a resource.
pub fn watch_name(resource: &Resource) -> String {
    format!("watch {}", resource.handler.name)
}

/// The name of a question on the wire.
pub fn question_key(question: &DeclaredType) -> String {
    question.name.to_snake_case()
}

fn resource(resource: &Resource) -> TokenStream {
    let Resource { name, uri, mime_type, handler, .. } = resource;
    let (text, pattern, query) = (&uri.text, uri.pattern(), &uri.query);
    let parts = uri.parts.iter().map(|part| match part {
        UriPart::Text(text) => quote!(specsmith_mcp::generated::UriPart::Text(#text)),
        UriPart::Segment(name) => quote!(specsmith_mcp::generated::UriPart::Segment(#name)),
        UriPart::Path(name) => quote!(specsmith_mcp::generated::UriPart::Path(#name)),
    });
    let (watch, lister) = (watch_name(resource), names::lister(&handler.name));
    let lister = match resource.is_listed {
        true => quote!(Some(specsmith_mcp::Tool::unlisted(#lister, "{}"))),
        false => quote!(None),
    };
    let listing = resource.listing().to_string();
    let (read, completers) = rows(handler, &resource.completed);
    quote! {
        specsmith_mcp::generated::Resource {
            name: #name,
            uri: specsmith_mcp::generated::UriTemplate {
                text: #text,
                parts: &[#(#parts),*],
                query: &[#(#query),*],
                pattern: std::sync::LazyLock::new(|| specsmith_mcp::generated::uri_regex(#pattern)),
            },
            mime_type: #mime_type,
            listing: #listing,
            read: #read,
            watch: specsmith_mcp::Tool::unlisted(#watch, "{}"),
            lister: #lister,
            completers: #completers,
        }
    }
}

fn prompt(prompt: &Prompt) -> TokenStream {
    let (name, listing) = (&prompt.name, prompt.listing().to_string());
    let (get, completers) = rows(&prompt.handler, &prompt.completed);
    quote! {
        specsmith_mcp::generated::Prompt { name: #name, listing: #listing, get: #get, completers: #completers }
    }
}

/// A handler's own row, and those of its completers.
fn rows(handler: &Tool, completed: &[String]) -> (TokenStream, TokenStream) {
    let constant = ident(&names::constant(&handler.name));
    let completers = completers(handler, completed);
    let count = Literal::usize_unsuffixed(completers.len());
    let rows = completers
        .iter()
        .map(|(parameter, name)| quote!((#parameter, specsmith_mcp::Tool::unlisted(#name, "{}"))));
    let table = match completers.is_empty() {
        true => quote!(&[]),
        false => quote!({
            static COMPLETERS: [(&str, specsmith_mcp::Tool); #count] = [#(#rows),*];
            &COMPLETERS
        }),
    };
    (quote!(tool::#constant), table)
}

/// A resource's parameters say which one is meant, so they are its handle too.
fn handle((index, resource): (usize, &Resource)) -> TokenStream {
    let (name, index) =
        (ident(&names::input_type(&resource.handler.name)), Literal::usize_unsuffixed(index));
    let about_uri = doc(&format!("Its URI, from the template {}", resource.uri.text));
    let list_changed = resource.is_listed.then(|| {
        quote! {
            /// Tells clients that one of these resources was added or removed.
            pub fn list_changed() {
                RESOURCE_TABLE[#index].list_changed();
            }
        }
    });
    quote! {
        #[allow(dead_code)]
        impl #name {
            #about_uri
            pub fn uri(&self) -> String {
                RESOURCE_TABLE[#index].uri_of(self)
            }

            /// Tells the clients that subscribed to this resource that it has changed.
            pub fn changed(&self) {
                RESOURCE_TABLE[#index].changed(&self.uri());
            }

            #list_changed
        }
    }
}

fn question(question: &DeclaredType) -> TokenStream {
    let (name, key) = (ident(&names::camel(&question.name)), question_key(question));
    let schema = question.answer_schema().to_string();
    let current = question.form(FormRevision::Current).unwrap_or_default().to_string();
    let first = question.form(FormRevision::First).map(|form| form.to_string());
    let first = first.map_or(quote!(None), |form| quote!(Some(#form)));
    quote! {
        impl specsmith_mcp::Question for #name {
            fn form() -> &'static specsmith_mcp::generated::Form {
                static FORM: specsmith_mcp::generated::Form = specsmith_mcp::generated::Form {
                    fields: specsmith_mcp::Tool::unlisted(#key, #schema),
                    shown: #current,
                    shown_in_2025_06: #first,
                };
                &FORM
            }
        }
    }
}
