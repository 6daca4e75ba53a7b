//! Enums whose variants hold nothing.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use specsmith_spec::{Enum, Term, names};

use crate::syntax::{Serde, derives, doc, ident};

pub fn declared(choices: &Enum, about: &str, serde: Serde) -> TokenStream {
    let variants = choices.choices.iter().map(|choice| Variant {
        name: choice.rust_name.clone(),
        value: choice.text(),
        about: choice.description.clone().unwrap_or_else(|| choice.text()),
    });
    match choices.values().map(|value| value.as_i64()).collect::<Option<Vec<_>>>() {
        Some(numbers) => of_integers(&choices.rust_name, about, variants.collect(), &numbers),
        None => of_texts(&choices.rust_name, about, variants.collect(), serde),
    }
}

pub fn terms(name: &str, about: &str, terms: &[Term]) -> TokenStream {
    let variants = terms.iter().map(|term| Variant {
        name: names::camel(&term.name),
        value: term.name.clone(),
        about: term.description.clone(),
    });
    of_texts(name, about, variants.collect(), Serde::Both)
}

struct Variant {
    name: String,
    value: String,
    about: String,
}

fn of_texts(name: &str, about: &str, variants: Vec<Variant>, serde: Serde) -> TokenStream {
    let renames = variants.iter().map(|Variant { value, .. }| quote!(#[serde(rename = #value)]));
    enumeration(name, about, serde, quote!(), &variants, renames.collect())
}

fn of_integers(name: &str, about: &str, variants: Vec<Variant>, numbers: &[i64]) -> TokenStream {
    let as_number = quote!(#[serde(into = "i64", try_from = "i64")]);
    let common =
        enumeration(name, about, Serde::Both, as_number, &variants, vec![quote!(); variants.len()]);
    let name = ident(name);
    let variants: Vec<_> = variants.iter().map(|variant| ident(&variant.name)).collect();
    let numbers: Vec<_> = numbers.iter().copied().map(Literal::i64_unsuffixed).collect();
    quote! {
        #common

        impl std::convert::From<#name> for i64 {
            fn from(value: #name) -> i64 {
                match value {
                    #(#name::#variants => #numbers,)*
                }
            }
        }

        impl std::convert::TryFrom<i64> for #name {
            type Error = specsmith_mcp::generated::UnknownValue;

            fn try_from(number: i64) -> std::result::Result<Self, specsmith_mcp::generated::UnknownValue> {
                match number {
                    #(#numbers => Ok(Self::#variants),)*
                    _ => Err(specsmith_mcp::generated::UnknownValue(number)),
                }
            }
        }
    }
}

/// `attributes` go on the enum, and each of `renames` on its variant.
fn enumeration(
    name: &str,
    about: &str,
    serde: Serde,
    attributes: TokenStream,
    variants: &[Variant],
    renames: Vec<TokenStream>,
) -> TokenStream {
    let values = variants.iter().map(|variant| &variant.value);
    let docs = variants.iter().map(|variant| doc(&variant.about));
    let variants: Vec<_> = variants.iter().map(|variant| ident(&variant.name)).collect();
    let (doc, name) = (doc(about), ident(name));
    let derives = derives(serde, Some(quote!(Copy, Eq, PartialOrd, Ord, Hash,)));
    quote! {
        #doc
        #derives
        #attributes
        #[allow(clippy::enum_variant_names)]
        pub enum #name {
            #(#docs #renames #variants,)*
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
