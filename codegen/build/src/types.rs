//! Structs, enums and aliases.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;
use specsmith_spec::{Field, Output, Spec, Tagged, Type, Union, names};

use crate::enums::{self, terms};
use crate::syntax::{Serde, derives, doc, ident, member_type, rust_type};

pub fn has_dates(spec: &Spec) -> bool {
    items(spec).has_dates
}

fn items(spec: &Spec) -> Items<'_> {
    let mut items = Items::default();
    for declared in &spec.types {
        items.inline(&declared.ty, &declared.description);
        if !matches!(
            declared.ty,
            Type::Enum(_) | Type::Object(_) | Type::Union(_) | Type::Tagged(_)
        ) {
            let (doc, name) = (doc(&declared.description), ident(&names::camel(&declared.name)));
            let ty = rust_type(&declared.ty, &quote!());
            items.tokens.extend(quote!(#doc #[allow(dead_code)] pub type #name = #ty;));
        }
    }
    if !spec.settings.is_empty() {
        items.structure("Settings", "What the server starts with.", &spec.settings);
    }
    // A shared parameter's types get `Deserialize` if any handler takes them.
    let (forwarded, handled): (Vec<_>, Vec<_>) =
        spec.handlers().partition(|tool| tool.http.is_some());
    for tool in handled.into_iter().chain(forwarded) {
        items.serde = if tool.http.is_some() { Serde::SerializeOnly } else { Serde::Both };
        let about = format!("The parameters of {}.", tool.name);
        items.structure(&names::input_type(&tool.name), &about, &tool.input);
        items.serde = Serde::Both;
        if let Output::Json(ty) = &tool.output {
            items.inline(ty, &format!("The result of {}.", tool.name));
        }
    }
    items
}

pub fn emit(spec: &Spec) -> TokenStream {
    let items = items(spec);
    let mut tokens = items.tokens;
    if items.has_dates {
        tokens.extend(quote!(specsmith_mcp::needs_dates!();));
    }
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
    has_dates: bool,
    serde: Serde,
}

impl<'a> Items<'a> {
    /// Emits the enums and objects that are written out in `ty`.
    fn inline(&mut self, ty: &'a Type, about: &str) {
        match ty {
            Type::Date | Type::DateTime => self.has_dates = true,
            Type::Array { items: inner, .. } | Type::Map(inner) | Type::Nullable(inner) => {
                self.inline(inner, about);
            }
            Type::Enum(choices) if self.emitted.insert(&choices.rust_name) => {
                self.tokens.extend(enums::declared(choices, about, self.serde));
            }
            Type::Tagged(tagged) if self.emitted.insert(&tagged.rust_name) => {
                self.tagged(tagged, about);
            }
            Type::Object(object) if self.emitted.insert(&object.rust_name) => {
                self.structure(&object.rust_name, about, &object.fields);
            }
            Type::Union(union) if self.emitted.insert(&union.rust_name) => self.union(union, about),
            _ => {}
        }
    }

    fn union(&mut self, union: &'a Union, about: &str) {
        let (doc, name, derives) = (doc(about), ident(&union.rust_name), derives(self.serde, None));
        let variants = union.choices.iter().map(|choice| {
            let kind = ident(&names::camel(choice.json_kind().unwrap_or_default()));
            let ty = member_type(choice);
            quote!(#kind(#ty))
        });
        let has_object = union.choices.iter().any(|choice| choice.json_kind() == Some("object"));
        let allow = has_object.then(|| quote!(#[allow(clippy::large_enum_variant)]));
        // serde would also read a list as a struct, so the list is tried first.
        let mut variants: Vec<_> = union.choices.iter().zip(variants).collect();
        variants.sort_by_key(|(choice, _)| {
            matches!(choice.resolved(), Type::Object(_) | Type::Tagged(_) | Type::Recursive(_))
        });
        let variants = variants.into_iter().map(|(_, variant)| variant);
        self.tokens.extend(
            quote!(#doc #derives #allow #[serde(untagged)] pub enum #name { #(#variants,)* }),
        );
        union.choices.iter().for_each(|choice| self.inline(choice, about));
    }

    fn tagged(&mut self, Tagged { rust_name, tag, variants, .. }: &'a Tagged, about: &str) {
        let arms = variants.iter().map(|variant| {
            let (doc, name) = (doc(&variant.description), ident(&variant.rust_name));
            let members = variant.fields.iter().map(|field| member(field, quote!()));
            let body = (!variant.fields.is_empty()).then(|| quote!({ #(#members,)* }));
            let wire_name = &variant.name;
            quote!(#doc #[serde(rename = #wire_name)] #name #body)
        });
        let (doc, name, derives) = (doc(about), ident(rust_name), derives(self.serde, None));
        self.tokens.extend(quote! {
            #doc
            #derives
            #[serde(tag = #tag)]
            #[allow(clippy::enum_variant_names, clippy::large_enum_variant)]
            pub enum #name { #(#arms,)* }
        });
        for field in variants.iter().flat_map(|variant| &variant.fields) {
            self.inline(&field.ty, &field.description);
        }
    }

    fn structure(&mut self, name: &str, about: &str, fields: &'a [Field]) {
        let (doc, name) = (doc(about), ident(name));
        let derives = derives(self.serde, fields.iter().all(is_option).then(|| quote!(Default,)));
        let members = fields.iter().map(|field| member(field, quote!(pub)));
        self.tokens.extend(quote!(#doc #derives pub struct #name { #(#members,)* }));
        for field in fields {
            self.inline(&field.ty, &field.description);
        }
    }
}

fn is_option(field: &Field) -> bool {
    field.nullable || (!field.required && field.default.is_none())
}

fn member(field: &Field, visibility: TokenStream) -> TokenStream {
    let (wire_name, name) = (&field.name, &field.rust_name);
    let mut ty = if field.secret { quote!(specsmith_mcp::Secret) } else { member_type(&field.ty) };
    let mut options = Vec::new();
    if name.trim_start_matches("r#") != wire_name {
        options.push(quote!(rename = #wire_name));
    }
    if field.clearable {
        ty = quote!(Option<#ty>);
    }
    if is_option(field) {
        ty = quote!(Option<#ty>);
        if !field.nullable {
            options.push(quote!(skip_serializing_if = "Option::is_none"));
        }
    }
    let is_duration = matches!(field.ty.resolved(), Type::Duration(_));
    options.extend(match (is_duration, field.clearable) {
        (true, true) => {
            Some(quote!(default, with = "specsmith_mcp::generated::clearable_duration"))
        }
        (false, true) => {
            Some(quote!(default, deserialize_with = "specsmith_mcp::generated::clearable"))
        }
        (true, false) if is_option(field) => {
            Some(quote!(default, with = "specsmith_mcp::generated::optional_duration"))
        }
        (true, false) => Some(quote!(with = "specsmith_mcp::generated::duration")),
        (false, false) => None,
    });
    let serde = (!options.is_empty()).then(|| quote!(#[serde(#(#options),*)]));
    let advice = field.deprecated.as_ref().map(ToString::to_string).unwrap_or_default();
    let (doc, name) = (doc(&format!("{} {advice}", field.description)), ident(name));
    quote!(#doc #serde #visibility #name: #ty)
}
