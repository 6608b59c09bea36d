//! Units in cells, as formatted exports write them: `12%`, `1.5 GiB`, `340 ms`, `1.2 K req/s`.

use super::{at_line, quoted};
use crate::Result;

const DURATIONS: [(&[&str], f64); 9] = [
    (&["ns"], 1e-9),
    (&["µs", "μs", "us"], 1e-6),
    (&["ms"], 1e-3),
    (&["s", "sec", "secs"], 1.0),
    (&["min", "mins"], 60.0),
    (&["h", "hour", "hours"], 3600.0),
    (&["day", "days"], 86_400.0),
    (&["week", "weeks"], 604_800.0),
    (&["year", "years"], 31_536_000.0),
];
const PREFIXES: [(&str, f64); 14] = [
    ("Ki", 1024.0),
    ("Mi", 1_048_576.0),
    ("Gi", 1_073_741_824.0),
    ("Ti", 1_099_511_627_776.0),
    ("Pi", 1_125_899_906_842_624.0),
    ("Mil", 1e6),
    ("Bil", 1e9),
    ("Tri", 1e12),
    ("k", 1e3),
    ("K", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
];
/// The units that take a prefix. The empty one is a plain count.
const BASES: [&str; 12] =
    ["", "B", "b", "B/s", "b/s", "Bps", "bps", "bit/s", "p/s", "pps", "Hz", "W"];

/// A cell's number and its unit, which is empty if there is none.
pub(super) fn split(cell: &str) -> (&str, &str) {
    let (number, unit) =
        cell.split_at(cell.rfind(|c: char| c.is_ascii_digit()).map_or(0, |last| last + 1));
    let is_unit = unit.trim_start().starts_with(|c: char| c.is_alphabetic() || "%°/".contains(c));
    if is_unit && !number.is_empty() { (number, unit.trim_start()) } else { (cell, "") }
}

/// The unit without its prefix, and how many of those it is.
fn base_of(unit: &str) -> (&str, f64) {
    let duration = DURATIONS.iter().find(|(names, _)| names.contains(&unit));
    let prefixed = PREFIXES.iter().find_map(|&(prefix, factor)| {
        let rest = unit.strip_prefix(prefix)?;
        (BASES.contains(&rest) || rest.starts_with(' ')).then(|| (rest.trim_start(), factor))
    });
    duration.map(|&(_, factor)| ("s", factor)).or(prefixed).unwrap_or((unit, 1.0))
}

/// The unit that all cells of a series come to.
#[derive(Clone, Debug, Default)]
pub(super) struct Units {
    /// With the first cell that showed it, and its line.
    base: Option<(String, String, u64)>,
    has_converted: bool,
}

impl Units {
    /// `number`, from `cell`, in the series' unit.
    pub fn convert(&mut self, line: u64, cell: &str, number: f64) -> Result<f64> {
        let unit = split(cell).1;
        if unit.is_empty() && (number == 0.0 || !number.is_finite()) {
            return Ok(number);
        }
        let (base, factor) = if unit.is_empty() { ("", 1.0) } else { base_of(unit) };
        let (known, example, first) =
            self.base.get_or_insert_with(|| (base.into(), cell.into(), line));
        if known != base {
            let (cell, example) = (quoted(cell), quoted(example));
            return Err(at_line(
                line,
                format!("{cell} is not in the same unit as {example} on line {first}"),
            ));
        }
        self.has_converted |= factor != 1.0;
        // Dividing by 1000 is exact where multiplying by 0.001 is not.
        Ok(if factor < 1.0 { number / factor.recip().round() } else { number * factor })
    }

    pub fn base(&self) -> &str {
        self.base.as_ref().map_or("", |(base, ..)| base)
    }

    pub fn note(&self) -> Option<String> {
        let base = if self.base().is_empty() { "plain numbers" } else { self.base() };
        self.has_converted.then(|| format!("units converted to {base}"))
    }
}
