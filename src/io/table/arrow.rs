//! Arrow record batches and Parquet files as rows of a table.

use std::fs::File;

use arrow_array::{Array, RecordBatch};
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{ArrowError, DataType};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::file::reader::ChunkReader;

use super::rows::{Blocks, Rows};
use crate::io::in_file;
use crate::io::source::Source;
use crate::{Error, Result};

type Batches = Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>> + Send>;

/// Rows that are turned into text at a time.
const SLICE: usize = 4096;

/// The column names as line 1, and then each row. `None` for a source that is text.
pub(super) fn rows(source: &Source) -> Result<Option<Blocks>> {
    let batches: Batches = match source {
        Source::Batches(all) => Box::new(Vec::from(&all[..]).into_iter().map(Ok)),
        _ if !source.is_columnar()? => return Ok(None),
        Source::File(path) => parquet(File::open(path)?)?,
        Source::Bytes(all) => parquet(bytes::Bytes::from_owner(all.clone()))?,
    };
    let slices = batches.flat_map(|batch| match batch {
        Ok(all) => Vec::from_iter(
            (0..all.num_rows())
                .step_by(SLICE)
                .map(|at| Ok(all.slice(at, SLICE.min(all.num_rows() - at)))),
        ),
        Err(error) => vec![Err(error)],
    });
    let mut line = 0;
    let mut first_names = None;
    let mut rows_of = move |batch: RecordBatch| {
        let names =
            Vec::from_iter(batch.schema_ref().fields().iter().map(|field| field.name().clone()));
        let header = first_names.is_none().then(|| names.clone());
        if *first_names.get_or_insert(names.clone()) != names {
            return Err(ArrowError::SchemaError("the batches have different columns".into()));
        }
        let mut rows = Rows::default();
        for cells in header.into_iter().chain(records(&batch)?) {
            line += 1;
            rows.push_cells(line, cells);
        }
        Ok(rows)
    };
    Ok(Some(Box::new(slices.map(move |batch| batch.and_then(&mut rows_of).map_err(unreadable)))))
}

fn parquet(file: impl ChunkReader + 'static) -> Result<Batches> {
    let reader = ParquetRecordBatchReaderBuilder::try_new(file).and_then(|builder| builder.build());
    Ok(Box::new(reader.map_err(unreadable)?))
}

fn records(batch: &RecordBatch) -> Result<Vec<Vec<String>>, ArrowError> {
    let mut records = vec![Vec::new(); batch.num_rows()];
    for column in batch.columns() {
        // An instant is the same in any zone, and UTC needs no table of zones to be written.
        let column = match column.data_type() {
            DataType::Timestamp(unit, Some(_)) => {
                arrow_cast::cast(column, &DataType::Timestamp(*unit, Some("+00:00".into())))?
            }
            _ => column.clone(),
        };
        let formatter = ArrayFormatter::try_new(&column, &FormatOptions::new())?;
        for (row, record) in records.iter_mut().enumerate() {
            record.push(formatter.value(row).try_to_string()?);
        }
    }
    Ok(records)
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    in_file(&format!("the columns cannot be read: {error}"))
}
