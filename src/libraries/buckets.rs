//! The token buckets that libraries keep, as values of `[fleet]` keys.

use super::presets::Settings;

/// botocore's standard mode from 1.44, for transient errors.
pub const AWS_TRANSIENT: Settings = &[];
/// botocore's standard mode for throttling errors, and for all errors before 1.44.
pub const AWS_THROTTLING: Settings = &[];
/// gRPC's `retryThrottling`.
pub const GRPC: Settings = &[];
