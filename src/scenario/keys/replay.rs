//! `[replay]`: the responses to trace.

use crate::scenario::key::declare_keys;

declare_keys! { Replay: }
