//! The records of a fleet's file. These names never change.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::upkeep::Upkeep;
use crate::Series;
use crate::persist::Record;

/// The last reading of the counter that a series is the rate of. A reader attaches it to the series.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct CounterReading(pub Timestamp, pub f64);

impl CounterReading {
    pub fn of(series: &Series) -> Option<Self> {
        series.attachment().copied()
    }
}

/// Its child is the model.
#[derive(Serialize, Deserialize)]
pub(super) struct MemberRecord {
    pub name: String,
    /// The end of its series: with upkeep, all that a refit needs.
    pub tail: Series,
    #[serde(default)]
    pub upkeep: Option<Upkeep>,
    pub counter_reading: Option<CounterReading>,
}

impl Record for MemberRecord {
    const KIND: &'static str = "member";
    const VERSION: u32 = 2;
}

/// A part that members share. They refer to it by its place among these.
#[derive(Serialize, Deserialize)]
pub(super) struct SharedRecord(pub ByteBuf);

impl Record for SharedRecord {
    const KIND: &'static str = "shared";
    const VERSION: u32 = 1;
}

/// The number of members.
#[derive(Serialize, Deserialize)]
pub(super) struct EndRecord(pub usize);

impl Record for EndRecord {
    const KIND: &'static str = "end";
    const VERSION: u32 = 1;
}
