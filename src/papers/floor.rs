//! AutoPA4DB's rule that data and forecasts are positive.

use serde::{Deserialize, Serialize};

use crate::persist::{Registry, Saved};
use crate::preprocess::{FittedTransform, Transform};
use crate::{Forecast, Request, Result, Series, Summary, stats};

const KIND: &str = "floor";
const FLOOR: f64 = 0.01;

/// Raises values and forecasts to 0.01, or to the smallest positive training value if that is less.
#[derive(Debug)]
pub(super) struct Floor;

impl Transform for Floor {
    fn fit(&self, training: &Series) -> Result<Box<dyn FittedTransform>> {
        training.check()?;
        let positive = stats::present(training.values()).filter(|&value| value > 0.0);
        Ok(Box::new(Level(positive.fold(FLOOR, f64::min))))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Level(f64);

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
        Saved::new(KIND, self)
    }
}

pub(crate) fn register(registry: Registry) -> Registry {
    registry.with_transform(KIND, Saved::state::<Level>)
}
