//! report.html, in headless Chromium.

use super::{is_installed, succeeds};
use serde_json::{Value, json};
use std::fs;
use std::path::Path;

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking \
    --disable-component-update --disable-sync --user-data-dir=profile $([ $(id -u) = 0 ] && echo \
    --no-sandbox)";

/// Loads the page in a frame of this width, runs the body of a function there, and returns its
/// result.
fn probe(folder: &Path, width: u32, script: &str) -> Value {
    let page = fs::read_to_string(folder.join("out/report.html")).unwrap();
    let watch =
        "<script>const trouble = []; alert = onerror = (what) => trouble.push(what);</script>";
    let tools = "const one = (css) => document.querySelector(css), all = (css) => \
        [...document.querySelectorAll(css)];
        const column = (n) =>
            all(`.sheet:has(th:nth-child(2)) td:nth-child(${n})`).map((cell) => cell.textContent);
        const enter = (field, value, event) =>
            { field.value = value; field.dispatchEvent(new Event(event)); };";
    let probe = format!(
        "<script>{tools} onload = () => parent.postMessage({{ found: (() => {{ {script} }})(), \
         trouble }}, '*')</script>"
    );
    fs::write(
        folder.join("probed.html"),
        page.replacen("<head>", &format!("<head>{watch}"), 1) + &probe,
    )
    .unwrap();
    // The browser would write these three characters as entities.
    let listen = r"onmessage = ({ data }) => document.body.textContent =
        `@@${JSON.stringify(data).replace(/[<>&]/g,
            (c) => '\\u00' + c.charCodeAt().toString(16))}@@`";
    let frame = format!(
        "<meta charset=utf-8><body><script>{listen}</script><iframe src=probed.html width={width} \
         height=900></iframe>"
    );
    fs::write(folder.join("frame.html"), frame).unwrap();
    let dom = succeeds(
        folder,
        &format!(
            "chromium {FLAGS} --virtual-time-budget=5000 --dump-dom \"file://$PWD/frame.html\""
        ),
    );
    let result: Value =
        serde_json::from_str(dom.split("@@").nth(1).unwrap()).unwrap_or_else(|_| panic!("{dom}"));
    assert_eq!(result["trouble"], json!([]));
    result["found"].clone()
}

#[test]
fn on_a_phone_names_stay_text_and_points_give_their_values() {
    if !is_installed("chromium") {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    succeeds(folder.path(), "retrylab report $SAVED --out out");
    let found = probe(
        folder.path(),
        375,
        "const dot = one('.narrow circle'), box = dot.getBoundingClientRect();
        dot.dispatchEvent(new PointerEvent('pointermove',
            { bubbles: true, clientX: box.x, clientY: box.y }));
        return {
            headline: one('h1').textContent, group: column(1)[0],
            reading: one('#reading').innerText,
            order: all('h2').map((title) => title.textContent).slice(1),
            overflows: document.documentElement.scrollWidth > innerWidth,
            links: all('[src], [href]').map((link) => link.src ?? link.href),
        };",
    );
    let name = "<script>alert(1)</script>";
    let expected = json!({
        "headline": format!("{name} fails most: 50% of its calls."),
        "group": name,
        "reading": format!("seen\ngroup: {name}\nfailure rate: 50% (40% to 60%)"),
        "order": ["policy.py", "Results", "Waits", "Assumptions", "Notes", "Reproduce"],
        "overflows": false,
        "links": ["data:,"],
    });
    assert_eq!(found, expected);
}

#[test]
fn a_table_of_100_000_rows_sorts_and_filters_a_page_at_a_time() {
    if !is_installed("chromium") {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let mut saved: Value = serde_json::from_slice(&fs::read(super::SAVED).unwrap()).unwrap();
    saved["report"]["columns"]
        .as_array_mut()
        .unwrap()
        .truncate(3);
    let row = |row| {
        let group = format!("host-{row}.");
        json!({ "timeout_s": row % 4, "group": group, "requests": row * 7 % 100_000 })
    };
    saved["rows"] = (0..100_000).map(row).collect();
    fs::write(folder.path().join("large.json"), saved.to_string()).unwrap();
    succeeds(folder.path(), "retrylab report large.json --out out");
    let found = probe(
        folder.path(),
        1200,
        "const seen = [], look = () => seen.push([column(3).length, column(3)[0], \
         one('output').textContent]);
        look();
        all('th')[2].click(); all('th')[2].click(); look();
        one('[data-turn=\"1\"]').click(); look();
        enter(one('select'), 'timeout 2', 'change'); look();
        enter(one('input'), 'HOST-10.', 'input'); look();
        return seen;",
    );
    let expected = json!([
        [100, "0", "Rows 1 to 100 of 100,000"],
        [100, "99,999", "Rows 1 to 100 of 100,000"],
        [100, "99,899", "Rows 101 to 200 of 100,000"],
        [100, "99,998", "Rows 1 to 100 of 25,000 (100,000 in all)"],
        [1, "70", "Rows 1 to 1 of 1 (100,000 in all)"],
    ]);
    assert_eq!(found, expected);
}
