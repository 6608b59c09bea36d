//! Holidays from CSV.

use std::io::Read;

use jiff::civil::Time;

use super::cells::numbers::MarkSurvey;
use super::cells::times::TimeSurvey;
use super::cells::titles::key;
use super::source::Source;
use super::table::{Row, Rows, Table};
use super::{Reader, at_line, in_file, quoted};
use crate::{Holiday, Result};

/// Reads Prophet's table of holidays: the columns `holiday` and `ds`, and optionally
/// `lower_window`, `upper_window`, `prior_scale` and our own `factor`. It takes the dialects that
/// [`read`](crate::io::read()) does.
///
/// ```
/// let file = "holiday,ds,lower_window,upper_window\nsale,2026-11-27,0,3\n";
/// assert_eq!(timeseries_forecast::io::read_holidays(file.as_bytes())?[0].upper_window, 3);
/// # Ok::<(), timeseries_forecast::Error>(())
/// ```
///
/// # Errors
/// [`Error::Input`](crate::Error::Input) or [`Error::Ambiguous`](crate::Error::Ambiguous) if the file
/// cannot be understood, [`Error::TooLarge`](crate::Error::TooLarge) past a limit, and
/// [`Error::Io`](crate::Error::Io).
pub fn read_holidays(reader: impl Read) -> Result<Vec<Holiday>> {
    Reader::new().read_holidays(reader)
}

impl Reader {
    /// Like [`read_holidays`], with this reader's order of dates and decimal mark.
    ///
    /// # Errors
    /// Those of [`read_holidays`].
    pub fn read_holidays(&self, file: impl Read) -> Result<Vec<Holiday>> {
        holidays_in(&Table::new(Source::buffered(file)?)?, self)
    }
}

fn holidays_in(table: &Table, reader: &Reader) -> Result<Vec<Holiday>> {
    let column = |name: &str| table.header.titles.iter().position(|title| key(title) == name);
    let (Some(names), Some(dates)) =
        (column("holiday").or(column("event")), column("ds").or(column("date")))
    else {
        return Err(in_file("the header must have the columns `holiday` and `ds`"));
    };
    let window = |side: &str| column(&format!("{side}window")).or(column(side));
    let numbers = [window("lower"), window("upper"), column("priorscale"), column("factor")];

    let mut marks = MarkSurvey::default();
    let mut times = TimeSurvey::new(reader.date_order);
    let mut body = table.rows()?;
    let blocks = body.by_ref().collect::<Result<Vec<_>>>()?;
    let rows = blocks.iter().flat_map(Rows::iter);
    for row in rows.clone() {
        numbers.iter().flatten().for_each(|&column| marks.see(row.line, row.cell(column)));
        times.see(row.line, row.cell(dates));
    }
    let mark = reader.decimal_mark.map_or_else(|| marks.conclude(table.separator == b';'), Ok)?;
    let (style, _) = times.conclude(true, false)?;

    let read = |row: Row| {
        let [lower, upper, scale, factor] =
            numbers.map(|column| mark.read(row.line, column.map_or("", |c| row.cell(c))));
        let days = |days: f64| match days {
            _ if days.is_nan() => Ok(0),
            _ if days.fract() == 0.0 => Ok(days as i32),
            _ => Err(at_line(row.line, format!("{days} is not a whole number of days"))),
        };
        // The date as it is written, whatever offset follows it.
        let start = style.read_local(row.line, row.cell(dates))?.0;
        let mut holiday =
            Holiday::new(row.cell(names), start.date()).window(days(lower?)?, days(upper?)?);
        holiday.prior_scale = Some(scale?).filter(|scale| !scale.is_nan());
        holiday.factor = Some(factor?).filter(|factor| !factor.is_nan());
        if holiday.factor.is_some() {
            check_factor(numbers[3].map_or("", |column| row.cell(column)), start.time())
                .map_err(|reason| at_line(row.line, reason))?;
        }
        if holiday.name.is_empty() {
            return Err(at_line(
                row.line,
                format!("the holiday on {} has no name", quoted(row.cell(dates))),
            ));
        }
        holiday.check().map_err(|error| at_line(row.line, error.to_string()))?;
        Ok(holiday)
    };
    let holidays = rows.map(read).collect::<Result<Vec<_>>>()?;
    // No note could tell of a footer, and it may be a holiday with a bad date.
    body.footer().iter().try_for_each(|row| read(row).map(drop))?;
    Ok(holidays)
}

/// A factor is taken as exact, so one that could mean something else is refused.
fn check_factor(cell: &str, start: Time) -> std::result::Result<(), String> {
    if !cell.ends_with(|last: char| last.is_ascii_digit()) {
        Err(format!("write the factor {} as a bare number, such as 1.3 for 30% more", quoted(cell)))
    } else if start != Time::midnight() {
        Err(format!("a factor holds for whole days, not from {start}: give the date alone"))
    } else {
        Ok(())
    }
}
