//! From a table to series.

use std::collections::HashMap;
use std::io::Read;

use super::layout::Layout;
use super::numbers::{self, DecimalMark, MarkSurvey};
use super::table::{Row, Table};
use super::times::{TimeStyle, TimeSurvey};
use super::{Dataset, at_line, decode, quoted};
use crate::{Result, Series};

/// Reads the series in a CSV file.
///
/// | Shape | Series |
/// |---|---|
/// | `unique_id,ds,y` | one per id |
/// | a time column and value columns | one per column |
/// | an id, a time and several value columns | one per id and column, named `id/column` |
/// | value columns alone, or one bare column | one per column, without times |
///
/// The separator, decimal mark, date format and Unix time unit are found from the contents, and
/// what is ambiguous is an error. Samples are put on a grid by [`Series::from_samples`]. A bad
/// cell fails its own series only.
pub fn read_csv(reader: impl Read) -> Result<Dataset> {
    let text = decode(reader)?;
    let table = Table::new(&text)?;
    let layout = Layout::of(&table)?;

    let (mut marks, mut times) = (MarkSurvey::default(), TimeSurvey::new());
    for row in table.rows() {
        if row.width() > layout.width {
            let (cells, columns) = (row.width(), layout.width);
            return Err(at_line(row.line, format!("{cells} cells stand under {columns} columns")));
        }
        layout.values.iter().for_each(|&(column, _)| marks.see(row.line, row.cell(column)));
        times.see(row.line, &layout.time_of(&row));
    }
    let mark = marks.conclude(table.separator == b';')?;
    let (style, time_note) = times.conclude(layout.dates_promised)?;

    let reader = Reader { table: &table, layout: &layout, mark };
    let mut dataset = match style {
        _ if layout.time.is_none() => {
            reader.read(|row| Ok(row.line), |rows| Ok(reader.untimed(rows)))
        }
        TimeStyle::Numbers => reader.read(
            |row| TimeStyle::read_number(row.line, &layout.time_of(row)),
            Series::from_numbered,
        ),
        _ => {
            reader.read(|row| style.read_time(row.line, &layout.time_of(row)), Series::from_samples)
        }
    };
    let ignored: Vec<String> = layout.ignored.iter().map(|name| quoted(name)).collect();
    let notes = [
        (table.titles > 0).then(|| format!("title rows skipped: {}", table.titles)),
        (mark.0 == ',').then(|| "the decimal mark is a comma".into()),
        (!ignored.is_empty()).then(|| format!("columns not forecast: {}", ignored.join(", "))),
        time_note,
    ];
    dataset.notes.extend(notes.into_iter().flatten());
    Ok(dataset)
}

struct Reader<'a> {
    table: &'a Table<'a>,
    layout: &'a Layout,
    mark: DecimalMark,
}

/// The samples of one series, or the first fault among them.
type Samples<T> = Result<Vec<(T, f64)>>;

impl Reader<'_> {
    fn read<T: Copy>(
        &self,
        time_of: impl Fn(&Row) -> Result<T>,
        build: impl Fn(Vec<(T, f64)>) -> Result<Series>,
    ) -> Dataset {
        let columns = &self.layout.values;
        let mut groups: Vec<(String, Vec<Samples<T>>)> = Vec::new();
        let mut places: HashMap<String, usize> = HashMap::new();
        for row in self.table.rows() {
            let id = self.layout.id.map_or("", |column| row.cell(column));
            let place = places.get(id).copied().unwrap_or_else(|| {
                places.insert(id.into(), groups.len());
                groups.push((id.into(), vec![Ok(Vec::new()); columns.len()]));
                groups.len() - 1
            });
            let time = time_of(&row);
            for (samples, &(column, _)) in groups[place].1.iter_mut().zip(columns) {
                let (Ok(list), cell) = (&mut *samples, row.cell(column)) else { continue };
                match (&time, self.mark.read(row.line, cell)) {
                    (Ok(time), Ok(value)) => list.push((*time, value)),
                    (Err(_), _) if numbers::is_missing(cell) => {}
                    (Err(error), _) => *samples = Err(error.clone()),
                    (_, Err(error)) => *samples = Err(error),
                }
            }
        }

        let mut dataset = Dataset::default();
        let mut uses: HashMap<String, usize> = HashMap::new();
        for (id, members) in groups {
            for (samples, (_, column)) in members.into_iter().zip(columns) {
                let name = match (self.layout.id, columns.len()) {
                    (None, _) => column.clone(),
                    (Some(_), 1) => id.clone(),
                    _ => format!("{id}/{column}"),
                };
                let name = match *uses.entry(name.clone()).and_modify(|n| *n += 1).or_insert(1) {
                    1 => name,
                    repeat => format!("{name} ({repeat})"),
                };
                match samples.and_then(&build) {
                    Ok(series) => dataset.series.push(series.named(name)),
                    Err(error) => dataset.failed.push((name, error)),
                }
            }
        }
        dataset
    }

    /// Without times, only its line says where a value belongs. In a bare column a blank line is
    /// how a spreadsheet saves a missing value, unless every row has one after it.
    fn untimed(&self, rows: Vec<(u64, f64)>) -> Series {
        let spacing = rows.windows(2).map(|pair| pair[1].0 - pair[0].0).min().unwrap_or(1).max(1);
        let mut values = Vec::with_capacity(rows.len());
        for &(line, value) in &rows {
            if self.layout.width == 1 {
                values.resize(((line - rows[0].0) / spacing) as usize, f64::NAN);
            }
            values.push(value);
        }
        match values.len().saturating_sub(rows.len()) {
            0 => values.into(),
            blank => Series::from(values).with_note(format!("blank lines, kept as gaps: {blank}")),
        }
    }
}
