//! Parquet files, and folders of them, as one table.

mod folder;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchReader, StringViewArray, new_null_array};
use arrow_schema::{DataType, Field, Schema, SchemaRef, TimeUnit};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use either::Either;
use indexmap::IndexMap;
use parquet::arrow::ARROW_SCHEMA_META_KEY;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type;
use parquet::errors::ParquetError;
use parquet::file::reader::ChunkReader;

use super::columnar::{Batches, Columnar, block_rows};
use super::unreadable;
use crate::{Error, Result};

#[derive(Debug)]
pub(super) struct Parquet {
    /// Every column that any part has.
    schema: SchemaRef,
    parts: Arc<[Part]>,
    is_empty: bool,
}

#[derive(Clone, Debug)]
struct Part {
    file: Either<PathBuf, Bytes>,
    /// Its path in its folder, for messages.
    name: Option<PathBuf>,
    /// The columns that only its path has, each with its one value.
    keys: Vec<(String, Option<String>)>,
}

impl Parquet {
    pub fn at(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Self::of(folder::parts_in(path)?);
        }
        Self::of(vec![Part { file: Either::Left(path.into()), name: None, keys: Vec::new() }])
    }

    pub fn in_memory(bytes: Arc<[u8]>) -> Result<Self> {
        Self::of(vec![Part {
            file: Either::Right(Bytes::from_owner(bytes)),
            name: None,
            keys: Vec::new(),
        }])
    }

    fn of(parts: Vec<Part>) -> Result<Self> {
        let mut types = IndexMap::<String, DataType>::new();
        let mut is_empty = true;
        for part in &parts {
            let (batches, rows) = part.open()?;
            is_empty &= rows == 0;
            let schema = batches.schema();
            super::table::titles_of(&schema)?;
            let keys = part.keys.iter().map(|(name, _)| (name, &DataType::Utf8View));
            for (name, kind) in
                schema.fields().iter().map(|field| (field.name(), field.data_type())).chain(keys)
            {
                let known = types.entry(name.clone()).or_insert(DataType::Null);
                if known.is_null() {
                    *known = kind.clone();
                }
            }
        }
        let fields =
            Vec::from_iter(types.into_iter().map(|(name, kind)| Field::new(name, kind, true)));
        Ok(Self { schema: Schema::new(fields).into(), parts: parts.into(), is_empty })
    }
}

impl Columnar for Parquet {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn is_empty(&self) -> bool {
        self.is_empty
    }

    fn is_partition_key(&self, column: usize) -> bool {
        let title = self.schema.field(column).name();
        self.parts.iter().flat_map(|part| &part.keys).any(|(name, _)| name == title)
    }

    fn batches(&self) -> Batches {
        let (schema, parts) = (self.schema.clone(), self.parts.clone());
        Box::new((0..parts.len()).flat_map(move |place| {
            let (schema, part) = (schema.clone(), parts[place].clone());
            match part.open() {
                Ok((batches, _)) => Either::Left(batches.map(move |batch| {
                    batch
                        .and_then(|batch| part.widened(&batch, &schema))
                        .map_err(|error| part.locate(error))
                })),
                Err(error) => Either::Right([Err(error)].into_iter()),
            }
        }))
    }
}

impl Part {
    /// With the number of its rows.
    fn open(&self) -> Result<(ParquetRecordBatchReader, i64)> {
        let reader = match &self.file {
            Either::Left(path) => File::open(path).map_err(ParquetError::from).and_then(reader_of),
            Either::Right(bytes) => reader_of(bytes.clone()),
        };
        reader.map_err(|error| self.locate(error))
    }

    fn locate(&self, error: impl std::fmt::Display) -> Error {
        match &self.name {
            Some(name) => Error::InFile { path: name.clone(), cause: Box::new(unreadable(error)) },
            None => unreadable(error),
        }
    }

    /// `batch` with the columns of `schema`: its own, this part's keys, and else nulls.
    fn widened(
        &self,
        batch: &RecordBatch,
        schema: &Schema,
    ) -> Result<RecordBatch, arrow_schema::ArrowError> {
        let own = batch.schema_ref().fields();
        if own.iter().map(|field| field.name()).eq(schema.fields().iter().map(|field| field.name()))
        {
            return Ok(batch.clone());
        }
        let own =
            IndexMap::<_, _>::from_iter(own.iter().map(|field| field.name()).zip(batch.columns()));
        let column = |field: &Field| -> ArrayRef {
            match (own.get(field.name()), self.keys.iter().find(|(name, _)| name == field.name())) {
                (Some(&column), _) => column.clone(),
                (None, Some((_, Some(value)))) => Arc::new(StringViewArray::from_iter_values(
                    std::iter::repeat_n(value, batch.num_rows()),
                )),
                _ => new_null_array(field.data_type(), batch.num_rows()),
            }
        };
        RecordBatch::try_from_iter_with_nullable(
            schema.fields().iter().map(|field| (field.name(), column(field), true)),
        )
    }
}

fn reader_of(
    file: impl ChunkReader + 'static,
) -> Result<(ParquetRecordBatchReader, i64), ParquetError> {
    let found = ArrowReaderMetadata::load(&file, ArrowReaderOptions::new())?;
    let described = found.metadata().file_metadata().key_value_metadata();
    let arrow_types =
        described.into_iter().flatten().find(|entry| entry.key == ARROW_SCHEMA_META_KEY);
    let has_arrow_types = arrow_types.is_some();
    let written = arrow_types.and_then(|entry| {
        let bytes = BASE64_STANDARD.decode(entry.value.as_ref()?).ok()?;
        arrow_ipc::convert::try_schema_from_ipc_buffer(&bytes).ok()
    });
    let stored = found.parquet_schema().root_schema().get_fields();
    let fields = found.schema().fields().iter().zip(stored).map(|(field, stored)| {
        let is_int96 = stored.is_primitive() && stored.get_physical_type() == Type::INT96;
        let kind = match field.data_type() {
            // Spark and Hive write instants so, and say nothing of a zone.
            DataType::Timestamp(..) if is_int96 && !has_arrow_types => {
                DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))
            }
            // Parquet has no seconds, and its reader drops the writer's zone along with that unit.
            DataType::Timestamp(unit, zone @ Some(_)) => {
                match written
                    .as_ref()
                    .and_then(|schema| Some(schema.field_with_name(field.name()).ok()?.data_type()))
                {
                    Some(DataType::Timestamp(_, own @ Some(_))) => {
                        DataType::Timestamp(*unit, own.clone())
                    }
                    _ => DataType::Timestamp(*unit, zone.clone()),
                }
            }
            // Views of a label that repeats need no copies of it.
            DataType::Utf8 | DataType::LargeUtf8 => DataType::Utf8View,
            DataType::Dictionary(_, values) if values.is_string() => DataType::Utf8View,
            kind => kind.clone(),
        };
        Field::clone(field).with_data_type(kind)
    });
    let schema =
        Schema::new_with_metadata(Vec::from_iter(fields), found.schema().metadata().clone());
    let rows = block_rows(schema.fields().len());
    let options = ArrowReaderOptions::new().with_schema(schema.into());
    let wanted = ArrowReaderMetadata::try_new(found.metadata().clone(), options)?;
    let batches =
        ParquetRecordBatchReaderBuilder::new_with_metadata(file, wanted).with_batch_size(rows);
    Ok((batches.build()?, found.metadata().file_metadata().num_rows()))
}
