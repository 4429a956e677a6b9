//! Numbers, sets and comments as source text.

use crate::model::statuses::Statuses;

/// A number that every language here reads, with no exponent and no noise from rescaling.
pub fn number(value: f64) -> String {
    format!("{value:.11e}").parse().unwrap_or(value).to_string()
}

/// A duration in protobuf's JSON form, which allows nine decimals.
pub fn proto_duration(seconds: f64) -> String {
    format!("{}s", number((seconds * 1e9).round().max(1.0) / 1e9))
}

/// A duration as a whole number of the largest unit that holds it: 0 is seconds, 3 is nanoseconds.
pub fn in_whole_units(seconds: f64) -> (u64, usize) {
    let nanoseconds = (seconds * 1e9).round() as u64;
    let per_unit = [1_000_000_000, 1_000_000, 1000, 1];
    let unit = per_unit
        .iter()
        .position(|&per_unit| nanoseconds.is_multiple_of(per_unit))
        .unwrap_or(3);
    (nanoseconds / per_unit[unit], unit)
}

/// The set's unbroken runs, each written by `one` or `run`, with `between` between them.
pub fn runs(
    statuses: impl IntoIterator<Item = u16>,
    one: impl Fn(u16) -> String,
    run: impl Fn(u16, u16) -> String,
    between: &str,
) -> String {
    let members = Vec::from_iter(statuses);
    let written = members
        .chunk_by(|a, b| a + 1 == *b)
        .flat_map(|members| match *members {
            [first, _, .., last] => vec![run(first, last)],
            _ => members.iter().map(|&status| one(status)).collect(),
        });
    written.collect::<Vec<_>>().join(between)
}

/// `429, 500-599`.
pub fn in_prose(statuses: impl IntoIterator<Item = u16>) -> String {
    runs(
        statuses,
        |status| status.to_string(),
        |first, last| format!("{first}-{last}"),
        ", ",
    )
}

pub fn python_set(statuses: &Statuses) -> String {
    let range = |first, last| format!("*range({first}, {})", last + 1);
    match runs(statuses.iter(), |status| status.to_string(), range, ", ") {
        members if members.is_empty() => "set()".into(),
        members => format!("{{{members}}}"),
    }
}

/// A test of `status` in the syntax of C.
pub fn condition(statuses: &Statuses, equals: &str) -> String {
    let range = |first, last| format!("(status >= {first} && status <= {last})");
    match runs(
        statuses.iter(),
        |status| format!("status {equals} {status}"),
        range,
        " || ",
    ) {
        tests if tests.is_empty() => "false".into(),
        tests => tests,
    }
}

/// A line of code if it applies, else nothing.
pub fn line_if(applies: bool, line: impl AsRef<str>) -> String {
    if applies {
        format!("{}\n", line.as_ref())
    } else {
        String::new()
    }
}

pub fn commented(language: &str, comments: &[String], code: &str) -> String {
    let marker = match language {
        "python" | "yaml" => "# ",
        // JSON has no comments, but gRPC skips fields that it does not know.
        "json" => {
            let lines: Vec<_> = comments
                .iter()
                .map(|comment| format!("    {}", serde_json::json!(comment)))
                .collect();
            return code.replacen(
                '{',
                &format!("{{\n  \"_comment\": [\n{}\n  ],", lines.join(",\n")),
                1,
            );
        }
        _ => "// ",
    };
    let indent = format!("{marker}  ");
    let options = textwrap::Options::new(88)
        .initial_indent(marker)
        .subsequent_indent(&indent);
    let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
    comments
        .iter()
        .map(|comment| textwrap::fill(comment, &options) + "\n")
        .collect::<String>()
        + "\n"
        + code
}
