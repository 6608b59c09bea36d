//! Units in cells, as formatted exports write them: `12%`, `1.5 GiB`, `340 ms`, `1.2 K req/s`.

use crate::Result;
use crate::io::read::{at_line, quoted};
use crate::units::Unit;

/// A cell's number, and what follows it. Of `314 MiB / 7.6 GiB`, only the part before the limit counts.
pub(super) fn split(cell: &str) -> (&str, &str) {
    if !cell.ends_with(|c: char| !c.is_ascii_digit()) && !cell.contains(" / ") {
        return (cell, "");
    }
    let is_limit = |rest: &str| rest.trim_start().starts_with(|c: char| c.is_ascii_digit());
    let used = cell.split_once('/').filter(|(used, rest)| {
        is_limit(rest)
            && !used.ends_with(|c: char| c.is_ascii_digit())
            && !rest.contains(['/', ':'])
    });
    let cell = used.map_or(cell, |(used, _)| used.trim_end());
    let end = cell.rfind(|c: char| c.is_ascii_digit()).map_or(0, |last| last + 1);
    if end == 0 || &cell[end..] == "." { (cell, "") } else { cell.split_at(end) }
}

/// Whether what follows a number is a unit. Any word will do after a space, but `5xx` is a label.
pub(super) fn is_unit(text: &str) -> bool {
    let symbol = text.trim_start();
    let is_spaced = symbol.len() < text.len();
    let is_word = symbol.starts_with(|c: char| c.is_alphabetic() || "%°/€".contains(c))
        && !symbol.split_whitespace().any(super::dates::is_calendar_word);
    is_word
        && symbol.parse().is_ok_and(|unit: Unit| {
            is_spaced || unit.is_known() || !unit.has_measure() || symbol == "€"
        })
}

/// What a bare prefix, as in `506G` or `52m`, stands for in a column.
#[derive(Clone, Copy, Debug, Default)]
pub enum BarePrefix {
    /// A multiple.
    #[default]
    Count,
    /// A multiple of the base of the column's unit.
    Of(Unit),
    /// Bytes in powers of 1,024, as `df -h` writes them.
    Size,
    /// `m` is a minute.
    Duration,
}

impl BarePrefix {
    pub fn under(title: &str, unit: Option<Unit>) -> Self {
        let has_word = |words: &[&str]| {
            super::titles::words(title).iter().any(|word| words.contains(&word.as_str()))
        };
        match unit {
            Some(unit) if unit.base().as_str() == "s" => Self::Duration,
            Some(unit)
                if unit.base().as_str() == "B"
                    && unit.convert(1.0, unit.base()).is_some_and(|size| size % 1000.0 != 0.0) =>
            {
                Self::Size
            }
            Some(unit) => Self::Of(unit),
            None if has_word(&[
                "size",
                "used",
                "avail",
                "available",
                "free",
                "mem",
                "memory",
                "rss",
            ]) =>
            {
                Self::Size
            }
            None if has_word(&["duration", "time", "elapsed", "age", "uptime", "latency"]) => {
                Self::Duration
            }
            None => Self::Count,
        }
    }

    fn unit_of(self, symbol: &str) -> Result<Unit> {
        // Grafana sets its units apart from the number, and its `kb` is bits.
        let unit: Unit = if symbol == "kb" { "kB" } else { symbol }.parse()?;
        let prefix = unit.as_str();
        let completed = match self {
            _ if prefix.is_empty() || unit.has_measure() || unit.is_rate() => None,
            Self::Duration if prefix == "m" => "min".parse().ok(),
            Self::Size if symbol.len() == 1 && prefix != "m" => {
                format!("{}iB", prefix.to_uppercase()).parse().ok()
            }
            Self::Of(column) if column.has_measure() && column.as_str() != "%" => {
                format!("{prefix} {}", column.base()).parse().ok()
            }
            _ => None,
        };
        Ok(completed.unwrap_or(unit))
    }
}

/// Brings all cells of a series to one unit.
#[derive(Clone, Debug, Default)]
pub struct CellUnits {
    pub bare_prefix: BarePrefix,
    first: Option<Box<FirstCell>>,
    /// Whether the first cell had no unit.
    pub are_plain: bool,
    has_converted: bool,
}

#[derive(Clone, Debug)]
struct FirstCell {
    base: Unit,
    text: String,
    line: u64,
}

impl CellUnits {
    /// `number`, from `cell`, in the series' unit.
    pub fn convert(&mut self, line: u64, cell: &str, number: f64) -> Result<f64> {
        let symbol = if number.is_finite() { split(cell).1 } else { "" };
        if symbol.is_empty() && (self.are_plain || number == 0.0 || !number.is_finite()) {
            return Ok(number);
        }
        let unit = self.bare_prefix.unit_of(symbol)?;
        let base = unit.base();
        let first =
            self.first.get_or_insert_with(|| Box::new(FirstCell { base, text: cell.into(), line }));
        self.are_plain = first.base.as_str().is_empty();
        let converted = unit.convert(number, first.base).filter(|_| base == first.base);
        self.has_converted |= converted != Some(number);
        converted.ok_or_else(|| {
            let (cell, example) = (quoted(cell), quoted(&first.text));
            at_line(
                line,
                format!("{cell} is not in the same unit as {example} on line {}", first.line),
            )
        })
    }

    /// The unit that the cells name, if they do.
    pub fn unit(&self) -> Option<Unit> {
        self.first.as_ref().map(|first| first.base).filter(|base| !base.as_str().is_empty())
    }

    pub fn note(&self) -> Option<String> {
        let target = self.unit().map_or("plain numbers".into(), |unit| unit.to_string());
        self.has_converted.then(|| format!("units converted to {target}"))
    }
}
