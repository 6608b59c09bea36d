//! One-off changes: a jump in level, such as a clean-up of a disk, or the start of a steady climb.
//!
//! No rule could have seen one coming, and medians would take days to follow. Left in, one
//! clean-up would also make a flat forecast look better than the true trend.

use super::medians::median;

/// A jump is sudden if it is so many times a usual step, and a usual change over a day.
const STEPS: f64 = 10.0;
const DAILY_CHANGES: f64 = 5.0;
/// A new level is believed once it has held so long.
pub(super) const HELD: usize = 4;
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
        let jumps = Vec::from_iter(
            (day + 1..=values.len().saturating_sub(HELD))
                .filter_map(|at| Some((at, held_jump(values, at, day, least)?))),
        );

        let (mut found, mut undone) = (Self::default(), 0.0_f64);
        for &(at, size) in jumps.iter().filter(|_| jumps.len() < 50) {
            let is_rival = |&(other, own): &(usize, f64)| other != at && own / size > 0.5;
            let is_reversed =
                jumps.iter().any(|&(other, own)| own / size < -0.5 && other.abs_diff(at) < 5 * day);
            // Over a day to either side, and a trend may eat into it.
            let has_lasted = (level(at, at + day) - level(at - day, at)) / size > 0.5;
            if (has_lasted || at + day / 2 > values.len())
                && !is_reversed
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

/// The size of a sudden jump at `at`, if there is one that holds and was not there a day before.
pub(super) fn held_jump(values: &[f64], at: usize, day: usize, least: f64) -> Option<f64> {
    let step = |at: usize| values[at] - values[at - 1];
    let (jump, change) = (step(at), |at: usize| values[at] - values[at - day]);
    if !(jump.abs() > least && (jump - step(at - day)).abs() > least) {
        return None;
    }
    // Against the day before, so that neither the season nor a trend is part of it.
    let before =
        median(&mut Vec::from_iter((at.saturating_sub(HELD + 1).max(day)..at).map(change)));
    let mut after = Vec::from_iter((at..at + HELD.min(day)).map(|own| change(own) - before));
    let has_held = after.iter().all(|own| own / jump > 0.6)
        && values[at..at + HELD].iter().all(|own| (own - values[at - 1]) / jump > 0.4);
    has_held.then(|| median(&mut after))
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
