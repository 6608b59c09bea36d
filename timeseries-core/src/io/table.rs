//! A file's separator, its header, and where its data starts.

use std::collections::BTreeMap;

use super::rows::{Row, Rows, rows};
use super::source::Source;
use super::{in_file, layout, numbers, times};
use crate::Result;

/// How many rows decide the separator and the columns' roles.
const SAMPLE_ROWS: usize = 1000;
/// Fewer rows do, once they hold so many bytes.
const SAMPLE_BYTES: usize = 4 << 20;

const MOST_TITLES: usize = 30;

/// Stands in for the separator of a file with one column: the ASCII unit separator.
const NO_SEPARATOR: u8 = 0x1f;

impl Row {
    fn is_words(&self) -> bool {
        let is_measured = |cell: &str| numbers::is_number(cell) || times::is_date(cell);
        !self.cells().any(is_measured) && !self.cells().all(numbers::is_missing)
    }
}

/// The rows of a file, without the titles above them.
#[derive(Debug)]
pub(super) struct Table {
    source: Source,
    pub separator: u8,
    pub header: Option<Row>,
    /// The line of the first row of data.
    pub first_line: u64,
    /// How many rows stand above the header, or above the data if there is none.
    pub titles: usize,
}

impl Table {
    pub fn new(source: Source) -> Result<Self> {
        let separator = Self::separator_of(&source)?;
        let sample = sample(Self::all_rows(&source, separator)?)?;
        if sample.is_empty() {
            return Err(in_file("the file is empty"));
        }

        let usual = most_common(sample.iter().map(Row::width));
        let header = if source.is_columnar()? { Some(0) } else { find_header(&sample, usual) };
        let first = match header {
            Some(header) => Some(header + 1).filter(|&first| first < sample.len()),
            None => sample.iter().position(|row| !row.is_words() && row.cells.len() >= usual),
        };
        let first = first.ok_or_else(|| in_file("the file has no rows with numbers"))?;
        Ok(Self {
            source,
            separator,
            header: header.map(|header| sample[header].clone()),
            first_line: sample[first].line,
            titles: header.unwrap_or(first),
        })
    }

    /// The rows of data. A header that comes again, as in joined files, is left out.
    pub fn rows(&self) -> Result<Rows> {
        let (header, first_line) = (self.header.clone(), self.first_line);
        let is_other = move |row: &Row| {
            row.line < first_line || header.as_ref().is_some_and(|own| own.cells == row.cells)
        };
        Ok(Box::new(
            Self::all_rows(&self.source, self.separator)?
                .filter(move |row| !row.as_ref().is_ok_and(&is_other)),
        ))
    }

    pub fn all_rows(source: &Source, separator: u8) -> Result<Rows> {
        #[cfg(feature = "arrow")]
        if let Some(rows) = super::arrow::rows(source)? {
            return Ok(rows);
        }
        if source.is_columnar()? {
            return Err(in_file("reading Parquet needs the feature `arrow`"));
        }
        Ok(rows(source.text()?, separator))
    }

    pub fn separator_of(source: &Source) -> Result<u8> {
        if source.is_columnar()? {
            return Ok(NO_SEPARATOR);
        }
        // The comma comes last because it also stands inside names and numbers.
        for separator in [b';', b'\t', b'|', b','] {
            let sample = sample(rows(source.text()?, separator))?;
            if splits_most_rows(&sample)
                && (separator != b',' || !is_one_column_with_commas(&sample))
            {
                return Ok(separator);
            }
        }
        Ok(NO_SEPARATOR)
    }
}

/// The first rows.
pub(super) fn sample(rows: Rows) -> Result<Vec<Row>> {
    let (mut sample, mut bytes) = (Vec::new(), 0);
    for row in rows.take(SAMPLE_ROWS) {
        let row = row?;
        bytes += row.cells.as_slice().len() + 8 * row.cells.len();
        sample.push(row);
        if bytes > SAMPLE_BYTES && sample.len() > 3 {
            break;
        }
    }
    Ok(sample)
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

fn splits_most_rows(sample: &[Row]) -> bool {
    let with_digits = sample.iter().filter(|row| row.cells.as_slice().contains(char::is_numeric));
    most_common(with_digits.map(|row| row.cells.len().min(2))) == 2
}

/// A header of one word over rows like `1,5` is a column with decimal commas.
fn is_one_column_with_commas(sample: &[Row]) -> bool {
    let mut lines = sample.iter().map(|row| Vec::from_iter(&row.cells).join(","));
    lines.next().is_some_and(|header| {
        !header.trim().contains([',', ' ']) && !numbers::is_number(header.trim())
    }) && lines.all(|line| numbers::is_number(line.trim()) || numbers::is_missing(line.trim()))
}

/// Of equally common values, the largest.
fn most_common(values: impl Iterator<Item = usize>) -> usize {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0_usize) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(value, _)| value)
}
