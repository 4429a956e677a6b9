//! `[log]`: how to read a log or an incident list.

use crate::scenario::key::declare_keys;

declare_keys! { Log: }
