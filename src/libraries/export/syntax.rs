//! Numbers, sets and comments as source text.

use crate::model::status::Statuses;
use crate::model::units::Seconds;

/// Source text, built a line at a time.
#[derive(Default)]
pub struct Code(String);

impl Code {
    /// Adds a line, or several with line breaks between them.
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.0 += line.as_ref();
        self.0.push('\n');
    }

    pub fn finish(self) -> String {
        self.0
    }
}

/// A number that every language here reads, with no exponent and no noise from rescaling.
pub fn number(value: f64) -> String {
    format!("{value:.11e}").parse().unwrap_or(value).to_string()
}

pub fn in_seconds(time: Seconds) -> String {
    number(time.0)
}

/// A duration in protobuf's JSON form, which allows nine decimals.
pub fn proto_duration(time: Seconds) -> String {
    let nanoseconds = (time.0 * 1e9).round().max(1.0);
    format!("{}s", number(nanoseconds / 1e9))
}

/// A duration as a whole number of the largest unit that holds it, and the name of that unit.
/// `names` runs from seconds down to nanoseconds.
pub fn in_whole_units(time: Seconds, names: [&str; 4]) -> (u64, &str) {
    let nanoseconds = (time.0 * 1e9).round() as u64;
    let mut units = [1_000_000_000, 1_000_000, 1000, 1].into_iter().zip(names);
    let largest = units.find(|&(size, _)| nanoseconds.is_multiple_of(size));

    let (size, name) = largest.expect("the last unit is 1");
    (nanoseconds / size, name)
}

/// Each unbroken run of three or more statuses as `run` writes it, and each other as `one` does.
pub fn runs(
    statuses: impl IntoIterator<Item = u16>,
    one: impl Fn(u16) -> String,
    run: impl Fn(u16, u16) -> String,
) -> Vec<String> {
    let statuses = Vec::from_iter(statuses);
    let mut written = Vec::new();
    for members in statuses.chunk_by(|a, b| a + 1 == *b) {
        match *members {
            [first, _, .., last] => written.push(run(first, last)),
            _ => written.extend(members.iter().copied().map(&one)),
        }
    }
    written
}

/// `429, 500-599`.
pub fn in_prose(statuses: impl IntoIterator<Item = u16>) -> String {
    let range = |first, last| format!("{first}-{last}");
    runs(statuses, |status| status.to_string(), range).join(", ")
}

pub fn python_set(statuses: &Statuses) -> String {
    let range = |first, last| format!("*range({first}, {})", last + 1);
    let members = runs(statuses.iter(), |status| status.to_string(), range);
    if members.is_empty() {
        "set()".into()
    } else {
        format!("{{{}}}", members.join(", "))
    }
}

/// A test of `status` in the syntax of C.
pub fn condition(statuses: &Statuses, equals: &str) -> String {
    let one = |status| format!("status {equals} {status}");
    let range = |first, last| format!("(status >= {first} && status <= {last})");
    let tests = runs(statuses.iter(), one, range);
    if tests.is_empty() {
        "false".into()
    } else {
        tests.join(" || ")
    }
}

pub fn commented(language: &str, comments: &[String], code: &str) -> String {
    match language {
        "json" => with_comment_field(comments, code),
        "python" | "yaml" => under_line_comments("# ", comments, code),
        _ => under_line_comments("// ", comments, code),
    }
}

/// JSON has no comments, but gRPC skips fields that it does not know.
fn with_comment_field(comments: &[String], object: &str) -> String {
    let quoted = |comment| format!("    {}", serde_json::json!(comment));
    let items = Vec::from_iter(comments.iter().map(quoted)).join(",\n");
    object.replacen('{', &format!("{{\n  \"_comment\": [\n{items}\n  ],"), 1)
}

fn under_line_comments(marker: &str, comments: &[String], code: &str) -> String {
    let indent = format!("{marker}  ");
    let options = textwrap::Options::new(88)
        .initial_indent(marker)
        .subsequent_indent(&indent)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);

    let filled = comments
        .iter()
        .map(|comment| textwrap::fill(comment, &options));
    format!("{}\n\n{code}", Vec::from_iter(filled).join("\n"))
}
