//! An incident, from its first unusual step to its end.

use super::monitor::Measures;
use super::{Alerts, Direction, Phase};

/// Steps from the first unusual one. It is open once they have persisted.
#[derive(Clone, Debug)]
pub(super) struct Incident {
    pub direction: Direction,
    pub is_open: bool,
    /// The shortest window that has been unusual. It is the first to show the end.
    pub window: usize,
    /// How many steps were unusual; how many were dark; and how many in a row have been usual.
    pub unusual: usize,
    pub dark: usize,
    pub calm: usize,
    pub values: Vec<f64>,
    pub measures: Vec<Measures>,
}

impl Incident {
    pub fn new(direction: Direction, window: usize) -> Self {
        let (values, measures) = Default::default();
        Self { direction, is_open: false, window, unusual: 0, dark: 0, calm: 0, values, measures }
    }

    /// `window` is the shortest that is unusual at this step.
    pub fn follow(
        &mut self,
        value: f64,
        is_dark: bool,
        measures: Measures,
        window: Option<usize>,
        rules: Alerts,
        period: usize,
    ) -> Phase {
        self.values.push(value);
        if !value.is_nan() {
            self.window = self.window.min(window.unwrap_or(usize::MAX));
            // An outage is not over because the night has made it look usual.
            let is_dark = is_dark && self.direction == Direction::Down;
            self.dark += usize::from(is_dark);
            let is_unusual = window == Some(self.window) || is_dark;
            self.unusual += usize::from(is_unusual);
            self.calm = if is_unusual { 0 } else { self.calm + 1 };
            self.measures.push(measures);
        }
        if !self.is_open {
            self.is_open = self.unusual >= rules.persistence && self.calm == 0;
            if self.is_open { Phase::Opened } else { Phase::Normal }
        } else if self.calm >= rules.recovery {
            Phase::Recovered
        } else if self.values.len() > rules.accept_after.unwrap_or(period) && self.calm == 0 {
            Phase::Accepted
        } else {
            Phase::Open
        }
    }
}
