//! `contention`.

mod aws;

use crate::support::{assert_near, assert_refused, column, json, run};
use retrylab::Command::Contention;

#[test]
fn the_defaults_are_one_cell_of_the_published_table() {
    let explicit = json("contention --clients 100 --base-delay 10ms --max-delay 2s --jitter full");
    assert_near(
        explicit["rows"][0]["total_calls"].as_f64().unwrap(),
        796.1,
        3.0,
    );
    assert_near(
        explicit["rows"][0]["finish_s"].as_f64().unwrap(),
        4.928,
        0.24,
    );
    assert_eq!(explicit["rows"], json("contention --jitter full")["rows"]);
}

#[test]
fn clients_in_lockstep_succeed_one_to_a_round() {
    let findings = run(
        Contention,
        "clients=1,10 message_delay_sd=0 base_delay=1s backoff=constant runs=2",
    );
    assert_eq!(column(&findings, "total_calls"), [1.0, 55.0]);
    assert_near(column(&findings, "finish_s")[1], 10.0 * 0.04 + 9.0, 1e-9);
}

#[test]
fn attempts_and_deadlines_make_clients_give_up() {
    let lockstep = "clients=10 message_delay_sd=0 base_delay=1s backoff=constant runs=1";
    for (keys, calls, success, finish) in [
        ("attempts=2", 19.0, 0.2, 1.08),
        ("deadline=2s", 19.0, 0.2, 1.08),
        ("deadline=2s deadline_rule=interrupt", 19.0, 0.2, 2.0),
        ("deadline=1.05s", 10.0, 0.1, 1.05),
        ("deadline=1ms", 0.0, 0.0, 0.001),
    ] {
        let findings = run(Contention, &format!("{lockstep} {keys}"));
        assert_eq!(
            [
                column(&findings, "total_calls")[0],
                column(&findings, "success_rate")[0]
            ],
            [calls, success],
            "{keys}"
        );
        assert_near(column(&findings, "finish_s")[0], finish, 1e-9);
    }
}

#[test]
fn a_row_depends_on_neither_the_grid_nor_the_threads() {
    let whole = json("contention --clients 5,20 --jitter full --threads 3");
    assert_eq!(
        whole["rows"][1],
        json("contention --clients 20 --jitter full --threads 1")["rows"][0]
    );
    let idle = json("contention --clients 5,20 --base-delay 0 --jitter none,decorrelated");
    assert_eq!(
        idle["rows"][3],
        json("contention --clients 20 --base-delay 0 --jitter decorrelated")["rows"][0]
    );
    assert_eq!(
        json("contention --shard 2/2")["rows"],
        serde_json::json!([])
    );
}

#[test]
fn what_cannot_be_simulated_is_refused() {
    assert_refused("contention --clients 100000", &["too large", "clients"]);
    assert_refused(
        "contention --clients 1000 --max-delay none",
        &["max_delay", "cap"],
    );
    assert_refused("contention configs/collapse.toml", &["cannot honour"]);
}
