//! A source of record batches that can be read several times.

use std::fmt::Debug;

use arrow_array::RecordBatch;
use arrow_schema::Schema;

use crate::Result;

/// A block has about so many cells, which stay in the cache.
const BLOCK_CELLS: usize = 1 << 16;

pub(crate) type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// Record batches that can be read again and again.
pub(crate) trait Columnar: Debug + Send + Sync {
    fn schema(&self) -> &Schema;

    fn is_empty(&self) -> bool;

    /// Each has the schema's columns, though perhaps of other types.
    /// Whether a column comes from the names of folders, and so is no measurement.
    fn is_partition_key(&self, _column: usize) -> bool {
        false
    }

    fn batches(&self) -> Batches;
}

/// The rows in a block of a table with so many columns.
pub(crate) fn block_rows(columns: usize) -> usize {
    (BLOCK_CELLS / columns.max(1)).max(256)
}
