use super::{SWEEP, fails, is_installed, succeeds};

#[test]
fn gnu_parallel_gives_the_rows_of_the_whole_run() {
    if !is_installed("parallel") {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let whole = succeeds(folder.path(), &format!("retrylab {SWEEP} --format csv"));
    let shards = format!(
        "HOME=$PWD parallel -k retrylab {SWEEP} --shard {{}}/11 --format csv ::: $(seq 11)"
    );
    assert_eq!(
        succeeds(
            folder.path(),
            &format!("{shards} | awk 'NR == 1 {{ header = $0; print }} $0 != header'")
        ),
        whole
    );
}

#[test]
fn shards_in_any_order_make_the_whole_run() {
    for command in [
        SWEEP,
        "sweep --failure-rate 0.4 --timeout none,2s --trials 100",
        "sweep --failure-rate 0.4 --preset urllib3,openai --attempts 2,3 --trials 100",
        "task --failure-rate 0.1 --steps 5,10 --kicks 0,1 --trials 100",
        "capacity --rate 5 --duration 20s --latency 1s --workers 4,8 --attempts 1,3 --runs 2",
        "batch --requests 50 --concurrency 1..4 --latency 1 --rate-limit 2/s --jitter full --runs 2",
        "contention --clients 5,10 --jitter none,full --runs 2",
    ] {
        let folder = tempfile::tempdir().unwrap();
        let shards = format!(
            "for i in 1 2 3; do retrylab {command} --shard $i/3 --format json > $i.json; done"
        );
        succeeds(folder.path(), &shards);
        let [merged, whole] = ["report 3.json 1.json 2.json", command].map(|command| {
            let json = succeeds(folder.path(), &format!("retrylab {command} --format json"));
            retrylab::report::read(json.as_bytes()).unwrap()
        });
        assert!(merged.table == whole.table, "{command}");
        assert_eq!(
            (&merged.headline, &merged.remarks),
            (&whole.headline, &whole.remarks)
        );
        assert_eq!(
            (&merged.scenario, &merged.summary),
            (&whole.scenario, &whole.summary)
        );
        assert_eq!(
            (&merged.reproduce, &merged.assumptions),
            (&whole.reproduce, &whole.assumptions)
        );
        assert_eq!(merged.extra_tables.len(), whole.extra_tables.len());
        assert!(
            whole
                .charts
                .iter()
                .all(|chart| merged.charts.iter().any(|kept| kept.name == chart.name)),
            "{command}"
        );
    }
}

#[test]
fn what_one_shard_drew_says_which_rows_it_is_about() {
    let folder = tempfile::tempdir().unwrap();
    let task = "retrylab task --failure-rate 0.1 --steps 5,10 --kicks 1 --trials 100 --format json";
    let script = format!("{task} --shard 1/2 > 1; {task} --shard 2/2 > 2; retrylab report 1 2");
    let text = succeeds(folder.path(), &script);
    assert!(
        text.lines()
            .any(|line| line.contains("rung adds") && line.contains("at steps 10")),
        "{text}"
    );
}

#[test]
fn shards_name_the_history_that_they_need() {
    let folder = tempfile::tempdir().unwrap();
    let incidents = "start,end\n2026-01-01T00:00:00Z,2026-01-01T01:00:00Z\n\
        2026-01-09T00:00:00Z,2026-01-09T02:00:00Z\n";
    std::fs::write(folder.path().join("incidents.csv"), incidents).unwrap();
    let sweep = "retrylab sweep --history incidents.csv --attempts 1,2 --trials 100 --format json";
    succeeds(
        folder.path(),
        &format!("{sweep} --shard 1/2 > 1; {sweep} --shard 2/2 > 2; retrylab report 1 2"),
    );
    fails(
        folder.path(),
        "rm incidents.csv; retrylab report 1 2",
        "needs any history file",
    );
}

#[test]
fn a_set_of_shards_must_be_whole_and_of_one_run() {
    let folder = tempfile::tempdir().unwrap();
    let runs = [
        ("a", "--shard 1/3"),
        ("b", "--shard 2/3"),
        ("c", "--shard 3/3"),
        ("seed", "--shard 3/3 --seed 8"),
        ("half", "--shard 2/2"),
        ("whole", ""),
    ];
    for (name, flags) in runs {
        succeeds(
            folder.path(),
            &format!("retrylab {SWEEP} {flags} --format json > {name}"),
        );
    }
    succeeds(folder.path(), r#"sed 's/"version": "/&9/' c > later"#);
    for (files, words) in [
        ("a b later", "differ in the version"),
        ("a c", "shard 2/3 is missing"),
        ("b", "shards 1/3 and 3/3 are missing"),
        ("a b b c", "b and b are both shard 2/3"),
        ("a b seed", "differ in seed"),
        ("a half", "differ in the number of shards"),
        ("a whole", "whole is a whole run"),
        ("a b gone", "gone: there is no such file"),
    ] {
        fails(folder.path(), &format!("retrylab report {files}"), words);
    }
}
