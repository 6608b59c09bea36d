//! Backtesting the rules.

use timeseries_core::combine::{Contest, Origins};
use timeseries_core::model::{ErrorProfile, Reach};
use timeseries_core::ndarray::{Array2, ArrayView1, array};
use timeseries_core::{Context, Result, Series, stats};

use super::calendar::Calendar;
use super::model::{RobustModel, Shapes, extend};
use super::{breaks, rules};

const SHARPNESS: f64 = 31.0;
/// Beside the main season and a week, at most so many others get rules.
const MOST_OTHER_SEASONS: usize = 3;

/// The model at the last value of `series`, and the blend's forecast from each origin.
pub(super) fn rehearse(
    series: &Series,
    origins: &Origins,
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
    let (actual, mut filled) = (&all[from..end], Vec::new());
    extend(&mut filled, actual, series.main_season().unwrap_or(1));
    let window = |end: usize| &filled[end.saturating_sub(keep)..end];

    let calendar = Calendar::of(series, day, window(filled.len()));
    let rules = rules::all(calendar, &others, keep.min(filled.len()));
    let breaks = breaks::find(&filled, calendar);
    let reach = Reach::of(actual);

    let mut contest = Contest::new(rules.len(), origins, SHARPNESS);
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
        let blend = contest.blend_at(origin);
        row.assign(&ArrayView1::from(&Vec::from_iter(
            blend.combine_all(0..horizon, |rule, step| forecasts[rule * horizon + step]),
        )));
        let until = breaks.iter().find(|&&at| at >= origin).unwrap_or(&actual.len()).to_owned();
        contest.enter(origin, &forecasts, &actual[origin..until]);
    }

    let blend = contest.blend_at(filled.len());
    let mut levelled = filled.clone();
    let is_fresh = breaks::level_out_latest(&mut levelled, calendar, &breaks);
    levelled.drain(..filled.len().saturating_sub(keep));
    // With next to no backtest, the data's own spread is all there is to go by.
    let spread = 1.5 * stats::deviation(actual);
    let measured = ErrorProfile::rehearsed(blended.view(), origins, series)
        .ok()
        .filter(|_| origins.steps.len() >= 6);
    let errors = measured
        .map_or_else(|| ErrorProfile::new(array![[-spread], [0.0], [spread]].view()), Ok)?;
    let model = RobustModel {
        rules: blend.members().iter().map(|&own| rules[own]).collect(),
        blend: blend.renumbered(),
        window: levelled,
        keep,
        calendar,
        errors,
        scale: (1.0, super::model::roughness(actual)),
        reach,
        step: series.timeline().step(),
        breaks: breaks.len().max(usize::from(is_fresh)),
    };
    Ok((model, blended))
}
