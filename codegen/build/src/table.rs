//! The static table that the runtime serves from.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use specsmith_spec::{CallOrder, Effect, ErrorStyle, Output, Spec, Tool, names};

use crate::syntax::{doc, ident};

pub fn emit(spec: &Spec) -> TokenStream {
    let Spec { name, command, version, description, .. } = spec;
    let instructions = spec.instructions.as_ref().map_or(quote!(None), |text| quote!(Some(#text)));
    let errors = match spec.errors {
        ErrorStyle::Text => quote!(Text),
        ErrorStyle::Json => quote!(Json),
    };
    let calls = match spec.calls {
        CallOrder::Concurrent => quote!(Concurrent),
        CallOrder::InOrder => quote!(InOrder),
    };
    let count = Literal::usize_unsuffixed(spec.handlers().count());
    let binary = spec.resources.iter().filter(|resource| resource.is_binary());
    let binary: Vec<_> = binary.map(|resource| &resource.handler.name).collect();
    let rows = spec.handlers().map(|tool| row(tool, binary.contains(&&tool.name)));
    let extras = crate::extras::reference(spec);
    let by_name = spec.handlers().enumerate().map(|(index, tool)| {
        let (doc, name) = (doc(&tool.description), ident(&names::constant(&tool.name)));
        let index = Literal::usize_unsuffixed(index);
        quote!(#doc pub static #name: &specsmith_mcp::Tool = &super::TOOL_TABLE[#index];)
    });
    quote! {
        /// The server, as its spec declares it.
        pub static SPEC: specsmith_mcp::Spec = specsmith_mcp::Spec {
            name: #name,
            command: #command,
            version: #version,
            description: #description,
            instructions: #instructions,
            errors: specsmith_mcp::ErrorStyle::#errors,
            calls: specsmith_mcp::CallOrder::#calls,
            tools: &TOOL_TABLE,
            extras: #extras,
        };

        /// Each tool, by name.
        #[allow(dead_code)]
        pub mod tool {
            #(#by_name)*
        }

        static TOOL_TABLE: [specsmith_mcp::Tool; #count] = [#(#rows),*];
    }
}

fn row(tool: &Tool, is_binary: bool) -> TokenStream {
    let (Tool { name, mcp, cli, .. }, description) = (tool, tool.full_description());
    let effect = match tool.effect {
        Effect::Read => quote!(Read),
        Effect::Write => quote!(Write),
        Effect::Destructive => quote!(Destructive),
    };
    let output = match tool.output {
        Output::Text => quote!(Text),
        Output::Content => quote!(Content),
        Output::Json(_) if is_binary => quote!(Bytes),
        Output::Json(_) if tool.structured => quote!(Structured),
        Output::Json(_) | Output::Messages => quote!(Json),
    };
    let positionals = tool.input.iter().filter(|field| field.positional).map(|field| &field.name);
    let listing = tool.listing().to_string();
    // The runtime checks a hook's reply against the listing, with this schema's patterns.
    let schema = schema(&tool.input_schema().to_string(), has_patterns(&listing));
    let [group, permission] = [&tool.group, &tool.permission]
        .map(|name| name.as_ref().map_or(quote!(None), |name| quote!(Some(#name))));
    quote! {
        specsmith_mcp::Tool {
            name: #name,
            description: #description,
            effect: specsmith_mcp::Effect::#effect,
            group: #group,
            permission: #permission,
            mcp: #mcp,
            cli: &[#(#cli),*],
            positionals: &[#(#positionals),*],
            output: specsmith_mcp::OutputKind::#output,
            listing: #listing,
            schema: #schema,
        }
    }
}

/// A `Schema` of the runtime. It links the regex engine only if it has patterns or `needs_patterns`.
pub fn schema(text: &str, needs_patterns: bool) -> TokenStream {
    match needs_patterns || has_patterns(text) {
        true => quote!(specsmith_mcp::generated::Schema::with_patterns(#text)),
        false => quote!(specsmith_mcp::generated::Schema::new(#text)),
    }
}

fn has_patterns(compact_json: &str) -> bool {
    compact_json.contains(r#""pattern":""#)
}
