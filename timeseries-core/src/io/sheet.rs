//! A table that has been looked through once, so that each row can now be read on its own.

use super::group::{Group, Key};
use super::layout::Layout;
use super::numbers::{self, DecimalMark, MarkSurvey};
use super::rows::Row;
use super::table::Table;
use super::times::{TimeStyle, TimeSurvey};
use super::track::Tick;
use super::{Reader, at_line, quoted};
use crate::Result;

#[derive(Debug)]
pub(super) struct Sheet {
    pub table: Table,
    layout: Layout,
    mark: DecimalMark,
    style: TimeStyle,
    /// Its place among the files.
    place: usize,
    has_siblings: bool,
    /// The line of a last row that was cut short.
    cut_line: Option<u64>,
    pub notes: Vec<String>,
}

impl Sheet {
    /// Finds how numbers and times are written, and tells `see` each row's key and line.
    pub fn survey(
        table: Table,
        place: usize,
        reader: &Reader,
        mut see: impl FnMut(Key, u64),
    ) -> Result<Self> {
        let mut layout = Layout::of(&table, reader.columns.is_empty() && reader.target.is_none())?;
        let has_siblings = layout.values.len() > 1;
        layout.values = reader.pick(layout.values, |(_, name)| name)?;
        let (mut marks, mut times) = (MarkSurvey::default(), TimeSurvey::new(reader.date_order));
        let (mut short_rows, mut cut_line) = (0, None);
        for row in table.rows()? {
            let row = row?;
            // A file that was cut off may end in the middle of a number.
            short_rows += usize::from(row.cells.len() < layout.width);
            cut_line = (row.cells.len() < layout.width
                && short_rows == 1
                && row.line > table.first_line + 2)
                .then_some(row.line);
            if row.width() > layout.width {
                let (cells, columns) = (row.width(), layout.width);
                return Err(at_line(
                    row.line,
                    format!("{cells} cells stand under {columns} columns"),
                ));
            }
            layout.values.iter().for_each(|&(column, _)| marks.see(row.line, row.cell(column)));
            times.see(row.line, &layout.time_of(&row));
            see(layout.id_of(&row).map_or(Key::File(place), Key::Id), row.line);
        }
        let mark =
            reader.decimal_mark.map_or_else(|| marks.conclude(table.separator == b';'), Ok)?;
        let (style, time_note) = times.conclude(layout.dates_promised, reader.zone.is_some())?;

        let ignored: Vec<String> = layout.ignored.iter().map(|name| quoted(name)).collect();
        let notes = [
            (table.titles > 0).then(|| format!("title rows skipped: {}", table.titles)),
            (mark == DecimalMark::Comma).then(|| "the decimal mark is a comma".into()),
            (!ignored.is_empty()).then(|| format!("columns not forecast: {}", ignored.join(", "))),
            time_note,
            cut_line.map(|line| format!("the last row, on line {line}, is cut short and left out")),
        ];
        Ok(Self {
            table,
            layout,
            mark,
            style,
            place,
            has_siblings,
            cut_line,
            notes: notes.into_iter().flatten().collect(),
        })
    }

    /// The titles of the value columns.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.layout.values.iter().map(|(_, name)| name.as_str())
    }

    pub fn key_of(&self, row: &Row) -> Key {
        self.layout.id_of(row).map_or(Key::File(self.place), Key::Id)
    }

    /// Adds a row's samples to its group. A bad cell fails its own series only.
    pub fn read(&self, row: &Row, group: &mut Group, reader: &Reader) {
        let tick = match self.layout.time {
            None if self.layout.width == 1 => Ok(Tick::Line(row.line)),
            None => Ok(Tick::Row),
            Some(_) => self.style.read(row.line, &self.layout.time_of(row), reader.zone.as_ref()),
        };
        for (place, (column, name)) in self.layout.values.iter().enumerate() {
            let (is_new, cell) = (place >= group.tracks.len(), row.cell(*column));
            let title =
                if let (Key::Id(id), 1, true) = (&group.key, self.layout.values.len(), is_new) {
                    id.clone()
                } else {
                    String::new()
                };
            let track = group.track(place, name);
            if is_new {
                track.has_siblings = self.has_siblings;
                // Grafana titles a Prometheus series `name{label="value"}`.
                let metric = [&title, name].into_iter().find_map(|own| own.split_once('{'));
                track.metric = metric.map(|(metric, _)| metric.into()).unwrap_or_default();
            }
            if (tick.is_ok() || !numbers::is_missing(cell)) && self.cut_line != Some(row.line) {
                let value = self
                    .mark
                    .read(row.line, cell)
                    .and_then(|own| track.units.convert(row.line, cell, own));
                track.push(tick.clone().and_then(|tick| Ok((tick, value?))));
            }
        }
    }
}
