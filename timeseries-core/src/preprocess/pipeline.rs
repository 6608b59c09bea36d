//! Transforms and a model as one forecaster.

use std::sync::Arc;

use rayon::prelude::*;

use super::steps::{self, FittedPipeline, Steps};
use super::{FittedTransform, Transform};
use crate::persist::Registry;
use crate::{Context, Error, Fitted, Forecaster, Request, Result, Series};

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

/// The context of the model behind the steps, whose horizon covers that of each series.
fn behind<'a>(fleet: impl IntoIterator<Item = &'a Steps>, context: &Context) -> Context {
    let horizon = |steps: &Steps| {
        steps
            .iter()
            .fold(Request::new(context.horizon()), |own, step| step.inner_request(&own))
            .horizon()
    };
    context.clone().with_horizon(fleet.into_iter().map(horizon).max().unwrap_or(context.horizon()))
}

impl<F: Forecaster> Forecaster for Pipeline<F> {
    fn fit(&self, series: &Series, context: &Context) -> Result<Box<dyn Fitted>> {
        let (prepared, steps) = self.prepare(series, context)?;
        let inner = self.forecaster.fit(&prepared, &behind([&steps], context))?;
        Ok(FittedPipeline::at_end_of(series, steps, inner))
    }

    fn refit(
        &self,
        previous: &dyn Fitted,
        series: &Series,
        context: &Context,
    ) -> Result<Box<dyn Fitted>> {
        let (prepared, steps) = self.prepare(series, context)?;
        let inner = self.forecaster.refit(previous, &prepared, &behind([&steps], context))?;
        Ok(FittedPipeline::at_end_of(series, steps, inner))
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
        let context = behind(members.iter().flatten().map(|(_, steps)| steps), context);
        let fits = with_survivors(members, |fleet| self.forecaster.fit_many(fleet, &context));
        fits.zip(fleet)
            .map(|(member, series)| {
                member.map(|(_, steps, inner)| FittedPipeline::at_end_of(series, steps, inner))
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

pub(super) fn register(registry: Registry) -> Registry {
    registry.with_fitted(steps::KIND, steps::restore)
}
