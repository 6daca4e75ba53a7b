//! Structs, enums and aliases.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;
use specsmith_spec::{Field, Output, Spec, Term, Type, Union, names};

use crate::syntax::{doc, ident, rust_type};

pub fn emit(spec: &Spec) -> TokenStream {
    let mut items = Items::default();
    for declared in &spec.types {
        items.inline(&declared.ty, &declared.description);
        if !matches!(declared.ty, Type::Enum(_) | Type::Object(_) | Type::Union(_)) {
            let (doc, name) = (doc(&declared.description), ident(&names::camel(&declared.name)));
            let ty = rust_type(&declared.ty, &quote!());
            items.tokens.extend(quote!(#doc #[allow(dead_code)] pub type #name = #ty;));
        }
    }
    for tool in &spec.tools {
        let about = format!("The parameters of {}.", tool.name);
        items.structure(&names::input_type(&tool.name), &about, &tool.input);
        if let Output::Json(ty) = &tool.output {
            items.inline(ty, &format!("The result of {}.", tool.name));
        }
    }
    let mut tokens = items.tokens;
    if !spec.permissions.is_empty() {
        tokens.extend(terms("Permission", "What a tool may need.", &spec.permissions));
    }
    if !spec.error_codes.is_empty() {
        tokens.extend(terms("ErrorCode", "Why a tool may fail.", &spec.error_codes));
        tokens.extend(quote! {
            #[allow(dead_code)]
            impl ErrorCode {
                /// A failure with this code. Say what went wrong and what to do next.
                pub fn error(self, message: impl Into<String>) -> specsmith_mcp::Error {
                    specsmith_mcp::Error::with_code(self.as_str(), message)
                }
            }
        });
    }
    tokens
}

#[derive(Default)]
struct Items<'a> {
    tokens: TokenStream,
    /// A shared parameter's types are met once for each tool that uses it.
    emitted: HashSet<&'a str>,
}

impl<'a> Items<'a> {
    /// Emits the enums and objects that are written out in `ty`.
    fn inline(&mut self, ty: &'a Type, about: &str) {
        match ty {
            Type::Array { items: inner, .. } | Type::Map(inner) => self.inline(inner, about),
            Type::Enum(choices) if self.emitted.insert(&choices.rust_name) => {
                let values = choices.values.iter().map(|value| (value.as_str(), value.as_str()));
                self.tokens.extend(enumeration(&choices.rust_name, about, values));
            }
            Type::Object(object) if self.emitted.insert(&object.rust_name) => {
                self.structure(&object.rust_name, about, &object.fields);
            }
            Type::Union(union) if self.emitted.insert(&union.rust_name) => self.union(union, about),
            _ => {}
        }
    }

    fn union(&mut self, union: &'a Union, about: &str) {
        let (doc, name, derives) = (doc(about), ident(&union.rust_name), derives(None));
        let variants = union.choices.iter().map(|choice| {
            let kind = ident(&names::camel(choice.json_kind().unwrap_or_default()));
            let ty = rust_type(choice, &quote!());
            quote!(#kind(#ty))
        });
        self.tokens
            .extend(quote!(#doc #derives #[serde(untagged)] pub enum #name { #(#variants,)* }));
        union.choices.iter().for_each(|choice| self.inline(choice, about));
    }

    fn structure(&mut self, name: &str, about: &str, fields: &'a [Field]) {
        let (doc, name) = (doc(about), ident(name));
        let derives = derives(fields.iter().all(is_option).then(|| quote!(Default,)));
        let members = fields.iter().map(member);
        self.tokens.extend(quote!(#doc #derives pub struct #name { #(#members,)* }));
        for field in fields {
            self.inline(&field.ty, &field.description);
        }
    }
}

fn is_option(field: &Field) -> bool {
    field.nullable || (!field.required && field.default.is_none())
}

fn member(field: &Field) -> TokenStream {
    let wire_name = &field.name;
    let name = names::member(wire_name);
    let mut ty = rust_type(&field.ty, &quote!());
    let mut options = Vec::new();
    if name.trim_start_matches("r#") != wire_name {
        options.push(quote!(rename = #wire_name));
    }
    if is_option(field) {
        ty = quote!(Option<#ty>);
        if !field.nullable {
            options.push(quote!(skip_serializing_if = "Option::is_none"));
        }
    }
    if matches!(field.ty.resolved(), Type::Duration(_)) {
        options.push(match is_option(field) {
            true => quote!(default, with = "specsmith_mcp::generated::optional_duration"),
            false => quote!(with = "specsmith_mcp::generated::duration"),
        });
    }
    let serde = (!options.is_empty()).then(|| quote!(#[serde(#(#options),*)]));
    let (doc, name) = (doc(&field.description), ident(&name));
    quote!(#doc #serde pub #name: #ty)
}

fn terms(name: &str, about: &str, terms: &[Term]) -> TokenStream {
    enumeration(name, about, terms.iter().map(|term| (&*term.name, &*term.description)))
}

/// `choices` are each value with its meaning.
fn enumeration<'a>(
    name: &str,
    about: &str,
    choices: impl Iterator<Item = (&'a str, &'a str)>,
) -> TokenStream {
    let (values, docs): (Vec<_>, Vec<_>) =
        choices.map(|(value, about)| (value, doc(about))).unzip();
    let variants: Vec<_> = values.iter().map(|value| ident(&names::camel(value))).collect();
    let (doc, name) = (doc(about), ident(name));
    let derives = derives(Some(quote!(Copy, Eq, PartialOrd, Ord, Hash,)));
    quote! {
        #doc
        #derives
        #[allow(clippy::enum_variant_names)]
        pub enum #name {
            #(#docs #[serde(rename = #values)] #variants,)*
        }

        #[allow(dead_code)]
        impl #name {
            /// Every value, in the spec's order.
            pub const ALL: &[Self] = &[#(Self::#variants),*];

            /// The value as the spec writes it.
            pub fn as_str(self) -> &'static str {
                match self {
                    #(Self::#variants => #values,)*
                }
            }
        }

        impl std::fmt::Display for #name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }
    }
}

fn derives(more: Option<TokenStream>) -> TokenStream {
    quote! {
        #[derive(Clone, Debug, PartialEq, #more)]
        #[derive(specsmith_mcp::generated::serde::Serialize)]
        #[derive(specsmith_mcp::generated::serde::Deserialize)]
        #[serde(crate = "specsmith_mcp::generated::serde")]
        #[allow(dead_code, clippy::upper_case_acronyms)]
    }
}
