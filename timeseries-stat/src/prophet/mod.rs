//! Prophet (Taylor and Letham 2018): y = trend × (1 + multiplicative terms) + additive terms + noise.
//!
//! Settings have the names, defaults and priors of the Python package.

mod design;
mod frame;
mod lasso;
mod model;
mod noise;
mod posterior;
mod records;
mod settings;
mod simulate;
#[cfg(test)]
mod tests;
mod trend;

pub use frame::Frame;
pub use model::{Changepoint, Component, Components, ProphetModel};
pub use settings::{BuiltIn, Growth, Mode, Prophet, Regressor, Seasonality};
pub use timeseries_core::Holiday;
use timeseries_core::{Context, Fitted, Forecaster, Result, Series, TypedForecaster};

impl Prophet {
    /// Fits to values at any times, in any order. NaN values are skipped.
    ///
    /// ```
    /// use timeseries_core::{Context, jiff::Timestamp};
    /// use timeseries_stat::prophet::{Frame, Prophet};
    ///
    /// let at = |seconds: &[i64]| Frame::new(seconds.iter().map(|&s| Timestamp::constant(s, 0)));
    /// let times = at(&[0, 7, 19, 20, 45]);
    /// let values = [1.0, 8.0, 20.0, 21.0, 46.0];
    /// let model = Prophet::new().fit_at(&times, &values, &Context::new(1))?;
    /// assert!((model.components(&at(&[100]))?.total[0] - 101.0).abs() < 1e-3);
    /// # Ok::<(), timeseries_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::LengthMismatch`](timeseries_core::Error::LengthMismatch) unless there is one value
    /// for each time, and otherwise those of [`Forecaster::fit`].
    pub fn fit_at(&self, frame: &Frame, values: &[f64], context: &Context) -> Result<ProphetModel> {
        self.check()?;
        ProphetModel::estimate(self, frame, values, None, context)
    }

    fn fit_from(
        &self,
        previous: Option<&ProphetModel>,
        series: &Series,
        context: &Context,
    ) -> Result<Box<dyn Fitted>> {
        self.check()?;
        timeseries_core::model::fit(series, context, |series| {
            ProphetModel::estimate(self, &Frame::of(series), series.values(), previous, context)
        })
    }
}

impl Forecaster for Prophet {
    fn fit(&self, series: &Series, context: &Context) -> Result<Box<dyn Fitted>> {
        self.fit_from(None, series, context)
    }

    fn refit(
        &self,
        previous: &dyn Fitted,
        series: &Series,
        context: &Context,
    ) -> Result<Box<dyn Fitted>> {
        self.fit_from(previous.find(), series, context)
    }
}

impl TypedForecaster for Prophet {
    type Model = ProphetModel;
}
