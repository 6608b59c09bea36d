//! Forecasts, alerts and threshold answers as CSV.

use std::borrow::Cow;
use std::io::Write;

use crate::alerts::Assessment;
use crate::capacity::Answer;
use crate::text::exact;
use crate::{Error, Forecast, Result, Series};

/// Writes `unique_id,ds,forecast` and a column such as `q0.9` for each quantile.
///
/// `ds` is an RFC 3339 time in UTC, or a number for a series without times. A name that a
/// spreadsheet would run as a formula gets a `'` in front.
#[derive(Debug)]
pub struct ForecastWriter<W: Write> {
    csv: csv::Writer<W>,
    levels: Vec<f64>,
    row: csv::ByteRecord,
}

impl<W: Write> ForecastWriter<W> {
    /// Writes the header for these quantile levels.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be written.
    pub fn new(writer: W, levels: &[f64]) -> Result<Self> {
        let mut csv = csv::Writer::from_writer(writer);
        let fixed = ["unique_id", "ds", "forecast"].map(String::from);
        let header = fixed.into_iter().chain(levels.iter().map(|level| format!("q{level}")));
        csv.write_record(header).map_err(io_error)?;
        Ok(Self { csv, levels: levels.to_vec(), row: csv::ByteRecord::new() })
    }

    /// Writes a row for each step. The forecast must have the header's quantiles.
    ///
    /// # Errors
    /// [`Error::Io`], or [`Error::InvalidParameter`] if a quantile is missing.
    pub fn write(&mut self, name: &str, forecast: &Forecast) -> Result<()> {
        let quantiles = self.levels.iter().map(|&level| forecast.quantile(level));
        let columns: Vec<&[f64]> =
            [Ok(forecast.point())].into_iter().chain(quantiles).collect::<Result<_>>()?;
        let name = spreadsheet_text(name);
        for step in 0..forecast.horizon() {
            self.row.clear();
            self.row.push_field(name.as_bytes());
            self.row.push_field(forecast.timeline().label(step).as_bytes());
            columns.iter().for_each(|column| self.row.push_field(exact(column[step]).as_bytes()));
            self.csv.write_byte_record(&self.row).map_err(io_error)?;
        }
        Ok(())
    }

    /// Flushes, and gives the writer back.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be written.
    pub fn finish(self) -> Result<W> {
        Ok(self.csv.into_inner().map_err(|error| error.into_error())?)
    }
}

/// Writes `unique_id,ds,y,expected,score,alert`, where `alert` is `true` on the step that opens an
/// incident. Names and times are as in a [`ForecastWriter`], and what is missing is empty.
#[derive(Debug)]
pub struct AlertWriter<W: Write>(csv::Writer<W>);

impl<W: Write> AlertWriter<W> {
    /// Writes the header.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be written.
    pub fn new(writer: W) -> Result<Self> {
        let mut csv = csv::Writer::from_writer(writer);
        csv.write_record("unique_id ds y expected score alert".split(' ')).map_err(io_error)?;
        Ok(Self(csv))
    }

    /// Writes a row for each step of `series`.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be written.
    pub fn write(&mut self, name: &str, series: &Series, assessments: &[Assessment]) -> Result<()> {
        let name = spreadsheet_text(name);
        for (step, (&value, assessed)) in series.values().iter().zip(assessments).enumerate() {
            let score = (1e3 * assessed.score).round() / 1e3;
            let [value, expected, score] = [value, assessed.expected, score].map(cell);
            let alert = if assessed.is_alert() { "true" } else { "false" };
            let row = [&*name, &series.timeline().label(step), &value, &expected, &score, alert];
            self.0.write_record(row).map_err(io_error)?;
        }
        Ok(())
    }

    /// Flushes, and gives the writer back.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be written.
    pub fn finish(self) -> Result<W> {
        Ok(self.0.into_inner().map_err(|error| error.into_error())?)
    }
}

fn cell(value: f64) -> String {
    if value.is_nan() { String::new() } else { exact(value) }
}

/// Writes a row for each series, in the order given, which [`Answer::rank`] makes the riskiest first. The
/// [manual](crate::manual::command_line#the-answers) lists the columns. What was not asked is empty.
///
/// # Errors
/// [`Error::Io`] if the writer fails.
pub fn write_answers(writer: impl Write, ranked: &[Answer]) -> Result<()> {
    let mut csv = csv::Writer::from_writer(writer);
    let header = "unique_id probability threshold latest unit median_time early_time late_time status \
                  peak peak_95 trough trough_95 capacity capacity_needed capacity_to_add";
    csv.write_record(header.split(' ')).map_err(io_error)?;
    for answer in ranked {
        let Answer { subject, crossing, need, .. } = answer;
        let time = |level: f64| {
            let moment = crossing.as_ref().and_then(|crossing| crossing.quantile(level));
            moment.map(|moment| subject.timeline().label(moment.steps - 1)).unwrap_or_default()
        };
        let standing = [
            spreadsheet_text(subject.name()).into(),
            crossing.as_ref().map(|crossing| exact(crossing.probability())).unwrap_or_default(),
            crossing
                .as_ref()
                .map(|crossing| exact(crossing.threshold().value()))
                .unwrap_or_default(),
            cell(answer.last_seen.value),
            spreadsheet_text(subject.unit()).into(),
            time(0.5),
            time(0.1),
            time(0.9),
            answer.status().to_string(),
        ];
        let needs = need.map_or([f64::NAN; 2], |need| [need.capacity, need.to_add]);
        let amounts =
            [&answer.peaks[..], &answer.troughs, &[subject.capacity().unwrap_or(f64::NAN)], &needs];
        csv.write_record(standing.into_iter().chain(amounts.concat().into_iter().map(cell)))
            .map_err(io_error)?;
    }
    Ok(csv.flush()?)
}

/// `name` for a cell of a CSV file: with a `'` in front if a spreadsheet would run it as a formula.
fn spreadsheet_text(name: &str) -> Cow<'_, str> {
    let is_formula =
        name.trim_start().starts_with(['=', '+', '-', '@']) && name.parse::<i64>().is_err();
    if is_formula { format!("'{name}").into() } else { name.into() }
}

/// Keeps the kind of the error, so that a caller can tell a closed pipe from a full disk.
fn io_error(error: csv::Error) -> Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error.into(),
        other => std::io::Error::other(format!("{other:?}")).into(),
    }
}
