//! Many series: keyed series in, keyed results out, in memory that does not grow with their number.

mod records;
mod resume;
mod store;
mod sums;
mod upkeep;

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;
pub(crate) use records::CounterReading;
#[cfg(feature = "io")]
pub(crate) use resume::are_of_one_size;
use store::Restored;
pub use store::{Store, StoreWriter, Stored};
pub use sums::sum_by;
use upkeep::Upkeep;

pub use crate::capacity::Horizon;
use crate::capacity::Outlook;
use crate::online::policy::Policy;
use crate::stat::EventsModel;
use crate::wrapper::Batch;
use crate::{
    Context, Error, Fitted, Forecaster, Holiday, Request, Result, Role, Series, Summary, Timeline,
};

/// A batch ends early once it holds so many values.
const BATCH_VALUES: usize = 4_000_000;

/// Fits a stream of series in batches on the caller's rayon pool, while the next batch is read.
/// One that fails never stops the rest.
///
/// A local model's result depends only on its own series and the seed, so a fleet can be split by
/// key in any way. A network trains once on each batch.
///
/// ```
/// use timeseries_forecast::fleet::Fleet;
/// use timeseries_forecast::{Context, Series};
///
/// let hosts = [("a", vec![0.0, 1.0, 2.0]), ("b", vec![]), ("c", vec![6.0, 5.0, 4.0])];
/// let members = hosts.into_iter().map(|(name, values)| (name.to_string(), Ok(Series::from(values))));
///
/// let mut next = Vec::new();
/// Fleet::new(&timeseries_forecast::stat::Drift, Context::new(1)).run(
///     members,
///     |member| Ok(member.fitted.forecast(&member.horizon.into())?.point()[0]),
///     |name, result| Ok(next.push((name, result.ok()))),
/// )?;
/// assert_eq!(next, [("a".into(), Some(3.0)), ("b".into(), None), ("c".into(), Some(3.0))]);
/// # Ok::<(), timeseries_forecast::Error>(())
/// ```
#[must_use]
pub struct Fleet<'a> {
    forecaster: &'a dyn Forecaster,
    context: Context,
    horizon: Option<HorizonOf<'a>>,
    batch: usize,
    store: Option<&'a Store>,
    model_name: Option<String>,
    holidays: Option<&'a [Holiday]>,
}

type HorizonOf<'a> = Box<dyn Fn(&Series, &Timeline) -> Result<usize> + Sync + 'a>;

/// One series of a [`Fleet`], with its model.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Member {
    /// As it was given, but without the [future](Self::request) of its channels. For an empty one with a stored model, the last steps that this saw.
    pub series: Series,
    /// It stands at the series' end, or later if it was resumed and had seen more.
    pub fitted: Box<dyn Fitted>,
    /// Its horizon.
    pub horizon: usize,
    /// If its model was resumed and not fitted, how many new steps that took in.
    pub resumed: Option<usize>,
    /// Ends where the model stands.
    tail: Series,
    /// The steps after the series' last value.
    future: Series,
    upkeep: Option<Upkeep>,
    /// What this run did about refitting it.
    refit: Option<String>,
}

impl Member {
    /// The steps that lead up to the forecast: the series, or for a resumed model, those that
    /// were saved with it and those that are new.
    pub fn recent(&self) -> &Series {
        &self.tail
    }

    /// A request for its horizon. A series may go on past its last value, to give the future of its channels
    /// that are [known ahead](Role::Ahead); the request then has that.
    pub fn request(&self) -> Request {
        let ahead = self.future.channels().filter(|(_, role, _)| *role == Role::Ahead);
        let seen = self.future.timeline().steps_until(&self.fitted.timeline()).unwrap_or(0).max(0);
        ahead.fold(Request::new(self.horizon), |request, (name, _, values)| {
            let padded =
                values.iter().skip(seen as usize).copied().chain(std::iter::repeat(f64::NAN));
            request.with_channel(name, padded.take(self.horizon).collect())
        })
    }

    /// Its futures over its horizon, [after](Outlook::after) its recent steps.
    ///
    /// # Errors
    /// Those of the model's forecast.
    pub fn outlook(&self) -> Result<Outlook> {
        Ok(Outlook::of(&*self.fitted, self.request())?.after(&self.tail))
    }

    /// Its model's summary; for a resumed one, with what this run took in and repaired.
    pub fn summary(&self) -> Summary {
        let Some(steps) = self.resumed else { return self.fitted.summary() };
        let note =
            format!("new steps that the saved model took in: {steps}; it keeps its own settings");
        self.fitted
            .summary()
            .with_notes([note])
            .with_notes(self.refit_note())
            .with_notes(self.series.notes())
    }

    /// If its resumed model was refitted, or failed to be, or cannot be: that, in words.
    pub fn refit_note(&self) -> Option<&str> {
        self.refit.as_deref()
    }

    /// Its model and the end of its series, for [`StoreWriter::add`].
    ///
    /// # Errors
    /// [`Error::SavedModel`] if it cannot be encoded.
    pub fn to_stored(&self) -> Result<Stored> {
        Stored::with_upkeep(&*self.fitted, &self.tail, self.upkeep.clone())
    }
}

impl<'a> Fleet<'a> {
    /// Fits `forecaster` to each series, in batches of 512.
    pub fn new(forecaster: &'a dyn Forecaster, context: Context) -> Self {
        Self {
            forecaster,
            context,
            horizon: None,
            batch: 512,
            store: None,
            model_name: None,
            holidays: None,
        }
    }

    /// Gives each series its own horizon, from the series and the times of its forecast.
    pub fn horizon(
        self,
        horizon: impl Fn(&Series, &Timeline) -> Result<usize> + Sync + 'a,
    ) -> Self {
        Self { horizon: Some(Box::new(horizon)), ..self }
    }

    /// Sets the most series in a batch.
    pub fn batch(self, batch: usize) -> Self {
        Self { batch: batch.max(1), ..self }
    }

    /// Fits only the series that `store` has no model of. The others' models take in the steps that
    /// they have not seen. They are refitted when an [`Online`](crate::Online)'s would be: by the
    /// [name](Self::model_name) that was saved with them, or else by this fleet's forecaster. A series whose unit, zone or overlapping values
    /// show it to be another one fails.
    pub fn resume(self, store: &'a Store) -> Self {
        Self { store: Some(store), ..self }
    }

    /// Says that the forecaster is the [model of this name](crate::by_name), perhaps with bounds and on the
    /// local clock. Later runs then refit what is fitted now by that, whatever their own forecaster.
    pub fn model_name(self, name: &str) -> Self {
        Self { model_name: Some(name.into()), ..self }
    }

    /// Says that the forecaster has these holidays. A resumed model that has others is refitted with these.
    pub fn holidays(self, holidays: &'a [Holiday]) -> Self {
        Self { holidays: Some(holidays), ..self }
    }

    /// Calls `work` on each member in parallel, and hands each name and result to `take` in the
    /// order given. It stops only if `take` fails or the context is cancelled.
    ///
    /// # Errors
    /// That of `take`, or [`Error::Cancelled`].
    pub fn run<T: Send>(
        &self,
        members: impl IntoIterator<Item = (String, Result<Series>), IntoIter: Send>,
        work: impl Fn(Member) -> Result<T> + Sync,
        mut take: impl FnMut(String, Result<T>) -> Result<()> + Send,
    ) -> Result<()> {
        let mut members = members.into_iter().fuse();
        let mut read = || {
            let mut values = 0;
            let batch = std::iter::from_fn(|| {
                let member = (values < BATCH_VALUES).then(|| members.next())??;
                values += member.1.as_ref().map_or(0, Series::len);
                Some(member)
            });
            Vec::from_iter(batch.take(self.batch))
        };
        let mut batch = read();
        let mut done = Vec::new();
        while !batch.is_empty() || !done.is_empty() {
            self.context.check()?;
            let hand_over = || {
                done.drain(..).try_for_each(|(name, result)| take(name, result)).map(|()| read())
            };
            let (next, results) = rayon::join(hand_over, || self.process(batch, &work));
            batch = next?;
            done = results;
        }
        Ok(())
    }

    fn process<T: Send>(
        &self,
        batch: Vec<(String, Result<Series>)>,
        work: &(impl Fn(Member) -> Result<T> + Sync),
    ) -> Vec<(String, Result<T>)> {
        let (names, all): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        let started: Vec<_> = (&names, all)
            .into_par_iter()
            .map(|(name, series)| {
                self.start(series?, self.store.map_or(Ok(None), |store| store.member(name))?)
            })
            .collect();
        let mut members = BTreeMap::new();
        let mut futures = BTreeMap::new();
        // By horizon: each series' place in the batch, and the series.
        let mut unfitted = BTreeMap::<usize, (Vec<usize>, Vec<Series>)>::new();
        for (place, start) in started.into_iter().enumerate() {
            match start {
                Ok(Start::New { parts, horizon }) => {
                    let [series, future] = *parts;
                    futures.insert(place, future);
                    unfitted.entry(horizon).or_default().extend([(place, series)])
                }
                Ok(Start::Resumed(member)) => members.extend([(place, Ok(*member))]),
                Err(error) => members.extend([(place, Err(error))]),
            }
        }
        for (horizon, (places, fleet)) in unfitted {
            let fits = Batch::many(&fleet)
                .fit(self.forecaster, &self.context.clone().with_horizon(horizon));
            for ((place, series), fitted) in places.into_iter().zip(fleet).zip(fits) {
                let future = futures.remove(&place).unwrap_or_default();
                members.insert(
                    place,
                    fitted.map(|fitted| self.newcomer([series, future], fitted, horizon)),
                );
            }
        }
        let members = Vec::from_iter(members.into_values());
        (names, members)
            .into_par_iter()
            .map(|(name, member)| (name, member.and_then(work)))
            .collect()
    }

    /// The member for one series alone, with no other's help.
    #[cfg(feature = "record-batches")]
    pub(crate) fn lone_member(&self, series: Series, stored: Option<Restored>) -> Result<Member> {
        match self.start(series, stored)? {
            Start::Resumed(member) => Ok(*member),
            Start::New { parts, horizon } => {
                let fitted =
                    self.forecaster.fit(&parts[0], &self.context.clone().with_horizon(horizon))?;
                Ok(self.newcomer(*parts, fitted, horizon))
            }
        }
    }

    fn newcomer(
        &self,
        [series, future]: [Series; 2],
        fitted: Box<dyn Fitted>,
        horizon: usize,
    ) -> Member {
        let upkeep =
            Some(Upkeep { policy: Policy::new(&series, horizon), model: self.model_name.clone() });
        Member {
            tail: series.clone(),
            series,
            fitted,
            horizon,
            resumed: None,
            future,
            upkeep,
            refit: None,
        }
    }

    /// Brings the series' stored model up to date, if it has one.
    fn start(&self, series: Series, stored: Option<Restored>) -> Result<Start> {
        let horizon_of = |series: &Series, next: Timeline| {
            self.horizon
                .as_ref()
                .map_or(Ok(self.context.horizon()), |horizon| horizon(series, &next))
        };
        let (series, future) = series.split_at(end_of_history(&series))?;
        let Some((mut fitted, Stored { model, tail: saved_tail, mut upkeep })) = stored else {
            let horizon = horizon_of(&series, series.timeline().skip(series.len()))?;
            return Ok(Start::New { parts: Box::new([series, future]), horizon });
        };
        if fitted.find::<EventsModel>().is_some() {
            resume::check_regressors(&saved_tail, &series)?;
        }
        let (saved_tail, series) = resume::reconcile(saved_tail, series, &fitted.timeline())?;
        let new = resume::new_steps(fitted.timeline(), &resume::tail_of(&saved_tail), &series)?;
        if !new.is_empty() {
            upkeep.iter_mut().for_each(|upkeep| upkeep.see(&*fitted, &new));
            fitted.observe(&new)?;
        }
        let is_kept = |channel: &str| new.is_empty() || new.channel(channel).is_ok();
        let mut tail = saved_tail.clone().with_only_channels(is_kept).followed_by(&new)?;
        let readings = [&series, &saved_tail].map(CounterReading::of);
        if let Some(latest) = readings.into_iter().flatten().max_by_key(|reading| reading.0) {
            tail = tail.with_attachment(latest);
        }
        let series = match new.notes().nth(series.notes().count()) {
            _ if series.is_empty() => saved_tail,
            Some(late) => series.with_note(late),
            None => series,
        };
        let horizon = horizon_of(&series, fitted.timeline())?;
        let new_holidays = self.holidays.filter(|&holidays| {
            fitted.find::<EventsModel>().map_or(&[][..], EventsModel::holidays) != holidays
        });
        let refit = match &mut upkeep {
            Some(upkeep) if new_holidays.is_none() && !upkeep.is_due() => None,
            Some(upkeep) => {
                let context = self.context.unwatched().with_horizon(horizon);
                let recipe = upkeep.recipe(&*fitted, &model, new_holidays);
                let forecaster = recipe.as_ref().map_or(self.forecaster, |recipe| recipe);
                if new_holidays.is_some() {
                    upkeep.policy.restart(tail.len());
                    fitted = forecaster.fit(&tail, &context)?;
                    Some(format!(
                        "its events changed, so it was refitted to the last {} steps",
                        tail.len()
                    ))
                } else {
                    Some(upkeep.refit(&mut fitted, &tail, forecaster, &context))
                }
            }
            None if new_holidays.is_some() => {
                let reason =
                    "its saved model has none, nor the history to learn them from: fit it anew";
                return Err(Error::parameter("events", reason));
            }
            None => (!upkeep::is_always_current(&model)).then(|| {
                "it was saved without its history, so it cannot be refitted: fit it anew once"
                    .into()
            }),
        };
        Ok(Start::Resumed(Box::new(Member {
            series,
            fitted,
            horizon,
            resumed: Some(new.len()),
            tail,
            future,
            upkeep,
            refit,
        })))
    }
}

/// With channels that are known ahead, it is the last value, or the end of an ignored period that follows it.
fn end_of_history(series: &Series) -> usize {
    if series.channels().all(|(_, role, _)| role != Role::Ahead) {
        return series.len();
    }
    let mut ignored =
        Vec::from_iter(series.ignored().iter().flat_map(|&period| series.steps_in(period)));
    ignored.sort_by_key(|steps| steps.start);
    let join =
        |end: usize, steps: Range<usize>| if steps.start <= end { end.max(steps.end) } else { end };
    ignored.into_iter().fold(series.present_range().end, join)
}

enum Start {
    /// With its future.
    New {
        parts: Box<[Series; 2]>,
        horizon: usize,
    },
    Resumed(Box<Member>),
}

impl std::fmt::Debug for Fleet<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Fleet")
            .field("forecaster", &self.forecaster)
            .field("batch", &self.batch)
            .finish_non_exhaustive()
    }
}
