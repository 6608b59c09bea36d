//! The bytes in a cell of the column of models. These names never change.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::fleet::Stored;
use crate::persist::{Record, Saved};

/// Its child is a member, as in a fleet's file.
#[derive(Serialize, Deserialize)]
struct RowRecord {
    /// If its times were whole Unix times, the nanoseconds in one. A run without new points needs that.
    unix_unit: Option<i64>,
}

impl Record for RowRecord {
    const KIND: &'static str = "row";
    const VERSION: u32 = 1;
}

pub(super) fn to_bytes(name: &str, stored: Stored, unix_unit: Option<i64>) -> Result<Vec<u8>> {
    Saved::of(&RowRecord { unix_unit })?.with_child(stored.into_record(name)?).to_bytes()
}

pub(super) fn from_bytes(bytes: &[u8]) -> Result<(Stored, Option<i64>)> {
    let saved = Saved::from_bytes(bytes)?;
    let RowRecord { unix_unit } =
        saved.record_if(|row: &RowRecord| row.unix_unit.is_none_or(|unit| unit > 0))?;
    Ok((Stored::from_record(saved.only_child()?)?, unix_unit))
}
