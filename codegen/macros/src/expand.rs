//! The work of `#[tools]`. After each mistake it still emits an impl that compiles, so that
//! rustc adds no errors of its own.

use std::collections::HashSet;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use specsmith_build::manifest::{Manifest, Method};
use specsmith_spec::names::{AUTHENTICATE, HOOKS, nearest};
use syn::ext::IdentExt;
use syn::{Error, ImplItem, ImplItemFn, ItemImpl, Path};

const USAGE: &str = "#[tools(NAME)] goes on `impl api::Tools for YourType`, where `api` is the \
    module that holds `include_spec!(\"NAME\")`";

pub fn tools(
    name: TokenStream,
    item: TokenStream,
    read_manifest: impl Fn(&str) -> Option<Manifest>,
) -> TokenStream {
    let mut handlers: ItemImpl = match syn::parse2(item.clone()) {
        Ok(handlers) => handlers,
        Err(_) => {
            let error = Error::new(Span::call_site(), USAGE).into_compile_error();
            return quote!(#error #item);
        }
    };
    let Some(module) = generated_module(&handlers) else {
        let error = Error::new(Span::call_site(), USAGE).into_compile_error();
        let service = placeholder_service(&handlers);
        return quote!(#error #handlers #service);
    };
    let name: String = name.to_string().replace([' ', '"'], "");
    let manifest = read_manifest(&name);
    let mistakes = match &manifest {
        Some(manifest) => reconcile(&mut handlers, manifest, &module),
        None => unknown_spec(&name).into_compile_error(),
    };
    let is_hook = |manifest: Manifest| manifest.methods.iter().all(|one| one.name != AUTHENTICATE);
    let can_authenticate = manifest.is_some_and(is_hook) && may_define(&handlers, AUTHENTICATE);
    let service = service(&handlers, &module, can_authenticate);
    quote!(#mistakes #handlers #service)
}

/// Whether the impl has this method, or an item such as a macro that could expand to it.
fn may_define(handlers: &ItemImpl, method: &str) -> bool {
    handlers.items.iter().any(|item| match item {
        ImplItem::Fn(function) => function.sig.ident.unraw() == method,
        _ => true,
    })
}

/// The `api` of `impl api::Tools for T`.
fn generated_module(handlers: &ItemImpl) -> Option<TokenStream> {
    let (Path { leading_colon, segments }, _) = handlers.trait_.as_ref()?;
    let module = segments.iter().take(segments.len().saturating_sub(1));
    (segments.len() > 1 && segments.last()?.ident == "Tools")
        .then(|| quote!(#leading_colon #(#module)::*))
}

fn unknown_spec(name: &str) -> Error {
    let message = match name {
        "" => "name the spec, as in #[tools(notes)] for notes.yaml".to_owned(),
        _ => format!(
            "this crate generates no spec named `{name}`\n\
             correct the name, or call specsmith_build::generate(\"{name}.yaml\") in its build.rs"
        ),
    };
    Error::new(Span::call_site(), message)
}

/// Makes `handlers` fit the trait. Returns an error for each change, and the methods it took out.
fn reconcile(handlers: &mut ItemImpl, manifest: &Manifest, module: &TokenStream) -> TokenStream {
    let module = module.to_string().replace(' ', "");
    let wanted: HashSet<_> = manifest.methods.iter().map(|method| plain(&method.name)).collect();
    let mut written = HashSet::new();
    let mut strays = Vec::new();
    for item in std::mem::take(&mut handlers.items) {
        if let ImplItem::Fn(function) = &item {
            let name = function.sig.ident.unraw().to_string();
            if !wanted.contains(name.as_str()) && !optional_hooks().any(|hook| hook == name) {
                strays.push(function.clone());
                continue;
            }
            written.insert(name);
        }
        handlers.items.push(item);
    }
    let mut missing: Vec<_> =
        manifest.methods.iter().filter(|method| !written.contains(plain(&method.name))).collect();
    let stubs = missing.iter().filter_map(|method| stub(method, &module));
    handlers.items.extend(stubs.map(ImplItem::Verbatim));

    let mut errors = Vec::new();
    for function in &strays {
        errors.push(stray_handler(function, &mut missing, manifest));
    }
    for method in missing {
        let message = missing_handler(method, manifest, &module);
        errors.push(Error::new_spanned(&handlers.self_ty, message));
    }
    let mut tokens: TokenStream = errors.into_iter().map(Error::into_compile_error).collect();
    if !strays.is_empty() {
        let ItemImpl { generics, self_ty, .. } = handlers;
        let bounds = &generics.where_clause;
        tokens.extend(quote!(#[allow(dead_code)] impl #generics #self_ty #bounds { #(#strays)* }));
    }
    tokens
}

fn plain(name: &str) -> &str {
    name.trim_start_matches("r#")
}

fn optional_hooks<'a>() -> impl Iterator<Item = &'a str> {
    HOOKS.into_iter().filter(|&hook| hook != "check_permission").chain([AUTHENTICATE])
}

fn stub(method: &Method, module: &str) -> Option<TokenStream> {
    let signature = method.signature(module);
    format!("#[allow(unused)] {signature} {{ unreachable!() }}").parse().ok()
}

fn missing_handler(method: &Method, manifest: &Manifest, module: &str) -> String {
    let Method { purpose, line, .. } = method;
    let (source, signature) = (&manifest.source, method.signature(module));
    format!(
        "{purpose} ({source}:{line}) has no handler\n\
         paste this into the impl, and fill in its body:\n\n\
         {signature} {{\n    // …\n}}\n"
    )
}

/// The error for a method that matches no tool. If it looks like a misspelling, the intended method
/// is removed from `missing`, so that only one error is reported.
fn stray_handler(function: &ImplItemFn, missing: &mut Vec<&Method>, manifest: &Manifest) -> Error {
    let name = function.sig.ident.unraw().to_string();
    let source = &manifest.source;
    let candidates = missing.iter().map(|&method| method.name.as_str()).chain(optional_hooks());
    let fix = match nearest(&name, candidates) {
        Some(meant) => {
            missing.retain(|method| method.name != meant);
            format!("did you mean `{meant}`?")
        }
        None if name == "check_permission" => {
            "declare `permissions` there, or remove it".to_owned()
        }
        None => "declare it under `tools` there, or move it to an impl block of its own".to_owned(),
    };
    Error::new(function.sig.ident.span(), format!("`{name}` is not a tool of {source}\n{fix}"))
}

fn service(handlers: &ItemImpl, module: &TokenStream, can_authenticate: bool) -> TokenStream {
    let spec = quote!(&#module::SPEC);
    let instructions = quote!(#module::Tools::instructions(self));
    let call = quote!(::std::boxed::Box::pin(#module::dispatch(self, _tool, _arguments, _context)));
    let authenticate = if can_authenticate {
        quote! {
            fn authenticate<'call>(
                &'call self,
                context: &'call ::specsmith_mcp::Context,
            ) -> ::specsmith_mcp::Authentication<'call> {
                ::std::boxed::Box::pin(#module::Tools::authenticate(self, context))
            }
        }
    } else {
        quote!(
            fn may_authenticate(&self) -> bool {
                false
            }
        )
    };
    service_impl(handlers, [spec, instructions, call], Some(authenticate))
}

/// A `Service` impl that is emitted only together with a compile error, so it never runs.
fn placeholder_service(handlers: &ItemImpl) -> TokenStream {
    service_impl(handlers, [(); 3].map(|()| quote!(unreachable!())), None)
}

fn service_impl(
    handlers: &ItemImpl,
    [spec, instructions, call]: [TokenStream; 3],
    authenticate: Option<TokenStream>,
) -> TokenStream {
    let ItemImpl { generics, self_ty, .. } = handlers;
    let bounds = generics.where_clause.to_token_stream();
    quote! {
        impl #generics ::specsmith_mcp::Service for #self_ty #bounds {
            fn spec(&self) -> &'static ::specsmith_mcp::Spec {
                #spec
            }

            fn instructions(&self) -> ::std::option::Option<::std::string::String> {
                #instructions
            }

            #authenticate

            fn call<'call>(
                &'call self,
                _tool: &'static ::specsmith_mcp::Tool,
                _arguments: ::specsmith_mcp::Value,
                _context: &'call ::specsmith_mcp::Context,
            ) -> ::specsmith_mcp::Call<'call> {
                #call
            }
        }
    }
}
