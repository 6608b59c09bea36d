//! The times of a block's rows.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, Int64Array};
use arrow_cast::cast;
use arrow_schema::{DataType, TimeUnit};
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};

use super::block::Block;
use crate::Result;
use crate::io::cells::times::{TimeStyle, in_zone};
use crate::io::table::time_column::TimeColumns;
use crate::io::table::{Rows, Sheet};
use crate::io::track::Tick;
use crate::io::{at_line, unreadable};

const DAY: i64 = 86_400_000_000_000;

pub(super) fn is_temporal(column: &DataType) -> bool {
    nanoseconds_in(column).is_some()
}

/// The length of what a temporal type counts since 1970.
pub fn nanoseconds_in(column: &DataType) -> Option<i64> {
    match column {
        DataType::Date32 => Some(DAY),
        DataType::Timestamp(TimeUnit::Second, _) => Some(1_000_000_000),
        DataType::Timestamp(TimeUnit::Millisecond, _) | DataType::Date64 => Some(1_000_000),
        DataType::Timestamp(TimeUnit::Microsecond, _) => Some(1000),
        DataType::Timestamp(TimeUnit::Nanosecond, _) => Some(1),
        _ => None,
    }
}

pub(super) struct Ticks<'a> {
    sheet: &'a Sheet,
    block: &'a Block,
    cells: Cells<'a>,
}

enum Cells<'a> {
    /// Counts of so many nanoseconds since 1970.
    Instants(Int64Array, i64),
    /// The same on the clocks of a zone.
    Local(Int64Array, i64, &'a TimeZone),
    Numbers(Int64Array),
    Text(Rows),
}

impl<'a> Ticks<'a> {
    pub fn of(sheet: &'a Sheet, block: &'a Block) -> Result<Self> {
        let as_text = || block.text(&sheet.layout.time.columns(), 0..block.len()).map(Cells::Text);
        let TimeColumns::One(column) = sheet.layout.time else {
            return Ok(Self { sheet, block, cells: as_text()? });
        };
        let column = block.column(column);
        let counts = || {
            cast(column, &DataType::Int64)
                .map(|counts| counts.as_primitive::<Int64Type>().clone())
                .map_err(unreadable)
        };
        let time_type = column.data_type();
        let is_local = !matches!(time_type, DataType::Timestamp(_, Some(_)));
        let cells = match (nanoseconds_in(time_type), &sheet.zone, sheet.style) {
            (Some(unit), Some(zone), _) if is_local && *zone != TimeZone::UTC => {
                Cells::Local(counts()?, unit, zone)
            }
            (Some(unit), ..) => Cells::Instants(counts()?, unit),
            (None, _, TimeStyle::Unix(unit)) if time_type.is_integer() => {
                Cells::Instants(counts()?, unit as i64)
            }
            (None, _, TimeStyle::Numbers) if time_type.is_integer() => Cells::Numbers(counts()?),
            _ => as_text()?,
        };
        Ok(Self { sheet, block, cells })
    }

    #[inline]
    pub fn at(&self, row: usize) -> Result<Tick> {
        let tick = match &self.cells {
            Cells::Instants(counts, unit) => instant(counts, *unit, row).map(Tick::Time),
            Cells::Local(counts, unit, zone) => instant(counts, *unit, row)
                .and_then(|time| in_zone(Offset::UTC.to_datetime(time), zone, *unit == DAY).ok()),
            Cells::Numbers(numbers) => {
                numbers.is_valid(row).then(|| Tick::Number(numbers.value(row)))
            }
            Cells::Text(rows) => return self.read(rows, row),
        };
        tick.map_or_else(|| self.fault(row), Ok)
    }

    /// The first time of these rows and their step, in nanoseconds, if they are instants in equal steps.
    pub fn even_steps(&self, rows: Range<usize>) -> Option<(i128, i128)> {
        let Cells::Instants(counts, unit) = &self.cells else { return None };
        let all @ &[first, second, ..] = &counts.values()[rows.clone()] else { return None };
        let step = second.checked_sub(first)?;
        let is_even = all
            .windows(2)
            .fold(true, |is_even, pair| is_even & (pair[1].wrapping_sub(pair[0]) == step));
        let span = i128::from(step) * (all.len() - 1) as i128;
        let has_nulls =
            counts.nulls().is_some_and(|nulls| nulls.slice(rows.start, all.len()).null_count() > 0);
        let are_in_range =
            [rows.start, rows.end - 1].iter().all(|&row| instant(counts, *unit, row).is_some())
                && i128::from(first) + span == i128::from(all[all.len() - 1]);
        (is_even && are_in_range && !has_nulls)
            .then(|| (i128::from(first) * i128::from(*unit), i128::from(step) * i128::from(*unit)))
    }

    fn read(&self, rows: &Rows, place: usize) -> Result<Tick> {
        let row = rows.row(place);
        self.sheet.tick_of(&row, &self.sheet.layout.time_of(&row))
    }

    /// The error that the cell would give as text.
    #[cold]
    fn fault(&self, row: usize) -> Result<Tick> {
        let cell = self.block.text(&self.sheet.layout.time.columns(), row..row + 1)?;
        self.read(&cell, 0)
            .and(Err(at_line(self.block.line(row), "the time is out of range".into())))
    }
}

#[inline]
fn instant(counts: &Int64Array, unit: i64, row: usize) -> Option<Timestamp> {
    let count = counts.is_valid(row).then(|| counts.value(row))?;
    // The general way takes a slow division.
    let time = match unit {
        1 => {
            Timestamp::new(count.div_euclid(1_000_000_000), count.rem_euclid(1_000_000_000) as i32)
        }
        1000 => Timestamp::from_microsecond(count),
        1_000_000 => Timestamp::from_millisecond(count),
        _ => Timestamp::from_second(count.checked_mul(unit / 1_000_000_000)?),
    };
    time.ok()
}
