//! Transforms and a model as one forecaster.

use std::any::Any;
use std::sync::Arc;

use rayon::prelude::*;

use super::{FittedTransform, Transform};
use crate::forecaster::forecast_wrapped;
use crate::persist::{Registry, Saved};
use crate::{
    Context, Error, Fitted, Forecast, Forecaster, Request, Result, Series, Summary, Timeline,
};

const KIND: &str = "pipeline";

/// Transforms a series, fits a model to the result, and undoes the transforms on its forecasts.
///
/// The transforms are learnt inside `fit`, so in a backtest they never see past the cutoff.
///
/// ```
/// use timeseries_core::Forecaster;
/// use timeseries_core::preprocess::{Pipeline, Scaler};
/// use timeseries_stat::Drift;
///
/// let pipeline = Pipeline::new(Drift).step(Scaler::min_max());
/// assert_eq!(pipeline.forecast([100.0, 200.0, 300.0], 2)?.point(), [400.0, 500.0]);
/// # Ok::<(), timeseries_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pipeline<F> {
    steps: Vec<Arc<dyn Transform>>,
    forecaster: F,
}

impl<F: Forecaster> Pipeline<F> {
    /// A pipeline that ends in `forecaster`.
    pub fn new(forecaster: F) -> Self {
        Self { steps: Vec::new(), forecaster }
    }

    /// Adds a step after those already there.
    pub fn step(mut self, transform: impl Transform + 'static) -> Self {
        self.steps.push(Arc::new(transform));
        self
    }

    fn prepare(&self, series: &Series, context: &Context) -> Result<(Series, Steps)> {
        let (mut series, mut steps) = (series.clone(), Steps::new());
        for transform in &self.steps {
            context.check()?;
            let mut step = transform.fit(&series)?;
            series = step.apply(&series)?;
            steps.push(step);
        }
        Ok((series, steps))
    }
}

type Steps = Vec<Box<dyn FittedTransform>>;

impl<F: Forecaster> Forecaster for Pipeline<F> {
    fn fit(&self, series: &Series, context: &Context) -> Result<Box<dyn Fitted>> {
        let (series, steps) = self.prepare(series, context)?;
        Ok(Box::new(FittedPipeline { steps, inner: self.forecaster.fit(&series, context)? }))
    }

    fn refit(
        &self,
        previous: &dyn Fitted,
        series: &Series,
        context: &Context,
    ) -> Result<Box<dyn Fitted>> {
        let (series, steps) = self.prepare(series, context)?;
        Ok(Box::new(FittedPipeline {
            steps,
            inner: self.forecaster.refit(previous, &series, context)?,
        }))
    }

    fn fit_many(&self, fleet: &[Series], context: &Context) -> Vec<Result<Box<dyn Fitted>>> {
        let mut members: Vec<_> = fleet.iter().map(|s| Ok((s.clone(), Steps::new()))).collect();
        for transform in &self.steps {
            let learnt: Vec<_> =
                with_survivors(members, |fleet| transform.fit_many(fleet)).collect();
            let apply = |member: Result<(Series, Steps, Box<dyn FittedTransform>)>| {
                let (series, mut steps, mut step) = member?;
                context.check()?;
                let series = step.apply(&series)?;
                steps.push(step);
                Ok((series, steps))
            };
            members = learnt.into_par_iter().map(apply).collect();
        }
        with_survivors(members, |fleet| self.forecaster.fit_many(fleet, context))
            .map(|member| {
                member.map(|(_, steps, inner)| Box::new(FittedPipeline { steps, inner }) as _)
            })
            .collect()
    }
}

/// Fits the members that have not failed yet together, and hands each its result.
fn with_survivors<T>(
    members: Vec<Result<(Series, Steps)>>,
    fit_many: impl FnOnce(&[Series]) -> Vec<Result<T>>,
) -> impl Iterator<Item = Result<(Series, Steps, T)>> {
    let fleet: Vec<Series> = members.iter().flatten().map(|(series, _)| series.clone()).collect();
    let mut results = fit_many(&fleet).into_iter();
    let (expected, given) = (fleet.len(), results.len());
    members.into_iter().map(move |member| {
        let (series, steps) = member?;
        let short = || Error::LengthMismatch { what: "`fit_many`".into(), expected, given };
        Ok((series, steps, results.next().ok_or_else(short)??))
    })
}

#[derive(Clone, Debug)]
struct FittedPipeline {
    steps: Steps,
    inner: Box<dyn Fitted>,
}

impl FittedPipeline {
    fn undo(&self, forecast: Forecast) -> Result<Forecast> {
        self.steps.iter().try_rfold(forecast, |forecast, step| step.undo(forecast))
    }
}

impl Fitted for FittedPipeline {
    fn forecast(&self, request: &Request) -> Result<Forecast> {
        self.undo(self.inner.forecast(request)?)
    }

    fn forecast_alike(&self, batch: &[(&dyn Fitted, &Request)]) -> Vec<Result<Forecast>> {
        forecast_wrapped(batch, |wrapper: &Self| &*wrapper.inner, Self::undo)
    }

    fn observe(&mut self, new: &Series) -> Result<()> {
        // The steps move on as copies, which are kept only if the model takes the points too.
        let (new, mut steps) = (new.continuing(self.timeline())?, self.steps.clone());
        self.inner.observe(&steps.iter_mut().try_fold(new, |new, step| step.advance(&new))?)?;
        self.steps = steps;
        Ok(())
    }

    fn apply_to(&self, series: &Series) -> Result<Box<dyn Fitted>> {
        series.check()?;
        let mut steps = self.steps.clone();
        let series =
            steps.iter_mut().try_fold(series.clone(), |series, step| step.apply(&series))?;
        Ok(Box::new(Self { steps, inner: self.inner.apply_to(&series)? }))
    }

    fn timeline(&self) -> Timeline {
        self.inner.timeline()
    }

    fn summary(&self) -> Summary {
        self.steps.iter().rfold(self.inner.summary(), |summary, step| step.describe(summary))
    }

    fn to_saved(&self) -> Result<Saved> {
        let saved = Saved::new(KIND, &())?.with_child(self.inner.to_saved()?);
        self.steps.iter().try_fold(saved, |saved, step| Ok(saved.with_child(step.to_saved()?)))
    }

    fn parts(&self) -> Vec<&dyn Any> {
        [vec![&*self.inner as &dyn Any], self.inner.parts()].concat()
    }
}

pub(super) fn register(registry: Registry) -> Registry {
    registry.with_fitted(KIND, |saved, registry| {
        let (inner, steps) = saved.children().split_first().ok_or_else(|| saved.inconsistent())?;
        let steps = steps.iter().map(|step| registry.restore_transform(step));
        let steps = steps.collect::<Result<_>>()?;
        Ok(Box::new(FittedPipeline { steps, inner: registry.restore(inner)? }))
    })
}
