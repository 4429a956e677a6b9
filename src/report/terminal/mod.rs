//! Text for a terminal: the answer, the table that shows it, and what to do about it.

mod columns;

use super::view::{self, printable, printable_lines};
use crate::findings::Findings;
use crate::findings::table::Table;
use crate::text;
pub use columns::fields_within;
use columns::{Block, GAP, Laid, wrapping};
use std::io::{self, Write};
use textwrap::core::display_width;

const BOLD: &str = "1";
const DIM: &str = "2";
/// Longer lines of prose are hard to read, however wide the terminal.
const WIDEST_PROSE: usize = 100;

/// Where a table is shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Screen {
    /// In characters.
    pub width: usize,
    /// Whether to use bold and dim text.
    pub styled: bool,
}

impl Default for Screen {
    fn default() -> Self {
        Self {
            width: WIDEST_PROSE,
            styled: false,
        }
    }
}

impl Screen {
    /// Writes the findings for people, with the columns that fit and both ends of a long table.
    pub fn write(self, findings: &Findings, out: &mut dyn Write) -> io::Result<()> {
        self.write_heading(findings, out)?;
        self.write_headline(findings, out)?;
        for table in std::iter::once(&findings.table).chain(&findings.extra_tables) {
            self.write_table(table, out)?;
        }
        self.write_remarks(findings, out)?;
        match &findings.listing {
            Some(listing) => writeln!(out, "\n{}", printable_lines(&listing.text).trim_end()),
            None => Ok(()),
        }
    }

    pub(crate) fn write_headline(self, findings: &Findings, out: &mut dyn Write) -> io::Result<()> {
        self.write_prose(&findings.headline, "", BOLD, out)
    }

    /// A paragraph, an item of a list that starts with a dash, or an empty line.
    #[cfg(feature = "cli")]
    pub(crate) fn write_paragraph(self, text: &str, out: &mut dyn Write) -> io::Result<()> {
        match text.strip_prefix("- ") {
            Some(item) => self.write_prose(item, "- ", "", out),
            None if text.is_empty() => writeln!(out),
            None => self.write_prose(text, "", "", out),
        }
    }

    pub(crate) fn write_remarks(self, findings: &Findings, out: &mut dyn Write) -> io::Result<()> {
        if !findings.remarks.is_empty() {
            writeln!(out)?;
        }
        findings
            .remarks
            .iter()
            .try_for_each(|remark| self.write_prose(remark, "- ", "", out))
    }

    pub(crate) fn write_table(self, table: &Table, out: &mut dyn Write) -> io::Result<()> {
        let rows = columns::shown_rows(table.len());
        let blocks = columns::blocks(table, &rows, self.width);
        for (index, block) in blocks.iter().enumerate() {
            writeln!(out)?;
            if index == 0 {
                self.write_prose(&table.title, "", BOLD, out)?;
            }
            self.write_block(block, &rows, out)?;
        }

        if rows.len() < table.len() && !blocks.is_empty() {
            let format = if table.title.is_empty() {
                "csv"
            } else {
                "markdown"
            };
            let all = text::count(table.len() as u64);
            let advice = format!(
                "{} of {all} rows. For all of them add --format {format}, or --out DIR.",
                rows.len()
            );
            self.write_prose(&advice, "", DIM, out)?;
        }
        Ok(())
    }

    fn write_heading(self, findings: &Findings, out: &mut dyn Write) -> io::Result<()> {
        // Lines break between settings, not inside one.
        let settings: Vec<_> = view::settings(findings)
            .iter()
            .map(|setting| setting.replace(' ', "\u{a0}"))
            .collect();
        if settings.is_empty() {
            return Ok(());
        }

        let heading = format!("{}: {}", findings.command, settings.join(", "));
        self.write_prose(&heading, "", DIM, out)?;
        writeln!(out)
    }

    fn write_prose(
        self,
        text: &str,
        bullet: &str,
        style: &str,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        if text.is_empty() {
            return Ok(());
        }

        let indent = " ".repeat(bullet.len());
        let options = wrapping(self.width.min(WIDEST_PROSE))
            .initial_indent(bullet)
            .subsequent_indent(&indent);
        for line in textwrap::wrap(&printable(text), options) {
            self.write_line(&line.replace('\u{a0}', " "), style, out)?;
        }
        Ok(())
    }

    fn write_block(self, block: &Block, rows: &[usize], out: &mut dyn Write) -> io::Result<()> {
        let height = block
            .iter()
            .map(|column| column.label_lines().len())
            .max()
            .unwrap_or(0);

        // A short label stands on the last line, above its rule.
        let label = |column: &Laid| {
            let lines = column.label_lines();
            [vec![String::new(); height - lines.len()], lines].concat()
        };
        self.write_row(block, label, "", out)?;
        self.write_row(block, |column| vec!["─".repeat(column.width)], DIM, out)?;
        for (index, row) in rows.iter().enumerate() {
            if index > 0 && rows[index - 1] + 1 != *row {
                self.write_row(block, |_| vec!["…".into()], DIM, out)?;
            }
            self.write_row(block, |column| column.cell_lines(index), "", out)?;
        }
        Ok(())
    }

    fn write_row(
        self,
        block: &Block,
        lines_of: impl Fn(&Laid) -> Vec<String>,
        style: &str,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let cells: Vec<_> = block.iter().map(lines_of).collect();
        for line in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            let padded = block.iter().zip(&cells).map(|(column, lines)| {
                let text = lines.get(line).map_or("", String::as_str);
                let padding = " ".repeat(column.width.saturating_sub(display_width(text)));
                if column.is_text {
                    format!("{text}{padding}")
                } else {
                    padding + text
                }
            });
            self.write_line(padded.collect::<Vec<_>>().join(GAP).trim_end(), style, out)?;
        }
        Ok(())
    }

    fn write_line(self, line: &str, style: &str, out: &mut dyn Write) -> io::Result<()> {
        if self.styled && !style.is_empty() {
            writeln!(out, "\x1b[{style}m{line}\x1b[0m")
        } else {
            writeln!(out, "{line}")
        }
    }
}
