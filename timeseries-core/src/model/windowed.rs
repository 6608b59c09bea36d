//! A model that is nothing but its latest values, and so cannot go stale.

use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use ndarray::Array2;

use super::History;
use super::history::blind_spots;
use super::records::WindowedRecord;
use crate::limits::{MAX_POINTS, at_most};
use crate::persist::{Registry, Saved};
use crate::{Context, Fitted, Forecast, Request, Result, Series, Summary, Timeline, stats};

/// The window holds three of the longest season and three horizons, within these numbers of steps.
const SHORTEST_WINDOW: usize = 2500;
const LONGEST_WINDOW: usize = 500_000;

/// What is learnt from a window, quickly enough to do it again after each new point.
#[doc(hidden)]
pub trait Method: std::fmt::Debug + Send + Sync + Sized + 'static {
    /// Its name in saved files. It must never change.
    const KIND: &'static str;
    /// The version of its record.
    const VERSION: u32;

    /// `window` starts and ends with a value, and is not constant.
    ///
    /// # Errors
    /// Whatever keeps it from forecasting.
    fn learn(window: &Series, horizon: usize) -> Result<Self>;

    /// The steps of `timeline`, which starts `skipped` steps after the window.
    ///
    /// # Errors
    /// [`Error::Numerical`](crate::Error::Numerical) if it is not finite.
    fn forecast(&self, skipped: usize, timeline: Timeline, request: &Request) -> Result<Forecast>;

    /// What drives its forecast of so many steps.
    fn summary(&self, horizon: usize) -> Summary;
}

/// After [`observe`](Fitted::observe), it forecasts as a new fit to all that it has seen would.
#[derive(Debug)]
#[doc(hidden)]
pub struct Windowed<M> {
    window: Window,
    /// `None` for a constant window.
    learnt: OnceLock<Result<Option<Arc<M>>>>,
}

#[derive(Clone, Debug)]
pub(super) struct Window {
    /// Starts and ends with a value.
    pub series: Series,
    /// Missing steps since then.
    pub unseen: usize,
    pub missing: usize,
    pub horizon: usize,
}

impl Window {
    /// The latest part of `series`, which has a value.
    fn of(series: &Series, missing: usize, horizon: usize) -> Self {
        let end = series.present_range().end;
        let longest = series.seasons().into_iter().fold(horizon, usize::max);
        let len = longest.saturating_mul(3).clamp(SHORTEST_WINDOW, LONGEST_WINDOW);
        let latest = series.slice(end.saturating_sub(len)..end);
        let latest = latest.slice(latest.present_range()).with_only_channels(|_| false);
        // A copy, as a slice would keep the whole history in memory.
        let copy = latest.map_columns(|_, values| values.to_vec());
        Self { series: copy, unseen: series.len() - end, missing, horizon }
    }

    fn is_consistent(&self) -> bool {
        let Self { series, unseen, .. } = self;
        (1..=LONGEST_WINDOW).contains(&series.len())
            && series.present_range() == (0..series.len())
            && series.channels().count() == 0
            && series.check().is_ok()
            && *unseen <= MAX_POINTS
            && series.timeline().check(series.len() + unseen).is_ok()
    }
}

impl<M: Method> Windowed<M> {
    /// Checks `series`, and learns from its latest part.
    ///
    /// # Errors
    /// Those of [`History::new`], of [`Context::check`] and of the method.
    pub fn fit(series: &Series, context: &Context) -> Result<Box<dyn Fitted>> {
        context.check()?;
        History::new(series)?;
        let fitted = Self::new(Window::of(series, series.missing(), context.horizon()));
        fitted.learnt()?;
        Ok(Box::new(fitted))
    }

    /// Adds its kind to a registry.
    #[must_use]
    pub fn register(registry: Registry) -> Registry {
        registry.with_fitted(M::KIND, |saved, _| {
            let record = saved.record_if(|record: &WindowedRecord<M>| record.0.is_consistent())?;
            Ok(Box::new(Self::new(record.0)))
        })
    }

    fn new(window: Window) -> Self {
        Self { window, learnt: OnceLock::new() }
    }

    fn learnt(&self) -> Result<Option<Arc<M>>> {
        let Window { series, horizon, .. } = &self.window;
        let learn = || {
            let (low, high) = stats::extent(series.values());
            (low < high).then(|| M::learn(series, *horizon).map(Arc::new)).transpose()
        };
        self.learnt.get_or_init(learn).clone()
    }

    fn constant(&self, request: &Request) -> Result<Forecast> {
        let (level, horizon) = (self.window.series.values()[0], request.horizon());
        let mut forecast = Forecast::new(self.timeline(), vec![level; horizon])?;
        for &quantile in request.levels() {
            forecast = forecast.with_quantile(quantile, vec![level; horizon])?;
        }
        forecast.with_paths(Array2::from_elem((request.paths(), horizon), level))
    }
}

impl<M> Clone for Windowed<M> {
    fn clone(&self) -> Self {
        Self { window: self.window.clone(), learnt: self.learnt.clone() }
    }
}

impl<M: Method> Fitted for Windowed<M> {
    fn forecast(&self, request: &Request) -> Result<Forecast> {
        request.check()?;
        // The steps that bridge a gap count toward the limits.
        let _ = request.starting_earlier(self.window.unseen)?;
        match self.learnt()? {
            Some(method) => method.forecast(self.window.unseen, self.timeline(), request),
            None => self.constant(request),
        }
    }

    fn observe(&mut self, new: &Series) -> Result<()> {
        let new = new.continuing(self.timeline())?;
        let Window { series, unseen, missing, horizon } = &self.window;
        let (steps, missing) = (unseen + new.len(), missing.saturating_add(new.missing()));
        at_most("the number of steps since the last value", steps, MAX_POINTS)?;
        if new.present_range().is_empty() {
            self.window.unseen = steps;
            self.window.missing = missing;
        } else {
            let all = series
                .followed_by(&new.after_gap(*unseen, series.timeline().skip(series.len())))?;
            *self = Self::new(Window::of(&all, missing, *horizon));
        }
        Ok(())
    }

    fn apply_to(&self, series: &Series) -> Result<Box<dyn Fitted>> {
        Self::fit(series, &Context::new(self.window.horizon))
    }

    fn timeline(&self) -> Timeline {
        self.window.series.timeline().skip(self.window.series.len() + self.window.unseen)
    }

    fn summary(&self) -> Summary {
        let Window { series, missing, horizon, .. } = &self.window;
        let summary = match self.learnt() {
            Ok(Some(method)) => method.summary(*horizon),
            Ok(None) => Summary { is_fallback: true, ..Summary::new("constant") }
                .with_parameter("level", series.values()[0])
                .with_notes(["the history is constant, so the forecast is too"]),
            Err(error) => Summary::new(M::KIND).with_notes([error.to_string()]),
        };
        Summary { missing: *missing, ..summary }
            .with_notes(series.notes())
            .with_notes(blind_spots(series))
    }

    fn to_saved(&self) -> Result<Saved> {
        Saved::of(&WindowedRecord::<M>(self.window.clone(), PhantomData))
    }
}
