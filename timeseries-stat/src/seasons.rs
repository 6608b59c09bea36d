//! What models with room for one short season do about the others.

use timeseries_core::{Context, Fitted, Forecaster, Result, Series};

use crate::{Mstl, Stl};

/// The longest season that a model carries in its own state: a year of weeks.
pub(crate) const LONGEST_DIRECT: usize = 52;

/// A second season up to this long, a week of hours, is left out rather than give up the direct form.
const LONGEST_LEFT_OUT: usize = 168;

/// Rounds of reweighting. The first few do nearly all that the usual 15 do.
const ROBUST_ROUNDS: usize = 3;

/// Fits `unseasonal` behind a decomposition if the seasons are too long for the direct form.
/// `period` is the one that the user set, if any.
pub(crate) fn fit_if_long(
    unseasonal: impl Forecaster,
    period: Option<usize>,
    series: &Series,
    context: &Context,
) -> Option<Result<Box<dyn Fitted>>> {
    let series =
        period.map_or_else(|| series.clone(), |period| series.clone().with_seasons([period]));
    let stl = Stl::new().iterations(1, ROBUST_ROUNDS);
    let periods = stl.periods_of(&series);
    let is_long = *periods.first()? > LONGEST_DIRECT || *periods.last()? > LONGEST_LEFT_OUT;
    is_long.then(|| Mstl::new().decomposition(stl).trend(unseasonal).fit(&series, context))
}

/// Notes on the series' other seasons, for a model that was left to pick one.
pub(crate) fn left_out(series: &Series, period: Option<usize>) -> impl Iterator<Item = String> {
    let others =
        Stl::new().periods_of(series).into_iter().skip(1).filter(move |_| period.is_none());
    others.map(|other| {
        format!("the season of {other} steps is left out: MSTL and TBATS model several")
    })
}

pub(crate) fn too_short_for(period: usize) -> String {
    format!("the history is too short for a season of {period} steps")
}
