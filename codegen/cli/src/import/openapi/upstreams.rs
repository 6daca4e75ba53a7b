//! Converts servers and security schemes to settings and upstreams. Operations share an upstream if
//! they have the same address and accept the same credentials.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value, json};
use specsmith_spec::{CLIENT_HEADERS, is_header_name};

use super::document::{Document, Operation, list};
use super::naming::{self, Names};
use crate::import::draft::Draft;
use crate::import::tools::text;

/// Stands for the bearer token of a document that declares no security scheme.
const ASSUMED_SCHEME: &str = "api_token";

pub struct Upstreams {
    upstreams: Vec<Upstream>,
    /// For each operation, the index of its upstream.
    chosen: Vec<usize>,
}

pub struct Upstream {
    /// `None` if it is the only one, which a tool need not name.
    pub name: Option<String>,
    /// Its entry in the spec.
    keys: Value,
}

impl Upstreams {
    /// Adds `settings` and `upstreams` to the draft.
    pub fn new<'a>(
        document: &'a Document,
        operations: &[Operation<'a>],
        draft: &mut Draft,
    ) -> Self {
        let usual = usual_schemes(document, operations);
        let mut distinct = IndexSet::new();
        let choose = |operation: &Operation<'a>| {
            distinct
                .insert_full((address(document, operation), schemes(document, operation, &usual)))
                .0
        };
        let chosen: Vec<_> = operations.iter().map(choose).collect();

        // `token` is reserved, because `serve` reads its own token from `NAME_TOKEN`.
        let mut settings =
            Settings { document, draft, names: Names::new(["token"]), known: IndexMap::new() };
        let (mut names, mut upstreams) = (Names::new([]), Vec::new());
        for (address, schemes) in &distinct {
            let url = settings.address(address);
            let mut keys = json!({"url": format!("{{{url}}}")});
            schemes.iter().for_each(|scheme| settings.add_credential(scheme, &mut keys));
            let wanted = match (url.strip_suffix("_url"), &schemes[..]) {
                (Some(host), _) if host != "base" => host.to_owned(),
                _ if *schemes == usual => "api".to_owned(),
                _ => naming::snake(&schemes.join(" or ")).unwrap_or_else(|| "api".to_owned()),
            };
            upstreams.push(Upstream { name: Some(names.claim(&wanted)), keys });
        }
        let entries =
            upstreams.iter().filter_map(|one| Some((one.name.clone()?, one.keys.clone())));
        draft.spec["upstreams"] = entries.collect::<Map<_, _>>().into();
        if let [only] = &mut upstreams[..] {
            only.name = None;
        }
        Self { upstreams, chosen }
    }

    pub fn of(&self, operation: usize) -> &Upstream {
        &self.upstreams[self.chosen[operation]]
    }
}

impl Upstream {
    /// Whether a setting gives this header or query value, so that no parameter should.
    pub fn sends(&self, location: &str, name: &str) -> bool {
        let key = if location == "header" { "headers" } else { location };
        let mut names = self.keys[key].as_object().into_iter().flat_map(Map::keys);
        names.any(|own| own == name || (location == "header" && own.eq_ignore_ascii_case(name)))
    }
}

/// The first server's URL, with the defaults of its variables.
fn address(document: &Document, operation: &Operation) -> String {
    let owners = [operation.keys, operation.item, &document.0];
    url_of(owners.into_iter().find(|owner| !list(&owner["servers"]).is_empty()))
}

fn url_of(owner: Option<&Value>) -> String {
    let server = owner.map_or(&Value::Null, |owner| &owner["servers"][0]);
    let variables = server["variables"].as_object().into_iter().flatten();
    variables.fold(text(&server["url"]).unwrap_or_default().to_owned(), |url, (name, variable)| {
        let default = variable["default"].as_str().map(String::from);
        let default = default.or(variable["default"].as_number().map(ToString::to_string));
        default.map_or(url.clone(), |default| url.replace(&format!("{{{name}}}"), &default))
    })
}

fn named_in(security: &Value) -> Vec<&str> {
    let names = list(security).iter().filter_map(Value::as_object).flat_map(Map::keys);
    names.map(String::as_str).collect::<IndexSet<_>>().into_iter().collect()
}

fn declared(document: &Document) -> impl Iterator<Item = (&str, &Value)> {
    let schemes = document.0["components"]["securitySchemes"].as_object().into_iter().flatten();
    schemes.filter_map(|(name, scheme)| Some((name.as_str(), document.resolve(scheme).ok()?)))
}

/// The security schemes to use for an operation that names none. Such operations often need a
/// credential anyway, or get a higher rate limit with one.
fn usual_schemes<'a>(document: &'a Document, operations: &[Operation<'a>]) -> Vec<&'a str> {
    let mut counts = IndexMap::<_, usize>::new();
    for operation in operations {
        *counts.entry(named_in(&operation.keys["security"])).or_default() += 1;
    }
    counts.shift_remove(&Vec::new());
    let commonest =
        counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(names, _)| names);
    let all = declared(document).map(|(name, _)| name).collect();
    let choices = [named_in(&document.0["security"]), commonest.unwrap_or_default(), all];
    choices.into_iter().find(|names| !names.is_empty()).unwrap_or_else(|| vec![ASSUMED_SCHEME])
}

/// An operation's security schemes. An API key that is also listed as a parameter stays a setting,
/// so that the model is never asked for it.
fn schemes<'a>(
    document: &'a Document,
    operation: &Operation<'a>,
    usual: &[&'a str],
) -> Vec<&'a str> {
    let mut names = named_in(&operation.keys["security"]);
    if names.is_empty() {
        names = usual.to_vec();
    }
    for parameter in operation.parameters().filter_map(|one| document.resolve(one).ok()) {
        let is_same =
            |scheme: &Value| ["name", "in"].iter().all(|key| scheme[key] == parameter[key]);
        let keys = declared(document).filter(|(_, one)| one["type"] == "apiKey" && is_same(one));
        let missing: Vec<_> =
            keys.map(|(name, _)| name).filter(|key| !names.contains(key)).collect();
        names.extend(missing);
    }
    names
}

struct Settings<'a> {
    document: &'a Document,
    draft: &'a mut Draft,
    names: Names,
    /// The setting that was created for each address and each security scheme, if any.
    known: IndexMap<(&'static str, String), Option<String>>,
}

/// Where a request carries a credential, and what comes before it there.
enum Carrier<'a> {
    Header(&'a str, String),
    Query(&'a str),
    Basic,
}

impl Settings<'_> {
    fn add(&mut self, wanted: &str, keys: Value) -> String {
        let name = self.names.claim(wanted);
        self.draft.spec["settings"][&name] = keys;
        name
    }

    fn address(&mut self, address: &str) -> String {
        if let Some(Some(name)) = self.known.get(&("address", address.to_owned())) {
            return name.clone();
        }
        let is_main = address == url_of(Some(&self.document.0));
        let host =
            address.split_once("://").and_then(|(_, rest)| naming::snake(rest.split('.').next()?));
        let wanted =
            host.filter(|_| !is_main).map_or("base_url".into(), |host| format!("{host}_url"));
        let is_whole = ["https://", "http://"].iter().any(|scheme| address.starts_with(scheme))
            && !address.contains('{');
        let keys = match (is_whole, address.trim_end_matches('/')) {
            (true, url) => {
                json!({"type": "string", "default": url, "description": "The API's address."})
            }
            (false, rest) => {
                let hint =
                    if rest.is_empty() { String::new() } else { format!(", including {rest}") };
                let description = format!("The API's whole address{hint}.");
                json!({"type": "string", "required": true, "description": description})
            }
        };
        let name = self.add(&wanted, keys);
        let path = ["settings".to_owned(), name.clone()];
        if !is_whole {
            self.draft.note(&path, "the document gives no whole address, so it has no default");
        } else if !is_main {
            self.draft
                .note(&path, "some operations have this other address, which gets credentials too");
        }
        self.known.insert(("address", address.to_owned()), Some(name.clone()));
        name
    }

    /// Each credential is optional, and is sent if its setting is given.
    fn add_credential(&mut self, name: &str, upstream: &mut Value) {
        let document = self.document;
        let assumed = json!({"type": "http", "scheme": "bearer"});
        let scheme = declared(document).find(|(own, _)| *own == name).map(|(_, scheme)| scheme);
        let is_assumed = scheme.is_none() && name == ASSUMED_SCHEME;
        let scheme = scheme.unwrap_or(if is_assumed { &assumed } else { &Value::Null });
        let (carrier, key) = (carrier(scheme), ("scheme", name.to_owned()));
        if !self.known.contains_key(&key) {
            let setting = self.credential_setting(name, scheme, carrier.as_ref(), is_assumed);
            self.known.insert(key.clone(), setting);
        }
        let (Some(carrier), Some(setting)) = (carrier, &self.known[&key]) else { return };
        let (slot, prefix) = match carrier {
            Carrier::Header(header, prefix) => (&mut upstream["headers"][header], prefix),
            Carrier::Query(key) => (&mut upstream["query"][key], String::new()),
            Carrier::Basic if upstream.get("basic_auth").is_some() => return,
            Carrier::Basic => (&mut upstream["basic_auth"], String::new()),
        };
        let value = Value::from(format!("{prefix}{{{setting}}}"));
        match slot {
            Value::Null => *slot = value,
            Value::Array(choices) => choices.push(value),
            first => *first = json!([first.take(), value]),
        }
    }

    fn credential_setting(
        &mut self,
        name: &str,
        scheme: &Value,
        carrier: Option<&Carrier>,
        is_assumed: bool,
    ) -> Option<String> {
        let description = match carrier {
            None => {
                self.draft.note(
                    &[],
                    format!("the security scheme {name} is left out: a spec cannot express it"),
                );
                return None;
            }
            Some(Carrier::Basic) => "The user and the password, as USER:PASSWORD.".to_owned(),
            Some(Carrier::Query(key)) => format!("Sent in the query as {key}."),
            Some(Carrier::Header(header, prefix)) if prefix.is_empty() => {
                format!("The whole value of the header {header}.")
            }
            Some(Carrier::Header(header, prefix)) => {
                format!("Sent in the header {header}, after \"{}\".", prefix.trim_end())
            }
        };
        let wanted = naming::snake(name).filter(|name| name != "token");
        let keys = json!({"type": "string", "secret": true, "description": description});
        let setting = self.add(wanted.as_deref().unwrap_or(ASSUMED_SCHEME), keys);
        let path = ["settings".to_owned(), setting.clone()];
        if is_assumed {
            self.draft
                .note(&path, "the document has no security scheme, so a bearer token is assumed");
        } else if is_oauth(scheme) {
            self.draft.note(&path, "the OAuth flow is left out: give it an access token");
        }
        Some(setting)
    }
}

fn is_oauth(scheme: &Value) -> bool {
    scheme["type"] == "oauth2" || scheme["type"] == "openIdConnect"
}

fn carrier(scheme: &Value) -> Option<Carrier<'_>> {
    let bearer = || Carrier::Header("Authorization", "Bearer ".into());
    if is_oauth(scheme) {
        return Some(bearer());
    }
    match scheme["type"].as_str()? {
        "http" => match scheme["scheme"].as_str()?.to_lowercase().as_str() {
            "bearer" => Some(bearer()),
            "basic" => Some(Carrier::Basic),
            _ => None,
        },
        "apiKey" => match (scheme["in"].as_str()?, text(&scheme["name"])?) {
            ("query", name) => Some(Carrier::Query(name)),
            (_, name) if !is_header_name(name) => None,
            ("cookie", name) => Some(Carrier::Header("Cookie", format!("{name}="))),
            ("header", name) if CLIENT_HEADERS.contains(&name.to_lowercase().as_str()) => None,
            ("header", name) => Some(Carrier::Header(name, String::new())),
            _ => None,
        },
        _ => None,
    }
}
