//! Where a daemon listens, as people type it.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use hyper::Uri;
use serde::{Deserialize, Serialize};

/// `host:port`, or an `http` or `https` URL, which may have a path for a reverse proxy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Address {
    pub(crate) tls: bool,
    pub(crate) host: String,
    pub(crate) port: u16,
    /// The path prefix: empty, or with a leading slash and no trailing one.
    pub(crate) prefix: String,
}

impl Address {
    /// The URL of the server's root, which ends with a slash.
    pub fn url(&self) -> String {
        let scheme = if self.tls { "https" } else { "http" };
        format!("{scheme}://{}{}/", self.authority(), self.prefix)
    }

    /// Whether what is sent here crosses a network unencrypted.
    pub fn is_exposed(&self) -> bool {
        let is_loopback = self.bare_host().parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        !(self.tls || is_loopback || self.host == "localhost")
    }

    /// The value of the `Host` header.
    pub(crate) fn authority(&self) -> String {
        if self.port == default_port(self.tls) {
            self.host.clone()
        } else {
            format!("{}:{}", self.host, self.port)
        }
    }

    /// The host without the brackets of an IPv6 address.
    pub(crate) fn bare_host(&self) -> &str {
        self.host.trim_matches(['[', ']'])
    }
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let refuse = |why: &str| format!("{why}; write host:port, or an http or https URL");
        let uri: Uri = text.trim().parse().map_err(|_| refuse("this is not an address"))?;
        let tls = match uri.scheme_str() {
            None | Some("http") => false,
            Some("https") => true,
            Some(other) => return Err(refuse(&format!("{other} is not supported"))),
        };
        let authority = uri.authority().filter(|authority| !authority.host().is_empty());
        let authority = authority.ok_or_else(|| refuse("the host is missing"))?;
        if authority.as_str().contains('@') || uri.query().is_some() {
            return Err(refuse("the token must be given separately, not in the address"));
        }
        let port = match authority.port_u16() {
            Some(port) => port,
            None if authority.as_str() != authority.host() => {
                return Err(refuse("the port is not a number up to 65535"));
            }
            None if uri.scheme().is_some() => default_port(tls),
            None => return Err(refuse("the port is missing")),
        };
        // People paste the URL that they gave their MCP client.
        let path = uri.path().trim_end_matches('/');
        let prefix = path.strip_suffix("/mcp").unwrap_or(path).to_owned();
        Ok(Self { tls, host: authority.host().to_ascii_lowercase(), port, prefix })
    }
}

impl TryFrom<String> for Address {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Address> for String {
    fn from(address: Address) -> Self {
        address.to_string()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.tls, self.prefix.as_str()) {
            (false, "") => write!(formatter, "{}:{}", self.host, self.port),
            (false, prefix) => write!(formatter, "http://{}{prefix}", self.authority()),
            (true, prefix) => write!(formatter, "https://{}{prefix}", self.authority()),
        }
    }
}

fn default_port(tls: bool) -> u16 {
    if tls { 443 } else { 80 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_address_agree() {
        for (typed, shown) in [
            (" Box.Example:8787\r\n", "box.example:8787"),
            ("HTTP://box.example:8787/", "box.example:8787"),
            ("http://box.example:8787/mcp", "box.example:8787"),
            ("http://box.example", "box.example:80"),
            ("[::1]:8787", "[::1]:8787"),
            ("https://box.example:443/terminals/", "https://box.example/terminals"),
        ] {
            let address: Address = typed.parse().unwrap();
            assert_eq!(address.to_string(), shown);
            assert_eq!(shown.parse(), Ok(address));
        }
    }

    #[test]
    fn a_bad_address_is_told_why() {
        for (typed, why) in [
            ("box.example", "port is missing"),
            ("http://box.example:99999", "not a number"),
            (":8787", "host is missing"),
            ("ftp://box.example", "ftp is not supported"),
            ("https://me:secret@box.example", "token"),
            ("two words", "not an address"),
        ] {
            let refusal = typed.parse::<Address>().unwrap_err();
            assert!(refusal.contains(why), "{typed}: {refusal}");
        }
    }
}
