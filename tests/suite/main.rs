//! Tests through the binary and the public library, in one program so that it links once.
#![allow(dead_code)]

mod capacity;
mod cli;
mod contention;
mod export;
mod fit;
mod output;
mod presets;
mod replay;
mod schedule;
mod support;
