//! One page that holds everything it needs: the finding, charts, tables, assumptions and the
//! command.

mod rows;

use super::chart::{self, Medium};
use super::view::{self, Field, printable, printable_lines};
use crate::findings::Findings;
use crate::findings::chart::Chart;
use crate::findings::table::Table;
use crate::text;
use askama::Template;
use std::io::{self, Write};

/// The rows on show at a time.
const PAGE_ROWS: usize = 100;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    findings: &'a Findings,
    settings: Vec<String>,
    figures: Vec<Figure<'a>>,
    tables: Vec<Sheet<'a>>,
    command: String,
    /// Given only if the command to reproduce needs the file.
    scenario: Option<String>,
}

struct Figure<'a> {
    chart: &'a Chart,
    views: Vec<View>,
}

/// A chart as laid out for one width of screen.
struct View {
    class: &'static str,
    svg: String,
    /// JSON: `[x, y, text]` for each point.
    readings: String,
}

struct Sheet<'a> {
    table: &'a Table,
    fields: Vec<Field<'a>>,
    /// JSON: all the rows, for the script.
    data: String,
}

pub fn write(findings: &Findings, out: &mut dyn Write) -> io::Result<()> {
    let tables = std::iter::once(&findings.table).chain(&findings.extra_tables);
    let sheets = tables
        .filter(|table| !view::fields(table).is_empty())
        .map(Sheet::of);
    let figures = findings.charts.iter().map(Figure::of);

    let page = Page {
        findings,
        command: printable_lines(&findings.reproduce),
        settings: view::settings(findings),
        figures: figures.collect::<io::Result<_>>()?,
        tables: sheets.collect::<io::Result<_>>()?,
        scenario: super::toml::needed_to_reproduce(findings)?,
    };
    page.write_into(out)
}

impl<'a> Figure<'a> {
    fn of(chart: &'a Chart) -> io::Result<Self> {
        let views = vec![
            View::of(chart, "wide", Medium::Page)?,
            View::of(chart, "narrow", Medium::Phone)?,
        ];
        Ok(Self { chart, views })
    }
}

impl View {
    fn of(chart: &Chart, class: &'static str, medium: Medium) -> io::Result<Self> {
        let drawing = chart::lay_out(chart, medium);
        let readings: Vec<_> = drawing
            .readings
            .iter()
            .map(|((x, y), text)| (x.round() as i32, y.round() as i32, text))
            .collect();

        Ok(Self {
            class,
            svg: drawing.svg()?,
            readings: script_data(&readings)?,
        })
    }
}

impl<'a> Sheet<'a> {
    fn of(table: &'a Table) -> io::Result<Self> {
        let fields = view::fields(table);
        Ok(Self {
            table,
            data: script_data(&rows::pack(&fields, table.len()))?,
            fields,
        })
    }

    fn first_rows(&self) -> std::ops::Range<usize> {
        0..self.table.len().min(PAGE_ROWS)
    }

    /// Says so if the page cannot hold every row.
    fn shortfall(&self) -> Option<String> {
        let held = text::count(rows::MOST as u64);
        let all = text::count(self.table.len() as u64);
        (self.table.len() > rows::MOST).then(|| {
            format!("This page holds the first {held} of {all} rows; results.csv has them all.")
        })
    }
}

/// JSON that cannot end the script element that holds it.
fn script_data(value: &impl serde::Serialize) -> io::Result<String> {
    let json = serde_json::to_string(value)?;
    Ok(super::json::escaped(json, |c| c == '<'))
}

/// The pieces of a sentence, each with whether it stood in backticks.
fn spans(text: &str) -> Vec<(String, bool)> {
    let text = printable(text);
    if text.matches('`').count() % 2 == 1 {
        return vec![(text, false)];
    }
    text.split('`')
        .enumerate()
        .map(|(index, span)| (span.into(), index % 2 == 1))
        .collect()
}
