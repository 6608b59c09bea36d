//! One-off changes: a jump in level, such as a clean-up of a disk, or the start of a steady climb.
//!
//! No rule could have seen one coming, and medians would take days to follow. Left in, one
//! clean-up would also make a flat forecast look better than the true trend.

use std::ops::Range;

use super::medians::median;

/// A jump is sudden if it is so many times a usual step, and a usual change over a day.
const STEPS: f64 = 10.0;
const DAILY_CHANGES: f64 = 5.0;
/// A new level is believed once it has held so long.
pub(super) const HELD: usize = 4;
/// Values are level if they are within this share of the shift.
const LEVEL: f64 = 0.25;
/// A new jump is believed only if it is so many times any that did not last.
const OVER_UNDONE: f64 = 1.6;

/// What the sudden jumps of a history say.
#[derive(Debug, Default)]
pub(super) struct Jumps {
    /// The first position after each jump that lasted and was the only one in its direction, with
    /// its size.
    pub breaks: Vec<(usize, f64)>,
    /// The steps between jumps that come back regularly, as in a sawtooth.
    pub period: Option<usize>,
    /// The smallest that a later jump must be to count as a break.
    pub least: f64,
}

impl Jumps {
    pub fn find(values: &[f64], day: usize) -> Self {
        let usual = |lag: usize| {
            median(&mut Vec::from_iter(
                values.iter().zip(values.iter().skip(lag)).map(|(a, b)| (b - a).abs()),
            ))
        };
        let least = (STEPS * usual(1)).max(DAILY_CHANGES * usual(day));
        let level =
            |from: usize, to: usize| median(&mut values[from..to.min(values.len())].to_vec());
        let jumps =
            Vec::from_iter((day + 1..=values.len().saturating_sub(HELD)).filter_map(|at| {
                let size = held_jump(values, at, day, least)
                    .or_else(|| settled_jump(values, at, day, least));
                Some((at, size?))
            }));

        let (mut found, mut undone) = (Self::default(), 0.0_f64);
        for &(at, size) in jumps.iter().filter(|_| jumps.len() < 50) {
            let is_rival = |&(other, own): &(usize, f64)| other != at && own / size > 0.5;
            let is_reversed =
                jumps.iter().any(|&(other, own)| own / size < -0.5 && other.abs_diff(at) < 5 * day);
            // Over a day to either side, and a trend may eat into it.
            let has_lasted = (level(at, at + day) - level(at - day, at)) / size > 0.5;
            if (has_lasted || at + day / 2 > values.len())
                && !is_reversed
                && !is_recovery(values, at, day, size)
                && !jumps.iter().any(is_rival)
            {
                found.breaks.push((at, size));
            } else {
                undone = undone.max(size.abs());
            }
        }
        if jumps.len() >= 50 {
            undone = jumps.iter().fold(0.0, |most, own| own.1.abs().max(most));
        }
        found.least = least.max(OVER_UNDONE * undone);
        found.breaks.retain(|&(at, size)| size.abs() > found.least || at + 3 * day < values.len());

        let largest = jumps
            .iter()
            .fold(0.0_f64, |most, own| if own.1.abs() > most.abs() { own.1 } else { most });
        let teeth =
            Vec::from_iter(jumps.iter().filter(|own| own.1 / largest > 0.5).map(|own| own.0));
        let spacings = Vec::from_iter(teeth.windows(2).map(|pair| pair[1] - pair[0]));
        found.period = spacings.last().copied().filter(|&last| {
            last > day
                && spacings.len() > 1
                && spacings.iter().all(|own| 50 * own.abs_diff(last) <= last)
        });
        found
    }
}

/// Keeps the past at today's level between fits.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leveller {
    /// The breaks so far.
    pub count: usize,
    /// The smallest jump that counts.
    pub(super) least: f64,
    /// The steps since the last break. For half a day its size is measured again at every step, so
    /// that one which fades or is undone leaves no mark on the past.
    pub(super) age: usize,
}

impl Leveller {
    /// After the `len` values in which `jumps` were found.
    pub fn after(jumps: &Jumps, len: usize) -> Self {
        let age = jumps.breaks.last().map_or(usize::MAX, |(at, _)| len - at);
        Self { count: jumps.breaks.len(), least: jumps.least, age }
    }

    /// Takes in the last of `values`, and moves those before a break.
    pub fn see(&mut self, values: &mut [f64], day: usize) {
        let end = values.len();
        let start_of = |age: usize| end.checked_sub(age).filter(|&at| at > day);
        self.age = self.age.saturating_add(1);
        if let Some(at) = start_of(self.age).filter(|_| self.age <= day / 2) {
            let change_at = |end: usize| daily_change(values, end, HELD + 1, day);
            let level_at =
                |end: usize| median(&mut values[end.saturating_sub(HELD + 1)..end].to_vec());
            // Only as far as both agree: one mistakes a weekend for drift, and the other the season.
            let drift =
                median(&mut [change_at(end) - change_at(at), level_at(end) - level_at(at), 0.0]);
            move_by(&mut values[..at], drift);
        }
        for (age, find) in [(HELD, held_jump as fn(&[f64], _, _, _) -> _), (2 * HELD, settled_jump)]
        {
            let Some(at) = start_of(age) else { continue };
            let size = find(values, at, day, self.least);
            if let Some(size) = size.filter(|&size| !is_recovery(values, at, day, size)) {
                move_by(&mut values[..at], size);
                (self.count, self.age) = (self.count.saturating_add(1), age);
            }
        }
    }
}

pub(super) fn move_by(values: &mut [f64], size: f64) {
    values.iter_mut().for_each(|value| *value += size);
}

/// The size of a sudden jump at `at`, if there is one that holds and was not there a day before.
fn held_jump(values: &[f64], at: usize, day: usize, least: f64) -> Option<f64> {
    let (jump, mut after) = sudden_change(values, at..at + HELD, day, least)?;
    stays_near(values, at..at + HELD, &after, jump).then(|| median(&mut after))
}

/// The same of a jump that overshoots its new level, as a restart does. It must hold twice as
/// long, and be level in the second half, which a fading spike is not.
fn settled_jump(values: &[f64], at: usize, day: usize, least: f64) -> Option<f64> {
    let (jump, after) = sudden_change(values, at..at + 2 * HELD, day, least)?;
    let late = after.get(HELD..)?;
    let size = median(&mut late.to_vec());
    let is_level = late.iter().all(|own| (own / size - 1.0).abs() < LEVEL);
    (size * jump.signum() > least
        && is_level
        && stays_near(values, at..at + 2 * HELD, &after, size))
    .then_some(size)
}

/// Whether a jump of `size` at `at` only ends a short excursion the other way.
fn is_recovery(values: &[f64], at: usize, day: usize, size: f64) -> bool {
    let usual = daily_change(values, at, (2 * day).max(4 * HELD), day);
    (usual - daily_change(values, at, HELD + 1, day)) / size > 0.5
}

/// The median change from a day before, over the last `steps` up to `end`.
fn daily_change(values: &[f64], end: usize, steps: usize, day: usize) -> f64 {
    let span = end.saturating_sub(steps).max(day)..end;
    median(&mut Vec::from_iter(span.map(|at| values[at] - values[at - day])))
}

/// A sudden step into `span`, and how far each value of it has moved, for up to a day. That is
/// against the day before, so that neither the season nor a trend is part of it.
fn sudden_change(
    values: &[f64],
    span: Range<usize>,
    day: usize,
    least: f64,
) -> Option<(f64, Vec<f64>)> {
    let (at, step) = (span.start, |at: usize| values[at] - values[at - 1]);
    let jump = step(at);
    if !(span.end <= values.len() && jump.abs() > least && (jump - step(at - day)).abs() > least) {
        return None;
    }
    let before = daily_change(values, at, HELD + 1, day);
    Some((jump, span.take(day).map(|own| values[own] - values[own - day] - before).collect()))
}

/// Whether most of a shift of `size` is there all through `span`, which has `moved` so.
fn stays_near(values: &[f64], span: Range<usize>, moved: &[f64], size: f64) -> bool {
    let start = values[span.start - 1];
    moved.iter().all(|own| own / size > 0.6)
        && values[span].iter().all(|own| (own - start) / size > 0.4)
}

/// Whether the last day and a half moved one way at a steady rate that nothing before came near.
pub(super) fn is_new_climb(values: &[f64], day: usize) -> bool {
    let (len, quarter) = (values.len(), day.div_ceil(4));
    if len < 10 * day || day < 4 {
        return false;
    }
    let level = |end: usize| median(&mut values[end - quarter..end].to_vec());
    let change = |end: usize| level(end) - level(end - day);
    let rise = change(len);
    let is_steady = (0..5).all(|back| {
        (0.5..2.0).contains(
            &((level(len - back * quarter) - level(len - (back + 1) * quarter)) * day as f64
                / quarter as f64
                / rise),
        )
    });
    is_steady
        && (day + quarter..len - 5 * day)
            .step_by(quarter)
            .all(|end| 4.0 * change(end).abs() < rise.abs())
}
