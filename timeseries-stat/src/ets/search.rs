//! Choosing the form.

use timeseries_core::limits::at_least;
use timeseries_core::{Context, Error, Result, Series, Stop, stats};

use super::estimate::{LONGEST_ESTIMATED_SEASON, estimate};
use super::{Errors, Ets, EtsModel, Form, Season, Trend};

/// The form with the lowest AICc among those whose forecast stays near the data.
pub(super) fn best(ets: &Ets, series: &Series, context: &Context) -> Result<EtsModel> {
    let (values, present) = (series.values(), series.len() - series.missing());
    let period = ets.period.or(series.seasons().first().copied()).filter(|&period| period > 1);
    let mut forms = forms(ets, period, stats::extent(values).0 > 0.0)?;
    let needed = |form: &Form| ets.fixed.values_needed(*form);
    at_least(present, forms.iter().map(needed).min().unwrap_or(0))?;
    forms.retain(|form| needed(form) <= present);

    let (mut fits, mut failure) = (Vec::new(), None);
    for &form in &forms {
        match estimate(values, form, ets.fixed, context) {
            Ok(fit) => fits.push(fit),
            Err(error @ Error::Numerical(_)) => failure = Some(error),
            Err(error) => return Err(error),
        }
        if context.is_overdue() && !fits.is_empty() {
            fits.iter_mut().for_each(|fit| fit.stop = Stop::Deadline);
            break;
        }
    }
    // Rounding must not decide between forms that fit alike, so a later one has to be clearly better.
    let rank = |fit: &EtsModel| (1000.0 * fit.criteria().aicc()).round();
    let simplest = fits.first().cloned();
    fits.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
    let passed_over =
        fits.iter().take_while(|fit| !stays_near(fit, values, context.horizon())).count();
    let mut chosen = fits.into_iter().nth(passed_over).or(simplest).ok_or_else(|| {
        failure.unwrap_or_else(|| Error::Numerical("no form of ETS fits this series".into()))
    })?;

    let notes = [
        (forms.len() > 1).then(|| format!("chosen by AICc from {} forms", forms.len())),
        (forms.len() > 1 && passed_over > 0)
            .then(|| format!("forms passed over because their forecasts ran away: {passed_over}")),
        period
            .filter(|_| ets.season.is_none() && !forms.iter().any(|form| form.has_season()))
            .map(|period| format!("the history is too short for a season of {period} steps")),
        (chosen.form().period > LONGEST_ESTIMATED_SEASON)
            .then(|| "the season is long, so it starts from a decomposition".into()),
    ];
    chosen.notes.extend(notes.into_iter().flatten());
    Ok(chosen)
}

/// The forms that the settings and the data allow, simplest first.
fn forms(ets: &Ets, period: Option<usize>, positive: bool) -> Result<Vec<Form>> {
    fn choices<T: Copy>(set: Option<T>, all: &[T], count: usize) -> Vec<T> {
        set.map_or_else(|| all[..count].to_vec(), |choice| vec![choice])
    }
    if period.is_none() && ets.season.is_some_and(|season| season != Season::None) {
        return Err(Error::parameter(
            "period",
            "a seasonal form needs one, and the series has none",
        ));
    }
    let kinds = 1 + usize::from(positive);
    let all_seasons = [Season::None, Season::Additive, Season::Multiplicative];
    let mut forms = Vec::new();
    for season in choices(ets.season, &all_seasons, if period.is_some() { 1 + kinds } else { 1 }) {
        let period = period.filter(|_| season != Season::None).unwrap_or(1);
        for trend in choices(ets.trend, &[Trend::None, Trend::Additive, Trend::Damped], 3) {
            for errors in choices(ets.errors, &[Errors::Additive, Errors::Multiplicative], kinds) {
                forms.push(Form { errors, trend, season, period });
            }
        }
    }
    if forms.iter().any(|form| form.has_finite_variance()) {
        forms.retain(|form| form.has_finite_variance());
    }
    Ok(forms)
}

/// Whether the forecast, give or take a standard deviation, stays within five times the data's
/// range of the data. A horizon much longer than the history is allowed more, as a line needs.
fn stays_near(fit: &EtsModel, values: &[f64], horizon: usize) -> bool {
    let (low, high) = stats::extent(values);
    let allowance = (high - low) * (2.0 * horizon as f64 / values.len() as f64).max(5.0);
    fit.outlook().take(horizon).all(|(point, deviation)| {
        point - deviation >= low - allowance && point + deviation <= high + allowance
    })
}
