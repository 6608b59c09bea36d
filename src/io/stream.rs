//! Series from several files, each as soon as its last row has been read.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fmt;
use std::path::PathBuf;

use super::counters::{Evidence, split_suffix};
use super::group::Group;
use super::groups::Groups;
use super::input::Input;
use super::source::Source;
use super::track::Track;
use super::{Counters, Dataset, Reader};
use crate::{Result, Series};

/// An iterator over each series' name, with the series or the reason that it could not be read.
/// Names are unique, and come in the order they first appear. See [`Reader::open`].
pub struct Stream {
    input: Input,
    groups: Groups,
    /// The metrics that were recognised as counters.
    counter_metrics: HashSet<String>,
    counters_converted: usize,
    ready: VecDeque<(String, Result<Series>)>,
    name_uses: HashMap<String, usize>,
}

impl Stream {
    pub(super) fn new(
        reader: Reader,
        sources: Vec<(Option<PathBuf>, Result<Source>)>,
    ) -> Result<Self> {
        let mut input = Input::new(reader, sources)?;
        let (counter_metrics, notes) = counter_evidence(&input)?.conclude();
        input.notes.extend(notes);
        Ok(Self {
            input,
            groups: Groups::default(),
            counter_metrics,
            counters_converted: 0,
            ready: VecDeque::new(),
            name_uses: HashMap::new(),
        })
    }

    /// How the files were interpreted, where they needed interpreting.
    pub fn notes(&self) -> &[String] {
        &self.input.notes
    }

    /// How many of the series so far were counters, and were turned into rates.
    pub fn counters_converted(&self) -> usize {
        self.counters_converted
    }

    fn finish(&mut self, group: Group) {
        let reader = &self.input.reader;
        let finish = |track: Track, name: &str| {
            let is_named =
                |named: &String| [name, &track.column, &track.metric].contains(&named.as_str());
            let is_counter = match (&reader.counters, reader.saved.get(name)) {
                (Counters::All, _) => true,
                (Counters::None, _) => false,
                (Counters::Named(names), _) if names.iter().any(is_named) => true,
                (_, Some(reading)) => reading.is_some(),
                (_, None) => self.counter_metrics.contains(&track.metric),
            };
            let series = track.finish(name, is_counter, reader)?;
            self.counters_converted += usize::from(is_counter);
            Ok(series)
        };
        self.ready.extend(group.into_series(&self.input.file_names, reader, finish));
    }
}

/// Reads the input once more if any metric may be a counter, as all its series decide that together.
fn counter_evidence(input: &Input) -> Result<Evidence> {
    let mut evidence = Evidence::default();
    if input.reader.counters != Counters::Recognised || !input.may_have_counters() {
        return Ok(evidence);
    }
    let mut groups = Groups::default();
    while let Some(group) = groups.next(input)? {
        for track in group.tracks.iter().filter(|track| split_suffix(&track.metric).is_some()) {
            let saved = input.reader.saved.get(&group.name(
                &track.column,
                &input.file_names,
                &input.reader,
            ));
            let values = Vec::from_iter(track.timed().into_iter().map(|(_, value)| value));
            evidence.add(&track.metric, &values, saved.map(Option::is_some));
        }
    }
    Ok(evidence)
}

impl Iterator for Stream {
    type Item = (String, Result<Series>);

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            match self.groups.next(&self.input) {
                Ok(group) => self.finish(group?),
                // The survey read all of this, so the file has changed or the disk has failed.
                Err(error) => return Some(("the rest of the input".into(), Err(error))),
            }
        }
        let (mut name, series) = self.ready.pop_front()?;
        while let Some(uses) = self.name_uses.get_mut(&name) {
            *uses += 1;
            name = format!("{name} ({uses})");
        }
        self.name_uses.insert(name.clone(), 1);
        Some((name.clone(), series.map(|series| series.named(name))))
    }
}

impl From<Stream> for Dataset {
    fn from(stream: Stream) -> Self {
        let notes = stream.notes().to_vec();
        Self { notes, ..stream.collect() }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("paths", &self.input.paths).finish_non_exhaustive()
    }
}
