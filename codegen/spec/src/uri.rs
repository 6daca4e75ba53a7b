//! A resource's `uri`.

use std::sync::LazyLock;

use regex::Regex;

const MAX_URI_BYTES: usize = 2048;

/// A URI with any of `{name}`, `{+name}` and, at its end, `{?name,other}`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct UriTemplate {
    /// As the spec writes it.
    pub text: String,
    pub parts: Vec<UriPart>,
    /// The variables of its query.
    pub query: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum UriPart {
    Text(String),
    /// `{name}`, in which a slash must be escaped.
    Segment(String),
    /// `{+name}`, which may hold slashes.
    Path(String),
}

impl UriTemplate {
    /// The template, or the reason why `text` is not one.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        static SCHEME: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("^[a-zA-Z][a-zA-Z0-9+.-]*:").expect("a fixed pattern"));
        if !SCHEME.is_match(text) {
            return Err("it has no scheme");
        }
        if text.len() > MAX_URI_BYTES {
            return Err("it is over 2,048 bytes long");
        }
        let mut template = UriTemplate { text: text.to_owned(), ..UriTemplate::default() };
        let mut rest = text;
        while !rest.is_empty() {
            let (literal, variable) = rest.split_at(rest.find('{').unwrap_or(rest.len()));
            if literal
                .contains(|sign: char| sign.is_whitespace() || sign.is_control() || sign == '}')
            {
                return Err("it has a space or a stray brace");
            }
            if !literal.is_empty() {
                template.parts.push(UriPart::Text(literal.to_owned()));
            }
            let Some(variable) = variable.strip_prefix('{') else { break };
            let (expression, after) = variable.split_once('}').ok_or("a brace is not closed")?;
            let is_name = |name: &str| {
                name.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
                    && name
                        .bytes()
                        .all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
            };
            match expression.split_at_checked(1) {
                Some(("?", names)) if after.is_empty() && names.split(',').all(is_name) => {
                    template.query = names.split(',').map(str::to_owned).collect();
                }
                _ if literal.is_empty() => return Err("nothing separates two of its variables"),
                Some(("+", name)) if is_name(name) => {
                    template.parts.push(UriPart::Path(name.to_owned()))
                }
                _ if is_name(expression) => {
                    template.parts.push(UriPart::Segment(expression.to_owned()))
                }
                _ => return Err("it has a variable of another form"),
            }
            rest = after;
        }
        Ok(template)
    }

    /// The variables that every URI has, in order.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            UriPart::Text(_) => None,
            UriPart::Segment(name) | UriPart::Path(name) => Some(name.as_str()),
        })
    }

    /// A regular expression with a group for each of [`Self::variables`], then one for the query.
    pub fn pattern(&self) -> String {
        let parts = self.parts.iter().map(|part| match part {
            UriPart::Text(text) => regex::escape(text),
            UriPart::Segment(_) => "([^/?#]+)".to_owned(),
            UriPart::Path(_) => "([^?#]+)".to_owned(),
        });
        let query = if self.query.is_empty() { "" } else { r"(?:\?([^#]*))?" };
        format!("^{}{query}$", parts.collect::<String>())
    }

    /// A test of whether a URI fits.
    pub fn matcher(&self) -> impl Fn(&str) -> bool + use<> {
        let pattern = Regex::new(&self.pattern()).ok();
        move |uri| pattern.as_ref().is_some_and(|pattern| pattern.is_match(uri))
    }
}
