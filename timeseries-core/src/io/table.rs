//! From text to rows of cells.

use std::collections::BTreeMap;

use csv::{ReaderBuilder, StringRecord};

use super::{in_file, layout, numbers, times};
use crate::Result;

/// How many rows decide the separator and the columns' roles.
pub(super) const SAMPLE_ROWS: usize = 1000;

const MOST_TITLES: usize = 30;

/// Stands in for the separator of a file with one column: the ASCII unit separator.
const NO_SEPARATOR: u8 = 0x1f;

#[derive(Clone, Debug)]
pub(super) struct Row {
    /// Where the row ends, from 1.
    pub line: u64,
    cells: StringRecord,
}

impl Row {
    /// The trimmed cell; empty past the end of the row.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default().trim()
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(str::trim)
    }

    /// The number of cells up to the last that is not empty.
    pub fn width(&self) -> usize {
        (0..self.cells.len()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |c| c + 1)
    }

    fn is_words(&self) -> bool {
        let is_measured = |cell: &str| numbers::is_number(cell) || times::is_date(cell);
        !self.cells().any(is_measured) && !self.cells().all(numbers::is_missing)
    }
}

/// The rows of a file, without the titles above them.
pub(super) struct Table<'a> {
    text: &'a str,
    pub separator: u8,
    pub header: Option<Row>,
    /// The line of the first row of data.
    pub first_line: u64,
    /// How many rows stand above the header, or above the data if there is none.
    pub titles: usize,
}

impl<'a> Table<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        // The comma comes last because it also stands inside names and numbers.
        let separator = [b';', b'\t', b'|', b',']
            .into_iter()
            .find(|&separator| splits_most_rows(text, separator))
            .filter(|&separator| separator != b',' || !is_one_column_with_commas(text))
            .unwrap_or(NO_SEPARATOR);
        let sample: Vec<Row> = rows(text, separator).take(SAMPLE_ROWS).collect();
        if sample.is_empty() {
            return Err(in_file("the file is empty"));
        }

        let usual = most_common(sample.iter().map(Row::width));
        let header = find_header(&sample, usual);
        let first = match header {
            Some(header) => Some(header + 1).filter(|&first| first < sample.len()),
            None => sample.iter().position(|row| !row.is_words() && row.cells.len() >= usual),
        };
        let first = first.ok_or_else(|| in_file("the file has no rows with numbers"))?;
        Ok(Self {
            text,
            separator,
            header: header.map(|header| sample[header].clone()),
            first_line: sample[first].line,
            titles: header.unwrap_or(first),
        })
    }

    /// The rows of data. A header that comes again, as in joined files, is left out.
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        let is_header = |row: &Row| self.header.as_ref().is_some_and(|h| h.cells == row.cells);
        rows(self.text, self.separator)
            .filter(move |row| row.line >= self.first_line && !is_header(row))
    }
}

/// Titles may hold dates and numbers too, so the header is told by its width and its words.
fn find_header(sample: &[Row], usual_width: usize) -> Option<usize> {
    if usual_width == 1 && sample.iter().all(|row| row.cells.len() == 1) {
        // Under a header, `#DIV/0!` or `about 5` is a bad value and not a second header.
        let words = sample.iter().take_while(|row| row.is_words()).count();
        let is_name = |row: &Row| !row.cell(0).contains(|c: char| c.is_numeric() || c == '#');
        return sample[..words].iter().rposition(is_name).or((words > 0).then_some(0));
    }
    let top = || sample.iter().take(MOST_TITLES + 1);
    let names_time =
        |row: &Row| row.cells().any(layout::is_time_name) && !row.cells().any(times::is_date);
    let is_full = |row: &Row| row.width() >= usual_width;
    top()
        .position(|row| is_full(row) && names_time(row))
        .or_else(|| top().position(|row| is_full(row) && row.is_words()))
}

/// The rows that are not blank.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    let mut reader = builder.from_reader(text.as_bytes());
    let line_end = if text.contains('\n') { b'\n' } else { b'\r' };
    let (mut line, mut counted, mut cells) = (1, 0, StringRecord::new());
    let all = std::iter::from_fn(move || {
        // Reading cannot fail: the text is valid, in memory, and its rows may differ in length.
        reader.read_record(&mut cells).ok()?.then_some(())?;
        // The reader's own line numbers are off after blank lines and with CRLF.
        let end = reader.position().byte() as usize - 1;
        line +=
            text.as_bytes()[counted..end].iter().filter(|&&byte| byte == line_end).count() as u64;
        counted = end;
        Some(Row { line, cells: cells.clone() })
    });
    all.filter(|row| row.width() > 0)
}

fn splits_most_rows(text: &str, separator: u8) -> bool {
    let sample: Vec<Row> = rows(text, separator).take(SAMPLE_ROWS).collect();
    let with_digits = sample.iter().filter(|row| row.cells.as_slice().contains(char::is_numeric));
    most_common(with_digits.map(|row| row.cells.len().min(2))) == 2
}

/// A header of one word over rows like `1,5` is a column with decimal commas.
fn is_one_column_with_commas(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty()).take(SAMPLE_ROWS);
    lines.next().is_some_and(|header| !header.contains([',', ' ']) && !numbers::is_number(header))
        && lines.all(|line| numbers::is_number(line) || numbers::is_missing(line))
}

/// Of equally common values, the largest.
fn most_common(values: impl Iterator<Item = usize>) -> usize {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0_usize) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(value, _)| value)
}
