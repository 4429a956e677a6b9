//! Tests through the binary and the public library, in one program so that it links once.

mod api;
mod capacity;
mod cases;
mod cli;
mod comparison;
mod contention;
mod docs;
mod export;
mod fast_paths;
mod fit;
mod kernels;
mod keys;
mod layout;
mod oracle;
mod output;
mod presets;
mod random;
mod recommend;
mod replay;
mod scenarios;
mod schedule;
mod support;
mod sweep;
mod task;
mod textbook;
