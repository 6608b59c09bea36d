//! What one cell of a table says: a number, a time, or a title.

pub(super) mod dates;
pub(super) mod numbers;
pub(super) mod times;
pub(super) mod titles;
pub(super) mod units;

use dates::Written;

/// Words that say how a row stands, and not which series it is about.
const FLAGS: [&str; 26] = [
    "true",
    "false",
    "t",
    "f",
    "yes",
    "no",
    "y",
    "n",
    "on",
    "off",
    "wahr",
    "falsch",
    "vrai",
    "faux",
    "ok",
    "good",
    "normal",
    "warn",
    "warning",
    "critical",
    "alarm",
    "error",
    "failed",
    "healthy",
    "unhealthy",
    "degraded",
];

/// What a cell looks like, whatever column it stands in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Missing,
    Number,
    /// With or without a time of day.
    Date,
    /// A date that lacks its year.
    Yearless,
    /// A time of day alone.
    Clock,
    /// A truth value, a state, or the name of a weekday or a month.
    Flag,
    Text,
}

impl Kind {
    pub fn of(cell: &str) -> Self {
        if numbers::is_missing(cell) {
            Self::Missing
        } else if numbers::is_number(cell) {
            Self::Number
        } else if let Some(written) = Written::parse(cell) {
            if written.has_year() { Self::Date } else { Self::Yearless }
        } else if dates::is_clock(cell) {
            Self::Clock
        } else if dates::is_calendar_word(cell)
            || FLAGS.iter().any(|flag| cell.eq_ignore_ascii_case(flag))
        {
            Self::Flag
        } else {
            Self::Text
        }
    }

    pub fn is_temporal(self) -> bool {
        matches!(self, Self::Date | Self::Yearless | Self::Clock)
    }

    pub fn is_words(self) -> bool {
        matches!(self, Self::Flag | Self::Text)
    }
}
