use super::{SWEEP, fails, shell, succeeds};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use tempfile::TempDir;

/// Everything in `out`, hidden or not.
fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder.join("out"))
        .unwrap()
        .map(Result::unwrap);
    entries
        .map(|entry| {
            (
                entry.file_name().into_string().unwrap(),
                fs::read(entry.path()).unwrap_or_default(),
            )
        })
        .collect()
}

/// A folder in which `out` holds a report.
fn with_report() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    succeeds(folder.path(), "retrylab report $SAVED --out out");
    folder
}

#[test]
fn a_report_is_the_same_bytes_from_its_own_scenario_and_from_its_json() {
    let folder = tempfile::tempdir().unwrap();
    let printed = succeeds(
        folder.path(),
        &format!("retrylab {SWEEP} --threads 1 --format json --out out"),
    );
    let first = contents(folder.path());
    assert!(printed.as_bytes() == first["results.json"]);
    succeeds(
        folder.path(),
        &format!("mv out first; retrylab {SWEEP} --threads 3 --out out"),
    );
    assert!(contents(folder.path()) == first);
    succeeds(folder.path(), "rm -r out; retrylab report first --out out");
    assert!(contents(folder.path()) == first);
    let rows = succeeds(
        folder.path(),
        "retrylab sweep out/scenario.toml --out out --format csv",
    );
    assert!(rows.as_bytes() == first["results.csv"]);
}

#[test]
fn a_report_has_every_file_and_others_may_read_them() {
    let folder = tempfile::tempdir().unwrap();
    let names = succeeds(
        folder.path(),
        "umask 022; retrylab report $SAVED --out a/b >&2; cd a/b; find * -perm 644",
    );
    assert_eq!(
        names,
        "groups.png\ngroups.svg\npolicy.py\nreport.html\nresults.csv\nresults.json\nscenario.toml\n"
    );
}

#[test]
fn files_of_an_earlier_run_go_and_the_users_stay() {
    let folder = with_report();
    succeeds(
        folder.path(),
        &format!(
            "echo mine > out/mine.png; echo edited > out/policy.py; retrylab {SWEEP} --out out"
        ),
    );
    let after = contents(folder.path());
    assert!(!after.contains_key("groups.png") && !after.contains_key("groups.svg"));
    assert_eq!(
        [&after["mine.png"][..], &after["policy.py"]],
        [&b"mine\n"[..], b"edited\n"]
    );
}

#[test]
fn a_file_that_is_not_ours_is_never_overwritten() {
    for name in [
        "results.csv",
        "results.json",
        "scenario.toml",
        "report.html",
        "groups.png",
        "policy.py",
    ] {
        for (folder, words) in [
            (tempfile::tempdir().unwrap(), "is not part of"),
            (with_report(), "was changed"),
        ] {
            succeeds(
                folder.path(),
                &format!("mkdir -p out; echo mine >> out/{name}"),
            );
            let before = contents(folder.path());
            fails(
                folder.path(),
                "retrylab report $SAVED --out out",
                &format!("out/{name}, which {words}"),
            );
            assert!(contents(folder.path()) == before, "{name}");
        }
    }
}

#[test]
fn a_folder_that_will_not_do_is_refused_before_the_simulation() {
    let folder = tempfile::tempdir().unwrap();
    let endless = "retrylab sweep scenario.toml --trials 1e13";
    succeeds(folder.path(), "retrylab init scenario.toml");
    fails(
        folder.path(),
        &format!("{endless} --out ."),
        "scenario.toml, which is not part of a retrylab report",
    );
    fails(
        folder.path(),
        &format!("{endless} --out scenario.toml/out"),
        "cannot write to scenario.toml/out",
    );
    fails(
        folder.path(),
        "retrylab sweep --failure-rate 40 --out out",
        "40%",
    );
    assert_eq!(succeeds(folder.path(), "ls -A"), "scenario.toml\n");
}

#[test]
fn an_edited_scenario_runs_in_place_and_keeps_its_edits() {
    let folder = tempfile::tempdir().unwrap();
    let edit = "sed 's/^seed = 7/seed = 8 # mine/' out/scenario.toml > edited; cp edited \
        out/scenario.toml";
    succeeds(
        folder.path(),
        &format!("retrylab {SWEEP} --out out; {edit}"),
    );
    let rerun = "retrylab sweep out/scenario.toml --out out";
    succeeds(
        folder.path(),
        &format!(
            "{rerun}; {rerun}; cmp edited out/scenario.toml; grep '\"seed\": 8' out/results.json"
        ),
    );
    fails(folder.path(), &format!("{rerun} --seed 9"), "was changed");
}

#[test]
fn a_write_that_fails_leaves_the_earlier_report_whole() {
    let folder = with_report();
    let before = contents(folder.path());
    // A limit on the size of files fails a write as a full disk does.
    fails(
        folder.path(),
        &format!("trap '' XFSZ; ulimit -f 40; retrylab {SWEEP} --out out"),
        "cannot write to out",
    );
    assert!(contents(folder.path()) == before);
}

#[test]
fn an_interrupted_write_leaves_the_earlier_report_whole() {
    use std::os::unix::process::ExitStatusExt;
    let folder = with_report();
    let before = contents(folder.path());
    let mut command = crate::support::binary(
        "sweep --failure-rate 0..1:0.0001 --attempts 1..8 --trials 1 --out out",
    );
    let mut child = command
        .current_dir(folder.path())
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    while fs::read_dir(folder.path().join("out")).unwrap().count() == before.len() {
        assert!(
            child.try_wait().unwrap().is_none(),
            "it ended before it wrote"
        );
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    shell(folder.path(), &format!("kill -INT {}", child.id()));
    assert_eq!(child.wait().unwrap().signal(), Some(2));
    assert!(contents(folder.path()) == before);
}
