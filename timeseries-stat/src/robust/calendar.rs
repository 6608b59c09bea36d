//! The lengths of a series' cycles, and which of its days are rest days.

use timeseries_core::limits::MAX_POINTS;
use timeseries_core::{Series, stats};

use super::medians::{middle_mean, phase_medians};

/// The main season is called a day here, whatever it is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Calendar {
    pub day: usize,
    /// Otherwise `day` is only a scale for windows.
    pub is_seasonal: bool,
    /// Whether a week is a season too.
    pub has_week: bool,
    /// How many steps ago the latest pair of rest days began, if there are such.
    pub since_rest: Option<usize>,
}

impl Calendar {
    /// At the end of `values`, which have no gaps.
    pub fn of(series: &Series, day: usize, values: &[f64]) -> Self {
        let is_seasonal = series.main_season().is_some();
        let has_week =
            is_seasonal && series.seasons().contains(&(7 * day)) && values.len() >= 8 * day;
        Self { day, is_seasonal, has_week, since_rest: None }.placed_on(values)
    }

    /// With the rest days of other values. They are read from the data, so they are right in any
    /// country and time zone, and without dates.
    pub fn placed_on(self, values: &[f64]) -> Self {
        let has_week = self.has_week && values.len() >= self.week() + self.day / 2;
        Self { since_rest: has_week.then(|| since_rest(values, self.day)).flatten(), ..self }
    }

    pub fn later(self, steps: usize) -> Self {
        Self {
            since_rest: self.since_rest.map(|since| (since + steps % self.week()) % self.week()),
            ..self
        }
    }

    pub fn earlier(self, steps: usize) -> Self {
        self.later(self.week() - steps % self.week())
    }

    pub fn week(self) -> usize {
        7 * self.day
    }

    pub fn is_consistent(self) -> bool {
        (1..=MAX_POINTS).contains(&self.day)
            && self.since_rest.is_none_or(|since| since < self.week())
    }
}

/// Days begin at the quietest time, and the rest days are the two in a row that are lowest.
/// `None` unless they are low in most weeks: a job that stopped on Friday is not a weekend.
fn since_rest(values: &[f64], day: usize) -> Option<usize> {
    let whole = &values[values.len() % day..];
    let usual = phase_medians(whole, day, day / 24);
    let quietest = (0..day).min_by(|&a, &b| usual[a].total_cmp(&usual[b])).unwrap_or(0);
    let start = (values.len() % day + quietest) % day;
    let levels = Vec::from_iter(
        values[start..].chunks_exact(day).map(|own| middle_mean(&mut own.to_vec(), 0.1)),
    );
    let around = |at: usize| stats::median(&levels[at.saturating_sub(3)..levels.len().min(at + 4)]);
    let weekday = |first: usize| {
        let mut dips =
            Vec::from_iter((first..levels.len()).step_by(7).map(|at| levels[at] - around(at)));
        if dips.is_empty() { 0.0 } else { middle_mean(&mut dips, 0.25) }
    };
    let pair = |first: usize| weekday(first) + weekday((first + 1) % 7);
    let first = (0..7).min_by(|&a, &b| pair(a).total_cmp(&pair(b))).unwrap_or(0);
    let dips = Vec::from_iter((0..levels.len()).map(|at| levels[at] - around(at)));
    let is_rest = |at: &usize| (at + 7 - first) % 7 < 2;
    let noise = stats::average((0..dips.len()).filter(|at| !is_rest(at)).map(|at| dips[at].abs()));
    let rests = Vec::from_iter((0..dips.len()).filter(is_rest));
    let low = rests.iter().filter(|&&at| dips[at] < -0.5 * noise).count();
    (2 * low > rests.len()).then(|| (values.len() + 7 * day - (start + first * day)) % (7 * day))
}
