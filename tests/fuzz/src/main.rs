//! One libFuzzer binary for every parser: `FUZZ_TARGET` picks it, and `run` gives the options.
//!
//! The properties are those of the seeded tests, taken in by `#[path]` along with the private
//! modules that they name.

#![no_main]

mod seeds;
#[allow(dead_code, unused_imports)]
mod sources;
mod specs;
mod stdio;

#[path = "../../fixture/tests/runtime/answers.rs"]
mod answers;
#[path = "../../../codegen/fixture/src/properties/mod.rs"]
mod codegen;
#[path = "../../../runtime/terebyte/rooms/src/tests/properties/mod.rs"]
mod rooms;

#[path = "../../../codegen/build/src/enums.rs"]
mod enums;
#[allow(dead_code)]
#[path = "../../../codegen/build/src/extras.rs"]
mod extras;
#[allow(dead_code)]
#[path = "../../../runtime/terebyte/rooms/src/ids.rs"]
mod ids;
#[allow(dead_code)]
#[path = "../../../runtime/terebyte/rooms/src/label.rs"]
mod label;
#[path = "../../../codegen/build/src/methods.rs"]
mod methods;
#[allow(dead_code)]
#[path = "../../../runtime/terebyte/rooms/src/seal.rs"]
mod seal;
#[path = "../../../codegen/build/src/syntax.rs"]
mod syntax;
#[path = "../../../codegen/build/src/table.rs"]
mod table;
#[path = "../../../codegen/build/src/upstreams.rs"]
mod upstreams;

// `text` names the crate of documents only for `Kind`. This spares the build of its parsers.
extern crate self as terebyte_documents;

use std::env;
use std::sync::LazyLock;

use fastrand::Rng;
use specsmith_terminal::properties as terminal;
use terebyte_rooms::*;

use self::sources::{Kind, failure, import, text};

struct Target {
    check: fn(&[u8]),
    sample: fn(&mut Rng) -> Vec<u8>,
}

macro_rules! target {
    ($($module:ident)::+) => {
        Target { check: |input| _ = $($module)::+::check(input), sample: $($module)::+::sample }
    };
}

static TARGET: LazyLock<Target> = LazyLock::new(|| match env::var("FUZZ_TARGET").as_deref() {
    Ok("specs") => target!(specs),
    Ok("arguments") => target!(codegen::arguments),
    Ok("uris") => target!(codegen::uris),
    Ok("openapi") => target!(import::properties),
    Ok("stdio") => target!(stdio),
    Ok("tokens") => target!(sources::oauth::properties),
    Ok("osc") => target!(terminal::osc),
    Ok("keys") => target!(terminal::keys),
    Ok("takeover") => target!(terminal::takeover),
    Ok("entries") => target!(rooms::entries),
    Ok("parts") => target!(rooms::parts),
    Ok("codes") => target!(rooms::codes),
    Ok("paths") => target!(rooms::paths),
    Ok("ignore") => target!(sources::folder::properties),
    Ok("texts") => target!(sources::text_properties),
    _ => panic!("FUZZ_TARGET must name one of the targets that tests/fuzz/run lists"),
});

libfuzzer_sys::fuzz_target!(
    init: if let Some(folder) = env::var_os("FUZZ_SEEDS") {
        seeds::write(folder.as_ref(), TARGET.sample).expect("the seeds can be written");
    },
    |input: &[u8]| (TARGET.check)(input)
);
