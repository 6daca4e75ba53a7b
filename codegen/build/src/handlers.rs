//! The `Tools` trait, and the dispatch from a call to its method.

use proc_macro2::TokenStream;
use quote::quote;
use specsmith_spec::{Output, Spec, Tool, names};

use crate::syntax::{doc, ident, output_type};

pub fn emit(spec: &Spec) -> TokenStream {
    let doc = doc(&format!("The handlers of {}: {}", spec.name, spec.description));
    let methods = spec.tools.iter().map(method);
    let arms = spec.tools.iter().map(arm);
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
    quote! {
        #doc
        #[allow(dead_code, clippy::new_ret_no_self, clippy::wrong_self_convention)]
        pub trait Tools: Send + Sync + 'static {
            #(#methods)*

            #check_permission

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

fn method(tool: &Tool) -> TokenStream {
    let doc = doc(&tool.description);
    let name = ident(&names::member(&tool.name));
    let input = ident(&names::input_type(&tool.name));
    let output = output_type(&tool.output, &quote!());
    quote! {
        #doc
        fn #name(&self, input: #input, context: &specsmith_mcp::Context)
            -> impl Future<Output = specsmith_mcp::Result<#output>> + Send;
    }
}

fn arm(tool: &Tool) -> TokenStream {
    let name = &tool.name;
    let method = ident(&names::member(name));
    let permission = tool.permission.as_ref().map(|permission| {
        let permission = ident(&names::camel(permission));
        quote!(tools.check_permission(Permission::#permission, tool, &arguments, context).await?;)
    });
    // A method call could find another trait's `clone` or `into` first.
    let call = quote!(Tools::#method(tools, input, context).await);
    let reply = match tool.output {
        Output::Text => quote!(#call.map(specsmith_mcp::Reply::text)),
        Output::Content => call,
        Output::Json(_) => {
            let schema = tool.output_schema().unwrap_or_default().to_string();
            quote! {
                static OUTPUT: specsmith_mcp::generated::OutputSchema =
                    specsmith_mcp::generated::OutputSchema::new(#schema);
                OUTPUT.reply(tool, &#call?)
            }
        }
    };
    quote! {
        #name => {
            #permission
            let input = specsmith_mcp::generated::decode(arguments)?;
            #reply
        }
    }
}
