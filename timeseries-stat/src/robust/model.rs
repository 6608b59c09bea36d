//! The chosen rules at the end of one series.

use timeseries_core::conformal::Blend;
use timeseries_core::model::{ErrorProfile, Future, Model, Noise, PlausibleRange};
use timeseries_core::persist::Record;
use timeseries_core::{Result, Series, Step, Summary, stats};

use super::breaks::{Jumps, Leveller, move_by};
use super::calendar::Calendar;
use super::course::{Course, slope};
use super::rules::Rule;
use super::shapes::{Basis, Shape};

/// Steps that are forecast at a time, which bounds the memory of a long horizon.
const CHUNK: usize = 1024;

/// What [`Robust`](super::Robust) fits.
#[derive(Clone, Debug)]
pub(crate) struct RobustModel {
    pub(super) rules: Vec<Rule>,
    pub(super) blend: Blend,
    /// The latest values, at most `keep`, with their gaps filled.
    pub(super) window: Vec<f64>,
    pub(super) keep: usize,
    pub(super) calendar: Calendar,
    pub(super) errors: ErrorProfile,
    /// The factor on the errors, and the roughness of the series at which it is 1.
    pub(super) scale: (f64, f64),
    pub(super) reach: PlausibleRange,
    pub(super) step: Option<Step>,
    pub(super) leveller: Leveller,
}

/// Adds values, each missing one as the value a period before it, or else as the one just before.
/// Across a gap of over a period, that is tilted to meet the next value.
pub(super) fn extend(filled: &mut Vec<f64>, values: &[f64], period: usize) {
    let mut gap = 0;
    for &value in values {
        let stand_in =
            filled.len().checked_sub(period).map(|at| filled[at]).or(filled.last().copied());
        if let Some(stand_in) = stand_in.filter(|_| !value.is_nan() && gap > period) {
            let tilt = (value - stand_in) / (gap / period + 1) as f64;
            filled
                .iter_mut()
                .rev()
                .take(gap)
                .rev()
                .enumerate()
                .for_each(|(at, own)| *own += tilt * (at / period + 1) as f64);
        }
        gap = if value.is_nan() { gap + 1 } else { 0 };
        filled.extend(if value.is_nan() { stand_in } else { Some(value) });
    }
}

/// The shapes of a list of rules, each with the position where it was made.
#[derive(Default)]
pub(super) struct Shapes(Vec<(Shape, usize)>);

impl Shapes {
    /// Each rule's forecast from the end of `past`, which is at `position`. Shapes that look far
    /// back change slowly and cost the most, so those of an earlier call serve for a while.
    pub fn courses(
        &mut self,
        rules: &[Rule],
        (past, position): (&[f64], usize),
        calendar: Calendar,
    ) -> Vec<Course<'_>> {
        let (day, groups) = (calendar.day, || rules.chunk_by(|a, b| a.basis == b.basis));
        for (place, group) in groups().enumerate() {
            let basis = group[0].basis;
            let shelf_life = match basis {
                Basis::Level { steps } => steps / 32,
                _ if basis.reach(day) >= 7 * day && past.len() >= 7 * day => day / 2,
                _ => (basis.reach(day) / 8).min(day / 8),
            };
            match self.0.get_mut(place) {
                Some((_, made)) if position - *made < shelf_life => {}
                Some(stale) => *stale = (basis.shape(past, calendar), position),
                None => self.0.push((basis.shape(past, calendar), position)),
            }
        }
        let mut slopes: Vec<((usize, usize), f64)> = Vec::new();
        let mut slope_of = |trend: (usize, usize)| {
            slopes.iter().find(|(own, _)| *own == trend).map(|&(_, slope)| slope).unwrap_or_else(
                || {
                    slopes.push((trend, slope(past, trend)));
                    slopes[slopes.len() - 1].1
                },
            )
        };
        let members = groups().zip(&self.0).flat_map(|(group, (shape, made))| {
            group.iter().map(move |rule| (rule, (shape, position - made)))
        });
        members
            .map(|(rule, shape)| {
                Course::new(*rule, shape, rule.trend.map_or(0.0, &mut slope_of), past, day)
            })
            .collect()
    }
}

impl RobustModel {
    fn period(&self) -> usize {
        if self.calendar.is_seasonal { self.calendar.day } else { 1 }
    }

    fn span(&self, steps: usize) -> String {
        self.step.map_or_else(|| format!("{steps} steps"), |step| step.describe(steps))
    }
}

impl Model for RobustModel {
    const KIND: &'static str = <Self as Record>::KIND;
    const VERSION: u32 = <Self as Record>::VERSION;

    fn predict(&self, future: &Future) -> Result<Vec<f64>> {
        let (mut shapes, mut point) = (Shapes::default(), Vec::with_capacity(future.horizon()));
        let courses = shapes.courses(&self.rules, (&self.window, 0), self.calendar);
        let chunk = future.horizon().min(CHUNK);
        let mut values = vec![0.0; courses.len() * chunk];
        for first in (0..future.horizon()).step_by(chunk) {
            courses
                .iter()
                .zip(values.chunks_mut(chunk))
                .for_each(|(course, own)| course.write(first, own));
            let steps = first..future.horizon().min(first + chunk);
            point.extend(
                self.blend.combine_all(steps, |rule, step| values[rule * chunk + step - first]),
            );
        }
        let (low, high) = self.reach.within(future.horizon());
        Ok(point
            .into_iter()
            .map(|value| {
                if value < low {
                    low
                } else if value > high {
                    high
                } else {
                    value
                }
            })
            .collect())
    }

    fn quantiles(&self, point: &[f64], levels: &[f64]) -> Option<Vec<Vec<f64>>> {
        Some(self.errors.quantiles(point, self.scale.0, levels))
    }

    fn simulator(
        &self,
        _: &Future,
        point: &[f64],
        _: usize,
    ) -> impl FnMut(usize, &mut Noise, &mut [f64]) {
        self.errors.simulator(point, self.scale.0)
    }

    fn advance(&mut self, new: &Series) -> Result<()> {
        let period = self.period();
        let (day, seen) = (self.calendar.day, self.window.len());
        extend(&mut self.window, new.values(), period);
        (seen + 1..=self.window.len())
            .for_each(|end| self.leveller.see(&mut self.window[..end], day));
        self.window.drain(..self.window.len().saturating_sub(self.keep));
        self.calendar = self.calendar.later(new.len());
        self.errors.advance(new.values());
        self.reach.include(new.values());
        Ok(())
    }

    fn restart(&self, series: &Series) -> Result<Self> {
        let (mut window, values) = (Vec::new(), series.values());
        extend(&mut window, values, self.period());
        window.drain(..window.len().saturating_sub(self.keep));
        let jumps = Jumps::find(&window, self.calendar.day);
        jumps.breaks.iter().for_each(|&(at, size)| move_by(&mut window[..at], size));
        let factor = Some(stats::mean_change(values, 1) / self.scale.1)
            .filter(|own| own.is_finite())
            .unwrap_or(1.0);
        let (calendar, scale) = (self.calendar.placed_on(&window), (factor, self.scale.1));
        Ok(Self {
            leveller: Leveller::after(&jumps, window.len()),
            window,
            calendar,
            scale,
            reach: PlausibleRange::of(values),

            errors: self.errors.clone().moved(0),
            ..self.clone()
        })
    }

    fn summary(&self) -> Summary {
        let mut shares: Vec<(String, f64)> = Vec::new();
        for (rule, share) in self.blend.shares() {
            let words = self.rules[rule]
                .describe(|steps| self.span(steps), self.calendar.day)
                .replace("last 1 ", "last ");
            match shares.iter_mut().find(|(own, _)| *own == words) {
                Some((_, total)) => *total += share,
                None => shares.push((words, share)),
            }
        }
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        let main = Vec::from_iter(
            shares
                .iter()
                .take(3)
                .filter(|own| own.1 >= 0.02)
                .map(|(words, share)| format!("{words} ({:.0}%)", 100.0 * share)),
        );
        let breaks = (self.leveller.count > 0).then(|| {
            format!("one-off shifts of level, not taken for a trend: {}", self.leveller.count)
        });
        let season = (!self.calendar.is_seasonal)
            .then(|| "no season is used: none was found that the history holds twice".into());
        let Calendar { day, is_seasonal, has_week, .. } = self.calendar;
        let of_calendar = [is_seasonal.then_some(day), has_week.then_some(7 * day)];
        let of_rules = self.rules.iter().map(|rule| match rule.basis {
            Basis::Phases { period, .. } => Some(period),
            _ => None,
        });
        let periods = of_calendar.into_iter().chain(of_rules).flatten();
        Summary::new("robust medians").with_seasons(periods).with_notes(
            [format!("the medians are mostly {}", main.join("; "))]
                .into_iter()
                .chain(breaks)
                .chain(season),
        )
    }

    fn is_consistent(&self) -> bool {
        (1..=self.keep).contains(&self.window.len())
            && self.calendar.is_consistent()
            && self.rules.iter().all(Rule::is_consistent)
            && self.blend.is_consistent(self.rules.len())
            && self.errors.is_consistent()
    }
}
