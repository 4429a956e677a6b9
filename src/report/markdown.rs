//! Markdown: a block for a design document.

use super::view::{self, Field, printable, printable_lines, replaced};
use super::{chunks, terminal, toml};
use crate::findings::Findings;
use crate::findings::table::Table;
use std::io::{self, Write};

/// A page has room for about as many characters of a table.
const WIDTH: usize = 120;

pub fn write(findings: &Findings, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "**{}**", escaped(findings.headline.trim()))?;
    let settings = view::settings(findings);
    if !settings.is_empty() {
        writeln!(out, "\nWith {}.", escaped(&settings.join(", ")))?;
    }

    for table in std::iter::once(&findings.table).chain(&findings.extra_tables) {
        write_table(table, out)?;
    }

    write_list("", &findings.remarks, out)?;
    if let Some(listing) = &findings.listing {
        write_code(&listing.language, &listing.text, out)?;
    }

    write_list("\nAssumptions:\n", &findings.assumptions, out)?;
    writeln!(
        out,
        "\nTo reproduce, with retrylab {}:",
        escaped(&findings.version)
    )?;
    write_code("sh", &findings.reproduce, out)?;
    if let Some(scenario) = toml::needed_to_reproduce(findings)? {
        writeln!(out, "\nwhere `{}` is:", toml::FILE)?;
        write_code("toml", &scenario, out)?;
    }
    Ok(())
}

pub fn write_table(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let fields = terminal::fields_within(table, WIDTH);
    if fields.is_empty() {
        return Ok(());
    }
    if !table.title.is_empty() {
        writeln!(out, "\n### {}", escaped(&table.title))?;
    }
    let line =
        |cell: &dyn Fn(&Field) -> String| fields.iter().map(cell).collect::<Vec<_>>().join(" | ");
    let labels = line(&|field| escaped(&field.label()));
    let alignments = line(&|field| String::from(if field.is_text { "---" } else { "--:" }));
    writeln!(out, "\n| {labels} |\n| {alignments} |")?;

    chunks::write(table.len(), out, |rows, buffer| {
        for row in rows {
            writeln!(buffer, "| {} |", line(&|field| escaped(&field.show(row))))?;
        }
        Ok(())
    })
}

fn write_list(lead: &str, items: &[String], out: &mut dyn Write) -> io::Result<()> {
    if !items.is_empty() {
        writeln!(out, "{lead}")?;
    }
    items
        .iter()
        .try_for_each(|item| writeln!(out, "- {}", escaped(item)))
}

fn write_code(language: &str, code: &str, out: &mut dyn Write) -> io::Result<()> {
    // A fence must be longer than any run of backticks inside it.
    let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    let language: String = language
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .collect();
    writeln!(
        out,
        "\n{fence}{language}\n{}\n{fence}",
        printable_lines(code).trim_end()
    )
}

/// Text that renders as it stands. A span in backticks stays code, unless it could end a table's
/// cell.
fn escaped(text: &str) -> String {
    let text = printable(text);
    let spans: Vec<_> = text.split('`').collect();

    // Every other span is code. A double backtick would pair up in another way.
    let are_paired = spans.len() % 2 == 1;
    let has_double = text.contains("``");
    let mut code = spans.iter().skip(1).step_by(2);
    if !are_paired || has_double || code.any(|span| span.contains(['|', '<'])) {
        return plain(&text);
    }

    let span = |(index, span): (usize, &&str)| {
        if index % 2 == 0 {
            plain(span)
        } else {
            format!("`{span}`")
        }
    };
    spans.iter().enumerate().map(span).collect()
}

fn plain(text: &str) -> String {
    // An underscore inside a word, as in a key's name, starts no emphasis.
    let is_inner = |at: usize| {
        text[..at].ends_with(char::is_alphanumeric)
            && text[at + 1..].starts_with(char::is_alphanumeric)
    };
    let spares_underscores = text.match_indices('_').all(|(at, _)| is_inner(at));
    let is_markup = |c| "\\`*[]<>|&~#$".contains(c) || c == '_' && !spares_underscores;
    replaced(text, is_markup, |c| format!("\\{c}")).unwrap_or_else(|| text.into())
}
