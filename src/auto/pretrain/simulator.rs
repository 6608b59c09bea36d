//! Made-up series of any step, each with a history and a future.
//!
//! A series is a *load*, which comes back to its level, a *stock*, which keeps what it gains, or a
//! *textbook* one. To mend a kind of wrong forecast, add that kind here and train again.

use crate::jiff::Timestamp;
use crate::{Series, Step, Timeline, stats};

use super::draws::Draws;
use super::{load, stock, textbook};

/// The calendar and the lengths of one made-up series.
pub struct Frame {
    pub timeline: Timeline,
    /// The steps of its natural cycle: a day, or for longer steps a week or a year.
    pub cycle: usize,
    /// The steps of a day, which may be a fraction.
    pub day: f64,
    /// The steps of history, and of history and future together.
    pub now: usize,
    pub len: usize,
}

impl Frame {
    fn draw(draws: &mut Draws) -> Self {
        let (step, cycle, now) = match draws.below(100) {
            0..5 => (
                Some(Step::seconds(draws.pick(&[10, 30, 60, 60, 60, 60]))),
                0,
                if draws.chance(0.25) {
                    draws.steps(2500.0, 16_000.0)
                } else {
                    draws.steps(30.0, 3500.0)
                },
            ),
            5..23 => (
                Some(Step::minutes(5)),
                288,
                (288.0
                    * if draws.chance(0.8) { draws.size(7.0, 21.0) } else { draws.size(0.3, 8.0) })
                    as usize,
            ),
            23..25 => (Some(Step::minutes(draws.pick(&[15, 30]))), 0, draws.steps(150.0, 2500.0)),
            25..61 => (
                Some(Step::hours(1)),
                24,
                if draws.chance(0.8) {
                    draws.steps(400.0, 2500.0)
                } else {
                    draws.steps(30.0, 500.0)
                },
            ),
            61..63 => (Some(Step::hours(draws.pick(&[2, 6]))), 0, draws.steps(30.0, 700.0)),
            63..88 => (
                Some(Step::hours(24)),
                7,
                if draws.chance(0.75) {
                    draws.steps(55.0, 400.0)
                } else {
                    draws.steps(20.0, 1450.0)
                },
            ),
            88..89 => (Some(Step::hours(168)), 52, draws.steps(20.0, 300.0)),
            89..95 => {
                (Some(Step::Months(draws.pick(&[1, 1, 1, 1, 3]))), 12, draws.steps(30.0, 160.0))
            }
            _ => (None, draws.steps(3.0, 100.0), draws.steps(20.0, 1000.0)),
        };
        let now = if draws.chance(0.03) { draws.steps(2.0, 30.0) } else { now };
        let day = step.map_or(cycle as f64, |step| 86_400.0 / step.seconds_f64());
        let cycle = if step == Some(Step::Months(3)) {
            4
        } else if cycle == 0 {
            day as usize
        } else {
            cycle
        };
        let start = Timestamp::constant(1_600_041_600 + 86_400 * draws.below(1500) as i64, 0);
        let timeline = step.map_or_else(Timeline::default, |step| Timeline::new(start, step));
        Self { timeline, cycle, day, now, len: now + horizon(draws, now, cycle, day) }
    }

    /// `factor` cycles, in steps.
    pub fn cycles(&self, factor: f64) -> f64 {
        factor * self.cycle as f64
    }

    /// The deviation of the history. What is added to a series is sized by it, so that events in the
    /// future do not compound.
    pub fn size_of(&self, values: &[f64]) -> f64 {
        stats::deviation(&values[..self.now]).max(1e-3)
    }

    /// Each step's day of the month, counted from its start and from its end, if steps are at most a day.
    pub fn days_of_month(&self) -> Option<Vec<(i8, i8)>> {
        let zone = self.timeline.zone().filter(|_| self.day >= 1.0)?;
        let date = |step: usize| Some(zone.to_datetime(self.timeline.time(step)?).date());
        (0..self.len)
            .map(|step| date(step).map(|date| (date.day(), date.days_in_month() - date.day())))
            .collect()
    }
}

/// A cycle or two ahead, or a share of the history; on longer steps, mostly the second.
pub fn horizon(draws: &mut Draws, now: usize, cycle: usize, day: f64) -> usize {
    if draws.chance(if day > 1.0 { 0.55 } else { 0.15 }) {
        (draws.between(0.5, 2.5) * cycle.min(now.max(8)) as f64) as usize + 1
    } else {
        draws.steps(0.1 * now as f64, now as f64 * if now < 200 { 3.0 } else { 1.8 }).clamp(3, 2500)
    }
}

/// A history, and the values that followed it.
pub fn series(draws: &mut Draws) -> (Series, Vec<f64>) {
    let mut frame = Frame::draw(draws);
    let is_textbook = draws.chance(0.19);
    if is_textbook {
        frame.now = if draws.chance(0.3) {
            draws.steps(0.12 * frame.now as f64, frame.now as f64).max(2)
        } else {
            frame.now
        };
        let histories = if frame.now < 300 && draws.chance(0.2) {
            draws.size(5.0, 200.0)
        } else {
            draws.size(0.05, 8.0)
        };
        frame.len = frame.now + ((histories * frame.now as f64) as usize).clamp(3, 4000);
    }
    let stock_share = if frame.day > 24.0 {
        0.1
    } else if frame.day > 1.0 {
        0.25
    } else if frame.day == 1.0 {
        0.62
    } else {
        0.15
    };
    let mut values = if is_textbook {
        textbook::values(draws, &frame)
    } else if draws.chance(stock_share) {
        stock::values(draws, &frame)
    } else if draws.chance(if frame.day < 1.0 {
        0.9
    } else if frame.day == 1.0 {
        0.4
    } else {
        0.14
    }) {
        load::demand(draws, &frame)
    } else {
        load::values(draws, &frame)
    };
    if !is_textbook {
        add_fresh_change(draws, &frame, &mut values);
    }
    measure(draws, &frame, &mut values);
    if !is_textbook {
        // Whatever a series measures has some capacity.
        let capacity = stats::extent(&values[..frame.now]).1.abs() * draws.size(4.0, 100.0);
        values.iter_mut().for_each(|value| *value = value.min(capacity));
    }
    if draws.chance(if frame.day > 24.0 { 0.08 } else { 0.025 }) {
        add_outages(draws, &frame, &mut values);
    }
    let future = values.split_off(frame.now);
    if draws.chance(0.08) {
        punch_gaps(draws, &mut values);
    }
    (Series::from(values).on(frame.timeline), future)
}

/// Changes in the last steps are rare, and matter most, so they are drawn more often than by chance.
fn add_fresh_change(draws: &mut Draws, frame: &Frame, values: &mut [f64]) {
    let (now, len) = (frame.now, frame.len);
    let size = frame.size_of(values);
    let is_calm = stats::mean_change(&values[..now], 1) < 0.2 * size;
    match draws.below(if is_calm { 100 } else { 250 }) {
        // A jump, which the longer it has held, the likelier it lasts.
        0..7 => {
            let age = draws.steps(0.7, 12.0).min(now - 1);
            let end = if draws.chance(0.45 + 0.03 * age as f64) {
                len
            } else {
                (now + draws.steps(0.5, 4.0 * age as f64) - 1).min(len)
            };
            let jump = size * draws.size(1.0, 40.0) * draws.sign(0.55);
            values[now - age..end].iter_mut().for_each(|value| *value += jump);
        }
        // A runaway, which goes on for a while.
        7..12 => {
            let age = draws.steps(3.0, 50.0).min(now - 1);
            let (rate, duration) =
                (size * draws.size(0.1, 50.0), age as f64 * draws.size(1.0, 40.0));
            values[now - age..]
                .iter_mut()
                .enumerate()
                .for_each(|(step, value)| *value += rate * (step as f64).min(duration));
        }
        _ => {}
    }
}

/// Times at which it reads 0, or nearly. One may have just begun, and then it most likely ends soon.
pub fn add_outages(draws: &mut Draws, frame: &Frame, values: &mut [f64]) {
    let (left, longest) = (draws.size_or_zero(0.4, 0.005, 0.3), frame.cycles(0.15).max(3.0));
    let mut outages = Vec::from_iter(
        draws.events(0.8, frame.len).into_iter().map(|start| (start, draws.steps(0.7, longest))),
    );
    if draws.chance(0.6) {
        let age = draws.steps(0.7, longest).min(frame.now - 1);
        let rest =
            if draws.chance(0.1) { frame.len } else { draws.steps(0.5, 5.0 * age as f64) - 1 };
        outages.push((frame.now - age, age + rest));
    }
    for (start, duration) in outages {
        values[start..].iter_mut().take(duration).for_each(|value| *value *= left);
    }
}

/// What an instrument does to the values: an offset, a floor at 0, a ceiling, and rounding.
fn measure(draws: &mut Draws, frame: &Frame, values: &mut [f64]) {
    let size = stats::deviation(&values[..frame.now]).max(1e-9);
    if draws.chance(0.04) {
        let mean = stats::mean(values);
        values.iter_mut().for_each(|value| *value -= mean);
        return;
    }
    let lowest = stats::extent(&values[..frame.now]).0;
    let offset = size * draws.size_or_zero(if lowest < 0.0 { 0.9 } else { 0.4 }, 0.05, 50.0)
        - lowest.min(0.0);
    let ceiling = if draws.chance(0.03) {
        stats::quantiles(values, [draws.between(0.7, 0.99)])[0] + offset
    } else {
        f64::INFINITY
    };
    let grain = size * draws.size_or_zero(0.16, 0.008, 1.0);
    for value in values {
        *value = (*value + offset).max(0.0).min(ceiling);
        *value = if grain > 0.0 { (*value / grain).round() * grain } else { *value };
    }
}

/// Outages of the monitoring, lost samples, or an earlier time of coarser ones. The ends stay.
fn punch_gaps(draws: &mut Draws, values: &mut [f64]) {
    let len = values.len();
    let Some(inner) = values.get_mut(1..len - 1).filter(|inner| inner.len() > 8) else { return };
    match draws.below(4) {
        0 => {
            let share = draws.size(0.01, 0.5);
            inner
                .iter_mut()
                .for_each(|value| *value = if draws.chance(share) { f64::NAN } else { *value });
        }
        1 => {
            let (end, stride) = (draws.below(inner.len()), draws.steps(2.0, 12.0));
            inner[..end]
                .iter_mut()
                .enumerate()
                .filter(|(at, _)| at % stride != 0)
                .for_each(|(_, value)| *value = f64::NAN);
        }
        _ => {
            for start in draws.events(2.0, inner.len()) {
                let steps = draws.steps(1.0, 0.2 * len as f64);
                inner[start..].iter_mut().take(steps).for_each(|value| *value = f64::NAN);
            }
        }
    }
}
