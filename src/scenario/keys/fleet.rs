//! `[fleet]`: many clients and the workers that serve them.

use crate::scenario::key::declare_keys;

declare_keys! { Fleet: }
