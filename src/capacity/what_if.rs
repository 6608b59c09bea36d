//! Changes to the load or the capacity, and what they do to each step of a forecast.

use std::fmt;

use super::basis::CapacityBasis;
use super::{LastSeen, Threshold};
use crate::text::rounded;
use crate::units::Quantity;
use crate::{Error, Fitted, Request, Result, Series, Timeline, When};

#[derive(Clone, Copy, Debug)]
pub(super) struct WhatIf {
    pub change: Change,
    pub from: Option<When>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Change {
    Growth(f64),
    Faster(f64),
    Capacity(Quantity),
}

/// Some what-ifs, worked out for one series.
#[derive(Default)]
pub(super) struct Scenario {
    loads: Vec<Load>,
    additions: Vec<Addition>,
}

/// From the step `first` on, a value's distance from `fixed` grows by `share`.
struct Load {
    first: usize,
    share: f64,
    fixed: f64,
}

/// From the step `first` on, added capacity adds `gain` to the values and `raise` to the threshold.
struct Addition {
    first: usize,
    gain: f64,
    raise: f64,
}

impl Scenario {
    /// `fitted` stands at the end of `series`, and will be asked `request`.
    pub fn new(
        what_ifs: &[WhatIf],
        threshold: Option<Threshold>,
        series: &Series,
        fitted: &dyn Fitted,
        request: &Request,
    ) -> Result<Self> {
        let mut scenario = Self::default();
        for what_if in what_ifs {
            let first = what_if.first_step(&fitted.timeline(), request.horizon())?;
            let (share, fixed) = match what_if.change {
                Change::Growth(share) => {
                    (share, CapacityBasis::of(series, threshold)?.idle_value()?)
                }
                Change::Faster(share) if first == 0 => (share, LastSeen::of(series).value),
                Change::Faster(share) => {
                    let before = fitted.forecast(&request.point_only())?.point()[first - 1];
                    (share, scenario.under_load(first - 1, before))
                }
                Change::Capacity(amount) => {
                    let [gain, raise] =
                        CapacityBasis::of(series, threshold)?.gains(amount, series)?;
                    scenario.additions.push(Addition { first, gain, raise });
                    continue;
                }
            };
            scenario.loads.push(Load { first, share, fixed });
        }
        Ok(scenario)
    }

    pub fn under_load(&self, step: usize, value: f64) -> f64 {
        let begun = self.loads.iter().filter(|load| load.first <= step);
        begun.fold(value, |value, load| value + load.share * (value - load.fixed))
    }

    /// What added capacity adds to the value of a step.
    pub fn gain(&self, step: usize) -> f64 {
        self.added_by(step).fold(0.0, |sum, addition| sum + addition.gain)
    }

    /// What it adds to the step's threshold.
    pub fn raise(&self, step: usize) -> f64 {
        self.added_by(step).fold(0.0, |sum, addition| sum + addition.raise)
    }

    fn added_by(&self, step: usize) -> impl Iterator<Item = &Addition> {
        self.additions.iter().filter(move |addition| addition.first <= step)
    }
}

impl WhatIf {
    fn first_step(&self, timeline: &Timeline, horizon: usize) -> Result<usize> {
        let Some(from) = self.from else { return Ok(0) };
        match usize::try_from(from.step_on(timeline)?.max(0)).unwrap_or(usize::MAX) {
            _ if from.step_after(timeline)? < 0 => Err(before_the_forecast(from, timeline)),
            first if first >= horizon => Err(after_the_horizon(from, timeline, horizon)),
            first => Ok(first),
        }
    }
}

impl fmt::Display for WhatIf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let by = |share: f64, [more, less]: [&str; 2]| {
            format!("{}% {}", rounded(100.0 * share.abs()), if share < 0.0 { less } else { more })
        };
        match self.change {
            Change::Growth(share) => write!(f, "the load is {}", by(share, ["higher", "lower"])),
            Change::Faster(share) => write!(f, "it moves {}", by(share, ["faster", "slower"])),
            Change::Capacity(amount) => write!(
                f,
                "capacity {} by {}",
                if amount.value() < 0.0 { "shrinks" } else { "grows" },
                Quantity::new(amount.value().abs(), amount.unit())
            ),
        }?;
        self.from.map_or(Ok(()), |from| write!(f, " from {from}"))
    }
}

pub(super) fn before_the_forecast(date: When, timeline: &Timeline) -> Error {
    let start = timeline.label(0);
    Error::parameter("date", format!("{date} lies before the forecast, which starts at {start}"))
}

pub(super) fn after_the_horizon(date: When, timeline: &Timeline, horizon: usize) -> Error {
    let end = timeline.label(horizon - 1);
    Error::parameter("date", format!("{date} lies past the horizon, which ends at {end}"))
}
