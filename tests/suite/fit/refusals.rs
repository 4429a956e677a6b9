//! What cannot be read, or can be read in two ways, gets a message with the cause and the remedy.

use super::{INCIDENTS, log, try_fit};
use retrylab::{Command, ErrorKind, Scenario, report};
use std::io::Write;

#[track_caller]
fn assert_message(content: impl AsRef<[u8]>, keys: &str, words: &[&str]) {
    let message = try_fit(content, keys)
        .err()
        .unwrap_or_else(|| panic!("no error with {words:?}"))
        .to_string();
    assert!(
        words.iter().all(|word| message.contains(word)),
        "`{message}` lacks one of {words:?}"
    );
}

#[test]
fn nothing_ambiguous_is_guessed() {
    assert_message(
        "status,latency\n200,12\n",
        "",
        &["`latency`", "--latency-unit"],
    );
    assert_message(
        "status,latency_ms,duration_ms\n200,1,2\n",
        "",
        &["`latency_ms` or `duration_ms`", "--latency-column"],
    );

    assert_message(
        "status,status_code\n200,500\n",
        "",
        &["`status` or `status_code`", "--status-column"],
    );
    assert_message(
        "time,status\n01/02/2024 10:00,200\n",
        "",
        &["`time`", "--date-order"],
    );

    assert_message("time,status\n24/03/01 10:00,200\n", "", &["--date-order"]);
    assert_message(
        "time,status\n13/02/2024,200\n02/13/2024,200\n",
        "",
        &["day first in some rows"],
    );
    assert_message("time,status\n45352.5,200\n", "", &["`time`", "--time-unit"]);
    assert_message(
        "time_ms,status\n90,200\n20,200\n70,500\n10,200\n",
        "",
        &["how long it took", "--latency-column"],
    );

    assert_message(
        "status;latency_ms\n200;1,250\n",
        "",
        &["line 2", "--decimal-mark"],
    );
    assert_message(
        "status\tlatency_ms\n200\t250\n200\t310\n200\t1.250\n",
        "",
        &["line 4", "--decimal-mark"],
    );
}

#[test]
fn statuses_that_are_not_https_are_refused() {
    assert_message(
        "ts,status\n1700000000,0\n1700000001,1\n",
        "",
        &["`ts` and `status`", "--status-column"],
    );
    assert_message("code\n0\n0\n0\n14\n", "", &["line 5", "no HTTP status"]);
}

#[test]
fn a_missing_column_lists_those_there_are() {
    assert_message(
        "when,how\n1700000000,7\n",
        "",
        &["`when` and `how`", "--status-column"],
    );
    assert_message(
        INCIDENTS,
        "group_by=service",
        &["--group-by service", "`title`, `start`, `end` and `impact`"],
    );

    assert_message(
        INCIDENTS,
        "exclude=maintenance",
        &["--exclude maintenance", "COLUMN=VALUE"],
    );
    assert_message(INCIDENTS, "only=impact=dire", &["no rows"]);
    assert_message(
        log(3, |_| 200),
        "outage_failure_rate=1",
        &["outage_failure_rate", "incident lists"],
    );
}

#[test]
fn damage_is_not_read_as_data() {
    assert_message("", "", &["empty"]);
    assert_message("time,status\n", "", &["no rows"]);
    assert_message(b"PK\x03\x04 sheet", "", &["save the sheet as CSV"]);
    assert_message(
        "time,status\n1.70929E+12,200\n1.70929E+12,500\n",
        "",
        &["rounded"],
    );

    assert_message("time,status\n10:00:01,200\n", "", &["no date"]);
    assert_message(
        "status,note\n200,\"5 inch\n500,a\n500,b\n",
        "",
        &["line 2", "quote"],
    );
    assert_message(
        "[{\"status\":200},\n{\"status\":oops},{\"status\":500}]",
        "",
        &["line 2", "JSON"],
    );

    assert_message(
        r#"{"rows":[{"status":200}]}"#,
        "",
        &["list inside one JSON object"],
    );
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(log(500, |_| 200).as_bytes()).unwrap();
    assert_message(&gzip.finish().unwrap()[..400], "", &["cut short"]);
}

#[test]
fn a_row_may_have_one_mebibyte_and_no_more() {
    let access = "h - - [01/Mar/2024:10:00:00 +0000] \"GET / HTTP/1.1\" 200 1 ";
    for (opening, start, end) in [
        ("status,note", "200,", ""),
        ("status,note", "200,\"", "\""),
        ("{\"status\":200}", "{\"a\":\"", "\"}"),
        (access, access, ""),
    ] {
        let with_row_of = |size: usize| {
            format!(
                "{opening}\n{start}{}{end}\n",
                "x".repeat(size - start.len() - end.len())
            )
        };
        assert!(try_fit(with_row_of(1 << 20), "").is_ok(), "{start}");
        assert_message(with_row_of((1 << 20) + 2), "", &["line 2", "1 MiB"]);
    }

    assert_message("x".repeat(3 << 20), "", &["line 1", "1 MiB"]);
}

#[test]
fn an_error_has_a_kind_and_names_the_key_at_fault() {
    use ErrorKind::{InvalidFile, InvalidValue, Io, TooLarge};

    let endless_line = "x".repeat(3 << 20);
    for (content, keys, kind, key) in [
        ("", "", InvalidFile, None),
        ("time,status\n", "", InvalidFile, None),
        ("status,status_code\n200,500\n", "", InvalidFile, None),
        (&endless_line, "", TooLarge, None),
        (INCIDENTS, "end_column=x", InvalidValue, Some("end_column")),
        (INCIDENTS, "group_by=x", InvalidValue, Some("group_by")),
        (INCIDENTS, "exclude=x", InvalidValue, Some("exclude")),
        (INCIDENTS, "only=impact=x", InvalidValue, Some("only")),
    ] {
        let error = try_fit(content, keys).unwrap_err();
        assert_eq!((error.kind(), error.key()), (kind, key), "{error}");
    }

    let missing = Scenario::new().with("file", "no-such-log.csv");
    assert_eq!(Command::Fit.run(&missing).unwrap_err().kind(), Io);
    assert_eq!(report::read(&b"[1]"[..]).unwrap_err().kind(), InvalidFile);
}
