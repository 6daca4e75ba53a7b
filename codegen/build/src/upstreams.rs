//! The requests of the tools that have `http`. They are rows of a table, which
//! `specsmith-upstream` interprets, so that a thousand of them still compile quickly.

use std::collections::BTreeMap;

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use specsmith_spec::{Binding, Effect, Field, Operation, Spec, Tool, Upstream, names};

use crate::syntax::{doc, ident, output_type};

pub fn emit(spec: &Spec) -> TokenStream {
    if spec.upstreams.is_empty() {
        return quote!();
    }
    let upstreams = spec.upstreams.iter().map(upstream);
    let mut sorted: Vec<_> = operations(spec).collect();
    sorted.sort_by_key(|(tool, _)| &tool.name);
    let rows = sorted.into_iter().map(|(tool, operation)| row(spec, tool, operation));
    let is_used = |setting: &&Field| {
        spec.upstreams.iter().any(|upstream| upstream.settings.contains(&setting.name))
    };
    let settings = spec.settings.iter().filter(is_used).map(setting);
    let methods = operations(spec).map(|(tool, operation)| method(tool, operation));
    quote! {
        /// The client of the spec's upstreams, with a method for each tool that has `http`.
        #[derive(Clone, Debug)]
        #[allow(dead_code)]
        pub struct Upstreams(specsmith_upstream::generated::Client);

        #[allow(dead_code, clippy::new_ret_no_self, clippy::wrong_self_convention)]
        impl Upstreams {
            /// Checks the addresses and credentials. Nothing is sent until the first call.
            pub fn from_settings(settings: &Settings) -> specsmith_mcp::Result<Self> {
                use specsmith_upstream::generated as upstream;
                static API: upstream::Api = upstream::Api {
                    upstreams: &[#(#upstreams),*],
                    operations: &[#(#rows),*],
                };
                upstream::Client::new(&SPEC, &API, &[#(#settings),*]).map(Self)
            }

            #(#methods)*
        }
    }
}

/// The method of the `Tools` trait by which dispatch finds the client.
pub fn accessor(spec: &Spec) -> Option<TokenStream> {
    (!spec.upstreams.is_empty()).then(|| {
        quote! {
            /// The client that answers the tools that have `http`.
            fn upstreams(&self) -> &Upstreams;
        }
    })
}

/// The arms of `dispatch`. Tools whose `guards` are the same share one.
pub fn arms(spec: &Spec, guards: impl Fn(&Tool) -> TokenStream) -> Vec<TokenStream> {
    let mut groups = BTreeMap::<String, (TokenStream, Vec<&str>)>::new();
    for (tool, _) in operations(spec) {
        let guards = guards(tool);
        groups.entry(guards.to_string()).or_insert((guards, Vec::new())).1.push(&tool.name);
    }
    let arm = |(guards, names): (TokenStream, Vec<&str>)| {
        quote! {
            #(#names)|* => {
                #guards
                Tools::upstreams(tools).0.reply(tool, &arguments, context).await
            }
        }
    };
    groups.into_values().map(arm).collect()
}

fn operations(spec: &Spec) -> impl Iterator<Item = (&Tool, &Operation)> {
    spec.tools.iter().filter_map(|tool| Some((tool, tool.http.as_ref()?)))
}

fn upstream(
    Upstream { name, url, headers, query, basic_auth, timeout, .. }: &Upstream,
) -> TokenStream {
    let [headers, query] = [headers, query].map(|pairs| {
        let pairs = pairs.iter().map(|(name, value)| quote!((#name, #value)));
        quote!(&[#(#pairs),*])
    });
    let basic_auth = basic_auth.as_ref().map_or(quote!(None), |text| quote!(Some(#text)));
    let milliseconds = Literal::u128_unsuffixed(timeout.as_millis());
    quote! {
        upstream::Upstream {
            name: #name,
            url: #url,
            headers: #headers,
            query: #query,
            basic_auth: #basic_auth,
            timeout: std::time::Duration::from_millis(#milliseconds),
        }
    }
}

fn row(spec: &Spec, tool: &Tool, operation: &Operation) -> TokenStream {
    let (name, Operation { method, path, content_type, .. }) = (&tool.name, operation);
    let index = spec.upstreams.iter().position(|upstream| upstream.name == operation.upstream);
    let index = Literal::usize_unsuffixed(index.unwrap_or_default());
    let is_read_only = tool.effect == Effect::Read;
    let is_repeatable = tool.idempotent.unwrap_or(is_read_only);
    let bindings = operation.bindings.iter().map(|binding| {
        let Binding { parameter, name, location, style, .. } = binding;
        let [location, style] = [format!("{location:?}"), format!("{style:?}")].map(|name| ident(&name));
        quote!(upstream::Binding(#parameter, #name, upstream::Location::#location, upstream::Style::#style))
    });
    quote! {
        upstream::Operation {
            tool: #name,
            upstream: #index,
            method: #method,
            path: #path,
            content_type: #content_type,
            is_read_only: #is_read_only,
            is_repeatable: #is_repeatable,
            bindings: &[#(#bindings),*],
        }
    }
}

fn setting(setting: &Field) -> TokenStream {
    let (name, member) = (&setting.name, ident(&setting.rust_name));
    let variable = setting.env.as_deref().unwrap_or_default();
    let value = match setting.required || setting.default.is_some() {
        true => quote!(Some(&settings.#member)),
        false => quote!(settings.#member.as_ref()),
    };
    let constructor = if setting.secret { quote!(secret) } else { quote!(plain) };
    quote!(upstream::Setting::#constructor(#name, #variable, #value))
}

fn method(tool: &Tool, Operation { method, path, .. }: &Operation) -> TokenStream {
    let doc = doc(&format!("Sends {method} {path}"));
    let [name, input, constant] = [names::member, names::input_type, names::constant]
        .map(|convert| ident(&convert(&tool.name)));
    let output = output_type(&tool.output, &quote!());
    quote! {
        #doc
        pub fn #name<'a>(&'a self, input: &#input, context: &'a specsmith_mcp::Context)
            -> specsmith_upstream::Call<'a, #output>
        {
            self.0.call(tool::#constant, input, context)
        }
    }
}
