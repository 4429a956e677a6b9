//! Each library's behaviour and defaults, as values of ordinary keys.

use super::buckets;

/// Keys by name, with values as a flag would give them.
pub type Settings = &'static [(&'static str, &'static str)];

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

/// A library that knows nothing of HTTP retries whatever its caller raises, a 400 included.
const EVERY_ERROR: (&str, &str) = ("retry_on", "4xx,5xx");
const NO_HINTS: (&str, &str) = ("respect_retry_after", "false");
const HINT_REPLACES: (&str, &str) = ("retry_after_rule", "replace");
const UNLIMITED: (&str, &str) = ("attempts", "unlimited");
const FULL_JITTER: (&str, &str) = ("jitter", "full");
const IMMEDIATE: (&str, &str) = ("immediate_first_retry", "true");
const CAP_BOTH: (&str, &str) = ("max_delay_applies", "both");
const CAP_LAST: (&str, &str) = ("max_delay_applies", "after-jitter");

/// The settings that the presets of one family share, after those that set one apart.
macro_rules! family {
    (tenacity $(, $own:expr)*) => { &[$($own,)* UNLIMITED, EVERY_ERROR, NO_HINTS, ("deadline_rule", "after-failure")] };
    (botocore $(, $own:expr)*) => { &[$($own,)* FULL_JITTER, NO_HINTS] };
    (llm $(, $own:expr)*) => {
        &[
            $($own,)* ("attempts", "3"), ("base_delay", "0.5s"), ("max_delay", "8s"), ("jitter", "75%-100%"),
            ("timeout", "600s"), ("retry_on", "408,409,429,5xx"), HINT_REPLACES,
        ]
    };
    (grpc) => {
        &[
            ("attempts", "4"), ("attempts_limit", "5"), ("base_delay", "0.1s"), ("max_delay", "1s"), ("jitter", "20%"),
            ("deadline_rule", "interrupt"), ("retry_on", "503"), HINT_REPLACES,
        ]
    };
    (kubernetes $(, $own:expr)*) => { &[$($own,)* UNLIMITED, IMMEDIATE, EVERY_ERROR, NO_HINTS] };
}

const AWS_STATUSES: (&str, &str) = ("retry_on", "429,500,502,503,504");
const GRPC_NOTE: &str = "gRPC has no default policy; this one makes 4 attempts from 0.1s, capped at 1s, on UNAVAILABLE (503). \
                         gRPC's limit is 5: more attempts silently become 5.";
const KUBERNETES_NOTE: &str =
    "the first restart is immediate, so the first real wait is twice base_delay.";

impl Preset {
    const fn new(name: &'static str, version: &'static str, policy: Settings) -> Self {
        Self {
            name,
            version,
            policy,
            bucket: &[],
            note: "",
        }
    }

    const fn noting(self, note: &'static str) -> Self {
        Self { note, ..self }
    }

    const fn with_bucket(self, bucket: Settings) -> Self {
        Self { bucket, ..self }
    }
}

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    Preset::new("tenacity", "tenacity 9.2.1, bare @retry", family!(tenacity, ("base_delay", "0s")))
        .noting("a bare @retry repeats every exception for ever, with no wait; base_delay adds wait_exponential."),
    Preset::new("tenacity-exponential", "tenacity 9.2.1, wait_exponential", family!(tenacity)),
    Preset::new("tenacity-random-exponential", "tenacity 9.2.1, wait_random_exponential", family!(tenacity, FULL_JITTER)),
    Preset::new("tenacity-exponential-jitter", "tenacity 9.2.1, wait_exponential_jitter",
        family!(tenacity, ("jitter_add", "1s"), CAP_BOTH)),

    Preset::new("urllib3", "urllib3 2.8.1, Retry", &[
        ("attempts", "11"), ("base_delay", "0s"), ("max_delay", "120s"), CAP_BOTH, IMMEDIATE,
        ("retry_on", "none"), ("retry_on_hint", "413,429,503"), HINT_REPLACES, ("max_retry_after", "6h"),
    ]).noting("base_delay is backoff_factor: the first retry is immediate and the second waits twice that. \
               retry_on is status_forcelist, empty by default."),

    Preset::new("botocore", "botocore 1.45.11, standard mode, transient errors",
        family!(botocore, ("attempts", "3"), ("base_delay", "50ms"), ("max_delay", "20s"), AWS_STATUSES))
        .with_bucket(buckets::AWS_TRANSIENT)
        .noting("throttling errors (429) start from 1s instead; the preset botocore-throttling has those."),
    Preset::new("botocore-throttling", "botocore 1.45.11, standard mode, throttling errors",
        family!(botocore, ("attempts", "3"), ("max_delay", "20s"), AWS_STATUSES))
        .with_bucket(buckets::AWS_THROTTLING),
    Preset::new("botocore-dynamodb", "botocore 1.45.11, standard mode, DynamoDB",
        family!(botocore, ("attempts", "4"), ("base_delay", "25ms"), ("max_delay", "20s"), AWS_STATUSES))
        .with_bucket(buckets::AWS_TRANSIENT),
    Preset::new("botocore-standard-1.35", "botocore 1.35.99, standard mode",
        family!(botocore, ("attempts", "3"), ("max_delay", "20s"), ("retry_on", "500,502,503,504")))
        .with_bucket(buckets::AWS_BEFORE_1_44),
    Preset::new("botocore-legacy", "botocore 1.35.99, legacy mode, the default before 1.44",
        family!(botocore, ("attempts", "5"), AWS_STATUSES)),

    Preset::new("openai", "openai-python 3.77.0", family!(llm, ("max_retry_after", "120s"), ("long_retry_after", "stop"))),
    Preset::new("openai-legacy", "openai-python 1.109.1",
        family!(llm, ("max_retry_after", "60s"), ("long_retry_after", "ignore"))),
    Preset::new("anthropic", "anthropic-python 2.25.0", family!(llm, ("max_retry_after", "4294967s"))),
    Preset::new("anthropic-legacy", "anthropic-python 0.69.0",
        family!(llm, ("max_retry_after", "60s"), ("long_retry_after", "ignore"))),

    Preset::new("grpc", "gRFC A6 of 2024-08-23", family!(grpc)).with_bucket(buckets::GRPC).noting(GRPC_NOTE),

    Preset::new("envoy", "Envoy route retry policy, January 2026", &[
        ("attempts", "2"), ("base_delay", "25ms"), ("max_delay", "10x"), FULL_JITTER,
        ("deadline", "15s"), ("deadline_rule", "interrupt"), ("retry_on", "5xx"), NO_HINTS,
    ]).noting("Envoy retries nothing until its retry_on is set; this assumes 5xx. The deadline is the route's timeout."),

    Preset::new("temporal", "Temporal server 1.31.0, activities", &[UNLIMITED, ("max_delay", "100x"), EVERY_ERROR, NO_HINTS]),

    Preset::new("backon", "backon 1.7.1, ExponentialBuilder", &[
        ("attempts", "4"), ("max_delay", "60s"), ("deadline_rule", "total-wait"), EVERY_ERROR, NO_HINTS,
    ]),

    Preset::new("cenkalti", "cenkalti/backoff 5.0.3", &[
        UNLIMITED, ("base_delay", "0.5s"), ("factor", "1.5"), ("max_delay", "60s"), ("jitter", "50%"),
        ("deadline", "15m"), ("deadline_rule", "before-wait"), EVERY_ERROR, NO_HINTS, HINT_REPLACES,
    ]),

    Preset::new("resilience4j", "resilience4j 2.4.0", &[
        ("attempts", "3"), ("base_delay", "0.5s"), ("backoff", "constant"), ("factor", "1.5"), CAP_LAST, EVERY_ERROR, NO_HINTS,
    ]),

    Preset::new("polly", "Polly 8.7.0", &[
        ("attempts", "4"), ("base_delay", "2s"), ("backoff", "constant"), CAP_LAST, EVERY_ERROR, NO_HINTS,
    ]),

    Preset::new("p-retry", "p-retry 9.0.0", &[
        ("attempts", "11"), CAP_BOTH, ("deadline_rule", "truncate"), EVERY_ERROR, NO_HINTS,
    ]),

    Preset::new("kubernetes", "kubelet CrashLoopBackOff, January 2027",
        family!(kubernetes, ("base_delay", "5s"), ("max_delay", "300s")))
        .noting(KUBERNETES_NOTE),
    Preset::new("kubernetes-reduced", "kubelet CrashLoopBackOff with ReduceDefaultCrashLoopBackOffDecay, January 2027",
        family!(kubernetes, ("base_delay", "0.5s"), ("max_delay", "60s")))
        .noting(KUBERNETES_NOTE),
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
