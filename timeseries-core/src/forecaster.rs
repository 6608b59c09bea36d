//! The two traits: a recipe, and what fitting it gives.

use std::any::Any;
use std::fmt::Debug;
use std::path::Path;
use std::sync::Arc;

use dyn_clone::DynClone;
use rayon::prelude::*;

use crate::combine::{Rehearsal, by_backtest};
use crate::persist::Saved;
use crate::{Context, Forecast, Request, Result, Series, Summary, Timeline, Unit};

/// A recipe for a model. It holds settings and no data, so one value serves any number of series,
/// folds and threads.
///
/// The [`model`](crate::model) module shows how to write one.
pub trait Forecaster: Debug + Send + Sync {
    /// Learns from `series`, and returns a model that stands at its end.
    fn fit(&self, series: &Series, context: &Context) -> Result<Box<dyn Fitted>>;

    /// Fits again to a series that has grown or changed a little, starting from an earlier fit of
    /// this recipe where that saves time. By default it is a plain [`fit`](Self::fit).
    fn refit(
        &self,
        _previous: &dyn Fitted,
        series: &Series,
        context: &Context,
    ) -> Result<Box<dyn Fitted>> {
        self.fit(series, context)
    }

    /// One result per series, in order; one that fails does not stop the others.
    ///
    /// By default these are independent fits on the caller's rayon pool. A network trains once on
    /// all of them, so a wrapper must pass this call on.
    fn fit_many(&self, fleet: &[Series], context: &Context) -> Vec<Result<Box<dyn Fitted>>> {
        fit_each(self, fleet, context)
    }

    /// [`fit_many`](Self::fit_many), and also what this recipe would have forecast from each of the
    /// series' [`Origins`](crate::combine::Origins). Ensembles and calibration learn from that.
    ///
    /// By default it fits twice more, to the data before the first origin and before the middle one,
    /// and observes from there. A model that backtests itself anyway can do better.
    fn rehearse(&self, fleet: &[Series], context: &Context) -> Vec<Result<Rehearsal>> {
        by_backtest(self, fleet, context)
    }

    /// Fits and forecasts in one call. A bare horizon serves as the request.
    fn forecast(&self, series: impl Into<Series>, request: impl Into<Request>) -> Result<Forecast>
    where
        Self: Sized,
    {
        let request = request.into();
        request.check()?;
        let context = Context::new(request.horizon()).with_seed(request.seed());
        self.fit(&series.into(), &context)?.forecast(&request)
    }
}

/// The default of [`Forecaster::fit_many`]: each series on its own, on the caller's rayon pool.
pub fn fit_each(
    forecaster: &(impl Forecaster + ?Sized),
    fleet: &[Series],
    context: &Context,
) -> Vec<Result<Box<dyn Fitted>>> {
    let count = context.counter(Unit::Series, fleet.len());
    let fit = |series| {
        let fitted = forecaster.fit(series, context);
        count();
        fitted
    };
    fleet.par_iter().map(fit).collect()
}

macro_rules! forward_forecaster {
    ($($pointer:ty),*) => {$(
        impl<F: Forecaster + ?Sized> Forecaster for $pointer {
            fn fit(&self, series: &Series, context: &Context) -> Result<Box<dyn Fitted>> {
                (**self).fit(series, context)
            }

            fn refit(
                &self,
                previous: &dyn Fitted,
                series: &Series,
                context: &Context,
            ) -> Result<Box<dyn Fitted>> {
                (**self).refit(previous, series, context)
            }

            fn fit_many(&self, fleet: &[Series], context: &Context) -> Vec<Result<Box<dyn Fitted>>> {
                (**self).fit_many(fleet, context)
            }

            fn rehearse(&self, fleet: &[Series], context: &Context) -> Vec<Result<Rehearsal>> {
                (**self).rehearse(fleet, context)
            }
        }
    )*};
}

forward_forecaster!(&F, Box<F>, Arc<F>);

/// A model that stands at the end of one series. `Box<dyn Fitted>` can be cloned.
pub trait Fitted: Any + Debug + DynClone + Send + Sync {
    /// Forecasts the steps after the last one seen.
    fn forecast(&self, request: &Request) -> Result<Forecast>;

    /// One forecast for each of `batch`, whose models are all of this one's type. Call
    /// [`forecast_many`]; this is where a network batches its work, so a wrapper must pass it on.
    fn forecast_alike(&self, batch: &[(&dyn Fitted, &Request)]) -> Vec<Result<Forecast>> {
        batch.iter().map(|(fitted, request)| fitted.forecast(request)).collect()
    }

    /// Moves on over new points. The parameters stay, and the cost does not depend on how long
    /// the history is.
    ///
    /// Steps skipped before `new` count as missing, and values without times are taken to follow
    /// directly. After an error, such as a time already seen, the model is as it was.
    fn observe(&mut self, new: &Series) -> Result<()>;

    /// The same parameters, placed at the end of another series.
    fn apply_to(&self, series: &Series) -> Result<Box<dyn Fitted>>;

    /// The times of the coming steps. It starts right after the last step seen.
    fn timeline(&self) -> Timeline;

    /// What was chosen and why.
    fn summary(&self) -> Summary;

    /// Everything that a [`Registry`](crate::persist::Registry) needs to restore this model.
    fn to_saved(&self) -> Result<Saved>;

    /// The concrete values inside this model, outermost first, for `find` to search.
    /// A wrapper includes the parts of what it wraps.
    fn parts(&self) -> Vec<&dyn Any> {
        Vec::new()
    }
}

dyn_clone::clone_trait_object!(Fitted);

impl dyn Fitted {
    /// The concrete model of type `T`, through any wrappers, for results that only it has.
    pub fn find<T: Any>(&self) -> Option<&T> {
        self.with_parts().into_iter().find_map(<dyn Any>::downcast_ref)
    }

    /// Whether this is the shortcut for a constant history.
    pub(crate) fn is_constant(&self) -> bool {
        self.find::<crate::model::Flat>().is_some()
    }

    /// This model and then its [`parts`](Fitted::parts): the parts of a wrapper around it.
    pub fn with_parts(&self) -> Vec<&dyn Any> {
        [vec![self as &dyn Any], self.parts()].concat()
    }

    /// Writes the model to a file. A crash leaves the old file or the new one, never a part.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.to_saved()?.write(path)
    }
}

/// Models per batch: enough to fill a network's vectors, and few enough to share among threads.
pub(crate) const BATCH: usize = 64;

/// Answers a request with each of many models, in order, on the caller's rayon pool. Neighbours
/// that share a network go through it together, which is several times faster than one by one.
pub fn forecast_many(batch: &[(&dyn Fitted, &Request)]) -> Vec<Result<Forecast>> {
    let kind = |fitted: &dyn Fitted| (fitted as &dyn Any).type_id();
    let runs = batch.chunk_by(|a, b| kind(a.0) == kind(b.0)).flat_map(|run| run.chunks(BATCH));
    Vec::from_iter(runs).into_par_iter().flat_map_iter(|run| run[0].0.forecast_alike(run)).collect()
}

/// [`Fitted::forecast_alike`] for a wrapper `W`: forecasts what each wraps, and finishes that.
pub(crate) fn forecast_wrapped<W: Fitted>(
    batch: &[(&dyn Fitted, &Request)],
    inner: impl Fn(&W) -> &dyn Fitted,
    finish: impl Fn(&W, Forecast) -> Result<Forecast>,
) -> Vec<Result<Forecast>> {
    let wrappers: Vec<Option<&W>> =
        batch.iter().map(|&(fitted, _)| (fitted as &dyn Any).downcast_ref()).collect();
    let inners = batch
        .iter()
        .zip(&wrappers)
        .map(|(&(fitted, request), wrapper)| (wrapper.map_or(fitted, &inner), request));
    let forecasts = forecast_many(&Vec::from_iter(inners)).into_iter().zip(wrappers);
    forecasts
        .map(|(forecast, wrapper)| {
            wrapper.iter().try_fold(forecast?, |forecast, wrapper| finish(wrapper, forecast))
        })
        .collect()
}
