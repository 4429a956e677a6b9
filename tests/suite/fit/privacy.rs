//! Nothing from a log but figures and the names of groups reaches the output.

use super::{fit, groups, saved, try_fit};
use crate::support;

fn names(column: &str, cells: &[&str]) -> Vec<String> {
    let rows: String = cells.iter().map(|cell| format!("200\t{cell}\n")).collect();
    groups(&fit(
        format!("status\t{column}\n{rows}"),
        &format!("group_by={column}"),
    ))
}

#[test]
fn a_url_becomes_its_endpoint() {
    let urls = [
        "https://ann:hunter2@example.com/users/17?token=hunter2",
        "https://example.com/users/3f2b8c1e-9d4a-4b7f-8a21-0c5d6e7f8a9b#hunter2",
        "https://example.com/users/ann%40example.com;session=hunter2",
        "GET /reset/Zk3x9QpL7mWv2RtB HTTP/1.1",
        "http://192.0.2.7:8080/v2/items",
    ];
    assert_eq!(
        names("url", &urls),
        [
            "example.com/users/:id",
            ":host/v2/items",
            "GET /reset/:id HTTP/1.1"
        ]
    );
}

#[test]
fn addresses_and_tokens_stay_apart_but_unnamed() {
    let callers = [
        "192.0.2.1:5000",
        "192.0.2.1:5001",
        "2001:db8::1",
        "ann@example.com",
        "Bearer abc",
        "sk-made-up-for-a-test",
    ];

    assert_eq!(
        names("caller", &callers),
        [2, 4, 5, 6, 7].map(|line| format!("(as on line {line})"))
    );
    assert_eq!(names("api_key", &["hunter2"]), ["(as on line 2)"]);
}

#[test]
fn ordinary_names_are_kept() {
    let plain = [
        "/v1/chat/completions",
        "AccountDetails_Party9_EU",
        "Service::add",
        "eu-west-1",
        "model-3-5-large-20241022",
        "検索",
    ];
    assert_eq!(names("label", &plain), plain);
}

#[test]
fn no_cell_reaches_a_message_or_a_note() {
    for (content, keys) in [
        ("hunter2,7,error\nhunter2,8,ok\n", ""),
        (
            "hunter2,7,error\nhunter2,8,ok\n",
            "status_column=3 group_by=nothing",
        ),
        ("hunter2,secret\nhunter2,secret\n", ""),
        (
            "time,status\nhunter2,200\n1700000000,hunter2\n1700000000,200\n1700000001,200\n",
            "",
        ),
        ("{\"https://example.com/hunter2\":1}\n", ""),
        ("[{\"status\":200},\"hunter2\"]", ""),
    ] {
        let said = format!("{:?}", try_fit(content, keys));
        assert!(!said.contains("hunter2"), "{said}");
    }
}

#[test]
fn group_names_stay_text() {
    let file = saved("status,who\n500,=1+1\n200,<script>x</script>\n");
    let folder = tempfile::tempdir().unwrap();
    let command = format!(
        "fit {} --group-by who --format csv --out {}",
        file.path().display(),
        folder.path().display()
    );
    assert!(
        !support::stdout(&command)
            .lines()
            .any(|line| line.trim_start_matches('"').starts_with('='))
    );

    for name in ["report.html", "groups.svg"] {
        assert!(
            !std::fs::read_to_string(folder.path().join(name))
                .unwrap()
                .contains("<script>x"),
            "{name}"
        );
    }
}
