//! The `Tools` trait, and the dispatch from a call to its method.

use proc_macro2::TokenStream;
use quote::quote;
use specsmith_spec::{Output, Resource, Spec, Tool, names};

use crate::extras::{question_key, watch_name};
use crate::methods::{self, Method, Role};
use crate::syntax::{doc, ident};
use crate::upstreams;

pub fn emit(spec: &Spec) -> TokenStream {
    let doc = doc(&format!("The handlers of {}: {}", spec.name, spec.description));
    let all = methods::of(spec);
    let methods = all.iter().map(method);
    let arms = all.iter().map(arm).chain(spec.resources.iter().map(watch_arm));
    let arms = arms.chain(upstreams::arms(spec, guards));
    let upstreams = upstreams::accessor(spec);
    let check_permission = (!spec.permissions.is_empty()).then(|| {
        quote! {
            /// Runs after validation and before the handler of a tool that needs a permission.
            /// An error refuses the call.
            fn check_permission(
                &self,
                permission: Permission,
                tool: &'static specsmith_mcp::Tool,
                arguments: &specsmith_mcp::Value,
                context: &specsmith_mcp::Context,
            ) -> impl Future<Output = specsmith_mcp::Result<()>> + Send;
        }
    });
    let authenticate = all.iter().all(|method| method.name != names::AUTHENTICATE).then(|| {
        quote! {
            /// Says who sent an HTTP request. A user is let in, an error refuses the request, and
            /// `None` leaves the decision to the server's token or OAuth issuer.
            fn authenticate(
                &self,
                _context: &specsmith_mcp::Context,
            ) -> impl Future<Output = specsmith_mcp::Result<Option<specsmith_mcp::User>>> + Send {
                async { Ok(None) }
            }
        }
    });
    quote! {
        #doc
        #[allow(dead_code, clippy::new_ret_no_self, clippy::wrong_self_convention)]
        pub trait Tools: Send + Sync + 'static {
            #(#methods)*

            #check_permission

            #authenticate

            #upstreams

            /// Runs before validation. A reply or an error answers the call; `None` lets it go on.
            fn before_call(
                &self,
                _tool: &'static specsmith_mcp::Tool,
                _arguments: &specsmith_mcp::Value,
                _context: &specsmith_mcp::Context,
            ) -> impl Future<Output = specsmith_mcp::Result<Option<specsmith_mcp::Reply>>> + Send {
                async { Ok(None) }
            }

            /// Sees every reply last, failures too, and may add to it.
            fn after_call(
                &self,
                _tool: &'static specsmith_mcp::Tool,
                _reply: &mut specsmith_mcp::Reply,
                _context: &specsmith_mcp::Context,
            ) -> impl Future<Output = ()> + Send {
                async {}
            }

            /// What a client is told on connecting.
            fn instructions(&self) -> Option<String> {
                SPEC.instructions.map(str::to_owned)
            }
        }

        /// Answers one call with `tools`. `#[tools]` makes this its `Service::call`.
        #[allow(dead_code)]
        pub async fn dispatch(
            tools: &impl Tools,
            tool: &'static specsmith_mcp::Tool,
            arguments: specsmith_mcp::Value,
            context: &specsmith_mcp::Context,
        ) -> specsmith_mcp::Reply {
            let outcome = async {
                if let Some(reply) = tools.before_call(tool, &arguments, context).await? {
                    return Ok(reply);
                }
                let arguments = tool.check(arguments)?;
                match tool.name {
                    #(#arms)*
                    other => Err(specsmith_mcp::Error::new(format!("{other} is another spec's tool"))),
                }
            };
            let outcome = specsmith_mcp::generated::catch_panic(tool, outcome).await;
            let mut reply = SPEC.render(tool, outcome, context);
            tools.after_call(tool, &mut reply, context).await;
            reply
        }
    }
}

fn method(method: &Method) -> TokenStream {
    let doc = match method.role {
        Role::Tool | Role::Content => doc(&method.owner.description),
        Role::Lister | Role::Completer => {
            doc(&format!("Gives {}.", method.purpose.replace('`', "")))
        }
    };
    let (name, [input, output]) = (ident(&method.name), method.types(&quote!()));
    quote! {
        #doc
        fn #name(&self, input: #input, context: &specsmith_mcp::Context)
            -> impl Future<Output = specsmith_mcp::Result<#output>> + Send;
    }
}

fn arm(method: &Method) -> TokenStream {
    let (row, name, owner) = (method.row_name(), ident(&method.name), method.owner);
    // A method call could find another trait's `clone` or `into` first.
    let call = quote!(Tools::#name(tools, input, context).await);
    // A list or a completion is about no resource in particular.
    let in_general = || {
        let constant = ident(&names::constant(&owner.name));
        permission_check(
            owner,
            quote!(tool::#constant),
            quote!(&specsmith_mcp::generated::no_arguments()),
        )
    };
    let (guards, reply) = match method.role {
        Role::Tool => (guards(owner), reply(owner, call)),
        Role::Content => {
            let reply = reply(owner, call);
            (
                guards(owner),
                quote!(let reply = { #reply }; reply.map(specsmith_mcp::generated::as_content)),
            )
        }
        Role::Lister => {
            let guard = in_general().map(|check| {
                quote!(if let Err(refusal) = #check { return specsmith_mcp::generated::refused_page(refusal); })
            });
            let input = ident(&names::input_type(&owner.name));
            (quote!(#guard), quote!(specsmith_mcp::generated::page_reply(#call?, #input::uri)))
        }
        Role::Completer => {
            let guard = in_general().map(|check| quote!(#check?;));
            let reply = quote!(specsmith_mcp::Reply::json(&#call?).map(specsmith_mcp::generated::as_content));
            (quote!(#guard), reply)
        }
    };
    quote! {
        #row => {
            #guards
            let input = specsmith_mcp::generated::decode(arguments)?;
            #reply
        }
    }
}

/// Answers a subscription with the resource's own URI, if the caller may read it.
fn watch_arm(resource: &Resource) -> TokenStream {
    let (row, owner) = (watch_name(resource), &resource.handler);
    let (constant, input) =
        (ident(&names::constant(&owner.name)), ident(&names::input_type(&owner.name)));
    let guard = permission_check(owner, quote!(tool::#constant), quote!(&arguments))
        .map(|check| quote!(#check?;));
    quote! {
        #row => {
            let arguments = tool::#constant.check(arguments)?;
            #guard
            let input: #input = specsmith_mcp::generated::decode(arguments)?;
            Ok(specsmith_mcp::generated::as_content(specsmith_mcp::Reply::text(input.uri())))
        }
    }
}

fn permission_check(owner: &Tool, row: TokenStream, arguments: TokenStream) -> Option<TokenStream> {
    let permission = ident(&names::camel(owner.permission.as_ref()?));
    Some(quote!(tools.check_permission(Permission::#permission, #row, #arguments, context).await))
}

/// What runs between validation and the handler.
fn guards(tool: &Tool) -> TokenStream {
    let permission =
        permission_check(tool, quote!(tool), quote!(&arguments)).map(|check| quote!(#check?;));
    let confirm = tool.confirm.iter();
    let keys = tool.asks.iter().map(|question| question_key(question));
    let asks = (!tool.asks.is_empty())
        .then(|| quote!(context.insert(specsmith_mcp::generated::Declared(&[#(#keys),*]));));
    quote! {
        #permission
        #(specsmith_mcp::generated::confirm(context, #confirm, &arguments).await?;)*
        #asks
    }
}

fn reply(tool: &Tool, call: TokenStream) -> TokenStream {
    match tool.output {
        Output::Text => quote!(#call.map(specsmith_mcp::Reply::text)),
        Output::Content => call,
        Output::Messages => quote!(specsmith_mcp::Reply::json(&#call?)),
        Output::Json(_) => {
            let schema = tool.output_schema().unwrap_or_default().to_string();
            let schema = crate::table::schema(&schema, false);
            quote! {
                static OUTPUT: specsmith_mcp::generated::Schema = #schema;
                OUTPUT.reply(tool, &#call?)
            }
        }
    }
}
