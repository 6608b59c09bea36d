//! AutoPA4DB's rule that data and forecasts are positive.

use serde::{Deserialize, Serialize};

use crate::persist::{Record, Registry, Saved};
use crate::preprocess::{FittedTransform, Transform};
use crate::{Forecast, Request, Result, Series, Summary, stats};

const FLOOR: f64 = 0.01;

/// Raises values and forecasts to 0.01, or to the smallest positive training value if that is less.
#[derive(Debug)]
pub(super) struct Floor;

impl Transform for Floor {
    fn fit(&self, training: &Series) -> Result<Box<dyn FittedTransform>> {
        training.check()?;
        Ok(Box::new(Level(floor_of(training))))
    }
}

pub(super) fn floor_of(training: &Series) -> f64 {
    stats::present(training.values()).filter(|&value| value > 0.0).fold(FLOOR, f64::min)
}

#[derive(Clone, Debug)]
struct Level(f64);

#[derive(Serialize, Deserialize)]
struct FloorRecord(f64);

impl Record for FloorRecord {
    const KIND: &'static str = "floor";
    const VERSION: u32 = 1;
}

impl FittedTransform for Level {
    fn apply(&mut self, series: &Series) -> Result<Series> {
        let raised =
            series.values().iter().map(|&value| if value < self.0 { self.0 } else { value });
        series.clone().with_values(raised.collect())
    }

    fn undo(&self, forecast: Forecast, _: &Request) -> Result<Forecast> {
        forecast.map(|value| value.max(self.0))
    }

    fn describe(&self, summary: Summary) -> Summary {
        summary.with_notes([format!("values and forecasts raised to at least {}", self.0)])
    }

    fn to_saved(&self) -> Result<Saved> {
        Saved::of(&FloorRecord(self.0))
    }
}

pub(crate) fn register(registry: Registry) -> Registry {
    registry.with_transform(FloorRecord::KIND, |saved| {
        saved.record().map(|FloorRecord(floor)| Level(floor))
    })
}
