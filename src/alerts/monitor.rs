//! Scoring each step, and learning from it unless it belongs to an incident.

use std::collections::VecDeque;
use std::ops::Range;

use super::baseline::{Baseline, CYCLES};
use super::extremes::{ExtremeTracker, SIGNS};
use super::incident::Incident;
use super::{Alerts, Assessment, Direction, Phase};
use crate::limits::{MAX_MAGNITUDE, MAX_POINTS};
use crate::stats;

/// What is measured: the value; its distance from the usual cycle; and from the latest steps.
const VALUE: usize = 0;
const RESIDUAL: usize = 1;
const SURPRISE: usize = 2;
type Signals = [f64; 3];

/// Each gauge's signal, and the steps that it takes the mean of.
const GAUGES: [(usize, usize); 10] = [
    (VALUE, 1),
    (RESIDUAL, 1),
    (SURPRISE, 1),
    (VALUE, 6),
    (RESIDUAL, 6),
    (SURPRISE, 6),
    (VALUE, 24),
    (RESIDUAL, 24),
    (VALUE, 96),
    (RESIDUAL, 96),
];
const LONGEST_WINDOW: usize = 96;
pub(super) type Measures = [f64; GAUGES.len()];

/// A gauge's limit is its reach, plus this share of that, plus this share of the series' range.
const MARGIN: f64 = 0.12;
const RANGE_MARGIN: f64 = 0.06;
/// Records are forgotten after so many cycles, or steps if that is longer.
const MEMORY: (usize, usize) = (28, 1000);
/// A value under this share of what was expected is dark, and so many dark steps are an outage.
const DARK: f64 = 0.1;
const OUTAGE_STEPS: usize = 3;
/// A fall that is dark within so many steps was an outage from its start.
const FALLING_STEPS: usize = 12;
/// A surprise is the distance from the mean of so many steps before.
const SURPRISE_STEPS: usize = 16;
/// Without a season, this many steps stand in for a cycle.
const NOMINAL_PERIOD: usize = 96;

#[derive(Clone, Debug)]
pub(crate) struct Monitor {
    pub rules: Alerts,
    pub(super) baseline: Baseline,
    /// The signals of the latest steps that had a value.
    pub(super) recent: VecDeque<Signals>,
    pub(super) gauges: Vec<ExtremeTracker>,
    pub(super) incident: Option<Incident>,
}

impl Monitor {
    pub(super) fn new(rules: Alerts, period: Option<usize>) -> Self {
        Self {
            rules,
            baseline: Baseline::new(period.unwrap_or(NOMINAL_PERIOD)),
            recent: VecDeque::new(),
            gauges: GAUGES.iter().map(|&(_, window)| ExtremeTracker::new(window)).collect(),
            incident: None,
        }
    }

    pub fn rules(&self) -> Alerts {
        self.rules
    }

    pub fn is_consistent(&self) -> bool {
        self.gauges.iter().map(|gauge| gauge.window).eq(GAUGES.map(|(_, window)| window))
            && (1..=MAX_POINTS).contains(&self.period())
    }

    fn period(&self) -> usize {
        self.baseline.period
    }

    /// Takes in a `range` of `values`, and gives each step with its position. Of a very long one, only the
    /// end can matter.
    pub fn check_all(&mut self, values: &[f64], range: Range<usize>) -> Vec<(usize, Assessment)> {
        let start = range
            .start
            .max(range.end.saturating_sub((CYCLES + 1) * self.period().max(NOMINAL_PERIOD)));
        (start..range.end).map(|position| (position, self.check(values[position]))).collect()
    }

    /// Takes in the next step's value, which may be missing.
    pub fn check(&mut self, value: f64) -> Assessment {
        let value = value.clamp(-MAX_MAGNITUDE, MAX_MAGNITUDE);
        let expected = self.baseline.next();
        let mut assessment = Assessment {
            expected: expected.value,
            score: 0.0,
            direction: if value < expected.value { Direction::Down } else { Direction::Up },
            phase: Phase::Normal,
        };
        let latest =
            stats::average(self.recent.iter().take(SURPRISE_STEPS).map(|signals| signals[VALUE]));
        let (residual, surprise) = (value - expected.usual, value - latest);
        // The end of a spike or of an outage is no surprise: it comes back to the usual.
        let is_return = residual.abs() < 0.25 * surprise.abs();
        let measures = self.measure([value, residual, if is_return { 0.0 } else { surprise }]);
        let deviation = value - expected.value;
        // A mean stays unusual after a spike, which is no persistence.
        let is_plain = self.rules.min_deviation == 0.0 && self.rules.persistence == 1;
        let least = self.rules.min_deviation.max(self.baseline.noise());
        // Below and above: the shortest window that is unusual.
        let mut windows = [None; 2];
        for ((gauge, (signal, _)), measure) in self.gauges.iter().zip(GAUGES).zip(measures) {
            let (score, direction) = self.score(gauge, signal, measure);
            if score > assessment.score {
                (assessment.score, assessment.direction) = (score, direction);
            }
            let matters = is_plain || SIGNS[direction as usize] * deviation >= least;
            let window = &mut windows[direction as usize];
            *window = window.or((score > 1.0 && matters).then_some(gauge.window));
        }

        // An outage is news whatever else is going on.
        let is_dark = (0.0..DARK * expected.value).contains(&value);
        let goes_dark = |open: &mut Incident| {
            open.dark == 0
                && (open.direction == Direction::Up || open.values.len() > FALLING_STEPS)
                && is_dark
                && windows[Direction::Down as usize].is_some()
        };
        if let Some(ended) = self.incident.take_if(goes_dark) {
            self.recover(&ended);
        }
        let directions = [assessment.direction, Direction::Down, Direction::Up].into_iter();
        let unusual =
            directions.filter_map(|direction| Some((direction, windows[direction as usize]?)));
        let opening = || {
            let (direction, window) = unusual.min_by_key(|&(_, window)| window)?;
            Some(Incident::new(direction, window))
        };
        let Some(mut incident) = self.incident.take().or_else(opening) else {
            self.baseline.learn(value, expected);
            self.learn(&measures);
            return assessment;
        };
        self.baseline.learn(f64::NAN, expected);
        assessment.direction = incident.direction;
        let window = windows[incident.direction as usize];
        assessment.phase =
            incident.follow(value, is_dark, measures, window, self.rules, self.period());
        match assessment.phase {
            Phase::Accepted => self.accept(&incident),
            Phase::Recovered => self.recover(&incident),
            Phase::Normal if incident.calm > 0 => self.recover(&incident),
            _ => self.incident = Some(incident),
        }
        assessment
    }

    /// Each gauge's measure; NaN where it has none.
    fn measure(&mut self, signals: Signals) -> Measures {
        let mut measures = [f64::NAN; GAUGES.len()];
        if signals[VALUE].is_nan() {
            return measures;
        }
        self.recent.push_front(signals);
        self.recent.truncate(LONGEST_WINDOW);
        let (mut sums, mut steps, mut recent) = ([0.0; 3], 0, self.recent.iter());
        for (measure, (signal, window)) in measures.iter_mut().zip(GAUGES) {
            for signals in recent.by_ref().take(window - steps) {
                sums = std::array::from_fn(|signal| sums[signal] + signals[signal]);
                steps += 1;
            }
            if steps == window {
                *measure = sums[signal] / window as f64;
            }
        }
        measures
    }

    /// The distance from the gauge's centre, as a share of its limit.
    fn score(&self, gauge: &ExtremeTracker, signal: usize, measure: f64) -> (f64, Direction) {
        let direction = if measure < gauge.centre { Direction::Down } else { Direction::Up };
        let is_watched = self.rules.only.is_none_or(|only| only == direction) && !measure.is_nan();
        let Some(reach) = gauge.reach(direction as usize, self.period()).filter(|_| is_watched)
        else {
            return (0.0, direction);
        };
        let values = &self.gauges[0];
        // The last term keeps rounding from being an incident.
        let mut limit =
            (1.0 + MARGIN) * reach + RANGE_MARGIN * values.range() + 1e-9 * values.centre.abs();
        // On a trend, the values run ahead of their records, much as they do of the usual cycle.
        if signal == VALUE {
            let blocks = (1.5 * gauge.block() as f64 / self.period() as f64).max(1.0);
            limit += blocks * (SIGNS[direction as usize] * self.baseline.levels[1]).max(0.0);
        }
        // On a trend, the usual cycle falls further behind with each one that joins it.
        if signal == RESIDUAL && gauge.count < CYCLES * self.period() {
            limit += gauge.centre.abs();
        }
        // However wide spikes have made the range, a load that has kept clear of 0 is not to go there.
        let lowest = gauge.centre - reach;
        if signal == VALUE && direction == Direction::Down && lowest > DARK * gauge.centre.abs() {
            limit = limit.min(gauge.centre - 0.25 * lowest);
        }
        (((measure - gauge.centre).abs() / limit.max(f64::MIN_POSITIVE)).min(1e9), direction)
    }

    fn learn(&mut self, measures: &Measures) {
        let memory = (MEMORY.0 * self.period()).max(MEMORY.1);
        for (gauge, &measure) in self.gauges.iter_mut().zip(measures) {
            if !measure.is_nan() {
                gauge.learn(measure, memory);
            }
        }
    }

    /// An incident becomes one record, so a spike that keeps coming back stops being news. An outage
    /// never does.
    fn recover(&mut self, incident: &Incident) {
        let calm = incident.values.len().saturating_sub(incident.calm);
        self.baseline.accept(&incident.values[calm..]);
        if incident.dark < OUTAGE_STEPS {
            self.baseline.fill_in(&incident.values);
            self.remember(&incident.measures);
        }
        // Long windows would hold it for a while yet.
        let centres = [VALUE, RESIDUAL, SURPRISE].map(|signal| self.gauges[signal].centre);
        let steps = incident.measures.len() - incident.calm.min(incident.measures.len());
        for signals in self.recent.iter_mut().skip(incident.calm).take(steps + incident.window) {
            *signals = centres;
        }
    }

    /// All of the incident becomes usual, beside what was.
    fn accept(&mut self, incident: &Incident) {
        self.baseline.accept(&incident.values);
        incident.measures.iter().for_each(|measures| self.learn(measures));
        // However short it was, it fills the records that count.
        for part in incident.measures.chunks(incident.measures.len().div_ceil(3).max(1)) {
            self.remember(part);
        }
    }

    /// Gives each gauge one record of these steps.
    fn remember(&mut self, steps: &[Measures]) {
        for (place, gauge) in self.gauges.iter_mut().enumerate() {
            gauge.remember(&Vec::from_iter(steps.iter().map(|measures| measures[place])));
        }
    }
}
