//! Bringing a saved model up to date with a new export, which may overlap the last.

use super::CounterReading;
use crate::limits::{MAX_POINTS, at_most};
use crate::units::Unit;
use crate::{Error, Result, Role, Series, Timeline, stats};

/// Steps that are kept beside a model, to recognise its series by.
const TAIL: usize = 16;

/// What a series is recognised by.
pub(super) fn tail_of(series: &Series) -> Series {
    series.slice(series.len().saturating_sub(TAIL)..).with_only_channels(|_| false)
}

/// The saved `tail` with today's labels and capacity, and both it and `series` with the periods that either
/// ignores. The model's coming steps are `next`.
pub(super) fn reconcile(
    mut tail: Series,
    series: Series,
    next: &Timeline,
) -> Result<(Series, Series)> {
    for &period in series.ignored() {
        if !tail.ignored().contains(&period) && period.starts_before(next)? {
            let reason =
                format!("its saved model has learnt from {period}: to ignore that, fit it anew");
            return Err(Error::Input { line: None, reason });
        }
        tail = tail.ignoring(period)?;
    }
    tail = tail.with_labels(series.labels());
    if let Some(capacity) = series.capacity() {
        tail = tail.with_capacity(capacity);
    }
    if series.is_empty() {
        return Ok((tail, series));
    }
    let series = tail.capacity().into_iter().fold(series, Series::with_capacity);
    let series = tail.ignored().iter().copied().try_fold(series, Series::ignoring)?;
    Ok((tail, series))
}

/// Without its regressors, a series' rows for their future would pass for history.
pub(super) fn check_regressors(tail: &Series, series: &Series) -> Result<()> {
    let mut regressors = tail.channels().filter(|(_, role, _)| *role == Role::Ahead);
    match regressors.find(|(name, ..)| !series.is_empty() && series.channel(name).is_err()) {
        Some((name, ..)) => Err(Error::parameter(
            "regressor",
            format!("its saved model has `{name}`: give it again"),
        )),
        None => Ok(()),
    }
}

/// What is new in `series`, on the timeline that a model expects `next`. `tail` is the end of what it has
/// seen. Each step is placed on its own, since a few points may not show the model's step.
pub(super) fn new_steps(next: Timeline, tail: &Series, series: &Series) -> Result<Series> {
    let given = series.timeline();
    if series.is_empty() {
        return Ok(tail.slice(tail.len()..));
    }
    check_same_kind(tail, series)?;
    let places =
        (0..series.len()).map(|step| next.place_of(given, step)).collect::<Result<Vec<_>>>()?;
    if !places.is_sorted_by(|a, b| a < b) {
        return Err(Error::OffGrid { expected: next.to_string(), given: given.to_string() });
    }
    if places[0] > next.steps_to(0).saturating_mul(9).max(1000) {
        return Err(Error::Time(format!(
            "its points start at {}, and its saved model ends at {}: correct the time, or fit anew",
            given.label(0),
            next.label(0)
        )));
    }
    // Values that were sampled at other moments differ anyway.
    let overlap =
        places.iter().zip(series.values()).enumerate().filter_map(|(step, (&place, &value))| {
            let at = tail
                .len()
                .checked_add_signed(place.try_into().ok()?)
                .filter(|&at| at < tail.len())?;
            let is_same_moment = tail.timeline().label(at) == given.label(step);
            (is_same_moment && !value.is_nan()).then_some((tail.values()[at], value))
        });
    let (compared, late): (Vec<_>, Vec<_>) = overlap.partition(|(saved, _)| !saved.is_nan());
    let differing = compared
        .iter()
        .filter(|(saved, value)| (saved - value).abs() > 0.1 * saved.abs().max(value.abs()))
        .count();
    if compared.len() > 2 && 2 * differing > compared.len() {
        return Err(mismatch(format!(
            "{differing} of the last {} values that its saved model saw differ here",
            compared.len()
        )));
    }

    let len = usize::try_from(places[places.len() - 1].saturating_add(1)).unwrap_or(0);
    at_most("the number of steps since the saved model's last", len, MAX_POINTS)?;
    let new = series.clone().regridded(next, |values| {
        let mut placed = vec![f64::NAN; len];
        places
            .iter()
            .zip(values)
            .filter(|(place, _)| **place >= 0)
            .for_each(|(&place, &value)| placed[place as usize] = value);
        placed
    })?;
    Ok(if late.is_empty() {
        new
    } else {
        new.with_note(format!("values that came too late for the saved model: {}", late.len()))
    })
}

fn check_same_kind(saved: &Series, new: &Series) -> Result<()> {
    let zone = |series: &Series| {
        series.timeline().zone().map(|zone| zone.iana_name().unwrap_or("another zone").to_string())
    };
    if *new.timeline() == Timeline::default() {
        Err(Error::Time(
            "without times, its new points cannot be told from those that its saved model has seen"
                .into(),
        ))
    } else if CounterReading::of(saved).is_some() != CounterReading::of(new).is_some() {
        Err(mismatch("only one of it and its saved model is a counter's rate".into()))
    } else if units_differ(saved, new) {
        let [new, saved] = [new, saved]
            .map(|series| if series.unit().is_empty() { "no unit" } else { series.unit() });
        Err(mismatch(format!("it is in {new}, and its saved model in {saved}")))
    } else if let (Some(then), Some(now)) = (zone(saved), zone(new))
        && then != now
    {
        Err(Error::Time(format!(
            "it was read in {now}, and its saved model is in {then}: give that time zone"
        )))
    } else {
        Ok(())
    }
}

/// Where only one says what it measures, the size of the values must show that the other does too.
fn units_differ(saved: &Series, new: &Series) -> bool {
    let unit = |series: &Series| {
        series.unit().parse::<Unit>().ok().filter(|unit| unit.has_measure() && unit.is_known())
    };
    match (unit(saved), unit(new)) {
        (Some(saved), Some(new)) => new.convert(1.0, saved) != Some(1.0),
        (None, None) => false,
        _ => !are_of_one_size(saved.values(), new.values()),
    }
}

/// Whether two parts of a series could be in one unit. Prefixes lie 1,000 apart.
pub(crate) fn are_of_one_size(first: &[f64], second: &[f64]) -> bool {
    let ratio = (stats::median(first) / stats::median(second)).abs();
    !ratio.is_normal() || (1.0 / 300.0..300.0).contains(&ratio)
}

fn mismatch(reason: String) -> Error {
    Error::Input { line: None, reason: format!("{reason}: if it is another series, fit it anew") }
}
