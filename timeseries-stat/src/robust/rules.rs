//! The rules: each a shape, and a way to move it to where the series is now.

use super::calendar::Calendar;
use super::shapes::{Basis, Method};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Rule {
    pub basis: Basis,
    pub anchor: Anchor,
    /// The steps that its slope is measured over, and the lag of the changes whose median that is.
    pub trend: Option<(usize, usize)>,
}

/// How the latest distances from the shape carry on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Anchor {
    None,
    /// The median of the latest `steps`, fading by 1/e in `life` steps.
    Fading {
        steps: usize,
        life: usize,
    },
    Lasting {
        steps: usize,
    },
    /// As a share of the shape.
    Scaling {
        steps: usize,
    },
    /// The median since the likeliest shift of level in the last three days.
    SinceShift,
}

/// Every rule for a series whose last `len` steps are at hand, grouped by basis.
pub(super) fn all(calendar: Calendar, other_periods: &[usize], len: usize) -> Vec<Rule> {
    let (day, week) = (calendar.day, calendar.week());
    let quarter = day.div_ceil(4);
    let phases = |period, counts: &[usize], method| {
        Vec::from_iter(counts.iter().map(|&cycles| Basis::Phases { period, cycles, method }))
    };
    let mut bases = Vec::from_iter(
        [1, 3, quarter, day, 2 * day, 7 * day, 21 * day].map(|steps| Basis::Level { steps }),
    );
    if calendar.is_seasonal {
        bases.extend(phases(day, &[1, 2, 3, 7, 14, 28], Method::AsTheyAre));
        bases.extend(phases(day, &[3, 7], Method::Shifted));
        bases.extend(phases(day, &[3, 7, 21], Method::Scaled));
        bases.extend(phases(day, &[7], Method::Smoothed));
        bases.extend(phases(day, &[14], Method::Growing));
    }
    if calendar.has_week {
        bases.extend(phases(week, &[1, 2, 4], Method::AsTheyAre));
        bases.extend(phases(week, &[4], Method::Scaled));
        bases.extend([2, 4].map(|weeks| Basis::DayAndWeek { weeks }));
    }
    if calendar.since_rest.is_some() {
        bases.extend([1, 3, 5, 12].map(|days| Basis::DayTypes { days }));
    }
    for &period in other_periods {
        bases.extend(phases(period, &[1, 3, 6, 24], Method::AsTheyAre));
        bases.extend(phases(period, &[96], Method::Shifted));
    }

    // A long lag sees a slow trend through noise; one shift of level spoils a fifth of its changes.
    let long_lag = if calendar.has_week && len >= 6 * week {
        len / 6 / week * week
    } else {
        (len / 6 / day).max(1) * day
    };
    let slopes = [(14 * day, day), (len, long_lag)];
    let mut rules = Vec::new();
    for basis in bases {
        let mut add = |anchor, trend| rules.push(Rule { basis, anchor, trend });
        add(Anchor::None, None);
        if basis.reach(day) > day {
            [(1, day.div_ceil(12)), (3, quarter), (1, day)]
                .into_iter()
                .for_each(|(steps, life)| add(Anchor::Fading { steps, life }, None));
            add(Anchor::SinceShift, None);
            if !matches!(basis, Basis::Level { .. }) {
                [3, quarter, day]
                    .into_iter()
                    .for_each(|steps| add(Anchor::Lasting { steps }, None));
            }
        }
        if let Basis::Phases { method: Method::Scaled, .. } | Basis::DayTypes { days: 2.. } = basis
        {
            add(Anchor::Scaling { steps: day }, None);
        }
        match basis {
            Basis::Level { steps } if steps == day => {
                [1, 3, quarter, day, 7 * day].into_iter().for_each(|steps| {
                    slopes.iter().for_each(|&own| add(Anchor::Lasting { steps }, Some(own)))
                });
                slopes.iter().for_each(|&own| add(Anchor::SinceShift, Some(own)));
            }
            Basis::Phases { period, cycles: 1, .. }
            | Basis::Phases { period, method: Method::Shifted, .. }
                if period == day =>
            {
                [1, 3, 7].into_iter().for_each(|days| add(Anchor::None, Some((days * day, day))));
                slopes.iter().for_each(|&own| add(Anchor::Lasting { steps: quarter }, Some(own)));
            }
            Basis::Phases { period, cycles: 7, method: Method::AsTheyAre } if period == day => {
                slopes.iter().for_each(|&own| add(Anchor::Lasting { steps: 7 * day }, Some(own)));
            }
            Basis::DayTypes { days: 5 } | Basis::DayAndWeek { .. } => {
                add(Anchor::Lasting { steps: day }, Some(slopes[1]))
            }
            _ => {}
        }
    }
    let mut unique: Vec<Rule> = Vec::new();
    rules
        .into_iter()
        .for_each(|rule| unique.extend(Some(rule).filter(|own| !unique.contains(own))));
    unique
}

impl Rule {
    /// The straight line through the last day.
    pub fn latest_climb(day: usize) -> Self {
        Self {
            basis: Basis::Level { steps: day },
            anchor: Anchor::Lasting { steps: day.div_ceil(4) },
            trend: Some((day / 2, day / 2)),
        }
    }

    pub fn is_consistent(&self) -> bool {
        !matches!(self.basis, Basis::Phases { period: 0, .. })
    }

    /// In plain words. `unit` names a span of so many steps.
    pub fn describe(&self, unit: impl Fn(usize) -> String, day: usize) -> String {
        let shape = match self.basis {
            Basis::Level { .. } if self.trend.is_some() => "the recent level".into(),
            Basis::Level { steps: 1 } => "the last value".into(),
            Basis::Level { steps } => format!("the median of the last {}", unit(steps)),
            Basis::Phases { period, cycles: 1, .. } => {
                format!("a repeat of the last {}", unit(period))
            }
            Basis::Phases { period, method: Method::Growing, .. } => {
                format!("a cycle of {} in which each step has its own trend", unit(period))
            }
            Basis::Phases { period, cycles, .. } => {
                format!("the usual cycle of {}, from the last {cycles}", unit(period))
            }
            Basis::DayTypes { .. } => "the usual working day and rest day".into(),
            Basis::DayAndWeek { .. } => {
                format!("the usual cycles of {} and {}", unit(day), unit(7 * day))
            }
        };
        let anchor = match (self.anchor, self.trend) {
            (_, Some(_)) => ", along the trend",
            (Anchor::None, _) => "",
            (Anchor::Fading { .. }, _) => ", starting from the latest values",
            (Anchor::SinceShift, _) => ", at the level since the last shift",
            _ => ", at the latest level",
        };
        shape + anchor
    }
}
