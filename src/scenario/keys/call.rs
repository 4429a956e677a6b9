//! `[[call]]`: one call of a system, beside its policy and its defences.

use crate::model::fleet::WIDEST_FAN_OUT;
use crate::scenario::key::{AnyKey, REQUIRED, declare_keys};
use crate::scenario::kind::Kind;

declare_keys! { Call:
    /// The service that makes the call. Exactly one call has none: that of the clients outside.
    FROM: Option<&'static str> = "from", "none";
    /// The service that is called.
    TO: &'static str = "to", REQUIRED;
    /// A caller makes its stages in rising order, and the calls of one stage side by side. Left
    /// out, it is the call's place among its caller's, from 1.
    STAGE: Option<u32> = "stage", "none", Kind::Count(0, 1_000_000);
    /// So many such requests side by side. All must succeed.
    FAN_OUT: u32 = "fan_out", "1", Kind::Count(1, WIDEST_FAN_OUT as u64);
    /// Its failure does not fail the caller.
    OPTIONAL: bool = "optional", "false";
    /// The callee learns how long its caller will wait, and starts or continues no call beyond
    /// that.
    PROPAGATE_DEADLINE: bool = "propagate_deadline", "false";
}

/// All but the two ends, which are the same in every row.
pub static SETTINGS: &[&AnyKey] = ALL.split_at(2).1;
