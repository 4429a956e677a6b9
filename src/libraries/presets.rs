//! Each library's behaviour and defaults, as values of ordinary keys.

use super::buckets;
use super::settings::Settings;

#[derive(Debug)]
pub struct Preset {
    pub name: &'static str,
    /// The library and the release that the preset describes.
    pub version: &'static str,
    pub policy: Settings,
    /// Read only by commands that use `[fleet]`.
    pub bucket: Settings,
    /// What a user of the preset should know; empty if nothing.
    pub note: &'static str,
}

impl Preset {
    /// The value that it gives the key with this name, if any.
    pub fn setting(&self, key: &str) -> Option<&'static str> {
        let mut settings = self.policy.iter().chain(self.bucket);
        settings
            .find(|(name, _)| *name == key)
            .map(|(_, value)| *value)
    }
}

/// A library that knows nothing of HTTP retries whatever its caller raises, a 400 included.
const EVERY_ERROR: (&str, &str) = ("retry_on", "4xx,5xx");
const AWS_STATUSES: (&str, &str) = ("retry_on", "429,500,502,503,504");
const NO_HINTS: (&str, &str) = ("respect_retry_after", "false");
const HINT_REPLACES: (&str, &str) = ("retry_after_rule", "replace");
const UNLIMITED: (&str, &str) = ("attempts", "unlimited");
const FULL_JITTER: (&str, &str) = ("jitter", "full");
const IMMEDIATE: (&str, &str) = ("immediate_first_retry", "true");
const CAP_BOTH: (&str, &str) = ("max_delay_applies", "both");
const CAP_LAST: (&str, &str) = ("max_delay_applies", "after-jitter");

const KUBERNETES_NOTE: &str =
    "the first restart is immediate, so the first real wait is twice base_delay.";

// Each macro gives a preset's own settings, and then those of its family. Slices cannot be joined
// in a constant.

macro_rules! tenacity {
    ($($own:expr),*) => {
        &[
            $($own,)*
            UNLIMITED,
            EVERY_ERROR,
            NO_HINTS,
            ("deadline_rule", "after-failure"),
        ]
    };
}

macro_rules! llm_client {
    ($($own:expr),*) => {
        &[
            $($own,)*
            ("attempts", "3"),
            ("base_delay", "0.5s"),
            ("max_delay", "8s"),
            ("jitter", "75%-100%"),
            ("timeout", "600s"),
            ("retry_on", "408,409,429,5xx"),
            HINT_REPLACES,
        ]
    };
}

macro_rules! botocore {
    ($($own:expr),*) => {
        &[
            $($own,)*
            FULL_JITTER,
            NO_HINTS,
        ]
    };
}

macro_rules! kubernetes {
    ($($own:expr),*) => {
        &[
            $($own,)*
            UNLIMITED,
            IMMEDIATE,
            EVERY_ERROR,
            NO_HINTS,
        ]
    };
}

pub static PRESETS: &[Preset] = &[
    Preset {
        name: "tenacity",
        version: "tenacity 9.2.1, bare @retry",
        policy: tenacity!(("base_delay", "0s")),
        bucket: &[],
        note: "a bare @retry repeats every exception for ever, with no wait; base_delay adds \
               wait_exponential.",
    },
    Preset {
        name: "tenacity-exponential",
        version: "tenacity 9.2.1, wait_exponential",
        policy: tenacity!(),
        bucket: &[],
        note: "",
    },
    Preset {
        name: "tenacity-random-exponential",
        version: "tenacity 9.2.1, wait_random_exponential",
        policy: tenacity!(FULL_JITTER),
        bucket: &[],
        note: "",
    },
    Preset {
        name: "tenacity-exponential-jitter",
        version: "tenacity 9.2.1, wait_exponential_jitter",
        policy: tenacity!(("jitter_add", "1s"), CAP_BOTH),
        bucket: &[],
        note: "",
    },
    Preset {
        name: "urllib3",
        version: "urllib3 2.8.1, Retry",
        policy: &[
            ("attempts", "11"),
            ("base_delay", "0s"),
            ("max_delay", "120s"),
            CAP_BOTH,
            IMMEDIATE,
            ("retry_on", "none"),
            ("retry_on_hint", "413,429,503"),
            HINT_REPLACES,
            ("max_retry_after", "6h"),
        ],
        bucket: &[],
        note: "base_delay is backoff_factor: the first retry is immediate and the second waits \
               twice that. retry_on is status_forcelist, empty by default.",
    },
    Preset {
        name: "botocore",
        version: "botocore 1.45.11, standard mode, transient errors",
        policy: botocore!(
            ("attempts", "3"),
            ("base_delay", "50ms"),
            ("max_delay", "20s"),
            AWS_STATUSES
        ),
        bucket: buckets::AWS_TRANSIENT,
        note: "throttling errors (429) start from 1s instead; the preset botocore-throttling \
               has those.",
    },
    Preset {
        name: "botocore-throttling",
        version: "botocore 1.45.11, standard mode, throttling errors",
        policy: botocore!(("attempts", "3"), ("max_delay", "20s"), AWS_STATUSES),
        bucket: buckets::AWS_THROTTLING,
        note: "",
    },
    Preset {
        name: "botocore-dynamodb",
        version: "botocore 1.45.11, standard mode, DynamoDB",
        policy: botocore!(
            ("attempts", "4"),
            ("base_delay", "25ms"),
            ("max_delay", "20s"),
            AWS_STATUSES
        ),
        bucket: buckets::AWS_TRANSIENT,
        note: "",
    },
    Preset {
        name: "botocore-standard-1.35",
        version: "botocore 1.35.99, standard mode",
        policy: botocore!(
            ("attempts", "3"),
            ("max_delay", "20s"),
            ("retry_on", "500,502,503,504")
        ),
        bucket: buckets::AWS_BEFORE_1_44,
        note: "",
    },
    Preset {
        name: "botocore-legacy",
        version: "botocore 1.35.99, legacy mode, the default before 1.44",
        policy: botocore!(("attempts", "5"), ("retry_on", "429,500,502,503,504,509")),
        bucket: &[],
        note: "",
    },
    Preset {
        name: "openai",
        version: "openai-python 3.77.0",
        policy: llm_client!(("max_retry_after", "120s"), ("long_retry_after", "stop")),
        bucket: &[],
        note: "",
    },
    Preset {
        name: "openai-legacy",
        version: "openai-python 1.109.1",
        policy: llm_client!(("max_retry_after", "60s"), ("long_retry_after", "ignore")),
        bucket: &[],
        note: "",
    },
    Preset {
        name: "anthropic",
        version: "anthropic-python 2.25.0",
        policy: llm_client!(("max_retry_after", "4294967s")),
        bucket: &[],
        note: "",
    },
    Preset {
        name: "anthropic-legacy",
        version: "anthropic-python 0.69.0",
        policy: llm_client!(("max_retry_after", "60s"), ("long_retry_after", "ignore")),
        bucket: &[],
        note: "",
    },
    Preset {
        name: "grpc",
        version: "gRFC A6 of 2024-08-23",
        policy: &[
            ("attempts", "4"),
            ("attempts_limit", "5"),
            ("base_delay", "0.1s"),
            ("max_delay", "1s"),
            ("jitter", "20%"),
            ("deadline_rule", "interrupt"),
            ("retry_on", "503"),
            HINT_REPLACES,
        ],
        bucket: &[],
        note: "gRPC has no default policy; this one makes 4 attempts from 0.1s, capped at 1s, \
               on UNAVAILABLE (503). gRPC's limit is 5: more attempts silently become 5. It \
               throttles only if configured to: token_bucket = \"grpc\".",
    },
    Preset {
        name: "envoy",
        version: "Envoy route retry policy, January 2026",
        policy: &[
            ("attempts", "2"),
            ("base_delay", "25ms"),
            ("max_delay", "10x"),
            FULL_JITTER,
            ("deadline", "15s"),
            ("deadline_rule", "interrupt"),
            ("retry_on", "5xx"),
            NO_HINTS,
        ],
        bucket: &[],
        note: "Envoy retries nothing until its retry_on is set; this assumes 5xx. The deadline \
               is the route's timeout.",
    },
    Preset {
        name: "temporal",
        version: "Temporal server 1.31.0, activities",
        policy: &[UNLIMITED, ("max_delay", "100x"), EVERY_ERROR, NO_HINTS],
        bucket: &[],
        note: "",
    },
    Preset {
        name: "backon",
        version: "backon 1.7.1, ExponentialBuilder",
        policy: &[
            ("attempts", "4"),
            ("max_delay", "60s"),
            ("deadline_rule", "total-wait"),
            EVERY_ERROR,
            NO_HINTS,
        ],
        bucket: &[],
        note: "",
    },
    Preset {
        name: "cenkalti",
        version: "cenkalti/backoff 5.0.3",
        policy: &[
            UNLIMITED,
            ("base_delay", "0.5s"),
            ("factor", "1.5"),
            ("max_delay", "60s"),
            ("jitter", "50%"),
            ("deadline", "15m"),
            ("deadline_rule", "before-wait"),
            EVERY_ERROR,
            NO_HINTS,
            HINT_REPLACES,
        ],
        bucket: &[],
        note: "",
    },
    Preset {
        name: "resilience4j",
        version: "resilience4j 2.4.0",
        policy: &[
            ("attempts", "3"),
            ("base_delay", "0.5s"),
            ("backoff", "constant"),
            ("factor", "1.5"),
            CAP_LAST,
            EVERY_ERROR,
            NO_HINTS,
        ],
        bucket: &[],
        note: "",
    },
    Preset {
        name: "polly",
        version: "Polly 8.7.0",
        policy: &[
            ("attempts", "4"),
            ("base_delay", "2s"),
            ("backoff", "constant"),
            CAP_LAST,
            EVERY_ERROR,
            NO_HINTS,
        ],
        bucket: &[],
        note: "",
    },
    Preset {
        name: "p-retry",
        version: "p-retry 9.0.0",
        policy: &[
            ("attempts", "11"),
            CAP_BOTH,
            ("deadline_rule", "truncate"),
            EVERY_ERROR,
            NO_HINTS,
        ],
        bucket: &[],
        note: "",
    },
    Preset {
        name: "kubernetes",
        version: "kubelet CrashLoopBackOff, January 2027",
        policy: kubernetes!(("base_delay", "5s"), ("max_delay", "300s")),
        bucket: &[],
        note: KUBERNETES_NOTE,
    },
    Preset {
        name: "kubernetes-reduced",
        version: "kubelet CrashLoopBackOff with ReduceDefaultCrashLoopBackOffDecay, January 2027",
        policy: kubernetes!(("base_delay", "0.5s"), ("max_delay", "60s")),
        bucket: &[],
        note: KUBERNETES_NOTE,
    },
];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::keys;

    #[test]
    fn every_setting_is_a_valid_value_of_a_key() {
        for preset in PRESETS {
            for (name, value) in preset.policy.iter().chain(preset.bucket) {
                let key = keys::all()
                    .find(|key| key.name == *name)
                    .unwrap_or_else(|| panic!("no key {name}"));
                assert!(key.read(value).is_ok(), "{}: {name} = {value}", preset.name);
            }
        }
    }
}
