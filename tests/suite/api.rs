//! The typed library: builders, rows and errors.

use crate::support::{assert_near, run, scenario};
use retrylab::rows::*;
use retrylab::*;
use std::time::Duration;

const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

#[test]
fn builders_start_from_the_defaults_of_the_keys() {
    let defaults = Scenario::new();
    assert_eq!(Policy::builder().build(), defaults.policy());
    let service = Service::builder().failure_rate(0.5);
    assert_eq!(service.build(), scenario("failure_rate=0.5").service());
    assert_eq!(Task::builder().build(), defaults.task());
}

#[test]
fn a_setter_means_what_its_key_means() {
    let policy = Policy::builder()
        .attempts(7)
        .attempts_limit(5)
        .base_delay(ms(1100))
        .backoff(Growth::Exponential { factor: 3.0 })
        .max_delay(ms(9000))
        .max_delay_applies(CapOrder::Both)
        .min_delay(ms(100))
        .jitter(Jitter::between(0.75, 1.5))
        .jitter_add(ms(250))
        .immediate_first_retry(true)
        .timeout(ms(2000))
        .retry_on_timeout(false)
        .deadline(ms(30_000))
        .deadline_rule(DeadlineRule::Truncate)
        .retry_on(500..=504)
        .retry_on_hint([429])
        .retry_after_rule(HintRule::Replace)
        .max_retry_after(ms(5000))
        .long_retry_after(LongHint::Stop)
        .idempotent(true);
    let service = Service::builder()
        .failure_rate(0.1)
        .failure_statuses([(Status::Http(429), 0.75), (Status::ConnectionError, 0.25)])
        .permanent_rate(0.01)
        .outage_share(0.02)
        .outage_length(ms(20_000))
        .outage_length_p99(ms(90_000))
        .outage_failure_rate(0.8)
        .latency(ms(200))
        .latency_p99(ms(3000))
        .failure_latency(ms(10))
        .hang_share(0.3)
        .retry_after(ms(4000))
        .retry_after_share(0.5)
        .lost_reply_share(0.2);
    let fallback = Service::builder().failure_rate(0.5).build().unwrap();
    let task = Task::builder()
        .steps(9)
        .step_time(ms(500))
        .reasks(2)
        .verify(true)
        .kicks(3)
        .kick_interval(ms(7000))
        .fallback(fallback);

    let keys = scenario(
        "attempts=7 attempts_limit=5 base_delay=1.1 factor=3 max_delay=9 max_delay_applies=both \
         min_delay=0.1 jitter=75%-150% jitter_add=0.25 immediate_first_retry=true timeout=2 \
         retry_on_timeout=false deadline=30 deadline_rule=truncate retry_on=500-504 \
         retry_on_hint=429 retry_after_rule=replace max_retry_after=5 long_retry_after=stop \
         idempotent=true \
         failure_rate=10% failure_statuses=429:75%,connection-error:25% permanent_rate=1% \
         outage_share=2% outage_length=20 outage_length_p99=90 outage_failure_rate=80% latency=0.2 \
         latency_p99=3 failure_latency=10ms hang_share=30% retry_after=4 retry_after_share=50% \
         lost_reply_share=20% \
         steps=9 step_time=0.5 reasks=2 verify=true kicks=3 kick_interval=7 \
         fallback_failure_rate=50%",
    );
    assert_eq!(policy.build().unwrap(), keys.policy().unwrap());
    assert_eq!(service.build().unwrap(), keys.service().unwrap());
    assert_eq!(task.build().unwrap(), keys.task().unwrap());
}

#[test]
fn a_simulation_gives_the_rows_of_the_commands() {
    const KEYS: &str = "failure_rate=0.4 attempts=3 base_delay=0.5";
    let policy = Policy::builder().base_delay(ms(500)).build().unwrap();
    let service = Service::builder().failure_rate(0.4).build().unwrap();
    let simulation = Simulation::new().trials(10_000).seed(3);

    let request = simulation.requests(&policy, &service).unwrap();
    assert_near(request.success.success_exact.unwrap().0, 1.0 - 0.064, 1e-15);
    assert_eq!(request.worst_wait.to_duration(), Some(ms(1500)));
    assert_eq!(request.attempts_max, Count::Finite(3));
    let sweep = run(Command::Sweep, &format!("{KEYS} trials=10k seed=3"));
    assert_eq!(sweep.rows(), Ok(vec![request]));

    let task = simulation.tasks(
        &policy,
        &service,
        &Task::builder().steps(2).build().unwrap(),
    );
    let task = task.unwrap();
    assert_near(task.success.success_exact.unwrap().0, 0.936 * 0.936, 1e-15);
    let command = run(Command::Task, &format!("{KEYS} steps=2 trials=10k seed=3"));
    assert_eq!(command.rows(), Ok(vec![task]));
}

#[test]
fn every_kind_of_row_is_read_back_from_saved_results() {
    fn saved<R: TypedRow + PartialEq + std::fmt::Debug>(command: Command, keys: &str) -> Vec<R> {
        let findings = run(command, keys);
        let mut json = Vec::new();
        report::write(&findings, report::Format::Json, &mut json).unwrap();

        let rows = report::read(&json[..]).unwrap().rows().unwrap();
        assert_eq!(rows, findings.rows().unwrap());
        rows
    }

    assert_eq!(saved::<TextbookRow>(Command::Textbook, "")[2].successes, 88);
    let waits = saved::<AttemptRow>(Command::Schedule, "attempts=4 jitter=full");
    assert_eq!(waits[3].total_wait_mean, Some(Seconds(3.5)));
    let calls = saved::<ReplayRow>(Command::Replay, "statuses=503,404");
    assert_eq!(
        [calls[0].decision, calls[1].decision],
        [NextStep::Retry, NextStep::Blocked]
    );

    let goal = "failure_rate=40% target=99% trials=10k";
    assert_eq!(
        saved::<RecommendRow>(Command::Recommend, goal)[0].role,
        PolicyRole::Choice
    );
    assert_eq!(
        saved::<RequestRow>(Command::Recommend, goal)[0].attempts_max,
        Count::Finite(6)
    );

    let endless = saved::<RequestRow>(
        Command::Sweep,
        "failure_rate=0.5 attempts=unlimited trials=100",
    );
    assert_eq!(
        (endless[0].attempts_max, endless[0].worst_wait),
        (Count::Unlimited, Seconds::INFINITE)
    );
    assert_eq!(
        saved::<CapacityRow>(Command::Capacity, "rate=5,9 duration=9 runs=2").len(),
        2
    );
    assert_eq!(
        saved::<BatchRow>(
            Command::Batch,
            "requests=9 concurrency=1,2 latency=1 runs=2"
        )
        .len(),
        2
    );
    assert_eq!(
        saved::<ContentionRow>(Command::Contention, "clients=3,5 jitter=full runs=2").len(),
        2
    );
}

#[test]
fn the_rows_of_another_command_are_an_error() {
    let error = run(Command::Schedule, "").rows::<RequestRow>().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidFile);
}

#[test]
fn errors_tell_their_kind_and_key() {
    let policy = Policy::builder().build().unwrap();
    let flaky = || Service::builder().failure_rate(0.1);
    let service = flaky().build().unwrap();
    let hanging = flaky().hang_share(0.5).build().unwrap();
    let lying = flaky().false_success_rate(0.1).build().unwrap();
    let simulation = Simulation::new();
    let sweep = |keys| {
        Command::Sweep
            .run(&scenario(keys).with("failure_rate", 0))
            .err()
    };

    use ErrorKind::*;
    for (error, kind, key) in [
        (
            Policy::builder().attempts(0).build().err(),
            InvalidValue,
            "attempts",
        ),
        (
            Policy::builder().timeout(Duration::ZERO).build().err(),
            InvalidValue,
            "timeout",
        ),
        (
            Policy::builder().retry_on([42]).build().err(),
            InvalidValue,
            "retry_on",
        ),
        (
            Policy::builder()
                .base_delay(Seconds(f64::NAN))
                .build()
                .err(),
            InvalidValue,
            "base_delay",
        ),
        (
            Policy::preset("no such library").err(),
            InvalidValue,
            "preset",
        ),
        (
            Service::builder().failure_rate(1.5).build().err(),
            InvalidValue,
            "failure_rate",
        ),
        (
            Service::builder().failure_rate(f64::NAN).build().err(),
            InvalidValue,
            "failure_rate",
        ),
        (
            flaky().failure_statuses([(503, 0.5)]).build().err(),
            InvalidValue,
            "failure_statuses",
        ),
        (Service::builder().build().err(), MissingKey, "failure_rate"),
        (Scenario::new().service().err(), MissingKey, "failure_rate"),
        (
            Task::builder().steps(0).build().err(),
            InvalidValue,
            "steps",
        ),
        (
            simulation.trials(0).requests(&policy, &service).err(),
            InvalidValue,
            "trials",
        ),
        (
            simulation.requests(&policy, &hanging).err(),
            InvalidValue,
            "hang_share",
        ),
        (
            simulation.requests(&policy, &lying).err(),
            Unsupported,
            "false_success_rate",
        ),
        (
            scenario("attempts=1,2").policy().err(),
            InvalidValue,
            "attempts",
        ),
        (sweep("base_delay=soon"), InvalidValue, "base_delay"),
        (sweep("atempts=3"), UnknownKey, "atempts"),
        (sweep("workers=3"), Unsupported, "workers"),
    ] {
        let error = error.unwrap_or_else(|| panic!("{key} was accepted"));
        assert_eq!((error.kind(), error.key()), (kind, Some(key)), "{error}");
        assert!(error.to_string().contains(key), "{error}");
    }
}

#[test]
fn a_file_can_be_handed_over_as_bytes() {
    // A minute with an outage of 15 seconds at each end.
    let incidents = b"start,end\n1700000000,1700000015\n1700000045,1700000060\n".as_slice();
    let scenario = scenario("history=nowhere.csv failure_rate=0 attempts=1 trials=100k");
    assert_eq!(
        Command::Sweep.run(&scenario).unwrap_err().kind(),
        ErrorKind::Io
    );

    let findings = Command::Sweep
        .run(&scenario.with_file("nowhere.csv", incidents))
        .unwrap();
    let success = findings.rows::<RequestRow>().unwrap()[0]
        .success
        .success_rate;
    assert_near(success.0, 0.5, 5.0 * (0.25_f64 / 1e5).sqrt());
}
