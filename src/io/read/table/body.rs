//! The rows of data. A header that comes again, as in joined files, is left out, and so is a footer.

use super::header::Header;
use super::rows::{Blocks, Rows};
use crate::Result;

const MOST_FOOTERS: usize = 30;

pub struct Body {
    blocks: Blocks,
    header: Header,
    /// Rows that are a footer unless data follows them.
    doubtful: Rows,
}

impl Body {
    pub(super) fn new(blocks: Blocks, header: Header) -> Self {
        Self { blocks, header, doubtful: Rows::default() }
    }

    /// The rows that were left out at the end, once that is reached.
    pub fn footer(&self) -> &Rows {
        &self.doubtful
    }

    fn data_in(&mut self, mut rows: Rows) -> Rows {
        let Header { row: titles, first_line, marker, .. } = &self.header;
        let titles = titles.iter().next();
        // Searching the whole text is quicker than looking at each row.
        let longest_title =
            titles.and_then(|titles| titles.cells().max_by_key(|title| title.len()));
        if rows.iter().next().is_some_and(|first| first.line < *first_line)
            || longest_title.is_some_and(|title| rows.text.contains(title))
        {
            rows.retain(|row| {
                row.line >= *first_line && !titles.is_some_and(|titles| titles.has_cells_of(&row))
            });
        }
        if !self.doubtful.is_empty() {
            rows = self.doubtful.iter().chain(rows.iter()).collect();
        }
        let last = rows.iter().rev().take(MOST_FOOTERS);
        let doubtful =
            last.take_while(|row| marker.is_some_and(|marker| !marker.may_be_data(row))).count();
        self.doubtful = rows.split_off(rows.len() - doubtful);
        rows
    }
}

impl Iterator for Body {
    type Item = Result<Rows>;

    fn next(&mut self) -> Option<Result<Rows>> {
        Some(self.blocks.next()?.map(|rows| self.data_in(rows)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.blocks.size_hint()
    }
}
