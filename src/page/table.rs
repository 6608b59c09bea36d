//! A table for a page or a terminal.

use std::fmt;

use maud::{Markup, html};

/// Rows of text under a title. `Display` lines it up for a terminal.
///
/// ```
/// let table = timeseries_forecast::page::Table::new("Errors", ["model", "MAE"]).row(["naive", "1.5"]);
/// assert_eq!(table.to_string(), "Errors\nmodel  MAE\nnaive  1.5\n");
/// ```
#[derive(Clone, Debug)]
pub struct Table {
    title: String,
    /// The header first.
    rows: Vec<Vec<String>>,
}

impl Table {
    /// With these column titles and no rows.
    pub fn new(title: impl Into<String>, header: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { title: title.into(), rows: Vec::new() }.row(header)
    }

    /// Adds a row.
    pub fn row(mut self, cells: impl IntoIterator<Item = impl ToString>) -> Self {
        self.rows.push(cells.into_iter().map(|cell| cell.to_string()).collect());
        self
    }

    pub(crate) fn markup(&self) -> Markup {
        html! {
            figure { figcaption { (self.title) } table {
                tr { @for title in &self.rows[0] { th { (title) } } }
                @for row in &self.rows[1..] { tr { @for cell in row { td { (cell) } } } }
            } }
        }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let len = |cell: &String| cell.chars().count();
        let width = |column: usize| {
            self.rows.iter().filter_map(|row| row.get(column)).map(len).max().unwrap_or(0)
        };
        let widths =
            Vec::from_iter((0..self.rows.iter().map(Vec::len).max().unwrap_or(0)).map(width));
        writeln!(f, "{}", self.title)?;
        self.rows.iter().try_for_each(|row| {
            let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
                let padding = " ".repeat(width - len(cell));
                if column == 0 { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
            });
            writeln!(f, "{}", Vec::from_iter(cells).join("  ").trim_end())
        })
    }
}
