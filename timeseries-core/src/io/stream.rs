//! Series from several files, each as soon as its last row has been read.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::path::PathBuf;

use super::group::{Group, Key};
use super::rows::Rows;
use super::sheet::Sheet;
use super::source::Source;
use super::table::Table;
use super::{Counters, Dataset, Reader, in_file, json, quoted, sadf};
use crate::{Error, Result, Series};

/// A file's place among the files, and a line in it.
type Position = (usize, u64);

/// An iterator over each series' name, with the series or the reason that it could not be read.
/// Names are unique, and come in the order they first appear. See [`Reader::open`].
pub struct Stream {
    reader: Reader,
    paths: Vec<Option<PathBuf>>,
    labels: Vec<String>,
    notes: Vec<String>,
    files: VecDeque<Content>,
    /// The rest of the sheet being read.
    current: Option<(Sheet, Rows)>,
    position: Position,
    /// Where each group ends, and once it has begun, how many began before it.
    index: HashMap<Key, (Position, Option<usize>)>,
    /// The groups that have begun and are not handed out yet, each with its end.
    open: VecDeque<(Position, Group)>,
    closed: usize,
    ready: VecDeque<(String, Result<Series>)>,
    uses: HashMap<String, usize>,
}

enum Content {
    Sheet(Box<Sheet>),
    /// A format that is small enough to have been read whole.
    Groups(Vec<Group>),
}

impl Stream {
    pub(super) fn new(
        reader: Reader,
        sources: Vec<(Option<PathBuf>, Result<Source>)>,
    ) -> Result<Self> {
        let (paths, sources): (Vec<_>, Vec<_>) = sources.into_iter().unzip();
        let mut stream = Self {
            reader,
            labels: labels(&paths),
            paths,
            notes: Vec::new(),
            files: VecDeque::new(),
            current: None,
            position: (0, 0),
            index: HashMap::new(),
            open: VecDeque::new(),
            closed: 0,
            ready: VecDeque::new(),
            uses: HashMap::new(),
        };
        for (place, source) in sources.into_iter().enumerate() {
            let content = source.and_then(|source| stream.survey(place, source));
            stream.files.push_back(content.map_err(|error| stream.locate(place, error))?);
        }
        if stream.index.is_empty() {
            return Err(in_file("the input holds no series"));
        }
        stream.check_counters().map(|()| stream)
    }

    /// How the files were interpreted, where they needed interpreting.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    fn survey(&mut self, place: usize, source: Source) -> Result<Content> {
        let (reader, index) = (&self.reader, &mut self.index);
        let mut see = |key: Key, line: u64| index.extend([(key, ((place, line), None))]);
        let start = source.start()?;
        let (groups, notes) = if json::is_json(&start) {
            json::read(source.text()?, place)?
        } else if sadf::is_sadf(&start) {
            sadf::read(&source, reader)?
        } else {
            let sheet = Sheet::survey(Table::new(source)?, place, reader, see)?;
            self.note(&sheet.notes);
            return Ok(Content::Sheet(Box::new(sheet)));
        };
        let tracks = groups.into_iter().flat_map(|Group { key, tracks }| {
            tracks.into_iter().map(move |own| (key.clone(), own))
        });
        let tracks = Vec::from_iter(tracks);
        let tracks = if tracks.is_empty() {
            tracks
        } else {
            reader.pick(tracks, |(_, track)| &track.column)?
        };
        tracks.iter().for_each(|(key, _)| see(key.clone(), 0));
        self.note(&notes);
        Ok(Content::Groups(
            tracks.into_iter().map(|(key, track)| Group { key, tracks: vec![track] }).collect(),
        ))
    }

    /// Fails if a counter is named that is not there.
    fn check_counters(&self) -> Result<()> {
        let Counters::Named(names) = &self.reader.counters else { return Ok(()) };
        let mut known = Vec::from_iter(self.labels.iter().map(String::as_str));
        known.extend(
            self.index
                .keys()
                .filter_map(|key| if let Key::Id(id) = key { Some(id.as_str()) } else { None }),
        );
        for content in &self.files {
            match content {
                Content::Sheet(sheet) => known.extend(sheet.columns()),
                Content::Groups(groups) => known.extend(
                    groups.iter().flat_map(|own| &own.tracks).map(|own| own.column.as_str()),
                ),
            }
        }
        let is_known = |name: &&String| {
            known.iter().any(|own| {
                own == name
                    || own.split('{').next() == Some(name)
                    || name.ends_with(&format!("/{own}"))
            })
        };
        names.iter().find(|name| !is_known(name)).map_or(Ok(()), |name| {
            Err(in_file(&format!("no series or column is named {}", quoted(name))))
        })
    }

    fn note(&mut self, notes: &[String]) {
        for note in notes {
            self.notes.extend(Some(note.clone()).filter(|note| !self.notes.contains(note)));
        }
    }

    fn locate(&self, place: usize, cause: Error) -> Error {
        match &self.paths[place] {
            Some(path) => Error::InFile { path: path.clone(), cause: Box::new(cause) },
            None => cause,
        }
    }

    /// `None` for a key that the survey did not see there, in a file that has grown since.
    fn group(&mut self, key: Key) -> Option<&mut Group> {
        let (end, number) = self.index.get_mut(&key)?;
        let number = *number.get_or_insert_with(|| {
            self.open.push_back((*end, Group::new(key)));
            self.closed + self.open.len() - 1
        });
        Some(&mut self.open.get_mut(number.checked_sub(self.closed)?)?.1)
    }

    /// Reads until the first open group is whole, or the sheet ends. Returns whether there is more.
    fn read_on(&mut self) -> Result<bool> {
        let Some((sheet, mut rows)) = self.current.take() else {
            match self.files.pop_front() {
                None => return Ok(false),
                Some(Content::Sheet(sheet)) => {
                    let rows = sheet.table.rows()?;
                    self.current = Some((*sheet, rows));
                }
                Some(Content::Groups(groups)) => {
                    for group in groups {
                        self.group(group.key.clone())
                            .into_iter()
                            .zip([group])
                            .for_each(|(own, new)| own.absorb(new));
                    }
                    self.position = (self.position.0 + 1, 0);
                }
            }
            return Ok(true);
        };
        let reader = self.reader.clone();
        while let Some(row) = rows.next().transpose()? {
            self.group(sheet.key_of(&row))
                .into_iter()
                .for_each(|group| sheet.read(&row, group, &reader));
            self.position.1 = row.line + 1;
            if self.first_is_whole() {
                self.current = Some((sheet, rows));
                return Ok(true);
            }
        }
        self.position = (self.position.0 + 1, 0);
        Ok(true)
    }

    fn first_is_whole(&self) -> bool {
        self.open.front().is_some_and(|(end, _)| *end < self.position)
    }
}

/// Each file's name without its extensions, or its whole path where two would be alike.
fn labels(paths: &[Option<PathBuf>]) -> Vec<String> {
    let stem = |path: &PathBuf| {
        let path = if path.extension().is_some_and(|own| own == "gz") {
            path.with_extension("")
        } else {
            path.clone()
        };
        path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    };
    let stems = Vec::from_iter(paths.iter().flatten().map(stem));
    let are_unique = std::collections::HashSet::<&String>::from_iter(&stems).len() == stems.len();
    if are_unique {
        stems
    } else {
        paths.iter().flatten().map(|path| path.display().to_string()).collect()
    }
}

impl Iterator for Stream {
    type Item = (String, Result<Series>);

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            if self.first_is_whole() {
                let (_, group) = self.open.pop_front()?;
                self.closed += 1;
                self.ready.extend(group.finish(&self.labels, &self.reader));
                continue;
            }
            match self.read_on() {
                Ok(true) => {}
                Ok(false) => return None,
                Err(error) => {
                    // The survey read all of this, so the file has changed or the disk has failed.
                    let error = self.locate(self.position.0, error);
                    (self.files, self.open) = Default::default();
                    return Some(("the rest of the input".into(), Err(error)));
                }
            }
        }
        let (mut name, series) = self.ready.pop_front()?;
        while let Some(uses) = self.uses.get_mut(&name) {
            *uses += 1;
            name = format!("{name} ({uses})");
        }
        self.uses.insert(name.clone(), 1);
        Some((name.clone(), series.map(|series| series.named(name))))
    }
}

impl From<Stream> for Dataset {
    fn from(stream: Stream) -> Self {
        let notes = stream.notes.clone();
        Self { notes, ..stream.collect() }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("paths", &self.paths).finish_non_exhaustive()
    }
}
