//! Scoring each step, and following an incident from its alert to its end.

use std::collections::VecDeque;

use super::baseline::{Baseline, CYCLES};
use super::gauge::{Gauge, SIGNS};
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
type Measures = [f64; GAUGES.len()];

/// A gauge's limit is its reach, plus this share of that, plus this share of the series' range.
const MARGIN: f64 = 0.12;
const RANGE_MARGIN: f64 = 0.06;
/// Records are forgotten after so many cycles, or steps if that is longer.
const MEMORY: (usize, usize) = (28, 1000);
/// A value under this share of what was expected is dark, and so many dark steps are an outage.
const DARK: f64 = 0.1;
const OUTAGE_STEPS: usize = 3;
/// A surprise is the distance from the mean of so many steps before.
const SURPRISE_STEPS: usize = 16;
/// Without a season, this many steps stand in for a cycle.
const NOMINAL_PERIOD: usize = 96;

#[derive(Clone, Debug)]
pub(crate) struct Monitor {
    pub(super) rules: Alerts,
    pub(super) baseline: Baseline,
    /// The signals of the latest steps that had a value.
    pub(super) recent: VecDeque<Signals>,
    pub(super) gauges: Vec<Gauge>,
    pub(super) incident: Option<Incident>,
}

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

impl Monitor {
    pub(super) fn new(rules: Alerts, period: Option<usize>) -> Self {
        Self {
            rules,
            baseline: Baseline::new(period),
            recent: VecDeque::new(),
            gauges: GAUGES.iter().map(|&(_, window)| Gauge::new(window)).collect(),
            incident: None,
        }
    }

    pub fn rules(&self) -> Alerts {
        self.rules
    }

    pub fn is_consistent(&self) -> bool {
        self.gauges.iter().map(|gauge| gauge.window).eq(GAUGES.map(|(_, window)| window))
            && self.baseline.period.is_none_or(|period| (1..=MAX_POINTS).contains(&period))
    }

    fn period(&self) -> usize {
        self.baseline.period.unwrap_or(NOMINAL_PERIOD)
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
        // The shortest window that is unusual.
        let mut window = None;
        for ((gauge, (signal, _)), measure) in self.gauges.iter().zip(GAUGES).zip(measures) {
            let (score, direction) = self.score(gauge, signal, measure);
            if score > assessment.score {
                (assessment.score, assessment.direction) = (score, direction);
            }
            // A mean stays unusual after a spike, which is no persistence.
            let is_plain = self.rules.min_deviation == 0.0 && self.rules.persistence == 1;
            let least = self.rules.min_deviation.max(self.baseline.noise());
            let matters = is_plain || SIGNS[direction as usize] * deviation >= least;
            window = window.or((score > 1.0 && matters).then_some(gauge.window));
        }

        if let (None, Some(window)) = (&self.incident, window) {
            self.incident = Some(Incident::new(assessment.direction, window));
        }
        let Some(mut incident) = self.incident.take() else {
            self.baseline.learn(value, expected);
            self.learn(&measures);
            return assessment;
        };
        self.baseline.learn(f64::NAN, expected);
        assessment.direction = incident.direction;
        assessment.phase = incident.follow(value, expected.value, measures, window, self);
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
    fn score(&self, gauge: &Gauge, signal: usize, measure: f64) -> (f64, Direction) {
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
        if incident.dark < OUTAGE_STEPS {
            self.baseline.accept(&incident.values);
            for (place, gauge) in self.gauges.iter_mut().enumerate() {
                gauge.remember(&Vec::from_iter(incident.measures.iter().map(|all| all[place])));
            }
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
            for (place, gauge) in self.gauges.iter_mut().enumerate() {
                gauge.remember(&Vec::from_iter(part.iter().map(|all| all[place])));
            }
        }
    }
}

impl Incident {
    fn new(direction: Direction, window: usize) -> Self {
        let (values, measures) = Default::default();
        Self { direction, is_open: false, window, unusual: 0, dark: 0, calm: 0, values, measures }
    }

    /// `window` is the shortest that is unusual at this step.
    fn follow(
        &mut self,
        value: f64,
        expected: f64,
        measures: Measures,
        window: Option<usize>,
        monitor: &Monitor,
    ) -> Phase {
        let rules = monitor.rules;
        self.values.push(value);
        if !value.is_nan() {
            self.window = self.window.min(window.unwrap_or(usize::MAX));
            // An outage is not over because the night has made it look usual.
            let is_dark =
                self.direction == Direction::Down && (0.0..DARK * expected).contains(&value);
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
        } else if self.values.len() > rules.accept_after.unwrap_or(monitor.period())
            && self.calm == 0
        {
            Phase::Accepted
        } else {
            Phase::Open
        }
    }
}
