//! The models of a whole fleet in one file, which is written and read a model at a time.
//!
//! After its magic bytes come records: a 64-bit little-endian length, and a node as in a model
//! file. A node is a member, a part that members share, or the end.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use jiff::Timestamp;
use same_file::Handle;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::persist::{OutputFile, Registry, Saved};
use crate::{Error, Fitted, Result, Series};

const MAGIC: &[u8; 8] = b"TSFFLEET";
const MEMBER: &str = "member";
const SHARED: &str = "shared";
const END: &str = "end";

/// The last reading of the counter that a series is the rate of. A reader attaches it to the series.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct CounterReading(pub Timestamp, pub f64);

impl CounterReading {
    pub fn of(series: &Series) -> Option<Self> {
        series.attachment().copied()
    }
}

/// The end of a member's series, as it is saved.
#[derive(Serialize, Deserialize)]
struct Tail {
    #[serde(flatten)]
    series: Series,
    counter_reading: Option<CounterReading>,
}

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
    /// Where each member's record starts, and its counter's last reading.
    members: BTreeMap<String, (u64, Option<CounterReading>)>,
    shared: Vec<Vec<u8>>,
}

impl Store {
    /// Checks the whole file, and refuses one that is cut short or damaged.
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
        let (mut members, mut shared) = (BTreeMap::new(), Vec::new());
        loop {
            let (start, record) = (file.stream_position()?, read_record(&mut file)?);
            match record.kind() {
                MEMBER => members.extend([record
                    .state()
                    .map(|(name, tail): (String, Tail)| (name, (start, tail.counter_reading)))?]),
                SHARED => shared.push(record.state::<ByteBuf>()?.into_vec()),
                END if record.state::<usize>()? == members.len() => break,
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
    pub fn get(&self, name: &str) -> Result<Option<Box<dyn Fitted>>> {
        Ok(self.member(name)?.map(|(fitted, _)| fitted))
    }

    /// The model of that name, and the end of its series.
    pub(super) fn member(&self, name: &str) -> Result<Option<(Box<dyn Fitted>, Series)>> {
        let stored = self.members.get(name).map(|&(start, _)| self.stored_at(start)).transpose()?;
        stored.map(|own| Ok((self.registry.restore(&own.model)?, own.tail))).transpose()
    }

    /// Each name, with the last reading of a series that is a counter's rate.
    #[cfg(feature = "io")]
    pub(crate) fn counters(&self) -> HashMap<String, Option<CounterReading>> {
        self.members.iter().map(|(name, &(_, reading))| (name.clone(), reading)).collect()
    }

    fn stored_at(&self, start: u64) -> Result<Stored> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(start))?;
        let record = read_record(&mut *file)?;
        drop(file);
        let mut saved = record.only_child()?.clone();
        saved.put_shared(&self.shared)?;
        let (_, Tail { series, counter_reading }) = record.state::<(String, Tail)>()?;
        Ok(Stored {
            model: saved,
            tail: counter_reading.into_iter().fold(series, Series::with_attachment),
        })
    }
}

/// One member of a [`Store`], ready to be written.
#[derive(Clone, Debug)]
pub struct Stored {
    model: Saved,
    tail: Series,
}

impl Stored {
    /// A model, and the series at whose end it stands. Only the last few steps of that are kept.
    pub fn new(fitted: &dyn Fitted, series: &Series) -> Result<Self> {
        let tail = super::resume::tail_of(series);
        // A copy, so that the whole series can be freed.
        Ok(Self {
            model: fitted.to_saved()?,
            tail: tail.clone().with_values(tail.values().to_vec())?,
        })
    }
}

/// `None` unless it is a plain file: to open a pipe would wait for a writer.
fn handle_of(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

fn read_record(file: &mut impl Read) -> Result<Saved> {
    let (mut len, mut bytes) = ([0; 8], Vec::new());
    file.read_exact(&mut len)
        .map_err(|_| Error::SavedModel("the file is cut short or damaged".into()))?;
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
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let mut file = OutputFile::create(&path)?;
        file.write_all(MAGIC)?;
        let path = path.as_ref().to_path_buf();
        let replaced = handle_of(&path);
        Ok(Self { file, path, replaced, names: HashSet::new(), shared: HashMap::new() })
    }

    /// Adds a model. Of several with one name, the last counts.
    pub fn add(&mut self, name: &str, Stored { mut model, tail }: Stored) -> Result<()> {
        model.take_shared(|bytes| {
            if !self.shared.contains_key(bytes) {
                self.write(&Saved::new(SHARED, &serde_bytes::Bytes::new(bytes))?)?;
                self.shared.insert(bytes.into(), self.shared.len());
            }
            Ok(self.shared[bytes] as u64)
        })?;
        let tail = Tail { counter_reading: CounterReading::of(&tail), series: tail };
        self.names.insert(name.into());
        self.write(&Saved::new(MEMBER, &(name, tail))?.with_child(model))
    }

    /// Adds the models of `store` whose names have not been added, so that a series that was absent
    /// or failed this time is not lost.
    pub fn add_the_rest(&mut self, store: &Store) -> Result<()> {
        for (name, &(start, _)) in &store.members {
            if !self.names.contains(name) {
                self.add(name, store.stored_at(start)?)?;
            }
        }
        Ok(())
    }

    /// Replaces the file in one step.
    ///
    /// # Errors
    /// [`Error::SavedModel`] if another writer has replaced it meanwhile, whose models would be lost.
    pub fn finish(mut self) -> Result<()> {
        self.write(&Saved::new(END, &self.names.len())?)?;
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
