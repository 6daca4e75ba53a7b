//! The `serve` command.

use std::sync::Arc;

use axum::Router;
use clap::{Arg, ArgAction, ArgMatches, Command};
use tokio::net::TcpListener;

use super::optional_flag;
use crate::http::{Endpoint, Rate, Token};
use crate::shutdown::Shutdown;
use crate::{Error, Result, Service, Spec, Subset, asks};

const RATE_LIMIT: &str = "built-in rate-limit";

pub fn command(word: &'static str, spec: &Spec) -> Command {
    let listen =
        Arg::new("listen").long("listen").value_name("ADDR").default_value("127.0.0.1:8000");
    let token = Arg::new("token").long("token").value_name("TOKEN");
    let token = token.env(token_variable(spec)).hide_env_values(true);
    let stateless = Arg::new("stateless").long("stateless").action(ArgAction::SetTrue);
    let rate = optional_flag(RATE_LIMIT).value_name("RATE").value_parser(str::parse::<Rate>);
    let command = Command::new(word)
        .about("Serve MCP over HTTP, at /mcp")
        .arg(listen.help("The address to listen on"))
        .arg(token.help("The bearer token that clients must send. Default: a new one, printed"))
        .arg(stateless.help("Keep no sessions, so that any replica can answer any request"))
        .args(Subset::flags())
        .arg(rate.help("Limit each user's requests, as in 10/s or 600/min"));
    #[cfg(feature = "oauth")]
    let command = command.args(oauth::flags());
    command
}

fn token_variable(spec: &Spec) -> String {
    heck::ToShoutySnakeCase::to_shouty_snake_case(spec.name) + "_TOKEN"
}

pub async fn run(service: Arc<dyn Service>, options: &ArgMatches) -> Result<()> {
    let service = Subset::read(options).apply(service)?;
    let mut endpoint = Endpoint::new(service.clone()).stateless(options.get_flag("stateless"));
    if let Some(rate) = options.get_one(RATE_LIMIT) {
        endpoint = endpoint.rate_limit(*rate);
    }
    #[cfg(feature = "oauth")]
    if let Some(oauth) = oauth::connect(service.spec(), options).await? {
        let metadata = oauth.metadata(&*service);
        return serve(endpoint.oauth(oauth), metadata, None, options).await;
    }
    let given = given_token(options);
    let token = given.clone().unwrap_or_else(Token::generate);
    if options.get_flag("stateless") {
        asks::share_key(token.expose());
        if given.is_none() {
            tracing::warn!("other replicas will refuse this token; give them all one --token");
        }
    }
    let printed = given.is_none().then(|| token.clone());
    serve(endpoint.token(token), Router::new(), printed, options).await
}

fn given_token(options: &ArgMatches) -> Option<Token> {
    options.get_one::<String>("token").filter(|token| !token.is_empty()).cloned().map(Token::new)
}

async fn serve(
    endpoint: Endpoint,
    other_routes: Router,
    new_token: Option<Token>,
    options: &ArgMatches,
) -> Result<()> {
    let address = options.get_one::<String>("listen").map_or("", String::as_str);
    let listener = TcpListener::bind(address).await.map_err(|error| {
        Error::new(format!("Cannot listen on {address}: {error}. Choose another with --listen."))
    })?;
    let shutdown = Shutdown::watch()?;
    println!("MCP: http://{}/mcp", listener.local_addr()?);
    if let Some(token) = new_token {
        println!("Token: {}", token.expose());
    }
    endpoint.serve_beside(listener, other_routes, shutdown.token().cancelled_owned()).await
}

#[cfg(feature = "oauth")]
mod oauth {
    use super::*;
    use crate::http::OAuth;

    const ISSUER: &str = "built-in oauth-issuer";
    const AUDIENCE: &str = "built-in oauth-audience";
    const PUBLIC_URL: &str = "built-in public-url";

    pub fn flags() -> [Arg; 3] {
        let issuer = optional_flag(ISSUER).value_name("URL").requires(AUDIENCE);
        let audience = optional_flag(AUDIENCE).value_name("TEXT").requires(ISSUER);
        let public_url = optional_flag(PUBLIC_URL).value_name("URL").requires(ISSUER);
        [
            issuer.help("Accept the access tokens of this OAuth issuer, in place of --token"),
            audience.help("The `aud` that those tokens must have, usually this server's URL"),
            public_url.help("The URL by which clients reach /mcp, if that is not the audience"),
        ]
    }

    pub async fn connect(spec: &Spec, options: &ArgMatches) -> Result<Option<OAuth>> {
        let text = |id| options.get_one::<String>(id).map(|text| text.trim());
        let (Some(issuer), Some(audience)) = (text(ISSUER), text(AUDIENCE)) else {
            return Ok(None);
        };
        // A forgotten token would bypass every scope if it were accepted too.
        if given_token(options).is_some() {
            let variable = token_variable(spec);
            return Err(Error::new(format!(
                "A server with --oauth-issuer takes no fixed token. Remove --token or {variable}."
            )));
        }
        let has_questions = !spec.extras.asking.is_empty();
        if has_questions && options.get_flag("stateless") && !asks::has_configured_key() {
            return Err(Error::new(
                "This server asks questions, so its replicas need one key to sign them with. Set \
                 SPECSMITH_STATE_KEY to the same long random text on each.",
            ));
        }
        let oauth = OAuth::connect(issuer, audience).await?;
        match text(PUBLIC_URL) {
            Some(url) => oauth.public_url(url).map(Some),
            None => Ok(Some(oauth)),
        }
    }
}
