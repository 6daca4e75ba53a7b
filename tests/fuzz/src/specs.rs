//! From a spec's bytes to Rust that parses.

#[path = "../../../codegen/build/src/handlers.rs"]
mod handlers;
#[allow(dead_code)]
#[path = "../../../codegen/build/src/types.rs"]
mod types;

use fastrand::Rng;

use crate::codegen::{self, EVERYTHING};

const FILES: [&str; 5] = [
    EVERYTHING,
    include_str!("../../../codegen/fixture/awkward-names.yaml"),
    include_str!("../../../codegen/fixture/shop.yaml"),
    include_str!("../../../codegen/cli/tests/specsmith/notes.yaml"),
    include_str!("../../fixture/journal.yaml"),
];

pub fn check(input: &[u8]) {
    let Some(spec) = codegen::specs::check(input) else { return };
    for emit in [types::emit, handlers::emit, crate::table::emit, crate::upstreams::emit] {
        syn::parse2::<syn::File>(emit(&spec)).expect("the generated Rust parses");
    }
}

pub fn sample(random: &mut Rng) -> Vec<u8> {
    FILES
        .get(random.usize(..20))
        .map_or_else(|| codegen::specs::sample(random), |&file| file.into())
}
