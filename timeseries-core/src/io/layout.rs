//! Which column is the time, which the id, and which are values.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::rows::Row;
use super::table::{Table, sample};
use super::{at_line, in_file, numbers, quoted, times};
use crate::Result;
use crate::limits::at_most;

const MOST_IDS: usize = 20;
const MOST_COLUMNS: usize = 100_000;

/// In order of preference.
const TIME_NAMES: [&str; 20] = [
    "ds",
    "timestamp",
    "datetime",
    "date",
    "time",
    "ts",
    "epoch",
    "unixtime",
    "t",
    "step",
    "second",
    "seconds",
    "minute",
    "hour",
    "day",
    "index",
    "week",
    "month",
    "quarter",
    "year",
];
const ID_NAMES: [&str; 8] =
    ["uniqueid", "id", "series", "host", "hostname", "instance", "vm", "metric"];

#[derive(Debug)]
pub(super) struct Layout {
    pub time: Option<usize>,
    /// Whether its title promises dates, which a spreadsheet may have saved as numbers.
    pub dates_promised: bool,
    /// A time of day that stands apart from its date.
    clock: Option<usize>,
    /// The columns that together say which series a row is about.
    ids: Vec<usize>,
    /// Each with its name.
    pub values: Vec<(usize, String)>,
    /// Columns that hold something and are not used.
    pub ignored: Vec<String>,
    pub width: usize,
}

impl Layout {
    /// With `only_y`, a table that has `ds` and `y` has no other values.
    pub fn of(table: &Table, only_y: bool) -> Result<Self> {
        let sample = sample(table.rows()?)?;
        let width = match &table.header {
            Some(header) => header.width(),
            None => sample.iter().map(Row::width).max().unwrap_or(0),
        };
        at_most("the number of columns", width, MOST_COLUMNS)?;
        let title = |column: usize| table.header.as_ref().map_or("", |header| header.cell(column));
        let keys: Vec<String> = (0..width).map(|column| key(title(column))).collect();
        let named =
            |names: &[&str]| names.iter().find_map(|name| keys.iter().position(|key| key == name));
        let filled = |column: usize| {
            sample.iter().map(move |row| row.cell(column)).filter(|cell| !numbers::is_missing(cell))
        };
        let mostly = |column: usize, test: fn(&str) -> bool| {
            2 * filled(column).filter(|cell| test(cell)).count() > filled(column).count()
        };

        let dated = |&column: &usize| mostly(column, times::is_date);
        let time = named(&TIME_NAMES)
            .filter(dated)
            .or_else(|| (0..width).find(dated))
            .or_else(|| named(&TIME_NAMES))
            .or_else(|| counts_along(&sample, title(0).is_empty()).then_some(0))
            .filter(|_| width > 1);
        if time.is_none() && width > 1 && table.header.is_none() {
            return Err(in_file("no column holds times: add a header row that names the columns"));
        }
        let clock =
            (0..width).find(|&column| time != Some(column) && mostly(column, times::is_clock));
        let others = || (0..width).filter(|&column| time != Some(column) && clock != Some(column));
        let dates_promised = time.is_some_and(|column| keys[column].starts_with("date"));
        let mut layout = Self {
            time,
            dates_promised,
            clock,
            ids: vec![],
            values: vec![],
            ignored: vec![],
            width,
        };

        // A column of words is the id only if something is needed to tell the rows apart.
        let distinct: HashSet<_> = sample.iter().map(|row| layout.time_of(row)).collect();
        let times_repeat = time.is_some() && 10 * distinct.len() < 9 * sample.len();
        let groups_rows = |&column: &usize| {
            let ids: HashSet<_> = filled(column).collect();
            times_repeat || keys[column] == "uniqueid" || ids.len() < sample.len()
        };
        let is_words = |column: usize| {
            mostly(column, |cell| !cell.starts_with(numbers::is_start) || is_address(cell))
        };
        let id = named(&ID_NAMES)
            .or_else(|| others().find(|&column| title(column).to_lowercase().ends_with("_id")))
            .filter(|&column| {
                width > 1
                    && (!["metric", "series"].contains(&&*keys[column])
                        || is_words(column)
                        || times_repeat && keys[column] == "series")
            })
            .filter(groups_rows)
            .or_else(|| {
                others().find(|&column| {
                    is_words(column)
                        && (times_repeat || time.is_some() && has_few_names(table, column))
                })
            });

        if time.is_none() && id != Some(0) && width > 1 && is_words(0) {
            let cell = quoted(filled(0).next().unwrap_or_default());
            let advice = "write times as 2026-01-31 09:00:00, and give each time a row";
            return Err(at_line(table.first_line, format!("{cell} is not a time: {advice}")));
        }

        // More columns of words join the id while each tells many more rows apart.
        layout.ids.extend(id);
        for column in others()
            .filter(|&column| times_repeat && id != Some(column) && is_words(column))
            .take(MOST_IDS)
        {
            let rows = |own: &Self| {
                HashSet::<_>::from_iter(sample.iter().map(|row| (own.time_of(row), own.id_of(row))))
                    .len()
            };
            let before = rows(&layout);
            layout.ids.push(column);
            if 10 * before >= 9 * rows(&layout) {
                layout.ids.pop();
            }
        }

        let target = named(&["y"]).filter(|_| only_y && named(&["ds"]).is_some());
        let mut uses = HashMap::new();
        for column in others().filter(|column| !layout.ids.contains(column)) {
            let unnamed = title(column).is_empty();
            let name: String = match title(column) {
                "" if width <= 2 => "y".into(),
                "" => format!("column {}", column + 1),
                title => title.into(),
            };
            let name = match *uses.entry(name.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
                1 => name,
                repeat => format!("{name} ({repeat})"),
            };
            let is_value = target.map_or_else(
                || {
                    width == 1
                        || !(is_words(column)
                            || dated(&column)
                            || unnamed && table.header.is_some())
                },
                |target| column == target,
            );
            if is_value {
                layout.values.push((column, name));
            } else if filled(column).next().is_some() {
                layout.ignored.push(name);
            }
        }
        if layout.values.is_empty() {
            let row = sample.first().map(|row| row.cells().collect::<Vec<_>>().join(" "));
            let reason = format!("no column holds numbers in {}", quoted(&row.unwrap_or_default()));
            return Err(at_line(table.first_line, reason));
        }
        Ok(layout)
    }

    /// `None` if the file has no ids.
    pub fn id_of(&self, row: &Row) -> Option<String> {
        let (&first, rest) = self.ids.split_first()?;
        Some(
            rest.iter()
                .fold(row.cell(first).into(), |id: String, &column| id + "/" + row.cell(column)),
        )
    }

    /// The row's time as it is written; empty if the file has no times.
    pub fn time_of<'r>(&self, row: &'r Row) -> Cow<'r, str> {
        let date = self.time.map_or("", |column| row.cell(column));
        self.clock.map_or(date.into(), |clock| format!("{date} {}", row.cell(clock)).into())
    }
}

/// Whether a column names every row of the file, and comes back to each of several names often.
fn has_few_names(table: &Table, column: usize) -> bool {
    let (mut names, mut rows) = (HashSet::new(), 0);
    for row in table.rows().into_iter().flatten().flatten() {
        names.insert(row.cell(column).to_owned());
        rows += 1;
        if rows >= 100_000 && (2..=rows / 10).contains(&names.len()) || names.len() > 100_000 {
            break;
        }
    }
    !names.contains("") && (2..=rows / 10).contains(&names.len())
}

fn is_address(cell: &str) -> bool {
    cell.parse::<std::net::IpAddr>().is_ok() && !numbers::is_number(cell)
        || cell.parse::<std::net::SocketAddr>().is_ok()
}

pub(super) fn is_time_name(title: &str) -> bool {
    TIME_NAMES.contains(&key(title).as_str())
}

/// A title without case, punctuation or a unit in brackets.
pub(super) fn key(title: &str) -> String {
    let name = title.split(['(', '[']).next().unwrap_or_default();
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether the first column is a time or a row number that its title does not give away: it moves
/// one way only and, unless it has no title, by equal steps.
fn counts_along(sample: &[Row], untitled: bool) -> bool {
    let Ok(ticks) = sample.iter().map(|row| row.cell(0).parse()).collect::<Result<Vec<f64>, _>>()
    else {
        return false;
    };
    let steps: Vec<f64> = ticks.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let one_way = steps.iter().all(|&step| step > 0.0) || steps.iter().all(|&step| step < 0.0);
    let even = steps.len() > 2 && steps.iter().all(|&step| step == steps[0]);
    let looks_like_time = ticks.first().is_some_and(|&first| first >= 1e9 || first <= 1.0);
    // Unix times from 2001 to 2096 may also have jitter and gaps.
    let usual = crate::stats::median(&steps);
    let regular = steps.len() > 2
        && 3 * steps.iter().filter(|&step| (step / usual - 1.0).abs() < 0.1).count()
            > 2 * steps.len();
    let is_unix = [1.0, 1e3, 1e6, 1e9]
        .iter()
        .any(|unit| ticks.iter().all(|tick| (1e9..4e9).contains(&(tick / unit))));
    one_way && (untitled || even && looks_like_time || regular && is_unix)
}
