//! Intervals and paths from a forecaster's own past errors.

use std::any::Any;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Origins, Rehearsal};
use crate::limits::{MAX_POINTS, at_most};
use crate::model::{ErrorProfile, Noted, simulated_paths};
use crate::persist::{Registry, Saved};
use crate::{
    Context, Fitted, Forecast, Forecaster, Request, Result, Series, Summary, Timeline, stats,
};

const KIND: &str = "calibrated";

/// Keeps a forecaster's point forecasts, and replaces its quantiles and paths with those of its
/// errors in a backtest: see [`ErrorProfile`]. They widen with the horizon and at unsteady times of
/// day, and are skewed where the errors were.
///
/// The summary's parameter `error / seasonal naive` says how the backtest went. On a history too
/// short for one, the forecaster's own intervals stay.
///
/// ```
/// use timeseries_core::{Forecaster, Request, Series, combine::Calibrated, model::Noise};
///
/// // Load that bursts upwards only.
/// let mut noise = Noise::new(0);
/// let load: Series = (0..500).map(|_| 10.0 + noise.normal().exp()).collect();
/// let request = Request::new(1).with_quantiles([0.05, 0.95]);
/// let forecast = Calibrated::new(timeseries_stat::Mean).forecast(load, request)?;
/// assert!(forecast.quantile(0.05)?[0] > 9.5 && forecast.quantile(0.95)?[0] > 14.0);
/// # Ok::<(), timeseries_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Calibrated<F> {
    forecaster: F,
}

impl<F: Forecaster> Calibrated<F> {
    /// Wraps `forecaster`.
    pub fn new(forecaster: F) -> Self {
        Self { forecaster }
    }
}

fn calibrate(series: &Series, rehearsal: Rehearsal, context: &Context) -> Box<dyn Fitted> {
    let (origins, values) = (Origins::of(series, context.horizon()), series.values());
    let errors = rehearsal.errors(&origins, values);
    let known =
        errors.rows().into_iter().filter(|row| row.iter().any(|error| !error.is_nan())).count();
    let profile = ErrorProfile::rehearsed(rehearsal.forecasts.view(), &origins, series).ok();
    let inner = rehearsal.fitted;
    let Some(profile) = profile.filter(|_| !inner.is_constant()) else {
        let note = "the history is too short for a backtest, so the intervals are the model's own";
        return if inner.is_constant() { inner } else { Box::new(Noted::new(inner, [note])) };
    };
    let season = series.main_season().unwrap_or(1);
    let (mut ours, mut naive) = (0.0, 0.0);
    for ((row, step), error) in errors.indexed_iter().filter(|(_, error)| !error.is_nan()) {
        let origin = origins.steps[row];
        let theirs = (origin + step % season)
            .checked_sub(season)
            .map(|at| values[origin + step] - values[at]);
        if let Some(theirs) = theirs.filter(|own| !own.is_nan()) {
            (ours, naive) = (ours + error.abs(), naive + theirs.abs());
        }
    }
    let state = State {
        profile,
        scale: 1.0,
        roughness: stats::mean_change(values, 1),
        unseen: series.len() - series.present_range().end,
        backtest: (known, origins.horizon, season, if ours == naive { 1.0 } else { ours / naive }),
    };
    Box::new(FittedCalibrated { inner, state })
}

impl<F: Forecaster> Forecaster for Calibrated<F> {
    fn fit(&self, series: &Series, context: &Context) -> Result<Box<dyn Fitted>> {
        self.fit_many(std::slice::from_ref(series), context).swap_remove(0)
    }

    fn fit_many(&self, fleet: &[Series], context: &Context) -> Vec<Result<Box<dyn Fitted>>> {
        let rehearsals = self.forecaster.rehearse(fleet, context);
        (fleet, rehearsals)
            .into_par_iter()
            .map(|(series, own)| Ok(calibrate(series, own?, context)))
            .collect()
    }
}

#[derive(Clone, Debug)]
struct FittedCalibrated {
    inner: Box<dyn Fitted>,
    state: State,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct State {
    /// Stands after the last value, and `unseen` missing steps follow that.
    profile: ErrorProfile,
    unseen: usize,
    /// On another series, errors are larger by as much as its steps are.
    scale: f64,
    roughness: f64,
    /// The forecasts, their horizon, the season, and the error over seasonal naive's.
    backtest: (usize, usize, usize, f64),
}

impl Fitted for FittedCalibrated {
    fn forecast(&self, request: &Request) -> Result<Forecast> {
        request.check()?;
        let State { profile, unseen, scale, .. } = &self.state;
        let mut forecast = self.inner.forecast(&request.point_only())?;
        let point = forecast.point().to_vec();
        let around = |step: usize| profile.around(unseen + step, point[step], *scale);
        for &level in request.levels() {
            let score = stats::normal_quantile(level);
            forecast = forecast
                .with_quantile(level, (0..point.len()).map(|step| around(step)(score)).collect())?;
        }
        if request.paths() == 0 {
            return Ok(forecast);
        }
        let mut draw_scores = profile.scores();
        let simulate = |step: usize, noise: &mut _, values: &mut [f64]| {
            let value = around(step);
            draw_scores(noise, values);
            values.iter_mut().for_each(|score| *score = value(*score));
        };
        forecast.with_paths(simulated_paths(simulate, point.len(), request))
    }

    fn observe(&mut self, new: &Series) -> Result<()> {
        let new = new.continuing(self.timeline())?;
        let (steps, present) = (self.state.unseen + new.len(), new.present_range().end);
        at_most("the number of steps since the last value", steps, MAX_POINTS)?;
        self.inner.observe(&new)?;
        let taken = if present > 0 { self.state.unseen + present } else { 0 };
        if present > 0 {
            self.state
                .profile
                .advance(&[&vec![f64::NAN; self.state.unseen], &new.values()[..present]].concat());
        }
        self.state.unseen = steps - taken;
        Ok(())
    }

    fn apply_to(&self, series: &Series) -> Result<Box<dyn Fitted>> {
        let (inner, mut state, end) =
            (self.inner.apply_to(series)?, self.state.clone(), series.present_range().end);
        let scale = stats::mean_change(series.values(), 1) / state.roughness;
        // Off the grid that it was fitted on, the time of day is taken to be the same.
        let later = self
            .timeline()
            .steps_until(&series.timeline().skip(end))
            .map(|steps| steps + state.unseen as i64);
        state.profile = state
            .profile
            .moved(later.unwrap_or(0).rem_euclid(state.backtest.2.max(1) as i64) as usize);
        (state.scale, state.unseen) =
            (if scale.is_finite() { scale } else { 1.0 }, series.len() - end);
        Ok(Box::new(Self { inner, state }))
    }

    fn timeline(&self) -> Timeline {
        self.inner.timeline()
    }

    fn summary(&self) -> Summary {
        let (count, horizon, season, ratio) = self.state.backtest;
        let rival =
            if season > 1 { "repeating the last season" } else { "repeating the last value" };
        let verdict = match 100.0 * (ratio - 1.0) {
            more if more.abs() < 0.5 => format!("as much error as {rival}"),
            f64::INFINITY => format!("some error, where {rival} had none"),
            more => format!(
                "{:.0}% {} error than {rival}",
                more.abs(),
                if more < 0.0 { "less" } else { "more" }
            ),
        };
        let note = format!(
            "in a backtest of {count} forecasts of {horizon} steps it had {verdict}; those errors give the intervals"
        );
        self.inner.summary().with_parameter("error / seasonal naive", ratio).with_notes([note])
    }

    fn to_saved(&self) -> Result<Saved> {
        Ok(Saved::new(KIND, &self.state)?.with_child(self.inner.to_saved()?))
    }

    fn parts(&self) -> Vec<&dyn Any> {
        self.inner.with_parts()
    }
}

pub(super) fn register(registry: Registry) -> Registry {
    registry.with_fitted(KIND, |saved, registry| {
        let state = saved.state_if(|own: &State| {
            own.profile.is_consistent() && own.unseen <= MAX_POINTS && own.backtest.2 <= MAX_POINTS
        })?;
        Ok(Box::new(FittedCalibrated { inner: registry.restore(saved.only_child()?)?, state }))
    })
}
