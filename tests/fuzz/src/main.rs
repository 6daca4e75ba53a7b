//! One libFuzzer binary for every parser: `FUZZ_TARGET` picks it, and `run` gives the options.
//!
//! The properties are those of the seeded tests, taken in by `#[path]` along with the private
//! modules that they name.

#![no_main]

mod seeds;
mod specs;
mod stdio;

#[path = "../../fixture/tests/runtime/answers.rs"]
mod answers;
#[path = "../../../codegen/fixture/src/properties/mod.rs"]
mod codegen;
#[path = "../../../runtime/terminal/src/properties/keys.rs"]
mod keys;
#[path = "../../../runtime/terminal/src/properties/osc.rs"]
mod osc_strings;
#[path = "../../../runtime/terebyte/rooms/src/tests/properties/mod.rs"]
mod rooms;

#[allow(dead_code)]
#[path = "../../../runtime/terminal/src/clipboard.rs"]
mod clipboard;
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
#[path = "../../../runtime/terminal/src/osc.rs"]
mod osc;
#[allow(dead_code)]
#[path = "../../../runtime/terebyte/rooms/src/seal.rs"]
mod seal;
#[path = "../../../codegen/build/src/syntax.rs"]
mod syntax;
#[path = "../../../codegen/build/src/table.rs"]
mod table;
#[path = "../../../codegen/build/src/upstreams.rs"]
mod upstreams;

use std::env;
use std::sync::LazyLock;

use fastrand::Rng;
use specsmith_terminal::{Key, Modes, Modifiers};
use terebyte_rooms::*;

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
    Ok("stdio") => target!(stdio),
    Ok("osc") => target!(osc_strings),
    Ok("keys") => target!(keys),
    Ok("entries") => target!(rooms::entries),
    Ok("codes") => target!(rooms::codes),
    Ok("paths") => target!(rooms::paths),
    _ => panic!("the targets are specs, arguments, stdio, osc, keys, entries, codes and paths"),
});

libfuzzer_sys::fuzz_target!(
    init: if let Some(folder) = env::var_os("FUZZ_SEEDS") {
        seeds::write(folder.as_ref(), TARGET.sample).expect("the seeds can be written");
    },
    |input: &[u8]| (TARGET.check)(input)
);
