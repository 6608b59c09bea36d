//! The cells of a table that is written.

use crate::Timeline;

/// What a column holds.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Text,
    Number,
    Time,
    Flag,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Cell<'a> {
    Text(&'a str),
    /// NaN is missing.
    Number(f64),
    /// A step of a timeline, if there is one.
    Time(&'a Timeline, Option<usize>),
    Flag(bool),
}
