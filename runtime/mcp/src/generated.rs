//! What generated code needs, so that a server depends on this crate alone.

pub use serde;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use crate::arguments::Schema;
pub use crate::asks::{Declared, Form, confirm};
pub use crate::resources::{
    Prompt, Resource, UriPart, UriTemplate, as_content, page_reply, refused_page, uri_regex,
};
pub use crate::secret::masked;
pub use crate::service::catch_panic;
pub use crate::table::{Extras, NO_EXTRAS};
use crate::{Error, Result};

/// Turns checked arguments into a tool's input type.
pub fn decode<T: DeserializeOwned>(arguments: Value) -> Result<T> {
    serde_json::from_value(arguments).map_err(|error| Error::invalid_arguments(error.to_string()))
}

pub fn no_arguments() -> Value {
    Value::Object(serde_json::Map::new())
}

/// Fails the build, with the fix, unless the `asks` feature is on.
#[cfg(not(feature = "asks"))]
#[doc(hidden)]
#[macro_export]
macro_rules! needs_asks {
    () => {
        compile_error!(
            "this spec has `asks` or `confirm`: run `cargo add specsmith-mcp --features asks`"
        );
    };
}

#[cfg(feature = "asks")]
#[doc(hidden)]
#[macro_export]
macro_rules! needs_asks {
    () => {};
}

/// Fails the build, with the fix, unless the `dates` feature is on.
#[cfg(not(feature = "dates"))]
#[doc(hidden)]
#[macro_export]
macro_rules! needs_dates {
    () => {
        compile_error!(
            "this spec has a `date` or a `datetime`: run `cargo add specsmith-mcp --features dates`"
        );
    };
}

#[cfg(feature = "dates")]
#[doc(hidden)]
#[macro_export]
macro_rules! needs_dates {
    () => {};
}

/// An integer that is not one of an enum's.
#[derive(Debug)]
pub struct UnknownValue(pub i64);

impl std::error::Error for UnknownValue {}

impl std::fmt::Display for UnknownValue {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} is not one of the enum's values", self.0)
    }
}

/// `#[serde(default, deserialize_with)]` for a field that is `Some(None)` when it is `null`.
pub fn clearable<'de, T: serde::Deserialize<'de>, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Option<T>>, D::Error> {
    serde::Deserialize::deserialize(deserializer).map(Some)
}

/// `#[serde(default, with)]` for a clearable `Duration`.
pub mod clearable_duration {
    use std::time::Duration;

    use serde::{Deserializer, Serializer};

    type Clearable = Option<Option<Duration>>;

    pub fn serialize<S: Serializer>(value: &Clearable, serializer: S) -> Result<S::Ok, S::Error> {
        super::optional_duration::serialize(&value.flatten(), serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Clearable, D::Error> {
        super::optional_duration::deserialize(deserializer).map(Some)
    }
}

/// `#[serde(with)]` for a `Duration` written as `1h30m`.
pub mod duration {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(value: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&humantime::format_duration(*value))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
        humantime::parse_duration(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

/// `#[serde(default, with)]` for an `Option<Duration>`.
pub mod optional_duration {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    struct Written(#[serde(with = "super::duration")] Duration);

    pub fn serialize<S: Serializer>(
        value: &Option<Duration>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        value.map(Written).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<Duration>, D::Error> {
        Ok(Option::<Written>::deserialize(deserializer)?.map(|written| written.0))
    }
}
