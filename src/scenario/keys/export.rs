//! `[export]`: the library to write configuration for.

use crate::scenario::key::declare_keys;

declare_keys! { Export: }
