//! The models of a whole fleet in one file, which is written and read a model at a time.
//!
//! After its magic bytes come records: a 64-bit little-endian length, and a node as in a model
//! file. A node is a member, a part that members share, or the end.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use same_file::Handle;

use super::records::{CounterReading, EndRecord, MemberRecord, SharedRecord};
use super::upkeep::{Upkeep, is_always_current};
use crate::persist::{OutputFile, Record, Registry, Saved};
use crate::online::policy::Policy;
use crate::{Error, Fitted, Result, Series};

const MAGIC: &[u8; 8] = b"TSFFLEET";

/// Saved models by name. Memory holds only the names, and the parts that models share.
///
/// ```
/// use timeseries_forecast::fleet::{Store, StoreWriter, Stored};
/// use timeseries_forecast::{Context, Forecaster, Series};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("fleet.models");
/// let series = Series::from([1.0, 2.0]);
/// let fitted = timeseries_forecast::stat::Naive.fit(&series, &Context::new(1))?;
/// let mut writer = StoreWriter::create(&path)?;
/// writer.add("web-1", Stored::new(&*fitted, &series)?)?;
/// writer.finish()?;
///
/// let store = Store::open(&path, timeseries_forecast::registry())?;
/// assert_eq!(store.get("web-1")?.expect("it was added").forecast(&1.into())?.point(), [2.0]);
/// # Ok::<(), timeseries_forecast::Error>(())
/// ```
#[derive(Debug)]
pub struct Store {
    file: Mutex<File>,
    registry: Registry,
    members: BTreeMap<String, Entry>,
    shared: Vec<Vec<u8>>,
}

#[derive(Debug)]
struct Entry {
    /// Where the member's record starts in the file.
    start: u64,
    #[cfg_attr(not(feature = "io"), expect(dead_code, reason = "only readers need it"))]
    counter_reading: Option<CounterReading>,
}

impl Store {
    /// Checks the whole file, and refuses one that is cut short or damaged.
    ///
    /// # Errors
    /// [`Error::Io`], [`Error::DamagedFile`] or [`Error::NewerFormat`]; [`Error::SavedModel`] if it is not
    /// a fleet's file.
    pub fn open(path: impl AsRef<Path>, registry: Registry) -> Result<Self> {
        Self::read(File::open(path)?, registry)
    }

    /// Opens a store that will be written again. It waits until any other that was opened this way is
    /// dropped, so that runs at the same time take turns, and each sees the other's models.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn open_for_update(path: impl AsRef<Path>, registry: Registry) -> Result<Self> {
        loop {
            let file = File::open(&path)?;
            file.lock()?;
            // While we waited, the other run may have put a new file in this one's place.
            if Handle::from_file(file.try_clone()?)? == Handle::from_path(&path)? {
                return Self::read(file, registry);
            }
        }
    }

    fn read(file: File, registry: Registry) -> Result<Self> {
        let mut file = BufReader::new(file);
        let mut magic = [0; 8];
        if file.read_exact(&mut magic).is_err() || magic != *MAGIC {
            return Err(Error::SavedModel("this is not the file of a fleet's models".into()));
        }
        let mut members = BTreeMap::new();
        let mut shared = Vec::new();
        loop {
            let start = file.stream_position()?;
            let record = read_record(&mut file)?;
            match record.kind() {
                MemberRecord::KIND => {
                    let MemberRecord { name, counter_reading, .. } = record.record()?;
                    members.insert(name, Entry { start, counter_reading });
                }
                SharedRecord::KIND => shared.push(record.record::<SharedRecord>()?.0.into_vec()),
                EndRecord::KIND if record.record::<EndRecord>()?.0 == members.len() => break,
                _ => return Err(record.inconsistent()),
            }
        }
        Ok(Self { file: Mutex::new(file.into_inner()), registry, members, shared })
    }

    /// The names, in alphabetical order.
    pub fn names(&self) -> impl Iterator<Item = &str> + Send {
        self.members.keys().map(String::as_str)
    }

    /// The model of that name, if there is one.
    ///
    /// # Errors
    /// [`Error::Io`], or [`Error::UnknownKind`] if the registry lacks its kind.
    pub fn get(&self, name: &str) -> Result<Option<Box<dyn Fitted>>> {
        Ok(self.member(name)?.map(|(fitted, _)| fitted))
    }

    /// The model of that name, and all that was stored with it.
    pub(super) fn member(&self, name: &str) -> Result<Option<Restored>> {
        let stored = self.members.get(name).map(|entry| self.stored_at(entry.start)).transpose()?;
        stored.map(|stored| stored.restore(&self.registry)).transpose()
    }

    /// Each name, with the last reading of a series that is a counter's rate.
    #[cfg(feature = "io")]
    pub(crate) fn counters(&self) -> HashMap<String, Option<CounterReading>> {
        self.members.iter().map(|(name, entry)| (name.clone(), entry.counter_reading)).collect()
    }

    fn stored_at(&self, start: u64) -> Result<Stored> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(start))?;
        let record = read_record(&mut *file)?;
        drop(file);
        let mut stored = Stored::from_record(&record)?;
        stored.model.put_shared(&self.shared)?;
        Ok(stored)
    }
}

/// A model, and all that was stored with it.
pub(crate) type Restored = (Box<dyn Fitted>, Stored);

/// One member of a [`Store`], ready to be written.
#[derive(Clone, Debug)]
pub struct Stored {
    pub(super) model: Saved,
    pub(super) tail: Series,
    pub(super) upkeep: Option<Upkeep>,
}

impl Stored {
    /// A model, and the series at whose end it stands. Of that it keeps what a refit needs, which for
    /// `Auto` and `Robust` is only the last few steps.
    ///
    /// # Errors
    /// [`Error::SavedModel`] if it cannot be encoded.
    pub fn new(fitted: &dyn Fitted, series: &Series) -> Result<Self> {
        let upkeep = Upkeep { policy: Policy::new(series, 1), model: None };
        Self::with_upkeep(fitted, series, Some(upkeep))
    }

    pub(super) fn with_upkeep(
        fitted: &dyn Fitted,
        series: &Series,
        upkeep: Option<Upkeep>,
    ) -> Result<Self> {
        let model = fitted.to_saved()?;
        let upkeep = upkeep.filter(|_| !is_always_current(&model));
        let tail = match &upkeep {
            Some(upkeep) => series.slice(series.len().saturating_sub(upkeep.policy.keep)..),
            None => super::resume::tail_of(series),
        };
        // A copy, so that the whole series can be freed.
        let tail = tail.clone().regridded(tail.timeline().clone(), <[f64]>::to_vec)?;
        Ok(Self { model, tail, upkeep })
    }

    pub(crate) fn from_record(record: &Saved) -> Result<Self> {
        let MemberRecord { tail, counter_reading, upkeep, .. } =
            record.record_if(|member: &MemberRecord| {
                member.upkeep.as_ref().is_none_or(|upkeep| upkeep.policy.is_consistent())
            })?;
        let tail = counter_reading.into_iter().fold(tail, Series::with_attachment);
        Ok(Self { model: record.only_child()?.clone(), tail, upkeep })
    }

    pub(crate) fn into_record(self, name: &str) -> Result<Saved> {
        let (counter_reading, Self { model, tail, upkeep }) = (self.counter_reading(), self);
        let member = MemberRecord { name: name.into(), counter_reading, tail, upkeep };
        Ok(Saved::of(&member)?.with_child(model))
    }

    #[cfg(feature = "record-batches")]
    pub(crate) fn tail(&self) -> &Series {
        &self.tail
    }

    pub(crate) fn restore(self, registry: &Registry) -> Result<Restored> {
        Ok((registry.restore(&self.model)?, self))
    }

    pub(crate) fn counter_reading(&self) -> Option<CounterReading> {
        CounterReading::of(&self.tail)
    }
}

/// `None` unless it is a plain file: to open a pipe would wait for a writer.
fn handle_of(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

fn read_record(file: &mut impl Read) -> Result<Saved> {
    let mut len = [0; 8];
    let mut bytes = Vec::new();
    file.read_exact(&mut len).map_err(|_| Error::DamagedFile)?;
    file.take(u64::from_le_bytes(len)).read_to_end(&mut bytes)?;
    Saved::from_bytes(&bytes)
}

/// Writes a [`Store`]. Nothing at the path changes until [`finish`](Self::finish), so it may be
/// that of the store being read, which [`Store::open_for_update`] guards against other runs.
#[derive(Debug)]
pub struct StoreWriter {
    file: OutputFile,
    path: PathBuf,
    /// The file that was at the path when this began.
    replaced: Option<Handle>,
    names: HashSet<String>,
    shared: HashMap<Vec<u8>, usize>,
}

impl StoreWriter {
    /// An empty store.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be written.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let mut file = OutputFile::create(&path)?;
        file.write_all(MAGIC)?;
        let path = path.as_ref().to_path_buf();
        let replaced = handle_of(&path);
        Ok(Self { file, path, replaced, names: HashSet::new(), shared: HashMap::new() })
    }

    /// Adds a model. Of several with one name, the last counts.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be written.
    pub fn add(&mut self, name: &str, mut stored: Stored) -> Result<()> {
        stored.model.take_shared(|bytes| {
            if !self.shared.contains_key(bytes) {
                self.write(&Saved::of(&SharedRecord(bytes.to_vec().into()))?)?;
                self.shared.insert(bytes.into(), self.shared.len());
            }
            Ok(self.shared[bytes] as u64)
        })?;
        self.names.insert(name.into());
        self.write(&stored.into_record(name)?)
    }

    /// Adds the models of `store` whose names have not been added, so that a series that was absent
    /// or failed this time is not lost.
    ///
    /// # Errors
    /// [`Error::Io`] if either file fails.
    pub fn add_the_rest(&mut self, store: &Store) -> Result<()> {
        for (name, entry) in &store.members {
            if !self.names.contains(name) {
                self.add(name, store.stored_at(entry.start)?)?;
            }
        }
        Ok(())
    }

    /// Replaces the file in one step.
    ///
    /// # Errors
    /// [`Error::SavedModel`] if another writer has replaced it meanwhile, whose models would be lost.
    pub fn finish(mut self) -> Result<()> {
        self.write(&Saved::of(&EndRecord(self.names.len()))?)?;
        if handle_of(&self.path) != self.replaced {
            return Err(Error::SavedModel(format!(
                "another run has saved to {} meanwhile, so this one has not: run it again",
                self.path.display()
            )));
        }
        self.file.commit()
    }

    fn write(&mut self, record: &Saved) -> Result<()> {
        let bytes = record.to_bytes()?;
        self.file.write_all(&(bytes.len() as u64).to_le_bytes())?;
        Ok(self.file.write_all(&bytes)?)
    }
}
