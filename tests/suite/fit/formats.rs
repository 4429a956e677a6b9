//! The same three requests, as many tools and people write them: 200 in 0.25 s, a failure a second
//! later, and a 200 in 1.25 s a minute after the first.

use super::{figures, fit};

const NAMES: [&str; 5] = [
    "requests",
    "failures",
    "span_s",
    "latency_s",
    "unreadable_rows",
];
const RIGHT: [f64; 5] = [3.0, 1.0, 60.0, 0.75, 0.0];
const CSV: &str = "time,status,latency_ms\n2024-03-01T10:00:00Z,200,250\n\
    2024-03-01T10:00:01Z,503,5\n2024-03-01T10:01:00Z,200,1250\n";

/// `row` with `@` for the seconds since 1970, `#` for the status and `$` for the milliseconds, for
/// each request.
fn rows(header: &str, row: &str, statuses: [&str; 2]) -> String {
    let requests = [
        (60, statuses[0], "1250"),
        (0, statuses[0], "250"),
        (1, statuses[1], "5"),
    ];
    let fill = |(second, status, latency): (u32, &str, &str)| {
        row.replace('@', &(1_709_287_200 + second).to_string())
            .replace('$', latency)
            .replace('#', status)
            + "\n"
    };

    header.to_owned() + &requests.map(fill).concat()
}

#[track_caller]
fn assert_read(content: impl AsRef<[u8]>, keys: &str) {
    let found = fit(&content, keys);
    assert_eq!(
        figures(&found, NAMES),
        RIGHT,
        "{:?}\n{}",
        found.notes,
        String::from_utf8_lossy(content.as_ref())
    );
}

#[test]
fn tools_are_known_by_their_columns() {
    let jmeter = "timeStamp,elapsed,label,responseCode,success,Latency\n";
    let k6_json = concat!(
        r##"{"type":"Point","data":{"time":@,"value":$,"tags":{"status":"#"}},"##,
        r#""metric":"http_req_duration"}"#
    );
    let k6_opening =
        "{\"type\":\"Metric\",\"data\":{\"name\":\"x\"},\"metric\":\"http_req_duration\"}\n";

    for log in [
        rows(
            jmeter,
            "@000,$,home,#,false,1",
            ["200", "Non HTTP response code: java.net.SocketException"],
        ),
        rows(
            "metric_name,timestamp,metric_value,error_code,status\n",
            "http_reqs,@,1,,#\nhttp_req_duration,@,$.000,,#",
            ["200", "0"],
        ),
        rows(k6_opening, k6_json, ["200", "0"]),
        rows(
            "",
            "@000000000,#,$000000,0,12,,aGk=,,0,GET,https://example.com/,",
            ["200", "500"],
        ),
        rows(
            "",
            r#"{"code":#,"timestamp":@,"latency":$000000,"bytes_out":0,"bytes_in":1,"error":""}"#,
            ["200", "0"],
        ),
        rows(
            "",
            r#"{"StartUTC":@,"Duration":$000000,"DownstreamStatus":#,"OriginStatus":200}"#,
            ["200", "502"],
        ),
    ] {
        assert_read(log, "");
    }
}

#[test]
fn a_fate_may_be_a_code_a_word_a_boolean_or_an_error() {
    for (columns, fates) in [
        ("Status Code", ["200.0", "5.03e2"]),
        ("status", ["302 Found", "HTTP 429"]),
        ("status", ["200", ""]),
        ("status", ["200", "ETIMEDOUT"]),
        ("outcome", ["ok", "error"]),
        ("success", ["TRUE", "FALSE"]),
        ("ok", ["1", "0"]),
        ("failed", ["no", "yes"]),
        ("error", ["", "it broke"]),
        ("error_code", ["", "-100"]),
        ("error_code,success", [",true", ",false"]),
        ("status,success", ["200,false", "500,true"]),
        ("status,http_code", ["error,200", "ok,500"]),
    ] {
        assert_read(
            rows(&format!("ts,latency_ms,{columns}\n"), "@,$,#", fates),
            "",
        );
    }
}

#[test]
fn json_comes_in_lines_or_an_array() {
    let lines = rows(
        "",
        r#"{"ts":@.5,"http":{"status":#},"took":"$ms","tags":[{"a":"]"}]}"#,
        ["200", "null"],
    );
    let items = lines.trim().replace('\n', ",");
    let with_chatter = lines.clone() + "{\"ts\":1,\"msg\":\"bye\",\"http\":null}\n";

    for log in [
        format!("[{items}]"),
        format!("[\n{items},\n]").replace("\":", "\":\n  "),
        lines.replace("]}", "],}"),
        with_chatter,
    ] {
        assert_read(log, "");
    }

    assert_read(
        rows(
            "",
            r#"{"ts":@,"rate":NaN,"e2e_latency_ms":$#}"#,
            ["", r#","error":{"type":"x"}"#],
        ),
        "",
    );

    // One line of over 1 MiB, whose items are within the limit.
    let many = format!("[{}]", vec![items; 12_000].join(","));
    assert_eq!(
        figures(&fit(many, ""), NAMES),
        [36_000.0, 12_000.0, 60.0, 0.75, 0.0]
    );
}

#[test]
fn access_logs_may_end_in_a_latency() {
    let log = |ends: [&str; 3]| {
        let starts = [("00:00", 200), ("00:01", 502), ("01:00", 304)];
        let line = |((time, status), end)| {
            format!(
                "192.0.2.1 - - [01/Mar/2024:10:{time} +0100] \"GET /a\\\" 500 HTTP/1.1\" \
                 {status} - \"-\" \"b [c]\" {end}\n"
            )
        };
        starts.into_iter().zip(ends).map(line).collect::<String>()
    };

    assert_read(
        log(["91 0.250 0.100", "91 0.005 0.001", "91 1.250 0.100"]),
        "",
    );
    assert_read(
        log([
            "uct=\"0.001\" rt=0.250",
            "rt=0.005",
            "uct=\"0.001\" rt=1.250",
        ]),
        "",
    );

    let apache = log(["250000", "5000", "1250000"]);
    assert_read(&apache, "latency_column=10 latency_unit=us");
    assert!(fit(apache, "").notes[1].starts_with("If the latency is in column 10"));
}

#[test]
fn tables_are_read_as_spreadsheets_save_them() {
    let utf16: Vec<u8> = format!("\u{feff}{CSV}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_read(utf16, "");
    let quoted = format!(
        "\"{}\"",
        CSV.trim().replace(',', "\",\"").replace('\n', "\"\r\n\"")
    );

    for log in [
        format!("\u{feff}{CSV}"),
        format!("sep=,\nWeekly report,,\n,,\n{CSV},,\n \n"),
        CSV.replace('\n', "\r"),
        CSV.replace(',', "\t").to_uppercase(),
        CSV.replace(',', ", ").replace("latency_ms", "Latency (ms)"),
        CSV.replace(',', ";")
            .replace(";250", ";250,0")
            .replace("1250", "1.250"),
        CSV.replace("1250", "\"1,250.0\""),
        CSV.replace("_ms", "")
            .replace(",250", ",0.25 s")
            .replace("1250", "00:00:01.25")
            .replace(",5\n", ",5ms\n"),
        CSV.replace("time,", "date,time,").replace('T', ","),
        CSV.replace("time,", "seen,"),
        quoted,
        rows(
            "ts, note, status, latency_ms\n",
            "@, \"a, b\", #, $",
            ["200", "500"],
        ),
        rows(
            "ts,note,status,latency_ms\n",
            "@,\"two\nlines, \"\"quoted\"\"\",#,$",
            ["200", "500"],
        ),
        "start,end,status\n1709287200,1709287200.25,200\n1709287201,,500\n\
         1709287260,1709287261.25,200"
            .into(),
    ] {
        assert_read(log, "");
    }

    assert_read(
        rows("", "#|@|$", ["200", "500"]),
        "status_column=1 latency_column=3 latency_unit=ms",
    );
    assert_read(
        rows("a,b,c\n", "@,#,$", ["200", "500"]),
        "time_column=a status_column=b latency_column=c latency_unit=ms",
    );
}

#[test]
fn times_are_read_in_every_usual_spelling() {
    // Each is 2024-03-13T15:04:05Z, a minute before the second row.
    for time in [
        "2024-03-13T20:34:05+05:30",
        "2024-03-13 11:04:05.000-0400",
        "2024-03-13 15:04:05,000",
        "2024-03-13 16:04:05 +0100 CET m=+0.1",
        "20240313T150405Z",
        "2024/03/13 15:04:05 UTC",
        "13/03/2024 15:04:05",
        "3/13/24 3:04:05 PM",
        "13.03.2024 15:04:05",
        "13-Mar-2024 08:04:05 PDT",
        "March 13th, 2024 at 3:04:05 pm",
        "Wed, 13 Mar 2024 15:04:05 GMT",
        "Wed Mar 13 15:04:05 2024",
        "1710342245000000",
        "1.710342245e9",
    ] {
        let found = fit(
            format!("time,status\n\"{time}\",200\n2024-03-13T15:05:05Z,200\n"),
            "",
        );
        assert_eq!(
            figures(&found, ["requests", "span_s"]),
            [2.0, 60.0],
            "{time}"
        );
    }
}

#[test]
fn one_date_anywhere_settles_the_order_of_day_and_month() {
    let days = |last: &str, keys| {
        let log = format!(
            "time,status\n{}{last},200\n",
            "01/02/2023,200\n".repeat(3000)
        );
        figures(&fit(log, keys), ["span_s"])[0] / 86_400.0
    };
    assert_eq!(
        [days("13/02/2023", ""), days("01/14/2023", "")],
        [12.0, 12.0]
    );

    assert_eq!(
        [
            days("01/03/2023", "date_order=day-first"),
            days("01/03/2023", "date_order=month-first")
        ],
        [28.0, 1.0]
    );
}

#[test]
fn unreadable_rows_are_counted_and_placed() {
    let log = format!("{CSV}\nTotal,903,1505\n2024-03-01T10:00:02Z,#REF!,1\n2024-03-01T10:00:03Z")
        .replace('\n', "\r\n");
    let found = fit(log, "");
    assert_eq!(figures(&found, NAMES), [3.0, 1.0, 60.0, 0.75, 3.0]);
    assert!(
        found.notes[1].contains("(line 8)") && found.notes[1].contains("first on line 6"),
        "{:?}",
        found.notes
    );

    let lines = rows(
        "starting\n{\"ts\":\n",
        r#"{"ts":@,"status":#,"latency_ms":$}"#,
        ["200", "500"],
    );
    assert_eq!(figures(&fit(lines, ""), NAMES), [3.0, 1.0, 60.0, 0.75, 2.0]);
    let list = "start,end\n2025-01-01,2025-01-02\n2025-01-04,2025-01-05\n2025-01-09,2025-01-08\n\
        2025-02-01,\n";

    assert_eq!(
        figures(
            &fit(list, ""),
            ["incidents", "unreadable_rows", "outage_share"]
        ),
        [2.0, 2.0, 0.5]
    );
}

#[test]
fn null_is_no_error_however_it_is_spelt() {
    let nulls = concat!(
        r"\N \\N NULL (null) <null> [NULL] None <nil> NaN NaT <NA> #N/A undefined (empty) ",
        "-- — [] {} ''"
    );
    for null in nulls.split(' ') {
        assert_read(rows("ts,latency_ms,error\n", "@,$,#", [null, "boom"]), "");
    }
    assert_read(rows("ts,latency_ms,status\n", "@,$,#", ["200", r"\N"]), "");
    for error in ["null pointer", "(timeout)", "empty"] {
        assert_read(rows("ts,latency_ms,error\n", "@,$,#", ["", error]), "");
    }
}

#[test]
fn a_row_with_no_status_latency_or_error_is_not_a_request() {
    for (column, fates) in [
        ("status", ["200", "503"]),
        ("success", ["true", "false"]),
        ("error", ["", "boom"]),
    ] {
        for started in ["@,,", r"@,\N,\N", "@,-,-"] {
            let log = rows(
                &format!("ts,latency_ms,{column}\n"),
                &format!("{started}\n@,$,#"),
                fates,
            );
            assert_read(&log, "");
            let note = "Left out as not requests: 3 rows with no status, latency or error (the \
                first on line 2).";
            assert_eq!(fit(log, "").notes[1], note);
        }
    }

    // An error shows a request. So does any row, where the file does not time its successes.
    for log in [
        "status,latency_ms,error\n200,5,\n,,timeout\n",
        "status,latency_ms\n200,5\n,30000\n",
        "status,path\n200,/\n,/\n",
        "status,latency_ms,path\n200,,/\n,,/\n",
        "error,latency_ms,path\n,,/\nboom,5,/\n",
    ] {
        assert_eq!(
            figures(&fit(log, ""), ["requests", "failures"]),
            [2.0, 1.0],
            "{log}"
        );
    }
}
