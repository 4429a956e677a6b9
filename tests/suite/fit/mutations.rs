//! Whatever is done to a file, the result is a message or a valid service, and never a panic.

use super::{INCIDENTS, log, try_fit};
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use retrylab::{Command, Scenario};

#[rustfmt::skip]
const PIECES: [&str; 30] = [
    "\"", ",", ";", "\t", "\n", "\r", " ", "{", "}", "[", "]", ":", "\\", ".", "-", "+", "/", "0",
    "9999999999999999999", "1e308", "NaN", "null", "é", "\u{feff}", "\0", "503", "13", " PM",
    "1970-01-01", "2199-12-31",
];
const KEYS: [&str; 8] = [
    "",
    "",
    "group_by=1",
    "group_by=3",
    "time_unit=d latency_unit=ns",
    "time_unit=ns decimal_mark=comma",
    "outage_failure_rate=1 date_order=year-first",
    "status_column=2 exclude=1=*0*",
];

fn originals() -> [String; 7] {
    [
        log(
            120,
            |second| if (40..60).contains(&second) { 503 } else { 200 },
        ),
        INCIDENTS.into(),
        "Start;End\n3/13/24 3:04:05 PM;Wed, 14 Mar 2024 15:04:05,5 +01:00\n01/02/2024;02.02.2024 \
         10:00\n"
            .into(),
        "url;ok;time;Latency (ms)\nhttp://a:b@[::1]/x?y;true;1.7e9;1.250,5\n\
         \"a\"\"\";false;1700000001,5;1m2s\n"
            .into(),
        "[{\"ts\":\"2024-03-01T10:00:00Z\",\"a\":{\"status\":200},\"took\":\"1s\"},\n\
         {\"ts\":1709287201,\"error\":{}}]"
            .into(),
        "{\"time_s\":0.5,\"status\":\"\\u0032 00\",\"latency_ms\":NaN}\n\
         {\"time_s\":2,\"status\":500}\n"
            .repeat(2),
        "::1 - u [01/Mar/2024:10:00:00 +0000] \"GET /a/1 HTTP/1.1\" 200 1 \"-\" \"b\\\"\" \
         rt=0.100\n"
            .repeat(3),
    ]
}

fn mutated(original: &str, rng: &mut ChaCha8Rng) -> Vec<u8> {
    let mut bytes = original.as_bytes().to_vec();
    for _ in 0..rng.random_range(1..6) {
        let start = rng.random_range(0..=bytes.len());
        let end = bytes
            .len()
            .min(start + *[0, 0, 1, 1, 2, 4, 30, 1000].choose(rng).unwrap());
        let piece = match rng.random_range(0..8) {
            0 => vec![rng.random()],
            1 => bytes[start..end].repeat(3),
            2 => Vec::new(),
            _ => PIECES.choose(rng).unwrap().as_bytes().to_vec(),
        };
        bytes.splice(start..end, piece);
    }
    bytes
}

fn check(seeds: std::ops::Range<u64>) {
    let originals = originals();
    let mut services = 0;
    for seed in seeds.clone() {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let content = mutated(originals.choose(&mut rng).unwrap(), &mut rng);
        let keys = KEYS.choose(&mut rng).unwrap();
        let case = || {
            format!(
                "seed {seed}, {keys}: {:?}",
                String::from_utf8_lossy(&content)
            )
        };

        let outcome = std::panic::catch_unwind(|| try_fit(&content, keys))
            .unwrap_or_else(|_| panic!("{}", case()));
        let Some(findings) = outcome
            .ok()
            .filter(|findings| !findings.scenario.is_empty())
        else {
            continue;
        };

        let scenario = Scenario::from_toml(&toml::to_string(&findings.scenario).unwrap());
        let swept = scenario.and_then(|scenario| {
            Command::Sweep.run(&scenario.with("trials", 1).with("attempts", 1))
        });
        assert!(swept.is_ok(), "{}: {:?}", case(), swept.err());
        services += 1;
    }

    assert!(
        services * 5 > seeds.count(),
        "only {services} files could still be read"
    );
}

#[test]
fn a_damaged_file_gives_a_message_or_a_valid_service() {
    check(0..1000);
}

#[test]
#[ignore = "takes minutes"]
fn at_length() {
    check(1000..200_000);
}
