//! The token buckets that libraries keep, as values of `[fleet]` keys.

use super::settings::Settings;

/// botocore's standard mode from 1.44, for transient errors.
pub const AWS_TRANSIENT: Settings = &[("token_bucket", "aws")];
/// botocore's standard mode from 1.44, for throttling errors. A timeout is still a transient one.
pub const AWS_THROTTLING: Settings = &[
    ("token_bucket", "aws"),
    ("token_cost", "5"),
    ("timeout_token_cost", "14"),
];
/// botocore's standard mode before 1.44.
pub const AWS_BEFORE_1_44: Settings = &[
    ("token_bucket", "aws"),
    ("token_cost", "5"),
    ("timeout_token_cost", "10"),
];
