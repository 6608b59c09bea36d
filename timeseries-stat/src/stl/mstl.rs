//! Forecasting by decomposition.

use serde::{Deserialize, Serialize};
use timeseries_core::preprocess::Pipeline;
use timeseries_core::{Context, Fitted, Forecaster, Result, Series};

use super::Stl;
use crate::Ets;

/// Takes the seasons out with [`Stl`], forecasts the rest with another model, and adds each
/// season's last cycle back.
///
/// The intervals are the other model's. [`observe`](Fitted::observe) moves that model on and keeps
/// the seasons' shapes until the next fit.
///
/// ```
/// use timeseries_core::{Forecaster, Series};
/// use timeseries_stat::{Drift, Mstl, Stl};
///
/// let load: Series = (0..200).map(|t| (t / 4 % 5 * 10 + t % 4) as f64).collect();
/// let mstl = Mstl::new().decomposition(Stl::new().periods([4, 20])).trend(Drift);
/// assert!((mstl.forecast(load, 20)?.point()[19] - 43.0).abs() < 0.1);
/// # Ok::<(), timeseries_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Mstl<F = Ets> {
    stl: Stl,
    trend: F,
}

impl Mstl {
    /// With the series' seasons, and automatic ETS for the rest.
    pub fn new() -> Self {
        Self::default()
    }
}

impl<F: Forecaster> Mstl<F> {
    /// Sets how the series is decomposed.
    pub fn decomposition(self, stl: Stl) -> Self {
        Self { stl, ..self }
    }

    /// Sets the model for the series without its seasons.
    pub fn trend<T: Forecaster>(self, trend: T) -> Mstl<T> {
        Mstl { stl: self.stl, trend }
    }

    fn pipeline(&self) -> Pipeline<&F> {
        Pipeline::new(&self.trend).step(self.stl.clone())
    }
}

impl<F: Forecaster> Forecaster for Mstl<F> {
    fn fit(&self, series: &Series, context: &Context) -> Result<Box<dyn Fitted>> {
        self.pipeline().fit(series, context)
    }

    fn refit(
        &self,
        previous: &dyn Fitted,
        series: &Series,
        context: &Context,
    ) -> Result<Box<dyn Fitted>> {
        self.pipeline().refit(previous, series, context)
    }

    fn fit_many(&self, fleet: &[Series], context: &Context) -> Vec<Result<Box<dyn Fitted>>> {
        self.pipeline().fit_many(fleet, context)
    }
}
