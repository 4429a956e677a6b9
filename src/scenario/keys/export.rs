//! `[export]`: the library to write configuration for.

use crate::scenario::key::{REQUIRED, declare_keys};

declare_keys! { Export:
    /// tenacity, urllib3, botocore, openai, anthropic, grpc, envoy, temporal, backon, cenkalti,
    /// resilience4j, polly or p-retry.
    LIBRARY: &'static str = "library", REQUIRED;
}
