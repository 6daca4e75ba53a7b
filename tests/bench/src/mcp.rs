//! Start-up, round trip and memory of a server on stdio.

use crate::Job;

pub const JOBS: &[Job] = &[];
