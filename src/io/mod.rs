//! Series from the files that monitoring tools write, and forecasts to CSV, Parquet and Prometheus.
//!
//! [`read`] takes CSV in any common dialect, Prometheus and CloudWatch JSON and `sadf -d`, plain or
//! gzipped, and with the feature `arrow` also Parquet. A [`Reader`] has the settings, joins several
//! files, and streams a fleet. [`traces`] reads the formats of public research traces.
//!
//! ```
//! use timeseries_forecast::Forecaster;
//! use timeseries_forecast::io::{ForecastWriter, read};
//! use timeseries_forecast::stat::Drift;
//!
//! let file = "time,cpu\n2026-01-05 00:00,41%\n2026-01-05 01:00,42%\n2026-01-05 02:00,43%\n";
//! let cpu = &read(file.as_bytes())?.series[0];
//!
//! let mut writer = ForecastWriter::new(Vec::new(), &[])?;
//! writer.write(cpu.name(), &Drift.forecast(cpu, 1)?)?;
//! assert_eq!(writer.finish()?, b"unique_id,ds,forecast\ncpu,2026-01-05T03:00:00Z,44\n");
//! # Ok::<(), timeseries_forecast::Error>(())
//! ```

mod capacities;
mod cells;
mod counters;
mod format;
mod group;
mod groups;
mod holidays;
mod input;
mod json;
mod metrics;
mod outputs;
mod overlap;
#[cfg(feature = "arrow")]
mod parquet;
mod reader;
mod sadf;
mod samples;
mod selector;
mod sizes;
mod source;
mod stream;
pub(crate) mod table;
pub mod traces;
mod track;
pub(crate) mod write;

use std::io::Read;

#[cfg(feature = "record-batches")]
pub use arrow_array;
pub use cells::dates::DateOrder;
pub use cells::numbers::{DecimalMark, parse_number};
pub use counters::Counters;
pub use holidays::read_holidays;
pub use metrics::{OpenMetricsWriter, write_metrics};
pub use outputs::{check_outputs, is_same_file};
pub use reader::Reader;
pub use stream::Stream;
pub use write::{AlertWriter, ForecastWriter, TableFormat, write_answers};

use crate::limits::{MAX_POINTS, at_most};
use crate::{Error, Result, Series};

/// Reads all the series in one file, with the default settings of a [`Reader`].
///
/// # Errors
/// [`Error::Input`] or [`Error::Ambiguous`] if the file cannot be understood, [`Error::TooLarge`] past
/// a limit, and [`Error::Io`].
pub fn read(file: impl Read) -> Result<Dataset> {
    Reader::new().read(file)
}

/// What some files hold.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Dataset {
    /// The series that could be read, in the order they first appear.
    pub series: Vec<Series>,
    /// The name of each series that could not be read, and why.
    pub failed: Vec<(String, Error)>,
    /// How the files were interpreted, where they needed interpreting.
    pub notes: Vec<String>,
}

impl FromIterator<(String, Result<Series>)> for Dataset {
    fn from_iter<I: IntoIterator<Item = (String, Result<Series>)>>(members: I) -> Self {
        let mut dataset = Self::default();
        for (name, member) in members {
            match member {
                Ok(series) => dataset.series.push(series),
                Err(error) => dataset.failed.push((name, error)),
            }
        }
        dataset
    }
}

#[inline]
pub(crate) fn check_rows(of_one_series: usize) -> Result<()> {
    at_most("the number of rows of one series", of_one_series, MAX_POINTS)
}

fn at_line(line: u64, reason: String) -> Error {
    Error::Input { line: Some(line), reason }
}

pub(crate) fn in_file(reason: &str) -> Error {
    Error::Input { line: None, reason: reason.into() }
}

#[cfg(feature = "record-batches")]
pub(crate) fn unreadable(error: impl std::fmt::Display) -> Error {
    in_file(&format!("the columns cannot be read: {}", one_line(&error.to_string())))
}

/// A cell as a message shows it: in backticks, on one line, and not too long.
pub(crate) fn quoted(cell: &str) -> String {
    format!("`{}`", one_line(&String::from_iter(cell.chars().take(60))))
}

/// Text from a file, which must not steer the terminal.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
