//! Compiles a `pattern`. Clients and the runtime read it as ECMAScript does, and the `regex`
//! crate gives some of that syntax another meaning.

use jsonschema_regex::to_rust_regex;
use regex::Regex;

pub struct Mistake {
    pub reason: String,
    pub fix: &'static str,
}

/// The result matches the same texts as the runtime does.
pub fn compile(pattern: &str) -> Result<Regex, Mistake> {
    let compiled = |pattern: &str| {
        Regex::new(pattern).map_err(|error| Mistake {
            reason: error.to_string().rsplit("error: ").next().unwrap_or_default().to_owned(),
            fix: "write a regular expression without look-around or backreferences",
        })
    };
    let foreign = |fix| Mistake { reason: "clients read it as ECMAScript's".to_owned(), fix };
    compiled(pattern)?;
    if pattern.contains("[[:") {
        return Err(foreign("list the characters, as in `[a-z]`"));
    }
    compiled(&to_rust_regex(pattern).map_err(|()| foreign("use only what ECMAScript has"))?)
}
