//! Tests through the binary and the public library, in one program so that it links once.

mod capacity;
mod cli;
mod contention;
mod docs;
mod export;
mod fit;
mod kernels;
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
