//! A spec's names, prose and types as Rust tokens.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use specsmith_spec::{Output, Type, names};

pub fn ident(name: &str) -> Ident {
    format_ident!("{name}")
}

/// Prose as one line of rustdoc, in which nothing is markup, a link or a doctest.
pub fn doc(prose: &str) -> TokenStream {
    let mut line = String::new();
    for word in prose.split_whitespace() {
        line.push(' ');
        for character in word.chars() {
            match character {
                '\\' | '`' | '[' | ']' | '<' | '>' | '*' | '#' | '~' => {
                    line.extend(['\\', character])
                }
                '"' | '\'' => line.push(character),
                // rustc refuses some invisible characters in a comment.
                _ => line.extend(character.escape_debug()),
            }
        }
    }
    if line.is_empty() { quote!() } else { quote!(#[doc = #line]) }
}

/// `module` is the path to the generated types with its last `::`, or nothing from within.
pub fn rust_type(ty: &Type, module: &TokenStream) -> TokenStream {
    let generated = |name: &str| {
        let name = ident(name);
        quote!(#module #name)
    };
    match ty {
        Type::String { .. } => quote!(String),
        Type::Integer(range) if range.is_unsigned() => quote!(u64),
        Type::Integer(_) => quote!(i64),
        Type::Number(_) => quote!(f64),
        Type::Boolean => quote!(bool),
        Type::Duration(_) => quote!(std::time::Duration),
        Type::Date => quote!(specsmith_mcp::Date),
        Type::DateTime => quote!(specsmith_mcp::Timestamp),
        Type::Bytes => quote!(specsmith_mcp::Bytes),
        Type::Nullable(inner) => {
            let inner = rust_type(inner, module);
            quote!(Option<#inner>)
        }
        Type::Any => quote!(specsmith_mcp::Value),
        Type::Array { items, .. } => {
            let items = rust_type(items, module);
            quote!(Vec<#items>)
        }
        Type::Map(values) => {
            let values = rust_type(values, module);
            quote!(std::collections::BTreeMap<String, #values>)
        }
        Type::Enum(choices) => generated(&choices.rust_name),
        Type::Object(object) => generated(&object.rust_name),
        Type::Union(union) => generated(&union.rust_name),
        Type::Tagged(tagged) => generated(&tagged.rust_name),
        Type::Recursive(recursion) => generated(&names::camel(&recursion.name)),
        Type::Declared(declared) => generated(&names::camel(&declared.name)),
    }
}

/// The type of a field or a variant, which needs a box to hold the type that it is part of.
pub fn member_type(ty: &Type) -> TokenStream {
    let plain = rust_type(ty, &quote!());
    match ty.resolved() {
        Type::Recursive(_) => quote!(std::boxed::Box<#plain>),
        _ => plain,
    }
}

pub fn output_type(output: &Output, module: &TokenStream) -> TokenStream {
    match output {
        Output::Text => quote!(String),
        Output::Content => quote!(specsmith_mcp::Reply),
        Output::Messages => quote!(Vec<specsmith_mcp::Message>),
        Output::Json(ty) => rust_type(ty, module),
    }
}

/// Which of serde's traits a type gets.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Serde {
    #[default]
    Both,
    /// For what is only sent to an upstream. `Deserialize` is the slowest derive to compile.
    SerializeOnly,
}

pub fn derives(serde: Serde, more: Option<TokenStream>) -> TokenStream {
    let deserialize = (serde == Serde::Both)
        .then(|| quote!(#[derive(specsmith_mcp::generated::serde::Deserialize)]));
    quote! {
        #[derive(Clone, Debug, PartialEq, #more)]
        #[derive(specsmith_mcp::generated::serde::Serialize)]
        #deserialize
        #[serde(crate = "specsmith_mcp::generated::serde")]
        #[allow(dead_code, clippy::upper_case_acronyms)]
    }
}
