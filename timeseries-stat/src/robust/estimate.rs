//! Backtesting the rules.

use timeseries_core::backtest::Cutoffs;
use timeseries_core::conformal::Weighting;
use timeseries_core::model::{ErrorProfile, PlausibleRange};
use timeseries_core::ndarray::{Array2, array};
use timeseries_core::{Context, Result, Series, stats};

use super::breaks::{HELD, Jumps, Leveller, is_new_climb, move_by};
use super::calendar::Calendar;
use super::model::{RobustModel, Shapes, extend};
use super::rules::{self, Rule};

const SHARPNESS: f64 = 31.0;
/// Beside the main season and a week, at most so many others get rules.
const MOST_OTHER_SEASONS: usize = 3;

/// The model at the last value of `series`, and the blend's forecast from each origin.
pub(super) fn rehearse(
    series: &Series,
    origins: &Cutoffs,
    context: &Context,
) -> Result<(RobustModel, Array2<f64>)> {
    let (day, horizon, all) = (origins.cycle, origins.horizon, series.values());
    let end = all.iter().rposition(|value| !value.is_nan()).map_or(0, |last| last + 1);
    let mut others = series.seasons();
    others.retain(|&period| period != day && period != 7 * day && 2 * period <= end);
    others.truncate(MOST_OTHER_SEASONS);
    let keep = (28 * day).max(4 * context.horizon()).max(3 * others.last().unwrap_or(&0));

    // From here on, positions count from the first value that any forecast looks at.
    let from = origins.steps.first().unwrap_or(&end).saturating_sub(keep);
    let earlier = all[..=from].iter().rposition(|value| !value.is_nan());
    let from = earlier.or(all.iter().position(|value| !value.is_nan())).unwrap_or(0);
    let (mut actual, mut filled) = (all[from..end].to_vec(), Vec::new());
    extend(&mut filled, &actual, series.main_season().unwrap_or(1));
    let (reach, jumps) = (PlausibleRange::of(&actual), Jumps::find(&filled, day));
    // The rules see the past at today's level.
    for &(at, size) in &jumps.breaks {
        move_by(&mut filled[..at], size);
        move_by(&mut actual[..at], size);
    }
    others.extend(jumps.period.filter(|own| !others.contains(own) && *own != 7 * day));
    let keep = keep.max(3 * jumps.period.unwrap_or(0));
    let window = |end: usize| &filled[end.saturating_sub(keep)..end];

    let calendar = Calendar::of(series, day, window(filled.len()));
    let mut rules = rules::all(calendar, &others, keep.min(filled.len()));
    let mut contest = Weighting::new(rules.len(), origins, SHARPNESS);
    let mut blended = Array2::from_elem((origins.steps.len(), horizon), f64::NAN);
    let (mut shapes, mut forecasts) = (Shapes::default(), vec![0.0; rules.len() * horizon]);
    for (origin, mut row) in
        origins.steps.iter().map(|origin| origin - from).zip(blended.rows_mut())
    {
        context.check()?;
        let courses = shapes.courses(
            &rules,
            (window(origin), origin),
            calendar.earlier(filled.len() - origin),
        );
        courses
            .iter()
            .zip(forecasts.chunks_mut(horizon))
            .for_each(|(course, values)| course.write(0, values));
        // Only what could really have been forecast counts: nothing past a break that had not yet
        // shown itself, and nothing before any rule had a score.
        let unseen = || jumps.breaks.iter().filter(|(at, _)| at + HELD > origin);
        let known = unseen().map(|(at, _)| at.saturating_sub(origin)).fold(horizon, usize::min);
        let (blend, moved) =
            (contest.blend_at(origin), unseen().map(|(_, size)| size).sum::<f64>());
        let values = blend
            .combine_all(0..if contest.has_scores() { known } else { 0 }, |rule, step| {
                forecasts[rule * horizon + step]
            });
        row.iter_mut().zip(values).for_each(|(own, value)| *own = value - moved);
        contest.enter(origin, &forecasts, &actual[origin..]);
    }

    let mut blend = contest.blend_at(filled.len());
    if is_new_climb(&filled, day) {
        (rules, blend) =
            (vec![Rule::latest_climb(day)], Weighting::new(1, origins, SHARPNESS).blend_at(0));
    }
    // With next to no backtest, errors are taken to be those of a random walk.
    let spread = 2.0 * stats::mean_change(&filled, 1);
    let measured = ErrorProfile::from_backtest(blended.view(), origins, series).ok();
    let errors = measured
        .map_or_else(|| ErrorProfile::new(array![[-spread], [0.0], [spread]].view()), Ok)?;
    let model = RobustModel {
        rules: blend.members().iter().map(|&own| rules[own]).collect(),
        blend: blend.renumbered(),
        window: window(filled.len()).to_vec(),
        keep,
        calendar,
        errors,
        scale: (1.0, stats::mean_change(&actual, 1)),
        reach,
        step: series.timeline().step(),
        leveller: Leveller::after(&jumps, filled.len()),
    };
    Ok((model, blended))
}
