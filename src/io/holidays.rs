//! Holidays from CSV.

use std::io::Read;

use super::cells::numbers::MarkSurvey;
use super::cells::times::TimeSurvey;
use super::cells::titles::key;
use super::source::Source;
use super::table::{Row, Table};
use super::{at_line, in_file, quoted};
use crate::{Holiday, Result};

/// Reads Prophet's table of holidays: the columns `holiday` and `ds`, and optionally
/// `lower_window`, `upper_window`, `prior_scale` and our own `factor`. It takes the dialects that
/// [`read`](super::read) does.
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
    let table = Table::new(Source::buffered(reader)?)?;
    let column = |name: &str| table.header.titles.iter().position(|title| key(title) == name);
    let (Some(names), Some(dates)) =
        (column("holiday").or(column("event")), column("ds").or(column("date")))
    else {
        return Err(in_file("the header must have the columns `holiday` and `ds`"));
    };
    let numbers = ["lowerwindow", "upperwindow", "priorscale", "factor"].map(column);

    let mut marks = MarkSurvey::default();
    let mut times = TimeSurvey::new(None);
    for row in table.rows()? {
        let row = row?;
        numbers.iter().flatten().for_each(|&column| marks.see(row.line, row.cell(column)));
        times.see(row.line, row.cell(dates));
    }
    let (mark, (style, _)) =
        (marks.conclude(table.separator == b';')?, times.conclude(true, false)?);

    let read = |row: Row| {
        let [lower, upper, scale, factor] =
            numbers.map(|column| mark.read(row.line, column.map_or("", |c| row.cell(c))));
        let days = |days: f64| match days {
            _ if days.is_nan() => Ok(0),
            _ if days.fract() == 0.0 => Ok(days as i32),
            _ => Err(at_line(row.line, format!("{days} is not a whole number of days"))),
        };
        // The date as it is written, whatever offset follows it.
        let date = style.read_local(row.line, row.cell(dates))?.0.date();
        let mut holiday = Holiday::new(row.cell(names), date).window(days(lower?)?, days(upper?)?);
        holiday.prior_scale = Some(scale?).filter(|scale| !scale.is_nan());
        holiday.factor = Some(factor?).filter(|factor| !factor.is_nan());
        if holiday.name.is_empty() {
            return Err(at_line(
                row.line,
                format!("the holiday on {} has no name", quoted(row.cell(dates))),
            ));
        }
        holiday.check().map_err(|error| at_line(row.line, error.to_string()))?;
        Ok(holiday)
    };
    let mut rows = table.rows()?;
    let holidays = rows.by_ref().map(|row| read(row?)).collect::<Result<Vec<_>>>()?;
    // No note could tell of a footer, and it may be a holiday with a bad date.
    rows.footer().try_for_each(|row| read(row.clone()).map(drop))?;
    Ok(holidays)
}
