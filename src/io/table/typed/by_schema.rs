//! Roles from a schema alone, so that a series reads the same whatever other rows come with it.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Schema};

use super::block::Block;
use super::ticks::is_temporal;
use super::{Held, titles_of};
use crate::fleet::CounterReading;
use crate::io::cells::times::TimeStyle;
use crate::io::cells::titles::key;
use crate::io::counters::{Evidence, split_suffix};
use crate::io::group::{Group, Key};
use crate::io::sizes::{compact, with_capacity_of};
use crate::io::source::Source;
use crate::io::table::id_columns::{REMARKS, is_id_title, is_thing};
use crate::io::table::layout::{Layout, name_values, place_of};
use crate::io::table::survey::Survey;
use crate::io::table::time_column::{TIME_TITLES, TimeColumns, is_zone_title};
use crate::io::table::{Sheet, Table};
use crate::io::write::WholeTimes;
use crate::io::{Reader, in_file, quoted};
use crate::{Error, Result, Series};

/// Columns of words under these titles say something of a row, and not which series it is about.
const ATTRIBUTES: [&str; 4] = ["unit", "units", "status", "state"];

/// The columns of a long table that are read: the ids, the time, the value, and then any others.
#[derive(Debug)]
pub struct Columns {
    /// Their places in the table.
    pub places: Vec<usize>,
    /// How many are ids.
    pub ids: usize,
    /// Of those columns alone.
    table: Table,
    layout: Layout,
    reader: Reader,
}

/// One series, and how its times were written.
pub struct Read {
    pub series: Series,
    pub whole_times: Option<WholeTimes>,
}

/// The columns that have no role yet.
struct Free<'a> {
    titles: Vec<&'a str>,
    types: Vec<&'a DataType>,
    taken: Vec<usize>,
}

impl Free<'_> {
    fn take_named(&mut self, name: &str) -> Result<usize> {
        let column = place_of(name, &self.titles)?;
        if self.taken.contains(&column) {
            return Err(in_file(&format!("{} is given for two roles", quoted(name))));
        }
        self.taken.push(column);
        Ok(column)
    }

    /// Those for which `suits` holds of their title and type.
    fn having(&self, suits: impl Fn(&str, &DataType) -> bool) -> Vec<usize> {
        let is_it = |column: &usize| {
            !self.taken.contains(column) && suits(self.titles[*column], self.types[*column])
        };
        (0..self.titles.len()).filter(is_it).collect()
    }

    /// The first of `among` that has the first of these titles.
    fn titled(&self, among: &[usize], keys: &[&str]) -> Option<usize> {
        keys.iter().find_map(|wanted| {
            among.iter().copied().find(|&column| key(self.titles[column]) == *wanted)
        })
    }

    /// The one of `candidates` with a usual title, or else the only one.
    fn take_one(
        &mut self,
        role: &str,
        candidates: &[usize],
        usual: &[&str],
    ) -> Result<Option<usize>> {
        let column = match (self.titled(candidates, usual), candidates) {
            (Some(column), _) | (None, &[column]) => column,
            (None, []) => return Ok(None),
            _ => {
                return Err(in_file(&format!(
                    "{} could each be the {role} column: name it",
                    self.listed(candidates)
                )));
            }
        };
        self.taken.push(column);
        Ok(Some(column))
    }

    fn none_for(&self, role: &str) -> Error {
        let all = Vec::from_iter(
            (0..self.titles.len()).filter(|&column| !self.titles[column].is_empty()),
        );
        in_file(&format!("name the {role} column, as none is clearly that: {}", self.listed(&all)))
    }

    fn listed(&self, columns: &[usize]) -> String {
        Vec::from_iter(columns.iter().take(30).map(|&column| quoted(self.titles[column])))
            .join(", ")
    }

    /// A date may be that of a partition, and a timestamp that of a load, so a usual title wins only on a timestamp.
    fn take_time(&mut self) -> Result<usize> {
        const USUAL: [&str; 4] = ["ds", "timestamp", "time", "ts"];
        let timestamps = self.having(|_, kind| matches!(kind, DataType::Timestamp(..)));
        let likely = self.having(|title, kind| is_temporal(kind) || USUAL.contains(&&*key(title)));
        let candidates = match self.titled(&timestamps, &USUAL) {
            Some(column) => vec![column],
            None if likely.is_empty() => {
                self.having(|title, _| TIME_TITLES.contains(&&*key(title)))
            }
            None => likely,
        };
        self.take_one("time", &candidates, &[])?.ok_or_else(|| self.none_for("time"))
    }

    fn take_id(&mut self) -> Result<Option<usize>> {
        let candidates = self.having(|title, kind| {
            let is_attribute =
                [&ATTRIBUTES[..], &REMARKS, &TIME_TITLES].concat().contains(&&*key(title))
                    || is_zone_title(title);
            is_id_title(title)
                || kind.is_string() && !is_attribute && key(title) != "y"
                || kind.is_integer() && key(title) != "index" && is_thing(&key(title))
        });
        self.take_one("id", &candidates, &["uniqueid"])
    }

    fn take_value(&mut self) -> Result<usize> {
        let candidates =
            self.having(|title, kind| kind.is_numeric() && !title.is_empty() || key(title) == "y");
        self.take_one("value", &candidates, &["y"])?.ok_or_else(|| self.none_for("value"))
    }
}

impl Columns {
    /// `schema` has no dictionaries.
    pub fn of(schema: &Schema, reader: &Reader) -> Result<Self> {
        let titles = titles_of(schema)?;
        let mut free = Free {
            titles: titles.iter().map(String::as_str).collect(),
            types: schema.fields().iter().map(|field| field.data_type()).collect(),
            taken: Vec::new(),
        };
        if reader.columns.len() > 1 || reader.capacities.len() > 1 || reader.target.is_some() {
            return Err(Error::parameter(
                "reader",
                "a job takes one value column, one capacity and no target",
            ));
        } else if reader.time_column.as_deref() == Some("") {
            return Err(Error::parameter(
                "reader",
                "a job needs a time column, as its rows may come in any order",
            ));
        }
        let mut take_all = |names: &[String]| {
            let names = names.iter().filter(|name| !name.is_empty());
            names.map(|name| free.take_named(name)).collect::<Result<Vec<_>>>()
        };
        let ids = reader.id_columns.as_deref().map(&mut take_all).transpose()?;
        let time = take_all(reader.time_column.as_slice())?.pop();
        let value = take_all(&reader.columns)?.pop();
        let extras = [take_all(&reader.regressors)?, take_all(&reader.capacities)?].concat();
        let time = time.map_or_else(|| free.take_time(), Ok)?;
        let ids = ids.map_or_else(|| free.take_id().map(Vec::from_iter), Ok)?;
        let value = value.map_or_else(|| free.take_value(), Ok)?;
        let unit = free.titled(&free.having(|_, kind| kind.is_string()), &["unit", "units"]);
        for column in [time, value].into_iter().chain(extras.iter().copied()) {
            let kind = free.types[column];
            if !(kind.is_numeric()
                || kind.is_string()
                || kind.is_null()
                || column == time && is_temporal(kind))
            {
                let what = if column == time { "times" } else { "numbers" };
                return Err(in_file(&format!(
                    "{} holds {kind}, and not {what}",
                    quoted(&titles[column])
                )));
            }
        }

        if let Some(&zones) = free.having(|title, _| is_zone_title(title)).first()
            && free.types[time].is_string()
            && reader.zone.is_none()
        {
            let column = quoted(&titles[zones]);
            return Err(in_file(&format!(
                "{column} is not read: give the time zone, or make the times timestamps"
            )));
        }

        let places = [&ids[..], &[time, value], &extras, unit.as_slice()].concat();
        let picked = schema.project(&places).map_err(crate::io::unreadable)?;
        let table = Table::new(Source::Columns(Arc::new(Held(picked.into(), Vec::new()))))?;
        let values = Vec::from_iter((ids.len() + 1..).take(1 + extras.len()));
        let layout = Layout {
            time: TimeColumns::One(ids.len()),
            ids: (0..ids.len()).collect(),
            labels: ids.len(),
            values: name_values(&table, &values, Some(values[0])),
            has_siblings: false,
            unit_column: unit.map(|_| places.len() - 1).filter(|_| extras.is_empty()),
            spare_labels: Vec::new(),
            notes: Vec::new(),
        };
        let columns = Self { places, ids: ids.len(), table, layout, reader: reader.clone() };
        columns.has_zone().map(|_| columns)
    }

    /// Whether the series are in a zone that may change its clocks.
    pub fn has_zone(&self) -> Result<bool> {
        Ok(self.reader.zone.is_some() || self.table.zone_of(&self.layout.time)?.is_some())
    }

    pub fn has_regressors(&self) -> bool {
        !self.reader.regressors.is_empty()
    }

    /// The series in `rows`, which has these columns alone and one id. If it has a saved model, `saved` has its
    /// last reading as a counter, or none.
    pub fn read(&self, rows: RecordBatch, saved: Option<Option<CounterReading>>) -> Result<Read> {
        let block = Block::new(rows, 1, None);
        let mut survey = Survey::new(&self.table, &self.reader);
        survey.see_spellings(&self.layout, &block)?;
        let sheet = Sheet::conclude(self.table.clone(), self.layout.clone(), survey, &self.reader)?;
        let mut group = Group::new(Key::File(0));
        let runs = sheet.runs_in(&block)?;
        let mut buffer = String::new();
        for (run, labels) in runs.labels.iter().enumerate() {
            let id = sheet.id_of(&labels, &mut buffer);
            group.key = Key::Id(id.into());
            runs.read(run, &labels, id, &mut group, &self.reader);
        }
        let whole_times = match sheet.style {
            _ if !block.column(self.ids).data_type().is_integer() => None,
            TimeStyle::Unix(unit) => Some(WholeTimes::Unix(unit as i64)),
            TimeStyle::Dates(_) => {
                let last = block.text(&[self.ids], (0..block.len()).rev().take(1))?;
                last.iter().next().map(|row| WholeTimes::Digits(row.cell(self.ids).len()))
            }
            _ => None,
        };
        Ok(Read { series: self.series_of(group, saved)?, whole_times })
    }

    fn series_of(&self, mut group: Group, saved: Option<Option<CounterReading>>) -> Result<Series> {
        let capacity = group.tracks.pop_if(|_| !self.reader.capacities.is_empty());
        let name = group.name(&self.layout.values[0].name, &[], &self.reader);
        let reader = Reader {
            saved: Arc::new(HashMap::from_iter(saved.map(|reading| (name.clone(), reading)))),
            rows_have_no_order: true,
            // The capacity is known by its place, so no other column is taken for it by a word in its name.
            capacities: Vec::new(),
            ..self.reader.clone()
        };
        let mut evidence = Evidence::default();
        for track in
            group.tracks.iter().take(1).filter(|track| split_suffix(&track.metric).is_some())
        {
            evidence.add(track, saved.map(|reading| reading.is_some()));
        }
        let (counters, _) = evidence.conclude();
        let mut all = group.into_series(&[], &reader, |track, name| {
            let is_counter = reader.is_counter(&track, name, &counters);
            track.finish(name, is_counter, &reader)
        });
        let (_, series) = all.pop().ok_or(Error::TooShort { needed: 2, given: 0 })?;
        let mut series = series?.named(name);
        // A saved model has the capacity that it was last given.
        if let Some(track) = capacity.filter(|track| saved.is_none() || !track.is_blank()) {
            let title = track.column.clone();
            series = with_capacity_of(
                &compact(&track.finish(&title, false, &reader)?.named(title))?,
                series,
            )?;
        }
        reader.apply_ignored(series)
    }
}
