//! The models of a whole fleet in one file, which is written and read a model at a time.
//!
//! After its magic bytes come records: a 64-bit little-endian length, and a node as in a model
//! file. A node is a member, a part that members share, or the end.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use atomic_write_file::AtomicWriteFile;
use ciborium::Value;
use jiff::Timestamp;
use serde_bytes::ByteBuf;

use crate::persist::{Registry, Saved};
use crate::{Error, Fitted, Result, Series};

const MAGIC: &[u8; 8] = b"TSFFLEET";
const MEMBER: &str = "member";
const SHARED: &str = "shared";
const END: &str = "end";

/// Saved models by name. Memory holds only the names, and the parts that models share.
///
/// ```
/// use timeseries_core::fleet::{Store, StoreWriter, Stored};
/// use timeseries_core::{Context, Forecaster, Series};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("fleet.models");
/// let series = Series::from([1.0, 2.0]);
/// let fitted = timeseries_stat::Naive.fit(&series, &Context::new(1))?;
/// let mut writer = StoreWriter::create(&path)?;
/// writer.add("web-1", Stored::new(&*fitted, &series)?)?;
/// writer.finish()?;
///
/// let store = Store::open(&path, timeseries_stat::register(Default::default()))?;
/// assert_eq!(store.get("web-1")?.expect("it was added").forecast(&1.into())?.point(), [2.0]);
/// # Ok::<(), timeseries_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Store {
    file: Mutex<File>,
    registry: Registry,
    /// Where each member's record starts, and its counter's last reading.
    members: BTreeMap<String, (u64, Option<(Timestamp, f64)>)>,
    shared: Vec<ByteBuf>,
}

impl Store {
    /// Checks the whole file, and refuses one that is cut short or damaged.
    pub fn open(path: impl AsRef<Path>, registry: Registry) -> Result<Self> {
        let (mut file, mut magic) = (BufReader::new(File::open(path)?), [0; 8]);
        if file.read_exact(&mut magic).is_err() || magic != *MAGIC {
            return Err(Error::SavedModel("this is not the file of a fleet's models".into()));
        }
        let (mut members, mut shared) = (BTreeMap::new(), Vec::new());
        loop {
            let (start, record) = (file.stream_position()?, read_record(&mut file)?);
            match record.kind() {
                MEMBER => {
                    members.extend([record.state().map(|(name, tail): (String, Series)| {
                        (name, (start, tail.counter_reading()))
                    })?])
                }
                SHARED => shared.push(record.state()?),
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
    pub(crate) fn counters(&self) -> HashMap<String, Option<(Timestamp, f64)>> {
        self.members.iter().map(|(name, &(_, reading))| (name.clone(), reading)).collect()
    }

    fn stored_at(&self, start: u64) -> Result<Stored> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(start))?;
        let record = read_record(&mut *file)?;
        drop(file);
        let mut saved = record.only_child()?.clone();
        saved.swap_shared(&mut |part| {
            let bytes =
                part.as_integer().and_then(|own| self.shared.get(usize::try_from(own).ok()?));
            *part = Value::Bytes(bytes.ok_or_else(|| record.inconsistent())?.to_vec());
            Ok(())
        })?;
        Ok(Stored { model: saved, tail: record.state::<(String, Series)>()?.1 })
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

fn read_record(file: &mut impl Read) -> Result<Saved> {
    let (mut len, mut bytes) = ([0; 8], Vec::new());
    file.read_exact(&mut len)
        .map_err(|_| Error::SavedModel("the file is cut short or damaged".into()))?;
    file.take(u64::from_le_bytes(len)).read_to_end(&mut bytes)?;
    Saved::from_bytes(&bytes)
}

/// Writes a [`Store`]. Nothing at the path changes until [`finish`](Self::finish), so it may be
/// that of the store being read.
#[derive(Debug)]
pub struct StoreWriter {
    file: BufWriter<AtomicWriteFile>,
    names: HashSet<String>,
    shared: HashMap<Vec<u8>, usize>,
}

impl StoreWriter {
    /// An empty store.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let mut file = BufWriter::new(AtomicWriteFile::open(path)?);
        file.write_all(MAGIC)?;
        Ok(Self { file, names: HashSet::new(), shared: HashMap::new() })
    }

    /// Adds a model. Of several with one name, the last counts.
    pub fn add(&mut self, name: &str, Stored { mut model, tail }: Stored) -> Result<()> {
        model.swap_shared(&mut |part| {
            let bytes =
                part.as_bytes().ok_or(Error::SavedModel("a shared part is not bytes".into()))?;
            if !self.shared.contains_key(bytes) {
                self.write(&Saved::new(SHARED, &serde_bytes::Bytes::new(bytes))?)?;
                self.shared.insert(bytes.clone(), self.shared.len());
            }
            *part = Value::from(self.shared[bytes] as u64);
            Ok(())
        })?;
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
    pub fn finish(mut self) -> Result<()> {
        self.write(&Saved::new(END, &self.names.len())?)?;
        Ok(self.file.into_inner().map_err(|error| error.into_error())?.commit()?)
    }

    fn write(&mut self, record: &Saved) -> Result<()> {
        let bytes = record.to_bytes()?;
        self.file.write_all(&(bytes.len() as u64).to_le_bytes())?;
        Ok(self.file.write_all(&bytes)?)
    }
}
