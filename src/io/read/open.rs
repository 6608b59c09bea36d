//! The ways to give a reader its input.

use std::io::Read;
use std::path::Path;

use super::source::Source;
use super::{Dataset, Reader, Stream};
#[cfg(doc)]
use crate::Error;
use crate::Result;

impl Reader {
    /// All the series in one file, which is held in memory meanwhile.
    ///
    /// # Errors
    /// [`Error::Input`] or [`Error::Ambiguous`] if the file
    /// cannot be understood, [`Error::TooLarge`] past a limit, and
    /// [`Error::Io`]. A series that fails alone is listed in the result.
    pub fn read(&self, file: impl Read) -> Result<Dataset> {
        Ok(self.stream(file)?.into())
    }

    /// Like [`read`](Self::read), one series at a time.
    ///
    /// # Errors
    /// [`Error::Input`] or [`Error::Ambiguous`] if the file
    /// cannot be understood, [`Error::TooLarge`] past a limit, and
    /// [`Error::Io`].
    pub fn stream(&self, file: impl Read) -> Result<Stream> {
        Stream::new(self.clone(), vec![(None, Source::buffered(file))])
    }

    /// The series in these files, one at a time. Where the rows of each series stand together,
    /// memory holds only that one.
    ///
    /// Series with the same id or the same Prometheus labels are joined across files, and may
    /// overlap. Those of a file without ids are named after it, if there are several. A folder of Parquet
    /// files is one table.
    ///
    /// # Errors
    /// [`Error::InFile`], around the error that [`read`](Self::read) would give.
    pub fn open(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Stream> {
        let source = |path: &Path| (Some(path.to_path_buf()), Source::at(path));
        Stream::new(self.clone(), paths.into_iter().map(|path| source(path.as_ref())).collect())
    }

    /// The series in Arrow record batches of one schema, whose columns are understood as those of
    /// a CSV file are. All are held meanwhile; an [`arrow::Job`](crate::arrow::Job) streams them.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    #[cfg(feature = "record-batches")]
    pub fn batches(
        &self,
        batches: impl IntoIterator<Item = arrow_array::RecordBatch>,
    ) -> Result<Stream> {
        let held = super::table::Held::new(batches.into_iter().collect())?;
        Stream::new(self.clone(), vec![(None, Ok(Source::Columns(std::sync::Arc::new(held))))])
    }
}
