//! Rows of typed cells as a Parquet file.

use std::io::Write;

use arrow_array::RecordBatch;
use jiff::tz::TimeZone;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use crate::io::write::{Cell, ColumnBuilder, Kind, TimeType};
use crate::{Error, Result};

/// The rows that are gathered before they are encoded.
const BATCH_ROWS: usize = 2048;
/// A row with more text ends its batch, so that a column stays within Arrow's 2 GB.
const LONG_TEXT: usize = 1 << 19;

#[derive(Debug)]
pub(in crate::io) struct ParquetTable<W> {
    out: W,
    /// It needs a writer that is `Send`, so it fills a buffer, which is emptied into `out`.
    encoder: Option<ArrowWriter<Vec<u8>>>,
    columns: Vec<(String, ColumnBuilder)>,
    /// The first time settles it.
    times: Option<TimeType>,
    rows: usize,
}

impl<W: Write> ParquetTable<W> {
    pub fn new(out: W, columns: &[(&str, Kind)]) -> Self {
        let columns = columns.iter().map(|&(title, kind)| (title.into(), ColumnBuilder::new(kind)));
        Self { out, encoder: None, columns: columns.collect(), times: None, rows: 0 }
    }

    pub fn write<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> Result<()> {
        let numbers = TimeType::numbers();
        let mut bytes = 0;
        for ((_, column), cell) in self.columns.iter_mut().zip(cells) {
            match (cell, &self.times) {
                (Cell::Time(timeline, _), None) => {
                    let zone =
                        timeline.zone().map(|zone| TimeZone::iana_name(zone).unwrap_or("UTC"));
                    self.times = Some(zone.map_or(numbers.clone(), TimeType::instants));
                }
                (Cell::Text(text), _) => bytes += text.len(),
                _ => {}
            }
            column.push(Some(cell), self.times.as_ref().unwrap_or(&numbers))?;
        }
        self.rows += 1;
        if self.rows == BATCH_ROWS || bytes > LONG_TEXT { self.encode() } else { Ok(()) }
    }

    pub fn finish(mut self) -> Result<W> {
        self.encode()?;
        if let Some(encoder) = self.encoder {
            self.out.write_all(&encoder.into_inner().map_err(unwritable)?)?;
        }
        self.out.flush()?;
        Ok(self.out)
    }

    fn encode(&mut self) -> Result<()> {
        let times = self.times.get_or_insert_with(TimeType::numbers);
        let columns = self
            .columns
            .iter_mut()
            .map(|(title, column)| Ok((title.as_str(), column.finish(times)?, true)));
        let batch = RecordBatch::try_from_iter_with_nullable(columns.collect::<Result<Vec<_>>>()?)
            .map_err(unwritable)?;
        let encoder = match &mut self.encoder {
            Some(encoder) => encoder,
            none => {
                let settings =
                    WriterProperties::builder().set_compression(Compression::SNAPPY).build();
                none.insert(
                    ArrowWriter::try_new(Vec::new(), batch.schema(), Some(settings))
                        .map_err(unwritable)?,
                )
            }
        };
        encoder.write(&batch).map_err(unwritable)?;
        self.rows = 0;
        Ok(self.out.write_all(&std::mem::take(encoder.inner_mut()))?)
    }
}

fn unwritable(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    std::io::Error::other(error).into()
}
