//! Private modules of other crates, with the properties that test them. Each `#[path]` names a
//! folder, in which the modules are found as they are in their own crate.

pub use self::cli::{failure, import};
pub use self::documents::kind::Kind;
pub use self::terebyte::{text, text_properties};

#[path = "../../../codegen/cli/src"]
mod cli {
    pub mod failure;
    pub mod import {
        mod choices;
        mod content;
        mod draft;
        mod keywords;
        mod openapi;
        pub mod properties;
        mod repair;
        mod schemas;
        mod tools;
        mod yaml;
    }
}

#[path = "../../../runtime/http/src/oauth"]
pub mod oauth {
    mod keys;
    pub mod properties;
    mod signatures;
    mod token;

    use specsmith_http::oauth::Rejection;
}

#[path = "../../../runtime/terebyte/documents/src"]
mod documents {
    pub mod kind;
}

#[path = "../../../runtime/terebyte/core/src"]
mod terebyte {
    pub mod text;
    #[path = "text/properties.rs"]
    pub mod text_properties;
}

#[path = "../../../runtime/terebyte/core/src/member/folder"]
pub mod folder {
    mod ignored;
    #[path = "ignored/properties.rs"]
    pub mod properties;

    use self::ignored::{Filter, Reason};

    // `ignored` needs only a name from each of these, whose real code would bring the whole crate.
    mod disk {
        pub const TRASH: &str = ".terebyte-trash";
    }
    mod draft {
        pub const DRAFT_PREFIX: &str = ".terebyte-draft-";
    }
}
