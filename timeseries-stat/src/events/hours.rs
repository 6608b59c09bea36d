//! Events that start or end within a day. Each name acts as a regressor: the share of each step that it covers.

use std::collections::BTreeMap;

use timeseries_core::{Holiday, Result, Role, Series, Timeline};

use super::effect::{Effect, Estimate};

/// The channel that stands for the events of this name.
pub(super) fn channel_of(name: &str) -> String {
    format!("event {name}")
}

/// By channel: the shares of the events whose effect must be learnt.
pub(super) fn channels(
    holidays: &[Holiday],
    timeline: &Timeline,
    len: usize,
) -> Result<BTreeMap<String, Vec<f64>>> {
    let mut channels = BTreeMap::new();
    for holiday in
        holidays.iter().filter(|holiday| holiday.during.is_some() && holiday.factor.is_none())
    {
        let shares =
            channels.entry(channel_of(&holiday.name)).or_insert_with(|| vec![0.0_f64; len]);
        for (step, share) in holiday.shares_on(timeline, len)? {
            shares[step] = shares[step].max(share);
        }
    }
    Ok(channels)
}

/// `series` with the channels of those that have occurred in it.
pub(super) fn with_channels(series: &Series, holidays: &[Holiday]) -> Result<Series> {
    let mut channels = channels(holidays, series.timeline(), series.len())?.into_iter();
    channels.try_fold(series.clone(), |series, (name, shares)| {
        let has_occurred = shares
            .iter()
            .zip(series.values())
            .any(|(share, value)| *share > 0.0 && !value.is_nan());
        if has_occurred { series.with_channel(&name, Role::Ahead, shares) } else { Ok(series) }
    })
}

/// Adds the factors that were given. A row that is listed twice counts once.
pub(super) fn add_factors(
    holidays: &[Holiday],
    effects: &mut [Effect],
    timeline: &Timeline,
) -> Result<()> {
    let mut factors = BTreeMap::new();
    for holiday in holidays.iter().filter(|holiday| holiday.during.is_some()) {
        let Some(factor) = holiday.factor else { continue };
        for (step, share) in holiday.shares_on(timeline, effects.len())? {
            factors.insert((step, &holiday.name), 1.0 + share * (factor - 1.0));
        }
    }
    for ((step, _), factor) in factors {
        effects[step].include(Estimate { mean: factor.ln(), variance: 0.0 }, true);
    }
    Ok(())
}
