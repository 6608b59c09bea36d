//! One-off jumps in level, such as a clean-up of a disk.

use super::calendar::Calendar;
use super::medians::median;

/// A jump is a break if it is so many times a usual step, and a usual change over a day.
const STEPS: f64 = 10.0;
const DAILY_CHANGES: f64 = 5.0;
/// More breaks than this are the series' habit.
const MOST: usize = 3;

/// The positions of the first values after each break, ascending.
///
/// No rule could have seen one coming, so errors across it say nothing about which is best. Left
/// in, one clean-up would make a flat forecast look better than the true trend.
pub(super) fn find(values: &[f64], calendar: Calendar) -> Vec<usize> {
    let day = calendar.day;
    let least = least_jump(values, day);
    let level = |from: usize, to: usize| median(&mut values[from..to.min(values.len())].to_vec());
    // Over five days to either side, so that a weekend or a daily sawtooth is not one.
    let lasting = |at: usize| level(at, at + 5 * day) - level(at.saturating_sub(5 * day), at);

    let mut jumps = Vec::from_iter(
        (day..values.len().saturating_sub(day / 2)).map(|at| (at, values[at] - values[at - 1])),
    );
    jumps.retain(|(_, jump)| jump.abs() > least);
    jumps.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    let mut breaks: Vec<usize> = Vec::new();
    for (at, jump) in jumps.into_iter().take(50) {
        let is_sudden = (level(at, at + day) - level(at - day, at)) / jump > 0.6;
        if is_sudden
            && lasting(at) / jump > 0.3
            && breaks.iter().all(|other| other.abs_diff(at) > day)
        {
            breaks.push(at);
        }
    }
    breaks.sort_unstable();
    if breaks.len() > MOST { Vec::new() } else { breaks }
}

/// Moves all values before a break in the last two days to the level after it.
///
/// Medians need a day or more to follow a jump. That is right where jumps are often undone, so this
/// acts only where every earlier one has lasted, and this one has held for a few steps.
pub(super) fn level_out_latest(values: &mut [f64], calendar: Calendar, earlier: &[usize]) -> bool {
    const FEWEST_STEPS: usize = 4;
    let (day, len) = (calendar.day, values.len());
    let least = least_jump(values, day);
    // A seasonal jump, such as that of a nightly job, was there a day before too.
    let step = |at: usize| values[at] - values[at - 1];
    let is_new = |&at: &usize| step(at).abs() > least && (step(at) - step(at - day)).abs() > least;
    let mut jumps =
        (day + 1..len).filter(is_new).filter(|at| at + 2 * day >= len || !earlier.contains(at));
    let (Some(at), None) = (jumps.next(), jumps.next()) else { return false };
    let mut changes =
        Vec::from_iter((at..len.min(at + day)).map(|own| values[own] - values[own - day]));
    let has_held = changes.iter().all(|change| change / step(at) > 0.6);
    if !has_held || !(FEWEST_STEPS..=2 * day).contains(&(len - at)) {
        return false;
    }
    let usual = median(&mut Vec::from_iter((day..at).map(|own| values[own] - values[own - day])));
    let shift = median(&mut changes) - usual;
    values[..at].iter_mut().for_each(|value| *value += shift);
    true
}

fn least_jump(values: &[f64], day: usize) -> f64 {
    let usual = |lag: usize| {
        median(&mut Vec::from_iter(
            values.iter().zip(values.iter().skip(lag)).map(|(a, b)| (b - a).abs()),
        ))
    };
    (STEPS * usual(1)).max(DAILY_CHANGES * usual(day))
}
