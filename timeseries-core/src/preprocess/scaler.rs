//! Shifting and scaling.

use serde::{Deserialize, Serialize};

use super::{FittedTransform, Transform};
use crate::limits::at_least;
use crate::persist::{Registry, Saved};
use crate::{Forecast, Result, Series, Summary, stats};

const KIND: &str = "scaler";

/// Maps the target to (value − centre) / scale. Data without spread is only shifted.
///
/// ```
/// use timeseries_core::Series;
/// use timeseries_core::preprocess::{Scaler, Transform};
///
/// let mut scaling = Scaler::min_max().fit(&Series::from([10.0, 30.0, 20.0]))?;
/// assert_eq!(scaling.apply(&Series::from([20.0, 40.0]))?.values(), [0.5, 1.5]);
/// # Ok::<(), timeseries_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Scaler {
    method: Method,
    pooled: bool,
}

#[derive(Clone, Copy, Debug)]
enum Method {
    MinMax,
    Standard,
    Robust,
}

impl Scaler {
    /// By the minimum and the range, so that the training data spans 0 to 1.
    pub fn min_max() -> Self {
        Self { method: Method::MinMax, pooled: false }
    }

    /// By the mean and the population standard deviation.
    pub fn standard() -> Self {
        Self { method: Method::Standard, pooled: false }
    }

    /// By the median and the interquartile range, which spikes do not move. Where that range is
    /// 0, as on a mostly idle series, the standard deviation stands in.
    pub fn robust() -> Self {
        Self { method: Method::Robust, pooled: false }
    }

    /// Learns one centre and scale from a whole fleet, and not one per series.
    pub fn pooled(self) -> Self {
        Self { pooled: true, ..self }
    }

    fn learn(&self, values: &[f64]) -> Box<dyn FittedTransform> {
        let (centre, scale) = match self.method {
            Method::MinMax => {
                let (low, high) = stats::extent(values);
                (low, high - low)
            }
            Method::Standard => (stats::mean(values), stats::deviation(values)),
            Method::Robust => {
                let [lower, median, upper] = stats::quantiles(values, [0.25, 0.5, 0.75]);
                (median, if upper > lower { upper - lower } else { stats::deviation(values) })
            }
        };
        Box::new(Scaling { centre, scale: if scale > 0.0 { scale } else { 1.0 } })
    }
}

fn usable_values(series: &Series) -> Result<&[f64]> {
    series.check()?;
    at_least(series.len() - series.missing(), 1)?;
    Ok(series.values())
}

impl Transform for Scaler {
    fn fit(&self, training: &Series) -> Result<Box<dyn FittedTransform>> {
        Ok(self.learn(usable_values(training)?))
    }

    fn fit_many(&self, fleet: &[Series]) -> Vec<Result<Box<dyn FittedTransform>>> {
        let values = fleet.iter().map(usable_values);
        let pool = || values.clone().flatten().collect::<Vec<_>>().concat();
        let shared = self.pooled.then(|| self.learn(&pool()));
        values.map(|own| own.map(|own| shared.clone().unwrap_or_else(|| self.learn(own)))).collect()
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Scaling {
    centre: f64,
    scale: f64,
}

impl FittedTransform for Scaling {
    fn apply(&mut self, series: &Series) -> Result<Series> {
        let scaled = series.values().iter().map(|value| (value - self.centre) / self.scale);
        series.clone().with_values(scaled.collect())
    }

    fn undo(&self, forecast: Forecast) -> Result<Forecast> {
        forecast.map(|value| value * self.scale + self.centre)
    }

    fn describe(&self, summary: Summary) -> Summary {
        summary.with_notes([format!(
            "scaled: less {:.4e}, divided by {:.4e}",
            self.centre, self.scale
        )])
    }

    fn to_saved(&self) -> Result<Saved> {
        Saved::new(KIND, self)
    }
}

pub(super) fn register(registry: Registry) -> Registry {
    registry.with_transform(KIND, |saved, _| match saved.state()? {
        scaling @ Scaling { scale, .. } if scale > 0.0 => Ok(Box::new(scaling)),
        _ => Err(saved.inconsistent()),
    })
}
