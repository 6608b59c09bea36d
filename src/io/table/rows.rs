//! From text to rows of cells, each with its line.

use std::io::{self, BufRead, Read};

use csv::{ByteRecord, ReaderBuilder, StringRecord};

use crate::Result;
use crate::io::{at_line, in_file};

/// A row longer than this is taken for a quote that was never closed.
const LONGEST_ROW: usize = 16 << 20;

pub type Rows = Box<dyn Iterator<Item = Result<Row>> + Send>;

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// Where the row ends, from 1.
    pub line: u64,
    pub cells: StringRecord,
    /// False for a last line without a line ending.
    pub is_ended: bool,
}

impl Row {
    /// The trimmed cell; empty past the end of the row.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default().trim()
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells.iter().map(str::trim)
    }

    /// The number of cells up to the last that is not empty.
    pub fn width(&self) -> usize {
        (0..self.cells.len()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |c| c + 1)
    }
}

/// The rows that are not blank. An error ends them.
pub(super) fn rows(text: impl BufRead + Send + 'static, separator: u8) -> Rows {
    let lines = Lines { text, line: 0, last: b'\n', row_bytes: 0 };
    let mut builder = ReaderBuilder::new();
    let mut reader =
        builder.delimiter(separator).has_headers(false).flexible(true).from_reader(lines);
    let mut cells = ByteRecord::new();
    let mut has_failed = false;
    let all = std::iter::from_fn(move || {
        let first_line = reader.get_ref().line + 1;
        reader.get_mut().row_bytes = 0;
        let read = if has_failed { Ok(false) } else { reader.read_byte_record(&mut cells) };
        let Lines { line, row_bytes, last, .. } = *reader.get_ref();
        has_failed |= read.is_err();
        read.map(|more| {
            more.then(|| Row { line, cells: text_of(&cells), is_ended: b"\r\n".contains(&last) })
        })
        .map_err(|error| match error.into_kind() {
            _ if row_bytes > LONGEST_ROW => {
                at_line(first_line, "the row is over 16 MB long: is a quote left open?".into())
            }
            csv::ErrorKind::Io(error) => error.into(),
            _ => in_file("the file is not text"),
        })
        .transpose()
    });
    Box::new(all.filter(|row| !row.as_ref().is_ok_and(|row| row.width() == 0)))
}

/// A byte that is not UTF-8 stands for its Latin-1 letter. Names from any code page then stay apart, where
/// one replacement character for all would merge their series.
fn text_of(cells: &ByteRecord) -> StringRecord {
    let letters = |cell: &[u8]| -> String {
        cell.utf8_chunks()
            .flat_map(|chunk| {
                chunk.valid().chars().chain(chunk.invalid().iter().map(|&byte| byte.into()))
            })
            .collect()
    };
    StringRecord::from_byte_record(cells.clone())
        .unwrap_or_else(|_| cells.iter().map(letters).collect())
}

/// Hands out text a line at a time, and counts them. The CSV reader's own line numbers are off
/// after blank lines and with CRLF.
struct Lines<R> {
    text: R,
    line: u64,
    last: u8,
    row_bytes: usize,
}

impl<R: BufRead> Read for Lines<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let ahead = self.text.fill_buf()?;
        let ahead = &ahead[..ahead.len().min(into.len())];
        let len =
            ahead.iter().position(|byte| b"\r\n".contains(byte)).map_or(ahead.len(), |end| end + 1);
        let Some(&last) = ahead[..len].last() else { return Ok(0) };
        self.line += u64::from(self.last == b'\n' || self.last == b'\r' && ahead[0] != b'\n');
        self.last = last;
        self.row_bytes += len;
        into[..len].copy_from_slice(&ahead[..len]);
        self.text.consume(len);
        if self.row_bytes > LONGEST_ROW { Err(io::ErrorKind::InvalidData.into()) } else { Ok(len) }
    }
}
