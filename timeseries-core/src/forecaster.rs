//! The two traits: a recipe, and what fitting it gives.

use std::any::Any;
use std::fmt::Debug;
use std::path::Path;
use std::sync::Arc;

use dyn_clone::DynClone;
use rayon::prelude::*;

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
        let count = context.counter(Unit::Series, fleet.len());
        let fit = |series| {
            let fitted = self.fit(series, context);
            count();
            fitted
        };
        fleet.par_iter().map(fit).collect()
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
        }
    )*};
}

forward_forecaster!(&F, Box<F>, Arc<F>);

/// A model that stands at the end of one series. `Box<dyn Fitted>` can be cloned.
pub trait Fitted: Any + Debug + DynClone + Send + Sync {
    /// Forecasts the steps after the last one seen.
    fn forecast(&self, request: &Request) -> Result<Forecast>;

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
        let whole: &dyn Any = self;
        [whole].into_iter().chain(self.parts()).find_map(<dyn Any>::downcast_ref)
    }

    /// Writes the model to a file. A crash leaves the old file or the new one, never a part.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.to_saved()?.write(path)
    }
}
