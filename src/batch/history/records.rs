//! A history as it is saved. These names never change.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::History;
use crate::{Result, Series};

/// The steps of a history whose series is saved without values. Numbers are little-endian.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StepsRecord {
    /// The target and then each channel, as 64-bit floats.
    columns: Vec<ByteBuf>,
    /// Each has its Unix time in microseconds, as a 64-bit integer, and then its count.
    readings: ByteBuf,
    end: usize,
    keep: usize,
    is_trimmed: bool,
    is_end_doubted: bool,
}

impl History {
    pub fn to_record(&self) -> Result<(Series, StepsRecord)> {
        let Self { steps, end, readings, keep, is_trimmed, is_end_doubted } = self;
        let columns =
            [steps.values()].into_iter().chain(steps.channels().map(|(.., values)| values));
        let bytes =
            |values: &[f64]| Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
        let readings = readings
            .iter()
            .flat_map(|(time, count)| [time.as_microsecond().to_le_bytes(), count.to_le_bytes()]);
        let record = StepsRecord {
            columns: columns.map(|values| bytes(values).into()).collect(),
            readings: Vec::from_iter(readings.flatten()).into(),
            end: *end,
            keep: *keep,
            is_trimmed: *is_trimmed,
            is_end_doubted: *is_end_doubted,
        };
        Ok((
            steps.clone().without_notes().regridded(steps.timeline().clone(), |_| Vec::new())?,
            record,
        ))
    }

    /// `None` if the two contradict each other.
    pub fn from_record(subject: Series, record: StepsRecord) -> Option<Self> {
        let StepsRecord { columns, readings, end, keep, is_trimmed, is_end_doubted } = record;
        let is_whole = columns.len() == 1 + subject.channels().count();
        let mut columns = columns
            .iter()
            .map(|bytes| bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect());
        let timeline = subject.timeline().clone();
        let steps = subject.regridded(timeline, |_| columns.next().unwrap_or_default()).ok()?;
        let reading = |&[time, count]: &[[u8; 8]; 2]| {
            Some((
                Timestamp::from_microsecond(i64::from_le_bytes(time)).ok()?,
                f64::from_le_bytes(count),
            ))
        };
        let readings: Vec<_> =
            readings.as_chunks().0.as_chunks().0.iter().map(reading).collect::<Option<_>>()?;
        (is_whole
            && end <= steps.len()
            && readings.is_sorted_by_key(|(time, _)| time)
            && steps.check().is_ok())
        .then_some(Self { steps, end, readings, keep, is_trimmed, is_end_doubted })
    }
}
