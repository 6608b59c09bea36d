//! What one pass over a table's rows finds.

use indexmap::IndexMap;

use super::layout::Layout;
use super::profile::Profiles;
use super::{Body, Row, Rows, Table};
use crate::io::cells::are_equal;
use crate::io::cells::numbers::MarkSurvey;
use crate::io::cells::times::TimeSurvey;
use crate::io::{Reader, at_line};
use crate::limits::MAX_POINTS;
use crate::{Error, Result};

pub(super) struct Survey {
    pub profiles: Profiles,
    pub marks: MarkSurvey,
    pub times: TimeSurvey,
    /// In the order they first appear.
    pub ids: IndexMap<String, Extent>,
    /// The place among those of the latest row's.
    latest_id: usize,
    pub most_rows: usize,
    pub short_rows: usize,
    pub first_short_line: Option<u64>,
    /// The fewest digits before the decimal mark, in the last column.
    fewest_digits: usize,
    pub cut_line: Option<u64>,
    /// The last row of the block before.
    previous: Rows,
}

/// The rows of one id.
#[derive(Default)]
pub(super) struct Extent {
    pub last_line: u64,
    rows: usize,
}

impl Survey {
    pub fn new(table: &Table, reader: &Reader) -> Self {
        Self {
            profiles: Profiles::new(&table.header.titles),
            marks: MarkSurvey::default(),
            times: TimeSurvey::new(reader.date_order.or(table.header.date_order())),
            ids: IndexMap::new(),
            latest_id: 0,
            most_rows: 0,
            short_rows: 0,
            first_short_line: None,
            fewest_digits: usize::MAX,
            cut_line: None,
            previous: Rows::default(),
        }
    }

    /// Ends early at an id with more rows than a series may have.
    pub fn see_all(
        &mut self,
        table: &Table,
        layout: Option<&Layout>,
        body: &mut Body,
    ) -> Result<()> {
        while self.most_rows <= MAX_POINTS
            && let Some(seen) = body.with_next(|rows| self.see(table, layout, rows))?
        {
            seen?;
        }
        Ok(())
    }

    pub fn see(&mut self, table: &Table, layout: Option<&Layout>, rows: &Rows) -> Result<()> {
        let width = table.header.titles.len();
        for row in rows.iter() {
            if row.len() > width && row.width() > width {
                return Err(too_wide(table, &row));
            }
            self.see_length(&row, width);
            self.profiles.see(&row);
        }
        let Some(layout) = layout else { return Ok(()) };
        for row in rows.iter() {
            if self.marks.is_settled() {
                break;
            }
            layout.values.iter().for_each(|value| self.marks.see(row.line, row.cell(value.column)));
        }
        let before = std::mem::take(&mut self.previous);
        let mut previous = before.iter().next().map(|row| (row, layout.time_of(&row)));
        let mut id = String::new();
        for row in rows.iter() {
            let time = layout.time_of(&row);
            let tied = previous.as_ref().filter(|(previous, then)| {
                are_equal(then, &time) && layout.could_tie(previous, &row)
            });
            self.profiles.see_tie(&row, tied.map(|(previous, _)| previous));
            self.times.see(row.line, &time);
            self.see_id(row.line, layout.id_of(&row, &mut id));
            previous = Some((row, time));
        }
        self.previous = previous.into_iter().map(|(row, _)| row).collect();
        Ok(())
    }

    /// A file that was cut off may end in the middle of a row, or of a number.
    #[inline(always)]
    fn see_length(&mut self, row: &Row, width: usize) {
        let is_short = row.len() < width;
        if is_short {
            self.short_rows += 1;
            self.first_short_line.get_or_insert(row.line);
        }
        let last = row.cell(width.saturating_sub(1));
        let digits = last.bytes().take(self.fewest_digits).take_while(u8::is_ascii_digit).count();
        let lacks_digits = || {
            self.profiles.rows > 10
                && digits == last.len()
                && (1..self.fewest_digits).contains(&digits)
        };
        let is_cut = is_short && self.short_rows == 1 && self.profiles.rows > 2
            || !row.is_ended && lacks_digits();
        self.cut_line = is_cut.then_some(row.line);
        if digits > 0 {
            self.fewest_digits = digits;
        }
    }

    #[inline(always)]
    fn see_id(&mut self, line: u64, id: &str) {
        // Ids come in blocks or in turn, which spares the hashing.
        let is_it = |&place: &usize| {
            self.ids.get_index(place).is_some_and(|(known, _)| are_equal(known, id))
        };
        let known =
            (self.latest_id..self.latest_id + 2).find(is_it).or_else(|| self.ids.get_index_of(id));
        self.latest_id =
            known.unwrap_or_else(|| self.ids.insert_full(id.into(), Extent::default()).0);
        let extent = &mut self.ids[self.latest_id];
        extent.last_line = line;
        extent.rows += 1;
        self.most_rows = self.most_rows.max(extent.rows);
    }
}

fn too_wide(table: &Table, row: &Row) -> Error {
    let (cells, columns) = (row.width(), table.header.titles.len());
    let hint = if table.separator == b',' {
        ": if numbers or names have commas in them, put them in quotes"
    } else {
        ""
    };
    at_line(row.line, format!("{cells} cells stand under {columns} columns of the header{hint}"))
}
