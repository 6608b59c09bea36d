//! Holidays from CSV.

use std::io::Read;

use jiff::civil::Date;
use jiff::tz::Offset;

use super::layout::key;
use super::numbers::MarkSurvey;
use super::rows::Row;
use super::source::Source;
use super::table::Table;
use super::times::TimeSurvey;
use super::{at_line, in_file, quoted};
use crate::{Holiday, Result};

/// Reads Prophet's table of holidays: the columns `holiday` and `ds`, and optionally
/// `lower_window`, `upper_window` and `prior_scale`. It takes the dialects that
/// [`read`](super::read) does.
///
/// ```
/// let file = "holiday,ds,lower_window,upper_window\nsale,2026-11-27,0,3\n";
/// assert_eq!(timeseries_core::io::read_holidays(file.as_bytes())?[0].upper_window, 3);
/// # Ok::<(), timeseries_core::Error>(())
/// ```
pub fn read_holidays(reader: impl Read) -> Result<Vec<Holiday>> {
    let table = Table::new(Source::buffered(reader)?)?;
    let column = |name: &str| table.header.as_ref()?.cells().position(|title| key(title) == name);
    let (Some(names), Some(dates)) = (column("holiday"), column("ds").or(column("date"))) else {
        return Err(in_file("the header must have the columns `holiday` and `ds`"));
    };
    let numbers = ["lowerwindow", "upperwindow", "priorscale"].map(column);

    let (mut marks, mut times) = (MarkSurvey::default(), TimeSurvey::new(None));
    for row in table.rows()? {
        let row = row?;
        numbers.iter().flatten().for_each(|&column| marks.see(row.line, row.cell(column)));
        times.see(row.line, row.cell(dates));
    }
    let (mark, (style, _)) =
        (marks.conclude(table.separator == b';')?, times.conclude(true, false)?);

    let read = |row: Row| {
        let [lower, upper, scale] =
            numbers.map(|column| mark.read(row.line, column.map_or("", |c| row.cell(c))));
        let days = |days: f64| match days {
            _ if days.is_nan() => Ok(0),
            _ if days.fract() == 0.0 => Ok(days as i32),
            _ => Err(at_line(row.line, format!("{days} is not a whole number of days"))),
        };
        // The date as it is written, whatever offset follows it.
        let date = row.cell(dates).parse::<Date>();
        let date = date.or_else(|_| {
            style
                .read_time(row.line, row.cell(dates))
                .map(|time| Offset::UTC.to_datetime(time).date())
        })?;
        let mut holiday = Holiday::new(row.cell(names), date).window(days(lower?)?, days(upper?)?);
        holiday.prior_scale = Some(scale?).filter(|scale| !scale.is_nan());
        if holiday.name.is_empty() {
            return Err(at_line(
                row.line,
                format!("the holiday on {} has no name", quoted(row.cell(dates))),
            ));
        }
        holiday.check().map_err(|error| at_line(row.line, error.to_string()))?;
        Ok(holiday)
    };
    table.rows()?.map(|row| read(row?)).collect()
}
