//! What people are shown of findings, in any format.

use crate::findings::Findings;
use crate::findings::table::{Column, Role, Table, Unit};
use crate::scenario::value::Value;
use crate::text;

/// One column as people see it: a quantity, or both ends of an interval.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub column: &'a Column,
    high: Option<&'a Column>,
    /// The ends of the interval around a measured rate.
    bounds: Option<[&'a Column; 2]>,
    /// It holds words, which align to the left and may wrap.
    pub is_text: bool,
}

impl Field<'_> {
    pub fn label(&self) -> String {
        printable(&self.column.label)
    }

    pub fn show(&self, row: usize) -> String {
        if let Some(bound) = self.bound(row) {
            return bound;
        }
        match (self.column.show(row), self.high.map(|high| high.show(row))) {
            (low, Some(high)) if !low.is_empty() => format!("{low} to {high}"),
            (shown, _) if self.is_text => printable(&shown),
            (shown, _) => shown,
        }
    }

    /// A rate measured as 0% or 100% is known only to its bound, and the interval may be left out
    /// for lack of room.
    fn bound(&self, row: usize) -> Option<String> {
        let [low, high] = self.bounds?.map(|end| end.cell(row).number());
        match (self.column.cell(row).number()?, low?, high?) {
            (0.0, _, high) if high > 0.0 => Some(format!("<{}", text::percent(high))),
            (1.0, low, _) if low < 1.0 => {
                Some(format!(">{}", text::percent(low).trim_start_matches('>')))
            }
            _ => None,
        }
    }

    /// Every column that what it shows depends on.
    #[cfg(feature = "charts")]
    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        std::iter::once(self.column)
            .chain(self.high)
            .chain(self.bounds.into_iter().flatten())
    }

    /// Whether it may be left out for lack of room.
    pub fn is_optional(&self) -> bool {
        matches!(self.column.role, Role::Extra | Role::Interval)
    }
}

/// The columns worth showing: inputs that vary, and results that have a value.
pub fn fields(table: &Table) -> Vec<Field<'_>> {
    if table.is_empty() {
        return Vec::new();
    }

    let mut fields = Vec::new();
    let mut columns = table.columns().iter();
    while let Some(column) = columns.next() {
        // An interval's low end is followed by its high end.
        let high = if column.role == Role::Interval {
            columns.next()
        } else {
            None
        };
        if !is_shown(column, table) {
            continue;
        }

        let is_rate = column.unit == Unit::Share && high.is_none() && !column.is_input();
        let bounds = match columns.as_slice() {
            [low, high, ..] if is_rate && low.role == Role::Interval => Some([low, high]),
            _ => None,
        };
        let is_text = (0..table.len()).any(|row| column.cell(row).text().is_some());
        fields.push(Field {
            column,
            high,
            bounds,
            is_text,
        });
    }

    // The input that changes with every row stands last, beside the results that follow it.
    let inputs = fields
        .iter()
        .take_while(|field| field.column.is_input())
        .count();
    let changes_at_once = |column: &Column| table.len() > 1 && column.cell(1) != column.cell(0);
    fields[..inputs].sort_by_key(|field| changes_at_once(field.column));
    fields
}

fn is_shown(column: &Column, table: &Table) -> bool {
    match column.role {
        // Only the main table has a heading to take the inputs that do not vary.
        Role::Input => column.varies() || !table.title.is_empty(),
        Role::QuietInput | Role::Hidden => false,
        Role::Main | Role::Extra | Role::Interval => {
            column.varies() || *column.cell(0) != Value::None
        }
    }
}

/// What holds for every row: `failure rate 40%`, `1,000,000 trials`.
pub fn settings(findings: &Findings) -> Vec<String> {
    let table = &findings.table;
    let fixed = table
        .columns()
        .iter()
        .filter(|column| column.role == Role::Input && !column.varies());
    let mut settings: Vec<_> = fixed
        .filter(|_| !table.is_empty())
        .map(|column| format!("{} {}", column.label, column.show(0)))
        .collect();

    let run = |key| findings.scenario.get("run")?.get(key);
    let counted = |key, noun| Some(text::counted(run(key)?.as_u64()?, noun));
    let named =
        |key| run(key).map(|value| format!("{key} {}", value.to_string().trim_matches('"')));
    let sizes = [counted("trials", "trial"), counted("runs", "run")];
    if sizes.iter().any(Option::is_some) {
        settings.extend(sizes.into_iter().flatten());
        settings.extend(named("seed"));
        settings.extend(named("shard"));
    }
    settings.iter().map(|setting| printable(setting)).collect()
}

/// Text for one line, with an escape in place of each character that would act rather than show.
pub fn printable(text: &str) -> String {
    with_escapes(text, acts)
}

/// As [`printable`], but keeping line breaks and tabs.
pub fn printable_lines(text: &str) -> String {
    with_escapes(text, |c| acts(c) && !matches!(c, '\n' | '\t'))
}

fn with_escapes(text: &str, is_chosen: impl Fn(char) -> bool) -> String {
    replaced(text, is_chosen, |c| c.escape_default().to_string()).unwrap_or_else(|| text.into())
}

/// Control characters, those that reorder the text after them, and the two that XML forbids.
fn acts(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// The text with each chosen character replaced; `None` if it has none.
pub fn replaced(
    text: &str,
    is_chosen: impl Fn(char) -> bool,
    with: impl Fn(char) -> String,
) -> Option<String> {
    if !text.contains(&is_chosen) {
        return None;
    }

    let mut all = String::with_capacity(text.len());
    for c in text.chars() {
        if is_chosen(c) {
            all.push_str(&with(c));
        } else {
            all.push(c);
        }
    }
    Some(all)
}
