//! Fitting a table's columns to a width.

use crate::findings::table::{Role, Table, Unit};
use crate::report::view::{self, Field};
use textwrap::core::display_width;

pub const GAP: &str = "  ";
const MOST_ROWS: usize = 60;
const FIRST_ROWS: usize = 30;
const LAST_ROWS: usize = 10;
/// Text wraps down to this width before a table is split.
const NARROWEST_TEXT: usize = 24;

/// Columns that stand side by side.
pub type Block = Vec<Laid>;

/// A column, as text.
#[derive(Clone)]
pub struct Laid {
    label: String,
    cells: Vec<String>,
    pub width: usize,
    pub is_text: bool,
}

impl Laid {
    fn of(field: &Field, rows: &[usize]) -> Self {
        let mut cells: Vec<_> = rows.iter().map(|&row| field.show(row)).collect();
        // Durations come in several units, and their digits do not compare.
        let has_like_digits = !field.is_text && field.column.unit != Unit::Seconds;
        if field.column.role == Role::Interval {
            line_up(&mut cells, |cell| cell.find(" to "));
        } else if has_like_digits {
            line_up(&mut cells, |cell| cell.find(['.', '%']));
        }

        Self::new(field.label(), cells, field.is_text)
    }

    /// As narrow as its cells and a label of two lines allow.
    fn new(label: String, cells: Vec<String>, is_text: bool) -> Self {
        let halves = |(at, _)| display_width(&label[..at]).max(display_width(&label[at + 1..]));
        let label_width = label
            .match_indices(' ')
            .map(halves)
            .min()
            .unwrap_or(display_width(&label));
        let width = cells
            .iter()
            .map(|cell| display_width(cell))
            .fold(label_width, usize::max);

        Self {
            label,
            cells,
            width,
            is_text,
        }
    }

    pub fn label_lines(&self) -> Vec<String> {
        self.lines(&self.label)
    }

    pub fn cell_lines(&self, index: usize) -> Vec<String> {
        self.lines(&self.cells[index])
    }

    fn lines(&self, text: &str) -> Vec<String> {
        if display_width(text) <= self.width {
            return vec![text.into()];
        }
        textwrap::wrap(text, wrapping(self.width))
            .into_iter()
            .map(Into::into)
            .collect()
    }
}

/// Pads the cells so that, aligned to the right, their pivots stand one below the other.
fn line_up(cells: &mut [String], pivot: impl Fn(&str) -> Option<usize>) {
    let tail = |cell: &str| pivot(cell).map_or(0, |at| cell.len() - at);
    let longest = cells.iter().map(|cell| tail(cell)).max().unwrap_or(0);
    for cell in cells {
        *cell += &" ".repeat(longest - tail(cell));
    }
}

/// Every row of a short table, and both ends of a long one.
pub fn shown_rows(len: usize) -> Vec<usize> {
    if len <= MOST_ROWS {
        (0..len).collect()
    } else {
        (0..FIRST_ROWS).chain(len - LAST_ROWS..len).collect()
    }
}

/// The columns that are always shown, and as many others as there is room for, earlier ones first.
pub fn fields_within(table: &Table, width: usize) -> Vec<Field<'_>> {
    let mut fields = view::fields(table);
    let rows = shown_rows(table.len());
    let need = |field: &Field| Laid::of(field, &rows).width + GAP.len();

    let always_shown = fields.iter().filter(|field| !field.is_optional());
    let mut used: usize = always_shown.map(need).sum();
    fields.retain(|field| {
        if !field.is_optional() {
            return true;
        }
        // The last column needs no gap after it.
        let with_it = used + need(field);
        let fits = with_it <= width + GAP.len();
        if fits {
            used = with_it;
        }
        fits
    });
    fields
}

/// One block if the columns can be made to fit; else several, each led by what tells the rows
/// apart.
pub fn blocks(table: &Table, rows: &[usize], width: usize) -> Vec<Block> {
    let fields = fields_within(table, width);
    let mut columns: Block = fields.iter().map(|field| Laid::of(field, rows)).collect();
    wrap_text(&mut columns, width);
    if span(&columns) <= width {
        unwrap_labels(&mut columns, width);
        return if columns.is_empty() {
            Vec::new()
        } else {
            vec![columns]
        };
    }

    let inputs = fields
        .iter()
        .take_while(|field| field.column.is_input())
        .count()
        .max(1);
    let widest = columns[inputs..]
        .iter()
        .map(|column| column.width + GAP.len())
        .max()
        .unwrap_or(0);

    let lead = match rows {
        [_] => Vec::new(),
        _ if span(&columns[..inputs]) + widest <= width => columns.drain(..inputs).collect(),
        _ => {
            let numbers = rows.iter().map(|row| (row + 1).to_string()).collect();
            vec![Laid::new("row".into(), numbers, false)]
        }
    };
    split(&lead, columns, width)
}

fn split(lead: &[Laid], columns: Block, width: usize) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let room = width.saturating_sub(span(lead) + GAP.len()).max(1);
    for mut column in columns {
        column.width = column.width.min(room);
        match blocks.last_mut() {
            Some(block) if span(block) + GAP.len() + column.width <= width => block.push(column),
            _ => blocks.push([lead, &[column]].concat()),
        }
    }
    blocks
}

fn span(columns: &[Laid]) -> usize {
    columns
        .iter()
        .map(|column| column.width + GAP.len())
        .sum::<usize>()
        .saturating_sub(GAP.len())
}

fn wrap_text(columns: &mut [Laid], width: usize) {
    for column in columns.iter_mut() {
        column.width = column.width.min(width);
    }

    // Each character too many comes off the widest column of text.
    for _ in width..span(columns) {
        let can_wrap = columns
            .iter_mut()
            .filter(|column| column.is_text && column.width > NARROWEST_TEXT);
        let Some(widest) = can_wrap.max_by_key(|column| column.width) else {
            return;
        };
        widest.width -= 1;
    }
}

/// Puts the labels on one line if there is room for all of them.
fn unwrap_labels(columns: &mut [Laid], width: usize) {
    let lack = |column: &Laid| display_width(&column.label).saturating_sub(column.width);
    if span(columns) + columns.iter().map(lack).sum::<usize>() <= width {
        for column in columns {
            column.width += lack(column);
        }
    }
}

/// Never at a hyphen, so that a flag can be copied whole.
pub fn wrapping(width: usize) -> textwrap::Options<'static> {
    textwrap::Options::new(width.max(1)).word_splitter(textwrap::WordSplitter::NoHyphenation)
}
