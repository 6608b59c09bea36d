//! The bytes in a cell of the column of models. These names never change.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::fleet::Stored;
use crate::io::write::WholeTimes;
use crate::persist::{Record, Saved};

/// Its child is a member, as in a fleet's file.
#[derive(Serialize, Deserialize)]
struct RowRecord {
    /// How whole numbers gave its times, if they did. A run without new points needs that.
    whole_times: Option<WholeTimes>,
}

impl Record for RowRecord {
    const KIND: &'static str = "row";
    const VERSION: u32 = 1;
}

pub(super) fn to_bytes(
    name: &str,
    stored: Stored,
    whole_times: Option<WholeTimes>,
) -> Result<Vec<u8>> {
    Saved::of(&RowRecord { whole_times })?.with_child(stored.into_record(name)?).to_bytes()
}

pub(super) fn from_bytes(bytes: &[u8]) -> Result<(Stored, Option<WholeTimes>)> {
    let saved = Saved::from_bytes(bytes)?;
    let RowRecord { whole_times } = saved.record()?;
    Ok((Stored::from_record(saved.only_child()?)?, whole_times))
}
