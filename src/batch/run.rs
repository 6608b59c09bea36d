//! Running a job on a stream of series, or on one series alone.

use std::collections::BTreeSet;

use super::assessed::Assessed;
use super::failed::Failed;
use super::fleet::{Attempt, Fleet};
use super::job::Job;
use super::outcome::Outcome;
use super::parts::sums_of;
use super::store::{Store, StoreWriter};
use super::stored::Stored;
use super::totals::{Tally, Totals};
use crate::{Context, Forecaster, Result, Series, Timeline};

type Named = (String, Result<Series>);

/// `given`, and then an empty series for each in `saved` that was not among them.
fn with_absent(
    given: impl Iterator<Item = Named>,
    saved: Option<&Store>,
) -> impl Iterator<Item = Named> {
    let (mut given, mut absent) =
        (given.fuse(), BTreeSet::from_iter(saved.into_iter().flat_map(Store::names)));
    std::iter::from_fn(move || {
        let next = given.next().inspect(|(name, _)| _ = absent.remove(&**name));
        next.or_else(|| {
            absent.pop_first().map(|name| (name.into(), Ok(Series::default().named(name))))
        })
    })
}

impl Job {
    /// Forecasts each named series, as a [`Reader`](crate::io::Reader) gives them, and hands each name and outcome
    /// to `take` in the order given. A series that fails does not stop the others. Those that are too short
    /// come last, or only in the [totals](Totals::ended) if they stopped well before the rest.
    ///
    /// A series that is in `saved` goes on from there: see [`Fleet::resume`]. To forecast one that has no new points,
    /// give an empty series under its name. `save` gets every series of this run and of `saved`; call its
    /// [`finish`](StoreWriter::finish) once your other outputs are safe.
    ///
    /// # Errors
    /// Those of [`check`](Self::check), of `take` and of `save`. [`Error::InSum`](crate::Error::InSum) if a part of a
    /// sum fails, and [`Error::Input`](crate::Error::Input) if all events lie outside the data and the horizon.
    pub fn run(
        &self,
        series: impl IntoIterator<Item = (String, Result<Series>), IntoIter: Send>,
        saved: Option<&Store>,
        mut save: Option<&mut StoreWriter>,
        mut take: impl FnMut(String, Result<Outcome, Failed>) -> Result<()> + Send,
    ) -> Result<Totals> {
        self.check()?;
        let mut exports = series.into_iter();
        let sums = self
            .sum_by
            .as_ref()
            .map(|labels| sums_of(&mut exports, labels, saved, save.as_deref_mut()));
        let sums =
            sums.transpose()?.into_iter().flatten().map(|sum| (sum.name().to_string(), Ok(sum)));
        let series = sums.chain(self.sum_by.is_none().then_some(exports).into_iter().flatten());
        let watched =
            saved.filter(|_| self.alerts.is_some() && self.now.is_some() && self.sum_by.is_none());
        let series = with_absent(series, watched)
            .map(|(name, series)| (name, series.map(|series| self.with_seasons(series))));

        let (forecaster, saves) = (self.forecaster(), save.is_some());
        let fleet =
            saved.into_iter().fold(self.fleet(&forecaster, self.context.clone()), Fleet::resume);
        let mut tally = Tally::new(self.holidays.as_deref().unwrap_or_default());
        let work = |attempt: Attempt| {
            let last_seen = attempt.as_ref().err().and_then(|failure| failure.last_seen);
            (self.work(attempt, saved.is_some(), saves), last_seen)
        };
        // Only the whole fleet shows whether a series that is too short has ended, and so is no failure.
        let mut short = Vec::new();
        fleet.attempt_each(series, work, |name, ((outcome, stored), last_seen)| {
            save.as_mut().zip(stored).map_or(Ok(()), |(save, stored)| save.add(&name, stored))?;
            if let (Err(error), Some(time)) = (&outcome, last_seen) {
                short.push((name, error.clone(), time));
                return Ok(());
            }
            tally.see(&name, outcome.as_ref());
            take(name, outcome)
        })?;
        for (name, error, time) in short {
            if !tally.has_ended(&name, time) {
                tally.see(&name, Err(&error));
                take(name, Err(error))?;
            }
        }
        save.zip(saved).map_or(Ok(()), |(save, saved)| save.add_the_rest(saved))?;
        tally.into_totals(saved.is_none())
    }

    /// The outcome for one series, which no other has a part in, and what to save of it if `saves`.
    #[cfg(feature = "record-batches")]
    pub(crate) fn run_alone(
        &self,
        series: Series,
        stored: Option<(Stored, &crate::persist::Registry)>,
        resumes: bool,
        saves: bool,
    ) -> (Result<Outcome, Failed>, Option<Stored>) {
        let forecaster = self.forecaster();
        let fleet = self.fleet(&forecaster, self.context.unwatched());
        self.work(fleet.attempt_alone(self.with_seasons(series), stored), resumes, saves)
    }

    fn with_seasons(&self, series: Series) -> Series {
        self.seasons.iter().cloned().fold(series, Series::with_seasons)
    }

    fn fleet<'a>(&'a self, forecaster: &'a dyn Forecaster, context: Context) -> Fleet<'a> {
        let review = self.review.clone().unwrap_or_default();
        let horizon = move |series: &Series, next: &Timeline| match self.horizon {
            Some(horizon) => horizon.steps_on(next),
            None => review.usual_horizon(series, next),
        };
        let fleet = Fleet::new(forecaster, context).horizon(horizon);
        let fleet = self.model_name().into_iter().fold(fleet, Fleet::model_name);
        self.holidays.as_deref().into_iter().fold(fleet, Fleet::holidays)
    }

    /// A series whose questions fail is saved all the same, so that its export is not lost.
    fn work(
        &self,
        attempt: Attempt,
        resumes: bool,
        saves: bool,
    ) -> (Result<Outcome, Failed>, Option<Stored>) {
        let prepared = attempt
            .as_ref()
            .map_or_else(|failure| failure.prepared.as_deref(), |member| Some(&member.prepared));
        let assessed = prepared.and_then(|prepared| Assessed::of(self, prepared)).map(Box::new);
        let (outcome, stored) = match attempt {
            Ok(member) => match saves.then(|| member.to_stored()).transpose() {
                Ok(stored) => (Outcome::of(self, member, resumes), stored),
                Err(error) => (Err(error), None),
            },
            Err(failure) => {
                (Err(failure.error), failure.stored.filter(|_| saves).map(|stored| *stored))
            }
        };
        match outcome {
            Ok(outcome) => (Ok(outcome.with_alerts(assessed)), stored),
            Err(error) => (Err(Failed { error, assessed }), stored),
        }
    }
}
