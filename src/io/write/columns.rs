//! Typed cells as Arrow columns.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::{BooleanBuilder, Float64Builder, Int64Builder, StringBuilder};
use arrow_schema::{DataType, TimeUnit};
use jiff::tz::Offset;

use super::{Cell, Kind};
use crate::io::table::nanoseconds_in;
use crate::io::unreadable;
use crate::{Error, Result, Timeline};

/// How a column holds the steps of a timeline.
#[derive(Clone, Debug)]
pub(crate) struct TimeType {
    /// A timestamp, a date or `Int64`.
    pub data_type: DataType,
    /// For whole numbers that are Unix times, the nanoseconds in one.
    pub unix_unit: Option<i64>,
}

impl TimeType {
    /// In microseconds, which every engine reads.
    pub fn instants(zone: &str) -> Self {
        Self {
            data_type: DataType::Timestamp(TimeUnit::Microsecond, Some(zone.into())),
            unix_unit: None,
        }
    }

    pub fn numbers() -> Self {
        Self { data_type: DataType::Int64, unix_unit: None }
    }

    /// A type without a zone gets the time on the timeline's own clocks.
    pub fn count(&self, timeline: &Timeline, step: usize) -> Result<i64> {
        let unit = nanoseconds_in(&self.data_type).or(self.unix_unit);
        let count = match (timeline.time(step).zip(timeline.zone()), unit) {
            (Some((time, zone)), Some(unit)) => {
                let is_instant =
                    matches!(self.data_type, DataType::Timestamp(_, Some(_)) | DataType::Int64);
                let offset = if is_instant { Offset::UTC } else { zone.to_offset(time) };
                let nanoseconds =
                    time.as_nanosecond() + 1_000_000_000 * i128::from(offset.seconds());
                i64::try_from(nanoseconds.div_euclid(unit.into())).ok()
            }
            (None, None) => timeline.label(step).parse().ok(),
            _ => None,
        };
        count.ok_or_else(|| {
            Error::Time(format!(
                "a column of {} cannot hold the time {}",
                self.data_type,
                timeline.label(step)
            ))
        })
    }

    pub fn array(&self, counts: &mut Int64Builder) -> Result<ArrayRef> {
        arrow_cast::cast(&counts.finish(), &self.data_type).map_err(unreadable)
    }
}

#[derive(Debug)]
pub(crate) enum ColumnBuilder {
    Text(StringBuilder),
    Numbers(Float64Builder),
    Times(Int64Builder),
    Flags(BooleanBuilder),
}

impl ColumnBuilder {
    pub fn new(kind: Kind) -> Self {
        match kind {
            Kind::Text => Self::Text(StringBuilder::new()),
            Kind::Number => Self::Numbers(Float64Builder::new()),
            Kind::Time => Self::Times(Int64Builder::new()),
            Kind::Flag => Self::Flags(BooleanBuilder::new()),
        }
    }

    /// Without a cell of its kind, it adds a null.
    pub fn push(&mut self, cell: Option<Cell<'_>>, times: &TimeType) -> Result<()> {
        match (self, cell) {
            (Self::Text(column), Some(Cell::Text(text))) => column.append_value(text),
            (Self::Numbers(column), Some(Cell::Number(number))) if !number.is_nan() => {
                column.append_value(number)
            }
            (Self::Times(column), Some(Cell::Time(timeline, Some(step)))) => {
                column.append_value(times.count(timeline, step)?)
            }
            (Self::Flags(column), Some(Cell::Flag(flag))) => column.append_value(flag),
            (Self::Text(column), _) => column.append_null(),
            (Self::Numbers(column), _) => column.append_null(),
            (Self::Times(column), _) => column.append_null(),
            (Self::Flags(column), _) => column.append_null(),
        }
        Ok(())
    }

    /// Leaves it empty.
    pub fn finish(&mut self, times: &TimeType) -> Result<ArrayRef> {
        Ok(match self {
            Self::Text(column) => Arc::new(column.finish()),
            Self::Numbers(column) => Arc::new(column.finish()),
            Self::Times(column) => times.array(column)?,
            Self::Flags(column) => Arc::new(column.finish()),
        })
    }
}
