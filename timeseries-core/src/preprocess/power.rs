//! The logarithm and the Box-Cox transform.

use serde::{Deserialize, Serialize};

use super::{FittedTransform, Transform, usable_values};
use crate::persist::{Record, Registry, Saved};
use crate::{Error, Forecast, Request, Result, Series, Summary, stats};

/// The natural logarithm of the target, which must be positive. For data with zeros, use
/// `BoxCox::new(0.0).offset(1.0)`.
///
/// ```
/// use timeseries_core::Forecaster;
/// use timeseries_core::preprocess::{Log, Pipeline};
///
/// let growth = Pipeline::new(timeseries_stat::Drift).step(Log);
/// assert!((growth.forecast([1.0, 10.0, 100.0], 1)?.point()[0] - 1000.0).abs() < 1e-9);
/// # Ok::<(), timeseries_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Log;

impl Transform for Log {
    fn fit(&self, training: &Series) -> Result<Box<dyn FittedTransform>> {
        BoxCox::new(0.0).fit(training)
    }
}

/// Maps the target y to (y^λ − 1) / λ, or to ln y at λ = 0. A value outside that domain is an
/// error, also when it is observed later.
///
/// ```
/// use timeseries_core::Series;
/// use timeseries_core::preprocess::{BoxCox, Transform};
///
/// let roots = BoxCox::new(0.5).run(&Series::from([0.0, 1.0, 9.0]))?;
/// assert!((roots.values()[2] - 4.0).abs() < 1e-12);
/// # Ok::<(), timeseries_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct BoxCox {
    pub(super) lambda: Option<f64>,
    pub(super) offset: f64,
}

impl BoxCox {
    /// With this λ, from −5 to 5. Below 0, a forecast can have no finite upper quantile.
    pub fn new(lambda: f64) -> Self {
        Self { lambda: Some(lambda), offset: 0.0 }
    }

    /// With the λ from 0 to 2 that makes the training data most nearly normal, by maximum
    /// likelihood. Values are first divided by their geometric mean, so their unit does not matter.
    pub fn auto() -> Self {
        Self { lambda: None, offset: 0.0 }
    }

    /// Adds `offset` to each value first.
    pub fn offset(self, offset: f64) -> Self {
        Self { offset, ..self }
    }
}

impl Transform for BoxCox {
    fn fit(&self, training: &Series) -> Result<Box<dyn FittedTransform>> {
        usable_values(training)?;
        let mut power =
            Power { lambda: self.lambda.unwrap_or(0.0), offset: self.offset, unit: 1.0 };
        if !power.is_valid() {
            return Err(Error::parameter(
                "Box-Cox",
                "λ must be from −5 to 5, and the offset finite",
            ));
        }
        if self.lambda.is_none() {
            let logs = power.apply(training)?;
            let centre = stats::mean(logs.values());
            // At a geometric mean of 1 the Jacobian is constant, so the least variance is likeliest.
            let spread = |lambda: f64| {
                let values =
                    logs.values().iter().map(|log| stats::box_cox_of_log(log - centre, lambda));
                stats::deviation(&Vec::from_iter(values))
            };
            (power.lambda, power.unit) = (lowest_at(spread, 0.0, 2.0), centre.exp());
        }
        Ok(Box::new(power))
    }
}

/// Where a convex function is lowest, by ternary search to a millionth.
fn lowest_at(function: impl Fn(f64) -> f64, mut low: f64, mut high: f64) -> f64 {
    while high - low > 1e-6 {
        let third = (high - low) / 3.0;
        if function(high - third) < function(low + third) { low += third } else { high -= third }
    }
    low
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Power {
    pub(super) lambda: f64,
    pub(super) offset: f64,
    pub(super) unit: f64,
}

impl Power {
    fn is_valid(&self) -> bool {
        self.lambda.abs() <= 5.0 && self.offset.is_finite() && self.unit > 0.0
    }

    fn invert(&self, value: f64) -> f64 {
        self.unit * stats::inverse_box_cox(value, self.lambda) - self.offset
    }
}

impl FittedTransform for Power {
    fn apply(&mut self, series: &Series) -> Result<Series> {
        let (low, high) = stats::extent(series.values());
        let size = low.abs().max(high.abs()).max(self.offset.abs());
        let transform = |(position, &value): (usize, &f64)| {
            let result =
                stats::box_cox_of_log(((value + self.offset) / self.unit).ln(), self.lambda);
            let reason = if value.is_nan() {
                return Ok(value);
            } else if !result.is_finite() {
                "a logarithm or Box-Cox needs positive values; give it an offset"
            } else if self.unit == 1.0 && (self.invert(result) - value).abs() > 1e-6 * size {
                "this λ would lose its digits; scale the series first"
            } else {
                return Ok(result);
            };
            Err(Error::InvalidValue { position, value, reason })
        };
        series
            .clone()
            .with_values(series.values().iter().enumerate().map(transform).collect::<Result<_>>()?)
    }

    fn undo(&self, forecast: Forecast, _: &Request) -> Result<Forecast> {
        forecast.map(|value| self.invert(value))
    }

    fn describe(&self, summary: Summary) -> Summary {
        let name = match self.lambda {
            0.0 => "logarithm".into(),
            lambda => format!("Box-Cox with λ = {lambda:.4}"),
        };
        let offset = if self.offset == 0.0 {
            String::new()
        } else {
            format!(", after adding {}", self.offset)
        };
        summary.with_notes([name + &offset])
    }

    fn to_saved(&self) -> Result<Saved> {
        Saved::of(self)
    }
}

pub(super) fn register(registry: Registry) -> Registry {
    registry.with_transform(Power::KIND, |saved| saved.record_if(Power::is_valid))
}
