//! A [`Model`] with its place in time, which makes it a [`Fitted`].

use std::any::Any;

use super::{Future, History, Model, simulate_paths, simulated_quantiles};
use crate::limits::{MAX_POINTS, at_most};
use crate::paths::{Sink, collected};
use crate::persist::{Registry, Saved};
use crate::{Fitted, Forecast, Request, Result, Series, Summary, Timeline};

#[derive(Clone, Debug)]
pub(super) struct Placed<M> {
    pub model: M,
    /// Starts at the step after the last value that the model took in.
    pub next: Timeline,
    /// Missing steps since then. Forecasting across them widens the intervals as it should.
    pub unseen: usize,
    pub missing: usize,
    pub notes: Vec<String>,
    pub fingerprint: u64,
}

impl<M: Model> Placed<M> {
    fn future(&self, request: &Request) -> Result<Future> {
        request.check()?;
        Ok(Future { timeline: self.next.clone(), request: request.starting_earlier(self.unseen)? })
    }

    /// The whole forecast, given the model's point forecast of `future`.
    fn complete(
        &self,
        request: &Request,
        future: &Future,
        point: Vec<f64>,
        sink: &mut Sink<'_>,
    ) -> Result<Forecast> {
        let wanted = |values: &[f64]| values.get(self.unseen..).unwrap_or_default().to_vec();
        let mut forecast = Forecast::new(self.timeline(), wanted(&point))?;

        let simulator = |paths: usize| self.model.simulator(future, &point, paths);
        if !request.levels().is_empty() {
            let quantiles = match self.model.quantiles(&point, request.levels()) {
                Some(quantiles) => quantiles,
                None => {
                    let paths = self.model.paths_for_quantiles();
                    simulated_quantiles(simulator(paths), point.len(), paths, request)
                }
            };
            for (&level, values) in request.levels().iter().zip(quantiles) {
                forecast = forecast.with_quantile(level, wanted(&values))?;
            }
        }
        if request.paths() > 0 {
            simulate_paths(
                simulator(request.paths()),
                point.len(),
                self.fingerprint,
                request,
                sink,
            );
        }
        for (channel, other) in self.model.other_targets(future, request.other_targets_levels())? {
            let steps = Vec::from_iter(self.unseen..future.horizon());
            forecast = forecast.with_target(channel, other.pick(self.timeline(), &steps)?)?;
        }
        Ok(forecast)
    }
}

impl<M: Model> Fitted for Placed<M> {
    fn forecast(&self, request: &Request) -> Result<Forecast> {
        collected(request, |sink| self.stream(request, sink))
    }

    fn stream(&self, request: &Request, sink: &mut Sink<'_>) -> Result<Forecast> {
        let future = self.future(request)?;
        self.complete(request, &future, self.model.predict(&future)?, sink)
    }

    fn forecast_alike(&self, batch: &[(&dyn Fitted, &Request)]) -> Vec<Result<Forecast>> {
        let prepared = batch.iter().map(|&(fitted, request)| {
            let placed: &Self = (fitted as &dyn Any).downcast_ref()?;
            Some((placed, request, placed.future(request).ok()?))
        });
        let Some(prepared) = prepared.collect::<Option<Vec<_>>>() else {
            // One by one, each gets its own error.
            return batch.iter().map(|(fitted, request)| fitted.forecast(request)).collect();
        };
        let points = M::predict_many(&Vec::from_iter(
            prepared.iter().map(|(placed, _, future)| (&placed.model, future)),
        ));
        prepared
            .iter()
            .zip(points)
            .map(|((placed, request, future), point)| {
                collected(request, |sink| placed.complete(request, future, point?, sink))
            })
            .collect()
    }

    fn observe(&mut self, new: &Series) -> Result<()> {
        let new = new.continuing(self.timeline())?;
        let steps = self.unseen + new.len();
        at_most("the number of steps since the last value", steps, MAX_POINTS)?;

        let mut taken = 0;
        if let present @ 1.. = new.present_range().end {
            self.model.advance(&new.slice(..present).after_gap(self.unseen, self.next.clone()))?;
            taken = self.unseen + present;
        }
        self.next = self.next.skip(taken);
        self.unseen = steps - taken;
        self.missing = self.missing.saturating_add(new.missing());
        Ok(())
    }

    fn apply_to(&self, series: &Series) -> Result<Box<dyn Fitted>> {
        let history = History::new(series)?;
        match history.as_constant() {
            Some(fitted) => Ok(fitted),
            None => Ok(history.place(self.model.restart(history.series())?)),
        }
    }

    fn timeline(&self) -> Timeline {
        self.next.skip(self.unseen)
    }

    fn summary(&self) -> Summary {
        Summary { missing: self.missing, ..self.model.summary().with_notes(&self.notes) }
    }

    fn to_saved(&self) -> Result<Saved> {
        Saved::of(self)
    }

    fn parts(&self) -> Vec<&dyn Any> {
        vec![&self.model]
    }
}

pub(crate) fn restore<M: Model>(saved: &Saved, _: &Registry) -> Result<Box<dyn Fitted>> {
    let placed: Placed<M> = saved.record()?;
    let in_time = placed.unseen <= MAX_POINTS && placed.next.check(placed.unseen).is_ok();
    if in_time && placed.model.is_consistent() {
        Ok(Box::new(placed))
    } else {
        Err(saved.inconsistent())
    }
}
