//! A key that cannot matter for the file gets a note, and one that can gets none.

use super::{INCIDENTS, figures, fit};

const WITH_DATES: &str = "time,done,status,latency\n2024-03-01T10:00:00Z,x,200,12ms\n";

fn notes(content: &str, keys: &str) -> Vec<String> {
    let mut notes = fit(content, keys).notes;
    notes.retain(|note| note.contains("does not use"));
    notes
}

#[test]
fn a_request_log_uses_an_end_only_for_its_latency() {
    assert_eq!(
        notes(WITH_DATES, "end_column=done"),
        ["`fit` does not use end_column: this is a request log, not an incident list."]
    );

    let untimed = "time,done,status\n1700000000,1700000002,200\n";
    assert_eq!(
        figures(&fit(untimed, "end_column=done"), ["latency_s"]),
        [2.0]
    );
    assert_eq!(notes(untimed, "end_column=done"), [""; 0]);
}

#[test]
fn an_incident_list_has_no_latencies_or_statuses() {
    let expected = ["latency_column", "latency_unit", "count_4xx"].map(|key| {
        format!("`fit` does not use {key}: this is an incident list, not a request log.")
    });
    let keys = "end_column=end latency_column=title latency_unit=ms count_4xx=true";
    assert_eq!(notes(INCIDENTS, keys), expected);
}

#[test]
fn a_convention_is_unused_unless_some_cell_needs_it() {
    for (key, value, row_that_needs_it) in [
        ("time_unit", "s", "1709287201,x,200,5ms"),
        ("latency_unit", "ms", "2024-03-01T10:00:01Z,x,200,5"),
        ("date_order", "day-first", "01/03/2024 10:00:01,x,200,5ms"),
        (
            "decimal_mark",
            "comma",
            "2024-03-01T10:00:01Z,x,200,1.250ms",
        ),
        ("decimal_mark", "point", "1709287201.5,x,200,5ms"),
    ] {
        let keys = format!("{key}={value}");
        let said = notes(WITH_DATES, &keys);
        assert_eq!(said.len(), 1, "{keys}: {said:?}");
        assert!(said[0].starts_with(&format!("`fit` does not use {key}: no ")));

        let longer = format!("{WITH_DATES}{row_that_needs_it}\n");
        assert_eq!(notes(&longer, &keys), [""; 0], "{keys}");
    }
}

#[test]
fn auto_is_the_same_as_leaving_a_key_out() {
    let keys = "latency_column=auto time_unit=auto date_order=auto";
    assert_eq!(notes(INCIDENTS, keys), [""; 0]);
}
