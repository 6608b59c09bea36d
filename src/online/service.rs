//! Many series in one service.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Intake, Online, RefitJob, Refitted};
use crate::persist::{Record, Registry, Saved};
use crate::{Error, Forecast, Forecaster, Request, Result, Series};

/// An [`Online`] for each key, with one checkpoint.
///
/// It never fits by itself: it hands out [`refit_jobs`](Self::refit_jobs), which fall due at other times
/// for each key. A clone costs little and does not change afterwards, so it can be saved on another thread.
///
/// ```
/// use timeseries_forecast::{Service, jiff::Timestamp, prelude::*};
///
/// let settings = Online::empty(Auto::new(), Step::minutes(1), Context::new(15));
/// let mut service = Service::new(settings.clone());
/// for minute in 0..60 {
///     service.push("web-1", Timestamp::from_second(1_800_000_000 + 60 * minute)?, 40.0)?;
///     for job in service.refit_jobs(4) {
///         service.install(job.run());
///     }
/// }
///
/// let restarted = Service::restore(settings, &service.to_saved()?, &registry())?;
/// assert_eq!(restarted.forecast("web-1", &2.into())?.point(), [40.0, 40.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Service<F> {
    settings: Arc<Online<F>>,
    /// Each is copied when it is changed while a clone holds it.
    members: BTreeMap<Arc<str>, Arc<Online<F>>>,
}

impl<F> Clone for Service<F> {
    fn clone(&self) -> Self {
        Self { settings: self.settings.clone(), members: self.members.clone() }
    }
}

/// The keys. Their states are its children.
#[derive(Serialize, Deserialize)]
struct ServiceRecord(Vec<String>);

impl Record for ServiceRecord {
    const KIND: &'static str = "service";
    const VERSION: u32 = 1;
}

impl<F: Forecaster> Service<F> {
    /// Each new key starts as a copy of `settings`, which is usually [`Online::empty`].
    pub fn new(settings: Online<F>) -> Self {
        Self { settings: Arc::new(settings.refits_as_jobs()), members: BTreeMap::new() }
    }

    /// Starts or replaces a key with a history, and fits it now.
    ///
    /// # Errors
    /// Those of [`Online::new`].
    pub fn insert(&mut self, key: &str, history: &Series) -> Result<()> {
        self.add(key, self.settings.with_history(history)?);
        Ok(())
    }

    /// [`Online::push`], for a key that may be new.
    ///
    /// # Errors
    /// Those of [`Online::push`].
    pub fn push(&mut self, key: &str, time: Timestamp, value: f64) -> Result<Intake> {
        if let Some(online) = self.members.get_mut(key) {
            return Arc::make_mut(online).push(time, value);
        }
        let mut online = Online::clone(&self.settings);
        let intake = online.push(time, value)?;
        self.add(key, online);
        Ok(intake)
    }

    /// [`Online::forecast`].
    ///
    /// # Errors
    /// [`Error::InvalidParameter`] for an unknown key, and those of the forecast.
    pub fn forecast(&self, key: &str, request: &Request) -> Result<Forecast> {
        let unknown = || Error::parameter("key", format!("no point has come for `{key}`"));
        self.get(key).ok_or_else(unknown)?.forecast(request)
    }

    /// The series of a key.
    pub fn get(&self, key: &str) -> Option<&Online<F>> {
        self.members.get(key).map(Arc::as_ref)
    }

    /// The series of a key, to [set a channel](Online::set_channel) or [ignore a period](Online::ignore).
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Online<F>> {
        self.members.get_mut(key).map(Arc::make_mut)
    }

    /// The keys, in alphabetical order.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &str> {
        self.members.keys().map(Arc::as_ref)
    }

    /// Forgets a key, and says whether it was there.
    pub fn remove(&mut self, key: &str) -> bool {
        self.members.remove(key).is_some()
    }

    /// At most so many of the refits that are due, the most overdue first.
    pub fn refit_jobs(&mut self, most: usize) -> Vec<RefitJob<F>> {
        let all = self.members.iter_mut().map(|(key, online)| (online.urgency(), key, online));
        let mut due = Vec::from_iter(all.filter(|(urgency, ..)| *urgency >= 1.0));
        due.sort_by(|(first, ..), (second, ..)| second.total_cmp(first));
        let due = due.into_iter().take(most);
        due.map(|(_, key, online)| Arc::make_mut(online).start_job(key)).collect()
    }

    /// [`Online::install`], for the job's key if that is still there.
    pub fn install(&mut self, refitted: Refitted) -> bool {
        let online = self.members.get_mut(refitted.key());
        online.is_some_and(|online| Arc::make_mut(online).install(refitted))
    }

    /// Every key's whole state.
    ///
    /// # Errors
    /// [`Error::SavedModel`] if it cannot be encoded.
    pub fn to_saved(&self) -> Result<Saved> {
        let keys = Saved::of(&ServiceRecord(self.keys().map(String::from).collect()))?;
        self.members.values().try_fold(keys, |all, online| Ok(all.with_child(online.to_saved()?)))
    }

    /// Writes the checkpoint, for [`Saved::read`]. A crash leaves the old file or the new one.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.to_saved()?.write(path)
    }

    /// Goes on from a checkpoint, with the recipe and the context of `settings`. Saved keys keep their
    /// other settings, and get its alerts if they had none.
    ///
    /// # Errors
    /// [`Error::SavedModel`] if it is not a service's checkpoint, and those of [`Online::restore`].
    pub fn restore(settings: Online<F>, saved: &Saved, registry: &Registry) -> Result<Self> {
        let ServiceRecord(keys) =
            saved.record_if(|keys: &ServiceRecord| keys.0.len() == saved.children().len())?;
        let mut service = Self::new(settings);
        for (key, state) in keys.iter().zip(saved.children()) {
            let restored = service.settings.restored(state, registry)?;
            service.add(key, service.settings.with_alerts_on(restored));
        }
        Ok(service)
    }

    fn add(&mut self, key: &str, mut online: Online<F>) {
        // FNV-1a, which is the same in every release.
        let hash = key.bytes().fold(0xCBF2_9CE4_8422_2325_u64, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01B3)
        });
        online.set_pace(1.0 - 0.5 * crate::model::Noise::new(hash).uniform());
        self.members.insert(key.into(), Arc::new(online));
    }
}
