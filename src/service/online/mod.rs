//! A model inside a long-running service.

mod records;
mod watch;

use std::path::Path;

use jiff::Timestamp;
use watch::Watch;

use crate::limits::{MAX_MAGNITUDE, MAX_POINTS, at_most};
use crate::persist::{Registry, Saved};
use crate::{
    Context, Error, Fitted, Forecast, Forecaster, Request, Result, Series, Summary, Timeline,
};

/// The latest steps stay open to late points, and reach the model only for each forecast.
const OPEN_STEPS: usize = 3;
/// Drift causes no refit this soon after another, and is watched at least this far ahead.
const SHORTEST_INTERVAL: usize = 16;

/// Takes in timestamped points as they come, and keeps a model current.
///
/// Points may be missing, repeated or late. The intervals widen or narrow by how often they have
/// been missed. The model is refitted on a schedule, and when values drift away from its forecasts;
/// that [`push`](Self::push) takes as long as a fit. Only the target is followed, not any channels.
///
/// | Setting | Default |
/// |---|---|
/// | [`refit_every`](Self::refit_every) | a main season or a horizon, whichever is longer, and at least 16 steps |
/// | [`keep`](Self::keep) | 28 main seasons or 4 horizons, and at least 672 steps |
///
/// ```
/// use timeseries_forecast::{Context, Online, Series, Step, Timeline};
/// use timeseries_forecast::stat::Naive;
///
/// let hours = Timeline::new("2026-01-05T00:00:00Z".parse()?, Step::hours(1));
/// let mut online = Online::new(Naive, &Series::from([40.0, 42.0, 41.0]).on(hours), Context::new(2))?;
/// online.push("2026-01-05T04:00:02Z".parse()?, 45.0)?;
/// online.push("2026-01-05T03:00:00Z".parse()?, 43.0)?; // late
/// assert_eq!(online.forecast(&2.into())?.point(), [45.0, 45.0]);
///
/// let saved = online.to_saved()?;
/// let registry = timeseries_forecast::registry();
/// let restarted = Online::restore(Naive, &saved, &registry, Context::new(2))?;
/// assert_eq!(restarted.history().values(), [40.0, 42.0, 41.0, 43.0, 45.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Online<F> {
    forecaster: F,
    context: Context,
    fitted: Box<dyn Fitted>,
    state: State,
}

#[derive(Clone, Debug)]
struct State {
    /// The history: a series without values, and the values.
    blank: Series,
    values: Vec<f64>,
    /// How many of the last values the model has not taken in.
    open: usize,
    /// A point far ahead, until the next one shows whether time really jumped.
    doubted: Option<(Timestamp, f64)>,
    period: usize,
    keep: usize,
    refit_every: usize,
    since_fit: usize,
    refits: u64,
    failure: Option<String>,
    watch: Watch,
}

/// What [`Online::push`] did with a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Intake {
    /// It is the newest, and any steps skipped before it are missing.
    New,
    /// It is the newest, and the model was refitted.
    Refitted,
    /// That step already had this value, or the value is NaN.
    Repeated,
    /// It filled a gap or replaced an earlier value. It counts at once if it is one of the last
    /// three steps, and otherwise from the next fit.
    Late,
    /// It lies before the history that is kept, and was dropped.
    TooOld,
    /// It lies over a season ahead. It is taken in if the next point follows it, as after an
    /// outage, and dropped as a stray time otherwise.
    Doubted,
}

impl<F: Forecaster> Online<F> {
    /// Fits `forecaster` to a history that has times. The context serves every later fit too, so it
    /// should have no time limit.
    ///
    /// # Errors
    /// [`Error::Time`] for a history without times, and those of the fit.
    pub fn new(forecaster: F, history: &Series, context: Context) -> Result<Self> {
        history.timeline().step().ok_or_else(|| {
            Error::Time("following points by time needs a history with times".into())
        })?;
        let (history, horizon) = (history.clone().with_only_channels(|_| false), context.horizon());
        let fitted = forecaster.fit(&history, &context)?;
        let period = history.main_season().or(history.seasons().first().copied()).unwrap_or(24);
        let state = State {
            blank: history.slice(..0).with_values(Vec::new())?,
            values: history.values().to_vec(),
            open: 0,
            doubted: None,
            period,
            keep: (28 * period).max(4 * horizon).clamp(672, MAX_POINTS / 2),
            refit_every: period.max(horizon).max(SHORTEST_INTERVAL),
            since_fit: 0,
            refits: 0,
            failure: None,
            watch: Watch::default(),
        };
        Ok(Self { forecaster, context, fitted, state })
    }

    /// Sets the steps between scheduled fits.
    pub fn refit_every(mut self, steps: usize) -> Self {
        self.state.refit_every = steps.max(1);
        self
    }

    /// Sets how many of the latest steps are kept to refit on.
    pub fn keep(mut self, steps: usize) -> Self {
        self.state.keep = steps.clamp(SHORTEST_INTERVAL, MAX_POINTS / 2);
        self
    }

    /// Takes in one point, at the nearest step. Of several values for one step, the last to arrive
    /// stays. After an error all is as it was. A fit that fails is no error: the old model stays, and
    /// the summary says why.
    ///
    /// # Errors
    /// [`Error::InvalidValue`] for a value that the model cannot take, and [`Error::TooLarge`] after too
    /// long a gap.
    pub fn push(&mut self, time: Timestamp, value: f64) -> Result<Intake> {
        let len = self.state.values.len();
        let place = self
            .state
            .blank
            .timeline()
            .nearest(time)
            .ok_or_else(|| Error::Time(format!("{time} is out of range")))?;
        let Ok(place) = usize::try_from(place) else { return Ok(Intake::TooOld) };
        if value.abs() > MAX_MAGNITUDE {
            return Err(Error::InvalidValue {
                position: place,
                value,
                reason: "values must lie within ±1e100; use NaN for a missing one",
            });
        } else if let Some(&known) = self.state.values.get(place) {
            if value.is_nan() || known == value {
                return Ok(Intake::Repeated);
            }
            self.fitted.clone().observe(&[value].into())?;
            self.state.values[place] = value;
            return Ok(Intake::Late);
        } else if place - len <= self.state.period.max(SHORTEST_INTERVAL) {
            return self.extend(&[(place, value)]);
        }
        let doubted = self.state.doubted.and_then(|(then, earlier)| {
            Some((self.state.blank.timeline().nearest(then)? as usize, earlier))
        });
        match doubted.filter(|&(first, _)| {
            first >= len && first < place && (place - first) / 4 <= first - len
        }) {
            Some(first) => self.extend(&[first, (place, value)]),
            None => {
                self.state.doubted = Some((time, value));
                Ok(Intake::Doubted)
            }
        }
    }

    /// Forecasts the steps after the newest point, with the adapted intervals.
    ///
    /// # Errors
    /// Those of the model's forecast.
    pub fn forecast(&self, request: &Request) -> Result<Forecast> {
        self.state.watch.forecast(&*self.current()?, request)
    }

    /// The times of the coming steps.
    pub fn timeline(&self) -> Timeline {
        self.state.blank.timeline().skip(self.state.values.len())
    }

    /// The points that are kept.
    pub fn history(&self) -> Series {
        let blank = &self.state.blank;
        // It has no channels whose length could differ.
        blank
            .clone()
            .regridded(blank.timeline().clone(), |_| self.state.values.clone())
            .unwrap_or_default()
    }

    /// The model's summary, and what has happened since the first fit.
    pub fn summary(&self) -> Summary {
        let State { refits, watch, failure, .. } = &self.state;
        let summary = self.fitted.summary().with_parameter("refits", *refits as f64);
        let summary = summary
            .with_parameter("lower width ×", watch.widths[0])
            .with_parameter("upper width ×", watch.widths[1]);
        summary.with_notes(failure.iter().map(|error| format!("the last refit failed: {error}")))
    }

    /// Fits anew to the history that is kept, now.
    ///
    /// # Errors
    /// Those of the fit, after which the old model stays.
    pub fn refit(&mut self) -> Result<()> {
        self.state.since_fit = 0;
        self.state.watch.restart();
        let fitted = self
            .forecaster
            .fit(&self.history().slice(..self.state.values.len() - self.state.open), &self.context);
        self.state.failure = fitted.as_ref().err().map(ToString::to_string);
        self.fitted = fitted?;
        self.state.refits = self.state.refits.saturating_add(1);
        Ok(())
    }

    /// The whole state, except the recipe and the context.
    ///
    /// # Errors
    /// [`Error::SavedModel`] if it cannot be encoded.
    pub fn to_saved(&self) -> Result<Saved> {
        Ok(Saved::of(&self.state)?.with_child(self.fitted.to_saved()?))
    }

    /// Writes the state to a file, for [`Saved::read`]. A crash leaves the old file or the new one.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.to_saved()?.write(path)
    }

    /// Goes on exactly where a saved one stopped, given the same recipe and context.
    ///
    /// # Errors
    /// [`Error::SavedModel`] if it is not an `Online`'s state, and those of [`Registry::restore`].
    pub fn restore(
        forecaster: F,
        saved: &Saved,
        registry: &Registry,
        context: Context,
    ) -> Result<Self> {
        let state = saved.record_if(|state: &State| {
            state.open <= state.values.len().min(OPEN_STEPS)
                && state.keep >= OPEN_STEPS
                && state.period <= MAX_POINTS
                && state.blank.channels().count() == 0
        })?;
        Ok(Self { forecaster, context, fitted: registry.restore(saved.only_child()?)?, state })
    }

    /// The model after the open steps too.
    fn current(&self) -> Result<Box<dyn Fitted>> {
        let mut fitted = self.fitted.clone();
        fitted.observe(&self.state.values[self.state.values.len() - self.state.open..].into())?;
        Ok(fitted)
    }

    /// Adds points past the end, in order.
    fn extend(&mut self, points: &[(usize, f64)]) -> Result<Intake> {
        let state = &mut self.state;
        let seen = state.values.len() - state.open;
        let end = points[points.len() - 1].0 + 1;
        at_most("the number of steps skipped", end - seen, MAX_POINTS)?;
        let mut tail = state.values[seen..].to_vec();
        tail.resize(end - seen, f64::NAN);
        points.iter().for_each(|&(place, value)| tail[place - seen] = value);
        let settled = &tail[..tail.len().saturating_sub(OPEN_STEPS)];

        // A forecast costs as much as many points, so one serves many steps.
        let lookahead = self
            .context
            .horizon()
            .min(state.refit_every)
            .max(state.period / 4)
            .max(SHORTEST_INTERVAL);
        // The open steps are tried too, so that a value that the model cannot take is refused now.
        let mut fitted = self.fitted.clone();
        fitted.observe(&settled.into())?;
        fitted.clone().observe(&tail[settled.len()..].into())?;
        state.watch.look_ahead(&*self.fitted, lookahead)?;
        self.fitted = fitted;

        settled.iter().for_each(|&value| state.watch.see(value));
        state.open = tail.len() - settled.len();
        state.doubted = None;
        state.since_fit = state.since_fit.saturating_add(settled.len());
        state.values.splice(seen.., tail.iter().copied());
        let old = state.values.len().saturating_sub(state.keep);
        state.values.drain(..old);
        state.blank = state.blank.clone().on(state.blank.timeline().skip(old));

        let has_drifted = state.watch.has_drifted() && state.since_fit >= SHORTEST_INTERVAL;
        let is_due = has_drifted || state.since_fit >= state.refit_every;
        Ok(if is_due && self.refit().is_ok() { Intake::Refitted } else { Intake::New })
    }
}
