//! The usual course of a cycle, from the latest few.

use super::calendar::Calendar;
use super::medians::{median, middle_mean, phase_medians};

/// Which values a shape is the median of. Each count is of the latest steps or cycles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Basis {
    /// One level for all steps.
    Level { steps: usize },
    /// Each phase of a period.
    Phases { period: usize, cycles: usize, method: Method },
    /// Each phase of working days, and of rest days.
    DayTypes { days: usize },
    /// A day, and what each hour of the week adds to it.
    DayAndWeek { weeks: usize },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Method {
    AsTheyAre,
    /// With the neighbouring phases.
    Smoothed,
    /// Each cycle moved to the level of the last.
    Shifted,
    /// Each cycle scaled to it.
    Scaled,
    /// Each phase along its own slope.
    Growing,
}

/// A cycle that starts at the next step, and what each step gains per cycle, if anything.
#[derive(Clone, Debug, Default)]
pub(super) struct Shape {
    pub values: Vec<f64>,
    pub gains: Vec<f64>,
}

impl Basis {
    /// `past` is not empty, and ends where `calendar` stands.
    pub fn shape(self, past: &[f64], calendar: Calendar) -> Shape {
        let day = calendar.day;
        let daily =
            |cycles, method| Self::Phases { period: day, cycles, method }.shape(past, calendar);
        let latest = |period: usize, cycles: usize| {
            past[past.len() - cycles.clamp(1, past.len() / period) * period..].to_vec()
        };
        let values = match self {
            // Several hundred values tell a median, and an odd stride meets every phase.
            Self::Level { steps } => vec![median(&mut Vec::from_iter(
                past.iter().rev().take(steps.max(1)).step_by((steps / 400) | 1).copied(),
            ))],
            Self::Phases { period, .. } if past.len() < period => {
                return if period > day {
                    daily(7, Method::AsTheyAre)
                } else {
                    Self::Level { steps: day }.shape(past, calendar)
                };
            }
            Self::Phases { period, cycles, method: Method::Growing } => {
                return growing(&latest(period, cycles), period);
            }
            Self::Phases { period, cycles, method } => {
                let mut values = latest(period, cycles);
                if let Method::Shifted | Method::Scaled = method {
                    align(&mut values, period, method == Method::Scaled);
                }
                phase_medians(
                    &values,
                    period,
                    if method == Method::Smoothed { period.div_ceil(48) } else { 0 },
                )
            }
            Self::DayTypes { days } if past.len() >= day => by_day_type(past, calendar, days),
            Self::DayAndWeek { weeks } if past.len() >= calendar.week() => {
                let (usual, mut rest) = (
                    daily(weeks.saturating_mul(7), Method::Shifted).values,
                    latest(calendar.week(), weeks),
                );
                rest.iter_mut()
                    .zip(usual.iter().cycle())
                    .for_each(|(value, usual)| *value -= usual);
                align(&mut rest, calendar.week(), false);
                phase_medians(&rest, calendar.week(), 1)
                    .iter()
                    .zip(usual.iter().cycle())
                    .map(|(a, b)| a + b)
                    .collect()
            }
            _ => return daily(7, Method::Shifted),
        };
        Shape { values, gains: Vec::new() }
    }

    /// How many steps it looks back at most.
    pub fn reach(self, day: usize) -> usize {
        match self {
            Self::Level { steps } => steps,
            Self::Phases { period, cycles, .. } => period.saturating_mul(cycles),
            Self::DayTypes { days } => day.saturating_mul(7).saturating_mul(days.div_ceil(4)),
            Self::DayAndWeek { weeks } => day.saturating_mul(7).saturating_mul(weeks),
        }
    }
}

/// Brings each cycle to the level of the last. Only positive levels are scaled.
fn align(values: &mut [f64], period: usize, by_scaling: bool) {
    // A few dozen values of a long cycle tell its level.
    let mut sample = Vec::new();
    let level = |cycle: &[f64]| {
        sample.clear();
        sample.extend(cycle.iter().step_by((period / 48) | 1));
        middle_mean(&mut sample, 0.25)
    };
    let levels = Vec::from_iter(values.chunks(period).map(level));
    let (last, can_scale) =
        (levels[levels.len() - 1], by_scaling && levels.iter().all(|&level| level > 0.0));
    for (cycle, level) in values.chunks_mut(period).zip(levels) {
        let (factor, shift) = if can_scale { (last / level, 0.0) } else { (1.0, last - level) };
        cycle.iter_mut().for_each(|value| *value = *value * factor + shift);
    }
}

fn growing(values: &[f64], period: usize) -> Shape {
    let (cycles, lag) = (values.len() / period, (values.len() / period).div_ceil(2));
    let gains = Vec::from_iter(
        values.iter().zip(&values[lag * period..]).map(|(then, now)| (now - then) / lag as f64),
    );
    // Few cycles need the help of the neighbouring phases, which blunts a sharp peak.
    let gains = if gains.is_empty() {
        vec![0.0; period]
    } else {
        phase_medians(&gains, period, usize::from(lag < 5))
    };
    let caught_up = values.chunks(period).enumerate().flat_map(|(cycle, own)| {
        own.iter().zip(&gains).map(move |(value, gain)| value + gain * (cycles - 1 - cycle) as f64)
    });
    Shape { values: phase_medians(&Vec::from_iter(caught_up), period, 0), gains }
}

/// A week of the latest `days` working days, and half as many rest days.
fn by_day_type(past: &[f64], calendar: Calendar, days: usize) -> Vec<f64> {
    let (day, week, since_rest) = (calendar.day, calendar.week(), calendar.since_rest.unwrap_or(0));
    let (mut pools, mut shape) = ([Vec::new(), Vec::new()], vec![0.0; week]);
    for phase in 0..day {
        let weekday = (since_rest + phase) / day;
        let is_rest = |days_ahead: usize| usize::from((weekday + days_ahead) % 7 < 2);
        pools.iter_mut().for_each(Vec::clear);
        for (age, &value) in
            (1..).zip(past[..=past.len() - day + phase].iter().rev().step_by(day).take(28))
        {
            let kind = is_rest(28 - age);
            if pools[kind].len() < [days, days.div_ceil(2)][kind] {
                pools[kind].push(value);
            }
        }
        let usual = pools.each_mut().map(|pool| {
            if pool.is_empty() { past[past.len() - day + phase] } else { middle_mean(pool, 0.35) }
        });
        (0..7).for_each(|ahead| shape[ahead * day + phase] = usual[is_rest(ahead)]);
    }
    shape
}
