//! What columns are usually called.

use crate::duration::TimeUnit;

/// Names in [`plain`] spelling, in ranks, the likeliest first. Two columns of one rank are a tie.
pub type Ranks = &'static [&'static str];

pub const TIME: Ranks = &[
    "timestamp ts time datetime timelocal timeiso8601 eventtime eventtimestamp requesttimestamp \
     requestdatetime",
    "start starttime startedat started starttimestamp startts requesttime requeststart \
     requestedat sentat begin",
    "t epoch unix unixtime epochtime msec date when at createdat created loggedat logtime \
     timegenerated receivedat",
    "end endtime endedat finishedat completedat offset",
];
pub const START: Ranks = &[
    "start starttime startedat started startat startsat startdate startdatetime starttimestamp \
     startts begin began beganat begintime from downtimestart outagestart incidentstart \
     impactstart downat",
    "opened openedat createdat created createdon triggeredat detectedat detected",
    "timestamp time datetime date",
];
pub const END: Ranks = &[
    "end endtime endedat ended endat endsat enddate enddatetime endtimestamp endts finish \
     finished finishedat to until stop stoptime downtimeend outageend incidentend impactend upat \
     completedat",
    "resolved resolvedat resolvedon resolvedtime recovered recoveredat restored restoredat",
    "closed closedat",
];
/// Parts of column names and statuses that only a list of incidents has.
pub const INCIDENT_WORDS: [&str; 7] = [
    "incident",
    "outage",
    "downtime",
    "impact",
    "resolved",
    "maintenance",
    "postmortem",
];
pub const STATUS: Ranks = &[
    "status statuscode httpstatus httpstatuscode responsecode responsestatus responsestatuscode \
     httpcode scstatus httpresponsecode httpresponsestatuscode respcode respstatus elbstatuscode \
     edgeresponsestatus downstreamstatus",
    "code resultcode returncode rc result outcome response state",
    "upstreamstatus targetstatuscode backendstatuscode originstatus grpcstatus grpccode",
];
/// Columns that say whether a request went well.
pub const SUCCESS: Ranks = &["success ok succeeded successful issuccess isok passed up healthy"];
/// Columns that are empty or false unless it went badly.
pub const ERROR: Ranks = &[
    "errorcode errcode",
    "failed failure iserror isfailure haserror",
    "error err exception",
    "errortype errormsg errormessage",
];
pub const LATENCY: Ranks = &[
    "latency duration elapsed responsetime requesttime elapsedtime timetaken took rt rtt \
     totaltime endtoendlatency e2elatency requestduration requestlatency responselatency \
     responseduration totallatency totalduration resptime",
    "time dur lat timetotal processingtime servicetime upstreamresponsetime targetprocessingtime",
];
/// Columns that number a request's calls, from 0 or from 1.
pub const ATTEMPT: Ranks = &[
    "attempt attemptnumber attemptno attemptnum try trynumber retryattempt",
    "attempts attemptcount numattempts tries xenvoyattemptcount upstreamrequestattemptcount",
    "retry retrynumber resendcount httprequestresendcount",
    "retries retrycount numretries retryattempts",
];
pub const RETRY_AFTER: Ranks = &[
    "retryafter",
    "retryafterheader senthttpretryafter httpretryafter responseretryafter",
    "upstreamhttpretryafter",
];

/// Lower-case letters and digits alone: `Status Code` and `status_code` are both `statuscode`.
pub fn plain(name: &str) -> String {
    name.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// Whether the name, in plain spelling, holds any of these.
pub fn mentions(name: &str, parts: &[&str]) -> bool {
    let name = plain(name);
    parts.iter().any(|part| name.contains(part))
}

/// A name's words, split at punctuation and at the humps of `camelCase`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower = false;
    for c in name.chars().take(200) {
        if c.is_uppercase() && follows_lower {
            spaced.push(' ');
        }
        follows_lower = c.is_lowercase();
        spaced.extend(c.to_lowercase());
    }

    spaced
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

/// The name without the unit or zone at its end, and that unit: `Latency (ms)` is `latency` in
/// milliseconds.
fn stem(name: &str) -> (String, Option<TimeUnit>) {
    const QUALIFIERS: [&str; 6] = ["in", "utc", "gmt", "iso", "unix", "epoch"];

    // The first word always stays: `msec` alone is nginx's name for the time.
    let mut words = words(name);
    let unit = match &words[..] {
        [_, .., last] => TimeUnit::named(last),
        _ => None,
    };
    if unit.is_some() {
        words.pop();
    }
    while matches!(&words[..], [_, .., last] if QUALIFIERS.contains(&last.as_str())) {
        words.pop();
    }
    let stem = words.concat();

    // Capitals, as in `LATENCYMS`, hide the hump.
    if unit.is_none()
        && let Some(rest) = stem.strip_suffix("ms")
        && position(LATENCY, rest).is_some()
    {
        return (rest.into(), TimeUnit::named("ms"));
    }
    (stem, unit)
}

/// The unit that a column's name gives.
pub fn unit(name: &str) -> Option<TimeUnit> {
    match name {
        // nginx's variables are in seconds.
        "request_time" | "upstream_response_time" => TimeUnit::named("s"),
        _ => stem(name).1,
    }
}

fn position(ranks: Ranks, stem: &str) -> Option<usize> {
    ranks
        .iter()
        .position(|names| names.split(' ').any(|name| name == stem))
}

/// How usual the name is; lower is likelier. A nested field goes by its last key, after all whole
/// names.
pub fn rank(ranks: Ranks, name: &str) -> Option<usize> {
    if let Some(rank) = position(ranks, &stem(name).0) {
        return Some(rank);
    }
    let (_, last_key) = name.rsplit_once('.')?;
    Some(ranks.len() + position(ranks, &stem(last_key).0)?)
}

pub fn is_usual(name: &str) -> bool {
    let stem = stem(name).0;
    [TIME, START, END, STATUS, SUCCESS, ERROR, LATENCY]
        .into_iter()
        .any(|ranks| position(ranks, &stem).is_some())
}

/// Whether the column's values are credentials, going by its name.
pub fn is_secret(name: &str) -> bool {
    let secrets = "key apikey token secret password passwd auth authorization cookie session \
        sessionid jwt credential";
    words(name).iter().any(|word| {
        secrets
            .split(' ')
            .any(|secret| secret == word.trim_end_matches('s'))
    })
}

/// Whether it reads as a column's name, and not as data that stands in a name's place.
pub fn is_showable(name: &str) -> bool {
    let is_tame = |c: char| c.is_alphanumeric() || " _-.()[]%".contains(c);
    let name = name.strip_prefix('@').unwrap_or(name);
    (1..=48).contains(&name.len())
        && name.chars().all(is_tame)
        && name.chars().filter(char::is_ascii_digit).count() <= 4
        && !name.starts_with(|c: char| c.is_ascii_digit())
        && !super::groups::is_private(name)
}
