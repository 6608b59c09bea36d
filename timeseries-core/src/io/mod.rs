//! Series from CSV, and forecasts to it.
//!
//! ```
//! use timeseries_core::Forecaster;
//! use timeseries_core::io::{ForecastWriter, read_csv};
//! use timeseries_stat::Drift;
//!
//! let file = "time,cpu\n2026-01-05 00:00,41\n2026-01-05 01:00,42\n2026-01-05 02:00,43\n";
//! let cpu = &read_csv(file.as_bytes())?.series[0];
//!
//! let mut writer = ForecastWriter::new(Vec::new(), &[])?;
//! writer.write(cpu.name(), &Drift.forecast(cpu, 1)?)?;
//! assert_eq!(writer.finish()?, b"unique_id,ds,forecast\ncpu,2026-01-05T03:00:00Z,44\n");
//! # Ok::<(), timeseries_core::Error>(())
//! ```

mod holidays;
mod layout;
mod numbers;
mod read;
mod table;
mod times;
mod write;

use std::io::{ErrorKind, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
pub use holidays::read_holidays;
pub use read::read_csv;
pub use write::ForecastWriter;

use crate::{Error, Result, Series};

/// What a file holds.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Dataset {
    /// The series that could be read, in the order they first appear.
    pub series: Vec<Series>,
    /// The name of each series that could not be read, and why.
    pub failed: Vec<(String, Error)>,
    /// How the file was interpreted, where it needed interpreting.
    pub notes: Vec<String>,
}

/// UTF-8, or UTF-16 with a byte order mark.
fn decode(reader: impl Read) -> Result<String> {
    let mut text = String::new();
    match DecodeReaderBytesBuilder::new().strip_bom(true).build(reader).read_to_string(&mut text) {
        Ok(_) => Ok(text),
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            Err(in_file("the file is not text in UTF-8: save it as CSV in UTF-8"))
        }
        Err(error) => Err(error.into()),
    }
}

fn at_line(line: u64, reason: String) -> Error {
    Error::Input { line: Some(line), reason }
}

fn in_file(reason: &str) -> Error {
    Error::Input { line: None, reason: reason.into() }
}

/// A cell as a message shows it: in backticks, on one line, and not too long.
fn quoted(cell: &str) -> String {
    let shown: String =
        cell.chars().take(60).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("`{shown}`")
}
