//! The series that share an id, such as the metrics of one host.

use super::Reader;
use super::track::Track;
use crate::{Error, Result, Role, Series};

/// Groups with the same key are one, in whichever files they stand.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Id(String),
    /// All of a file that has no ids, by its place among the files.
    File(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Group {
    pub key: Key,
    pub tracks: Vec<Track>,
}

impl Group {
    pub fn new(key: Key) -> Self {
        Self { key, tracks: Vec::new() }
    }

    /// The track of a column, which is most likely at `place`.
    pub fn track(&mut self, place: usize, column: &str) -> &mut Track {
        let is_it = |track: &Track| track.column == column;
        let found = self
            .tracks
            .get(place)
            .is_some_and(is_it)
            .then_some(place)
            .or_else(|| self.tracks.iter().position(is_it));
        let place = found.unwrap_or_else(|| {
            self.tracks.push(Track::new(column));
            self.tracks.len() - 1
        });
        &mut self.tracks[place]
    }

    pub fn absorb(&mut self, other: Self) {
        for track in other.tracks {
            match self.tracks.iter_mut().find(|own| own.column == track.column) {
                Some(own) => own.absorb(track),
                None => self.tracks.push(track),
            }
        }
    }

    /// Its series with their names. `labels` tell the files apart, where there are several.
    pub fn finish(self, labels: &[String], reader: &Reader) -> Vec<(String, Result<Series>)> {
        let is_single =
            matches!(&self.tracks[..], [only] if !only.has_siblings) || reader.target.is_some();
        let name_of = |column: &str| match &self.key {
            Key::File(_) if labels.len() < 2 => column.to_string(),
            &Key::File(place) if is_single => labels[place].clone(),
            &Key::File(place) => format!("{}/{column}", labels[place]),
            Key::Id(id) if is_single => id.clone(),
            Key::Id(id) => format!("{id}/{column}"),
        };
        let Some(target) = &reader.target else {
            let finish = |track: Track| (name_of(&track.column), track);
            let named = self.tracks.into_iter().map(finish);
            return named
                .map(|(name, track)| (name.clone(), track.finish(&name, reader)))
                .collect();
        };
        let place =
            Reader::find(target, &Vec::from_iter(self.tracks.iter().map(|track| &*track.column)));
        let (name, mut tracks) =
            (name_of(place.map_or(target, |own| &self.tracks[own].column)), self.tracks);
        let place = place
            .ok_or_else(|| Error::parameter("target", format!("there is no column `{target}`")));
        let joined = place.and_then(|place| {
            let series = tracks.remove(place).finish(&name, reader)?;
            tracks.into_iter().try_fold(series, |series, track| {
                let column = track.column.clone();
                series.with_channel(
                    &column,
                    Role::Past,
                    track.finish(&column, reader)?.values().to_vec(),
                )
            })
        });
        vec![(name, joined)]
    }
}
