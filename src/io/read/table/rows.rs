//! A block of rows, whose cells share one text.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::Result;
use crate::io::read::cells::are_equal;

/// The rows of a file that are not blank, a block at a time. An error ends them.
pub type Blocks = Box<dyn Iterator<Item = Result<Rows>> + Send>;

#[derive(Clone, Debug, Default)]
pub struct Rows {
    pub(super) text: String,
    /// Where each cell lies in the text, without the spaces around it.
    pub(super) cells: Vec<Range<u32>>,
    pub(super) rows: Vec<Entry>,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub line: u64,
    pub cells: Range<u32>,
    pub is_ended: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    /// Where the row ends, from 1.
    pub line: u64,
    /// False for a last line without a line ending.
    pub is_ended: bool,
    text: &'a str,
    cells: &'a [Range<u32>],
}

impl Rows {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Row<'_>> + Clone {
        self.rows.iter().map(|entry| entry.in_block(&self.text, &self.cells))
    }

    #[cfg(feature = "record-batches")]
    pub fn row(&self, place: usize) -> Row<'_> {
        self.rows[place].in_block(&self.text, &self.cells)
    }

    pub fn push_cells(&mut self, line: u64, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        let first = self.cells.len() as u32;
        for cell in cells {
            let start = self.text.len() as u32;
            self.text.push_str(cell.as_ref().trim());
            self.cells.push(start..self.text.len() as u32);
            self.text.push(',');
        }
        self.rows.push(Entry { line, cells: first..self.cells.len() as u32, is_ended: true });
    }

    /// Adds a row whose cells `write` appends to the text, given their column.
    #[cfg(feature = "record-batches")]
    #[inline]
    pub fn push_written(
        &mut self,
        line: u64,
        width: usize,
        write: impl Fn(usize, &mut String),
    ) -> Result<()> {
        let first = self.cells.len() as u32;
        for column in 0..width {
            let from = self.text.len();
            write(column, &mut self.text);
            let mut cell = from..self.text.len();
            let bytes = &self.text.as_bytes()[from..];
            if [bytes.first(), bytes.last()].iter().flatten().any(|byte| !byte.is_ascii_graphic()) {
                cell.start = cell.end - self.text[from..].trim_start().len();
                cell.end = cell.start + self.text[from..].trim().len();
            }
            self.cells.push(cell.start as u32..cell.end as u32);
        }
        self.rows.push(Entry { line, cells: first..self.cells.len() as u32, is_ended: true });
        crate::limits::at_most("the size in bytes of a block of labels", self.text.len(), 1 << 30)
    }

    pub fn retain(&mut self, keeps: impl Fn(Row<'_>) -> bool) {
        self.rows.retain(|entry| keeps(entry.in_block(&self.text, &self.cells)));
    }

    /// Takes out the rows from the one at `first` on.
    pub fn split_off(&mut self, first: usize) -> Self {
        let taken = self.rows.split_off(first);
        taken.iter().map(|entry| entry.in_block(&self.text, &self.cells)).collect()
    }
}

impl<'a> Extend<Row<'a>> for Rows {
    fn extend<I: IntoIterator<Item = Row<'a>>>(&mut self, rows: I) {
        for row in rows {
            let (from, to) =
                (row.cells.first().map_or(0, |cell| cell.start), self.text.len() as u32);
            let first = self.cells.len() as u32;
            self.text.push_str(row.text());
            self.cells
                .extend(row.cells.iter().map(|cell| cell.start - from + to..cell.end - from + to));
            let cells = first..self.cells.len() as u32;
            self.rows.push(Entry { line: row.line, cells, is_ended: row.is_ended });
        }
    }
}

impl<'a> FromIterator<Row<'a>> for Rows {
    fn from_iter<I: IntoIterator<Item = Row<'a>>>(rows: I) -> Self {
        let mut all = Self::default();
        all.extend(rows);
        all
    }
}

impl Entry {
    #[inline(always)]
    fn in_block<'a>(&self, text: &'a str, cells: &'a [Range<u32>]) -> Row<'a> {
        let cells = &cells[widened(&self.cells)];
        Row { line: self.line, is_ended: self.is_ended, text, cells }
    }
}

impl<'a> Row<'a> {
    /// The trimmed cell; empty past the end of the row.
    #[inline(always)]
    pub fn cell(&self, column: usize) -> &'a str {
        self.cells.get(column).and_then(|cell| self.text.get(widened(cell))).unwrap_or_default()
    }

    pub fn cells(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        let row = *self;
        (0..self.len()).map(move |column| row.cell(column))
    }

    /// The number of cells.
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// The number of cells up to the last that is not empty.
    pub fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    /// From the first cell to the last, with what stands between them.
    pub fn text(&self) -> &'a str {
        let ends = self.cells.first().zip(self.cells.last());
        ends.and_then(|(first, last)| self.text.get(widened(&(first.start..last.end))))
            .unwrap_or_default()
    }

    #[inline(always)]
    pub fn has_cells_of(&self, other: &Row<'_>) -> bool {
        self.len() == other.len()
            && (0..self.len()).all(|column| are_equal(self.cell(column), other.cell(column)))
    }
}

#[inline(always)]
pub(super) fn widened(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

/// Of equally common values, the largest.
pub(super) fn most_common(values: impl Iterator<Item = usize>) -> usize {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0_usize) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(value, _)| value)
}
