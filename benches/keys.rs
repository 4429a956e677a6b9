//! What each key costs per simulated call, on one core and through the library: `cargo bench`.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use retrylab::{Command, Scenario};
use std::time::Duration;

const TRIALS: u64 = 2_000_000;
const OUTAGES: &str = "outage_share=0.1 outage_length=20";
const STATUSES: &str = "failure_statuses=429:70%,503:30% retry_on=429";

fn keys(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("per call");
    group
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    let history = concat!(
        "history=",
        env!("CARGO_MANIFEST_DIR"),
        "/configs/requests.csv"
    );
    let everything = format!(
        "{OUTAGES} outage_length_p99=100 jitter=decorrelated latency=0.8 latency_p99=6 \
         failure_latency=0.1 timeout=10 deadline=30 hang_share=0.1 retry_after=2 \
         retry_after_share=0.5 permanent_rate=0.01 lost_reply_share=0.1"
    );
    for (name, keys) in [
        ("plain", ""),
        ("full jitter", "jitter=full"),
        ("decorrelated jitter", "jitter=decorrelated"),
        ("deadline", "deadline=10"),
        ("deadline and jitter", "deadline=10 jitter=equal"),
        ("permanent_rate", "permanent_rate=0.01"),
        ("failure_statuses", STATUSES),
        (
            "failure_statuses and retry_after",
            &format!("{STATUSES} retry_after=2"),
        ),
        ("lost_reply_share", "lost_reply_share=0.1"),
        ("latency_p99", "latency=0.8 latency_p99=6"),
        ("hang_share", "hang_share=0.2 timeout=5"),
        ("retry_after", "retry_after=2 retry_after_share=0.5"),
        ("busy_hours", "busy_hours=09:00-18:00 busy_failure_rate=0.5"),
        ("outages", OUTAGES),
        ("short outages", "outage_share=0.1 outage_length=0.01"),
        (
            "long-tailed outages",
            &format!("{OUTAGES} outage_length_p99=100"),
        ),
        (
            "short long-tailed outages",
            "outage_share=0.1 outage_length=0.1 outage_length_p99=0.5",
        ),
        ("history", history),
        ("everything", &everything),
    ] {
        let usual = Scenario::new()
            .with("failure_rate", 0.3)
            .with("attempts", 6)
            .with("trials", TRIALS)
            .with("threads", 1);
        let scenario = keys
            .split_whitespace()
            .filter_map(|pair| pair.split_once('='))
            .fold(usual, |all, (key, value)| all.with(key, value));
        let run = || Command::Sweep.run(&scenario).expect("a valid scenario");
        let calls = run().table.number("mean_calls", 0).unwrap_or(1.0) * TRIALS as f64;
        group
            .throughput(Throughput::Elements(calls as u64))
            .bench_function(name, |bencher| bencher.iter(run));
    }
}

criterion_group!(benches, keys);
criterion_main!(benches);
