//! Extracts the text of documents, and scales pictures to what a model accepts.
//!
//! Parsers of these formats can panic, loop or exhaust memory on a bad file, so they run only in a
//! child process with limits. [`extract`] and [`scale`] start that process from the current
//! program, whose `main` must first call [`run_if_worker`].

mod archive;
mod child;
mod failure;
mod kind;
mod mail;
mod package;
mod pdf;
mod picture;
mod prose;
mod text;
mod workbook;
mod worker;

pub use child::{MAX_DOCUMENT_BYTES, MAX_WAIT, extract, scale};
pub use failure::Failure;
pub use kind::Kind;
pub use picture::Picture;
pub use text::{Extracted, section_name};
pub use worker::run_if_worker;
